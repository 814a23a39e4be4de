"""Failures whose message is written for the user."""


class StorageError(Exception):
    pass
