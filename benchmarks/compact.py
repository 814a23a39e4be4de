"""The compact network from cached features."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from sqlalchemy import update

from app.evaluating import confirmed_examples
from app.jobs import Job, open_job
from app.model_service import ModelService
from app.project import Project
from app.proposing import propose_all
from app.status import counts
from benchmarks.harness import seconds
from db import schema
from gpn.compact.trainee import CompactTrainee
from gpn.evaluation.protocol import batches
from gpn.options import BACKBONES, TrainingOptions
from gpn.training.loop import train

_WARM_UP, _STEPS = 15, 60


def run(folder: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(shutil.copytree(folder, Path(scratch, "copy")), "compact")
        service = ModelService(project)
        examples = [example for example, _ in confirmed_examples(service)]
        backbone = service.models.compact(project.settings.compact_preset)
        clips = [example.clip for example in examples]
        for clip in clips:
            backbone.encode(clip)

        proposer, size = (
            service.proposer(service.live_version()),
            BACKBONES["compact"].clips_per_batch,
        )
        proposer.propose(clips[:size], 8)
        began = time.perf_counter()
        written = [proposer.network.propose(batch) for batch in batches(clips, size)]
        drafted = time.perf_counter()
        ranked = [proposer.rank(batch, 8) for batch in written]
        finished = time.perf_counter()

        with project.db.write() as connection:
            connection.execute(update(schema.clips).values(version_id=None))
        job = Job(project, open_job(project, "propose"))
        whole = seconds(partial(job.run, partial(propose_all, service)))

        ours = _pairs_per_second(backbone.trainee(examples, TrainingOptions()), service)
        plain = _plain_pairs_per_second(backbone.trainee(examples, TrainingOptions()))
        return {
            "device": service.models.device.describe(),
            "written_pairs_per_s": round(_count(written) / (drafted - began)),
            "ranked_pairs_per_s": round(_count(ranked) / (finished - began)),
            "stored_pairs_per_s": round(counts(project)["pairs"]["pending"] / whole),
            "training_pairs_per_s": round(ours),
            "plain_training_pairs_per_s": round(plain),
            "times_as_fast": round(ours / plain, 1),
        }


def _count(results: list[Any]) -> int:
    return sum(len(set(map(str, pairs))) for batch in results for pairs in batch.values())


def _rate(sizes: Iterator[int]) -> float:
    list(itertools.islice(sizes, _WARM_UP))
    began = time.perf_counter()
    return sum(itertools.islice(sizes, _STEPS)) / (time.perf_counter() - began)


def _pairs_per_second(trainee: CompactTrainee, service: ModelService) -> float:
    steps = zip(trainee.recipe().batches, train(trainee, service.models.device), strict=False)
    return _rate(len(batch) for batch, _ in steps)


def _plain_pairs_per_second(trainee: CompactTrainee) -> float:
    """The same modules and loss in float32, with stock Adam and a clip for each of 64 pairs."""
    optimizer = torch.optim.Adam(trainee.model.train().parameters())

    def step() -> int:
        pairs = trainee.pairs[torch.randint(len(trainee.pairs.clip), (64,))]
        own_rows = replace(pairs, clip=torch.arange(64, device=pairs.clip.device))
        losses = trainee.model.losses(trainee.videos[pairs.clip], own_rows, TrainingOptions())
        torch.stack(list(losses.values())).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        return 64

    return _rate(step() for _ in itertools.count())
