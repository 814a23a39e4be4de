import re
import stat
import sys
import time

import pytest
from fastapi.testclient import TestClient
from starlette.routing import Mount

from app.web.access import ROLES, role_needed
from app.web.server import create_app
from db import reviewers
from tests.reviewing import event, join, make_link, next_clip, send, signed_in_client

# Every route of our own, with the least role that may use it. A new route must be listed.
OWN_ROUTES = {
    "nobody": "/sign-in /join/1 /favicon.ico",
    "reviewer": "/ /guidelines /ui/1 /api/me /api/leases /api/events /api/finish /clips/1/video "
    "/clips/1/filmstrip",
    "adjudicator": "/adjudicate/",
    "owner": "/export /workers.csv /preview /dataset/",
}


def every_route(routes, prefix=""):
    for route in routes:
        if isinstance(route, Mount):
            yield from every_route(route.routes, prefix + route.path)
            if not route.routes:
                yield "GET", f"{prefix}{route.path}/1"
        elif inner := getattr(route, "original_router", None):
            yield from every_route(inner.routes, prefix)
        else:
            for method in (getattr(route, "methods", None) or {"GET"}) - {"HEAD", "OPTIONS"}:
                yield method, prefix + re.sub(r"\{[^}]+\}", "1", route.path)


def test_every_route_as_each_role_and_as_nobody(empty_project):
    owner = signed_in_client(empty_project)
    browsers = {"nobody": TestClient(owner.app), "owner": owner} | {
        role: join(owner, make_link(empty_project, "invite", role), role)
        for role in ("reviewer", "adjudicator")
    }
    routes = sorted(set(every_route(owner.app.routes)))
    mounted = {path for _, path in routes if path.startswith(("/review/", "/owner/"))}
    listed = {path: role for role, paths in OWN_ROUTES.items() for path in paths.split()}
    assert {path for _, path in routes} - mounted == listed.keys() and len(mounted) > 80

    for method, path in routes:
        needed = listed.get(path) or role_needed(path)
        assert needed == role_needed(path), f"{path} has no rule, or not the listed one"
        assert needed in ("owner", None) or not path.startswith("/owner/")
        assert needed is None or not path.startswith("/review/gradio_api")
        for role, browser in browsers.items():
            allowed = needed is not None and ROLES.index(role) >= ROLES.index(needed)
            if allowed and ("gradio_api" in path or needed == "nobody"):
                continue  # streams that never end, and secrets that have tests of their own
            status = browser.request(method, path, follow_redirects=False).status_code
            refusal = 401 if role == "nobody" else 403 if needed else 404
            assert status not in (401, 403) if allowed else status == refusal, (role, path)


def test_reviewers_reach_only_the_clips_that_they_were_given(project, client):
    worker = join(client, make_link(project), "w1")
    own, other = next_clip(worker), next_clip(client)
    for name in ("video", "filmstrip"):
        assert [worker.get(clip[name]).status_code for clip in (own, other)] == [200, 404]
    worker.post("/api/leases", json={"seat": "seat", "holding": [other["id"]]})
    assert worker.get(other["video"]).status_code == 404
    tries = [event(other, "accept", other["pairs"][0]), event(other, "flag")]
    tries.append(event(own, "mark", own["pairs"][0], mark="gold"))
    assert len(send(worker, *tries)) == 3
    assert worker.post("/api/events", content=b" " * 5_000_000).status_code == 413


def test_a_worker_id_binds_to_one_browser_until_the_owner_resets_it(empty_project):
    owner, secret = signed_in_client(empty_project), make_link(empty_project)
    page = TestClient(owner.app).get(f"/join/{secret}?PROLIFIC_PID=abc")
    assert "I agree" in page.text and "set-cookie" not in page.headers
    first = join(owner, secret, "abc")
    with pytest.raises(RuntimeError, match="in use in another browser"):
        join(owner, secret, " ABC ")
    assert first.get(f"/join/{secret}?PROLIFIC_PID=other").status_code == 409

    me = first.get("/api/me").json()
    assert TestClient(create_app(empty_project), cookies=first.cookies).get("/api/me").json() == me
    with empty_project.db.write() as connection:
        reviewers.change(connection, me["id"], token_hash=None)
    assert join(owner, secret, "abc").get("/api/me").json() == me
    assert first.get("/api/me").status_code == 401


