"""The benchmark corpus: correct submissions, and written mistakes.

The correct files and the mistakes were written, and labelled, by a model that had seen the stubs
but neither the references nor the catalogue of misconceptions. A mistake's `accepted` ids are
model-labelled too: each was given to it, and its hint is true of the code as written. The
catalogue has since been revised with these results in view, so they are not a held-out sample.
"""

import json
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
ASSIGNMENTS = ("shapes", "conv", "im2col", "rnn", "lstm")


class Mistake(NamedTuple):
    function: str
    description: str
    style: str
    text: str
    accepted: frozenset[str]


def read_correct_sources(assignment: str) -> dict[str, str]:
    files = sorted((ROOT / "tests" / "submissions" / assignment).glob("*.py"))
    return {file.stem: file.read_text() for file in files}


def read_mistakes(assignment: str) -> list[Mistake]:
    mistakes, files = [], read_correct_sources(assignment)
    listing = (ROOT / "benchmarks" / "mistakes" / f"{assignment}.toml").read_text()
    for entry in tomllib.loads(listing)["mistake"]:
        text = files[entry["style"]]
        for old, new in entry["edits"]:
            assert text.count(old) == 1, (assignment, old)
            text = text.replace(old, new)
        accepted = frozenset(entry["accepted"])
        mistakes.append(Mistake(entry["function"], entry["slip"], entry["style"], text, accepted))
    return mistakes


def make_half_incorrect_class(assignment: str, size: int) -> list[str]:
    """Return `size` distinct loop-style sources, every second one with a written mistake."""
    incorrect_sources = [
        mistake.text for mistake in read_mistakes(assignment) if mistake.style == "loops"
    ]
    correct_source = read_correct_sources(assignment)["loops"]
    return [
        f"# s{n:05}\n"
        + (incorrect_sources[n // 2 % len(incorrect_sources)] if n % 2 else correct_source)
        for n in range(size)
    ]


def write_class(directory: Path, assignment: str, texts: list[str]) -> list[Path]:
    files = [directory / f"s{number:05}" / f"{assignment}.py" for number in range(len(texts))]
    for file, text in zip(files, texts):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    return files


def build_notebook(cells: list[str], image_bytes: int) -> str:
    outputs = [{"output_type": "display_data", "data": {"image/png": "A" * image_bytes}}]
    return json.dumps({"cells": [dict(cell_type="code", source=c, outputs=outputs) for c in cells]})


def write_canvas_class(directory: Path, assignment: str, size: int) -> None:
    """Write download.zip and canvas.csv: all styles, half incorrect, a fifth as notebooks."""
    source_pools = (
        [*read_correct_sources(assignment).values()],
        [mistake.text for mistake in read_mistakes(assignment)],
    )
    rows = [
        f"Student,ID,SIS User ID,SIS Login ID,Section,{assignment} (771)",
        "Points Possible,,,,,10",
    ]
    with zipfile.ZipFile(directory / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number in range(size):
            texts, user = source_pools[number % 2], 1000 + number
            text, name = f"# {user}\n{texts[number // 2 % len(texts)]}", f"{assignment}.py"
            if number % 5 == 0:
                text, name = build_notebook(text.split("\n\n\n"), 20_000), f"{assignment}.ipynb"
            download.writestr(f"student_{user}_{user + 900_000}_{name}", text)
            rows.append(f"Student {user},{user},s{user},s{user},A,")
    (directory / "canvas.csv").write_text("\n".join(rows))
