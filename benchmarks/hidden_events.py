"""Whether Q-BOT learns, from A-BOT's words alone, what happens where it cannot see or hear."""

import json
import subprocess
from pathlib import Path
from statistics import fmean
from typing import Any

from app.experiments import dialog_study
from app.model_service import ModelService
from app.project import Project
from benchmarks.harness import CLIPQUIZ
from benchmarks.stories import Story
from gpn.experiments.dialogs import ANSWERER, BASIC, COOPERATIVE, dialog_runs
from gpn.video.drawing import Scene

_TRAINED, _TESTED = 240, 100
_FIRST_TESTED = 1000


def run(folder: Path) -> dict[str, Any]:
    """`folder` keeps the clips, the project and the finished runs."""
    first_seeds: dict[Scene, int] = {}  # so that no tested scene is one that was trained on
    for seed in (*range(_TRAINED), *range(_FIRST_TESTED, 2 * _FIRST_TESTED)):
        first_seeds.setdefault(Story.random(seed).scene, seed)
    seeds = {
        "train": [seed for seed in first_seeds.values() if seed < _TRAINED],
        "test": [seed for seed in first_seeds.values() if seed >= _TRAINED][:_TESTED],
    }
    for name, own in seeds.items():
        for seed in own:
            if not (path := folder / "videos" / f"{seed:03}.mp4").exists():
                Story.random(seed).write(path)
        dialogs = [Story.random(seed).dialog(f"{seed:03}") for seed in own]
        (folder / f"{name}.json").write_text(json.dumps({"dialogs": dialogs}), encoding="utf-8")
    for command in (["add", "videos"], ["import", "train.json"]):
        subprocess.run([CLIPQUIZ, *command], cwd=folder, check=True, capture_output=True)

    service = ModelService(Project(folder / "clipquiz-project"))
    study, cases = dialog_study(service, folder, folder / "test.json")
    figures = {}
    for result in dialog_runs(study, cases, only=[BASIC, ANSWERER, COOPERATIVE, "No audio"]):
        descriptions = zip(seeds["test"], result["first_descriptions"], strict=True)
        named = [Story.random(seed).named_in(text) for seed, text in descriptions]
        figures[f"{result['run']}, {result['channel'] or 'no talk'}"] = {
            "seen": fmean(each["seen"] for each in named),
            "heard": fmean(each["heard"] for each in named),
            "both": fmean(all(each.values()) for each in named),
        }
    return figures
