"""An assignment's starter notebook, generated from its README and stubs."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from grader.core.text import format_list, format_points
from grader.course.hints import read_hints
from grader.course.model import Assignment
from grader.course.stub_notebook import Cell, Notebook, read_stub_cells, serialize_notebook
from grader.declarations import Exercise
from grader.student.notebook.lesson import embed_figures, read_lesson
from grader.student.notebook.prerequisites import find_prerequisites
from grader.student.start import write_missing_files

URL_FILE = "url"  # in the course of a handout that was written with `--url`
METADATA_KEY = "nn_grader"
# It never installs by name, because a package index would return an unrelated package.
INSTALL_CODE = """\
# Installs your course's handout, unless it is installed already.
try:
    import grader
except ModuleNotFoundError:
    import glob
    import os

    wheels = glob.glob("./nn_grader-*-any.whl") + glob.glob("../nn_grader-*-any.whl")
    handout = max(wheels, key=os.path.getmtime, default="{url}")
    if not handout:
        raise FileNotFoundError(
            f"Upload the handout's nn_grader-...-any.whl file to {{os.getcwd()}} without "
            "renaming it, and run this cell again. In Colab, use the Files pane on the left."
        ) from None
    %pip install --quiet "{{handout}}"\
"""
PREREQUISITE_TEXT = """\
This notebook uses your work on `{name}`. Put one of these files in its directory, and run the \
next cell: the `{name}-ID.zip` that you submitted, your `{name}.ipynb`, or your `{name}.py`. In \
Colab, upload it in the Files pane. Do so again after you change that work.\
"""
FUNCTION_TEXT = """\
In this notebook, the cells below replace the file `{name}.py`. Write your code in place of each \
`raise NotImplementedError`, and run the cell: its last line checks the code. You can add cells \
for helpers and experiments.\
"""
PACKAGE_TEXT = """\
Each `%%writefile` cell saves one file of the package, and replaces the file's contents. Edit the \
cell, run it, and then run the check below it. Keep `%%writefile` on the first line.\
"""
SUBMIT_TEXT = """\
## Submit

Put your student id between the quotes, and run the cell. It archives your code as you last ran \
it, so after a restart, run all the cells first. Then upload the archive: nothing is sent for you.

To revise, run `grader.quiz()` in a new cell. `grader.quiz(mistakes=True)` asks about the mistakes \
that the checks found.\
"""


def write_starter_notebook(
    assignment: Assignment, directory: Path, selects_course: bool = False
) -> dict[Path, bool]:
    """Write the notebook unless `directory` has it. Return whether its path was written."""
    url = ""
    if (url_file := assignment.course.root / URL_FILE).is_file():
        wheel_name = f"nn_grader-{version('nn-grader')}-py3-none-any.whl"
        url = resolve_install_url(url_file.read_text("utf-8"), wheel_name)
    data = build_starter_notebook(assignment, url, selects_course)
    return write_missing_files({f"{assignment.name}.ipynb": data}, directory)


def resolve_install_url(url: str, wheel_name: str) -> str:
    """Return `url` if it is empty or names a file, or else the wheel's URL in that directory."""
    parts = urlsplit(url)
    if not url or parts.query or parts.path.lower().endswith((".whl", ".zip", ".tar.gz", ".tgz")):
        return url
    return f"{url.rstrip('/')}/{quote(wheel_name)}"


def build_starter_notebook(assignment: Assignment, url: str, selects_course: bool = False) -> bytes:
    """`url` is "" if students upload the wheel. `selects_course` pins this machine's course."""
    name, lesson = assignment.name, read_lesson(assignment)
    imports = "import grader"
    if selects_course:
        root = str(assignment.course.root)
        imports = f'import os\n\nimport grader\n\nos.environ["GRADER_COURSE"] = {root!r}'
    setup = [
        Cell("code", INSTALL_CODE.format(url=url)),
        *(
            Cell("markdown", PREREQUISITE_TEXT.format(name=other.name))
            for other in find_prerequisites(assignment)
        ),
        Cell("code", f'{imports}\n\ngrader.prepare("{name}")'),
    ]
    if notebook_file := assignment.stub_notebook_file:
        cells = [*setup, *_read_authored_cells(assignment, notebook_file)]
    else:
        cells = [lesson.introduction, *setup, *lesson.sections, *_build_stub_cells(assignment)]
    cells += [
        Cell("markdown", "## Check all the exercises"),
        Cell("code", f'grader.check("{name}")'),
    ]
    cells += [*lesson.demos, *_build_manual_cells(assignment), Cell("markdown", SUBMIT_TEXT)]
    cells.append(Cell("code", f'grader.submit("{name}", student="")'))
    return serialize_notebook(cells, **{METADATA_KEY: {"digest": _compute_digest(cells)}})


