"""The ways in: the owner's key, an invite, a study link, and the owner's preview of a study."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from app import joining
from app.errors import AppError
from app.project import Project
from app.web.access import signed_out
from app.web.identity import Identities
from app.web.plain_pages import go_to, notice, render
from db import campaign, reviewers
from db.database import Record

_WRONG_GUESSES = RateLimitItemPerMinute(10)  # from one address


def sign_in_routes(project: Project, identities: Identities) -> APIRouter:
    router, guesses = APIRouter(), MovingWindowRateLimiter(MemoryStorage())

    def refusal(request: Request, *, right: bool) -> Response | None:
        """Past the limit even a right secret must wait, or the limit would slow no one."""
        address = request.client.host if request.client else ""
        if not guesses.test(_WRONG_GUESSES, address):
            return notice(request, "Too many attempts", "Wait a minute, then try again.", 429)
        if not right:
            guesses.hit(_WRONG_GUESSES, address)
        return None if right else signed_out(request)

    def welcome(request: Request, link: Record | None, name: str, problem: str = "") -> Response:
        with project.db.read() as connection:
            setup = campaign.get(connection)
        asks_name = link is not None and link.via == "invite"
        values = {"name": name, "asks_name": asks_name, "problem": problem, "campaign": setup}
        return render(
            request, "welcome.html", 409 if problem else 200, preview=link is None, **values
        )

    def signed_in_already(request: Request, link: Record, name: str) -> Response | None:
        """A browser holds one identity, and a link must not make it lose that."""
        reviewer = request.state.reviewer
        if reviewer is None:
            return None
        if reviewer.role == "owner":
            return go_to(request, "/preview")
        if link.via == reviewer.via == "study" and name.lower() in ("", reviewer.name.lower()):
            return go_to(request, "/")
        if link.via == reviewer.via == "invite" and link.role == reviewer.role:
            return go_to(request, "/")
        text = "This browser is signed in to this project as someone else. Use another browser."
        return notice(request, "Already signed in", text, 409)

    @router.get("/sign-in")
    def by_key(request: Request, key: str = "") -> Response:
        right = hmac.compare_digest(key.encode(), project.owner_key.encode())
        if refused := refusal(request, right=right):
            return refused
        response = go_to(request, "/")
        identities.remember(request, response, identities.owner_token)
        return response

    @router.get("/join/{secret}")
    def look_at_link(request: Request, secret: str) -> Response:
        """Changes nothing, as chat programs and scanners open links too."""
        with project.db.read() as connection:
            link = reviewers.link_by_secret(connection, secret)
            if (refused := refusal(request, right=link is not None)) or link is None:
                return refused or signed_out(request)
            parameter = campaign.get(connection).worker_parameter
            name = request.query_params.get(parameter, "").strip() if link.via == "study" else ""
            if already := signed_in_already(request, link, name):
                return already
            try:
                if link.via == "study":
                    joining.check_name(link, name)
                # Who an invite is for is not known yet, and they may be coming back.
                if link.via == "study" or not link.joined:
                    joining.check_room(connection, link, name)
            except AppError as error:
                return notice(request, "You cannot join by this link", str(error), 409)
        return welcome(request, link, name)

    @router.post("/join/{secret}")
    def join(request: Request, secret: str, name: Annotated[str, Form()] = "") -> Response:
        name = name.strip()
        with project.db.write() as connection:
            link = reviewers.link_by_secret(connection, secret)
            if (refused := refusal(request, right=link is not None)) or link is None:
                return refused or signed_out(request)
            if already := signed_in_already(request, link, name):
                return already
            try:
                token = joining.join(connection, link, name)
            except AppError as error:
                return welcome(request, link, name, str(error))
        response = go_to(request, "/")
        identities.remember(request, response, token)
        return response

    @router.get("/preview")
    def preview(request: Request) -> Response:
        return welcome(request, None, "")

    @router.post("/preview")
    def start_preview(request: Request) -> Response:
        with project.db.write() as connection:
            campaign.change(connection)
            reviewers.restart_preview(connection)
        return go_to(request, "/review/?preview")

    @router.get("/guidelines")
    def guidelines(request: Request) -> Response:
        with project.db.read() as connection:
            return notice(request, "Guidelines", campaign.get(connection).guidelines, 200)

    return router
