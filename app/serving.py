"""Starting the app: the workers, the web server and the browser."""

import errno
import logging
import os
import re
import shutil
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from app.errors import AppError
from app.library import request_add
from app.project import Project
from app.worker import running_workers
from db import facts

_USUAL_PORTS = range(7860, 7880)


def serve(
    project: Project,
    paths: Sequence[Path],
    *,
    host: str,
    port: int | None,
    public_url: str,
    open_browser: bool,
    no_workers: bool = False,
) -> None:
    public_url = public_url.rstrip("/")
    if public_url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*", public_url, re.ASCII):
        raise AppError("--public-url must be like https://example.org or https://example.org/quiz.")
    with _sole_server(project), _listen(project, host, port) as listener:
        if paths:
            request_add(project, paths)
        uploading = project.scratch / f"gradio-{socket.gethostname()}-{listener.getsockname()[1]}"
        shutil.rmtree(uploading, ignore_errors=True)
        os.environ["GRADIO_TEMP_DIR"] = str(uploading)
        # Uvicorn passes these signals on after it has shut down; the workers must still be ended.
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: sys.exit())

        # They load their models while Gradio is imported.
        with nullcontext() if no_workers else running_workers(project):
            import uvicorn

            from app.web.server import create_app, prepare_summaries

            near = (
                "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            )
            local = f"http://{near}:{listener.getsockname()[1]}{urlsplit(public_url).path}"
            app = create_app(project, public_url or local)
            threading.Thread(target=prepare_summaries, args=(project,), daemon=True).start()
            link = f"{local}/sign-in?key={project.owner_key}"
            print(f"ClipQuiz is serving {project.folder}. Press Ctrl-C to stop.", file=sys.stderr)
            print(f"Sign in at {link}", flush=True)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
            server = uvicorn.Server(
                uvicorn.Config(
                    app, log_level="error", timeout_keep_alive=75, timeout_graceful_shutdown=1
                )
            )
            # Open pages hold connections, and cutting them off at the end is no error.
            logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
            server.run(sockets=[listener])


def _sole_server(project: Project) -> AbstractContextManager[object]:
    if project.db.is_shared:
        return nullcontext()
    try:
        return FileLock(project.folder / "server.lock").acquire(blocking=False)
    except Timeout as error:
        raise AppError(f"ClipQuiz is already serving {project.folder}.") from error


def _listen(project: Project, host: str, port: int | None) -> socket.socket:
    """Prefer the project's last port: a browser keeps unsaved verdicts by address."""
    with project.db.write() as connection:
        last = facts.get(connection, "port")
        for choice in [port] if port is not None else filter(None, [last, *_USUAL_PORTS]):
            try:
                family = socket.AF_INET6 if ":" in host else socket.AF_INET
                listener = socket.create_server((host, choice), family=family, backlog=1024)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise AppError(
                        f"Cannot listen on {host}, port {choice}: {error.strerror}."
                    ) from error
            else:
                # Accepted connections inherit this. Without it, small replies wait 40 ms.
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                facts.put(connection, "port", listener.getsockname()[1])
                return listener
    raise AppError(f"Port {port or _USUAL_PORTS[0]} is in use. Choose another with --port.")
