"""Rebuilds the bundled outlines from the npm package `world-atlas`: `python -m pipeline.trends.bundle FOLDER`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from model.mesh.vocabulary import load_vocabulary
from pipeline.trends.countries import OUTLINES

Polygon = list[np.ndarray]  # its rings, the outer one first

# Where Natural Earth's name is no term of the right heading.
_HEADINGS = {
    "Antigua and Barb.": "Antigua and Barbuda",
    "Belarus": "Republic of Belarus",
    "Bosnia and Herz.": "Bosnia and Herzegovina",
    "British Virgin Is.": "British Virgin Islands",
    "Central African Rep.": "Central African Republic",
    "Czechia": "Czech Republic",
    "Dem. Rep. Congo": "Democratic Republic of the Congo",
    "Dominican Rep.": "Dominican Republic",
    "Eq. Guinea": "Equatorial Guinea",
    "Falkland Is.": "Falkland Islands",
    "Georgia": "Georgia (Republic)",
    "Macedonia": "Republic of North Macedonia",
    "N. Cyprus": "Cyprus",
    "Pitcairn Is.": "Pitcairn Island",
    "S. Sudan": "South Sudan",
    "Samoa": "Independent State of Samoa",
    "Somaliland": "Somalia",
    "St. Vin. and Gren.": "Saint Vincent and the Grenadines",
    "U.S. Virgin Is.": "United States Virgin Islands",
    "United States of America": "United States",
    "Vatican": "Vatican City",
}
# Headings that MeSH keeps apart from the country within which Natural Earth draws them, as (lon, lat).
_DOTS = {
    "Azores": (-28.0, 38.5),
    "Caribbean Netherlands": (-68.3, 12.2),
    "French Guiana": (-53.1, 3.9),
    "Gibraltar": (-5.4, 36.1),
    "Guadeloupe": (-61.6, 16.2),
    "Martinique": (-61.0, 14.6),
    "Reunion": (55.5, -21.1),
}
_LEFT_OUT = {"Antarctica", "Guernsey", "Hong Kong", "Macao"}  # the last three count under a country
_DOT_DEGREES = 1.0


def bundle_outlines(folder: Path) -> None:
    vocabulary = load_vocabulary()

    def by_id(file: str) -> dict[str, list[Polygon]]:
        shapes: dict[str, list[Polygon]] = defaultdict(list)
        for name, polygons in _read_topology(folder / file).items():
            heading = vocabulary.find(_HEADINGS.get(name, name))
            if name not in _LEFT_OUT:
                shapes[heading.ui if heading and heading.is_in("Z") else name] += polygons
        return shapes

    coarse, fine = by_id("countries-110m.json"), by_id("countries-50m.json")
    centres = {id: max(shape, key=lambda rings: len(rings[0]))[0].mean(axis=0) for id, shape in fine.items()}
    centres |= {heading.ui: np.array(at) for name, at in _DOTS.items() if (heading := vocabulary.find(name))}
    # Clockwise, which is how Plotly tells the inside of a ring from the rest of the globe.
    angles = np.linspace(0, 2 * np.pi, 9)
    dot = _DOT_DEGREES * np.column_stack([np.sin(angles), np.cos(angles)])
    features = []
    for id in [*sorted(coarse), *sorted(id for id in centres if id not in coarse and id in vocabulary)]:
        lon, lat = centres[id].round(1).tolist()
        shape = coarse.get(id, [[dot + np.array([lon, lat])]])
        coordinates = [[ring.round(2).tolist() for ring in rings] for rings in shape]
        features.append(
            {
                "type": "Feature",
                "id": id,
                "properties": {"name": vocabulary.name(id), "lon": lon, "lat": lat, "small": id not in coarse},
                "geometry": {"type": "MultiPolygon", "coordinates": coordinates},
            }
        )
    text = json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
    OUTLINES.write_text(text + "\n", encoding="utf-8")


def _read_topology(path: Path) -> dict[str, list[Polygon]]:
    topology = json.loads(path.read_text(encoding="utf-8"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]

    def ring(numbers: list[int]) -> np.ndarray:
        lines = [arcs[number] if number >= 0 else arcs[~number][::-1] for number in numbers]
        return np.concatenate([lines[0][:1], *(line[1:] for line in lines)])

    return {
        country["properties"]["name"]: [
            [ring(numbers) for numbers in polygon]
            for polygon in (country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]])
        ]
        for country in topology["objects"]["countries"]["geometries"]
    }


if __name__ == "__main__":
    bundle_outlines(Path(sys.argv[1]))
