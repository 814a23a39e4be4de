"""ClipQuiz's own records, one on each line."""

from collections.abc import Iterable
from pathlib import Path

from app.formats import json_text
from app.formats.json_array import fits, read
from app.formats.rows import Row
from app.formats.shared import write_text

__all__ = ["fits", "read", "write"]


def write(records: Iterable[Row], path: Path) -> None:
    write_text(path, json_text.write_jsonl(records))
