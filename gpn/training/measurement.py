"""How a version does on held-out videos."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from gpn.proposer import Proposer
from gpn.records import Example
from gpn.screening import fault
from gpn.text import words
from gpn.training.gate import Measurement

_CLIPS_FOR_VARIETY = 6


def measure(
    current: Callable[[], Proposer], held_out: Sequence[Example], after_each: Callable[[int], None]
) -> Measurement:
    """`current` is called for each clip, as `after_each` may have loaded another version."""
    likelihoods: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    judged = []
    questions: set[tuple[str, ...]] = set()
    for index, example in enumerate(held_out):
        proposer = current()
        labels = [label for label in example.labels if label.confirmed]
        values = proposer.network.log_likelihoods(example.clip, [label.pair for label in labels])
        for label, value in zip(labels, values, strict=True):
            likelihoods[label.source][example.clip.video_key].append(value)
        (scored,) = proposer.score({example.clip: [pair for pair, _ in example.judged]}).values()
        judged += [
            (proposal.signals, proposal.agreement, accepted)
            for proposal, (_, accepted) in zip(scored, example.judged, strict=True)
        ]
        if index < _CLIPS_FOR_VARIETY:
            (drafts,) = proposer.network.propose([example.clip]).values()
            questions |= {tuple(words(pair.question)) for pair in drafts if not fault(pair)}
        after_each(index + 1)

    def by_video(source: str) -> dict[str, float]:
        return {video: fmean(values) for video, values in likelihoods[source].items()}

    clips = min(len(held_out), _CLIPS_FOR_VARIETY)
    return Measurement(
        human=by_video("human"),
        accepted=by_video("accepted"),
        judged=judged,
        distinct_questions=len(questions) / clips if clips else None,
    )
