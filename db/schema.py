"""The tables. Times of day are Unix seconds; times in a video count from its first shown frame."""

import time

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

CURATED = ("accepted", "edited", "written", "imported")
COUNTED = ("work", "scratch")  # the kinds of assignment whose verdicts decide pairs
OWNER_ID, PREVIEW_ID = 1, 2  # reviewers made by the first migration

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _created_at() -> Column[float]:
    return Column("created_at", Double, nullable=False, default=time.time)


def _index_where(name: str, column: str, condition: str) -> Index:
    return Index(name, column, sqlite_where=text(condition), postgresql_where=text(condition))


facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

links = Table(
    "links",
    metadata,
    _id(),
    Column("via", Text, nullable=False),  # invite, study
    Column("role", Text, nullable=False),
    Column("secret", Text, nullable=False, unique=True),
    Column("cap", Integer, nullable=False),  # the most people who may join by it
    Column("expires_at", Double),
    Column("revoked", Boolean, nullable=False, default=False),
    _created_at(),
)

reviewers = Table(
    "reviewers",
    metadata,
    _id(),
    Column("name", Text, nullable=False),  # or a study's worker id
    Column("via", Text, nullable=False),  # owner, preview, invite, study
    Column("role", Text, nullable=False),  # owner, adjudicator, reviewer
    Column("link_id", ForeignKey("links.id"), index=True),
    Column("token_hash", Text, unique=True),  # of the browser's cookie; null: no browser is bound
    Column("excluded", Boolean, nullable=False, default=False),
    Column("finished_at", Double),
    _created_at(),  # for a study, when they consented
    UniqueConstraint("via", "name"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    Column("kind", Text, nullable=False, index=True),  # add, propose, train, evaluate
    Column("arguments", JSON, nullable=False),
    Column("state", Text, nullable=False, default="open"),  # open, done, failed, cancelled
    Column("message", Text, nullable=False),
    Column("done", Double, nullable=False, default=0),
    Column("total", Double, nullable=False, default=0),
    Column("seconds_left", Double),
    Column("result", JSON(none_as_null=True)),
    Column("unfinished_runs", Integer, nullable=False, default=0),
    _created_at(),
)

losses = Table(
    "losses",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("loss", Double, nullable=False),
)

videos = Table(
    "videos",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    Column("source", Text, nullable=False, index=True),  # relative when inside the project
    Column("size", BigInteger),
    Column("modified_ns", BigInteger),
    Column("fingerprint", Text, unique=True),  # SHA-256, once ready
    Column("state", Text, nullable=False),  # adding, ready, failed
    Column("error", Text),
    Column("job_id", ForeignKey("jobs.id")),
    Column("copied", Boolean),
    Column("damaged", Boolean),
    Column("partial", Boolean, nullable=False, default=False),  # only its first clip is ready
    Column("duration", Double),
    Column("frame_seconds", Double),
    Column("width", Integer),
    Column("height", Integer),
    Column("held_out", Boolean),
    _created_at(),
)

# Further files with a video's content, by whose names imported pairs may know it.
copies = Table(
    "copies",
    metadata,
    Column("source", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("video_id", ForeignKey("videos.id"), nullable=False),
)

versions = Table(
    "versions",
    metadata,
    _id(),
    Column("number", Integer, nullable=False),  # 0: the base model, untrained
    Column("backbone", Text, nullable=False),
    Column("base_model", Text, nullable=False),
    Column("job_id", ForeignKey("jobs.id"), unique=True),
    Column("report", JSON(none_as_null=True)),
    Column("prior_weights", JSON(none_as_null=True)),  # of agreement; null: the defaults
    Column("weights", JSON(none_as_null=True)),
    Column("fitted_through", Integer, nullable=False, default=0),  # the last verdict fitted to
    _created_at(),
)

# Append-only. The newest row of a backbone and base model names the live version.
promotions = Table(
    "promotions",
    metadata,
    _id(),
    Column("version_id", ForeignKey("versions.id"), nullable=False),
    Column("how", Text, nullable=False),  # gate, hand, rollback
    _created_at(),
)

clips = Table(
    "clips",
    metadata,
    _id(),
    Column("video_id", ForeignKey("videos.id"), nullable=False, index=True),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Column("version_id", ForeignKey("versions.id"), index=True),  # what last proposed for it
    Column("dialog_version_id", ForeignKey("versions.id"), index=True),
    Column("ranked_through", Integer, nullable=False, default=0),
    Column("open_pairs", Integer, nullable=False, default=0),
    Column("priority", Double, nullable=False, default=0),
    Column("flag", Text),
    Column("error", Text),
    _index_where("ix_clips_queue", "priority", "open_pairs > 0"),
)

captions = Table(
    "captions",
    metadata,
    _id(),
    Column("video_name", Text, nullable=False),  # as its file spelled it
    Column("video_key", Text, nullable=False, index=True),
    Column("text", Text, nullable=False),
)

dialogs = Table(
    "dialogs",
    metadata,
    _id(),
    Column("key", Text, nullable=False, unique=True),
    Column("video_name", Text, nullable=False),
    Column("clip_id", ForeignKey("clips.id"), index=True),  # null: waiting for its video
    Column("version_id", ForeignKey("versions.id")),  # null: imported
    Column("caption", Text),
    Column("extra", JSON(none_as_null=True)),  # what else its file said of it
    Column("finished", Boolean, nullable=False, default=True, index=True),
    Column("wanted", Text),  # by a reviewer who waits: the next `round`, or the `rest`
    Column("request", Text),  # the last such, so that resending it is safe
)

# Text, type and span never change, but for a writer's corrections before anyone else judges.
# `status` to `truth` are derived from verdicts.
pairs = Table(
    "pairs",
    metadata,
    _id(),
    Column("key", Text, nullable=False, unique=True),  # the record's public id
    Column("video_name", Text, nullable=False),
    Column("video_key", Text),  # by which a waiting pair finds its video
    Column("choices", JSON(none_as_null=True)),  # with the answer among them
    Column("extra", JSON(none_as_null=True)),  # what only the format that it came in has
    Column("clip_id", ForeignKey("clips.id")),  # null: waiting for its video
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("start", Double),  # null: the whole video
    Column("end", Double),
    Column("origin", Text, nullable=False),
    Column("source", Text, nullable=False),  # model, written, imported, imported_pending, planted
    Column("version_id", ForeignKey("versions.id")),  # whose pretester scored it
    Column("pretester_answer", Text),
    Column("signals", JSON(none_as_null=True)),
    Column("agreement", Double),
    Column("status", Text, nullable=False),
    Column("verdict_id", Integer),  # the verdict that decides it
    Column("votes", Integer, nullable=False, default=0),  # that count
    Column("truth", Boolean),  # whether the owner, or a ruling, found it right as it stands
    Column("mark", Text),  # gold, practice
    Column("author_id", ForeignKey("reviewers.id")),
    Column("part", Text),  # null for a pair; round, description, options
    Column("dialog_id", ForeignKey("dialogs.id")),
    Column("of_pair_id", ForeignKey("pairs.id")),  # whose wrong options these are
    _index_where("ix_pairs_dialog", "dialog_id", "dialog_id IS NOT NULL"),
    _index_where("ix_pairs_options", "of_pair_id", "of_pair_id IS NOT NULL"),
    Index("ix_pairs_clip_status", "clip_id", "status", "part"),
    _index_where("ix_pairs_disputed", "id", "status = 'disputed'"),
    Index("ix_pairs_version_status", "version_id", "status"),
    _index_where("ix_pairs_marked", "mark", "mark IS NOT NULL"),
)

# Append-only: an undo is a new row.
verdicts = Table(
    "verdicts",
    metadata,
    _id(),
    Column("key", Text, nullable=False, unique=True),  # chosen by the browser, so resending is safe
    Column("pair_id", ForeignKey("pairs.id"), nullable=False, index=True),
    Column("reviewer_id", ForeignKey("reviewers.id"), nullable=False),
    Column("action", Text, nullable=False),  # accept, reject, edit, write, undo, blind
    Column("reason", Text),
    Column("question", Text),
    Column("answer", Text),
    Column("type", Text),
    Column("start", Double),
    Column("end", Double),
    Column("undoes", Text),
    Column("seconds", Double),  # spent since the reviewer's previous action
    Column("unwatched", Boolean, nullable=False, default=False),
    Column("ruling", Boolean, nullable=False, default=False),  # decides the pair by itself
    _created_at(),
)

# Derived: each reviewer's standing verdict on a pair.
votes = Table(
    "votes",
    metadata,
    Column("pair_id", ForeignKey("pairs.id"), primary_key=True),
    Column("reviewer_id", ForeignKey("reviewers.id"), primary_key=True),
    Column("verdict_id", ForeignKey("verdicts.id"), nullable=False),
    Column("kind", Text, nullable=False),  # of the assignment
    Index("ix_votes_reviewer", "reviewer_id", "kind"),
)

assignments = Table(
    "assignments",
    metadata,
    Column("clip_id", ForeignKey("clips.id"), primary_key=True),
    Column("reviewer_id", ForeignKey("reviewers.id"), primary_key=True),
    Column("kind", Text, nullable=False),  # work, scratch, check, practice, preview
    Column("seat", Text),  # the open review screen that holds it
    Column("expires_at", Double, nullable=False),
    Column("skipped", Boolean, nullable=False, default=False),
    Column("report", Text),  # what the reviewer found wrong with the clip
    Index("ix_assignments_seat", "reviewer_id", "seat"),
    Index("ix_assignments_skipped", "reviewer_id", "skipped"),
)
