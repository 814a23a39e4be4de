"""ClipQuiz's own records, as one JSON array."""

from collections.abc import Iterable
from pathlib import Path

from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import write_text


def fits(row: Row, path: Path) -> bool:
    return path.suffix.lower() not in (".csv", ".tsv", ".xlsx")


def read(rows: Rows, path: Path) -> Rows:
    return rows


def write(records: Iterable[Row], path: Path) -> None:
    write_text(path, json_text.write_json(records))
