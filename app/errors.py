"""Failures whose message is written for the user."""

import errno

from sqlalchemy.exc import OperationalError

from db.errors import StorageError
from gpn.errors import GpnError


class AppError(Exception):
    pass


USER_ERRORS = (AppError, GpnError, StorageError, OSError, OperationalError)


def is_full_disk(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "")
        return code in ("SQLITE_FULL", "53100")
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: BaseException) -> str:
    if is_full_disk(error):
        return "The disk is full. Nothing that was saved is lost: make room, and go on."
    if isinstance(error, OperationalError):
        return f"The database cannot be used: {error.orig}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
