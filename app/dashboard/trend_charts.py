"""The charts of a trend and of its breakdowns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from typing import Any

from app.dashboard.charts import Trace, count_axis, label, show_chart
from app.dashboard.theme import COLOURS, GREY, MARKERS
from app.markup import counted, day, percent, period_remark
from pipeline.query.writing import days_clause, narrow
from pipeline.trends.breakdown import Part
from pipeline.trends.countries import outlines
from pipeline.trends.series import Point, Trends

MEASURES = {"news": "Share of all news", "health": "Share of health news", "stories": "Stories", "articles": "Articles"}
BARS_SHOWN = 15
MOST_MARKS = 60
MOST_MARKERS = 120
HINT = "Click a point to read its stories."


def remark(point: Point) -> str:
    return period_remark(point.stories, point.unfinished, point.partial)


def show_lines(
    trends: Trends, names: Sequence[str], measure: str, marked: date | None = None, height: int = 380, band: bool = True
) -> None:
    field = measure if measure in ("stories", "articles") else "share"
    traces: list[Trace] = []
    owners = []
    for number, (line, name) in enumerate(zip(trends.lines, names, strict=True)):
        drawn = _line(line.points, field, name, number, trends.by)
        drawn = [*_bands(line.points, COLOURS[number]), *drawn] if band and field == "share" else drawn
        traces += drawn
        owners += [line] * len(drawn)

    def query_at(trace: int, at: int) -> str:
        point = owners[trace].points[at]
        return narrow(owners[trace].query, days_clause(point.period, point.last))

    points = trends.lines[0].points
    most = max(getattr(point, field) or 0 for line in trends.lines for point in line.points)
    layout = {
        "height": height,
        "hovermode": "closest",
        "hoverdistance": 40,
        "showlegend": len(names) > 1,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        "xaxis": {"type": "date", "showgrid": False},
        "yaxis": {"title": {"text": f"{MEASURES[measure]} a {trends.by}" if field != "share" else MEASURES[measure]}}
        | {"rangemode": "tozero"}
        | ({"tickformat": "~%"} if field == "share" else count_axis(most)),
        "shapes": [*_gaps(points), *([_rule(marked, COLOURS[4])] if marked else [])],
        "annotations": _feed_marks(trends),
    }
    remarks = [
        "Shaded bands are 95% intervals." * (band and field == "share"),
        "A hollow point is unfinished or partly collected." * any(p.unfinished or p.partial for p in points),
        "Nothing was collected in the grey stretches." * any(p.stories is None for p in points),
        "▲ marks a change of feeds." * bool(trends.marks),
        trends.note * (field == "share"),
    ]

    def rows() -> list[dict[str, Any]]:
        return [{"query": line.query} | asdict(point) for line in trends.lines for point in line.points]

    caption = " ".join(filter(None, remarks))
    title = f"{MEASURES[measure]} by {trends.by}: {', '.join(names)}"
    show_chart(traces, layout, title, f"{caption} Source: newsmesh.".strip(), rows, query_at, f"{HINT} {caption}")


def _line(points: Sequence[Point], field: str, name: str, number: int, by: str) -> list[Trace]:
    """A solid line through the finished periods, a dotted one on to an unfinished one, and the points."""
    days, values = [point.period.isoformat() for point in points], [getattr(point, field) for point in points]
    colour, few = COLOURS[number], len(points) <= MOST_MARKERS
    quiet = {
        "type": "scatter",
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": str(number),
        "cliponaxis": False,
    }
    unfinished = points[-1].unfinished
    whole = len(points) - unfinished
    hollow = [at for at, point in enumerate(points) if (point.unfinished or point.partial) and values[at] is not None]
    marker = {"color": colour, "symbol": MARKERS[number], "size": 8 if len(points) < 60 else 5}
    hover = {"hoverinfo": "text", "hovertext": [_hover(point, name, by) for point in points]}
    # A thousand markers take the browser a second to draw. A point can be hovered over and clicked without one.
    clickable = (
        marker | {"opacity": [int(not remark(point)) for point in points]} if few else marker | {"maxdisplayed": 12}
    )
    return [
        quiet | {"x": days[:whole], "y": values[:whole], "mode": "lines", "line": {"color": colour, "width": 1 + few}},
        quiet
        | {"x": days[-2:] * unfinished, "y": values[-2:], "mode": "lines", "line": {"color": colour, "dash": "dot"}},
        quiet
        | {"x": [days[at] for at in hollow], "y": [values[at] for at in hollow], "mode": "markers"}
        | {"marker": marker | {"symbol": f"{MARKERS[number]}-open", "size": 9, "line": {"width": 2}}},
        quiet | {"x": days, "y": values, "mode": "markers", "marker": clickable} | hover,
        quiet
        | {
            "x": [None],
            "y": [None],
            "mode": "lines+markers",
            "marker": marker,
            "name": label(name),
            "showlegend": True,
        },
    ]


def _hover(point: Point, name: str, by: str) -> str:
    when = day(point.period) if by == "day" else f"{day(point.period)} to {day(point.last)}"
    lines = [f"<b>{label(name)}</b>", f"{when} {remark(point) and f'({remark(point)})'}"]
    if point.stories is not None:
        lines.append(f"{counted(point.stories)} in {counted(point.articles or 0, 'article', 'articles')}")
    if point.share is not None:
        lines.append(f"Share {percent(point.share)}: {point.matching:,} of {point.total:,}")
        lines.append(f"95% interval {percent(point.low)} to {percent(point.high)}")
    return "<br>".join(lines)


def _bands(points: Sequence[Point], colour: str) -> list[Trace]:
    """One closed shape for each run of finished periods, so that no band bridges a gap."""
    days: list[date | None] = []
    bounds: list[float | None] = []
    for known, group in groupby(points, lambda point: point.share is not None and not point.unfinished):
        if known:
            run = list(group)
            days += [point.period for point in run + run[::-1]] + [None]
            bounds += [point.high for point in run] + [point.low for point in run[::-1]] + [None]
    band = {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": colour, "opacity": 0.15}
    return [band | {"x": days, "y": bounds, "hoverinfo": "skip", "showlegend": False}]


def _gaps(points: Sequence[Point]) -> list[dict[str, Any]]:
    runs = [list(run) for missing, run in groupby(points, lambda point: point.stories is None) if missing]
    shade = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": GREY,
        "opacity": 0.15,
        "line": {"width": 0},
    }
    return [shade | {"x0": run[0].period, "x1": run[-1].last + timedelta(1)} for run in runs]


def _rule(at: date, colour: str) -> dict[str, Any]:
    return {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "x0": at,
        "x1": at,
        "line": {"color": colour, "dash": "dash"},
    }


def _feed_marks(trends: Trends) -> list[dict[str, Any]]:
    changes = defaultdict(list)
    for mark in trends.marks:
        changes[mark.day].append(f"{label(mark.feed, 40)} {mark.change}")
    pointer = {"yref": "paper", "y": 0, "yanchor": "bottom", "text": "▲", "showarrow": False, "font": {"color": GREY}}
    return [
        pointer | {"x": at, "hovertext": "<br>".join([day(at), *lines[:8], *["…"] * (len(lines) > 8)])}
        for at, lines in sorted(changes.items(), key=lambda change: -len(change[1]))[:MOST_MARKS]
    ]


def show_parts(parts: Sequence[Part], title: str, caption: str) -> None:
    shown = parts[:BARS_SHOWN]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [part.stories for part in shown],
        "y": list(range(len(shown))),
        "text": [f"{part.stories:,} ({part.fraction:.0%})" for part in shown],
        "textposition": "auto",
        "hoverinfo": "none",
        "marker": {"color": COLOURS[0]},
    }
    names = {"tickvals": bars["y"], "ticktext": [label(part.name, 36) for part in shown], "showgrid": False}
    layout = {"height": 70 + 28 * len(shown), "yaxis": names | {"autorange": "reversed", "zeroline": False}}
    layout["xaxis"] = {"title": {"text": "Stories"}} | count_axis(max(part.stories for part in shown))
    hint = f"Click a bar to read its stories. {caption}"
    show_chart([bars], layout, title, caption, partial(_rows, parts), lambda _, at: shown[at].query, hint)


def show_map(parts: Sequence[Part], title: str, caption: str) -> None:
    features = outlines()["features"]
    land = {"type": "choropleth", "geojson": outlines(), "marker": {"line": {"color": GREY, "width": 0.4}}}
    by_key = {part.key: part for part in parts}
    most = max((part.stories for part in parts), default=1)
    ticks = sorted({round(most ** (step / 3)) for step in range(4)})
    found = [by_key.get(feature["id"]) for feature in features]
    # Colour follows the cube root, or one much-reported country would leave all the others pale.
    countries = land | {
        "locations": [feature["id"] for feature in features],
        "z": [part.stories ** (1 / 3) if part else 0 for part in found],
        "zmin": 0,
        "zmax": most ** (1 / 3),
        "colorscale": [[0, "rgba(138,151,163,0.08)"], [0.01, "rgba(0,130,215,0.12)"], [1, "rgba(0,130,215,1)"]],
        "colorbar": {"tickvals": [tick ** (1 / 3) for tick in ticks], "ticktext": [f"{tick:,}" for tick in ticks]}
        | {"title": {"text": "Stories"}, "thickness": 12, "len": 0.6},
        "hoverinfo": "text",
        "hovertext": [
            f"{label(feature['properties']['name'])}: {counted(part.stories if part else 0)}"
            for feature, part in zip(features, found, strict=True)
        ],
    }
    geo = {"visible": False, "projection": {"type": "natural earth"}, "lataxis": {"range": [-57, 84]}}
    layout = {"height": 460, "geo": geo | {"bgcolor": "rgba(0,0,0,0)"}}
    hint = f"Click a country to read its stories. {caption}"
    show_chart(
        [countries],
        layout,
        title,
        caption,
        partial(_rows, parts),
        lambda _, at: getattr(found[at], "query", None),
        hint,
    )


def _rows(parts: Sequence[Part]) -> list[dict[str, Any]]:
    return [{"name": p.name, "stories": p.stories, "fraction": p.fraction, "query": p.query} for p in parts]
