"""What the workers are doing, in words."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from app.wording import rough_duration
from db import jobs
from db.database import Record

_NEWS_SECONDS = 600


@dataclass(frozen=True)
class Activity:
    text: str
    state: str
    fraction: float | None = None


def activity_of(job: Record) -> Activity:
    if job.state != "open" or not job.total:
        return Activity(job.message + ("…" if job.state == "open" else ""), job.state)
    text = f"{job.message}: {int(job.done):,} of {int(job.total):,}"
    if job.seconds_left:
        text += f", about {rough_duration(job.seconds_left)} left"
    return Activity(text, job.state, job.done / job.total)


def background_activity(connection: Connection, *, finished_adds: bool = False) -> list[Activity]:
    """Describe adding and proposing, where they are under way or have failed."""
    adding = next(iter(jobs.unfinished(connection, "add")), None)
    if adding is None and finished_adds:
        latest = jobs.latest(connection, "add")
        adding = latest if latest and latest.created_at > time.time() - _NEWS_SECONDS else None
    proposing = jobs.latest(connection, "propose")
    shown = [adding, proposing if proposing and proposing.state != "done" else None]
    return [activity_of(job) for job in shown if job]
