"""The `clipquiz` command. Each command imports what it needs, so that all of them start quickly."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app import formats
from gpn.options import BACKBONES, DEFAULT_TEXT_MODEL

if TYPE_CHECKING:
    from app.jobs import Job
    from app.model_service import ModelService
    from app.project import Project

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_VIDEOS = click.Path(exists=True, readable=False, path_type=Path)
_PROJECT = partial(
    click.option,
    "--project",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
)
_FORMAT = partial(click.option, "--format", "file_format", type=click.Choice(formats.NAMES))
_BACKBONE = click.option(
    "--backbone",
    type=click.Choice(list(BACKBONES)),
    help="Which network. [default: the one that proposes; see `use`]",
)
_DIALOG = click.option("--dialog", is_flag=True, help="Dialogs instead of pairs.")


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="clipquiz")
@_PROJECT(hidden=True)
@click.pass_context
def cli(context: click.Context, folder: Path | None) -> None:
    """Turn videos into a reviewed question-answer dataset. With no command, serve."""
    context.obj = folder or Path("clipquiz-project")
    if context.invoked_subcommand is None:
        context.invoke(serve)


def _command(name: str, *, opens_project: bool = True) -> Callable[..., click.Command]:
    """Make a command that is given the project, and that fails with one clear message."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @cli.command(name)
        @_PROJECT(help="The project's folder, made if need be. [default: clipquiz-project]")
        @wraps(function)
        def command(folder: Path | None, backbone: str | None = None, **options: Any) -> None:
            from app.errors import USER_ERRORS, explain
            from app.project import Project

            folder = folder or click.get_current_context().obj
            name = _line_name(backbone, options.get("dialog", False)) if backbone else ""
            try:
                function(Project(folder, name) if opens_project else folder, **options)
            except BrokenPipeError:
                raise
            except USER_ERRORS as error:
                raise click.ClickException(explain(error)) from error

        return command

    return decorate


def _line_name(backbone: str, dialog: bool) -> str:
    return f"{backbone}-dialog" if dialog else backbone


def _run(project: "Project", job_id: int, work: Callable[["Job"], str]) -> None:
    from app.console import Console
    from app.jobs import Job

    message = Job(project, job_id, Console()).run(work)
    if message is None:
        raise click.ClickException("Another ClipQuiz process is already doing this.")
    click.echo(message)


def _with_models(work: Callable[["ModelService", "Job"], str]) -> Callable[["Job"], str]:
    def run(job: "Job") -> str:
        from app.model_service import ModelService

        return work(ModelService(job.project, job.report), job)

    return run


@contextmanager
def _service(project: "Project") -> Iterator["ModelService"]:
    from app.console import Console
    from app.model_service import ModelService

    with closing(Console()) as console:
        yield ModelService(project, console.report)


@_command("serve")
@click.argument("paths", nargs=-1, type=_VIDEOS)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: the last one, or 7860]")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--public-url", default="", help="Where other people reach it, through a proxy.")
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
@click.option("--no-workers", is_flag=True, help="Serve pages only: add and propose nothing.")
@click.option("--dialog", is_flag=True, help="From now on, propose dialogs instead of pairs.")
def serve(
    project: "Project", paths: tuple[Path, ...], no_browser: bool, dialog: bool, **where: Any
) -> None:
    """Add these videos, propose in the background, and open the app."""
    from app import serving
    from db import clips

    if dialog:
        with project.db.write() as connection:
            clips.want(connection, ["dialogs"])
    serving.serve(project, paths, open_browser=not no_browser, **where)


@_command("add")
@click.argument("paths", nargs=-1, required=True, type=_VIDEOS)
def add(project: "Project", paths: tuple[Path, ...]) -> None:
    """Add video files and folders. Fails only if none of them can be used."""
    from app.library import add_videos, request_add
    from app.status import trouble
    from db import videos

    job_id = request_add(project, paths)
    try:
        _run(project, job_id, add_videos)
    finally:
        with project.db.read() as connection:
            for video in videos.troubled(connection):
                if video.job_id == job_id:
                    click.echo(trouble(project, video), err=True)


@_command("propose")
@_BACKBONE
@_DIALOG
@click.option("--options", is_flag=True, help="Wrong options for the confirmed pairs instead.")
@click.option("--again", is_flag=True, help="Also replace other versions' unreviewed proposals.")
def propose(project: "Project", dialog: bool, options: bool, again: bool) -> None:
    """Propose ranked pairs for the clips that need them."""
    from app.jobs import open_job
    from app.proposing import propose_all
    from db import clips

    if dialog and options:
        raise click.UsageError("Give --dialog or --options, not both.")
    kind = "dialogs" if dialog else "options" if options else "pairs"
    with project.db.write() as connection:
        if dialog and not clips.any_proposed(connection, "pairs"):
            clips.want(connection, [kind], unless_chosen=True)
    flags = {"again": again, "dialog": dialog, "options": options}
    job_id = open_job(project, "propose", {name: True for name in flags if flags[name]})
    _run(project, job_id, _with_models(partial(propose_all, kind=kind)))


@_command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--pending", is_flag=True, help="Queue them for review.")
@_FORMAT(help="[default: told from the file's fields]")
def import_(project: "Project", files: tuple[Path, ...], **options: Any) -> None:
    """Load pairs, dialogs or captions made elsewhere, as confirmed."""
    from app.importing import import_files

    click.echo(import_files(project, files, **options))


