"""Sparse-matrix operations that the classifiers share, and their compact form in `.npz` files, which hold no pickle."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from model.errors import NewsmeshError

Arrays = Mapping[str, np.ndarray]


def row_numbers(matrix: csr_array) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_items(matrix: csr_array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The columns and values of each row."""
    for start, end in zip(matrix.indptr[:-1].tolist(), matrix.indptr[1:].tolist(), strict=True):
        yield matrix.indices[start:end], matrix.data[start:end]


def ranked_rows(scores: csr_array, names: Sequence[str], cutoff: float) -> Iterator[list[tuple[str, float]]]:
    """For each row, the names of the columns that reach the cut-off, with their scores, best first."""
    for columns, values in row_items(keep_values(scores, scores.data >= cutoff)):
        order = np.lexsort((columns, -values))
        yield list(zip([names[column] for column in columns[order].tolist()], values[order].tolist(), strict=True))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr)))


def unit_rows(matrix: csr_array) -> csr_array:
    lengths = np.sqrt(np.bincount(row_numbers(matrix), np.square(matrix.data), matrix.shape[0]))
    return scale_rows(matrix, 1 / np.maximum(lengths, 1e-12))


def keep_values(matrix: csr_array, keep: np.ndarray) -> csr_array:
    """The matrix with only those stored values where `keep` is true."""
    kept = np.flatnonzero(keep)
    ends = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return csr_array((matrix.data[kept], matrix.indices[kept], ends), shape=matrix.shape)


def largest_in_rows(matrix: csr_array, count: int) -> np.ndarray:
    """Which stored values are among the `count` largest of their row."""
    keep = np.ones(matrix.nnz, bool)
    ends = matrix.indptr.tolist()
    for row in np.flatnonzero(np.diff(matrix.indptr) > count).tolist():
        start, end = ends[row], ends[row + 1]
        keep[start:end] = False
        keep[start + np.argpartition(matrix.data[start:end], -count)[-count:]] = True
    return keep


def top_of_rows(matrix: csr_array, count: int) -> csr_array:
    return keep_values(matrix, largest_in_rows(matrix, count))


def indicator(rows: Iterable[Iterable[str]], column_of: Mapping[str, int], width: int | None = None) -> csr_array:
    """A row of ones for each group of names. Names without a column are left out."""
    columns: list[int] = []
    ends = [0]
    for row in rows:
        columns += sorted({column_of[name] for name in row if name in column_of})
        ends.append(len(columns))
    return csr_array(
        (np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(ends, np.int32)),
        shape=(len(ends) - 1, width or len(column_of)),
    )


def pack(name: str, matrix: csr_array) -> dict[str, np.ndarray]:
    """Arrays for `save_arrays`. Gaps between columns, with like bytes side by side, compress to half the size."""
    matrix = matrix.sorted_indices()
    gaps = np.diff(matrix.indices, prepend=0).astype("<i4")
    starts = matrix.indptr[:-1][np.diff(matrix.indptr) > 0]
    gaps[starts] = matrix.indices[starts]
    return {
        f"{name}.shape": np.array(matrix.shape),
        f"{name}.lengths": np.diff(matrix.indptr).astype(np.int32),
        f"{name}.gaps": gaps.view(np.uint8).reshape(-1, 4).T.copy(),
        f"{name}.values": matrix.data,
    }


def unpack(name: str, arrays: Arrays) -> csr_array:
    lengths = arrays[f"{name}.lengths"]
    ends = np.append(np.int64(0), np.cumsum(lengths)).astype(np.int32)
    gaps = np.column_stack(list(arrays[f"{name}.gaps"])).view("<i4").ravel()
    # The running sum may wrap round; the differences that are taken from it are right all the same.
    running = np.append(np.int32(0), np.cumsum(gaps, dtype=np.int32))
    columns = running[1:] - np.repeat(running[ends[:-1]], lengths)
    return csr_array((arrays[f"{name}.values"], columns, ends), shape=tuple(arrays[f"{name}.shape"]))


def save_arrays(path: Path, arrays: Arrays) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    unfinished.replace(path)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return dict(arrays)
    except (BadZipFile, ValueError, EOFError) as error:
        raise NewsmeshError(f"The model file {path} is damaged. Train again, or run `newsmesh model back`.") from error
