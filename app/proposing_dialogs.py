"""Having the agents talk: about a new clip, or on from where a reviewer has got to."""

from collections.abc import Sequence
from typing import Any

from app.dialog_records import captions_of, dialog_of
from app.model_service import ModelService
from app.records import score_columns
from db import clips, dialogs
from db.database import Record
from gpn.dialog.scoring import score_turns
from gpn.errors import ModelError, VideoError
from gpn.options import TRAITS
from gpn.records import DESCRIBE, ROUNDS, Clip, Dialog, Turn


def propose_dialogs(service: ModelService, version: Record, rows: Sequence[Record]) -> int:
    readable = {clip: row for row in rows if (clip := service.encoded(version.backbone, row))}
    with service.project.db.read() as connection:
        talks = {
            clip: Dialog(caption=next(iter(captions_of(connection, row.name)), ""))
            for clip, row in readable.items()
        }
    # Agents that take one clip at a time are slow, and must not keep a reviewer waiting.
    rounds = 1 if TRAITS[version.backbone].clips_per_batch == 1 else ROUNDS
    try:
        while talks and not all(dialog.description for dialog in talks.values()):
            serve_those_waiting(service)
            talks = service.agents(version).converse(talks, rounds)
    except VideoError as error:  # only the pretrained agents read frames again
        service.set_aside(rows[0], error)
        return 0
    for clip, dialog in talks.items():
        row = readable[clip]
        serve_those_waiting(service)
        try:
            turns = _rows(service, version, clip, dialog.turns)
        except VideoError as error:
            service.set_aside(row, error)
            continue
        with service.project.db.write() as connection:
            # Meanwhile a reviewer may have taken the clip, or another process may have done this.
            now = clips.get(connection, row.id)
            free = row.dialog_version_id is None or clips.is_in_queue(connection, row.id)
            if now and now.dialog_version_id == row.dialog_version_id and free:
                dialogs.replace_proposal(connection, row, version.id, turns)
    return len(talks)


def go_on(service: ModelService, row: Record) -> int:
    """Add one turn to an unfinished dialog, so that a reviewer sees each as soon as it is said."""
    version = service.live_version(service.project.dialog_line.backbone)
    with service.project.db.read() as connection:
        clip_row, turns = clips.get(connection, row.clip_id), dialogs.turns(connection, row.id)
        before = dialog_of(connection, row, [turn for turn in turns if turn.part == "round"])
    assert clip_row is not None  # clips are never removed
    try:
        if clip := service.encoded(version.backbone, clip_row):
            after = service.agents(version).converse({clip: before}, 1)[clip]
            new = _rows(service, version, clip, after.turns[len(before.rounds) :])
            with service.project.db.write() as connection:
                dialogs.extend(connection, row, turns, new)
    except VideoError as error:
        service.set_aside(clip_row, error)
    except ModelError:
        with service.project.db.write() as connection:
            dialogs.give_up(connection, row.id)  # or it would hold up all other work
        raise
    return 0


def serve_those_waiting(service: ModelService) -> None:
    while True:
        with service.project.db.read() as connection:
            row = dialogs.next_unfinished(connection)
        if not row or not row.wanted:
            return
        go_on(service, row)


def _rows(
    service: ModelService, version: Record, clip: Clip, turns: Sequence[Turn]
) -> list[dict[str, Any]]:
    pretester = service.live_version()
    return [
        {name: getattr(proposal.pair, name) for name in ("question", "answer", "type")}
        | {"part": "description" if proposal.pair.question == DESCRIBE else "round"}
        | {"start": clip.start, "end": clip.end, "origin": f"dialog:v{version.number}"}
        | score_columns(proposal, pretester)
        for proposal in score_turns(service.proposer(pretester), clip, turns)
    ]
