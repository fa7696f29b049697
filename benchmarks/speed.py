"""The timed assignments on one device: tiers, their stability, rounding and harness overhead.

It exits with status 1 if a lesson of a README gains no tier.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from harness import GRADER, measure_seconds, print_table, run_command, use_temporary_directory

from grader.core.result import ExerciseResult
from grader.core.source import Source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.speed.baseline import Trial, time_batch
from grader.grading.speed.benchmark import MAX_RELATIVE_ERROR
from grader.grading.speed.scoring import SpeedScorer, compute_time_ratio
from grader.grading.submission.course_files import load_reference_submission
from grader.grading.submission.selection import Submission
from grader.sandbox.protocol import Target
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.session import Interface

Row = tuple[str, str]
STYLES = Path(__file__).parents[1] / "tests" / "submissions"
# Each ignores one more lesson of its README than the one before it.
SUBMISSIONS = {
    "speed": {"one product, untuned": "speed/product.py", "loops": "speed/loops.py"},
    "kernels": {"untuned": "kernels/untuned.py"},
}
# The exercises in which a submission must be at least one tier below the one before it.
LESSONS = {
    "speed/product.py": ("fast_conv2d", "fast_lstm"),
    "speed/loops.py": ("fast_conv2d", "fast_conv2d_backward"),
    "kernels/untuned.py": ("matmul_speed", "conv2d_speed"),
}
NO_GAIN = "FAILED: the lesson gains no tier in"
CONSTANT_FUNCTION = """
outputs = {{}}
def constant(*args):
    if (shape := args[0].shape) not in outputs:
        outputs[shape] = {name}(*args)
    return outputs[shape]
"""


def format_timing(exercise: ExerciseResult) -> str:
    if not exercise.timings:
        return f"{exercise.name} {exercise.status} ({exercise.message[:200]!r})"
    return f"{exercise.name} {compute_time_ratio(exercise.timings):.2f}x, tier {exercise.tier}"


def measure_overhead(scorer: SpeedScorer, name: str) -> float:
    """Return the largest time of a trial that computes nothing, relative to the baseline's."""
    exercise = scorer.key.exercises[name]
    text = scorer.assignment.baselines_file.read_text() + CONSTANT_FUNCTION.format(name=name)
    interface = Interface({"constant": Target("constant")}, tensor_names=["constant"])
    shares = []
    with scorer.sandbox.open_session({"anchors": Source("anchors.py", text)}, interface) as session:
        for workload in scorer.select_workloads(exercise):
            call_count, seconds = scorer.baseline.calibrate(exercise, workload)
            trial = Trial(workload, call_count)
            batch = trial.build_batch("constant", exercise.parameters, len(exercise.expected))
            empty_seconds = median(time_batch(session, batch)[0] for _ in range(7))
            shares.append(empty_seconds / seconds)
    return max(shares)


def measure_rounding(scorer: SpeedScorer, name: str) -> float:
    exercise, reference = scorer.key.exercises[name], load_reference_submission(scorer.assignment)
    with scorer.open_benchmark(exercise, reference) as benchmark:
        for workload in scorer.select_workloads(exercise):
            benchmark.check_workload(workload)
    return benchmark.max_relative_error


def measure_assignment(name: str, device: str) -> Iterator[Row]:
    assignment = Course.get_installed().get_assignment(name)
    with Sandbox() as sandbox:
        grader = Grader(assignment, load_key(assignment), sandbox, device)
        if (scorer := grader.speed_scorer) is None or not scorer.can_time:
            return
        yield (
            f"`{name}`: device and confinement",
            f"{sandbox.device.name}, {sandbox.isolation_level}",
        )
        timed = [name for name, exercise in grader.key.exercises.items() if exercise.workloads]
        ratios = scorer.collect_reference_ratios()
        yield (
            f"`{name}`: the reference's time against PyTorch's",
            "; ".join(f"{exercise} {ratio:.2f}x" for exercise, ratio in ratios.items()),
        )
        previous_tiers = dict.fromkeys(timed, 1)  # the reference's
        for style, path in SUBMISSIONS[name].items():
            source = Source(f"{name}.py", (STYLES / path).read_text())
            result = grader.grade(Submission(name, source, {}), timed)
            yield f"`{name}`: {style}", "; ".join(map(format_timing, result.exercises))
            tiers = {exercise.name: exercise.tier or 0 for exercise in result.exercises}
            if equal := [
                lesson for lesson in LESSONS[path] if tiers[lesson] <= previous_tiers[lesson]
            ]:
                yield f"`{name}`: {style}", f"{NO_GAIN} {', '.join(equal)}"
            previous_tiers = tiers
        yield (
            f"`{name}`: the reference's error, of {MAX_RELATIVE_ERROR:g} allowed",
            "; ".join(f"{exercise} {measure_rounding(scorer, exercise):.1e}" for exercise in timed),
        )
        yield (
            f"`{name}`: an empty trial against PyTorch's, on the worst workload",
            "; ".join(f"{exercise} {measure_overhead(scorer, exercise):.0%}" for exercise in timed),
        )


def measure_class(device: str, directory: Path, class_size: int) -> Iterator[Row]:
    """Grade copies of one submission, which shows how stable its tier is."""
    text = (STYLES / "speed" / "product.py").read_text().partition("def fast_conv2d_backward")[0]
    (directory / "class").mkdir()
    for index in range(class_size):
        (directory / "class" / f"student{index}.py").write_text(text)
    command = (
        *GRADER,
        "grade",
        "speed",
        "class",
        "--out",
        "out",
        "--device",
        device,
        "--unconfined",
    )
    run = partial(run_command, *command, "--json", cwd=directory, allowed_exit_codes=(0, 1))
    seconds, output = measure_seconds(run)
    exercises = (result["exercises"][0] for result in json.loads(output))
    counts = Counter(f"tier {e['tier']}" if e["tier"] else e["status"] for e in exercises)
    outcomes = ", ".join(f"{outcome}: {count}" for outcome, count in counts.most_common())
    yield f"A class of {class_size} with one untuned fast_conv2d", f"{seconds:.0f} s; {outcomes}"


def measure_warm_check(device: str, directory: Path) -> Iterator[Row]:
    reference = Course.get_installed().get_assignment("speed").reference_file
    command = (*GRADER, "check", reference, "--device", device)
    run = partial(run_command, *command, cwd=directory, allowed_exit_codes=(0, 1, 2))
    yield "A warm check of the `speed` reference", f"{measure_seconds(run)[0]:.1f} s"


def measure_device(device: str, directory: Path, class_size: int) -> Iterator[Row]:
    for rows in (
        *(measure_assignment(name, device) for name in SUBMISSIONS),
        measure_warm_check(device, directory),
        measure_class(device, directory, class_size),
    ):
        for row in rows:
            print(*row, sep=": ", file=sys.stderr)  # as progress
            yield row


def has_failure(rows: Iterable[Row]) -> bool:
    return any(outcome.startswith(NO_GAIN) for _, outcome in rows)


def print_rows(rows: Iterable[Row]) -> None:
    print_table(["Measurement", "Result"], rows, "Ratios are geometric means over the workloads.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=20, help="the size of the class")
    options = parser.parse_args()
    with use_temporary_directory() as directory:
        print_rows(rows := list(measure_device(options.device, directory, options.repeats)))
    sys.exit(has_failure(rows))


if __name__ == "__main__":
    main()
