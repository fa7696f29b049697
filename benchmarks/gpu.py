"""`make gpu`: the CUDA tests and the speed benchmark as one table, on a bare checkout."""

import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each has the same name as its distribution.
REQUIRED_MODULES = """
    click filelock hypothesis jinja2 msgspec numpy packaging platformdirs pyseccomp pytest rich
    torch triton
"""
TEST_FILES = ("tests/grading/test_speed.py", "tests/builtin/test_kernels.py")


def require_modules() -> None:
    if missing := [name for name in REQUIRED_MODULES.split() if find_spec(name) is None]:
        version = "{}.{}".format(*sys.version_info)
        sys.exit(
            f"This Python lacks {', '.join(missing)}. On a Linux machine with a network, run\n"
            f"    pip download --only-binary=:all: --python-version {version} --dest wheels "
            f"{' '.join(missing)}\nThen copy that directory here, and run\n"
            f"    {sys.executable} -m pip install --no-index wheels/*.whl"
        )


def run_cuda_tests() -> Iterator[tuple[str, str]]:
    command = [sys.executable, "-m", "pytest", "-q", "-k", "cuda", "-W", "default", *TEST_FILES]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if process.returncode:
        print(process.stdout, process.stderr, file=sys.stderr)
    outcome = process.stdout.splitlines()[-1] if process.stdout else "pytest did not run"
    yield "Tests on CUDA: isolation, timing cheats, rules and device memory", outcome


def main() -> None:
    require_modules()
    from harness import use_temporary_directory
    from speed import has_failure, measure_device, print_rows

    from grader.core.errors import GraderError

    try:
        with use_temporary_directory() as directory:
            rows = [*measure_device("cuda", directory, class_size=20), *run_cuda_tests()]
    except GraderError as error:
        sys.exit(str(error))
    print_rows(rows)
    sys.exit(
        has_failure(rows) or any(word in rows[-1][1] for word in ("failed", "error", "did not run"))
    )


if __name__ == "__main__":
    main()
