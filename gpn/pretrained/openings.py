"""The first words of questions. A small model will not ask a question, but will finish one."""

import re
from dataclasses import dataclass, replace

from gpn.question_types import TYPES
from gpn.text import capitalised


@dataclass(frozen=True)
class Opening:
    type: str
    text: str  # ends in "?" when it is the whole question
    avoid: tuple[str, ...] = ()  # next words that would fit any clip
    part: tuple[float, float] | None = None  # of the clip, as fractions


_PEOPLE = ("people", "person", "persons")
_VAGUE = ("background", "video", "image", "scene", "text", "screen", "object", "main", "first")
_UNCOUNTABLE = ("of", "times", "different", "colors", "characters", "years", "hours", "minutes")
_PERSON = re.compile(
    r"\b(person|people|man|men|woman|women|child|children|baby|lady"
    r"|(boy|girl|kid|chef|player|singer|dancer|worker)s?)$"
)
_ANIMAL = re.compile(
    r"\b(animal|dog|puppy|cat|kitten|bird|horse|monkey|lion|tiger|bear|panda|rabbit|bunny|fish"
    r"|cow|elephant|squirrel|hamster|turtle|duck|character|robot)s?$"
)
_PLURAL = re.compile(r"([^su]s|men|people|children)$| and ")
_START, _END = (0, 0.4), (0.6, 1)

_FOR_ANY = (
    Opening("color", "What color is the", avoid=_VAGUE),
    Opening("number", "How many", avoid=_UNCOUNTABLE),
    Opening("spatial", "What is behind the", avoid=_VAGUE),
    Opening("spatial", "What is next to the", avoid=_VAGUE + _PEOPLE),
    Opening("object", "What is on the", avoid=_VAGUE),
    Opening("location", "Where {be} the {subject}", avoid=_VAGUE),
    Opening("yes_no", "{be} the {subject}", avoid=(*_VAGUE, "?", "in")),
    Opening("yes_no", "Is there a", avoid=(*_PEOPLE, "man", "woman", "character", "{subject}")),
    Opening("other", "What kind of", avoid=("music", "video", "image", "background")),
)
_FOR_ACTORS = (
    Opening("motion", "What {be} the {subject} doing"),
    Opening("temporal", "What {be} the {subject} doing at the start of the video?", part=_START),
    Opening("temporal", "What {be} the {subject} doing at the end of the video?", part=_END),
)
_FOR_PEOPLE = (
    Opening("number", "How many", avoid=_UNCOUNTABLE + _PEOPLE),
    Opening("object", "What {be} the {subject} using to"),
    Opening("object", "What {be} the {subject} holding"),
    Opening("other", "What {be} the {subject} wearing"),
)
_FOR_THINGS = (
    Opening("motion", "What is happening to the {subject}", avoid=_VAGUE),
    Opening("temporal", "What is shown at the start of the video?", part=_START),
    Opening("temporal", "What is shown at the end of the video?", part=_END),
)


def openings(subject: str, *, fine_tuned: bool) -> list[Opening]:
    """Return the openings that suit a clip's main subject, which may be empty."""
    chosen: tuple[Opening, ...] = _FOR_ANY
    if _PERSON.search(subject):
        chosen += _FOR_ACTORS + _FOR_PEOPLE
    else:
        chosen += _FOR_ACTORS if _ANIMAL.search(subject) else _FOR_THINGS
    if fine_tuned:  # it has learned to write whole questions from the type alone
        chosen += tuple(Opening(name, "") for name in TYPES)

    def filled(text: str) -> str:
        return text.format(subject=subject, be="are" if _PLURAL.search(subject) else "is").strip()

    return [
        replace(
            opening, text=capitalised(filled(opening.text)), avoid=tuple(map(filled, opening.avoid))
        )
        for opening in chosen
    ]
