"""The first words of questions. A small model will not ask a question, but will finish one."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpn.question_types import QuestionType
from gpn.text import capitalised


@dataclass(frozen=True)
class Opening:
    type: str
    text: str  # ends in "?" when it is the whole question
    avoid: tuple[str, ...] = ()  # next words that would fit any clip
    sampled: bool = False


_VAGUE = ("background", "video", "image", "scene", "text", "screen", "object", "main", "first")
_UNCOUNTABLE = ("of", "times", "different", "colors", "characters", "years", "hours", "minutes")

# For clips whose captions give too little to ask about.
GENERAL = (
    Opening("color", "What color is the", avoid=_VAGUE),
    Opening("number", "How many", avoid=_UNCOUNTABLE),
    Opening("spatial", "What is behind the", avoid=_VAGUE),
    Opening("object", "What is on the", avoid=_VAGUE),
    Opening("location", "Where is the", avoid=_VAGUE),
    Opening("motion", "What is happening to the", avoid=_VAGUE),
    Opening("yes_no", "Is there a", avoid=("person", "man", "woman", "character")),
    Opening("other", "What kind of", avoid=("music", "video", "image", "background")),
)


def from_examples(question_type: QuestionType) -> Iterator[Opening]:
    """Ask each of the owner's examples as it is, and let the model end it in its own way."""
    for example in question_type.examples:
        words = capitalised(example).rstrip("? ").split()
        yield Opening(question_type.name, f"{' '.join(words)}?")
        for kept in {len(words) // 2, len(words) - 1} - {0, 1}:
            yield Opening(question_type.name, " ".join(words[:kept]), avoid=(*_VAGUE, "?"))


def unprompted(question_type: QuestionType) -> tuple[Opening, ...]:
    """A fine-tuned version has learned to write whole questions from the type alone."""
    return Opening(question_type.name, ""), Opening(question_type.name, "", sampled=True)
