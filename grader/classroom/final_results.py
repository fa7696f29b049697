"""A stored result with the staff's decisions and the adjustments of single exercises applied."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.decisions.log import list_log_files, read_events
from grader.classroom.decisions.state import DecisionState, Resolution
from grader.classroom.output_directory import OutputDirectory, read_run_record
from grader.classroom.schema import ClassRecord
from grader.classroom.stored_results import StoredResult
from grader.classroom.stored_work import WorkRecord, compute_work_digest
from grader.core.errors import GraderError
from grader.core.result import Adjustment, ExerciseResult, Result
from grader.core.text import format_points, format_truncated_list, sanitize_text

CAP_REASON = "Without a bonus, a score cannot exceed the maximum."
UNSETTLED_MESSAGE = "The staff have not settled this score yet."
MAX_COMMENT_LENGTH = 10_000


def load_final_results(path: Path) -> dict[str, StoredResult]:
    """Return by student the results of the output directory `path`, as grades.csv shows them.

    Raises GraderError if it holds no run, or if a result or a decision is missing or corrupt.
    """
    directory = open_output_directory(path)
    stored_results = load_complete_results(directory)
    if (record := directory.load_class_record()) is None:  # version 0.1.0 had no review or cap
        return stored_results
    finalizer = Finalizer(directory, record)
    return {
        student: stored._replace(result=finalizer.finalize_result(stored.result))
        for student, stored in stored_results.items()
    }


def open_output_directory(path: Path) -> OutputDirectory:
    if not (path / "run.json").is_file() or (run := read_run_record(path)) is None:
        raise GraderError(f"{path} is not an output directory of `grader grade`.")
    return OutputDirectory(path, run.assignment)


def load_complete_results(directory: OutputDirectory) -> dict[str, StoredResult]:
    """Return the stored results, sorted by student. Raises GraderError if any is missing."""
    results, record = directory.load_all_results(), directory.load_class_record()
    if record and not record.is_finished:
        raise GraderError(
            f"The last `grader grade` into {directory.path} has not finished: wait for it, or run "
            "the same command again."
        )
    if record:
        lost_students = sorted({*record.students} - results.keys())
    else:
        lost_students = directory.find_lost_students(results.keys())
    if lost_students or not results:
        names = format_truncated_list(lost_students or ["everyone"])
        raise GraderError(
            f"In {directory.path}, the result of {names} is missing or damaged: run the same "
            "`grader grade` command again."
        )
    directory.assign_file_stems(results)
    return dict(sorted(results.items()))


class Finalizer:
    """Applies the decisions that `directory` held when this was created. Thread-safe."""

    def __init__(self, directory: OutputDirectory, record: ClassRecord) -> None:
        self._directory, self._caps_totals = directory, record.caps_totals
        self.parts = {part.name: part for part in record.parts}
        events = read_events(list_log_files(directory.path), directory.assignment)
        self.state = DecisionState(events, record.parts)
        self._warnings: list[tuple[str, str]] = []  # (student, message)
        self._finalized_students: set[str] = set()

    def finalize_result(self, result: Result) -> Result:
        student, dropped = result.student or "", {a.exercise for a in result.adjustments if a.drops}
        bonus = sum(a.bonus for a in result.adjustments if a.exercise not in dropped)
        work = self._directory.load_work(student) if student in self.state.students else None
        self._finalized_students.add(student)
        exercises, notes = [], []
        for exercise in result.exercises:
            own_bonus = 0.0
            if self.state.get_history(student, exercise.name):
                resolution = self.resolve_part(student, exercise, work)
                exercise = _apply_resolution(exercise, resolution)
                own_bonus = resolution.applied.bonus if resolution.applied else 0
                if resolution.problem:
                    warning = f"{exercise.name} {resolution.warning}. Settle it in `grader review`."
                    self._warnings.append((student, warning))
            if adjustments := [a for a in result.adjustments if a.exercise == exercise.name]:
                before, exercise = exercise, adjust_exercise(exercise, adjustments, own_bonus)
                notes.append(_describe_change(before, exercise, adjustments))
            exercises.append(exercise)
            bonus += 0 if exercise.name in dropped else own_bonus
        result = replace(
            result,
            exercises=tuple(exercises),
            notes=(*result.notes, *notes),
            adjustments=tuple(a for a in result.adjustments if not a.exercise),
        )
        return self._cap_total(result, result.max_score + bonus) if self._caps_totals else result

    def list_warnings(self) -> list[tuple[str, str]]:
        """Return the warnings about the results that were finalized, which are the whole class."""
        absent_students = self.state.students - self._finalized_students
        warning = "Has decisions from `grader review`, but is not in the class under this name."
        return sorted([*self._warnings, *((student, warning) for student in absent_students)])

    def compute_digest(self, exercise: ExerciseResult, work: WorkRecord | None) -> str:
        return compute_work_digest(work, exercise, self.parts.get(exercise.name))

    def resolve_part(
        self, student: str, exercise: ExerciseResult, work: WorkRecord | None
    ) -> Resolution:
        return self.state.resolve_part(student, exercise, self.compute_digest(exercise, work))

    def _cap_total(self, result: Result, limit: float) -> Result:
        """The cap comes before the late penalty, which points above the maximum cannot offset."""
        count = len(result.adjustments) - result.late
        own, penalty = result.adjustments[:count], result.adjustments[count:]
        total = replace(result, adjustments=own).score if own else None
        if total is None or (excess := round(total - limit, 2)) <= 0:
            return result
        warning = (
            f"Would get {format_points(total)}, and is capped at {format_points(limit)}. To exceed "
            "the maximum, use the adjustments column `bonus`."
        )
        self._warnings.append((result.student or "", warning))
        return replace(result, adjustments=(*own, Adjustment(CAP_REASON, -excess), *penalty))


def adjust_exercise(
    exercise: ExerciseResult, adjustments: Sequence[Adjustment], bonus: float = 0
) -> ExerciseResult:
    """Return `exercise` with its `adjustments`. `bonus` is the part of its score that is one."""
    if any(adjustment.drops for adjustment in adjustments):
        return replace(exercise, score=0, max_score=0)
    score = exercise.score
    if overrides := [a.score for a in adjustments if a.score is not None]:
        score = overrides[-1] + bonus
    if score is None:
        return exercise
    score += sum(adjustment.points for adjustment in adjustments)
    limit = exercise.max_score + bonus + sum(adjustment.bonus for adjustment in adjustments)
    return _set_score(exercise, round(min(max(score, 0), limit), 2))


def _apply_resolution(exercise: ExerciseResult, resolution: Resolution) -> ExerciseResult:
    if resolution.problem in ("conflict", "rubric"):
        return replace(exercise, status="unmarked", score=None, message=UNSETTLED_MESSAGE)
    lines, applied = [], resolution.applied
    if applied and resolution.score is not None:
        lines += [
            item.text if applied.score is not None else f"{item.points or 0:+g}: {item.text}"
            for item in resolution.items
        ]
        lines += [f"{applied.bonus:+g}: Bonus"] if applied.bonus else []
        if exercise.score not in (None, resolution.score):
            lines.append(f"The automatic score was {format_points(exercise.score)}.")
        exercise = _set_score(exercise, resolution.score)
    if not (lines := lines + resolution.comment.splitlines()):
        return exercise
    text = "\n".join(sanitize_text(line, MAX_COMMENT_LENGTH) for line in lines)
    if exercise.is_manual and exercise.score is not None:
        return replace(exercise, message=text)
    return replace(exercise, message=f"{exercise.message}\n\nFrom the staff:\n{text}".lstrip())


def _set_score(exercise: ExerciseResult, score: float) -> ExerciseResult:
    """An exercise that ran keeps its status, which says what the test cases found."""
    if exercise.status != "unmarked" and not exercise.is_manual:
        return replace(exercise, score=score)
    message = "Graded by staff." if exercise.status == "unmarked" else exercise.message
    status = "passed" if score >= exercise.max_score else "failed"
    return replace(exercise, score=score, status=status, message=message)


def _describe_change(
    before: ExerciseResult, after: ExerciseResult, adjustments: Sequence[Adjustment]
) -> str:
    if any(adjustment.drops for adjustment in adjustments):
        change = "is dropped, and counts for no one"
    elif before.score is None:
        change = "is adjusted"
    else:
        change = f"is adjusted from {format_points(before.score)} to {format_points(after.score)}"
    return f"{after.name} {change}: {' | '.join(adjustment.text for adjustment in adjustments)}"
