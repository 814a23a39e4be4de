"""NExT-QA's tables, open-ended or with five options. An export has options."""

from collections.abc import Iterable
from pathlib import Path

from app.formats.rows import Row, Rows
from app.formats.shared import (
    OPTIONS,
    answer_among,
    bare_id,
    field,
    numeral,
    own_name,
    write_csv,
)
from app.video_names import without_ending

SHORTENS_NAMES = NEEDS_CHOICES = NEEDS_WHOLE_VIDEOS = True
_KEPT = ("frame_count", "width", "height")
_COLUMNS = ("video", *_KEPT, "question", "answer", "qid", "type", *OPTIONS, "options_checked")
_TYPES = {"TN": "temporal", "TP": "temporal", "TC": "temporal", "DC": "number", "DL": "location"}
_CODES = {"temporal": "TC", "number": "DC", "location": "DL"}


def fits(row: Row, path: Path) -> bool:
    return "qid" in row and ("frame_count" in row or "a0" in row)


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        video, own = (numeral(field(row, name, place)) for name in ("video", "qid"))
        extra = {name: row[name] for name in _KEPT if name in row} | {
            "nextqa_type": row.get("type")
        }
        record = {"video": video, "question": row.get("question"), "answer": row.get("answer")}
        if "a0" in row:
            record["choices"] = choices = [field(row, name, place) for name in OPTIONS]
            record["answer"] = answer_among(choices, row.get("answer"), place)
        if row.get("options_checked") == "False":
            extra["options_checked"] = False
        # A qid is unique within one video, and one of the two editions.
        key = (
            f"nextqa:{'mc' if 'a0' in row else 'oe'}:{video}:{own}" if str(own).isdecimal() else own
        )
        yield (
            place,
            record
            | {"id": key, "type": _TYPES.get(str(row.get("type")).strip().upper()), "extra": extra},
        )


def write(records: Iterable[Row], path: Path) -> None:
    write_csv(path, _COLUMNS, map(_row, records), "utf-8")


def _row(record: Row) -> Row:
    extra = record.get("extra", {})
    return {
        **{name: extra.get(name) for name in _KEPT},
        **dict(zip(OPTIONS, record["choices"], strict=True)),
        "video": own_name(record, without_ending(record["video"])),
        "question": record["question"],
        "answer": record["choices"].index(record["answer"]),
        "qid": bare_id("nextqa", record["id"]),
        "type": extra.get("nextqa_type") or _CODES.get(record["type"], "DO"),
        "options_checked": extra.get("options_checked", True),
    }
