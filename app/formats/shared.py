"""What several formats have in common."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.formats.rows import FORMULA, Row

PLAIN_FIELDS = (
    "video",
    "question",
    "answer",
    "type",
    "start",
    "end",
    "agreement",
    "status",
    "origin",
    "id",
)
UNDISCLOSED = "__UNDISCLOSED__"  # a withheld answer, in AVSD
OPTIONS = ("a0", "a1", "a2", "a3", "a4")


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pieces)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row], encoding: str) -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([inert(row.get(name)) for name in columns] for row in rows)


def inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def field(row: Row, name: str, place: str) -> Any:
    if name not in row:
        raise AppError(f"{place}: {name} is missing.")
    return row[name]


def numeral(value: Any) -> Any:
    """Return a whole number as digits, also where a table tool has made 7 into 7.0."""
    found = re.fullmatch(r"\s*([0-9]+)(\.0+)?\s*", str(value))
    return found[1] if found else value


def qualified_id(prefix: str, own: Any) -> str | None:
    """A set's running numbers would clash with another set's."""
    own = numeral(own)
    return None if own is None else f"{prefix}:{own}" if str(own).isdecimal() else str(own)


def bare_id(prefix: str, key: str) -> int | str:
    return int(found[1]) if (found := re.fullmatch(rf"{prefix}:(?:.*:)?([0-9]+)", key)) else key


def own_name(record: Row, short: str) -> str:
    """Return a format's `short` name for the video, unless another video has it too."""
    return record["video"] if record.get("has_namesake") else short


def answer_among(choices: Sequence[Any], index: Any, place: str) -> Any:
    if numeral(index) not in map(str, range(len(choices))):
        raise AppError(f"{place}: the answer is {index!r}, but must be 0 to {len(choices) - 1}.")
    return choices[int(numeral(index))]