@_command("score")
@_BACKBONE
@click.argument("file", type=_EXISTING_FILE)
def score(project: "Project", file: Path) -> None:
    """Print each record again with its agreement. Stores no pair."""
    from app.formats.json_text import as_line
    from app.scoring import score_file

    with _service(project) as service:
        records = score_file(service, file)
    for record in records:
        click.echo(as_line(record).encode(errors="backslashreplace"))


@_command("train")
@_BACKBONE
@_DIALOG
def train(project: "Project", dialog: bool) -> None:
    """Fine-tune on the verdicts, and make the result live if it is better."""
    from app.training_plan import request_fine_tune

    job_id = request_fine_tune(project, project.line_for(dialog=dialog).backbone)
    from app.fine_tuning import fine_tune

    _run(project, job_id, _with_models(fine_tune))


@_command("promote")
@_BACKBONE
@click.argument("version", type=int)
@_DIALOG
def promote(project: "Project", dialog: bool, version: int) -> None:
    """Make a version live by hand. Version 0 is the untrained model."""
    from db import versions

    with project.db.write() as connection:
        versions.promote(connection, project.line_for(dialog=dialog), version, how="hand")
    click.echo(f"Version {version} is live.")


@_command("rollback")
@_BACKBONE
@_DIALOG
def rollback(project: "Project", dialog: bool) -> None:
    """Go back to the version that was live before."""
    from db import versions

    with project.db.write() as connection:
        version = versions.roll_back(connection, project.line_for(dialog=dialog))
    click.echo(f"Version {version.number} is live.")


@_command("use")
@click.argument("name", type=click.Choice(list(BACKBONES)))
@_DIALOG
def use(project: "Project", name: str, dialog: bool) -> None:
    """Choose the backbone that proposes from now on."""
    project.propose_with(name := _line_name(name, dialog))
    click.echo(f"The {name} network now proposes.")


@_command("order")
@click.argument("name", type=click.Choice(["best", "informative", "balanced", "worst"]))
def order(project: "Project", name: str) -> None:
    """Choose the order of the review queue."""
    from app.queue_order import set_order
    from db.queue_order import ORDERS

    set_order(project, name)
    click.echo(f"The queue's order is now: {ORDERS[name].lower()}.")


@_command("evaluate")
@_BACKBONE
@click.argument("file", required=False, type=_EXISTING_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures as fractions.")
def evaluate(project: "Project", file: Path | None, as_json: bool) -> None:
    """Measure the live version against a file's pairs, or the held-out ones."""
    from app.evaluating import evaluate_live
    from app.evaluation_report import answer_rows, question_rows

    with _service(project) as service:
        figures = evaluate_live(service, project.line.backbone, file)
    rows = [f"{name:24} {value}" for name, value in question_rows(figures) + answer_rows(figures)]
    click.echo(json.dumps(figures, indent=2) if as_json else "\n".join(rows))


@_command("experiments")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--test", "test_file", type=_EXISTING_FILE, help="[default: the held-out pairs]")
@_DIALOG
@click.option(
    "--seeds",
    default=3,
    type=click.IntRange(1),
    show_default=True,
    help="Random starts, for pairs.",
)
@click.option(
    "--text-model",
    default=DEFAULT_TEXT_MODEL,
    show_default=True,
    help="For the caption baselines of pairs.",
)
def experiments(project: "Project", out: Path, dialog: bool, **options: Any) -> None:
    """Run a paper's ablations and baselines into OUT."""
    from app.experiments import run_dialog_experiments, run_experiments

    with _service(project) as service:
        if dialog:
            run_dialog_experiments(service, out, options["test_file"])
        else:
            run_experiments(service, out, **options)
    click.echo(f"Wrote {click.format_filename(out / 'tables.md')}.")


@_command("export")
@click.argument("out", type=click.Path(path_type=Path))
@_FORMAT(help="[default: OUT's ending]")
@click.option("--split", is_flag=True, help="Into train, validation and test, by video.")
@click.option(
    "--status",
    "selection",
    type=click.Choice(["curated", "pending", "all"]),
    default="curated",
    help="Which pairs. [default: curated, those that a person confirmed]",
)
def export(project: "Project", out: Path, **options: Any) -> None:
    """Write the dataset, and a card that describes it. Replaces OUT."""
    from app.exporting import export_to

    written, files = export_to(project, out, **options)
    names = ", ".join(click.format_filename(out.with_name(each.name)) for each in files)
    click.echo(f"Wrote {written.summary()}: {names}.{written.left_out}")


@_command("status")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print JSON, with each video's name, state, duration, width, height and error.",
)
def status(project: "Project", as_json: bool) -> None:
    """Count the project's videos, clips and pairs."""
    from app.status import describe, status

    click.echo(json.dumps(status(project), indent=2) if as_json else describe(project))


@_command("backup")
@click.argument("out", type=_NEW_FILE)
def backup(project: "Project", out: Path) -> None:
    """Copy the project to a zip file, without cached features, its key or outside videos."""
    from app.backup import back_up

    back_up(project, out)
    click.echo(f"Backed up to {click.format_filename(out)}.")


@_command("restore", opens_project=False)
@click.argument("file", type=_EXISTING_FILE)
def restore(folder: Path, file: Path) -> None:
    """Unpack a backup into a new or empty project folder."""
    from app import backup

    backup.restore(file, folder)
    click.echo(f"Restored to {click.format_filename(folder)}.")


def main() -> None:
    # Set before the libraries are imported; the workers inherit them.
    os.environ.update(
        GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1"
    )
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli()
