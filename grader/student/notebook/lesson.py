"""An assignment's README as notebook cells."""

from __future__ import annotations

import base64
import mimetypes
import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from grader.course.file_sets import find_linked_file
from grader.course.model import Assignment
from grader.course.stub_notebook import Cell
from grader.student.notebook.demo import list_demos

IMAGE_LINK = re.compile(r"(!\[[^\]]*\]\()([^)\s]+)")
TERMINAL_HEADING = "## check your work"
DEMO_COMMAND = re.compile(r"python3? demos/(\w+)\.py\s*")


class Lesson(NamedTuple):
    introduction: Cell  # the title, and the text before the first section
    sections: list[Cell]
    demos: list[Cell]  # each demo's section, with a code cell in place of its command


def read_lesson(assignment: Assignment) -> Lesson:
    """Split the README at its headings, without the section on checking in a terminal."""
    file = assignment.readme_file
    text = file.read_text("utf-8-sig") if file.is_file() else f"# {assignment.name}"
    lines = embed_figures(assignment, text).split("\n")
    tokens = [token for token in MarkdownIt().parse("\n".join(lines)) if not token.level]
    starts = [t.map[0] for t in tokens if t.map and t.tag == "h2"]
    blocks = [(t.map[0], t.map[1], t.content) for t in tokens if t.map and t.tag == "code"]

    def build_cells(start: int, end: int) -> list[Cell]:
        text = "\n".join(lines[start:end]).strip("\n")
        return [Cell("markdown", text)] if text else []

    sections: list[Cell] = []
    demos: list[Cell] = []
    remaining_demos = list_demos(assignment)
    for start, end in pairwise([*starts, len(lines)]):
        position = start
        for first, last, code in (block for block in blocks if start <= block[0] < end):
            if (match := DEMO_COMMAND.fullmatch(code)) and match[1] in remaining_demos:
                remaining_demos.remove(match[1])
                demos += [*build_cells(position, first), _build_demo_cell(assignment, match[1])]
                position = last
        if position > start:
            demos += build_cells(position, end)
        elif lines[start].strip().lower() != TERMINAL_HEADING:
            sections += build_cells(start, end)
    demos += (_build_demo_cell(assignment, name) for name in remaining_demos)
    introduction = "\n".join(lines[: starts[0] if starts else None]).strip("\n")
    return Lesson(Cell("markdown", introduction), sections, demos)


def embed_figures(assignment: Assignment, markdown: str) -> str:
    """Replace each image's path with a data URI, so that the notebook needs no other file."""

    def embed(match: re.Match[str]) -> str:
        if (file := find_linked_file(assignment, match[2])) is None:
            return match[0]
        data = base64.b64encode(file.read_bytes()).decode()
        return f"{match[1]}data:{mimetypes.guess_type(file)[0]};base64,{data}"

    return IMAGE_LINK.sub(embed, markdown)


def _build_demo_cell(assignment: Assignment, name: str) -> Cell:
    return Cell("code", f'grader.demo("{assignment.name}", "{name}")')
