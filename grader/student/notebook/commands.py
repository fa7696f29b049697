"""The commands behind `grader.check()` and the other functions of the notebook API."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.source_analysis import find_imports
from grader.core.storage import write_atomically
from grader.core.text import format_list, sanitize_line
from grader.course.hints import read_hints
from grader.course.model import Assignment, Course
from grader.grading.manual_parts import add_local_manual_parts, add_manual_parts, list_missing_work
from grader.grading.submission.archive import build_archive, compute_receipt, format_archive_name
from grader.grading.submission.attachments import collect_attachments, list_local_files
from grader.student.hints import find_hints
from grader.student.notebook import output
from grader.student.notebook.archive import describe_difference, grade_archive
from grader.student.notebook.demo import list_demos, run_demo
from grader.student.notebook.export import export_modules
from grader.student.notebook.history import build_submission, get_shell
from grader.student.notebook.prerequisites import find_prerequisites, import_prerequisite, load_work
from grader.student.notebook.session import KernelSession
from grader.student.notebook.workspace import back_up_edited_files, write_given_files
from grader.student.self_check import build_footer
from grader.student.start import get_default_directory
from grader.student.submit import collect_warnings, resolve_student_id

QUIZ_COMMAND = re.compile(r"`grader quiz[^`]*`")
_session = KernelSession()


def run_command(name: str, *arguments: object) -> None:
    """Run the command `name`. An error is printed, since its traceback would not help a student."""
    try:
        if get_shell() is None:
            advice = f"run `grader {name}`" if name in CLI_COMMANDS else "see `grader --help`"
            raise GraderError(f"grader.{name}() is for notebooks: elsewhere, {advice}.")
        COMMANDS[name](_session.select_course(), *arguments)
    except (GraderError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)


def start_assignment(course: Course, name: str, directory: str | None) -> None:
    from grader.student.notebook.starter import write_starter_notebook

    assignment = course.get_assignment(name)
    parent = Path(directory) if directory else get_default_directory(assignment)
    ((file, is_written),) = write_starter_notebook(assignment, parent).items()
    state = f"Wrote {file}" if is_written else f"Kept {file}, which was already there"
    output.display_notes(
        [f"{state}. Open it, or in Colab download it and upload it as a notebook."]
    )
    output.offer_download(file)


def prepare_assignment(course: Course, name: str) -> None:
    assignment = course.get_assignment(name)
    _session.prepared_name = assignment.name
    warnings = list(back_up_edited_files(assignment))
    write_given_files(assignment)
    notes = [import_prerequisite(earlier) for earlier in find_prerequisites(assignment)]
    output.display_notes([f"Ready for {assignment.name}.", *notes], warnings)


def check_work(course: Course, name: str | None, only: Sequence[str], device: str) -> None:
    assignment = _session.select_assignment(course, name)
    notes = _import_missing_prerequisites(assignment)
    if assignment.is_package:  # so that the student's next import reads the files as checked
        for module in assignment.student_paths | assignment.given_paths:
            sys.modules.pop(module, None)
    submission = build_submission(assignment, keep_line_numbers=True)
    with _session.open_grader(assignment, device) as grader:
        result = grader.grade(submission, only)
        footer = [*notes, *_suggest_hint(assignment, result), *_build_footer(course, result)]

        def add_parts(graded: Result) -> Result:
            return graded if only else add_local_manual_parts(assignment, graded, submission)

        display_id = output.display_result(add_parts(result), footer)
        if (located := grader.locate_faults(submission, result)) != result:
            output.display_result(add_parts(located), footer, replaces=display_id)


def show_hints(course: Course, exercise: str, name: str | None) -> None:
    example = 'grader.hint("{exercise}", "{assignment}")'
    exercise = getattr(exercise, "__qualname__", exercise)  # the function itself is accepted too
    output.display_hints(
        find_hints(
            course, exercise, name, lambda: _session.select_assignment(course, None), example
        )
    )


def show_demos(course: Course, name: str | None, demo_name: str | None) -> None:
    assignment = _session.select_assignment(course, name)
    if not (demos := list_demos(assignment)):
        raise GraderError(f"{assignment.name} has no demo.")
    if demo_name and demo_name not in demos:
        choices = format_list(demos, "or")
        raise GraderError(f"There is no demo '{sanitize_line(demo_name)}': choose {choices}.")
    files: dict[str, bytes] = {}
    for earlier in find_prerequisites(assignment):
        message = import_prerequisite(earlier)
        if not (module_file := Path(f"{earlier.name}.py")).is_file():
            raise GraderError(message)
        files |= export_modules(earlier, load_work(earlier, module_file))
    files |= export_modules(assignment, build_submission(assignment, keep_line_numbers=False))
    for demo in [demo_name] if demo_name else demos:
        for image_name, data in run_demo(assignment, demo, files).items():
            write_atomically(Path(image_name), data)
            output.display_image(image_name, data)


def submit_work(course: Course, name: str | None, student: str, device: str) -> None:
    assignment = _session.select_assignment(course, name)

    def request_student_id() -> str:
        example = f'grader.submit("{assignment.name}", student="s0042")'
        raise GraderError(f"The archive needs your student id, as in {example}.")

    student_id = resolve_student_id(str(student).strip() or None, request_student_id)
    notes = _import_missing_prerequisites(assignment)
    submission = build_submission(assignment, keep_line_numbers=False)
    files = list_local_files(assignment, submission)
    attachments = collect_attachments(assignment, files)
    data = build_archive(assignment, submission, student_id, attachments)
    archive_file = Path(format_archive_name(assignment, student_id))
    write_atomically(archive_file, data)
    try:
        with _session.open_grader(assignment, device) as grader:
            notebook_result = grader.grade(build_submission(assignment, keep_line_numbers=True))
        result = grade_archive(assignment, archive_file, device)
    except GraderError as error:  # must not make the student miss a deadline
        warnings = [f"not checked. {error}"]
    else:
        difference = describe_difference(notebook_result, result)
        result = result if difference else notebook_result  # which cites the executed cells
        output.display_result(add_manual_parts(assignment, result, files))
        warnings = collect_warnings(result) + ([difference] if difference else [])
        if any(exercise.status == "todo" for exercise in result.exercises):
            notes.append("If you have written more than this, run all the cells and submit again.")
        if not difference:
            suffix = ", timings aside" if result.device_name else ""
            notes.append(f"The archive scores the same from a cold start{suffix}.")
    warnings += list_missing_work(assignment, files)
    sources = (submission.main, *submission.modules.values())
    names = format_list(dict.fromkeys([*(source.name for source in sources), *attachments]))
    notes.append(f"Wrote {archive_file}, with {names}, for {student_id}. Now upload it.")
    output.display_notes([*notes, f"Receipt: `{compute_receipt(data)}`"], warnings)
    output.offer_download(archive_file)


def start_quiz(course: Course, topics: Sequence[str], count: int | None, mistakes: bool) -> None:
    from grader.student.notebook.quiz import run_quiz

    run_quiz(course, topics, count, mistakes)


def _import_missing_prerequisites(assignment: Assignment) -> list[str]:
    """Import the earlier work that the stub imports, in case it was uploaded after `prepare`."""
    imported = find_imports(assignment.stub_source)
    return [
        import_prerequisite(earlier)
        for name, earlier in assignment.course.assignments.items()
        if name in imported and not Path(f"{name}.py").is_file()
        if earlier in find_prerequisites(assignment)
    ]


def _suggest_hint(assignment: Assignment, result: Result) -> Iterator[str]:
    hints = read_hints(assignment)
    if names := [e.name for e in result.exercises if e.status != "passed" and e.name in hints]:
        yield f'For a hint, run `grader.hint("{names[0]}")`.'


def _build_footer(course: Course, result: Result) -> Iterator[str]:
    for line in build_footer(course, result):
        yield QUIZ_COMMAND.sub("`grader.quiz(mistakes=True)`", line)


CLI_COMMANDS = ("start", "check", "hint", "submit", "quiz")
COMMANDS: dict[str, Callable[..., None]] = {
    "start": start_assignment,
    "prepare": prepare_assignment,
    "check": check_work,
    "hint": show_hints,
    "demo": show_demos,
    "submit": submit_work,
    "quiz": start_quiz,
}
