"""Who a browser is. Its cookie outlasts the server."""

import hmac

from starlette.requests import HTTPConnection
from starlette.responses import Response

from app.joining import token_hash
from app.project import Project
from db import reviewers
from db.database import Record
from db.schema import OWNER_ID, PREVIEW_ID

_SIGN_IN_DAYS = 90


class Identities:
    def __init__(self, project: Project, public_url: str) -> None:
        self._project = project
        self._behind_https = public_url.startswith("https:")
        self._cookie_name = f"clipquiz-{project.id}"  # browsers share cookies between ports
        self.owner_token = token_hash(f"cookie:{project.owner_key}")

    def identify(self, request: HTTPConnection) -> tuple[Record | None, str]:
        """Return the reviewer, and the role whose rights they have."""
        if not (token := request.cookies.get(self._cookie_name)):
            return None, "nobody"
        with self._project.db.read() as connection:
            if hmac.compare_digest(token.encode(), self.owner_token.encode()):
                previewing = "clipquiz-preview" in request.headers
                reviewer: Record | None = reviewers.get(
                    connection, PREVIEW_ID if previewing else OWNER_ID
                )
            else:
                reviewer = reviewers.by_token(connection, token_hash(token))
        if reviewer is None:
            return None, "nobody"
        return reviewer, "reviewer" if reviewer.excluded else reviewer.role

    def remember(self, request: HTTPConnection, response: Response, token: str) -> None:
        direct = request.url.hostname in ("127.0.0.1", "localhost") and request.url.scheme == "http"
        response.set_cookie(
            self._cookie_name,
            token,
            max_age=_SIGN_IN_DAYS * 86_400,
            path=request.scope["root_path"] or "/",
            httponly=True,
            secure=self._behind_https and not direct,
        )
