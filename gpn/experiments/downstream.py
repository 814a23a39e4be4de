"""Do generated pairs teach an answering model anything?

A generator learns from a fifth of the labelled videos and writes for the others.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any

from gpn.compact.trainee import CompactTrainee
from gpn.evaluation.metrics import answer_accuracy
from gpn.evaluation.protocol import batches
from gpn.experiments.study import CLIPS_PER_BATCH, Study, drafts
from gpn.records import Example, Label, Pair
from gpn.text import plain_answer

AMOUNTS = (20, 40, 60, 80, 100)  # per cent of the generated pairs
NO_LABELS, FEW, ALL = "No labels", "20% of the labels", "All labels"
NOTHING, BLIND = "None", "None, and no video"


def source_name(preset: str, amount: int) -> str:
    return f"{preset.capitalize()} preset, {amount}% of its pairs"


def downstream(study: Study, seed: int) -> Iterator[dict[str, Any]]:
    few, rest = study.split_labels()
    labels = {FEW: few, ALL: study.train}
    options = replace(study.options, seed=seed)

    def answerer(
        name: str, examples: Sequence[Example], older: CompactTrainee | None, sees: bool
    ) -> CompactTrainee:
        # From scratch, and the same in every row: it gets no help from the ranking model's words.
        network = study.compact(
            "default",
            examples,
            options,
            older.model if older else None,
            extended=False,
            train_generator=False,
            frames=sees,
        )
        network.model.answerer.classifier.reset_parameters()
        study.fit(name, network)
        return network

    @cache
    def pre_trained(preset: str, amount: int) -> CompactTrainee:
        rows = study.once(f"generated {preset}", partial(_generate, study, preset, few, rest))
        kept = random.Random(seed).sample(rows, max(1, len(rows) * amount // 100))
        by_clip: dict[int, list[Label]] = {}
        for clip, pair in kept:
            by_clip.setdefault(clip, []).append(Label(Pair(**pair), "human"))
        examples = [Example(rest[clip].clip, tuple(own)) for clip, own in by_clip.items()]
        return answerer(source_name(preset, amount), examples, None, True)

    def accuracy(name: str, source: tuple[str, int] | None, column: str, sees: bool) -> float:
        network = pre_trained(*source) if source else None
        if network is None or column != NO_LABELS:
            network = answerer(name, labels[column], network, sees)
        return _accuracy(study, network)

    sources = [("paper", 100), *(("default", amount) for amount in AMOUNTS)]
    cells = [(row, None, column) for row in (NOTHING, BLIND) for column in labels]
    generated = [(source_name(*s), s, column) for s in sources for column in (NO_LABELS, *labels)]
    for row, source, column in (*cells, *generated):
        name = f"Answerer {row} then {column} seed {seed}".replace(",", "")
        score = study.once(name, partial(accuracy, name, source, column, row != BLIND))
        yield {"pre_training": row, "labels": column, "accuracy": score}


def _generate(
    study: Study, preset: str, few: Sequence[Example], rest: Sequence[Example]
) -> list[tuple[int, dict[str, Any]]]:
    generator = study.compact(preset, few, study.options, train_answerer=False)
    study.fit(f"Generator for the answerers, {preset} preset", generator)
    written = drafts(generator, [example.clip for example in rest])
    return [
        (index, asdict(pair))
        for index, example in enumerate(rest)
        for pair in dict.fromkeys(written[example.clip])
    ]


def _accuracy(study: Study, network: CompactTrainee) -> float:
    judged = (
        (pair.type, sheet.answer, plain_answer(pair.answer))
        for batch in batches(list(study.test), CLIPS_PER_BATCH)
        for clip, sheets in network.pretest({clip: study.test[clip] for clip in batch}).items()
        for pair, sheet in zip(study.test[clip], sheets, strict=True)
    )
    return answer_accuracy(judged)["answer_accuracy"]
