"""A pair as short yes-or-no questions, which a checker answers more surely than the pair itself."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gpn.lexicon import ANIMAL, GARMENT, PERSON, with_article
from gpn.pretrained.phrases import PREPOSITION, is_verb, phrases, thing_of
from gpn.records import Pair

_MOMENT = re.compile(r" at the (start|beginning|end) of the (video|clip)| in the (video|clip)$")
_OTHER_MOMENT = re.compile(r",? (?:before|after) (?:the shot of )?")
_AUXILIARY = r"(?:is|are|was|were|does|do|did|has|have|can)"
_ATTIRE = re.compile(
    rf" in (?:the |an? )?(?:[\w-]+ ){{0,4}}?{GARMENT.pattern}(?: {GARMENT.pattern})?"
)
_SENTENCE = re.compile(r"([^.]+?) (is|are) ([^.]+)")
# From the question to a check of its answer, which stands at the @. The first match wins.
_RESTATEMENTS = (
    (
        r"what colou?r (is|are) (.+?)(?: (?:worn|that|behind|of|\w+ing (?:an?|in|on)) .*)?",
        r"\1 \2 @",
    ),
    (r"how many (.+?) (?:are|is|do|does|can)\b.*", r"are there @ \1"),
    (r"what (is|are) (.+?) doing\b.*", r"\1 \2 @"),
    (rf"what (?:is|are) ({PREPOSITION}) (.+?)(?: \w+ing\b.*)?", r"is there @ \1 \2"),
    (r"what (is|are) (.+?)(?: who .*)? wearing", r"\1 \2 wearing @"),
    (rf"(?:what|where) (is|are) ((?:the|an?) .+ (?:{PREPOSITION}|made of))", r"\1 \2 @"),
    (r"what (is|are) ((?:the|an?) .+? \w+ing)\b.*", r"\1 \2 @"),
    (r"where (is|are) (.+)", r"\1 \2 @"),
    (r"(?:who|what \w+) (is|are) (\w+ing\b.*)", r"\1 @ \2"),
    (r".*", "is there @"),
)


@dataclass(frozen=True)
class Claims:
    premises: tuple[str, ...]
    elsewhere: tuple[str, ...]  # premises about another moment: "...before the man runs"
    answer: str
    question: str  # the pair's own, without what a single frame cannot show
    sign: int = 1  # -1: the pair says that the answer's claim is false


@lru_cache(maxsize=4096)
def claims_of(pair: Pair) -> Claims:
    text = _MOMENT.sub("", " ".join(pair.question.lower().split()).rstrip("? "))
    question, *others = _OTHER_MOMENT.split(text, maxsplit=1)
    answer = re.sub(r"^(it|he|she|they) (is|are) ", "", pair.answer.lower().strip(". "))
    elsewhere = tuple(claim for other in others for claim in _premises(other, closed=False))
    if (said := re.match(r"(yes|no)\b", answer)) and re.match(rf"{_AUXILIARY}\b", question):
        asked = _ATTIRE.sub("", question.partition(" in the shot of ")[0], count=1)
        return Claims(
            _premises(question, closed=True),
            elsewhere,
            f"{asked}?",
            f"{asked}?",
            -1 if said[1] == "no" else 1,
        )

    if (told := _SENTENCE.match(answer)) and re.match(r"what (happens|else)|describe", question):
        claim = f"{told[2]} there {told[1]}?" if told[3] == "shown" else told.expand(r"\2 \1 \3?")
        return Claims((), (), claim, f"{question}?")

    plain = _ATTIRE.sub("", question)
    form = next(m.expand(to) for was, to in _RESTATEMENTS if (m := re.fullmatch(was, plain)))
    if question.startswith("where") and not re.match(rf"({PREPOSITION}|\w+doors)\b", answer):
        answer = f"in {answer}"
    if form.startswith("is there") and (thing := thing_of(answer.split())):
        form, answer = form.replace("is", thing.be, 1), with_article(thing.colored)
    return Claims(
        _premises(question, closed=False),
        elsewhere,
        f"{form.replace('@', answer, 1)}?",
        f"{question}?",
    )


def _premises(question: str, *, closed: bool) -> tuple[str, ...]:
    """A `closed` question, one for yes or no, takes for granted only what it calls "the"."""
    body = re.sub(
        rf"^(?:(?:what|who|where|which|why|how)\b.*?)?\b{_AUXILIARY} (?:there )?", "", question
    )
    body = re.sub(
        r"^(who|what) |\b(?:who|that) (?=is|are|the)|\b(worn|made of|doing|shown)\b", ", ", body
    )
    if counted := re.match(r"how many (.+?) (?=are|is)", question):
        body = f"{counted[1]} are {body}"
    if " in the shot of " in body:
        body, closed = body.partition(" in the shot of ")[2], False
    claims, actor, be = [], "someone", "is"
    parts = phrases(re.sub(r"'s\b| of the\b", " , the", body))
    for (link, words), (next_link, next_words) in zip(parts, [*parts[1:], ("", [])], strict=True):
        thing = thing_of(words)
        if is_verb(link):
            if closed:
                break
            if link != "wearing":
                rest = words or ([next_link, *next_words] if next_words else [])
                rest = rest or ["something"] * (link == "holding")
                claims.append(f"{be} {actor} {' '.join([link, *rest])}?")
        if thing is None or (closed and thing.determiner != "the"):
            continue
        if GARMENT.search(thing.noun) and actor != "someone":
            claims.append(f"{be} {actor} wearing {with_article(thing.colored)}?")
        else:
            claims.append(f"{thing.be} there {with_article(thing.colored)}?")
        if link in ("", ",", "by") and (PERSON.search(thing.noun) or ANIMAL.search(thing.noun)):
            actor, be = f"the {thing.noun}", thing.be
    return tuple(dict.fromkeys(claims))
