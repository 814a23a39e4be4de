"""The order of the review queue. A clip's priority is the mean worth of its open pairs."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, case, func, literal

from db import facts
from db.schema import pairs

ORDERS = {
    "best": "Best first",
    "informative": "Most informative",
    "balanced": "Balanced by type",
}
_AGREEMENT_BREAKS_TIES = 0.01


def current(connection: Connection) -> str:
    return facts.get(connection, "queue_order") or "best"


def put(connection: Connection, order: str, type_needs: Mapping[str, float]) -> None:
    facts.put(connection, "queue_order", order)
    facts.put(connection, "type_needs", dict(type_needs))


def type_needs(connection: Connection) -> dict[str, float]:
    """How far the curated set falls short of each type's wanted share, from -1 to 1."""
    return facts.get(connection, "type_needs") or {}


def worth(connection: Connection) -> ColumnElement[float]:
    order, agreement = current(connection), func.coalesce(pairs.c.agreement, 0.0)
    if order == "informative":  # a verdict says most where the model is least sure
        return agreement * (1 - agreement)
    if order == "balanced":
        needs = type_needs(connection)
        need = case(needs, value=pairs.c.type, else_=0.0) if needs else literal(0.0)
        return agreement * (need + _AGREEMENT_BREAKS_TIES)
    return agreement
