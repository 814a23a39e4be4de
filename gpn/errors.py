"""Failures whose message is written for the user."""


class GpnError(Exception):
    pass


class VideoError(GpnError):
    """A file cannot be used as a video."""


class ModelError(GpnError):
    """A model cannot be fetched, loaded or trained."""
