"""Keeping the search index up."""

import math

from app.project import Project
from db import text_index


def index_text(project: Project, unless_over: float = math.inf) -> bool:
    """Take in some of what is new; say whether anything was."""
    with project.db.read() as connection:
        if not 0 < text_index.backlog(connection) <= unless_over:
            return False
    with project.db.write() as connection:
        text_index.catch_up(connection)
    return True
