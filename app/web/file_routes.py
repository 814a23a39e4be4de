"""Clips, filmstrips and downloads. Gradio's own file route would copy each one to a cache."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, Response
from starlette.background import BackgroundTask

from app import formats
from app.campaign_report import Report, payment_csv
from app.errors import USER_ERRORS, explain
from app.exporting import ENDINGS, export_to
from app.project import Project
from app.web.plain_pages import notice
from app.web.review_messages import RowId
from db import browsing, clips, leases
from db.database import Record
from gpn.errors import VideoError


def file_routes(project: Project) -> APIRouter:
    router = APIRouter()

    def find(request: Request, clip_id: int) -> Record:
        reviewer, role = request.state.reviewer, request.state.role
        with project.db.read() as connection:
            allowed = (
                role == "owner"
                or leases.kind_of(connection, reviewer.id, clip_id)
                or (role == "adjudicator" and browsing.has_dispute(connection, clip_id))
            )
            clip = clips.get(connection, clip_id) if allowed else None
        if clip is None:
            raise HTTPException(404, "There is no such clip.")
        return clip

    @router.get("/clips/{clip_id}/video")
    def video(request: Request, clip_id: RowId, opening: bool = False) -> Response:
        clip = find(request, clip_id)
        if opening:  # a player that began on this file must not be given parts of another
            return _cached_file(project.opening_copy(clip.fingerprint), "video/mp4")
        try:
            return _cached_file(project.playable(clip), "video/mp4")
        except VideoError as error:
            with project.db.write() as connection:
                clips.set_error_of_video(connection, clip.video_id, str(error))
            raise HTTPException(404, "The video has moved or changed.") from error

    @router.get("/clips/{clip_id}/filmstrip")
    def filmstrip(request: Request, clip_id: RowId) -> Response:
        clip = find(request, clip_id)
        return _cached_file(project.filmstrip(clip.fingerprint, clip.start), "image/jpeg")

    @router.get("/export")
    def export(
        request: Request,
        format: str = "json",
        status: Literal["curated", "pending", "all"] = "curated",
        split: bool = False,
    ) -> Response:
        """One file comes as it is. Several come as a zip file, with their card."""
        project.scratch.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=project.scratch))
        try:
            ending = ENDINGS.get(format, ".json")
            own = "" if ending == f".{format}" or format not in formats.NAMES else f"-{format}"
            target = folder / "export" / f"clipquiz-{status}{own}{ending}"
            _, files = export_to(project, target, format, status, split=split)
            if target not in files or any(each.is_dir() for each in files):
                target = Path(shutil.make_archive(str(folder / target.stem), "zip", target.parent))
        except USER_ERRORS as error:
            shutil.rmtree(folder)
            return notice(request, "Nothing was exported", explain(error), 422)
        return FileResponse(
            target,
            filename=target.name,
            headers={"Cache-Control": "no-store"},
            background=BackgroundTask(shutil.rmtree, folder),
        )

    @router.get("/workers.csv")
    def workers() -> Response:
        headers = {
            "Content-Disposition": 'attachment; filename="workers.csv"',
            "Cache-Control": "no-store",
        }
        return Response(
            payment_csv(project.summaries.get(Report.of, fresh=True)),
            media_type="text/csv",
            headers=headers,
        )

    return router


def _cached_file(path: Path, media_type: str) -> Response:
    if not path.is_file():
        raise HTTPException(404, "The file is missing from the project.")
    # Addresses carry the video's fingerprint, so another project on this port cannot be confused.
    headers = {"Cache-Control": "private, max-age=3600"}
    return FileResponse(path, media_type=media_type, headers=headers)
