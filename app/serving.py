"""Starting the app: the workers, the web server and the browser."""

import logging
import os
import shutil
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.errors import AppError
from app.library import request_add
from app.project import Project
from app.worker import running_workers
from db import facts

HOST = "127.0.0.1"
_USUAL_PORTS = range(7860, 7880)


def serve(project: Project, paths: Sequence[Path], *, port: int | None, open_browser: bool) -> None:
    try:
        lock = FileLock(project.folder / "server.lock").acquire(blocking=False)
    except Timeout as error:
        raise AppError(f"ClipQuiz is already serving {project.folder}.") from error
    with lock, _listen(project, port) as listener:
        if paths:
            request_add(project, paths)
        uploading = project.scratch / "gradio"
        shutil.rmtree(uploading, ignore_errors=True)
        os.environ["GRADIO_TEMP_DIR"] = str(uploading)
        # Uvicorn passes these signals on after it has shut down; the workers must still be ended.
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: sys.exit())

        with running_workers(project):  # they load their models while Gradio is imported
            import uvicorn

            from app.web.server import create_app

            app = create_app(project)
            link = f"http://{HOST}:{listener.getsockname()[1]}/sign-in?key={project.owner_key}"
            print(f"ClipQuiz is serving {project.folder}. Press Ctrl-C to stop.", file=sys.stderr)
            print(f"Sign in at {link}", flush=True)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
            server = uvicorn.Server(
                uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)
            )
            # Open pages hold connections, and cutting them off at the end is no error.
            logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
            server.run(sockets=[listener])


def _listen(project: Project, port: int | None) -> socket.socket:
    """Prefer the project's last port: a browser keeps unsaved verdicts by address."""
    with project.db.write() as connection:
        last = facts.get(connection, "port")
        for choice in [port] if port is not None else filter(None, [last, *_USUAL_PORTS]):
            with suppress(OSError):
                listener = socket.create_server((HOST, choice), backlog=1024)
                # Accepted connections inherit this. Without it, small replies wait 40 ms.
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                facts.put(connection, "port", listener.getsockname()[1])
                return listener
    raise AppError(f"Port {port or _USUAL_PORTS[0]} is in use. Choose another with --port.")
