"""Doing a job's steps on a Ray cluster, whose machines all see the project and its videos."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from app.errors import USER_ERRORS, AppError, explain
from app.project import Project

_RETRIES = 3  # of a step whose worker died


def spread(
    project: Project,
    step: Callable[..., Any],
    arguments: Iterable[tuple[Any, ...]],
    *,
    runs_models: bool = False,
) -> Iterator[Any]:
    """Yield `step(project, *each)` for each of the arguments, as they finish, in any order.

    A step may run twice, and must then change nothing more.
    """
    ray = _connected(project)
    resources = ray.cluster_resources()
    needs = {"num_cpus": min(2, resources.get("CPU", 1)) if runs_models else 1}
    if runs_models and project.settings.use_gpu and resources.get("GPU"):
        needs["num_gpus"] = 1
    # With no limit on its calls, a worker keeps its models loaded.
    remote = ray.remote(max_retries=_RETRIES, max_calls=0, **needs)(_run)
    width, waiting = 2 * int(resources.get("CPU", 1)), iter(arguments)
    running: list[Any] = []
    try:
        while running := running + [
            remote.remote(project.folder, step, each)
            for each in itertools.islice(waiting, width - len(running))
        ]:
            (done,), running = ray.wait(running)
            if isinstance(result := ray.get(done), AppError):
                raise result
            yield result
    except ray.exceptions.RayError as error:
        raise AppError(f"The Ray cluster failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        for each in running:
            ray.cancel(each)


def _connected(project: Project) -> Any:
    try:
        import ray
    except ImportError as error:
        raise AppError("ray_address needs an extra: pip install 'clipquiz[ray]'.") from error
    address = project.settings.ray_address
    try:
        ray.init(
            address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR
        )
    except ConnectionError as error:
        raise AppError(f"No Ray cluster answers at {address}.") from error
    machines = {node["NodeManagerHostname"] for node in ray.nodes() if node["Alive"]}
    if len(machines) > 1 and not project.db.is_shared:
        raise AppError("Several machines cannot share SQLite safely. Set database_url first.")
    return ray


def _run(folder: Path, step: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        if not (folder / "settings.toml").exists():
            raise AppError(f"A machine of the cluster cannot see {folder}.")
        return step(_project(folder, (folder / "settings.toml").read_bytes()), *arguments)
    except USER_ERRORS as error:
        return AppError(explain(error))


@cache
def _project(folder: Path, settings: bytes) -> Project:
    return Project(folder)
