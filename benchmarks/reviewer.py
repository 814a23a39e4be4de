"""The requests of the review screen, for scripted reviewers."""

import uuid
from typing import Any

from fastapi.testclient import TestClient

from app.project import Project
from app.web.server import create_app

Json = dict[str, Any]


def signed_in_client(project: Project) -> TestClient:
    client = TestClient(create_app(project))
    client.get(f"/sign-in?key={project.owner_key}", follow_redirects=False)
    return client


def join(client: TestClient, secret: str, name: str) -> TestClient:
    """Return another browser, signed in to the same app by a link."""
    other = TestClient(client.app)
    reply = other.post(f"/join/{secret}", data={"name": name}, follow_redirects=False)
    if reply.status_code != 303:
        raise RuntimeError(reply.text)
    return other


def lease(client: TestClient, seat: str = "seat", want: int = 1, **more: Any) -> Json:
    response = client.post("/api/leases", json={"seat": seat, "want": want, **more})
    response.raise_for_status()
    return response.json()


def next_clip(client: TestClient, seat: str = "seat") -> Json | None:
    return next(iter(lease(client, seat)["clips"]), None)


def event(clip: Json, action: str, pair: Json | None = None, **more: Any) -> Json:
    on_pair = {"pair": pair["id"]} if pair else {}
    return {"id": uuid.uuid4().hex, "clip": clip["id"], "action": action, **on_pair, **more}


def edit(clip: Json, pair: Json, **changes: Any) -> Json:
    return event(clip, "edit", pair, content=pair["content"] | changes)


def send(client: TestClient, *events: Json) -> dict[str, str]:
    """Return the refusals."""
    response = client.post("/api/events", json=list(events))
    response.raise_for_status()
    return response.json()["refused"]
