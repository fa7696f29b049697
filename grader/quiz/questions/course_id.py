"""The id under which a course's progress is stored, which is stable across edits and moves."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from grader.course.model import Course


def get_course_id_path(root: Path) -> Path:
    return root / "quizzes" / "course.id"


def read_course_id(course: Course) -> str:
    """Return the id in `quizzes/course.id`, or else one derived from the course's path."""
    path = get_course_id_path(course.root)
    declared_id = path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""
    path_hash = hashlib.sha256(os.fsencode(course.root)).hexdigest()[:8]
    return re.sub(r"[^\w-]", "-", declared_id or f"{course.root.name[:40]}-{path_hash}")[:80]
