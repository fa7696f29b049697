"""`--only`: grading some students of a download, and keeping every other stored result."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from grader.classroom.downloads.download import Download
from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_policy import AdjustmentRow
from grader.classroom.output_directory import OutputDirectory
from grader.classroom.stored_results import StoredResult, list_selected_files
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.text import format_truncated_list, sanitize_line
from grader.lms.gradebook import Gradebook
from grader.lms.submitter import CANVAS, MOODLE, Submitter, normalize_identifier

ID_SUFFIX = re.compile(r".*_(\d+)", re.DOTALL)  # of a Canvas or Moodle student


class PartialRun:
    """Its `download` has the selected entries, and one without uploads for each kept result."""

    def __init__(
        self,
        names: Sequence[str],
        download: Download,
        directory: OutputDirectory,
        gradebook: Gradebook | None,
    ) -> None:
        stored = directory.load_all_results()
        downloaded = {submitter.student: submitter for submitter in download.submitters}
        stored_entries = {
            student: restore_entry(record, downloaded.get(student), download.lms)
            for student, record in stored.items()
        }
        entries = [_inherit_identity(entry, stored_entries) for entry in download.entries]
        selected_entries = _select_entries(names, entries, stored_entries, gradebook)
        selected = [submitter for entry in selected_entries for submitter in entry.submitters]
        selected_students = {submitter.student for submitter in selected}
        if lost_students := directory.find_lost_students(stored.keys() | selected_students):
            raise GraderError(
                f"The stored result of {format_truncated_list(lost_students)} is missing or "
                "damaged: add each with --only, or grade the whole class without --only."
            )
        selected_ids = set(map(_get_identity, selected))  # a student's name may have changed
        kept_entries = {
            student: entry
            for student, entry in stored_entries.items()
            if student not in selected_students
            and _get_identity(entry.submitters[0]) not in selected_ids
        }
        _require_new_ids(
            [s for s in selected if s.lms not in (CANVAS, MOODLE) and s.student not in stored],
            [e.submitters[0] for student, e in kept_entries.items() if student not in downloaded],
        )
        self.kept_results = {student: stored[student] for student in kept_entries}
        if not (download.lms or gradebook):
            _require_stored_ids(self.kept_results.values())
        entries = [*selected_entries, *kept_entries.values()]
        entries.sort(key=lambda entry: entry.submitters[0].student)
        known_ids = {_get_identity(s) for entry in entries for s in entry.submitters}
        self.warnings = [
            (student, "Is in the download, but has no result and is not in --only.")
            for student, submitter in downloaded.items()
            if student not in stored and _get_identity(submitter) not in known_ids
        ]
        stored_lms = (entry.submitters[0].lms for entry in stored_entries.values())
        lms = download.lms or next(filter(None, stored_lms), "")
        self.download = download._replace(lms=lms, entries=entries)

    def require_same_key(self, fingerprint: str) -> None:
        """Raise GraderError unless every kept result is from the key with `fingerprint`."""
        for student, (result, *_) in self.kept_results.items():
            if result.key_fingerprint != fingerprint:
                raise GraderError(
                    f"--only would mix test cases: {sanitize_line(student)} was graded with key "
                    f"{result.key_fingerprint}, and this run has key {fingerprint}. Grade the "
                    "whole class without --only, or use the course and the key of that run."
                )

    def get_file_warnings(
        self, rows: Mapping[str, Sequence[AdjustmentRow]]
    ) -> list[tuple[str, str]]:
        """Return a warning for each kept result whose `file` in the adjustments has changed."""
        return [
            (student, "Has another `file` in the adjustments, which applies once they are graded.")
            for student, (_, _, entry) in self.kept_results.items()
            if list_selected_files(rows.get(student, ())) != (entry.files if entry else ())
        ]

    def require_same_device(self, device: tuple[str, str]) -> None:
        """Raise GraderError unless every kept result was timed on `device`, a (kind, name)."""
        for student, (result, *_) in self.kept_results.items():
            if result.device and (previous := (result.device, result.device_name or "")) != device:
                raise GraderError(
                    f"--only would mix devices: {sanitize_line(student)} was timed on "
                    f"{' '.join(previous)}, and this run has {' '.join(device)}. Use that device, "
                    "or grade the whole class without --only."
                )


def _get_identity(submitter: Submitter) -> object:
    return (submitter.lms, submitter.ids) if submitter.lms and submitter.ids else submitter.student


def _require_new_ids(new_submitters: Sequence[Submitter], kept: Sequence[Submitter]) -> None:
    """Raise GraderError if a new student, such as `s1`, may be a kept one, such as `A/s1`."""

    def list_ids(submitter: Submitter) -> set[str]:
        return set(map(normalize_identifier, (submitter.student, *submitter.ids)))

    new_students = {id: s.student for s in new_submitters for id in list_ids(s)}
    for submitter in kept:
        for id in list_ids(submitter) & new_students.keys():
            raise GraderError(
                f"--only: '{sanitize_line(new_students[id])}' has no stored result, but may be "
                f"'{sanitize_line(submitter.student)}'. Name it as in the last run's download, "
                "or grade the whole class without --only."
            )


def _select_entries(
    names: Sequence[str],
    entries: Sequence[DownloadEntry],
    stored_entries: dict[str, DownloadEntry],
    gradebook: Gradebook | None,
) -> list[DownloadEntry]:
    """Return the entries of `names`, each of which must fit one student of the whole class."""
    submitters = {s.student: s for entry in entries for s in entry.submitters}
    identities = set(map(_get_identity, submitters.values()))
    stored_submitters = (entry.submitters[0] for entry in stored_entries.values())
    everyone = [*submitters.values()] + [
        submitter
        for submitter in stored_submitters
        if submitter.student not in submitters and _get_identity(submitter) not in identities
    ]
    if gradebook:
        index = StudentIndex(everyone, gradebook.student_rows, gradebook.match_rows(everyone))
    else:
        index = StudentIndex(everyone)
    students = set()
    for name in names:
        try:
            student = index.find_student(name)
        except ValueError as error:
            raise GraderError(f"--only: {error}.") from None
        if student not in submitters:
            raise GraderError(
                f"--only: '{sanitize_line(name)}' is not in the download, which has "
                f"{format_truncated_list(list(submitters))}."
            )
        students.add(student)
    return [entry for entry in entries if any(s.student in students for s in entry.submitters)]


def _inherit_identity(
    entry: DownloadEntry, stored_entries: dict[str, DownloadEntry]
) -> DownloadEntry:
    """Give a file that no LMS named, such as a repaired one, its student's stored id and times."""
    submitter = entry.submitters[0]
    if submitter.lms or not (stored_entry := stored_entries.get(submitter.student)):
        return entry
    return stored_entry._replace(uploads=entry.uploads)


