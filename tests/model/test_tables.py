import csv
import json
import tracemalloc
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from model.cells import as_date, as_flag, as_list
from model.tables import AmbiguousDatesError, BadRow, Column, Row, TableError, read_table

COLUMNS = [Column("title", ("headline",), required=True), Column("text"), Column("published", ("date",), kind="date")]
MARCH = datetime(2024, 3, 14, tzinfo=UTC)
CLEAN = [{"title": "Café “closed”", "text": "One, two;\nthree", "published": MARCH}]


def read(path, content=None, **options):
    if content is not None:
        path = path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_table(path, COLUMNS, **options))


def values(rows, column=None):
    return [row.values[column] if column else row.values for row in rows if isinstance(row, Row)]


def bad(rows):
    return [row.number for row in rows if isinstance(row, BadRow)]


def workbook(path, *sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        'title,text,published\nCafé “closed”,"One, two;\nthree",2024-03-14\n',
        'sep=;\r\nTITLE ;Text;Date\r\nCafé “closed”;"One, two;\r\nthree";14/03/2024\r\n;;\r\n',
        'News, by title\n\n\tHeadline\ttext\tPublished (UTC)\n\n0\tCafé “closed”\t"One, two;\nthree"\t3/14/24',
        'text|title|date\r"One, two;\rthree"|Café “closed”|45365\rtext|title|date\r',
        '\n{"Title": "Café “closed”", "text": "One, two;\\nthree", "date": 1710374400000}\n\n',
        '[\n {\n  "title": "Café “closed”", "text": "One, two;\\nthree", "date": "14 March 2024"}\n]',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    assert values(rows := read(tmp_path, content.encode(encoding))) == CLEAN and len(rows) == 1


@pytest.mark.parametrize("title", ["a", "ab", "abc"])
def test_a_long_line_of_utf8_is_not_taken_for_another_encoding(tmp_path, title):
    text = "—" * 800_000
    assert values(read(tmp_path, f"title,text\n{title},{text}"), "text") == [text]


def test_parquet(tmp_path):
    table = pa.table({"Headline": [CLEAN[0]["title"], None], "text": [CLEAN[0]["text"], None], "date": [MARCH, None]})
    pq.write_table(table, tmp_path / "upload.tmp")
    assert values(read(tmp_path / "upload.tmp")) == CLEAN


def test_excel_is_read_from_every_sheet_that_has_the_header(tmp_path):
    table = [["Our export"], [], ["", "Title", "Text", "Date"], ["", *list(CLEAN[0].values())[:2], date(2024, 3, 14)]]
    rows = read(workbook(tmp_path / "book", [["Read me"]], table, [["title", "date"], [1984, "soon"], [1984]]))
    assert values(rows) == [*CLEAN, {"title": "1984", "text": "", "published": None}]
    assert rows[0].number == 4 and bad(rows) == [2] and "Sheet3" in rows[1].reason


def test_bad_rows_are_numbered_and_cost_only_themselves(tmp_path):
    lines = ["title,text,date", "a,x,2024-01-01", "b,x, and y,2024-01-01", "c,x,Tuesday", '"d,x', "", "e,x,2024-01-01"]
    rows = read(tmp_path, "\n".join([*lines, 'f,"x, y",', '"Enough" says nurse,x,2024-01-01']))
    assert values(rows, "title") == ["a", "e", "f", '"Enough" says nurse']
    assert bad(rows) == [3, 4, 5]


def test_bad_json_lines(tmp_path):
    rows = read(tmp_path, '{"title": "a"}\n{"title": \n[1]\n{"title": "\\ud800"}\n{"title": "b", "text": null}\n')
    assert values(rows, "title") == ["a", "b"] and bad(rows) == [2, 3, 4]


def test_other_dates_settle_an_ambiguous_one_wherever_they_stand(tmp_path):
    start = "title,date\n" + "a,01/02/2024\n" * 500
    assert values(read(tmp_path, start + "b,13/02/2024"), "published")[0].month == 2
    assert values(read(tmp_path, start + "b,02/13/2024"), "published")[0].month == 1
    for ending in ("", "b,13/02/2024\nc,02/13/2024"):
        with pytest.raises(AmbiguousDatesError, match=r"row 2 .*01/02/2024.*--day-first"):
            read(tmp_path, start + ending)
    assert values(read(tmp_path, start, day_first=True), "published")[0].month == 2
    assert bad(read(tmp_path, start + "b,02/13/2024", day_first=True)) == [502]


@pytest.mark.parametrize(
    "spelling",
    [
        *[
            "2024-03-14T15:30:00Z",
            "2024-03-14 17:30+02:00",
            "2024/3/14 15:30:00",
            "14.03.2024 15:30",
            "14-Mar-24 15:30",
        ],
        *["Thu, 14 Mar 2024 16:30:00 CET", "March 14th, 2024 3:30 PM", "3/14/2024 11:30 AM EDT", "20240314153000"],
        *[
            "Thu Mar 14 2024 17:30:00 GMT+0200 (Eastern European Time)",
            "1710430200",
            "14 mars 2024 15:30",
            45365.6458333,
            "45365,6458333",
        ],
    ],
)
def test_date_spellings(spelling):
    assert as_date(spelling, None) == MARCH.replace(hour=15, minute=30)


@pytest.mark.parametrize("spelling", ["2024", "March 2024", "14 March", "24-03-14", "31/02/2024"])
def test_a_date_is_not_guessed(spelling):
    with pytest.raises(ValueError, match="cannot be read as a day"):
        as_date(spelling, None)


def test_lists_and_flags():
    for spelling in (["D1", "D2"], "D1; D2", "D1,D2", "D1|D2", '["D1", "D2"]', "['D1' 'D2']"):
        assert as_list(spelling) == ["D1", "D2"]
    assert as_list("Influenza, Human; Measles") == ["Influenza, Human", "Measles"]
    assert [as_flag(cell) for cell in (True, "Yes", 1.0, "FALSE", "")] == [True, True, True, False, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"name;text\na;b", "no column 'title'. Its header seems to be: name, text"),
        (b'{"name": "a"}', "no column 'title'"),
        (b"PAR1 and then nothing", "damaged"),
        (b"PK\x03\x04 and then nothing", "damaged"),
        (b"\xd0\xcf\x11\xe0 and then nothing", "damaged"),
        (b"\x89PNG\x81\x8d\xdc\xdc\xdc\xdc", "is not Parquet, Excel"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, message):
    with pytest.raises(TableError, match=f"mine.csv.*{message}"):
        read(tmp_path, content, name="mine.csv")


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab é,;|\t"\n{', max_size=12).map("x{}x".format), max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path, texts, separator):
    with (tmp_path / "table").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("title", "text"), *((text, text) for text in texts)])
    assert values(read(tmp_path / "table"), "text") == texts


@pytest.mark.parametrize("form", ["csv", "jsonl", "xlsx"])
def test_memory_does_not_grow_with_the_file(tmp_path, form):
    def peak(count):
        rows = [("title", "text"), *((f"t{number}", f"{number} " + "word " * 4000) for number in range(count))]
        path = tmp_path / f"{count}.{form}"
        if form == "xlsx":
            workbook(path, rows)
        else:
            line = ",".join if form == "csv" else lambda row: json.dumps(dict(zip(rows[0], row, strict=True)))
            path.write_text("\n".join(map(line, rows)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_table(path, COLUMNS)) >= count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(150) + 3_000_000 > peak(1200)  # the larger file has 21 MB more
