"""TVQA and TVQA+: five options and a span for each question."""

import re
from collections.abc import Iterable
from pathlib import Path

from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import (
    OPTIONS,
    answer_among,
    bare_id,
    field,
    own_name,
    qualified_id,
    write_text,
)
from app.video_names import without_ending

SHORTENS_NAMES = NEEDS_CHOICES = True


def fits(row: Row, path: Path) -> bool:
    return "vid_name" in row and "video" not in row


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        choices = [field(row, name, place) for name in OPTIONS]
        times = row.get("ts") if isinstance(row.get("ts"), list) else str(row.get("ts")).split("-")
        known = [
            float(each) for each in times or () if re.fullmatch(r"\s*[0-9]+\.?[0-9]*\s*", str(each))
        ]
        start, end = known if len(known) == 2 and known[0] < known[1] else (None, None)
        extra = {name: row[name] for name in ("show_name", "options_checked") if name in row}
        record = {
            "video": row.get("vid_name"),
            "question": row.get("q"),
            "start": start,
            "end": end,
        }
        record |= {"id": qualified_id("tvqa", row.get("qid")), "choices": choices}
        if "answer_idx" in row:
            yield (
                place,
                record
                | {"answer": answer_among(choices, row["answer_idx"], place), "extra": extra},
            )
        else:  # the public test set: the first option stands in, until a reviewer says otherwise
            yield (
                place,
                record
                | {
                    "answer": choices[0],
                    "status": "pending",
                    "extra": extra | {"unanswered": True},
                },
            )


def write(records: Iterable[Row], path: Path) -> None:
    write_text(path, json_text.write_jsonl(map(_row, records)))


def _row(record: Row) -> Row:
    extra = record.get("extra", {})
    unanswered = extra.get("unanswered") and record["status"] == "pending"
    return {
        "qid": bare_id("tvqa", record["id"]),
        "q": record["question"],
        **dict(zip(OPTIONS, record["choices"], strict=True)),
        **({} if unanswered else {"answer_idx": record["choices"].index(record["answer"])}),
        "ts": "NaN-NaN" if record["start"] is None else f"{record['start']}-{record['end']}",
        "vid_name": own_name(record, without_ending(record["video"])),
        "show_name": extra.get("show_name", ""),
        "options_checked": extra.get("options_checked", True),
    }
