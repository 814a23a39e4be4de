"""Hugging Face's videofolder: SPLIT/metadata.jsonl beside copies of the videos."""

from collections.abc import Iterable
from pathlib import Path

from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import write_text

_COLUMNS = ("question", "answer", "type", "start", "end", "status", "origin", "id")


def fits(row: Row, path: Path) -> bool:
    return "file_name" in row and "video" not in row


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        yield place, row | {"video": row.get("video_name") or row.get("file_name")}


def write(records: Iterable[Row], path: Path) -> None:
    """Each record has the `file_name` of a video that is already in the folder `path`."""
    rows = (
        {"file_name": record["file_name"], "video_name": record["video"]}
        | {name: record[name] for name in _COLUMNS}
        for record in records
    )
    write_text(path / "metadata.jsonl", json_text.write_jsonl(rows))
