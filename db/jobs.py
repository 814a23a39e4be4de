"""Background work, its progress and its errors."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from db.database import Record
from db.schema import jobs, losses

WAITING = "Waiting for the worker to finish its current step"


def create(connection: Connection, kind: str, arguments: dict[str, Any]) -> int:
    return connection.execute(
        insert(jobs).values(kind=kind, arguments=arguments, message=WAITING).returning(jobs.c.id)
    ).scalar_one()


def get(connection: Connection, job_id: int) -> Record:
    return connection.execute(select(jobs).where(jobs.c.id == job_id)).one()


def unfinished(connection: Connection, kind: str) -> Sequence[Record]:
    query = select(jobs).where(jobs.c.kind == kind, jobs.c.state == "open").order_by(jobs.c.id)
    return connection.execute(query).all()


def latest(connection: Connection, kind: str) -> Record | None:
    query = select(jobs).where(jobs.c.kind == kind).order_by(jobs.c.id.desc()).limit(1)
    return connection.execute(query).first()


def change(connection: Connection, job_id: int, **values: Any) -> bool:
    """Update a job that is still open; return whether it was."""
    query = update(jobs).where(jobs.c.id == job_id, jobs.c.state == "open").values(**values)
    return connection.execute(query).rowcount == 1


def add_loss(connection: Connection, job_id: int, step: int, loss: float) -> None:
    # A resumed job repeats the steps since its checkpoint.
    connection.execute(delete(losses).where(losses.c.job_id == job_id, losses.c.step >= step))
    connection.execute(insert(losses).values(job_id=job_id, step=step, loss=loss))


def loss_curve(connection: Connection, job_id: int) -> Sequence[Record]:
    query = select(losses.c.step, losses.c.loss).where(losses.c.job_id == job_id)
    return connection.execute(query.order_by(losses.c.step)).all()
