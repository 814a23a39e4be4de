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
from more_itertools import sliced
from sqlalchemy import delete, update
from torch.nn.functional import cross_entropy, kl_div, pad

from app.evaluating import confirmed_examples
from app.jobs import Job, open_job
from app.model_service import ModelService
from app.project import Project
from app.proposing import propose_all
from app.status import counts
from benchmarks.harness import seconds
from db import schema
from gpn.compact.trainee import CompactTrainee
from gpn.compact.vocabulary import NO_ANSWER, PAD
from gpn.options import BACKBONES, TrainingOptions
from gpn.training.loop import train

_WARM_UP, _STEPS = 40, 100


def run(folder: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(shutil.copytree(folder, Path(scratch, "copy")), "compact")
        service = ModelService(project)
        examples = [example for example, _ in confirmed_examples(service)]
        backbone = service.models.compact(project.settings.compact_preset)
        clips = [example.clip for example in examples]
        for clip in clips:
            backbone.encode(clip)

        network = service.proposer(service.live_version()).network
        size = BACKBONES["compact"].clips_per_batch
        network.propose(clips[:size])
        began = time.perf_counter()
        drafts = [
            pairs for batch in sliced(clips, size) for pairs in network.propose(batch).values()
        ]
        writing = time.perf_counter() - began

        with project.db.write() as connection:
            connection.execute(update(schema.clips).values(version_id=None))
            connection.execute(delete(schema.verdicts))
            connection.execute(delete(schema.pairs))  # or proposals that repeat them are dropped
        job = Job(project, open_job(project, "propose"))
        whole = seconds(partial(job.run, partial(propose_all, service)))

        ours = _pairs_per_second(backbone.trainee(examples, TrainingOptions()), service)
        plain = _plain_pairs_per_second(backbone.trainee(examples, TrainingOptions()))
        return {
            "device": service.models.device.describe(),
            "written_pairs_per_s": round(sum(len(set(pairs)) for pairs in drafts) / writing),
            "stored_pairs_per_s": round(counts(project)["pairs"]["pending"] / whole),
            "training_pairs_per_s": round(ours),
            "plain_training_pairs_per_s": round(plain),
            "times_as_fast": round(ours / plain, 1),
        }


def _rate(sizes: Iterator[int]) -> float:
    list(itertools.islice(sizes, _WARM_UP))
    began = time.perf_counter()
    return sum(itertools.islice(sizes, _STEPS)) / (time.perf_counter() - began)


def _pairs_per_second(trainee: CompactTrainee, service: ModelService) -> float:
    steps = zip(trainee.recipe().batches, train(trainee, service.models.device), strict=False)
    return _rate(len(batch) for batch, _ in steps)


def _plain_pairs_per_second(trainee: CompactTrainee) -> float:
    """The same layers and loss, written the usual way: float32, padded batches, stock Adam."""
    model = trainee.model.train()
    generator, decoder = model.generator, model.generator.decoder
    optimizer = torch.optim.Adam(model.parameters())
    rows = torch.arange(64, device=model.centre.device)

    def step() -> int:
        pairs = trainee.pairs[torch.randint(len(trainee.pairs.clip), (64,))]
        videos, evidence = model.look(trainee.videos[pairs.clip])
        video = generator.encoder(videos, rows, pairs.type)
        proposal = generator.propose_answers(video, rows, evidence)
        start = generator.start(video, proposal, pairs.answer, pairs.type)
        previous = pad(pairs.question[:, :-1], (1, 0))
        states = decoder.dropout(decoder.step(previous, start, decoder.first_state(start))[0])
        words = generator.word_logits(states, rows[:, None], evidence)
        sheet = generator.pretester(states[rows, (pairs.question != PAD).sum(1) - 1])
        answers = model.answer(videos, replace(pairs, clip=rows), evidence)
        pull = kl_div(sheet.log_softmax(1), proposal.detach().softmax(1), reduction="batchmean")
        loss = cross_entropy(words.flatten(0, 1), pairs.question.flatten(), ignore_index=PAD)
        for logits, weight in ((proposal, 1), (sheet, 0.5), (answers, 1)):
            loss = loss + weight * cross_entropy(logits, pairs.answer, ignore_index=NO_ANSWER)
        (loss + 0.5 * pull).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return len(rows)

    return _rate(step() for _ in itertools.count())
