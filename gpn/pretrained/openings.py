"""The first words of questions. A small model will not ask a question, but will finish one."""

import re
from dataclasses import dataclass, replace

from gpn.question_types import TYPES


@dataclass(frozen=True)
class Opening:
    type: str
    text: str  # ends in "?" when it is the whole question
    avoid: tuple[str, ...] = ()  # next words that would fit any clip
    part: tuple[float, float] | None = None  # of the clip, as fractions


_PEOPLE = ("people", "person", "persons")
_VAGUE = ("background", "video", "image", "scene", "text", "screen", "object", "main", "first")
_UNCOUNTABLE = ("times", "different", "colors", "characters", "years", "hours", "minutes", "words")
_PERSON = re.compile(
    r"\b(person|man|woman|boy|girl|child|baby|kid|lady|chef|player|singer|dancer|worker)$"
)
_ANIMAL = re.compile(
    r"\b(animal|dog|puppy|cat|kitten|bird|horse|monkey|lion|tiger|bear|panda|rabbit|bunny|fish"
    r"|cow|elephant|squirrel|hamster|turtle|duck|character|robot)$"
)

_FOR_ANY = (
    Opening("color", "What color is the", avoid=_VAGUE),
    Opening("number", "How many", avoid=_UNCOUNTABLE),
    Opening("spatial", "What is behind the", avoid=_VAGUE),
    Opening("spatial", "What is next to the", avoid=_VAGUE + _PEOPLE),
    Opening("object", "What is on the", avoid=_VAGUE),
    Opening("location", "Where is the {subject}"),
    Opening("yes_no", "Is the {subject}"),
    Opening("yes_no", "Is there a", avoid=(*_PEOPLE, "man", "woman", "character", "{subject}")),
    Opening("other", "What kind of", avoid=("music", "video", "image", "background")),
)
_FOR_ACTORS = (
    Opening("motion", "What is the {subject} doing"),
    Opening("temporal", "What is the {subject} doing at the start of the video?", part=(0, 0.4)),
    Opening("temporal", "What is the {subject} doing at the end of the video?", part=(0.6, 1)),
)
_FOR_PEOPLE = (
    Opening("number", "How many", avoid=_UNCOUNTABLE + _PEOPLE),
    Opening("object", "What is the {subject} using to"),
    Opening("object", "What is the {subject} holding"),
    Opening("other", "What is the {subject} wearing"),
)
_FOR_THINGS = (
    Opening("motion", "What is happening to the {subject}"),
    Opening("temporal", "What is shown at the start of the video?", part=(0, 0.4)),
    Opening("temporal", "What is shown at the end of the video?", part=(0.6, 1)),
)


def openings(subject: str, *, fine_tuned: bool) -> list[Opening]:
    """Return the openings that suit a clip's main subject."""
    chosen: tuple[Opening, ...] = _FOR_ANY
    if _PERSON.search(subject):
        chosen += _FOR_ACTORS + _FOR_PEOPLE
    else:
        chosen += _FOR_ACTORS if _ANIMAL.search(subject) else _FOR_THINGS
    if fine_tuned:  # it has learned to write whole questions from the type alone
        chosen += tuple(Opening(name, "") for name in TYPES)
    return [
        replace(
            opening,
            text=opening.text.format(subject=subject),
            avoid=tuple(word.format(subject=subject) for word in opening.avoid),
        )
        for opening in chosen
    ]
