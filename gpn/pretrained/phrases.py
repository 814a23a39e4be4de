"""Cutting a short English sentence into its verbs, prepositions and the things that follow them."""

import re
from dataclasses import dataclass

from gpn.lexicon import ABSTRACT, ANIMAL, COLOR, GARMENT, PERSON, is_plural, with_article
from gpn.text import NUMBER_WORDS

PREPOSITION = (
    r"in front of|next to|on top of|out of|with|in|on|at|to|into|onto|from|by|behind|under|near"
    r"|beside|down|up|through|over|across|along|inside|outside|against|around|above"
    r"|towards?|during|for|about"
)
NAME = "a_name"  # stands in for a proper name, on which no question may rest

_TOKEN = re.compile(rf"\b(?:{PREPOSITION})\b(?!-)|[\w'-]+|,")
_LINK = re.compile(rf"{PREPOSITION}|,|and|is|are|while|he|she|they|visible|being|shown|including")
_DETERMINER = re.compile(r"an?|the|his|her|their|its|some|several|various|another|other|many")
_NOUN_IN_ING = re.compile(
    r"(build|ceil|cloth|even|morn|wedd|sett|rail|light|frost|fill|ic|earr|\w*th|k|r|w|sw|str)ing"
)
_MISREAD = re.compile(
    rf"'s|{NAME}|\d|\b(an?|the|of$|angry|lit|held|out|lost|back|full|off-\w+)\b|ed$(?<!bed)"
)


@dataclass(frozen=True)
class Thing:
    noun: str  # "wooden board"
    color: str = ""  # "red and white"
    determiner: str = ""

    @property
    def colored(self) -> str:
        return f"{self.color} {self.noun}".strip()

    @property
    def be(self) -> str:
        return "are" if is_plural(self.noun) else "is"

    @property
    def mention(self) -> str:
        """As in the sentence, without its colour, which another question may ask for."""
        if self.determiner in ("a", "an"):
            return "the ocean" if self.noun == "ocean" else with_article(self.noun)
        return f"{self.determiner.replace('their', 'the')} {self.noun}".strip()


def phrases(text: str) -> list[tuple[str, list[str]]]:
    """Cut lower-case text before each link: [("", [a, man]), ("is", []), ("holding", [a, cup])]."""
    tokens = _TOKEN.findall(text)
    found: list[tuple[str, list[str]]] = [("", [])]
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ","], strict=False):
        if _starts_phrase(before, token, after):
            found.append((token, []))
        else:
            found[-1][1].append(token)
    return found


def _starts_phrase(before: str, token: str, after: str) -> bool:
    if _DETERMINER.fullmatch(before):
        return False
    if _LINK.fullmatch(token):
        return not (token == "and" and COLOR.fullmatch(before) and COLOR.fullmatch(after))
    if is_verb(token):
        # "Cutting" is a verb in "a saw cutting a log", and not in "a wooden cutting board".
        follows = (_LINK, PERSON, ANIMAL, GARMENT)
        leads = (_LINK, _DETERMINER)
        return (
            not before
            or any(p.fullmatch(before) for p in follows)
            or any(p.fullmatch(after) for p in leads)
        )
    return bool(re.fullmatch(r"\w\w+[^e]ed", token) and re.fullmatch(PREPOSITION, after))


def is_verb(token: str) -> bool:
    if token in ("gathered", "parked"):
        return True
    return (
        token.endswith("ing") and not _NOUN_IN_ING.fullmatch(token) and not _LINK.fullmatch(token)
    )


def thing_of(words: list[str]) -> Thing | None:
    """Return the thing that a phrase names, if it is one that could be pointed at."""
    determiner = ""
    if words and (_DETERMINER.fullmatch(words[0]) or words[0] in NUMBER_WORDS):
        determiner, *words = words
    text = " ".join(words)
    colors = re.match(rf"{COLOR.pattern}( and {COLOR.pattern})?(?= )", text)
    noun = text[colors.end() :].strip() if colors else text
    if not noun or _MISREAD.search(noun) or noun.count(" ") > 2 or COLOR.fullmatch(noun):
        return None
    if ABSTRACT.fullmatch(noun.split()[-1]) and not GARMENT.search(noun):
        return None
    return Thing(noun, colors[0] if colors else "", determiner)
