"""Loading pairs, dialogs and captions that were made elsewhere."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.dialog_records import CaptionRecord, DialogRecord
from app.errors import USER_ERRORS, AppError, explain
from app.linking import Homes
from app.project import Project
from app.records import UNWANTED, PairRecord, checked, pair_record, span_of, written_records
from app.video_names import could_mean, distinguishing_keys, video_key
from app.wording import count
from db import captions, dialogs, pairs
from gpn.records import Span


def import_files(
    project: Project, paths: Sequence[Path], *, pending: bool, file_format: str | None = None
) -> str:
    """Import every file or none; return what happened."""
    found: dict[str, list[Any]] = {"pair": [], "dialog": [], "caption": []}
    for path in paths:
        for kind, *entry in _keyed_records(path, file_format):
            found[kind].append(entry)
    with project.db.write() as connection:
        homes = Homes(connection)
        notes: list[str] = []
        if found["pair"] or not any(found.values()):
            notes += _import_pairs(connection, found["pair"], homes, pending).notes("pair")
        if found["dialog"]:
            notes += _import_dialogs(connection, found["dialog"], homes, pending).notes("dialog")
        if rows := [_caption_row(record) for _, _, record in found["caption"]]:
            new = captions.add_new(connection, rows)
            notes += _Tally(new, known=len(rows) - new).notes("caption")
    return " ".join(notes)


def import_or_explain(folder: Path, paths: Sequence[Path], pending: bool) -> str:
    try:
        return import_files(Project(folder), paths, pending=pending)
    except USER_ERRORS as error:
        return f"Nothing was imported. {explain(error)}"


@dataclass
class _Tally:
    new: int = 0
    known: int = 0
    unwanted: int = 0
    waiting: list[str] = field(default_factory=list)

    def add(self, video: str, clip_id: int | None) -> None:
        self.new += 1
        if clip_id is None:
            self.waiting.append(video)

    def notes(self, unit: str) -> Iterator[str]:
        yield f"Imported {count(self.new, unit)}."
        if self.known:
            yield f"{self.known:,} already in the project."
        if self.unwanted:
            yield f"Left out {self.unwanted:,} marked rejected or superseded."
        if self.waiting:
            yield f"{len(self.waiting):,} waiting for a video, such as {self.waiting[0]}."


def _home(
    homes: Homes, video: str, key: str, span: Span | None, place: str
) -> tuple[str, int | None]:
    """Return the video's name in the project, and the clip, if it is there."""
    name = homes.names.find(video, place, key)
    return (name, homes.clip(name, span, place).id) if name else (video, None)


def _import_pairs(
    connection: Connection,
    records: Sequence[tuple[str, str, PairRecord]],
    homes: Homes,
    pending: bool,
) -> _Tally:
    rows, tally = [], _Tally()
    stored = pairs.wordings(connection, [key for _, key, _ in records])
    video_keys = distinguishing_keys(record.video for _, _, record in records)
    for place, key, record in records:
        wording = (record.question, record.answer)
        if key in stored:
            video, wordings = stored[key]
            if wording not in wordings or not could_mean(record.video, video):
                raise AppError(f"{place}: the id {key} already belongs to a different pair.")
            tally.known += 1
        elif record.status in UNWANTED:
            tally.unwanted += 1
        else:
            stored[key] = record.video, {wording}
            wanted = video_keys[record.video]
            name, clip_id = _home(homes, record.video, wanted, span_of(record), place)
            home = {"video_name": name, "video_key": wanted, "clip_id": clip_id}
            rows.append({"key": key, **home, **_row(record, pending)})
            tally.add(name, clip_id)
    pairs.add(connection, rows)
    return tally


def _import_dialogs(
    connection: Connection,
    records: Sequence[tuple[str, str, DialogRecord]],
    homes: Homes,
    pending: bool,
) -> _Tally:
    new, tally, known = [], _Tally(), dialogs.keys(connection)
    new_wordings: dict[str, set[tuple[str, str]]] = {}
    video_keys = distinguishing_keys(record.video for _, _, record in records)
    for place, key, record in records:
        if key in known:
            said = {(turn.question, turn.answer) for _, turn in record.turns()}
            if record.id and not said <= (
                new_wordings.get(key) or dialogs.wordings(connection, key)
            ):
                raise AppError(f"{place}: the id {key} already belongs to a different dialog.")
            tally.known += 1
            continue
        known.add(key)
        if record.id:
            new_wordings[key] = {(turn.question, turn.answer) for _, turn in record.turns()}
        name, clip_id = _home(homes, record.video, video_keys[record.video], None, place)
        row = {"key": key, "video_name": name, "clip_id": clip_id, "caption": record.caption}
        new.append((row | {"extra": record.extra or None}, record))
        tally.add(name, clip_id)
    ids = dialogs.add(connection, [row for row, _ in new])
    turns = [
        _row(turn, pending)
        | {"key": uuid.uuid4().hex, "dialog_id": dialog_id, "part": part}
        | {name: row[name] for name in ("video_name", "clip_id")}
        | {"video_key": video_keys[record.video]}
        for dialog_id, (row, record) in zip(ids, new, strict=True)
        for part, turn in record.turns()
        if turn.status not in UNWANTED
    ]
    pairs.add(connection, turns)
    return tally


def _caption_row(record: CaptionRecord) -> dict[str, Any]:
    return {
        "video_name": record.video,
        "video_key": video_key(record.video),
        "text": record.caption,
    }


def _keyed_records(path: Path, file_format: str | None) -> Iterator[tuple[str, str, str, Any]]:
    """A record with no id gets one from its content, so that importing it again adds nothing."""
    repeats: Counter[str] = Counter()
    record: PairRecord | DialogRecord
    for place, written in written_records(path, file_format):
        if "question" not in written and "rounds" in written:
            kind, record = "dialog", checked(DialogRecord, written, place)
            said = [(turn.question, turn.answer) for _, turn in record.turns()]
            content = repr((record.video, record.caption, said))
        elif "question" not in written and "caption" in written:
            yield "caption", place, "", checked(CaptionRecord, written, place)
            continue
        else:
            kind, record = "pair", pair_record(written, place)
            content = repr((record.video, record.question, record.answer, record.start, record.end))
        repeats[content] += 1
        key = record.id or hashlib.sha256(f"{content}{repeats[content]}".encode()).hexdigest()[:32]
        yield kind, place, key, record


def _row(record: PairRecord, pending: bool) -> dict[str, Any]:
    # A pair that its own file calls unconfirmed never becomes confirmed by being imported.
    pending = pending or record.status in ("pending", "disputed")
    return {
        **pairs.content_of(record),
        "choices": record.choices,
        "extra": record.extra or None,
        "origin": record.origin or "import",
        "source": "imported_pending" if pending else "imported",
        "status": "pending" if pending else "imported",
    }
