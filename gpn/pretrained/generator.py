"""The joint generator: questions of each type about a clip, with their answers."""

import re
from collections.abc import Sequence

from gpn.pretrained.decoding import complete
from gpn.pretrained.openings import Opening, openings
from gpn.pretrained.prompts import Prompts, as_answer, as_question
from gpn.records import Clip, Pair, Span
from gpn.text import overlap

_MAX_QUESTION_TOKENS = 16
_MAX_ANSWER_TOKENS = 10
_SUBJECT_REQUEST = "Who or what is the main subject? Answer briefly."
_STILL_PICTURE = re.compile(
    r"(?:(?<= in )|(?<= of ))(the|this) (first |second |last )?(video|image|scene|picture)\b"
)
_FILLER = re.compile(r" in the video\b(?! ?game)")


def draft_pairs(prompts: Prompts, *, fine_tuned: bool) -> list[Pair]:
    starts = openings(_main_subject(prompts), fine_tuned=fine_tuned)
    asked = [
        (question, opening.type, _span(prompts.clip, opening))
        for opening, question in zip(starts, _finish_questions(prompts, starts), strict=True)
        if question
    ]
    nodes = [prompts.ask(prompts.controller(kind, span), text) for text, kind, span in asked]
    pairs = [
        Pair(question, answer, question_type, span)
        for (question, question_type, span), answer in zip(
            asked, write_answers(prompts, nodes), strict=True
        )
        if answer
    ]
    # Asking about a moment makes sense only if the answer changes from one moment to another.
    moments = [pair.answer for pair in pairs if pair.span]
    changes = len(moments) == 2 and overlap(*moments) < 0.4
    return [pair for pair in pairs if changes or not pair.span]


def write_answers(prompts: Prompts, nodes: Sequence[int]) -> list[str]:
    """Answer at each node; an answer that rambles comes back empty."""
    replies = complete(
        prompts.model, prompts.tree, nodes, stop=".\n", max_tokens=_MAX_ANSWER_TOKENS
    )
    return [as_answer(reply or "") for reply in replies]


def _main_subject(prompts: Prompts) -> str:
    request = prompts.model.tokens(_SUBJECT_REQUEST) + prompts.model.handover
    node = prompts.tree.extend(prompts.generator_view(None), request)
    (reply,) = complete(prompts.model, prompts.tree, [node], stop=".,\n", max_tokens=6)
    # Capitals after the first letter mean a name, which no question should rest on.
    found = re.fullmatch(r"(?:(?i:an?|the) )?([A-Za-z][a-z' -]*)\W*", (reply or "").strip())
    return found[1].lower() if found else ""


def _finish_questions(prompts: Prompts, starts: Sequence[Opening]) -> list[str | None]:
    unfinished = [opening for opening in starts if not opening.text.endswith("?")]
    nodes = [
        prompts.tree.extend(
            prompts.controller(opening.type, _span(prompts.clip, opening)),
            prompts.model.tokens(f" {opening.text}".rstrip()),
        )
        for opening in unfinished
    ]
    rests = complete(
        prompts.model,
        prompts.tree,
        nodes,
        stop="?\n",
        max_tokens=_MAX_QUESTION_TOKENS,
        avoid=[opening.avoid for opening in unfinished],
    )
    endings = dict(zip(unfinished, rests, strict=True))
    return [_joined(opening.text, endings.get(opening, "")) for opening in starts]


def _joined(opening: str, ending: str | None) -> str | None:
    question, mark, _ = f"{opening}{ending}".partition("?")
    if ending is None or not mark:
        return None
    # "...in the video" adds nothing, unless the question would stop short without it.
    question = _STILL_PICTURE.sub("the video", question)
    shorter = _FILLER.sub("", question)
    stops_short = re.search(r"\b(is|are|shown|seen|used|there)$", shorter)
    return as_question(question if stops_short else shorter)


def _span(clip: Clip, opening: Opening) -> Span | None:
    if opening.part is None:
        return None
    first, last = opening.part
    return round(clip.at(first), 3), round(clip.at(last), 3)
