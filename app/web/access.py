"""Who may ask for what. One check stands before every route, those of mounted apps included."""

import hashlib
import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.project import Project

SIGN_IN_PATH = "/sign-in"
_SIGN_IN_DAYS = 90

# Gradio also offers routes that read files and relay addresses. The pages need only these.
_GRADIO_PAGE = r"|config|theme\.css|manifest\.json|(assets|static|svelte)/.+"
_GRADIO_EVENTS = r"gradio_api/(queue/(join|data)|heartbeat/\w+|upload|upload_progress|cancel)"
_MOUNTED = re.compile(
    rf"/review/({_GRADIO_PAGE})|/owner/({_GRADIO_PAGE}|(fine-tune|evaluation|export)/?|{_GRADIO_EVENTS})"
)
_HEADERS = {
    # Holds the browser to "nothing leaves the machine", whatever a library's script may try.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SIGNED_OUT = """<!doctype html><html lang="en"><title>ClipQuiz</title>
<meta name="color-scheme" content="light dark">
<body style="font: 18px/1.5 system-ui; margin: 20vh auto; max-width: 30em">
<h1>Sign in to ClipQuiz</h1><p>Open the link that <code>clipquiz serve</code> printed in the
terminal. It ends in a key for this project.</p>"""


class OwnerSignIn:
    def __init__(self, project: Project) -> None:
        self._key = project.owner_key.encode()
        self._cookie_name = f"clipquiz-{project.id}"  # browsers share cookies between ports
        self._cookie_value = hashlib.sha256(b"cookie:" + self._key).hexdigest()

    def accepts_key(self, key: str) -> bool:
        return hmac.compare_digest(key.encode(), self._key)

    def remember(self, response: Response) -> None:
        response.set_cookie(
            self._cookie_name, self._cookie_value, max_age=_SIGN_IN_DAYS * 86_400, httponly=True
        )

    def recognises(self, request: HTTPConnection) -> bool:
        cookie = request.cookies.get(self._cookie_name, "")
        return hmac.compare_digest(cookie.encode(), self._cookie_value.encode())


def signed_out() -> Response:
    return HTMLResponse(_SIGNED_OUT, 401)


class Guard:
    def __init__(self, app: ASGIApp, sign_in: OwnerSignIn) -> None:
        self._app = app
        self._sign_in = sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        responder = self._refusal(HTTPConnection(scope)) or self._app
        return await responder(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        # A page on another port of this machine is the same "site", and is sent our cookie.
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != request.headers.get("host")
        embedded = (
            request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
        if foreign or embedded:
            return Response("Other sites may not use ClipQuiz.", 403)
        if path != SIGN_IN_PATH and not self._sign_in.recognises(request):
            return signed_out()
        if path.startswith(("/review/", "/owner/")) and not _MOUNTED.fullmatch(path):
            return Response(status_code=404)
        return None