def test_a_worker_id_never_gives_more_than_a_reviewers_rights(empty_project):
    owner, secret = signed_in_client(empty_project), make_link(empty_project)
    judge = join(owner, make_link(empty_project, "invite", "adjudicator"), "ada")
    with empty_project.db.write() as connection:
        reviewers.change(connection, judge.get("/api/me").json()["id"], token_hash=None)
    for name in ("ada", "owner", "preview"):
        worker = join(owner, secret, name)
        assert worker.get("/api/me", headers={"ClipQuiz-Preview": "1"}).json()["via"] == "study"
        assert worker.get("/adjudicate/").status_code == 403
    with pytest.raises(RuntimeError, match="that name already"):
        join(owner, make_link(empty_project, "invite", "reviewer"), "ada")


@pytest.mark.parametrize(
    ("change", "name", "cause"),
    [
        ({"revoked": True}, "b", "been withdrawn"),
        ({"expires_at": time.time()}, "b", "has expired"),
        ({"cap": 1}, "b", "places have been taken"),
        ({}, "{{%PROLIFIC_PID%}}", "lacks your participant id"),
        ({}, "x" * 101, "up to 100"),
    ],
)
def test_a_link_that_cannot_be_used_says_why(empty_project, change, name, cause):
    owner, secret = signed_in_client(empty_project), make_link(empty_project)
    earlier = join(owner, secret, "a")
    with empty_project.db.write() as connection:
        reviewers.change_link(connection, 1, role="reviewer", **change)
    assert cause in TestClient(owner.app).get(f"/join/{secret}", params={"PROLIFIC_PID": name}).text
    with pytest.raises(RuntimeError, match=cause):
        join(owner, secret, name)
    assert earlier.get("/api/me").status_code == 200


def test_guessing_is_slowed_and_those_signed_in_go_on(empty_project):
    owner = signed_in_client(empty_project)
    stranger = TestClient(owner.app)
    guesses = [stranger.get(path).status_code for path in ["/sign-in?key=wröng", "/join/x"] * 6]
    assert guesses == [401] * 10 + [429] * 2
    assert stranger.get(f"/sign-in?key={empty_project.owner_key}").status_code == 429
    assert owner.get("/export").status_code == 200


def test_behind_https_the_cookie_is_secure_and_keeps_to_the_prefix(empty_project):
    app = create_app(empty_project, "https://example.org/quiz")
    for path in ("/quiz/sign-in", "/sign-in"):  # the proxy may strip the prefix
        reply = TestClient(app).get(f"{path}?key={empty_project.owner_key}", follow_redirects=False)
        assert reply.headers["location"] == "/quiz/"
        assert re.search("Path=/quiz;.*Secure", reply.headers["set-cookie"])


def test_the_link_signs_in_for_good_and_leaves_the_address_bar(empty_project):
    first = TestClient(create_app(empty_project))
    reply = first.get(f"/sign-in?key={empty_project.owner_key}", follow_redirects=False)
    assert reply.headers["location"] == "/"
    assert re.search("httponly.*samesite=lax", reply.headers["set-cookie"].lower())
    restarted = TestClient(create_app(empty_project), cookies=first.cookies)
    assert restarted.get("/export").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://testserver:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "video"},
    ],
)
def test_other_sites_cannot_act_for_the_owner(empty_project, headers):
    client = signed_in_client(empty_project)
    assert client.post("/api/leases", json={"seat": "a"}, headers=headers).status_code == 403
    own = {"Origin": "http://testserver"}
    assert client.post("/api/leases", json={"seat": "a"}, headers=own).status_code == 200


def test_gradios_file_and_monitoring_routes_are_closed(empty_project):
    client = signed_in_client(empty_project)
    for mount in ("review", "owner"):
        for path in (f"gradio_api/file={empty_project.db.path}", "monitoring", "gradio_api/info"):
            assert client.get(f"/{mount}/{path}").status_code == 404
    assert client.post("/review/gradio_api/upload").status_code == 404


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_the_owner_can_read_the_key(empty_project):
    assert len(empty_project.owner_key) > 40
    assert stat.S_IMODE((empty_project.folder / "owner.key").stat().st_mode) == 0o600
