"""Pages that need no Gradio. Their templates escape every value."""

from pathlib import Path
from typing import Annotated, Any

import jinja2
from fastapi import Query
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response

from app.web.navigation import pages_for

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
After = Annotated[int, Query(ge=0, lt=2**63)]  # the id at which a list goes on


def render(request: HTTPConnection, template: str, status: int = 200, **values: Any) -> Response:
    shared = {"root": request.scope["root_path"], "pages": pages_for(request.state.role)}
    text = _TEMPLATES.get_template(template).render(**shared, **values)
    return HTMLResponse(text, status, {"Cache-Control": "no-store"})


def notice(request: HTTPConnection, title: str, text: str, status: int) -> Response:
    return render(request, "notice.html", status, title=title, text=text)


def go_to(request: HTTPConnection, path: str) -> Response:
    return RedirectResponse(request.scope["root_path"] + path, 303)
