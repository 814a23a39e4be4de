"""The order of the review queue. A clip's priority is the mean worth of its open pairs."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, func

from db import facts
from db.schema import pairs

ORDERS = {
    "best": "Best first",
    "informative": "Most informative",
    "balanced": "Balanced by type",
    "worst": "Worst first",
}
_AGREEMENT_BREAKS_TIES = 0.01


@dataclass(frozen=True)
class Rule:
    order: str = "best"
    # How far the curated set falls short of each type's wanted share, from -1 to 1.
    needs: tuple[tuple[str, float], ...] = ()

    def worth(self) -> ColumnElement[float]:
        agreement = func.coalesce(pairs.c.agreement, 0.0)
        if self.order == "informative":  # a verdict says most where the model is least sure
            return agreement * (1 - agreement)
        if self.order == "balanced":
            need = case(dict(self.needs), value=pairs.c.type, else_=0.0)
            return agreement * (need + _AGREEMENT_BREAKS_TIES)
        return 1 - agreement if self.order == "worst" else agreement


def current_rule(connection: Connection) -> Rule:
    order, needs = facts.get(connection, "queue") or ("best", {})
    return Rule(order, tuple(needs.items()))


def put(connection: Connection, order: str, needs: Mapping[str, float]) -> None:
    facts.put(connection, "queue", [order, dict(needs)])
