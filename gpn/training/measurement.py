"""How a version does on held-out videos."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from gpn.dialog.agents import Agents
from gpn.proposer import Proposer
from gpn.records import Example, Pair
from gpn.screening import fault
from gpn.text import same_answer, words
from gpn.training.gate import Measurement

_CLIPS_FOR_VARIETY = 6
_WRITTEN_PER_CLIP = 8


def measure(
    current: Callable[[], Proposer], held_out: Sequence[Example], after_each: Callable[[int], None]
) -> Measurement:
    """`current` is called for each clip, as `after_each` may have loaded another version."""
    likelihoods: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    judged, written = [], []
    questions: set[tuple[str, ...]] = set()
    for index, example in enumerate(held_out):
        proposer = current()
        labels = [label for label in example.labels if label.confirmed]
        values = proposer.network.log_likelihoods(example.clip, [label.pair for label in labels])
        for label, value in zip(labels, values, strict=True):
            likelihoods[label.source][example.clip.video_key].append(value)
        # What people wrote would be accepted. Without it, a house style would be ranked as low as
        # the older proposals that were corrected to it.
        own = [label.pair for label in labels if label.source == "human"][:_WRITTEN_PER_CLIP]
        asked = [pair for pair, _ in example.judged] + own * bool(example.judged)
        (scored,) = proposer.score({example.clip: asked}).values()
        judged += [
            (proposal.signals, proposal.agreement, accepted)
            for proposal, (_, accepted) in zip(scored, example.judged, strict=False)
        ]
        written += [proposal.signals for proposal in scored[len(example.judged) :]]
        if index < _CLIPS_FOR_VARIETY:
            (drafts,) = proposer.network.propose([example.clip]).values()
            questions |= {tuple(words(pair.question)) for pair in drafts if not fault(pair)}
        after_each(index + 1)

    clips = min(len(held_out), _CLIPS_FOR_VARIETY)
    return Measurement(
        human=_by_video(likelihoods["human"]),
        accepted=_by_video(likelihoods["accepted"]),
        judged=judged,
        distinct_questions=len(questions) / clips if clips else None,
        written=written,
    )


def measure_dialogs(
    current: Callable[[], Agents], held_out: Sequence[Example], after_each: Callable[[int], None]
) -> Measurement:
    likelihoods: dict[str | None, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for done, example in enumerate(held_out, 1):
        for dialog in example.dialogs:
            values = current().log_likelihoods(example.clip, dialog)
            for turn, value in zip(dialog.turns, values, strict=True):
                likelihoods[turn.source][example.clip.video_key].append(value)
        after_each(done)
    return Measurement(
        _by_video(likelihoods["human"]), _by_video(likelihoods["accepted"]), [], None
    )


def _by_video(values: dict[str, list[float]]) -> dict[str, float]:
    return {video: fmean(own) for video, own in values.items()}


def contest_answers(
    current: Callable[[], Proposer], held_out: Sequence[Example], after_each: Callable[[int], None]
) -> list[bool]:
    """Set each answer that people wrote against one that they wrote for another video.

    Return whether the clip's own scored higher. Both are in the project's style, so only their
    truth can decide.
    """
    written = [
        (example.clip.video_key, label.pair)
        for example in held_out
        for label in example.labels
        if label.source == "human"
    ]
    chance, outcomes = random.Random(0), []
    for done, example in enumerate(held_out, 1):
        contests: list[Pair] = []
        own = [label.pair for label in example.labels if label.source == "human"]
        for pair in chance.sample(own, min(len(own), _WRITTEN_PER_CLIP)):
            others = [
                p for key, p in written if key != example.clip.video_key and p.type == pair.type
            ]
            if rivals := [
                other.answer for other in others if not same_answer(other.answer, pair.answer)
            ]:
                contests += [pair, replace(pair, answer=chance.choice(rivals))]
        (scored,) = current().score({example.clip: contests}).values()
        outcomes += [
            true.agreement > rival.agreement
            for true, rival in zip(scored[0::2], scored[1::2], strict=True)
        ]
        after_each(done)
    return outcomes
