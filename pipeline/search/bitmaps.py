"""Sets of article or story ids, to and from arrays."""

from array import array
from collections.abc import Iterable

import numpy as np
from pyroaring import BitMap


def to_ids(bitmap: BitMap) -> np.ndarray:
    """The ids in rising order."""
    return np.frombuffer(bitmap.to_array(), np.int32)


def to_bitmap(ids: np.ndarray) -> BitMap:
    # An array.array is the one input that pyroaring takes in bulk.
    return BitMap(array("I", ids.astype(np.uint32).tobytes()), optimize=False)


def where(mask: np.ndarray) -> BitMap:
    """The ids at which an array by id is true."""
    return to_bitmap(np.flatnonzero(mask))


def union(bitmaps: Iterable[BitMap]) -> BitMap:
    return BitMap.union(BitMap(), *bitmaps)
