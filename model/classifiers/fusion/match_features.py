"""Describes the names and phrases that a text holds as numbers, for the networks."""

import numpy as np
from scipy.sparse import csr_array

from model.classifiers.fusion.examples import Tally, tally_keys
from model.classifiers.fusion.headings import HeadingTable
from model.classifiers.fusion.matching import Kind
from model.classifiers.fusion.names import Source
from model.classifiers.fusion.reading import LEAD_WORDS, OPENING_WORDS, Reading


def pair_keys(texts: np.ndarray, headings: np.ndarray, table: HeadingTable) -> np.ndarray:
    """One number for each pair of a text and a heading, which sorts by text and then by heading."""
    return texts.astype(np.int64) * len(table) + headings


def first_places(reading: Reading, keys: np.ndarray, table: HeadingTable) -> np.ndarray:
    """For each candidate, a number for the place of its first match in the lead, or 0. Rivals share theirs."""
    matches = reading.matches[reading.matches["in_lead"]][::-1]
    places = np.zeros(len(keys), np.int32)
    rows = np.searchsorted(keys, pair_keys(matches["text"], matches["heading"], table))
    places[rows] = matches["position"] + 1 + LEAD_WORDS * matches["in_title"]
    return places


def match_columns(reading: Reading, keys: np.ndarray, tally: Tally, table: HeadingTable) -> list[np.ndarray]:
    """For the candidates with these sorted `pair_keys`: how, where and how often each is matched, and how reliably."""
    match_keys = pair_keys(reading.matches["text"], reading.matches["heading"], table)
    rows = np.minimum(np.searchsorted(keys, match_keys), len(keys) - 1)
    is_candidate = keys[rows] == match_keys
    matches, rows = reading.matches[is_candidate], rows[is_candidate]
    kind, source = matches["kind"], matches["source"]
    lead, title = matches["in_lead"], matches["in_title"]
    name = kind == Kind.NAME

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.log1p(np.bincount(rows[chosen], minlength=len(keys)))

    def most(values: np.ndarray) -> np.ndarray:
        result = np.zeros(len(keys), np.float32)
        np.maximum.at(result, rows, values.astype(np.float32))
        return result

    earliness = np.where(title, 1, 1 - np.log(matches["position"] + 8) / 7) * lead
    columns = [count(lead & (kind == each)) for each in Kind] + [most(title & (kind == each)) for each in Kind]
    columns += [most(lead & name & (source == each)) for each in (Source.HEADING, Source.ENTRY_TERM, Source.SYNONYM)]
    columns += [
        most(lead & name & ((source == Source.LEXICON) | (source == Source.USER))),
        most(lead),
        count(lead),
        count(~lead & name),
        count(~lead & ~name),
        count(lead & (matches["position"] < 100) & (kind != Kind.NESTED)),
        count(lead & ~matches["in_proper_name"] & (kind != Kind.NESTED)),
        most(lead & ~matches["capitalised"]),
        most(lead & ~matches["acronym"]),
        most(earliness * name),
        most(earliness * ~name),
        most(np.minimum(matches["last"] - matches["first"] + 1, 4) * lead),
    ]
    for tally_key in tally_keys(matches, table):
        seen, right = tally[tally_key].T
        rate = (right + 0.2) / (seen + 1)
        columns += [most(rate * lead), most(right / (seen + 1) * lead), most(np.log1p(seen) * lead)]
        columns += [most(np.maximum(np.log(rate) + 6, 0) * lead), np.log1p(np.bincount(rows, rate, len(keys)))]
    return columns


def name_densities(reading: Reading, tally: Tally, table: HeadingTable) -> list[np.ndarray]:
    """How thickly the lead, and its opening, name headings of each branch, by how often such a name was right."""
    matches = reading.matches[reading.matches["in_lead"] & (reading.matches["kind"] == Kind.NAME)]
    seen, right = tally[tally_keys(matches, table)[1]].T
    rates, shape = (right + 0.3) / (seen + 1), (len(reading), len(table))
    words = reading.lengths[:, :1] + np.minimum(reading.lengths[:, 1:], LEAD_WORDS) + OPENING_WORDS
    lead, opening = (
        csr_array((rates * part, (matches["text"], matches["heading"])), shape=shape) @ table.branches
        for part in (True, matches["position"] < OPENING_WORDS)
    )
    return [np.log1p(lead * 100 / words), np.log1p(opening)]
