"""Which clip a reviewer gets next, and as what: work, a check, practice, or a blank sheet."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from sqlalchemy import Connection

from db import clips, dialogs, leases, reviewers
from db.campaign import Campaign
from db.database import Record
from db.leases import Seat

_FIRST_CHECK_WITHIN = 3  # clips
_FILLER = ("model", "imported_pending")


@dataclass(frozen=True)
class Handout:
    clip: Record
    kind: str
    pairs: Sequence[Record]


@dataclass(frozen=True)
class Desk:
    """One reviewer's dealings with the queue, within one transaction."""

    connection: Connection
    reviewer: Record
    campaign: Campaign
    seat: Seat
    secret: str  # so that a reviewer cannot work out which clips are checks

    @property
    def is_crowd(self) -> bool:
        return self.reviewer.role == "reviewer"

    @property
    def quota(self) -> int | None:
        return self.campaign.quota if self.reviewer.via in ("study", "preview") else None

    @property
    def may_work(self) -> bool:
        return not self.reviewer.excluded and not self.reviewer.finished_at

    def chance(self, *about: object) -> random.Random:
        return random.Random(repr((self.secret, self.reviewer.id, *about)))

    def hand_out(self, want: int, *, in_hand: int, prefer: int | None) -> Iterator[Handout]:
        """`in_hand` counts the pairs that the screen holds and has not yet saved a verdict on."""
        if not want or not self.may_work:
            return
        left = float("inf")
        if self.quota is not None:
            left = self.quota - reviewers.pairs_done(self.connection, self.reviewer.id) - in_hand
        for _ in range(want):
            if left <= 0 or (found := self._next(prefer)) is None:
                return
            clip, kind = found
            leases.grant(self.connection, self.seat, clip.id, kind)
            shown = self._shown(clip, kind)
            left -= sum(pair.action is None and is_to_judge(pair) for pair in shown) * (
                kind != "practice"
            )
            yield Handout(clip, kind, shown)

    def held(self, clip_id: int) -> Handout | None:
        clip = clips.get(self.connection, clip_id)
        kind = leases.kind_of(self.connection, self.reviewer.id, clip_id)
        return Handout(clip, kind, self._shown(clip, kind)) if clip and kind else None

    def finish(self) -> str | None:
        """Close the reviewer's part. Return why not, if there is work that they should do first."""
        leases.release_all(self.connection, self.reviewer.id)
        short = reviewers.pairs_done(self.connection, self.reviewer.id) < (self.quota or 0)
        if short and self.may_work:
            waiting = leases.next_clip(self.connection, self.seat, self._work_kind)
            if waiting or leases.count_skipped(self.connection, self.seat):
                return "There are more clips for you."
        return None

    def return_address(self) -> str:
        return self.campaign.return_address.replace("{code}", quote(self.campaign.completion_code))

    @property
    def _work_kind(self) -> str:
        return "preview" if self.reviewer.via == "preview" else "work"

    def _next(self, prefer: int | None) -> tuple[Record, str] | None:
        connection, seat = self.connection, self.seat
        # A dialog that is being written has no open turn, but must survive a reload.
        if (
            prefer
            and dialogs.was_left_off(connection, prefer)
            and (held := self.held(prefer))
            and held.kind == "work"
            and not held.clip.flag
        ):
            return held.clip, held.kind
        if self.is_crowd and (
            practice := leases.next_marked(connection, seat, "practice", "practice")
        ):
            return practice, "practice"
        clip = leases.next_clip(connection, seat, self._work_kind, prefer)
        if clip is None or not self.is_crowd or clip.id == prefer:
            return (clip, self._work_kind) if clip else None

        had = leases.count_by_kind(connection, self.reviewer.id)
        turn = sum(had.values()) - had.get("practice", 0)
        share, chance = self.campaign.check_share, self.chance("turn", turn)
        first_is_due = "check" not in had and turn >= self.chance().randrange(_FIRST_CHECK_WITHIN)
        due = share and (first_is_due or chance.random() < share)
        if due and (check := leases.next_marked(connection, seat, "check", "gold")):
            return check, "check"
        blank = self._work_kind == "work" and chance.random() < self.campaign.scratch_share
        return clip, "scratch" if blank and leases.is_untouched(
            connection, clip.id
        ) else self._work_kind

    def _shown(self, clip: Record, kind: str) -> list[Record]:
        every = leases.pairs_for(self.connection, self.seat, clip.id)
        if kind == "practice":
            return [pair for pair in every if pair.mark == "practice" and pair.truth is not None]
        if kind == "check":
            # With its ordinary pairs, and shuffled, so that neither length nor rank tells. A
            # question that came twice would tell too, so a planted pair stands in for the true one.
            fit = [
                pair
                for pair in every
                if pair.mark == "gold" or (pair.source in _FILLER and not pair.part)
            ]
            fit.sort(key=lambda pair: (pair.mark == "gold", pair.source == "planted"))
            shown = list({pair.question: pair for pair in fit}.values())
            return self.chance("order", clip.id).sample(shown, len(shown))
        own_plants = self.reviewer.role == "owner"
        own = {
            pair.key: pair.dialog_id
            for pair in every
            if pair.action
            or (pair.has_room and kind != "scratch")
            or (own_plants and pair.source == "planted" and pair.mark)
        }
        # A turn makes sense only with the rest of its dialog.
        begun = set(own.values()) - {None}
        return [
            pair
            for pair in every
            if pair.key in own or (pair.dialog_id in begun and pair.status != "rejected")
        ]


def is_to_judge(pair: Record) -> bool:
    """Say whether a row of a handout is more than the history of a dialog."""
    return bool(not pair.dialog_id or pair.action or pair.has_room)
