"""Failures whose message is written for the user."""

import errno

from sqlalchemy.exc import DatabaseError, OperationalError

from db.errors import StorageError
from gpn.errors import GpnError, ModelUnavailable


class AppError(Exception):
    pass


USER_ERRORS = (AppError, GpnError, StorageError, OSError, DatabaseError)


def is_full_disk(error: BaseException) -> bool:
    if isinstance(error, DatabaseError):
        return _code(error) in ("SQLITE_FULL", "53100")
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def may_pass(error: BaseException) -> bool:
    """Say whether the same work could succeed later."""
    return is_full_disk(error) or isinstance(error, ModelUnavailable | OperationalError)


def explain(error: BaseException) -> str:
    if is_full_disk(error):
        return "The disk is full. Nothing that was saved is lost: make room, and go on."
    if isinstance(error, DatabaseError) and _code(error).startswith("SQLITE_CORRUPT"):
        return "The project's database is damaged. Restore a backup to a new folder."
    if isinstance(error, DatabaseError):
        return f"The database cannot be used: {error.orig}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)


def _code(error: DatabaseError) -> str:
    return (
        getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "") or ""
    )
