"""Questions about a described scene. Each points at its subject by some other fact about it."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gpn.lexicon import COLOR, MATERIAL, PLACE, VAGUE, with_article
from gpn.pretrained.decoys import Decoys, pick
from gpn.pretrained.phrases import Thing
from gpn.pretrained.scenes import POSTURES, Scene
from gpn.text import capitalised, overlap


@dataclass(frozen=True)
class Question:
    type: str
    text: str
    stated: str = ""  # the answer, where the caption gives it


_POSITIONS = ("on", "on top of", "next to", "behind", "under", "beside", "around")
_TOOL_VERB = re.compile(r"(cutt|chopp|slic|stirr|mix|apply|paint|draw|writ|hitt|clean|spread)ing")
_HOLDERS = {"in": "bowl|pan|pot|glass|cup|jar", "on": "plate|board|table|desk|tray|stove"}
_SPORTING = re.compile(r"(\bmatch|athletes?|(ball|soccer|tennis|hockey) (players?|game))$")
_CLEAR_COLORS = ("red", "green", "yellow", "blue", "purple", "orange", "pink", "white")


def questions_about(scene: Scene, decoys: Decoys, chance: random.Random) -> Iterator[Question]:
    if scene.is_actor:
        for write in (_on_action, _on_place, _on_looks):
            yield from write(scene)
        yield from _yes_or_no_on_actor(scene, decoys, chance)
    yield from _on_things(scene)
    yield from _yes_or_no_on_things(scene, decoys, chance)


def question_across(
    asked: Scene, other: Scene, *, earlier: bool, at_an_end: bool
) -> Question | None:
    """Ask about one moment of a clip, if another differs from it."""
    when, link = ("start", "before") if earlier else ("end", "after")
    be, noun = asked.subject.be, asked.subject.noun
    if noun == other.subject.noun:
        # Two words for one action are common; two actions on different things are a change.
        doing = asked.target and other.target and "using" not in (asked.verb, other.verb)
        if doing and not overlap(asked.deed, other.deed):
            return Question(
                "temporal", f"What {be} {asked.by_looks} doing {link} {other.deed}?", asked.deed
            )
        return None
    if not at_an_end or overlap(noun, other.subject.noun) or "person" in (noun, other.subject.noun):
        return None
    if asked.is_actor and other.is_actor and be == other.subject.be:
        return None  # as likely one person, described in two ways
    shown = re.sub("^the", "", asked.singled_out).replace(" the ", " a ").strip()
    text = f"What is shown at the {when} of the video, {link} the shot of {other.singled_out}?"
    return Question(
        "temporal",
        text,
        shown
        if be == "are"
        else f"{with_article(shown.split()[0])} {shown.partition(' ')[2]}".strip(),
    )


def _on_action(scene: Scene) -> Iterator[Question]:
    be, who, noun, setting = scene.subject.be, scene.by_looks, scene.subject.noun, scene.setting
    if be == "are" and scene.by_deed != f"the {noun}":
        rest = scene.by_deed.removeprefix(f"the {noun} ")
        yield Question("number", f"How many {noun} are {rest}?")
    yield Question("motion", f"What {be} {who} doing{setting}?")
    if scene.verb not in ("", *POSTURES):
        doing = scene.deed if scene.target or not setting else scene.verb
        yield Question("motion", f"What {be} {who} doing{setting}?", doing)
    if scene.target and not VAGUE.fullmatch(scene.target.noun):
        yield Question("object", f"What {be} {who} {scene.verb}{setting}?", scene.target.mention)
        if _TOOL_VERB.fullmatch(scene.verb):
            yield Question("object", f"What {be} the {noun} {scene.deed} with?")
    elif scene.is_person and be == "is":
        yield Question("object", f"What is {scene.singled_out} holding?")
    if scene.deed and not scene.is_person and not re.search("character|robot", noun):
        yield Question("object", f"What animal {be} {scene.deed}?")


def _on_place(scene: Scene) -> Iterator[Question]:
    be, who = scene.subject.be, scene.by_looks
    doing = f"{scene.verb} the {scene.target.noun}" if scene.target else scene.verb
    where = f"Where {be} {who}{'' if scene.verb in ('', *POSTURES) else f' {doing}'}?"
    yield Question("location", where)
    for link, thing in scene.relations[:2]:
        if PLACE.search(thing.noun):
            if thing.noun != "room":
                there = link if link in ("in", "on", "at") else "on" if link == "down" else "in"
                yield Question("location", where, f"{there} {thing.mention}")
        elif link == "in front of":
            yield Question("spatial", f"What is behind {who}?", thing.mention)
        elif link in _POSITIONS or (link in ("in", "at") and scene.verb == "sitting"):
            yield Question("spatial", f"What {be} {who} {doing} {link}?", thing.mention)
    if scene.subject.noun != "person":
        yield Question("spatial", f"What is behind {scene.singled_out}?")
        yield Question("spatial", f"What is in front of {scene.singled_out}?")
        yield Question("color", f"What color is the wall behind {scene.singled_out}?")


def _on_looks(scene: Scene) -> Iterator[Question]:
    be, noun = scene.subject.be, scene.subject.noun
    if not scene.is_person and "character" not in noun:
        yield Question("color", f"What color {be} {scene.by_deed}?")
    one = scene.is_person and be == "is" and noun != "person"  # a "person" is often just hands
    for worn in scene.attire[:2] or [Thing("shirt")] * one:
        whose = f"the {worn.noun} worn by {scene.by_deed}"
        if scene.by_deed == f"the {noun}" and be == "is":
            whose = f"the {noun}'s {worn.noun}"
        yield Question("color", f"What color {worn.be} {whose}?")
    if any(each.color for each in scene.attire):
        who = (
            f"the {noun} who {be} {scene.deed}"
            if scene.verb not in ("", *POSTURES)
            else scene.by_deed
        )
        outfit = " and ".join(with_article(each.colored) for each in scene.attire)
        yield Question("object", f"What {be} {who} wearing?", outfit)
    if one:
        bare = scene.singled_out == f"the {noun}"
        hair = f"the {noun}'s hair" if bare else f"the hair of {scene.singled_out}"
        yield Question("color", f"What color is {hair}?")


def _on_things(scene: Scene) -> Iterator[Question]:
    for thing in scene.props[:3]:
        *modifiers, head = thing.noun.split()
        if modifiers and MATERIAL.match(thing.noun):
            bare = thing.noun.partition(" ")[2]
            yield Question("other", f"What {thing.be} the {bare}{_which(scene, thing)} made of?")
        elif modifiers and "of" not in modifiers and not VAGUE.fullmatch(head):
            yield Question(
                "other", f"What kind of {head} {thing.be} shown?", with_article(thing.noun)
            )
        if thing.color or not PLACE.search(thing.noun):
            yield Question(
                "color", f"What color {thing.be} the {thing.noun}{_which(scene, thing)}?"
            )
        if link := next((link for link, kind in _HOLDERS.items() if re.fullmatch(kind, head)), ""):
            yield Question("spatial", f"What is {link} the {thing.colored}?")
    if not scene.is_actor and scene.verb not in ("", *POSTURES):
        text = f"What {scene.subject.be} the {scene.subject.colored} doing?"
        yield Question("motion", text, scene.deed)
    if _SPORTING.search(scene.subject.noun):
        yield Question("other", f"What sport is being played{scene.setting}?")


def _yes_or_no_on_actor(scene: Scene, decoys: Decoys, chance: random.Random) -> Iterator[Question]:
    """Both answers come in the same forms, so that the form gives neither away."""
    start = f"{capitalised(scene.subject.be)} {scene.by_looks}"
    if " " in scene.deed and scene.verb not in POSTURES:
        yield Question("yes_no", f"{start} {scene.deed}?", "yes")
    for deed in pick(decoys.deeds, chance) if scene.is_person else ():
        yield Question("yes_no", f"{start} {deed}?", "no")
    if scene.attire and scene.subject.be == "is":
        for worn in ("glasses", *(garment.noun for garment in scene.attire[1:2])):
            yield Question("yes_no", f"{start} wearing {with_article(worn)}?", "yes")
        for worn in (
            "glasses",
            pick(decoys.garments, chance)[0],
        ):  # the checker drops what is false
            yield Question("yes_no", f"{start} wearing {with_article(worn)}?", "no")


def _yes_or_no_on_things(scene: Scene, decoys: Decoys, chance: random.Random) -> Iterator[Question]:
    for thing in [each for each in scene.props if COLOR.fullmatch(each.color)][:1]:
        wrong = chance.choice([each for each in _CLEAR_COLORS if each != thing.color])
        for color, answer in ((thing.color, "yes"), (wrong, "no")):
            text = f"{capitalised(thing.be)} the {thing.noun}{_which(scene, thing)} {color}?"
            yield Question("yes_no", text, answer)
    anyone = scene.is_actor and scene.singled_out == f"the {scene.subject.noun}"
    where = "in the video" if anyone else f"in the shot of {scene.singled_out}"
    for thing in [each for each in scene.props if each in scene.others][:1]:
        for noun, answer in ((thing.noun, "yes"), (pick(decoys.things, chance)[0], "no")):
            there = f"{capitalised(Thing(noun).be)} there {with_article(noun)}"
            yield Question("yes_no", f"{there} {where}?", answer)


def _which(scene: Scene, thing: Thing) -> str:
    """Say which one is meant: " that the man is holding"."""
    doing = f" that the {scene.subject.noun} {scene.subject.be} {scene.verb}"
    if thing is scene.target:
        return doing
    link = next((link for link, other in scene.relations if other is thing), "")
    if link == "in front of":
        return f" behind {scene.by_looks}"
    return f"{doing} {link}" if link and not scene.target and not PLACE.search(thing.noun) else ""
