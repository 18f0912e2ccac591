"""The bundled outlines of countries, from Natural Earth, which is in the public domain."""

import json
from functools import cache
from pathlib import Path
from typing import Any

OUTLINES = Path(__file__).parent / "countries.geojson"


@cache
def outlines() -> dict[str, Any]:
    """GeoJSON. A feature's id is its heading's id or, for land that has no heading, its name.

    A country too small to see on a world map is a dot around its `lon` and `lat`, and has the property `small`.
    """
    return json.loads(OUTLINES.read_text(encoding="utf-8"))


def country_ids() -> list[str]:
    return [feature["id"] for feature in outlines()["features"] if feature["id"] != feature["properties"]["name"]]
