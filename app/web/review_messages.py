"""What the review screen sends."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, model_validator

from app.pair_fields import Name, PairFields, Seconds, Text

RowId = Annotated[int, Field(ge=1, lt=2**63)]


class LeaseRequest(BaseModel):
    seat: Name
    holding: Annotated[list[RowId], Field(max_length=1000)] = []
    want: Annotated[int, Field(ge=0, le=4)] = 0
    in_hand: Annotated[int, Field(ge=0, le=10_000)] = 0  # pairs held, with no saved verdict
    replaces: Name | None = None  # the same tab's seat before a reload
    prefer: RowId | None = None
    refresh: RowId | None = None  # a held clip whose dialog is being written
    with_skipped: bool = False


class Verdict(BaseModel):
    id: Name
    clip: RowId
    pair: Name
    action: Literal["accept", "reject", "edit", "write", "undo", "blind"]
    reason: Literal["bad_question", "wrong_answer", "mismatch"] | None = None
    content: PairFields | None = None
    undoes: Name | None = None
    answer: Text | None = None  # given blind, before the proposed one was shown
    seconds: Seconds | None = None
    watched: Seconds | None = None  # how much of the clip had played

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if (self.content is not None) != (self.action in ("edit", "write")):
            raise ValueError("content goes with edit and write, and with nothing else")
        if (self.undoes is not None) != (self.action == "undo"):
            raise ValueError("undoes goes with undo, and with nothing else")
        if (self.answer is not None) != (self.action == "blind"):
            raise ValueError("answer goes with blind, and with nothing else")
        if self.reason and self.action != "reject":
            raise ValueError("only a rejection has a reason")
        return self


class ClipMark(BaseModel):
    id: Name
    clip: RowId
    action: Literal["skip", "unskip", "flag", "unflag"]
    note: Text = "flagged"


class PairMark(BaseModel):
    id: Name
    clip: RowId
    pair: Name
    action: Literal["mark"]
    mark: Literal["gold", "practice"] | None = None
    content: PairFields | None = None  # of a new, wrong pair to plant


class GoOn(BaseModel):
    id: Name
    clip: RowId
    dialog: RowId
    action: Literal["go_on"]
    wanted: Literal["round", "rest"]


Event = Verdict | ClipMark | PairMark | GoOn
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="action")])
# Each is checked apart, so that one bad event cannot hold up the rest of an outbox.
Outbox = Annotated[list[dict[str, Any]], Field(max_length=200)]
