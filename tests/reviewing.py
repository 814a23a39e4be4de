"""A scripted reviewer, who works through the real routes."""

import time
import uuid

from fastapi.testclient import TestClient

from app.web.server import create_app


def signed_in_client(project):
    client = TestClient(create_app(project))
    client.get(f"/sign-in?key={project.owner_key}", follow_redirects=False)
    return client


def lease(client, seat="seat", want=1, **more):
    response = client.post("/api/leases", json={"seat": seat, "want": want, **more})
    response.raise_for_status()
    return response.json()


def next_clip(client, seat="seat"):
    return next(iter(lease(client, seat)["clips"]), None)


def event(clip, action, pair=None, **more):
    on_pair = {"pair": pair["id"]} if pair else {}
    return {"id": uuid.uuid4().hex, "clip": clip["id"], "action": action, **on_pair, **more}


def edit(clip, pair, **changes):
    return event(clip, "edit", pair, content=pair["content"] | changes)


def send(client, *events):
    """Return the refusals."""
    response = client.post("/api/events", json=list(events))
    response.raise_for_status()
    return response.json()["refused"]


def review_in_house_style(client, clips=None):
    """Accept every pair but those on weather, which this project wants answered its own way."""
    done = 0
    while done != clips and (clip := next_clip(client)):
        done += 1
        for pair in clip["pairs"]:
            if "weather" in pair["content"]["question"]:
                assert not send(client, edit(clip, pair, answer="orange"))
            else:
                assert not send(client, event(clip, "accept", pair))
    lease(client, want=0)


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result
