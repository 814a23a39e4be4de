"""Each benchmark prints its figures as JSON."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def benchmarks() -> None:
    """Run one at a time, on an otherwise idle machine."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"


def _run(module: str, *arguments: Any) -> None:
    figures = import_module(f"benchmarks.{module}").run(*arguments)
    click.echo(json.dumps(figures, indent=2))


@benchmarks.command()
@click.argument("videos", type=_FOLDER)
@click.option("--stock-clips", default=3, help="How many clips the slow loop is timed on.")
def propose(videos: Path, stock_clips: int) -> None:
    """Seconds a clip for ranked pairs, against a stock transformers loop."""
    _run("propose", videos, stock_clips)


@benchmarks.command()
@click.argument("videos", type=_FOLDER)
def review(videos: Path) -> None:
    """Start to page, start to first pairs, and key press to next clip, in Chromium."""
    _run("review", videos)


@benchmarks.command("review-load")
@click.option("--clients", default=20)
@click.option("--seconds", default=15.0)
@click.option("--verdicts-per-pair", default=1)
@click.option("--pairs-per-clip", default=8)
@click.option("--json", is_flag=True, expose_value=False, help="Figures are always JSON.")
def review_load(clients: int, seconds: float, verdicts_per_pair: int, pairs_per_clip: int) -> None:
    """Durable verdicts a second from study workers who never pause."""
    _run("review_load", clients, seconds, verdicts_per_pair, pairs_per_clip)


@benchmarks.command()
@click.option("--pairs", default=50_000)
@click.option("--format", "names", multiple=True, default=["jsonl", "csv"])
def files(pairs: int, names: tuple[str, ...]) -> None:
    """Seconds for the commands to import and export so many pairs."""
    _run("files", pairs, names)


@benchmarks.command("next-clip")
@click.argument("videos", type=_FOLDER)
@click.option("--latency-ms", default=80)
def next_clip(videos: Path, latency_ms: int) -> None:
    """Key press to next clip, for a study worker on a slow link."""
    _run("next_clip", videos, latency_ms)


@benchmarks.command()
@click.argument("project", type=_FOLDER)
def compact(project: Path) -> None:
    """The compact network's writing and training speed, on a project where it is trained."""
    _run("compact", project)


@benchmarks.command()
@click.argument("pairs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--videos", required=True, type=_FOLDER)
@click.option("--out", required=True, type=click.Path(path_type=Path))
@click.option("--clips", default=25)
@click.option("--pairs-per-clip", default=20, help="At most.")
def sheets(
    pairs: tuple[Path, ...], videos: Path, out: Path, clips: int, pairs_per_clip: int
) -> None:
    """Draw frames beside a sample of each export's pairs, shuffled, for blind labelling."""
    _run("sheets", pairs, videos, out, clips, pairs_per_clip)


@benchmarks.command()
@click.argument("folder", type=_FOLDER)
def labels(folder: Path) -> None:
    """The share of good pairs from each export, once labels are beside the sheets."""
    _run("labels", folder)


@benchmarks.command()
@click.argument("export", type=_FILE)
@click.option("--probe", type=_FILE, help="A probe file, as `clipquiz score` printed it.")
def proposals(export: Path, probe: Path | None) -> None:
    """Variety, types and guessability of an export of proposals."""
    _run("proposals", export, probe)


@benchmarks.command()
@click.argument("project", type=_FOLDER)
@click.argument("sheets", type=_FOLDER)
@click.option("--verdicts", default=300)
def calibration(project: Path, sheets: Path, verdicts: int) -> None:
    """Calibration error on other clips, before and after so many verdicts."""
    _run("calibration", project, sheets, verdicts)


@benchmarks.command()
@click.option("--rounds", default=3)
@click.option("--clips", default=12, help="In each round.")
@click.option("--careless", is_flag=True, help="Correct each clip by another clip's truth.")
def learning(rounds: int, clips: int, careless: bool) -> None:
    """The share of pairs that need work, round after round of review and fine-tuning."""
    _run("learning", rounds, clips, careless)


@benchmarks.command("fine-tuning")
@click.argument("project", type=_FOLDER)
@click.argument("pairs", type=_FILE)
@click.option("--trained", default=100, help="Clips to train on.")
@click.option("--tested", default=24, help="Other clips, to test on.")
def fine_tuning(project: Path, pairs: Path, trained: int, tested: int) -> None:
    """Held-out accuracy and CIDEr after fine-tuning on a file's pairs, in three ways."""
    _run("fine_tuning", project, pairs, trained, tested)


@benchmarks.command()
@click.argument("videos", type=_FOLDER)
def dialog(videos: Path) -> None:
    """Seconds a clip for a scored dialog of ten rounds, with no labels."""
    _run("dialog", videos)


@benchmarks.command("hidden-events")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def hidden_events(folder: Path) -> None:
    """How often Q-BOT names what only A-BOT saw or heard, on drawn clips."""
    _run("hidden_events", folder)


@benchmarks.command()
@click.option("--small", default=1000, help="Clips, with ten pairs each.")
@click.option("--large", default=100_000)
def scale(small: int, large: int) -> None:
    """Next clip, save, dashboard, search and status, at two sizes."""
    _run("scale", small, large)


@benchmarks.command("training-speed")
def training_speed() -> None:
    """Pairs a second in fine-tuning, against a stock Trainer with PEFT."""
    _run("training_speed")


@benchmarks.command("beside-model")
@click.argument("videos", type=_FOLDER)
def beside_model(videos: Path) -> None:
    """Response times and memory while the models propose for five clips or more."""
    _run("beside_model", videos)


@benchmarks.command()
@click.argument("videos", type=_FOLDER)
def speed(videos: Path) -> None:
    """Every timing that needs no labels, in turn."""
    alone = [[name] for name in ("files", "scale", "review-load", "training-speed")]
    on_videos = ("propose", "dialog", "review", "next-clip", "beside-model")
    figures = {}
    for arguments in (*alone, *([name, str(videos)] for name in on_videos)):
        # In a process of its own, which gives its memory back.
        printed = subprocess.check_output([sys.executable, "-m", "benchmarks", *arguments])
        figures[arguments[0]] = json.loads(printed)
    click.echo(json.dumps(figures, indent=2))


@benchmarks.command()
@click.option("--steps", default=20, help="Training steps to time.")
def gpu(steps: int) -> None:
    """Every network proposing and training, at its real size and with random weights."""
    _run("gpu", steps)


benchmarks()
