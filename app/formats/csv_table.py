"""ClipQuiz's own records as a table. `choices` and `extra` are JSON within their cells."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.errors import AppError
from app.formats.rows import Row, Rows
from app.formats.shared import PLAIN_FIELDS, write_csv

_NESTED = ("choices", "extra", "reviewers")
COLUMNS = (*PLAIN_FIELDS, *_NESTED)


def fits(row: Row, path: Path) -> bool:
    return True


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        for name in ("start", "end"):
            if re.fullmatch(r"\d+,(\d{1,2}|\d{4,})|0,\d+", str(row.get(name))):  # not 1,234
                row[name] = row[name].replace(",", ".")
        for name in row.keys() & _NESTED:
            try:
                row[name] = json.loads(row[name]) if isinstance(row[name], str) else row[name]
            except ValueError as error:
                raise AppError(f"{place}: {name} must be JSON, as an export writes it.") from error
        yield place, row


def flat(records: Iterable[Row]) -> Iterator[Row]:
    for record in records:
        nested = record.keys() & _NESTED
        yield record | {name: json.dumps(record[name], ensure_ascii=False) for name in nested}


def write(records: Iterable[Row], path: Path) -> None:
    write_csv(path, COLUMNS, flat(records), "utf-8-sig")  # without the mark, Excel misreads accents
