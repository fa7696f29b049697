"""Real installs, with no network, into one environment that has only the declared dependencies."""

import ast
import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
import zlib
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement

from grader.authoring.handout import write_handout
from grader.course.model import Course


def resolve_dependencies(root):
    """Return the installed distributions of the runtime and build requirements, transitively."""
    declared = tomllib.loads((root / "pyproject.toml").read_text())
    packages, pending = (
        {},
        declared["project"]["dependencies"] + declared["build-system"]["requires"],
    )
    while pending:
        requirement = Requirement(pending.pop())
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            if packages.setdefault(package.name, package) is package:
                pending += package.requires or ()
    return packages.values()


class Environment:
    def __init__(self, directory, packages):
        venv.create(directory, symlinks=True)
        self.bin_directory = directory / "bin"
        self.site_packages = directory / sysconfig.get_path(
            "purelib", "venv", {"base": str(directory)}
        )
        for package in packages:
            for file in (file for file in package.files if ".." not in file.parts):
                if file.locate().is_file():
                    (self.site_packages / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file.locate(), self.site_packages / file)

    def install(self, *arguments):
        pip = [sys.executable, "-m", "pip", "--isolated", "--python", self.bin_directory / "python"]
        process = subprocess.run(
            [*pip, "install", "--no-index", "--no-cache-dir", *arguments],
            cwd=self.bin_directory,
            capture_output=True,
            text=True,
        )
        assert "Successfully installed nn-grader" in process.stdout, process.stdout + process.stderr

    def run(self, line, cwd, input=""):
        program, *arguments = line.split()
        process = subprocess.run(
            [self.bin_directory / program, *arguments],
            cwd=cwd,
            input=input,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in process.stderr, process.stderr
        return process

    def read_installed_files(self):
        """Yield the bytes of each installed `grader` file, and of its decompressed contents."""
        for file in filter(lambda path: path.is_file(), (self.site_packages / "grader").rglob("*")):
            yield (data := file.read_bytes())
            if file.suffix == ".key":
                yield zlib.decompress(data)
            if file.suffix == ".zip":
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    yield from map(archive.read, archive.namelist())


@pytest.fixture(autouse=True)
def unset_pythonpath(monkeypatch):
    """With the checkout on PYTHONPATH, pip and `grader` would use it instead of the install."""
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def environment(root, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("environment"), resolve_dependencies(root))


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    """Built from a copy, since building leaves files behind."""
    copy = tmp_path_factory.mktemp("source")
    for name in ("grader", "assignments", "solutions", "quizzes"):
        shutil.copytree(root / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, copy)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=copy, check=True, capture_output=True)
    return next(copy.glob("dist/*.whl"))


def find_private_lines(root):
    """Return the solutions' lines of code that occur in no public file."""

    def read_sources(*directories):
        return [file.read_text() for name in directories for file in (root / name).rglob("*.py")]

    public = "\n".join(read_sources("assignments", "grader"))
    lines = {
        source.split("\n")[node.lineno - 1].strip()
        for source in read_sources("solutions/02-conv", "solutions/04-rnn")
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Return)
    }
    return [line.encode() for line in sorted(lines) if len(line) > 40 and line not in public]


def start_and_check(environment, directory, text):
    assert environment.run("grader start conv", directory).returncode == 0
    assert "todo" in environment.run("grader check", directory / "conv").stdout
    (directory / "conv/conv.py").write_text(text)
    assert "Score: 100 / 100" in environment.run("grader check", directory / "conv").stdout


def test_a_git_url_installs(environment, root, make_correct_source, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    environment.install("--no-build-isolation", f"git+{root.as_uri()}")
    start_and_check(environment, tmp_path, make_correct_source("conv"))


def test_a_handout_over_the_full_package_works_and_leaves_no_solution(
    environment, wheel, root, make_correct_source, tmp_path
):
    environment.install("--force-reinstall", "--no-deps", wheel)
    start_and_check(environment, tmp_path, make_correct_source("conv"))
    private = find_private_lines(root)
    installed_bytes = b"\n".join(environment.read_installed_files())
    assert len(private) > 100 and all(line in installed_bytes for line in private)
    assert environment.run("grader new mine --minimal", tmp_path).returncode == 0
    assert environment.run("grader handout out conv --variants 2", tmp_path).returncode == 0

    environment.install(tmp_path / "out")
    installed_bytes = b"\n".join(environment.read_installed_files())
    assert not [line for line in private if line in installed_bytes]
    assert os.environ["GRADER_SECRET"].encode() not in installed_bytes
    assert not (environment.site_packages / "grader/builtin/solutions").exists()
    assert not list((environment.site_packages / "grader/builtin").glob("quizzes/**/*.py*"))
    with zipfile.ZipFile(next(tmp_path.glob("out/*.whl"))) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".pyc")]

    working_directory = tmp_path / "conv"
    flipped_kernel = "\n_right = conv2d_forward\ndef conv2d_forward(x, w, *rest):\n"
    flipped_kernel += "    return _right(x, w[:, :, ::-1, ::-1], *rest)\n"
    (working_directory / "conv.py").write_text(
        source := make_correct_source("conv") + flipped_kernel
    )
    assert "Kept" in environment.run("grader start conv", tmp_path).stdout
    assert (working_directory / "conv.py").read_text() == source
    check_output = environment.run("grader check", working_directory).stdout
    assert "flip" in check_output and "grader quiz practice --mistakes" in check_output
    assert "1 failed, 5 passed" in environment.run("python -m pytest", working_directory).stdout
    assert "Receipt: " in environment.run("grader submit --student s0042", working_directory).stdout
    quiz = environment.run("grader quiz practice --mistakes", working_directory, input="q\n")
    assert quiz.returncode == 0 and "?" in quiz.stdout
    for line in ("verify", "grade conv . --out marks", "handout x", "new x", "check --explore"):
        process = environment.run(f"grader {line}", working_directory)
        assert process.returncode == 2 and "this is a handout" in process.stderr


def test_a_newer_private_handout_replaces_all_of_the_older(
    environment, course, edit_file, tmp_path
):
    def write_private_handout():
        loaded_course = Course(course)
        write_handout(
            loaded_course, list(loaded_course.assignments.values()), tmp_path / "out", variants=2
        )
        return tmp_path / "out"

    environment.install(write_private_handout())
    assert not any(b"conv2d_forward(" in data for data in environment.read_installed_files())
    edit_file(course / "assignments/01-stats/checks.py", "points=10", "points=7")
    for part in ("assignments", "solutions"):
        directory = (course / part / "01-stats").rename(course / part / "01-middle")
        (directory / "stats.py").rename(directory / "middle.py")
    shutil.rmtree(course / "quizzes")

    environment.install(*write_private_handout().glob("*.whl"))
    assert environment.run("grader list", tmp_path).stdout.split()[-2:] == ["median", "7"]
    left = {path.name for path in (environment.site_packages / "grader/builtin").glob("*/*")}
    assert left == {"01-middle", "middle.key", "drills"}
