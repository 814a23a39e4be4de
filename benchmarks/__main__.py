"""Each benchmark prints its figures as JSON."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import click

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
@click.option("--pairs-per-clip", default=4)
def sheets(
    pairs: tuple[Path, ...], videos: Path, out: Path, clips: int, pairs_per_clip: int
) -> None:
    """Draw frames beside a sample of each export's pairs, shuffled, for blind labelling."""
    _run("sheets", pairs, videos, out, clips, pairs_per_clip)


@benchmarks.command()
@click.argument("folder", type=_FOLDER)
def labels(folder: Path) -> None:
    """The share of good pairs from each export, once labels.json is beside the sheets."""
    _run("labels", folder)


@benchmarks.command()
@click.option("--steps", default=20, help="Training steps to time.")
def gpu(steps: int) -> None:
    """Proposing and fine-tuning at the real size, with random weights and no network."""
    _run("gpu", steps)


benchmarks()
