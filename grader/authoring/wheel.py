"""A directory that pip can install: the engine and some course files, built without build tools.

It is the same distribution as the full package, so pip removes either to install the other.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
from collections.abc import Iterable, Mapping
from importlib.metadata import distribution

from grader.authoring.engine_package import PROJECT, read_engine_files, read_requirements
from grader.core.archives import build_zip

HANDOUT_PYTHON = "3.12"  # the minimum version, which Kaggle has
WHEEL_PATTERN = "nn_grader-*+handout.*.whl"
PYPROJECT = """\
# An nn-grader handout.
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = '''\
"""Hands pip the wheel that is beside this file, so that installing builds nothing."""

import shutil

WHEEL = "{wheel}"


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copy(WHEEL, wheel_directory)
    return WHEEL
'''


def build_installable_files(
    course_files: Mapping[str, bytes], extra_requirements: Iterable[str]
) -> dict[str, bytes]:
    """Return the directory's files. `extra_requirements` are besides the engine's own."""
    files = read_engine_files() | {
        f"grader/builtin/{name}": data for name, data in course_files.items()
    }
    engine = distribution(PROJECT)
    torch_requirements = [
        f'{line}; extra == "torch"' for line in read_requirements("handout-torch")
    ]
    requirements = [*read_requirements("handout"), *torch_requirements, *extra_requirements]
    # Pip skips a wheel whose version it has, so the version changes with the contents.
    digest = hashlib.sha256(repr((_format_record(files), requirements)).encode()).hexdigest()[:12]
    version = f"{engine.version}+handout.h{digest}"
    headers = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT}",
        f"Version: {version}",
        f"Requires-Python: >={HANDOUT_PYTHON}",
        "Provides-Extra: torch",
        *(f"Requires-Dist: {requirement}" for requirement in requirements),
    ]
    metadata_files = {
        "METADATA": "\n".join(headers) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": engine.read_text("entry_points.txt"),
        "LICENSE": engine.read_text("licenses/LICENSE"),
    }
    info_directory, wheel = (
        f"nn_grader-{version}.dist-info",
        f"nn_grader-{version}-py3-none-any.whl",
    )
    files |= {
        f"{info_directory}/{name}": text.encode() for name, text in metadata_files.items() if text
    }
    files[f"{info_directory}/RECORD"] = (
        f"{_format_record(files)}{info_directory}/RECORD,,\n".encode()
    )
    return {
        wheel: build_zip(files.items()),
        "backend.py": BACKEND.format(wheel=wheel).encode(),
        "pyproject.toml": PYPROJECT.encode(),
    }


def _format_record(files: Mapping[str, bytes]) -> str:
    text = io.StringIO()
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        csv.writer(text, lineterminator="\n").writerow([name, f"sha256={digest}", len(data)])
    return text.getvalue()
