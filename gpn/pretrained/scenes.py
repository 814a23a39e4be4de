"""Reading who does what, and where, out of a caption.

A small model describes a picture far better than it questions one, and its captions keep to a few
patterns: "A man in a red shirt is chopping an onion on a wooden board, with a bowl nearby."
"""

import re
from dataclasses import dataclass, replace

from gpn.lexicon import ANIMAL, GARMENT, PERSON, VAGUE, with_article
from gpn.pretrained.phrases import NAME, PREPOSITION, Thing, is_verb, phrases, thing_of

POSTURES = ("sitting", "standing", "lying", "posing", "gathered", "parked", "looking", "facing")
_MOVING = ("driving", "flying", "racing", "sailing", "rolling", "floating", "bouncing", "parked")
# In order, these bring a caption to its plainest form.
_REWRITES = (
    # What follows these is a guess, or is about someone else.
    (r"\b(possibly|likely|perhaps|appears|which|that|as|who|but|or|for|then|one)\b.*|\".*", ""),
    (
        r"\b(large|small|big|little|young|old|older|elderly|tall|long|bright|dark|light|colorful"
        r"|modern|beautiful|lush|busy|cozy|sleek|vibrant|ornate|plain|serene|single|\w+ly lit|fresh"
        r"|different|generous|eerie|spacious|grand|outdoors|seen|both|also|nearby|together"
        r"|side by side|taking place|(?!family|belly|jelly|\w*fly)\w+ly),?(?![\w-])",
        "",
    ),
    (r"\s+", " "),
    (
        r"^((?:(?!is |are )\S+ ){1,5}?((?<!front )(?<!top )of"
        r"|shows|showing|featuring|features|depicts|displays) (?=an? |two |three ))+",
        "",
    ),
    (r"\ban? (variety|bunch|amount|mixture|piece|pair|touch|layer) of ", ""),
    (r"^an? (group|crowd|gathering) of ", "several "),
    (r"^(an? )?(person's (hands?|face)|hands?)( are\b)?", "a person "),
    (r"^an? (wo)?man\b.* and an? (wo)?man\b.* are ", "two people are "),
    (r"\b(stand|hold|walk)(s|(?= (in|on|at) ))\b", r"is \1ing"),
    (r"\b(sits|is seated)\b", "is sitting"),
    (r"\bdressed in\b", "wearing"),
)


@dataclass(frozen=True)
class Scene:
    subject: Thing
    attire: tuple[Thing, ...] = ()
    verb: str = ""  # "chopping"
    target: Thing | None = None  # of the verb
    relations: tuple[tuple[str, Thing], ...] = ()  # of the action: ("on", a board)
    others: tuple[Thing, ...] = ()

    @property
    def is_person(self) -> bool:
        return bool(PERSON.fullmatch(self.subject.noun.split()[-1]))

    @property
    def is_actor(self) -> bool:
        return self.is_person or bool(ANIMAL.fullmatch(self.subject.noun.split()[-1]))

    @property
    def props(self) -> list[Thing]:
        """The things in it that are neither people nor their clothes."""
        named = (self.subject, self.target, *(thing for _, thing in self.relations), *self.others)
        return [
            thing
            for thing in (named[1:] if self.is_actor else named)
            if thing
            and not any(kind.search(thing.noun) for kind in (PERSON, GARMENT))
            and not VAGUE.fullmatch(thing.noun)
        ]

    @property
    def deed(self) -> str:
        """Such as "chopping an onion", or "sitting on a bench"."""
        if self.target:
            return f"{self.verb} {self.target.mention}"
        place = next((f" {link} {thing.mention}" for link, thing in self.relations), "")
        return "" if self.verb in POSTURES and place in ("", " in a room") else self.verb + place

    @property
    def told(self) -> str:
        """Such as "a man is chopping an onion in the kitchen", with nothing of his looks."""
        setting = self.setting if self.target or not self.deed else ""
        return f"{self.subject.mention} {self.subject.be} {self.deed or 'shown'}{setting}"

    @property
    def by_deed(self) -> str:
        """Such as "the man chopping an onion"."""
        if self.verb not in POSTURES:
            return f"the {self.subject.noun} {self.deed}".strip()
        # A close-up seldom shows whether someone sits or stands.
        return f"the {self.subject.noun}{self.setting}"

    @property
    def setting(self) -> str:
        """Such as " in the kitchen", or nothing."""
        known = (
            f" {link} the {t.noun}"
            for link, t in self.relations
            if link in ("in", "on", "at") and t.noun != "room"
        )
        return next(known, "")

    @property
    def by_looks(self) -> str:
        """Such as "the man in the red shirt", or "the red car"."""
        worn = next((each.colored for each in self.attire if each.color), None)
        if not worn:
            return f"the {self.subject.colored}"
        one = self.subject.be == "is"
        return f"the {self.subject.noun} in {f'the {worn}' if one else with_article(worn)}"

    @property
    def singled_out(self) -> str:
        colored = any(each.color for each in (self.subject, *self.attire))
        return self.by_looks if colored else self.by_deed


def read_scenes(caption: str) -> list[Scene]:
    """Return a scene for each thing that the subject does, or none if the pattern is unknown."""
    text = re.sub(r"(?<=\w )[A-Z]\w+", NAME, caption.strip(" .")).lower()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    (_, first), *rest = phrases(text)
    if (subject := thing_of(first)) is None:
        return []
    attire: list[Thing] = []
    others: list[Thing] = []
    actions: list[Scene] = []
    in_action, alone, previous = False, True, ""
    for link, words in rest:
        thing = thing_of(words)
        # After "with a crowd" or "to a woman", a verb or a garment may be theirs.
        own_verb = (previous in ("is", "are") and not actions) or (
            alone and (not others or previous in (",", "and", "while") or previous == "by")
        )
        if thing and GARMENT.search(thing.noun) and link in ("in", "wearing", "and") and alone:
            attire.append(thing)
        elif is_verb(link) and own_verb and link != "wearing" and (thing or not words):
            actions.append(Scene(subject, verb=link, target=thing))
            in_action = True
        elif in_action and re.fullmatch(PREPOSITION, link) and link != "with":
            if thing and alone:
                actions[-1] = replace(
                    actions[-1], relations=(*actions[-1].relations, (link, thing))
                )
        else:
            in_action = False
            others += [thing] if thing else []
        alone = alone and not PERSON.search(said := " ".join(words)) and not ANIMAL.search(said)
        previous = link
    scenes = [each for each in actions if each.is_actor or each.verb in _MOVING]
    scenes = scenes or [Scene(subject)]
    return [replace(each, attire=tuple(attire), others=tuple(others)) for each in scenes]
