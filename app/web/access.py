"""Who may ask for what. One check stands before every route, those of mounted apps included."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.identity import Identities
from app.web.plain_pages import notice

ROLES = ("nobody", "reviewer", "adjudicator", "owner")  # each may do all that those before it may

# Gradio also offers routes that read files and relay addresses. The pages need only these.
_GRADIO_PAGE = r"|config|theme\.css|manifest\.json|(assets|static|svelte)/.+"
_GRADIO_EVENTS = r"gradio_api/(queue/(join|data)|heartbeat/\w+|upload|upload_progress|cancel)"
_OWNER_PAGES = r"(fine-tune|evaluation|export|campaign|dashboard)"
# A path that matches none of these does not exist, for anyone.
_RULES = {
    "nobody": r"/sign-in|/join/[^/]+|/ui/(shared|plain)\.css|/favicon\.ico",
    "reviewer": (
        rf"/|/guidelines|/ui/[\w.-]+|/review/({_GRADIO_PAGE})|/api/(me|leases|events|finish)"
        r"|/clips/\d+/(video|filmstrip)"  # and then only for their own clips
    ),
    "adjudicator": r"/adjudicate/",
    "owner": (
        rf"/export|/workers\.csv|/preview|/dataset/"
        rf"|/owner/({_GRADIO_PAGE}|{_OWNER_PAGES}|{_GRADIO_EVENTS})"
    ),
}
_NEEDED = {role: re.compile(paths) for role, paths in _RULES.items()}
_LARGEST_MESSAGE = 4_000_000  # bytes, from anyone but the owner, who uploads videos
_HEADERS = {
    # Holds the browser to "nothing leaves the machine", whatever a library's script may try.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def role_needed(path: str) -> str | None:
    if ".." in path.split("/"):
        return None
    return next((role for role, paths in _NEEDED.items() if paths.fullmatch(path)), None)


def signed_out(request: HTTPConnection) -> Response:
    text = (
        "Open the link that you were given. If this is your project, it is the link that "
        "clipquiz serve printed in the terminal."
    )
    return notice(request, "Sign in to ClipQuiz", text, 401)


class Guard:
    def __init__(self, app: ASGIApp, identities: Identities, public_url: str) -> None:
        self._app, self._identities = app, identities
        self._public = urlsplit(public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        # Some proxies take their prefix off the path, and some leave it on.
        prefix = scope["root_path"] = self._public.path
        path = scope["path"]
        if path == prefix or path.startswith(f"{prefix}/"):
            path = path.removeprefix(prefix) or "/"
        scope["path"] = prefix + path
        responder = self._refusal(HTTPConnection(scope), path) or self._app
        return await responder(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, path: str) -> Response | None:
        if self._is_foreign(request):
            return Response("Other sites may not use ClipQuiz.", 403)
        reviewer, role = self._identities.identify(request)
        request.state.reviewer, request.state.role = reviewer, role
        needed = role_needed(path)
        if needed != "nobody" and role == "nobody":
            return signed_out(request)
        if needed is None:
            return Response(status_code=404)
        if ROLES.index(role) < ROLES.index(needed):
            return notice(request, "Not for your role", f"This page is for the {needed}.", 403)
        unbounded = "transfer-encoding" in request.headers
        large = int(request.headers.get("content-length", 0)) > _LARGEST_MESSAGE
        return Response(status_code=413) if role != "owner" and (unbounded or large) else None

    def _is_foreign(self, request: HTTPConnection) -> bool:
        # A page on another port of this machine is the same "site", and is sent our cookie.
        origin = request.headers.get("origin")
        ours = (request.headers.get("host"), self._public.netloc or None)
        return (origin is not None and origin.partition("://")[2] not in ours) or (
            request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
