"""The web app: plain routes for reviewing and downloads, and two Gradio mounts for the pages."""

import warnings
from pathlib import Path

import gradio as gr
from fastapi import FastAPI
from fastapi.responses import FileResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles

from app.project import Project
from app.web import evaluation_page, export_page, review_page, training_page, videos_page
from app.web.access import SIGN_IN_PATH, Guard, OwnerSignIn, signed_out
from app.web.file_routes import file_routes
from app.web.layout import STATIC, THEME, head
from app.web.review_routes import review_routes
from db import clips, jobs

MAX_UPLOAD = "20gb"


def create_app(project: Project) -> FastAPI:
    app = FastAPI(openapi_url=None)
    sign_in = OwnerSignIn(project)
    app.add_middleware(Guard, sign_in=sign_in)

    @app.get(SIGN_IN_PATH)
    def sign_in_by_link(key: str = "") -> Response:
        if not sign_in.accepts_key(key):
            return signed_out()
        response = RedirectResponse("/", 303)
        sign_in.remember(response)
        return response

    @app.get("/")
    def home() -> Response:
        with project.db.read() as connection:
            has_videos = clips.counts(connection)["total"] or jobs.unfinished(connection, "add")
        return RedirectResponse("/review/" if has_videos else "/owner/", 303)

    @app.get("/favicon.ico")
    def icon() -> Response:
        return FileResponse(STATIC / "icon.svg")

    app.include_router(review_routes(project))
    app.include_router(file_routes(project))
    app.mount("/ui", StaticFiles(directory=STATIC))
    _mount(app, "/review", review_page.build(project), STATIC / "review.css")
    _mount(app, "/owner", _owner_pages(project), STATIC / "owner.css")
    return app


def _owner_pages(project: Project) -> gr.Blocks:
    with gr.Blocks(title="ClipQuiz", analytics_enabled=False, fill_width=True) as pages:
        videos_page.build(project, pages)
    with pages.route("Fine-tune", "fine-tune", show_in_navbar=False):
        training_page.build(project, pages)
    with pages.route("Evaluation", "evaluation", show_in_navbar=False):
        evaluation_page.build(project, pages)
    with pages.route("Export", "export", show_in_navbar=False):
        export_page.build(project, pages)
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
