"""What goes into and comes out of the networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Picture = NDArray[np.uint8]  # [height, width, 3], RGB
    Sound = NDArray[np.float32]  # mono, at SAMPLES_PER_SECOND

SAMPLES_PER_SECOND = 16_000
Span = tuple[float, float]  # seconds from the video's first shown frame
Report = Callable[[str, float, float], None]  # what is happening, how much is done, of how much


def report_nothing(activity: str, done: float, total: float) -> None:
    pass


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Clip:
    """A time span of a video. `read_frames` gives the picture on screen at each time."""

    video_key: str
    start: float
    end: float
    read_frames: "Callable[[Sequence[float]], list[Picture]]" = field(compare=False, repr=False)
    subtitles: Callable[[], Sequence[Cue]] = field(default=tuple, compare=False, repr=False)
    read_sound: "Callable[[], Sound | None]" = field(
        default=lambda: None, compare=False, repr=False
    )
    ends_only: bool = field(default=False, repr=False)

    @property
    def key(self) -> str:
        span = f"{round(self.start * 1000)}-{round(self.end * 1000)}"
        return f"{self.video_key}-{span}{'-ends' * self.ends_only}"

    def ends(self) -> "Clip":
        """Return the clip as Q-BOT has it: two silent frames, however many are asked for."""
        return Clip(self.video_key, self.start, self.end, self.read_frames, ends_only=True)

    def at(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)

    def times(self, count: int) -> tuple[float, ...]:
        """Return the middles of `count` equal parts."""
        if self.ends_only:  # just inside, as a cut between shots is rounded to a millisecond
            return self.start + 0.001, max(self.start + 0.001, self.end - 0.002)
        return tuple(self.at((index + 0.5) / count) for index in range(count))

    def around_frame(self, index: int, count: int) -> Span:
        """Return the part that one of `count` even frames stands for."""
        return round(self.at(index / count), 3), round(self.at((index + 1) / count), 3)

    def frames_within(self, span: Span | None, count: int) -> list[int]:
        """Return which of `count` even frames lie in the span, or else the nearest one."""
        start, end = span or (self.start, self.end)
        times = self.times(count)
        inside = [index for index, time in enumerate(times) if start <= time <= end]
        return inside or [min(range(count), key=lambda i: abs(times[i] - (start + end) / 2))]


@dataclass(frozen=True)
class Pair:
    question: str
    answer: str
    type: str
    span: Span | None = None  # None: the whole clip
    drafter: str = ""  # the server's model, if the backbone did not write it


@dataclass(frozen=True)
class Sheet:
    """The pretester's work on one pair."""

    answer: str  # given without sight of the proposal
    proposal_log_prob: float  # of the proposed answer, had the pretester given it
    blind_chance: float  # of the proposed answer, with no video at all
    # Whatever else the backbone can tell. Each is about 0 for an ordinary pair, and varies by 1.
    checks: dict[str, float]


@dataclass(frozen=True)
class Proposal:
    pair: Pair
    pretester_answer: str
    signals: dict[str, float]
    agreement: float
    blind_chance: float


Source = Literal["human", "accepted", "pseudo", "wrong"]


@dataclass(frozen=True)
class Label:
    """A pair to learn from. People wrote `human` ones; a `wrong` one's answer is to be avoided."""

    pair: Pair
    source: Source

    @property
    def confirmed(self) -> bool:
        return self.source in ("human", "accepted")


ROUNDS = 10
DESCRIBE = "Describe the video."  # a description is the answer to this


@dataclass(frozen=True)
class Turn:
    question: str
    answer: str
    source: Source | None = None  # None: it is history, but nothing to learn from


@dataclass(frozen=True)
class Dialog:
    rounds: tuple[Turn, ...] = ()
    description: Turn | None = None
    caption: str = ""  # by a person; only A-BOT has it
    rejected: tuple[str, ...] = ()  # questions that are not to be asked again

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (*self.rounds, self.description) if self.description else self.rounds

    @property
    def asked(self) -> tuple[str, ...]:
        return *(turn.question for turn in self.rounds), *self.rejected


@dataclass(frozen=True)
class Example:
    """A clip with what is known about it."""

    clip: Clip
    labels: tuple[Label, ...] = ()
    # Proposals that were judged, and whether each was accepted unchanged.
    judged: tuple[tuple[Pair, bool], ...] = ()
    dialogs: tuple[Dialog, ...] = field(default=(), repr=False)
