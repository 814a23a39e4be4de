"""The published network with parts taken away, and the baseline that writes questions only."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any

from gpn.evaluation.metrics import variety
from gpn.evaluation.protocol import by_clip_and_type, score_drafts
from gpn.experiments.study import Study, drafts
from gpn.text import plain_answer


@dataclass(frozen=True)
class Variant:
    switches: dict[str, bool] = field(default_factory=dict)
    weights: tuple[float, float] = (0.5, 0.5)  # lambda_a, lambda_c
    few_labels: bool = False
    preset: str = "paper"


FULL = "GPN"
SWEEP = {share: FULL if share == 0.5 else f"lambda_a {share}" for share in (0, 0.25, 0.5, 0.75, 1)}
VARIANTS = {
    FULL: Variant(),
    "No pretester": Variant(weights=(0, 0)),
    "No objects": Variant({"objects": False}),
    "No frames": Variant({"frames": False}),
    "No controller": Variant({"controller": False}),
    "20% of the data": Variant(few_labels=True),
    **{name: Variant(weights=(a, 1 - a)) for a, name in SWEEP.items() if name != FULL},
    "Questions only": Variant({"answer_proposal": False}),
    "Default preset": Variant(preset="default"),
}


def ablations(study: Study, seed: int) -> Iterator[dict[str, Any]]:
    for name, variant in VARIANTS.items():
        run = f"{name} seed {seed}"
        yield {"run": name, **study.once(run, partial(_run, study, run, variant, seed))}


def _run(study: Study, name: str, variant: Variant, seed: int) -> dict[str, Any]:
    pretester, consistency = variant.weights
    options = replace(
        study.options, pretester_weight=pretester, consistency_weight=consistency, seed=seed
    )
    examples = study.split_labels()[0] if variant.few_labels else study.train
    network = study.compact(
        variant.preset, examples, options, None, train_answerer=False, **variant.switches
    )
    steps = study.fit(name, network)

    written = drafts(network, list(study.test))
    references = by_clip_and_type(study.test)
    firsts = {
        key: pairs[0] for key, pairs in by_clip_and_type(written).items() if key in references
    }
    known = [
        key in firsts and firsts[key].answer in {plain_answer(pair.answer) for pair in pairs}
        for key, pairs in references.items()
    ]
    return {
        **score_drafts(written, study.test),
        "answer_in_references": fmean(known) if network.model.design.answer_proposal else None,
        **variety([pair.question for pair in firsts.values()]),
        "steps": steps,
    }