def is_unedited_starter(data: bytes) -> bool:
    try:
        notebook = msgspec.json.decode(data, type=Notebook)
    except msgspec.DecodeError:
        return False
    return bool(notebook.metadata.get(METADATA_KEY) == {"digest": _compute_digest(notebook.cells)})


def _compute_digest(cells: Iterable[Cell]) -> str:
    return hashlib.sha256(ascii([cell.text for cell in cells]).encode()).hexdigest()[:16]


def _read_authored_cells(assignment: Assignment, notebook_file: Path) -> Iterator[Cell]:
    for cell in read_stub_cells(notebook_file):
        text = embed_figures(assignment, cell.text) if cell.cell_type == "markdown" else cell.text
        yield Cell(cell.cell_type, text, cell.attachments)


def _build_manual_cells(assignment: Assignment) -> Iterator[Cell]:
    for part in assignment.manual_parts.values():
        lines = [f"## `{part.name}` ({format_points(part.points)} points, graded by staff)"]
        if part.attachments:
            names = format_list(f"`{name}`" for name in part.attachments)
            lines.append(f"Save or upload {names} in this notebook's directory before you submit.")
        if part.question:
            lines += [part.question.strip(), "Write your answer in the cell below, and run it."]
        yield Cell("markdown", "\n\n".join(lines))
        if part.question:
            yield Cell("code", f"%%writefile {part.answer_file}\n{part.answer_template}")


def _build_stub_cells(assignment: Assignment) -> Iterator[Cell]:
    text = PACKAGE_TEXT if assignment.is_package else FUNCTION_TEXT.format(name=assignment.name)
    if hinted := next(iter(read_hints(assignment)), None):
        text += f' For a hint, run `grader.hint("{hinted}")`, with the name of any exercise.'
    yield Cell("markdown", f"## Your code\n\n{text}")
    targets = {
        name: assignment.resolve_target(exercise.target, name)
        for name, exercise in assignment.exercises.items()
    }
    for module, stub in assignment.stubs.items():
        exercises_by_definition: dict[str, list[Exercise]] = {}
        for name, (target_module, qualname) in targets.items():
            if target_module == module:
                definition = qualname.partition(".")[0]
                exercises_by_definition.setdefault(definition, []).append(
                    assignment.exercises[name]
                )
        if not assignment.is_package:
            yield from _build_definition_cells(assignment, stub, exercises_by_definition)
        elif stub.strip():
            path = assignment.student_paths[module]
            exercises = [e for group in exercises_by_definition.values() for e in group]
            yield _build_heading([path], exercises)
            yield Cell("code", f"%%writefile {path}\n{stub}")
            if exercises:
                yield Cell("code", _format_check(assignment, exercises))


def _build_definition_cells(
    assignment: Assignment, stub: str, exercises_by_definition: dict[str, list[Exercise]]
) -> Iterator[Cell]:
    """Yield the stub's header, then each exercise with the helpers that precede it."""
    lines, start, is_in_header = stub.split("\n"), 0, True
    previous_end = 0
    for statement in ast.parse(stub).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            if is_in_header and previous_end:
                yield Cell("code", _join_lines(lines[:previous_end]))
                start = previous_end
            is_in_header = False
            if exercises := exercises_by_definition.get(statement.name):
                code = _join_lines(lines[start : statement.end_lineno])
                yield _build_heading([exercise.name for exercise in exercises], exercises)
                yield Cell("code", f"{code}\n\n\n{_format_check(assignment, exercises)}")
                start = statement.end_lineno or 0
        previous_end = statement.end_lineno or 0
    if remainder := _join_lines(lines[start:]):
        yield Cell("code", remainder)


def _join_lines(lines: list[str]) -> str:
    return "\n".join(lines).strip("\n")


def _build_heading(names: list[str], exercises: list[Exercise]) -> Cell:
    points = sum(exercise.points for exercise in exercises)
    suffix = f" ({format_points(points)} point{'s' * (points != 1)})" if exercises else ""
    return Cell("markdown", f"### {format_list(f'`{name}`' for name in names)}{suffix}")


def _format_check(assignment: Assignment, exercises: list[Exercise]) -> str:
    arguments = [f'"{name}"' for name in (assignment.name, *(e.name for e in exercises))]
    if len(call := f"grader.check({', '.join(arguments)})") <= 100:
        return call
    return "grader.check(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"
