"""Rounds of review and fine-tuning, with a scripted reviewer who knows what drawn clips show."""

import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient

from app.fine_tuning import fine_tune
from app.jobs import Job, open_job
from app.library import add_videos, request_add
from app.model_service import ModelService
from app.project import Project
from app.proposing import propose_all
from app.training_plan import request_fine_tune
from benchmarks.reviewer import Json, edit, event, lease, next_clip, send, signed_in_client
from gpn.records import Pair
from gpn.video.drawing import LANDMARKS, Scene

_DOING = {"car": "Driving.", "ball": "Bouncing.", "balloon": "Floating."}
_COUNTS = {1: "Just one.", 2: "Two in all.", 3: "Three in all."}


def run(rounds: int, clips: int, careless: bool) -> list[dict[str, Any]]:
    """Each round is on new clips, which no version has been trained or tested on."""
    curve = []
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project"))
        service, client = ModelService(project), signed_in_client(project)
        for number in range(rounds + 1):
            for seed in range(number * clips, (number + 1) * clips):
                Scene.random(seed).write(Path(folder, "videos", f"{seed}.mp4"), frames_per_second=5)
            Job(project, request_add(project, [Path(folder, "videos")])).run(add_videos)
            Job(project, open_job(project, "propose")).run(partial(propose_all, service))
            verdicts = review(client, careless=careless)
            point = {
                "version": service.live_version().number,
                **verdicts,
                "needed_work": round(1 - verdicts["accept"] / verdicts.total(), 3),
            }
            if number < rounds:
                job = Job(project, request_fine_tune(project))
                point["then"] = job.run(partial(fine_tune, service))
            print(point, file=sys.stderr)
            curve.append(point)
    return curve


def house_pairs(scene: Scene) -> list[Pair]:
    """All that this reviewer accepts: set wordings, and answers with a capital and a stop."""
    several = scene.count > 1
    things, be = scene.thing + "s" * several, "are" if several else "is"
    place = "In the sky." if scene.thing == "balloon" else "On the grass."
    return [
        Pair(f"What color {be} the {things}?", f"Bright {scene.color}.", "color"),
        Pair(f"How many {scene.thing}s are there?", _COUNTS[scene.count], "number"),
        Pair("What stands in the background?", f"A {scene.landmark}.", "spatial"),
        Pair(f"Where {be} the {things}?", place, "location"),
        Pair(f"What {be} the {things} doing?", _DOING[scene.thing], "motion"),
        Pair("What kind of thing is moving?", f"A {scene.thing}.", "object"),
        *(
            Pair(
                f"Is there a {each}?",
                "Yes, one." if each == scene.landmark else "No, none.",
                "yes_no",
            )
            for each in LANDMARKS
        ),
    ]


def review(client: TestClient, *, careless: bool) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    while clip := next_clip(client):
        seed = int(Path(clip["name"]).stem)
        events = _verdicts(clip, house_pairs(Scene.random(seed + 1000 * careless)))
        if refused := send(client, *events):
            raise RuntimeError(refused)
        verdicts.update(each["action"] for each in events)
    lease(client, want=0)
    return verdicts


def _verdicts(clip: Json, missing: list[Pair]) -> list[Json]:
    """Accept house pairs; turn other pairs into the missing ones; reject the rest."""
    events, others = [], []
    for pair in clip["pairs"]:
        said = Pair(*(pair["content"][name] for name in ("question", "answer", "type")))
        if said in missing:
            missing.remove(said)
            events.append(event(clip, "accept", pair))
        else:
            others.append((said, pair))
    for said, pair in others:
        if not missing:
            events.append(event(clip, "reject", pair, reason="bad_question"))
            continue
        right = max(missing, key=lambda p: (p.question == said.question, p.type == said.type))
        missing.remove(right)
        whole = {"start": clip["start"], "end": clip["end"]}
        events.append(
            edit(clip, pair, question=right.question, answer=right.answer, type=right.type, **whole)
        )
    return events
