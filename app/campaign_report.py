"""How a campaign is going: speed, progress, quality, and what each worker has done."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from app.project import Project
from app.wording import pseudonym
from db import activity, campaign, pairs, reviewers
from db.database import Record
from db.schema import COUNTED, CURATED
from gpn.text import overlap

_RECENT_SECONDS = 900
_ENOUGH_CHECKS = 4
_LEAST_GOLD_ACCURACY = 0.7
_VOTE_COLUMNS = (
    "pair_id reviewer_id kind action unwatched ruling created_at type origin source agreement "
    "status mark truth proposed_answer excluded"
)


@dataclass(frozen=True)
class Report:
    votes: pd.DataFrame  # each reviewer's standing verdict on each pair
    seconds: pd.DataFrame
    blind: pd.DataFrame
    people: list[Record]
    statuses: dict[str, int]
    verdicts_wanted: int

    @classmethod
    def of(cls, project: Project) -> "Report":
        with project.db.read() as connection:
            k = campaign.get(connection).verdicts_per_pair
            votes = pd.DataFrame(activity.standing_votes(connection), columns=_VOTE_COLUMNS.split())
            return cls(
                votes.astype(dict.fromkeys(("unwatched", "ruling", "excluded"), bool)),
                pd.DataFrame(
                    activity.active_seconds(connection), columns=["reviewer_id", "kind", "seconds"]
                ).astype({"seconds": float}),
                pd.DataFrame(
                    activity.blind_answers(connection),
                    columns=["pair_id", "reviewer_id", "blind_answer"],
                ),
                list(reviewers.everyone(connection)),
                pairs.counts(connection, with_parts=True),
                activity.verdicts_wanted(connection, k),
            )

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The reviewers' own verdicts that decide pairs."""
        votes = self.votes
        return votes[votes.kind.isin(COUNTED) & ~votes.excluded & ~votes.ruling]

    @cached_property
    def on_proposals(self) -> pd.DataFrame:
        judged = self.counted[self.counted.action != "write"]
        return judged.assign(accepted=(judged.action == "accept").astype(float))

    def pairs_per_hour(self, *kinds: str) -> float | None:
        """Confirmed pairs per hour of anyone's work. With no kinds, all time is counted."""
        made, time_spent = self.counted, self.seconds
        if kinds:
            made, time_spent = made[made.kind.isin(kinds)], time_spent[time_spent.kind.isin(kinds)]
        hours = time_spent.seconds.sum() / 3600
        return made[made.status.isin(CURATED)].pair_id.nunique() / hours if hours else None

    def seconds_left(self) -> float | None:
        """At the pace of the last quarter of an hour."""
        recent = self.counted.created_at[self.counted.created_at > time.time() - _RECENT_SECONDS]
        if len(recent) < 2:
            return None
        return self.verdicts_wanted * (time.time() - recent.min()) / len(recent)

    def alpha(self) -> float | None:
        """Krippendorff's, over accept, edit and reject, on pairs with two verdicts or more."""
        from nltk.metrics.agreement import AnnotationTask  # takes a second

        judged = self.on_proposals
        shared = judged[judged.duplicated("pair_id", keep=False)]
        if shared.action.nunique() < 2:
            return None
        rows = shared[["reviewer_id", "pair_id", "action"]].itertuples(index=False, name=None)
        return float(AnnotationTask(list(rows)).alpha())

    def sway(self) -> dict[str, float] | None:
        """Compare how often people say the proposed answer blind, and accept it when shown it."""
        keys = ["pair_id", "reviewer_id"]
        every = self.on_proposals.merge(self.blind.drop_duplicates(keys), "left", keys)
        blind = every[every.blind_answer.notna()]
        if blind.empty:
            return None
        same = [
            overlap(*both) >= 0.5
            for both in zip(blind.blind_answer, blind.proposed_answer, strict=True)
        ]
        return {
            "pairs": len(blind),
            "same_blind": sum(same) / len(same),
            "accepted_after": blind.accepted.mean(),
            "accepted_otherwise": every[every.blind_answer.isna()].accepted.mean(),
        }

    def workers(self) -> list[dict[str, Any]]:
        votes = self.votes[(self.votes.kind != "practice") & ~self.votes.ruling]
        by_person = dict(list(votes.groupby("reviewer_id")))
        working = self.seconds[self.seconds.kind != "practice"]
        seconds, paid = (
            each.groupby("reviewer_id").seconds.sum() for each in (working, self.seconds)
        )
        agreement = self._agreement_with_others()
        return [
            _worker(person, by_person.get(person.id, votes[:0]), seconds.get(person.id, 0.0))
            | {
                "agreement": agreement.get(person.id),
                "active_minutes": round(paid.get(person.id, 0) / 60, 1),
            }
            for person in self.people
        ]

    def _agreement_with_others(self) -> dict[int, float]:
        """Return the share of other verdicts on the same pairs that match each reviewer's."""
        work = self.votes[self.votes.kind.isin(COUNTED) & ~self.votes.ruling]
        work = work[work.action != "write"][["pair_id", "reviewer_id", "action", "excluded"]]
        both = work.merge(work[~work.excluded], on="pair_id")
        both = both[both.reviewer_id_x != both.reviewer_id_y]
        return (both.action_x == both.action_y).groupby(both.reviewer_id_x).mean().to_dict()


def _worker(person: Record, votes: pd.DataFrame, seconds: float) -> dict[str, Any]:
    checks = votes[(votes.kind == "check") & (votes.mark == "gold") & votes.truth.notna()]
    truth = checks.truth.astype(bool)
    # Polishing a right pair is no mistake, and neither is repairing a wrong one.
    passed = checks.action != truth.map({True: "reject", False: "accept"})
    wrong_accepted = (~passed & ~truth).sum()
    unwatched = votes.unwatched.mean() if len(votes) else None
    concerns = {
        "accepts wrong pairs": wrong_accepted >= 2 and 2 * wrong_accepted > (~truth).sum(),
        "fails gold": len(checks) >= _ENOUGH_CHECKS and passed.mean() < _LEAST_GOLD_ACCURACY,
        "does not watch": len(votes) >= 10 and (unwatched or 0) > 0.5,
    }
    return {
        "id": person.id,
        "name": person.name,
        "pseudonym": pseudonym(person.id),
        "role": person.role,
        "state": "excluded" if person.excluded else "finished" if person.finished_at else "active",
        "verdicts": len(votes),
        "verdicts_per_hour": round(3600 * len(votes) / seconds) if seconds else None,
        "gold_pairs": len(checks),
        "gold_accuracy": passed.mean() if len(checks) else None,
        "unwatched": unwatched,
        "concerns": "; ".join(name for name, holds in concerns.items() if holds),
    }


def payment_csv(report: Report) -> bytes:
    table = pd.DataFrame(report.workers()).drop(columns="id").round(3)
    # A spreadsheet would run a name that starts like a formula.
    table["name"] = table["name"].str.replace(r"^(?=[=+\-@])", "'", regex=True)
    return table.to_csv(index=False).encode("utf-8-sig")
