"""Converting a submission to files that a new process can use."""

from __future__ import annotations

import zipfile
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import sanitize_line
from grader.course.file_sets import FileSet
from grader.course.model import Assignment
from grader.grading.submission.selection import Submission
from grader.student.notebook.history import extract_work

# An import that only annotations use is not among the extracted statements.
POSTPONED_ANNOTATIONS = "from __future__ import annotations"


def export_modules(assignment: Assignment, submission: Submission) -> FileSet:
    """Return `submission` as importable .py files. A main notebook keeps only the exercises."""
    files = {}
    for name, source in submission.sources_by_module.items():
        text = source.text
        if source is submission.main and source.cells:
            parts = [POSTPONED_ANNOTATIONS, *extract_work(assignment, source.segments)]
            text = "\n\n\n".join(filter(None, parts)) + "\n"
        suffix = "/__init__.py" if source.name.endswith("__init__.py") else ".py"
        files[name.replace(".", "/") + suffix] = text.encode()
    return files


def extract_archive(archive_file: Path, directory: Path) -> Path:
    """Extract the student's own archive into `directory`, and return `directory`."""
    try:
        with zipfile.ZipFile(archive_file) as archive:
            archive.extractall(directory)
    except zipfile.BadZipFile:
        name = sanitize_line(str(archive_file))
        raise GraderError(f"{name} is damaged or still uploading: upload it again.") from None
    return directory
