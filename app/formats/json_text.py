"""Records as the text of a JSON array, or of JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from app.errors import AppError

_encode = json.JSONEncoder(ensure_ascii=False).encode
# Valid in a JSON string, but many readers of JSON Lines end a line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def as_line(record: Mapping[str, Any]) -> str:
    line = _encode(record)
    return line if line.isascii() else line.translate(_LINE_BREAKS)


def write_jsonl(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return (f"{as_line(record)}\n" for record in records)


def write_json(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield "["
    for index, record in enumerate(records):
        yield f"{',' if index else ''}\n{as_line(record)}"
    yield "\n]\n"


def text_of(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise AppError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place in the file."""
    text = text_of(path)
    if text.lstrip().startswith("["):
        for number, record in enumerate(_parse(text, path, 1), 1):
            yield f"{path}, record {number}", record
    elif re.match(r"\s*{", text) and re.search(r'"dialogs"\s*:\s*\[', text):  # one object: AVSD
        yield str(path), _parse(text, path, 1)
    else:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"{path}, line {number}", _parse(line, path, number)


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise AppError(
            f"{path}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "The file must be one array of records, or hold one record on each line."
        ) from error
