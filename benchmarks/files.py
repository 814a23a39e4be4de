"""Import and export through the command line, its start included."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.exporting import ENDINGS
from app.formats import json_lines
from benchmarks.harness import CLIPQUIZ, seconds


def run(pairs: int, names: Sequence[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:

        def timed(project: str, *arguments: str) -> float:
            command = [CLIPQUIZ, *arguments, "--project", project]
            return round(
                seconds(
                    lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)
                ),
                2,
            )

        made_up = (
            {
                "video": f"{n // 10}.mp4",
                "question": f"What is person {n} holding?",
                "answer": f"cup{n % 999}",
            }
            for n in range(pairs)
        )
        json_lines.write(made_up, Path(folder, "first.jsonl"))
        timed("first", "import", "first.jsonl")
        figures = {}
        for name in names:
            file = f"{name}{ENDINGS.get(name, '.json')}"
            figures[name] = {
                "export_s": timed("first", "export", file, "--format", name, "--status", "all"),
                "import_s": timed(name, "import", file.replace("activitynet", "activitynet_q")),
            }
        return figures
