"""Failures whose message is written for the user."""

from pathlib import Path


class GpnError(Exception):
    pass


class VideoError(GpnError):
    """A file cannot be used as a video."""


class ModelError(GpnError):
    """A model cannot be fetched, loaded or trained."""


class ModelUnavailable(ModelError):
    """A pretrained model cannot be fetched or loaded just now."""


def require_same_base(version: Path, trained_on: str, now: str) -> None:
    if trained_on != now:
        raise ModelError(
            f"The model version in {version} was trained on {trained_on}, but the project now "
            f"has {now}. Roll back, or restore what it was trained on."
        )
