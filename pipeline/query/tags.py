"""Field tags, such as [mh:noexp] and [Title/Abstract:~2], in all their spellings."""

import re
from dataclasses import dataclass

from pipeline.query.errors import MAX_NEAR_GAP, ClauseError

_SPELLINGS = {
    "mh": "mesh, mesh terms, mesh term, mesh heading, mesh headings",
    "majr": "mesh major topic, mesh major topics, major",
    "sh": "mesh subheading, mesh subheadings, subheading",
    "ti": "title, headline",
    "tiab": "title/abstract",
    "tw": "text word, text words",
    "all": "all fields",
    "dp": "pdat, publication date, date - publication",
    "edat": "entry date, entrez date, date - entry, date - entrez, crdt, create date, date - create",
    "reported": "first reported",
    "la": "language, lang",
    "ta": "journal, jour, source",
    "place": "",
    "topic": "",
    "sb": "subset, filter",
}
# Fields of a citation that news does not have.
_CITATION_FIELDS = """pt, ptyp, publication type, au, author, fau, 1au, lastau, auid, cn, corporate author, ad,
    affiliation, nm, supplementary concept, substance name, rn, ec/rn number, pa, pharmacological action, ot,
    other term, pmid, uid, doi, aid, lid, vi, volume, ip, issue, pg, pagination, pl, place of publication, gr,
    grant number, si, secondary source id, tt, transliterated title, mhda, date - mesh, dcom, date - completion, lr,
    date - modification, epdat, ppdat, ps, ir, investigator, ed, editor, book, isbn, cois"""


def _key(spelling: str) -> str:
    return re.sub(r"[\W_]", "", spelling.casefold())


_FIELDS = {_key(name): field for field, names in _SPELLINGS.items() for name in [field, *names.split(",")] if name}
_ABSENT = set(map(_key, _CITATION_FIELDS.split(",")))


@dataclass(frozen=True, slots=True)
class Tag:
    field: str
    explode: bool = True
    gap: int | None = None


def read_tag(text: str, term: str) -> Tag:
    """The meaning of a tag, given with its brackets. `term` is what it stands after, for offering corrections."""
    name, colon, option = text[1:-1].partition(":")
    if _key(name) in _ABSENT:
        raise ClauseError(f"News has no field {text}.", "", f"{term}[tiab]")
    if _key(name) not in _FIELDS:
        from difflib import get_close_matches

        nearest = [_FIELDS[key] for key in get_close_matches(_key(name)[:40], _FIELDS, n=1)]
        offers = (f"{term}[{field}]" for field in [*nearest, "tiab"])
        raise ClauseError(f"There is no tag {text}. The usual ones are [mh], [majr], [ti], [tiab] and [dp].", *offers)
    field = _FIELDS[_key(name)]
    if not colon:
        return Tag(field)
    if _key(option) == "noexp" and field in ("mh", "majr", "sh"):
        return Tag(field, explode=False)
    if near := re.fullmatch(r"\s*[~∼˜]\s*(\d+)\s*", option):
        if field not in ("ti", "tiab"):
            raise ClauseError("Proximity works with [ti] and [tiab] only.", f"{term}[tiab:~{near[1]}]")
        if len(near[1]) > 9 or int(near[1]) > MAX_NEAR_GAP:
            raise ClauseError(f"Proximity reaches {MAX_NEAR_GAP:,} words at most.", f"{term}[{field}:~{MAX_NEAR_GAP}]")
        return Tag(field, gap=int(near[1]))
    message = f"{text} has an option that does not fit it. The options are as in [mh:noexp] and [tiab:~2]."
    raise ClauseError(message, f"{term}[{field}]")
