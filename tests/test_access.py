import re
import stat
import sys

import pytest
from fastapi.testclient import TestClient

from app.web.server import create_app
from tests.reviewing import signed_in_client

ROUTES = [
    "/",
    "/api/leases",
    "/api/events",
    "/clips/1/video",
    "/clips/1/filmstrip",
    "/export",
    "/ui/review.js",
    "/review/",
    "/review/config",
    "/owner/",
    "/owner/evaluation",
    "/owner/config",
    "/owner/gradio_api/upload",
    "/owner/gradio_api/queue/join",
    "/a-route-added-later",
]


def test_nothing_answers_without_the_key(empty_project):
    stranger = TestClient(create_app(empty_project))
    assert stranger.get("/sign-in?key=wröng").status_code == 401
    for path in ROUTES:
        assert stranger.get(path).status_code == stranger.post(path).status_code == 401, path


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
