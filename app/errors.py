"""Failures whose message is written for the user."""

from sqlalchemy.exc import OperationalError

from db.errors import StorageError
from gpn.errors import GpnError


class AppError(Exception):
    pass


USER_ERRORS = (AppError, GpnError, StorageError, OSError, OperationalError)


def explain(error: BaseException) -> str:
    if isinstance(error, OperationalError):
        return f"The database cannot be used: {error.orig}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
