"""Running an assignment's demo on a notebook's work, in a new process."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.course.file_sets import FileSet, read_starter_files, write_files
from grader.course.model import Assignment

IMAGE_SUFFIXES = (".svg", ".png")


def list_demos(assignment: Assignment) -> list[str]:
    files = sorted(assignment.directory.glob("demos/*.py"))
    return [file.stem for file in files if b"__main__" in file.read_bytes()]


def run_demo(assignment: Assignment, name: str, modules: FileSet) -> FileSet:
    """Run demos/`name`.py beside `modules`, printing its output. Return the images it wrote."""
    files = read_starter_files(assignment) | modules
    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
    environment |= {"GRADER_COURSE": str(assignment.course.root), "TTY_COMPATIBLE": "0"}
    environment.pop("FORCE_COLOR", None)  # ipykernel sets it, and a progress bar would then redraw
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, assignment.name).resolve()
        write_files(files, directory)
        with subprocess.Popen(
            [sys.executable, f"demos/{name}.py"],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                for line in process.stdout or ():
                    if not any(f"{directory}{os.sep}{name}{s}" in line for s in IMAGE_SUFFIXES):
                        print(line.replace(str(directory), str(Path.cwd())), end="")
            except BaseException:
                process.kill()
                raise
        return {
            file.name: file.read_bytes()
            for file in sorted(directory.iterdir())
            if file.suffix in IMAGE_SUFFIXES and file.name not in files
        }
