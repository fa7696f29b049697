"""Rewriting an output directory's feedback, grades, report and uploads from what it stores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.downloads.download import Download
from grader.classroom.final_results import Finalizer, load_complete_results, open_output_directory
from grader.classroom.leaderboard import format_pseudonym_line
from grader.classroom.output_directory import GRADEBOOK_FILE, KEY_FILE, OutputDirectory
from grader.classroom.output_lock import lock_output_directory
from grader.classroom.partial_run import restore_entry
from grader.classroom.run import GradedEntry
from grader.classroom.run_config import RunConfig
from grader.classroom.run_summary import RunSummary
from grader.classroom.schema import ClassRecord, StoredOptions
from grader.classroom.stored_results import StoredResult
from grader.classroom.stored_work import read_starter
from grader.classroom.workflow import write_outputs
from grader.core.errors import GraderError
from grader.course.model import Assignment, Course
from grader.grading.feedback.terminal import format_plain_result

# The stored results already have the effect of every other option.
UPLOAD_OPTIONS = ("gradebook", "column", "scale", "groups")
UPLOAD_FILE_OPTIONS = ("gradebook", "groups")


@dataclass(frozen=True)
class StoredAssignment(Assignment):
    """The name and the title of an assignment whose course is not at hand."""

    stored_title: str

    @property
    def title(self) -> str:
        return self.stored_title


class StoredRunConfig(RunConfig):
    """The inputs of the last run, with the stored results in place of the download."""

    def __init__(self, directory: OutputDirectory, results: Mapping[str, StoredResult]) -> None:
        path, record, self._results = directory.path, require_class_record(directory), results
        options = directory.run_record.options if directory.run_record else StoredOptions()
        files = filter(None, (getattr(options, name, None) for name in UPLOAD_FILE_OPTIONS))
        missing_files = [file for file in files if not Path(file).is_file()]
        kept_options = () if missing_files else UPLOAD_OPTIONS
        overrides = {name: "none" for name in options.__struct_fields__ if name not in kept_options}
        assignment = StoredAssignment(
            Course(path), path / f"0-{directory.assignment}", read_starter(path).title
        )
        super().__init__(assignment, path.resolve().parent, path, StoredOptions(**overrides))
        self.output_directory, self.accepted_drafts = directory, set(record.accepted_drafts)
        self.warnings = [
            (GRADEBOOK_FILE, f"Is not written, since there is no file {file}.")
            for file in missing_files
        ] + list(dict.fromkeys([*self.warnings, *record.warnings]))

    def _read_download(self, only_students: Sequence[str]) -> Download:
        # A result that --only kept from version 0.1.0 has no entry, and so no LMS of its own.
        results = self._results.values()
        lms = next(filter(None, (stored.entry.lms for stored in results if stored.entry)), "")
        entries = [restore_entry(stored, None, lms) for stored in results]
        return Download("stored", lms, entries, [], {})


def require_class_record(directory: OutputDirectory) -> ClassRecord:
    if (record := directory.load_class_record()) is None:
        raise GraderError(
            f"{directory.path} is from an earlier nn-grader, which did not store the students' "
            "work: run the same `grader grade` command again, without --only."
        )
    return record


def export_results(path: Path) -> RunSummary:
    """Apply the current decisions to every output in `path`. No student's code runs.

    Raises GraderError if a run holds the directory, or if a file that it stores is corrupt.
    """
    open_output_directory(path)  # before the lock, which would create the directory
    with lock_output_directory(path):
        directory = open_output_directory(path)
        finalizer = Finalizer(directory, require_class_record(directory))
        results = load_complete_results(directory)
        if (key := directory.load_key()) is None:
            raise GraderError(
                f"{path / KEY_FILE} is missing or damaged: run the same `grader grade` command "
                "again."
            )
        config, entries = StoredRunConfig(directory, results), []
        for student, stored in results.items():
            result = finalizer.finalize_result(stored.result)
            feedback = format_plain_result(result) + format_pseudonym_line(key, result)
            directory.save_feedback(student, feedback)
            notes = stored.entry.choice_notes if stored.entry else ()
            entries.append(GradedEntry([result], True, notes))
        return write_outputs(config, key, entries, finalizer)
