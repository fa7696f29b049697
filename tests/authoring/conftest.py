"""A handout, installed offline into Python 3.12 with Google Colab's library versions."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.authoring.handout import write_handout
from grader.course.model import Course

COLAB_REQUIREMENTS = Path(__file__).with_name("colab.txt")


class Environment:
    """A virtual environment that cannot import from the checkout."""

    def __init__(self, directory, colab_directory):
        self.bin_directory, self.wheel_directory = directory / "bin", colab_directory / "wheels"
        python = colab_directory / "bin" / "python"
        subprocess.run([python, "-m", "venv", "--without-pip", directory], check=True)

    def run_process(self, command, cwd, input=""):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        process = subprocess.run(
            command, cwd=cwd, env=variables, input=input, capture_output=True, text=True
        )
        assert "Traceback" not in process.stderr, process.stderr
        return process

    def run_command(self, line, cwd, input=""):
        program, *arguments = line.split()
        return self.run_process([self.bin_directory / program, *arguments], cwd, input)

    def run_pip(self, *arguments):
        pip = [sys.executable, "-m", "pip", "--isolated", "--python", self.bin_directory / "python"]
        process = self.run_process([*pip, *arguments], self.bin_directory)
        assert process.returncode == 0, process.stderr
        return process.stdout

    def install_packages(self, *arguments):
        options = ["--no-index", "--no-compile", "--find-links", self.wheel_directory]
        self.run_pip("install", *options, *arguments)

    def list_packages(self):
        return set(self.run_pip("list", "--format=freeze").lower().split())


@pytest.fixture(scope="session")
def builtin_handout(tmp_path_factory):
    course, directory = Course.get_installed(), tmp_path_factory.mktemp("handout")
    assignments = [a for a in course.assignments.values() if "torch" not in a.limits.packages]
    write_handout(course, assignments, directory, variants=2)
    return directory


@pytest.fixture(scope="session")
def colab(colab_directory, builtin_handout, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("colab"), colab_directory)
    environment.install_packages("--requirement", COLAB_REQUIREMENTS)
    environment.preinstalled_packages = environment.list_packages()
    environment.install_packages(builtin_handout)
    return environment
