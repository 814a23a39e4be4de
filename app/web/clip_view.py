"""A clip as the review screen is told of it. A crowd is told nothing that marks out a check."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from app.handing_out import Desk, Handout, is_to_judge
from db import checks, dialogs, reviewers
from db.database import Record
from db.pairs import content_of
from gpn.text import overlap, same_answer

_OWN_STATUS = {None: "pending", "accept": "accepted", "reject": "rejected", "edit": "edited"}


def describe(desk: Desk, handout: Handout) -> dict[str, Any]:
    clip, kind = handout.clip, handout.kind
    pairs = [_pair(desk, handout, pair) for pair in handout.pairs]
    if kind == "check" and desk.campaign.show_scores:  # they must still fall from top to bottom
        scores = sorted((pair["agreement"] for pair in pairs if pair["agreement"]), reverse=True)
        for pair, score in zip(pairs, _stretched(scores, len(pairs)), strict=True):
            pair["agreement"] = score
    plants = desk.reviewer.role == "owner" and reviewers.any_link(desk.connection)
    return {
        **{name: getattr(clip, name) for name in ("id", "name", "start", "end", "duration")},
        "frameSeconds": clip.frame_seconds,
        "video": f"clips/{clip.id}/video?of={clip.fingerprint[:16]}"
        + "&opening=1" * (clip.partial and clip.copied),
        "filmstrip": f"clips/{clip.id}/filmstrip?of={clip.fingerprint[:16]}",
        "kind": kind if kind in ("practice", "scratch") else "work",
        "pairs": pairs,
        "dialogs": _dialogs(desk, handout, pairs),
        **({"decoys": list(islice(_decoys(desk, handout), 3))} if plants else {}),
    }


def _dialogs(desk: Desk, handout: Handout, pairs: list[dict[str, Any]]) -> dict[int, Any]:
    """Describe each dialog, and turn the rounds that others have settled into its history."""
    described = {}
    alone = handout.kind == "work" and desk.campaign.verdicts_per_pair == 1
    shown = {pair.dialog_id for pair in handout.pairs} - {None}
    if alone and handout.clip.dialog_version_id:
        shown |= set(dialogs.unfinished_of(desk.connection, handout.clip.id))
    for dialog_id in shown:
        dialog = dialogs.get(desk.connection, dialog_id)
        now = {turn.key: turn for turn in dialogs.turns(desk.connection, dialog_id)}
        for row, pair in zip(handout.pairs, pairs, strict=True):
            if row.key in now and not is_to_judge(row):
                content = content_of(now[row.key])
                pair |= {"status": "history", "content": content, "agreement": None}
        described[dialog_id] = {
            "finished": dialog.finished,
            "writing": bool(dialog.wanted),
            "mayGoOn": alone and dialog.version_id is not None,
        }
    return described


def _pair(desk: Desk, handout: Handout, pair: Record) -> dict[str, Any]:
    proposed = content_of(pair)
    content = content_of(pair, "my_")
    mine = pair.author_id == desk.reviewer.id
    status = "written" if mine and pair.action != "reject" else _OWN_STATUS[pair.action]
    hints = desk.campaign.show_scores or not desk.is_crowd
    other = pair.pretester_answer
    described = {
        "id": pair.key,
        "content": content if pair.action == "edit" else proposed,
        "proposed": proposed,
        "status": status,
        "reason": pair.reason,
        "written": mine,
        "agreement": pair.agreement if hints else None,
        "otherAnswer": other if hints and other and not same_answer(other, pair.answer) else None,
    }
    if pair.part:
        right = pair.extra["right"] if pair.part == "options" else None
        return described | {"part": pair.part, "dialog": pair.dialog_id, "rightAnswer": right}
    if handout.kind == "practice":
        return described | {"right": pair.truth}
    if desk.reviewer.role == "owner":
        return (
            described
            | {"mark": pair.mark}
            | ({"status": "planted"} if pair.source == "planted" else {})
        )
    share = desk.campaign.blind_share * (desk.is_crowd and pair.action is None)
    return described | {"blind": bool(share) and desk.chance("blind", pair.key).random() < share}


def _stretched(scores: list[float], length: int) -> list[float | None]:
    """Make up further scores between the real ones, as a repeated score would stand out."""
    while scores and len(scores) < length:
        bounds = [1.0, *scores]
        gap = max(range(len(scores)), key=lambda i: bounds[i] - bounds[i + 1])
        scores.insert(gap, 0.4 * bounds[gap] + 0.6 * bounds[gap + 1])
    return [*scores] or [None] * length


def _decoys(desk: Desk, handout: Handout) -> Iterator[dict[str, Any]]:
    """Suggest wrong pairs to plant: the clip's own questions, with other clips' answers."""
    chance = desk.chance("decoy", handout.clip.id)
    plain = [pair for pair in handout.pairs if not pair.part]
    for pair in chance.sample(plain, len(plain)):
        others = checks.answers_elsewhere(desk.connection, handout.clip.id, pair.type)
        if wrong := [answer for answer in others if not overlap(answer, pair.answer)]:
            yield content_of(pair) | {"answer": chance.choice(wrong)}
