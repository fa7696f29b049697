"""The archive that a student uploads, and its receipt.

The archive is deterministic. So the receipt, which is its SHA-256, can be recomputed from the
graded files, even after an LMS has extracted or recompressed them.
"""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.submission.attachments"]

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath

import msgspec

from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.core.schema import decode_record
from grader.core.text import sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.attachments import read_attachment
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.selection import Submission, get_module_path

FORMAT = 1
MANIFEST_FILE = "manifest.json"
MAX_MANIFEST_BYTES = 1 << 16
STUDENT_ID_PATTERN = r"[^\W_](?:[\w.@+-]{0,62}[^\W_])?"


class Manifest(msgspec.Struct, omit_defaults=True):
    """The schema of manifest.json."""

    format: int
    assignment: str
    course_version: str
    student: str
    files: dict[str, str]  # SHA-256 by path, the main file first
    attachments: dict[str, str] = {}  # the same, for the files of manual parts


def parse_student_id(text: str) -> str:
    if not re.fullmatch(STUDENT_ID_PATTERN, text.strip()):
        raise GraderError(
            f"'{sanitize_line(text, 80)}' cannot be a student id: use up to 64 letters and "
            "digits, with only . _ - + or @ between them."
        )
    return text.strip()


def format_archive_name(assignment: Assignment, student: str) -> str:
    return f"{assignment.name}-{student}.zip"


def parse_archive_name(file_name: str, assignment: Assignment) -> str | None:
    """Return the student id in a name such as `conv-s0042.zip` or `conv-s0042 (1).zip`."""
    pattern = rf"{re.escape(assignment.name)}-({STUDENT_ID_PATTERN})(?: ?\(\d+\))?\.zip"
    match = re.fullmatch(pattern, file_name, re.IGNORECASE)
    return match[1] if match else None


def build_archive(
    assignment: Assignment,
    submission: Submission,
    student: str,
    attachments: Mapping[str, bytes] | None = None,
) -> bytes:
    """Return the zip. It contains no score or timestamp, since a grader could not trust them."""
    name = submission.files[0].path.name
    is_recognized = PurePosixPath(name).suffix.lower() in (".py", ".ipynb") and name[0] != "."
    if not is_recognized or "\\" in name or not name.isprintable():
        module_name = next(iter(submission.sources_by_module))
        name = module_name + (".ipynb" if submission.main.cells else ".py")
    files = _collect_files(submission, name)
    attachments = {path: data for path, data in (attachments or {}).items() if path not in files}
    manifest = Manifest(
        format=FORMAT,
        assignment=assignment.name,
        course_version=assignment.course.version,
        student=student,
        files={path: hashlib.sha256(data).hexdigest() for path, data in files.items()},
        attachments={path: hashlib.sha256(data).hexdigest() for path, data in attachments.items()},
    )
    files |= attachments
    return _pack_files(json.dumps(msgspec.to_builtins(manifest), indent=2).encode() + b"\n", files)


def compute_receipt(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def recompute_receipt(index: FileIndex, submission: Submission) -> str | None:
    """Return the receipt that `grader submit` printed, provided that no graded file changed.

    Returns None if `index` has no valid manifest beside the main file.
    """
    main = submission.files[0]
    parents = main.path.parents[
        : submission.main.name.count("/") * bool(submission.main_module) + 1
    ]
    if (found := _read_manifest(parents[-1], index)) is None:
        return None
    files = _collect_files(submission, main.path.name)
    for name in found[1].attachments:
        if file := index.get_file(parents[-1] / name):
            with suppress(GraderError):  # the receipt then differs, as for any changed file
                files[name] = read_attachment(file)
    return compute_receipt(_pack_files(found[0], files))


def find_manifest_paths(
    assignment: Assignment, file: SubmittedFile, index: FileIndex
) -> list[PurePosixPath]:
    """Return the paths in the manifest beside `file`, if that lists it first and unchanged."""
    if (found := _read_manifest(file.path.parent, index)) and found[
        1
    ].assignment == assignment.name:
        files = found[1].files
        with suppress(GraderError):
            if next(iter(files), None) == file.path.name and (
                files[file.path.name] == hashlib.sha256(file.data).hexdigest()
            ):
                return [file.path.parent / name for name in files]
    return []


def _read_manifest(directory: PurePosixPath, index: FileIndex) -> tuple[bytes, Manifest] | None:
    if file := index.get_file(directory / MANIFEST_FILE):
        with suppress(GraderError):  # the work is graded either way
            data = file.read(MAX_MANIFEST_BYTES)
            return data, decode_record(data, Manifest, FORMAT, file.path)
    return None


def _collect_files(submission: Submission, main_name: str) -> dict[str, bytes]:
    """Return the contents by path in the archive, the main file first."""
    if submission.main_module:
        return {
            source.name: file.data for source, file in zip(submission.sources, submission.files)
        }
    main, *files = submission.files
    return {main_name: main.data} | {
        str(get_module_path(main, name, file)): file.data
        for name, file in zip(submission.modules, files)
    }


def _pack_files(manifest: bytes, files: Mapping[str, bytes]) -> bytes:
    """Return an uncompressed zip, because two builds of zlib can compress differently."""
    return build_zip([(MANIFEST_FILE, manifest), *sorted(files.items())], compress=False)
