"""The joint generator: questions of each type about a clip, with their answers."""

import random
import re
from collections.abc import Sequence

from gpn.pretrained import openings
from gpn.pretrained.decoding import complete, write_answers
from gpn.pretrained.decoys import Decoys
from gpn.pretrained.grounded import grounded_pairs
from gpn.pretrained.openings import Opening
from gpn.pretrained.prompts import Prompts, as_question
from gpn.pretrained.verifying import Verifier
from gpn.question_types import EASY_TYPES
from gpn.records import Pair

_MAX_QUESTION_TOKENS = 24
_ENOUGH_FROM_CAPTIONS = 4  # apart from the easy types, of which few are shown
_STILL_PICTURE = re.compile(
    r"(?:(?<= in )|(?<= of ))(the|this) (first |second |last )?(video|image|scene|picture)\b"
)
_FILLER = re.compile(r" in the video\b(?! ?game)")


def draft_pairs(
    verifier: Verifier, captions: Sequence[Sequence[str]], decoys: Decoys, *, fine_tuned: bool
) -> list[Pair]:
    prompts = verifier.prompts
    wanted = [each for each in prompts.types if each.share]
    names = {each.name for each in wanted}
    grounded = grounded_pairs(verifier, captions, decoys, names, fine_tuned=fine_tuned)
    starts = [start for each in wanted for start in openings.unprompted(each) if fine_tuned]
    starts += [start for each in wanted for start in openings.from_examples(each)]
    if (
        sum(pair.type not in EASY_TYPES for pair in grounded) < _ENOUGH_FROM_CAPTIONS
        and not fine_tuned
    ):
        starts += [start for start in openings.GENERAL if start.type in names]
    written = _from_openings(prompts, list(dict.fromkeys(starts)))
    return written + grounded if fine_tuned else grounded + written


def _from_openings(prompts: Prompts, starts: Sequence[Opening]) -> list[Pair]:
    asked = dict.fromkeys(
        (question, opening.type)
        for opening, question in zip(starts, _finish_questions(prompts, starts), strict=True)
        if question
    )
    nodes = [prompts.ask(prompts.controller(kind, None), text) for text, kind in asked]
    return [
        Pair(question, answer, kind)
        for (question, kind), answer in zip(asked, write_answers(prompts, nodes), strict=True)
        if answer
    ]


def _finish_questions(prompts: Prompts, starts: Sequence[Opening]) -> list[str | None]:
    unfinished = [opening for opening in starts if not opening.text.endswith("?")]
    nodes = [
        prompts.tree.extend(
            prompts.controller(opening.type, None),
            prompts.model.tokens(f" {opening.text}".rstrip()),
        )
        for opening in unfinished
    ]
    chance = random.Random(prompts.clip.key)
    rests = complete(
        prompts.model,
        prompts.tree,
        nodes,
        stop="?\n",
        max_tokens=_MAX_QUESTION_TOKENS,
        avoid=[opening.avoid for opening in unfinished],
        chances=[chance if opening.sampled else None for opening in unfinished],
    )
    endings = dict(zip(unfinished, rests, strict=True))
    return [_joined(opening, endings.get(opening, "")) for opening in starts]


def _joined(opening: Opening, ending: str | None) -> str | None:
    question, mark, _ = f"{opening.text}{ending}".partition("?")
    if ending is None or not mark:
        return None
    if not opening.text or not ending:  # the project's own wording
        return as_question(question)
    # "...in the video" adds nothing, unless the question would stop short without it.
    question = _STILL_PICTURE.sub("the video", question)
    shorter = _FILLER.sub("", question)
    stops_short = re.search(r"\b(is|are|shown|seen|used|there)$", shorter)
    return as_question(question if stops_short else shorter)
