"""Turning a link into a signed-in reviewer."""

import hashlib
import secrets
import time
from urllib.parse import quote

from sqlalchemy import Connection

from app.errors import AppError
from db import reviewers
from db.campaign import Campaign
from db.database import Record

MAX_NAME = 100


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def link_state(link: Record) -> str:
    if link.revoked:
        return "revoked"
    if link.expires_at and link.expires_at < time.time():
        return "expired"
    return "full" if link.joined >= link.cap else "open"


def link_address(base: str, link: Record, campaign: Campaign) -> str:
    address = f"{base}/join/{link.secret}"
    if link.via != "study":
        return address
    # Prolific fills in its placeholder. Other platforms have their own, or append the parameter.
    name = campaign.worker_parameter
    return f"{address}?{quote(name)}=" + ("{{%PROLIFIC_PID%}}" if name == "PROLIFIC_PID" else "")


def check_name(link: Record, name: str) -> None:
    if link.via == "study" and (not name or name.startswith(("{{", "${"))):
        raise AppError("This link lacks your participant id. Open it from the study's own page.")
    if not name or len(name) > MAX_NAME or not name.isprintable():
        raise AppError(f"A name or id is one line of up to {MAX_NAME} characters.")


def check_room(connection: Connection, link: Record, name: str) -> Record | None:
    """Refuse if this person cannot join. Return their record, if they are coming back."""
    state, known = link_state(link), reviewers.by_name(connection, link.via, name)
    if state in ("revoked", "expired") and not (known and known.link_id == link.id):
        raise AppError(f"This link has {'expired' if state == 'expired' else 'been withdrawn'}.")
    if known and (known.token_hash or known.role != link.role):
        if link.via == "study":
            raise AppError(
                "This participant id is in use in another browser. Go on there, or ask the "
                "researcher to reset it."
            )
        raise AppError("Someone has that name already. If it is you, ask the owner to reset it.")
    if state == "full" and not known:
        raise AppError("All the places have been taken. Thank you for your interest.")
    return known


def join(connection: Connection, link: Record, name: str) -> str:
    """Bind the name to one browser; return that browser's token."""
    check_name(link, name)
    known, token = check_room(connection, link, name), secrets.token_urlsafe(32)
    if known:
        reviewers.change(connection, known.id, token_hash=token_hash(token))
    else:
        reviewers.add(connection, link, name, token_hash(token))
    return token
