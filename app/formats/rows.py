"""The rows of a file, whatever holds them: JSON, JSON Lines, CSV, a workbook or a video folder."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.formats import json_text

Row = dict[str, Any]
Rows = Iterable[tuple[str, Row]]  # each with its place in the file

MAX_FILE_BYTES = 2_000_000_000
_HEADER_WITHIN = 30  # rows
# An export puts an apostrophe before whatever a spreadsheet would run.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def rows_of(path: Path) -> Iterator[tuple[str, Row]]:
    if path.is_dir():
        listings = sorted([*path.glob("metadata.jsonl"), *path.glob("*/metadata.jsonl")])
        if not listings:
            raise AppError(f"{path} is a folder with no metadata.jsonl. Name a file instead.")
        yield from itertools.chain.from_iterable(map(rows_of, listings))
    elif path.stat().st_size > MAX_FILE_BYTES:
        raise AppError(f"{path} is larger than {MAX_FILE_BYTES // 10**9} GB. Split it.")
    elif path.suffix.lower() in (".csv", ".tsv"):
        yield from _under_header(path, _csv_cells(path))
    elif path.suffix.lower() == ".xlsx":
        yield from _under_header(path, _workbook_cells(path))
    else:
        for place, row in json_text.read(path):
            if not isinstance(row, dict):
                raise AppError(f"{place}: a record is an object with video, question and answer.")
            yield place, row


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _is_header(cells: Sequence[str]) -> bool:
    names = set(_names(cells)) - {""}
    return ("question" in names and len(names) > 1) or {"video", "caption"} <= names


def _under_header(path: Path, lines: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[str, Row]]:
    early = (cells for _, cells in itertools.islice(lines, _HEADER_WITHIN))
    if not (names := _names(next(filter(_is_header, early), []))):
        raise AppError(f"{path} has no header row with the columns video, question and answer.")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise AppError(f"{path} has two columns named {twice[0]}.")
    for number, cells in lines:
        place = f"{path}, row {number}"
        cells = [cell.replace("\xa0", " ").rstrip("\0") for cell in cells]  # left by pasting
        if any(cell.strip() for cell in cells[len(names) :]):
            raise AppError(
                f"{place} has more cells than the header. Put text with a comma in quotes."
            )
        row = {
            name: cell[1:] if cell[0] == "'" and FORMULA.match(cell) else cell
            for name, cell in zip(names, cells, strict=False)
            if name and cell.strip()
        }
        if row and _names(cells) != names:  # joined files repeat their header
            yield place, row


def _csv_cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    text = json_text.text_of(path)
    start = text[:20_000].splitlines()[:_HEADER_WITHIN]
    fitting = (
        mark
        for mark in ",;\t|"
        if any(map(_is_header, csv.reader(start, delimiter=mark, skipinitialspace=True)))
    )
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=next(fitting, ","),
        skipinitialspace=True,
        strict=True,
    )
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        raise AppError(
            f"{path}, line {reader.line_num}: a quote is out of place ({error})."
        ) from error


def _workbook_cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise AppError(f"{path} is not an Excel workbook. Save it as .xlsx.") from error
    try:
        with_pairs = [
            sheet
            for sheet in book.worksheets
            if any(
                _is_header([str(value or "") for value in row])
                for row in sheet.iter_rows(max_row=_HEADER_WITHIN, values_only=True)
            )
        ]
        if len(with_pairs) > 1:
            raise AppError(f"{path} has pairs on {len(with_pairs)} sheets. Save each as a file.")
        for sheet in with_pairs:
            sheet.reset_dimensions()  # some programs state a wrong size
            for number, cells in enumerate(sheet.iter_rows(), 1):
                yield number, [_as_typed(cell) for cell in cells]
    finally:
        book.close()


def _as_typed(cell: Any) -> str:
    """Undo what a spreadsheet makes of typed text: 50% is 0.5, and 007 may be 7 shown so."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int | float):
        return (
            cell.value.isoformat().removesuffix("T00:00:00")
            if hasattr(value, "isoformat")
            else str(value)
        )
    if cell.number_format.endswith("%"):
        return f"{100 * value:.10g}%"
    return f"{value:.15g}".zfill(
        len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
    )
