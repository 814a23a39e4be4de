"""Drafts that rest on the frames' captions: read, confirm, ask, and keep the best supported."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations

from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.pretrained.checker import FrameQuestion
from gpn.pretrained.claims import claims_of
from gpn.pretrained.decoding import write_answers
from gpn.pretrained.decoys import Decoys
from gpn.pretrained.scene_questions import Question, question_across, questions_about
from gpn.pretrained.scenes import Scene
from gpn.pretrained.verifying import Verifier
from gpn.records import Pair, Span
from gpn.screening import fault, repeats

_MOST_DRAFTS = 16  # pretesting each takes a quarter of a second on two cores
_MOST_ALIKE = 3  # of one type; one fewer of each of yes and no
_FAIR_CHANCE = 0.2


@dataclass(frozen=True)
class _Asked:
    question: Question
    frame: int  # whose caption it comes from
    span: Span | None = None

    def pair(self, answer: str) -> Pair:
        return Pair(self.question.text, answer, self.question.type, self.span)

    @property
    def for_checker(self) -> FrameQuestion:
        return self.frame, claims_of(self.pair("")).question


def grounded_pairs(
    verifier: Verifier,
    captions: Sequence[Sequence[str]],
    decoys: Decoys,
    types: Collection[str],
    *,
    fine_tuned: bool,
) -> list[Pair]:
    scenes = verifier.scenes_in(captions)
    questions = list(_questions(verifier, scenes, decoys))
    decoys.remember(scene for _, scene in scenes)
    asked: dict[Question, _Asked] = {}
    for each in sorted(questions, key=lambda each: abs(each.frame - FRAMES_PER_CLIP // 2)):
        if each.question.type in types:
            asked.setdefault(each.question, each)  # once is enough, on a frame near the middle
    frames = _answered(verifier, list(asked.values()), fine_tuned=fine_tuned)
    return _best_supported({p: frame for p, frame in frames.items() if not fault(p)}, verifier)


def _answered(verifier: Verifier, asked: Sequence[_Asked], *, fine_tuned: bool) -> dict[Pair, int]:
    """Where the caption is silent, an answer needs both models behind it."""
    prompts = verifier.prompts
    silent = [each for each in asked if not each.question.stated]
    checked = verifier.checked(each.for_checker for each in silent)
    sure = [each for each in silent if max(checked[each.for_checker].words.values()) > _FAIR_CHANCE]
    stated = [each for each in asked if each.question.stated]
    # A fine-tuned version answers in the project's manner, so it answers everything.
    open_ones = sure + stated if fine_tuned else sure
    nodes = [prompts.ask(prompts.frame_view(each.frame), each.question.text) for each in open_ones]
    answers = {each: each.question.stated for each in stated}
    for each, answer in zip(open_ones, write_answers(prompts, nodes), strict=True):
        if each in answers or checked[each.for_checker].chance_of(answer) > _FAIR_CHANCE:
            answers[each] = answer
    return {each.pair(answer): each.frame for each, answer in answers.items()}


def _questions(
    verifier: Verifier, scenes: Sequence[tuple[int, Scene]], decoys: Decoys
) -> Iterator[_Asked]:
    prompts = verifier.prompts
    for frame, scene in scenes:
        for question in questions_about(scene, decoys, random.Random(prompts.clip.key)):
            yield _Asked(question, frame)
    first, last = 0, FRAMES_PER_CLIP - 1
    around = partial(prompts.clip.around_frame, count=FRAMES_PER_CLIP)
    for (frame, scene), (other_frame, other) in permutations(dict(scenes).items(), 2):
        at_an_end = frame in (first, last) and abs(frame - other_frame) > 2
        across = question_across(scene, other, earlier=frame < other_frame, at_an_end=at_an_end)
        if across and verifier.is_new(scene, other, other_frame):
            yield _Asked(across, frame, around(frame))


def _best_supported(frames: dict[Pair, int], verifier: Verifier) -> list[Pair]:
    checked = verifier.checked(
        (frame, claim)
        for pair, frame in frames.items()
        for claim in (*claims_of(pair).premises, claims_of(pair).answer)
    )

    def weakest_link(pair: Pair) -> float:
        claims, frame = claims_of(pair), frames[pair]
        answer = claims.sign * checked[frame, claims.answer].odds
        return min([answer, *(checked[frame, premise].odds for premise in claims.premises)])

    kept: list[Pair] = []
    alike: Counter[tuple[str, int]] = Counter()
    # A fact is better asked for than offered for a yes.
    for pair in sorted(frames, key=lambda pair: (pair.type == "yes_no", -weakest_link(pair))):
        kind = pair.type, claims_of(pair).sign
        fresh = alike[kind] < _MOST_ALIKE - (pair.type == "yes_no") and not any(
            repeats(pair, other) for other in kept
        )
        if fresh and weakest_link(pair) > 0:
            kept.append(pair)
            alike[kind] += 1
    return sorted(kept, key=weakest_link, reverse=True)[:_MOST_DRAFTS]
