"""What the pages share: the theme, the header, and safe ways to show text."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import gradio as gr

from app.errors import USER_ERRORS, explain
from app.project import Project
from app.web.activity import Activity
from app.web.navigation import pages_for
from db import clips
from gpn.options import BACKBONES, Traits

STATIC = Path(__file__).parent / "static"
THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
)
REFRESH_SECONDS = 1.5
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def head(stylesheet: Path) -> str:
    sheets = "".join(
        f'<link rel="stylesheet" href="../ui/{name}">' for name in ("shared.css", stylesheet.name)
    )
    return f'{sheets}<script type="module" src="../ui/theme.js"></script>'


def header(current: str, extra: str = "", roles: Sequence[str] = ("owner",)) -> str:
    """With several roles, the page's script shows the one that applies."""
    links = "".join(
        f'<nav data-role="{role}"{" hidden" * (len(roles) > 1)}>'
        + "".join(
            f'<a href="../{address}"{" aria-current=page" * (name == current)}'
            f"{' target=_blank' * (name == 'Guidelines')}>{name}</a>"
            for name, address in pages_for(role).items()
        )
        + "</nav>"
        for role in roles
    )
    return (
        f'<header class="cq-header"><b>ClipQuiz</b>{links}{extra}'
        '<button data-switch-theme title="Switch between light and dark">◐ Theme</button></header>'
    )


def markup(content: str = "") -> gr.HTML:
    """A block of HTML in which every piece of users' text has been through `escape`."""
    return gr.HTML(content, apply_default_css=False, elem_classes="cq")


def backbone_choice(project: Project, among: Mapping[str, Traits] = BACKBONES) -> gr.Radio:
    choices = [(traits.summary, name) for name, traits in among.items()]

    def in_use() -> str:
        with project.db.read() as connection:
            dialogs_only = clips.wanted_kinds(connection) == ["dialogs"]
        return project.line_for(dialog=dialogs_only and among is not BACKBONES).backbone

    return gr.Radio(choices, value=in_use, label="Network")


def escape(text: object) -> str:
    # Gradio's templates give meaning to ${...} and {{...}}.
    return html.escape(str(text)).replace("$", "&#36;").replace("{", "&#123;")


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def progress(activities: Iterable[Activity]) -> str:
    return "".join(
        f'<div class="activity {each.state}" role="status">{escape(each.text)}'
        + ("" if each.fraction is None else f'<progress value="{each.fraction:.3f}"></progress>')
        + "</div>"
        for each in activities
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f"<table><thead>{line(headings, 'th')}</thead><tbody>{body}</tbody></table>"


def explained(handler: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Show a failure that is meant for the user as a message on the page."""

    @wraps(handler)
    def run(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return handler(*args, **kwargs)
        except USER_ERRORS as error:
            raise gr.Error(escape(explain(error)), print_exception=False) from error

    return run
