"""File formats for pairs and dialogs, one module each.

A module's `fits` says whether a file's first row is of that format. `read` turns rows into native
records, each with its place in the file. `write` turns native records into a file.
`HOLDS` says of what, if not of pairs alone. `NEEDS_CHOICES`, `NEEDS_WHOLE_VIDEOS` and
`SHORTENS_NAMES` say how the records must be prepared for it.
"""

from importlib import import_module
from types import ModuleType

# The first that fits a file is taken, so the most general come last.
_MODULES = {
    "avsd": "avsd",
    "activitynet": "activitynet",
    "tvqa": "tvqa",
    "nextqa": "nextqa",
    "msvd": "msvd",
    "llava": "llava",
    "videofolder": "videofolder",
    "json": "json_array",
    "jsonl": "json_lines",
    "csv": "csv_table",
    "xlsx": "xlsx_table",
}
NAMES = tuple(_MODULES)


def module(name: str) -> ModuleType:
    return import_module(f"app.formats.{_MODULES[name]}")


def holds(name: str) -> tuple[str, ...]:
    return getattr(module(name), "HOLDS", ("pairs",))
