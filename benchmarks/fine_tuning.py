"""What a fine-tune on real pairs gains, with and without pseudo-labels and the pretester's loss."""

import json
import random
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from app.evaluating import file_references
from app.model_service import ModelService
from app.project import Project
from app.records import pair_of
from db import clips, labels
from gpn.evaluation.protocol import References, score_drafts
from gpn.files import atomic_path
from gpn.options import TrainingOptions
from gpn.pretrained.backbone import PretrainedBackbone, PretrainedNetwork
from gpn.records import Clip, Example, Label
from gpn.text import plain_answer
from gpn.training.loop import train

_PAIRS_PER_CLIP = 6
_ONE_PASS = TrainingOptions(epochs=1)
_RUNS = {
    "Untrained": None,
    "Labels": (False, _ONE_PASS),
    "Labels and pseudo-labels": (True, _ONE_PASS),
    "Labels, no pretester loss": (
        False,
        replace(_ONE_PASS, pretester_weight=0, consistency_weight=0),
    ),
}


def run(folder: Path, pairs: Path, trained: int, tested: int) -> dict[str, Any]:
    """Each run's figures are kept in the project, so that an interrupted start goes on."""
    service = ModelService(Project(folder))
    backbone = service.models.backbone("pretrained")
    assert isinstance(backbone, PretrainedBackbone)
    pseudo = _pseudo_labels(service)
    references = file_references(service, pairs)
    # Pseudo-labels must not come from a test clip.
    order = sorted(references, key=lambda clip: (clip not in pseudo, clip.key))
    chance = random.Random(0)
    examples = {
        clip: [Label(p, "human") for p in chance.sample(own, min(len(own), _PAIRS_PER_CLIP))]
        for clip in order[:trained]
        for own in [references[clip]]
    }
    test = {clip: references[clip] for clip in order[trained:] if clip not in pseudo}
    test = dict(list(test.items())[:tested])

    results = {}
    for name, recipe in _RUNS.items():
        path = folder / "scratch" / f"fine-tuning {trained} {tested} {name}.json"
        if not path.exists():
            network = backbone.load(None)
            if recipe:
                extra = pseudo if recipe[0] else {}
                material = [
                    Example(clip, (*examples.get(clip, ()), *extra.get(clip, ())))
                    for clip in examples | extra
                ]
                network = trainee = backbone.trainee(material, recipe[1])
                for _ in train(trainee, service.models.device):
                    pass
            # A fine-tuned version's first drafts are its own, and those from captions are slow.
            unscored: Any = (
                patch.object(backbone, "captions", lambda _: []) if recipe else nullcontext()
            )
            with unscored, atomic_path(path) as scratch:
                scratch.write_text(json.dumps(_measure(network, test)), encoding="utf-8")
        results[name] = json.loads(path.read_bytes())
        print(name, results[name]["cider"], file=sys.stderr)
    return {
        "labels": sum(map(len, examples.values())),
        "pseudo_labels": sum(map(len, pseudo.values())),
        "test_pairs": sum(map(len, test.values())),
        **{name: _summary(result, results["Labels"]) for name, result in results.items()},
    }


def _pseudo_labels(service: ModelService) -> dict[Clip, list[Label]]:
    found: dict[Clip, list[Label]] = {}
    threshold = service.project.settings.pseudo_label_threshold
    with service.project.db.read() as connection:
        rows = {clip.id: clip for clip in clips.usable(connection)}
        for row in labels.confident(connection, "pretrained", threshold, None):
            found.setdefault(service.clip(rows[row.clip_id]), []).append(
                Label(pair_of(row), "pseudo")
            )
    return found


@torch.no_grad()
def _measure(network: PretrainedNetwork, test: References) -> dict[str, Any]:
    right = [
        [
            plain_answer(answer) == plain_answer(pair.answer)
            for pair, answer in zip(pairs, network.answers(clip, pairs), strict=True)
        ]
        for clip, pairs in test.items()
    ]
    return {"right": right, "cider": score_drafts(network.propose(list(test)), test)["cider"]}


def _summary(result: dict[str, Any], against: dict[str, Any]) -> dict[str, Any]:
    def accuracy(run: dict[str, Any], rows: Sequence[int]) -> float:
        return fmean(mark for row in rows for mark in run["right"][row])

    rows, chance = range(len(result["right"])), random.Random(0)
    draws = [chance.choices(rows, k=len(rows)) for _ in range(1000)]
    gaps = [accuracy(result, draw) - accuracy(against, draw) for draw in draws]
    return {
        "answer_accuracy": round(accuracy(result, rows), 3),
        "less_labels_alone_95": np.quantile(gaps, [0.025, 0.975]).round(3).tolist(),
        "cider": round(result["cider"], 3),
    }
