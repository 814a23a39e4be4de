"""AVSD: one object that holds every dialog. What a file says beside the dialogs is kept."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import field, own_name, write_text
from app.video_names import stem, video_key

HOLDS = ("dialogs",)
SHORTENS_NAMES = NEEDS_WHOLE_VIDEOS = True
_NOTES = ("status", "agreement", "origin")
_OWN_KEYS = ("caption", "summary", "dialog", *(f"summary_{name}" for name in _NOTES))
_HEADER, _REFERENCES = "avsd_header", "avsd_answers"


def fits(row: Row, path: Path) -> bool:
    return "dialogs" in row or {"image_id", "dialog"} <= row.keys()


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        if "dialogs" not in row:
            yield place, _record(row, place, {})
            continue
        header = {name: value for name, value in row.items() if name != "dialogs"}
        for number, dialog in enumerate(_objects(row, "dialogs", place), 1):
            yield (where := f"{place}, dialog {number}"), _record(dialog, where, header)


def _objects(row: Row, name: str, place: str) -> list[Row]:
    found = field(row, name, place)
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise AppError(f"{place}: {name} must be a list of objects.")
    return found


def _record(row: Row, place: str, header: Row) -> Row:
    summary = {
        "answer": row.get("summary"),
        **{name: row.get(f"summary_{name}") for name in _NOTES},
    }
    extra = {name: value for name, value in row.items() if name not in _OWN_KEYS or value == ""}
    return {
        "video": field(row, "image_id", place),
        "id": None if str(row.get("id")).isdecimal() else row.get("id"),  # not a running number
        "caption": row.get("caption") or None,
        "rounds": [_round(turn) for turn in _objects(row, "dialog", place)],
        "description": _round(summary) if summary["answer"] else None,
        "extra": extra | {_HEADER: header},
    }


def _round(turn: Row) -> Row:
    own = {name: turn[name] for name in ("question", "answer", "status", "origin") if name in turn}
    extra = {name: value for name, value in turn.items() if name not in (*own, "agreement")}
    if isinstance(answers := own.get("answer"), list) and answers:
        own["answer"], extra[_REFERENCES] = answers[0], answers
    return own | {"extra": extra}


def write(records: Iterable[Row], path: Path) -> None:
    first = list(itertools.islice(records := iter(records), 1))
    header = first[0]["extra"].get(_HEADER, {}) if first else {}
    opening = json_text.as_line(header | {"dialogs": []}).removesuffix("[]}")
    dialogs = json_text.write_json(map(_row, itertools.chain(first, records)))
    write_text(path, itertools.chain([opening], dialogs, ["}\n"]))


def _row(record: Row) -> Row:
    row = {name: value for name, value in record["extra"].items() if name != _HEADER}
    if video_key(str(row.get("image_id"))) != video_key(record["video"]):
        row["image_id"] = stem(record["video"])
    row["image_id"] = own_name(record, row["image_id"])
    description = record["description"]
    # A dialog that was imported and left alone comes out as it went in.
    noted = any(turn["status"] != "imported" for turn in (*record["rounds"], description) if turn)
    if record["caption"]:
        row["caption"] = record["caption"]
    row["dialog"] = [_turn(turn, noted) for turn in record["rounds"]]
    if description:
        row["summary"] = _answer(description)
        row |= {f"summary_{name}": description[name] for name in _NOTES if noted}
    return row | ({"id": record["id"]} if noted else {})


def _turn(turn: Row, noted: bool) -> Row:
    extra = {name: value for name, value in turn["extra"].items() if name != _REFERENCES}
    notes = {name: turn[name] for name in _NOTES if noted}
    return {"question": turn["question"], "answer": _answer(turn), **extra, **notes}


def _answer(turn: Row) -> Any:
    references = turn["extra"].get(_REFERENCES)
    # A reviewer sees only the first, and confirms no other.
    return (
        references if references and turn["status"] in ("imported", "pending") else turn["answer"]
    )
