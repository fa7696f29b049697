"""The inputs of a run: submissions, gradebook and late policy, validated before any grading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from grader.classroom.downloads.download import Download, read_download
from grader.classroom.late_policy import LatePolicy
from grader.classroom.output_directory import (
    ADJUSTMENTS_FILE,
    EMPTY_ADJUSTMENTS,
    GRADEBOOK_FILE,
    GRADES_FILE,
    OutputDirectory,
)
from grader.classroom.schema import StoredOptions
from grader.core.errors import GraderError
from grader.core.text import format_list, pluralize
from grader.course.model import Assignment
from grader.lms.submitter import CANVAS, MOODLE, Submitter, normalize_identifier

if TYPE_CHECKING:
    from grader.classroom.partial_run import PartialRun
    from grader.classroom.student_index import StudentIndex
    from grader.lms.gradebook import Gradebook, RowsByStudent
    from grader.lms.id_columns import Identity

PATH_OPTIONS = ("adjustments", "gradebook", "times", "groups")


def merge_options(overrides: StoredOptions, stored: StoredOptions) -> StoredOptions:
    """Return `stored` updated with each value in `overrides`. "none" clears an option."""
    merged = structs.asdict(stored)
    for name, value in structs.asdict(overrides).items():
        values = _list_values(value or merged[name])
        if any(text.lower() == "none" for text in values):
            values = []
        if name in PATH_OPTIONS:
            values = [str(Path(text).resolve()) for text in values]
            for file in values:
                if not Path(file).is_file():
                    hint = f", which the last run used: give --{name} FILE, or none"
                    raise GraderError(f"There is no file {file}{'' if value else hint}.")
        merged[name] = tuple(values) if len(values) > 1 else next(iter(values), None)
    return StoredOptions(**merged)


def _list_values(option: tuple[str, ...] | str | None) -> list[str]:
    return [option] if option and isinstance(option, str) else list(option or ())


class RunConfig:
    def __init__(
        self,
        assignment: Assignment,
        download_path: Path,
        output_path: Path,
        overrides: StoredOptions,
        only_students: Sequence[str] = (),
    ) -> None:
        """Read and validate the inputs without writing any file."""
        self.assignment, self.download_path = assignment, download_path
        if download_path.resolve().is_relative_to(output_path.resolve()) and output_path.exists():
            raise GraderError(f"{download_path} is inside {output_path}: choose another --out.")
        self.output_directory = OutputDirectory(output_path, assignment.name)
        record = self.output_directory.run_record
        stored = record.options if record else StoredOptions()
        self.options = options = merge_options(overrides, stored)
        self.policy = LatePolicy(
            options.deadline, options.late_penalty, options.late_cap, options.grace
        )
        self.gradebook = gradebook = self._open_gradebook()
        self.download = self._read_download(only_students)
        self.warnings = [(file, "Belongs to no student.") for file in self.download.unmatched_files]
        self.layout_status = self.download.format_layout()
        self.partial_run: PartialRun | None = None
        if only_students:
            from grader.classroom.partial_run import PartialRun

            self.partial_run = PartialRun(
                only_students, self.download, self.output_directory, gradebook
            )
            self.download = self.partial_run.download
            if self.partial_run.kept_results:  # the stored layout describes the class's download
                self.options = structs.replace(self.options, layout=stored.layout)
            self.warnings += self.partial_run.warnings
            kept = pluralize(len(self.partial_run.kept_results), "stored result")
            self.layout_status += f" --only keeps {kept}."
        self.accepted_drafts: set[str] = set()
        self.groups = self._match_groups(Path(options.groups)) if options.groups else {}
        self.gradebook_rows: RowsByStudent = {}
        if gradebook and options.gradebook:
            self._match_gradebook(gradebook, Path(options.gradebook))
        if options.times:
            self._load_times(Path(options.times))
        self.policy.require_submission_times(self.download)
        if self.policy.deadline and not options.times:
            self.warnings += [
                (entry.submitters[0].student, "Has no time of submission, so counts as on time.")
                for entry in self.download.entries
                if entry.submitted is None
            ]

    def require_known_lateness(self) -> None:
        """Check `--times`. Call it after `load_adjustments`, since an extension settles a doubt."""
        if self.options.times:
            from grader.classroom.submission_times import require_known_lateness

            require_known_lateness(self.download.entries, self.policy)

    def load_adjustments(self, points: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        """Merge every adjustments file into the policy. `points` has each exercise's maximum.

        Return the maximum without dropped exercises, and `RunRecord.score_maxima`.
        """
        directory = self.output_directory
        files = [Path(file) for file in _list_values(self.options.adjustments)]
        default_file = directory.path / ADJUSTMENTS_FILE
        if default_file.is_file() and default_file.read_bytes() != EMPTY_ADJUSTMENTS:
            files.insert(0, default_file.resolve())
        if not files:
            return sum(points.values()), {}
        from grader.classroom.adjustments import compute_max_score, read_adjustments
        from grader.classroom.score_maxima import ScoreMaxima

        students = self._index_students()
        max_score = compute_max_score(files, points)
        maxima = ScoreMaxima(directory.path, directory.run_record, max_score)
        self.policy.adjustment_rows, warnings = read_adjustments(
            dict.fromkeys(files), students, maxima, points
        )
        self.warnings[:0] = warnings + maxima.warnings
        for student, adjustment_rows in self.policy.adjustment_rows.items():
            if any(row.accepts_draft for row in adjustment_rows):
                self.accepted_drafts.add(student)
            adjustments = (row.adjustment for row in adjustment_rows)
            if (names := self.assignment.manual_parts) and any(
                a.score is not None and not a.exercise for a in adjustments
            ):
                warning = f"Has a `score` for the whole total, which includes {format_list(names)}."
                self.warnings.append((student, warning))
        return max_score, maxima.current

    def _read_download(self, only_students: Sequence[str]) -> Download:
        return read_download(
            self.assignment,
            self.download_path,
            self.output_directory.path,
            layout=self.options.layout,
            gradebook=self.gradebook,
            known_students=only_students,
        )

    def _index_students(self) -> StudentIndex:
        from grader.classroom.student_index import StudentIndex

        rows = self.gradebook.student_rows if self.gradebook else ()
        students = StudentIndex(self.download.submitters, rows, self.gradebook_rows)
        if not self.gradebook:
            for student, members in self.groups.items():
                students.add_group(student, members)
        return students

    def _match_groups(self, path: Path) -> dict[str, tuple[Identity, ...]]:
        from grader.lms.canvas_groups import match_groups

        groups = match_groups(path, self.download.submitters)
        self.download.entries[:] = [
            entry._replace(members=groups.get(entry.submitters[0].student, ()))
            for entry in self.download.entries
        ]
        return groups

    def _load_times(self, path: Path) -> None:
        from grader.classroom.submission_times import apply_time, read_times

        if not self.policy.deadline:
            raise GraderError("--times needs a --deadline. To drop it, give --times none.")
        times = read_times(path, self._index_students(), self.policy)
        if not times:
            raise GraderError(
                f"No row of {path} has the time of a submission, such as "
                f"{self.download.submitters[0].student!r}. To match Canvas's users by student "
                "number, login or email, also give --gradebook."
            )
        deadline = self.policy.localize_time(self.policy.deadline)
        self.download.entries[:] = [apply_time(e, times, deadline) for e in self.download.entries]

    def _open_gradebook(self) -> Gradebook | None:
        if not self.options.gradebook:
            return None
        from grader.lms.detection import open_gradebook

        path = Path(self.options.gradebook)
        if path in (
            (self.output_directory.path / name).resolve() for name in (GRADEBOOK_FILE, GRADES_FILE)
        ):
            raise GraderError(f"{path} is written by each run: keep your own export elsewhere.")
        gradebook = open_gradebook(
            path, self.assignment.name, self.options.column, self.assignment.title
        )
        if gradebook.scale:
            gradebook.scale = gradebook.scale.parse_option(self.options.scale, path.name)
        self.options = structs.replace(self.options, column=gradebook.title)
        return gradebook

    def _match_gradebook(self, gradebook: Gradebook, path: Path) -> None:
        from grader.lms.moodle import MoodleGradebook
        from grader.lms.moodle_times import read_submission_times

        self.gradebook_rows = gradebook.match_rows(self.download.submitters)
        if self.groups and gradebook.lms == CANVAS:
            rows_by_id = {normalize_identifier(row.id): row for row in gradebook.student_rows}
            for student, members in self.groups.items():
                if rows := [rows_by_id[m.canvas_id] for m in members if m.canvas_id in rows_by_id]:
                    self.gradebook_rows[student] = rows
                self.warnings += [
                    (member.name or member.canvas_id, "Is in a group, but not in the gradebook.")
                    for member in members
                    if member.canvas_id not in rows_by_id
                ]
        if not self.gradebook_rows:
            raise GraderError(
                f"No student in {path}, which is from {gradebook.lms}, has the id of a "
                f"submission, such as {self.download.submitters[0].student!r}: check that it is "
                "for this assignment, and not anonymous."
            )
        if warning := gradebook.get_staleness_warning(path):
            self.warnings.insert(0, (path.name, warning))
        times = {}
        if (
            self.policy.deadline
            and self.download.lms == MOODLE
            and isinstance(gradebook, MoodleGradebook)
        ):
            deadline = self.policy.deadline.replace(tzinfo=None)
            times = read_submission_times(gradebook, self.gradebook_rows, deadline)
        for index, entry in enumerate(self.download.entries):
            entry = entry._replace(
                submitters=[self._add_gradebook_name(submitter) for submitter in entry.submitters]
            )
            if entry_times := times.get(entry.submitters[0].student):
                entry = entry._replace(  # a kept result has the time of the attempt that was graded
                    submitted=entry.submitted or entry_times.submitted,
                    extended_deadline=entry_times.deadline,
                )
            self.download.entries[index] = entry

    def _add_gradebook_name(self, submitter: Submitter) -> Submitter:
        """Return `submitter` with the name from their gradebook row."""
        if len(rows := self.gradebook_rows.get(submitter.student, [])) != 1:
            return submitter
        (row,) = rows
        name = row.name if submitter.lms == CANVAS else submitter.name or row.name
        return submitter._replace(name=name)
