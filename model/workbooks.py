"""Streams the sheets of an Excel workbook."""

import tempfile
import warnings
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

Sheet = tuple[str, Iterator[Sequence[Any]]]

# It warns of styles and extensions that it would lose on saving, and nothing is saved here.
warnings.filterwarnings("ignore", module="openpyxl")


def xlsx_sheets(path: Path) -> Iterator[Sheet]:
    with path.open("rb") as file, tempfile.TemporaryFile() as spool:
        reader = _Reader(file, spool)
        reader.read()
        for sheet in reader.wb.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong size
                rows = sheet.iter_rows(values_only=True)
                yield sheet.title, ([unescape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def xls_sheets(path: Path) -> Iterator[Sheet]:
    """The format before 2007, which holds 65,536 rows at most and is read whole."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        yield name, iter(workbook.get_sheet_by_name(name).to_python(skip_empty_area=False))


class _SpooledStrings:
    """A workbook keeps all its text in one list, which openpyxl would hold in memory."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._ends = array("q", [0])

    def append(self, text: str) -> None:
        self._ends.append(self._ends[-1] + self._spool.write(text.encode()))

    def __getitem__(self, index: int) -> str:
        self._spool.seek(self._ends[index])
        return self._spool.read(self._ends[index + 1] - self._ends[index]).decode()


class _Reader(ExcelReader):
    def __init__(self, file: IO[bytes], spool: IO[bytes]) -> None:
        super().__init__(file, read_only=True, data_only=True, keep_links=False)
        self.shared_strings = _SpooledStrings(spool)

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                events = iterparse(source, ("start", "end"))
                _, root = next(events)
                for event, node in events:
                    if event == "end" and node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        root.clear()
