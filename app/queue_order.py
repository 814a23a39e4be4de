"""Choosing the queue's order, and keeping a balanced one in step with the curated set."""

from sqlalchemy import Connection

from app.project import Project
from db import clips, pairs, queue_order

_NOTICEABLE = 0.1  # a smaller change in any type's need is not worth sorting every clip again


def set_order(project: Project, order: str) -> None:
    with project.db.write() as connection:
        queue_order.put(connection, order, _type_needs(project, connection))
        clips.recount_open(connection)


def rebalance(project: Project) -> None:
    with project.db.read() as connection:
        if (rule := queue_order.current_rule(connection)).order != "balanced":
            return
        old, new = dict(rule.needs), _type_needs(project, connection)
    if any(abs(need - old.get(name, 0)) > _NOTICEABLE for name, need in new.items()):
        with project.db.write() as connection:
            queue_order.put(connection, queue_order.current_rule(connection).order, new)
            clips.recount_open(connection)


def _type_needs(project: Project, connection: Connection) -> dict[str, float]:
    curated = pairs.curated_by_type(connection)
    total = sum(curated.values())
    return {
        each.name: max(-1.0, 1 - curated.get(each.name, 0) / (each.share * total))
        if each.share and total
        else 0.0
        for each in project.settings.question_types
    }
