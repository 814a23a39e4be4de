"""The web app: plain routes for reviewing and downloads, and two Gradio mounts for the pages."""

import sys
import warnings
from pathlib import Path

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import DatabaseError

from app.campaign_report import Report
from app.errors import explain
from app.project import Project
from app.status import totals
from app.web import (
    campaign_page,
    dashboard_page,
    evaluation_page,
    export_page,
    review_page,
    training_page,
    videos_page,
)
from app.web.access import Guard
from app.web.dataset_routes import dataset_routes
from app.web.dispute_routes import dispute_routes
from app.web.file_routes import file_routes
from app.web.identity import Identities
from app.web.layout import STATIC, THEME, head
from app.web.plain_pages import go_to
from app.web.review_routes import review_routes
from app.web.sign_in_routes import sign_in_routes
from db import clips, jobs

MAX_UPLOAD = "20gb"


def create_app(project: Project, address: str = "") -> FastAPI:
    """`address` is where other people reach it, with any path prefix and no final slash."""
    app = FastAPI(openapi_url=None)
    identities = Identities(project, address)
    app.add_middleware(Guard, identities=identities, public_url=address)

    @app.get("/")
    def home(request: Request) -> Response:
        with project.db.read() as connection:
            adding = jobs.unfinished(connection, "add")
        has_videos = adding or project.summaries.get(clips.counts)["total"]
        return go_to(
            request, "/review/" if has_videos or request.state.role != "owner" else "/owner/"
        )

    @app.exception_handler(DatabaseError)
    def cannot_store(request: Request, error: DatabaseError) -> Response:
        print(explain(error), file=sys.stderr)
        return PlainTextResponse(explain(error), 503)

    @app.get("/favicon.ico")
    def icon() -> Response:
        return FileResponse(STATIC / "icon.svg")

    app.include_router(review_routes(project))
    app.include_router(file_routes(project))
    app.include_router(sign_in_routes(project, identities))
    app.include_router(dispute_routes(project))
    app.include_router(dataset_routes(project))
    app.mount("/ui", StaticFiles(directory=STATIC))
    _mount(app, "/review", review_page.build(project), STATIC / "review.css")
    _mount(app, "/owner", _owner_pages(project, address), STATIC / "owner.css")
    return app


def prepare_summaries(project: Project) -> None:
    """In a large project they take seconds, which the first visitor should not wait for."""
    for query in (clips.counts, totals, Report.of):
        project.summaries.get(query)


def _owner_pages(project: Project, address: str) -> gr.Blocks:
    with gr.Blocks(title="ClipQuiz", analytics_enabled=False, fill_width=True) as pages:
        videos_page.build(project, pages)
    with pages.route("Fine-tune", "fine-tune", show_in_navbar=False):
        training_page.build(project, pages)
    with pages.route("Evaluation", "evaluation", show_in_navbar=False):
        evaluation_page.build(project, pages)
    with pages.route("Export", "export", show_in_navbar=False):
        export_page.build(project, pages)
    with pages.route("Campaign", "campaign", show_in_navbar=False):
        campaign_page.build(project, pages, address)
    with pages.route("Dashboard", "dashboard", show_in_navbar=False):
        dashboard_page.build(project, pages)
    return pages


def _mount(app: FastAPI, path: str, blocks: gr.Blocks, stylesheet: Path) -> None:
    warnings.filterwarnings("ignore", "SSR mode is not supported")  # said even when it is off
    gr.mount_gradio_app(
        app,
        blocks,
        path,
        theme=THEME,
        head=head(stylesheet),
        footer_links=[],
        max_file_size=MAX_UPLOAD,
        run_history=False,
        show_error=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
    )
