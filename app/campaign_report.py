"""How a campaign is going: speed, progress, quality, and what each worker has done."""

import time
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.formats.shared import inert
from app.wording import pseudonym
from db import activity, campaign, pairs, reviewers
from db.database import Record
from gpn.text import overlap

SHARED_PAIRS = 20_000  # the newest, on which reviewers are compared
_RECENT_SECONDS = 900
_RECENT_VERDICTS = 2000
_CURVE_POINTS = 200
_ENOUGH_CHECKS = 4
_LEAST_GOLD_ACCURACY = 0.7


def _table(rows: Any, columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.split())


@dataclass(frozen=True)
class Report:
    made_at: float
    by_worker: pd.DataFrame
    acceptance: pd.DataFrame
    confirmed: pd.DataFrame  # by kind of work and time
    shared: pd.DataFrame  # votes on pairs that several people judged
    seconds: pd.DataFrame
    answers: pd.DataFrame
    blind: list[Record]
    recent_times: list[float]
    people: list[Record]
    flagged: list[Record]
    statuses: dict[str, int]
    verdicts_wanted: int

    @classmethod
    def of(cls, connection: Connection) -> "Report":
        now, k = time.time(), campaign.get(connection).verdicts_per_pair
        step = max(2, activity.seconds_since_first(connection, now) / _CURVE_POINTS)
        confirmed = _table(activity.confirmed(connection, step), "kind period pairs")
        report = cls(
            now,
            _table(activity.by_worker(connection), "verdicts reviewer_id action unwatched truth"),
            _table(activity.acceptance(connection), "verdicts accepted type version fifth"),
            confirmed.assign(time=pd.to_datetime(confirmed.period.astype(float) * step, unit="s")),
            _shared(connection),
            _table(activity.active_seconds(connection), "reviewer_id kind seconds").astype(
                {"seconds": float}
            ),
            _table(activity.commonest_answers(connection, 15), "answer pairs"),
            list(activity.blind_answers(connection)),
            [
                t
                for t in activity.latest_times(connection, _RECENT_VERDICTS)
                if t > now - _RECENT_SECONDS
            ],
            list(reviewers.everyone(connection)),
            list(activity.reports(connection, 50)),
            pairs.counts(connection, with_parts=True),
            activity.verdicts_wanted(connection, k),
        )
        _ = report.alpha, report.workers  # here, where no page waits for them
        return report

    def pairs_per_hour(self, *kinds: str) -> float | None:
        """Confirmed pairs per hour of anyone's work. With no kinds, all time is counted."""
        made, time_spent = self.confirmed, self.seconds
        if kinds:
            made, time_spent = made[made.kind.isin(kinds)], time_spent[time_spent.kind.isin(kinds)]
        hours = time_spent.seconds.sum() / 3600
        return made.pairs.sum() / hours if hours else None

    def seconds_left(self) -> float | None:
        """At the pace of the last quarter of an hour."""
        if len(recent := self.recent_times) < 2:
            return None
        return self.verdicts_wanted * (self.made_at - min(recent)) / len(recent)

    @cached_property
    def alpha(self) -> float | None:
        return _alpha(self.shared)

    def sway(self) -> dict[str, float | None] | None:
        """Compare how often people say the proposed answer blind, and accept it when shown it."""
        if not self.blind:
            return None
        accepted = sum(action == "accept" for _, _, action in self.blind)
        others = self.acceptance.verdicts.sum() - len(self.blind)
        return {
            "pairs": len(self.blind),
            "same_blind": fmean(overlap(said, shown) >= 0.5 for said, shown, _ in self.blind),
            "accepted_after": accepted / len(self.blind),
            "accepted_otherwise": (self.acceptance.accepted.sum() - accepted) / others
            if others
            else None,
        }

    @cached_property
    def workers(self) -> list[dict[str, Any]]:
        by_person = dict(list(self.by_worker.groupby("reviewer_id")))
        working = self.seconds[self.seconds.kind != "practice"]
        seconds, paid = (
            each.groupby("reviewer_id").seconds.sum() for each in (working, self.seconds)
        )
        agreement = self._agreement_with_others()
        return [
            _worker(
                person, by_person.get(person.id, self.by_worker[:0]), seconds.get(person.id, 0.0)
            )
            | {
                "agreement": agreement.get(person.id),
                "active_minutes": round(paid.get(person.id, 0) / 60, 1),
            }
            for person in self.people
        ]

    def _agreement_with_others(self) -> dict[int, float]:
        """Return the share of other verdicts on the same pairs that match each reviewer's."""
        both = self.shared.merge(self.shared[~self.shared.excluded], on="pair_id")
        both = both[both.reviewer_id_x != both.reviewer_id_y]
        return (both.action_x == both.action_y).groupby(both.reviewer_id_x).mean().to_dict()


def alpha(connection: Connection) -> float | None:
    return _alpha(_shared(connection))


def _shared(connection: Connection) -> pd.DataFrame:
    rows = activity.shared_votes(connection, SHARED_PAIRS)
    return _table(rows, "reviewer_id pair_id action excluded").astype({"excluded": bool})


def _alpha(votes: pd.DataFrame) -> float | None:
    """Krippendorff's, over accept, edit and reject, on pairs with two verdicts or more."""
    counted = votes[~votes.excluded]
    shared = counted[counted.duplicated("pair_id", keep=False)]
    if shared.action.nunique() < 2:
        return None
    from nltk.metrics.agreement import AnnotationTask  # takes a second

    rows = shared[["reviewer_id", "pair_id", "action"]].itertuples(index=False, name=None)
    return float(AnnotationTask(list(rows)).alpha())


def _worker(person: Record, votes: pd.DataFrame, seconds: float) -> dict[str, Any]:
    """Each row of `votes` stands for so many `verdicts`."""
    checks = votes[votes.truth.notna()]
    truth = checks.truth.astype(bool)
    # Polishing a right pair is no mistake, and neither is repairing a wrong one.
    passed = checks.action != truth.map({True: "reject", False: "accept"})
    total, checked = int(votes.verdicts.sum()), int(checks.verdicts.sum())
    accuracy = checks.verdicts[passed].sum() / checked if checked else None
    wrong_accepted = checks.verdicts[~passed & ~truth].sum()
    unwatched = votes.verdicts[votes.unwatched.astype(bool)].sum() / total if total else None
    concerns = {
        "accepts wrong pairs": wrong_accepted >= 2
        and 2 * wrong_accepted > checks.verdicts[~truth].sum(),
        "fails gold": checked >= _ENOUGH_CHECKS and (accuracy or 0) < _LEAST_GOLD_ACCURACY,
        "does not watch": total >= 10 and (unwatched or 0) > 0.5,
    }
    return {
        "id": person.id,
        "name": person.name,
        "pseudonym": pseudonym(person.id),
        "role": person.role,
        "state": "excluded" if person.excluded else "finished" if person.finished_at else "active",
        "verdicts": total,
        "verdicts_per_hour": round(3600 * total / seconds) if seconds else None,
        "gold_pairs": checked,
        "gold_accuracy": accuracy,
        "unwatched": unwatched,
        "concerns": "; ".join(name for name, holds in concerns.items() if holds),
    }


def payment_csv(report: Report) -> bytes:
    table = pd.DataFrame(report.workers).drop(columns="id").round(3)
    table["name"] = table["name"].map(inert)
    return table.to_csv(index=False).encode("utf-8-sig")
