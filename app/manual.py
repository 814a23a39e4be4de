"""Prints docs/commands.md, from the commands' own help and the settings' own descriptions."""

import json
from dataclasses import fields

import click

from app.cli import cli
from app.settings import Settings

_OPENING = """\
# Commands and settings

This page is made from the help, by `python -m app.manual > docs/commands.md`.

Every command takes `--project DIR` (default: `clipquiz-project` in the working folder) and makes
the project if need be. Long work shows progress on standard error. After an interruption, `add`,
`propose`, `train` and `experiments` go on from there when run again. A failure exits non-zero with
one message. All are safe while the app runs.
"""
_SETTINGS = """\
## Settings

They are in the project's `settings.toml`, and are read at start.
[Your own question types](customising.md#question-types) go at its end.

| Setting | Default | Range | Meaning |
|---|---|---|---|"""


def manual() -> str:
    lines = [_OPENING]
    for name, command in cli.commands.items():
        context = click.Context(command, info_name=name)
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        lines += [f"## `{usage}`\n", " ".join((command.help or "").split()) + "\n"]
        records = (
            each.get_help_record(context)
            for each in command.params
            if isinstance(each, click.Option) and each.name != "folder"
        )
        if options := [
            f"- `{flag}`: {' '.join(text.split())}" for flag, text in filter(None, records)
        ]:
            lines += [*options, ""]
    lines.append(_SETTINGS)
    lines += [
        f"| `{each.name}` | `{json.dumps(each.default)}` | "
        f"{' to '.join(map(str, each.metadata['limits'] or ()))} | {each.metadata['meaning']} |"
        for each in fields(Settings)
        if each.metadata
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    click.echo(manual().encode(), nl=False)
