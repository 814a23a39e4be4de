"""MSVD-QA and MSRVTT-QA, which number their videos, and the CSV copies of them that circulate."""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import bare_id, field, numeral, write_text
from app.video_names import stem

NEEDS_WHOLE_VIDEOS = True


def fits(row: Row, path: Path) -> bool:
    if "video" not in row:
        return "video_id" in row
    return "qid" in row and str(numeral(row["video"])).isdecimal()


def read(rows: Rows, path: Path) -> Rows:
    mapping = path.with_name("youtube_mapping.txt")
    lines = json_text.text_of(mapping).splitlines() if mapping.exists() else []
    names = {
        words[1].removeprefix("vid"): words[0] for line in lines if len(words := line.split()) == 2
    }
    for place, row in rows:
        number = str(numeral(field(row, "video_id" if "video_id" in row else "video", place)))
        own = numeral(row.get("id", row.get("qid")))
        default = f"video{number}" if number.isdecimal() else number
        yield (
            place,
            {
                "id": f"msvd:{number}:{own}" if str(own).isdecimal() else own,
                "video": row.get("video_name") or names.get(number, default),
                "question": row.get("question"),
                "answer": row.get("answer"),
            },
        )


def write(records: Iterable[Row], path: Path) -> None:
    write_text(path, json_text.write_json(map(_row, records)))


def _row(record: Row) -> Row:
    """`video_name` is ours: without it, a number would name no file."""
    numbered = re.fullmatch(r"msvd:([0-9]+):.*", record["id"]) or re.fullmatch(
        r"vid(?:eo)?([0-9]+)", stem(record["video"])
    )
    return {
        "id": bare_id("msvd", record["id"]),
        "video_id": int(numbered[1]) if numbered else zlib.crc32(record["video"].encode()),
        "video_name": record["video"],
        "question": record["question"],
        "answer": record["answer"],
    }