def restore_entry(stored: StoredResult, downloaded: Submitter | None, lms: str) -> DownloadEntry:
    """Return the entry that `stored` was graded from, without its uploads."""
    result, _, record = stored
    if record is None:
        submitter = downloaded if downloaded and downloaded.lms else _infer_submitter(result, lms)
        submitted = datetime.fromisoformat(result.submitted) if result.submitted else None
        return DownloadEntry([submitter], (), submitted, result.late and not submitted)
    submitter = Submitter(result.student or "", result.name or "", record.lms, record.ids)
    return DownloadEntry(
        [submitter],
        (),
        record.submitted,
        record.flagged_late,
        record.extended_deadline,
        record.attachment,
    )


def _infer_submitter(result: Result, lms: str) -> Submitter:
    """Return the submitter of a result from version 0.1.0, which stored no id apart."""
    student, name = result.student or "", result.name or ""
    if name and lms in (CANVAS, MOODLE) and (match := ID_SUFFIX.fullmatch(student)):
        return Submitter(student, name, lms, (match[1],))
    return Submitter(student, name)


def _require_stored_ids(kept_results: Collection[StoredResult]) -> None:
    """Raise GraderError for a result from version 0.1.0 whose name shows that an LMS was used."""
    if any(stored.entry is None and stored.result.name for stored in kept_results):
        raise GraderError(
            "The stored results are from nn-grader 0.1.0 and lack the students' LMS ids: give the "
            "LMS's download, or grade the whole class once without --only."
        )
