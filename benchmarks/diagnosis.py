"""Measure how often grading detects a bug, and how often it diagnoses it correctly.

A written mistake is named rightly if it gets a name, and every name that its file gets is in its
`accepted` list, or has the same hint as one that is. Any other name counts as wrong. The details
go to standard error.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable

import click
import corpus
import differential
from harness import SECRET, print_table, use_temporary_directory
from mutants import generate_mutants

from grader.core.result import Result
from grader.core.source import read_source
from grader.course.model import Assignment, Course
from grader.course.variants import Program
from grader.grading.evaluation import evaluate_submission
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

GradeFunction = Callable[[str], Result]
# Maps each row to the row that its percentage is relative to.
DENOMINATORS = {
    "Right submissions": None,
    "Right, but failed": "Right submissions",
    "Written mistakes": None,
    "Caught": "Written mistakes",
    "Named rightly": "Written mistakes",
    "Named rightly, from the catalogue": "Written mistakes",
    "Named rightly, by a generic pattern alone": "Written mistakes",
    "Named rightly or tied to a condition": "Written mistakes",
    "Named wrongly": "Written mistakes",
    "Mutants": None,
    "Mutants that pass and behave alike": "Mutants",
    "Faulty mutants": "Mutants",
    "Faulty mutants caught": "Faulty mutants",
    "Faulty mutants missed": "Faulty mutants",
}


def measure_assignment(assignment: Assignment, sample_size: int, seed: int) -> Counter[str]:
    name, key = assignment.name, load_key(assignment, f"{SECRET} {seed}")
    with Sandbox().prepare(key.limits) as sandbox:

        def grade_source(text: str) -> Result:
            submission = Submission(name, read_source(f"{name}.py", text.encode()), {})
            result = evaluate_submission(assignment, key, submission, sandbox)
            if result.score is None:
                sys.exit(f"{name}: a file was not graded. {result.unmarked_reason}")
            return result

        counts: Counter[str] = Counter()
        rng = random.Random(seed)
        for mistake in corpus.read_mistakes(name):
            counts.update(classify_mistake(mistake, grade_source(mistake.text), key.hints))
        for style, text in corpus.read_correct_sources(name).items():
            counts["Right submissions"] += 1
            if grade_source(text).passed:
                counts.update(classify_mutants(assignment, text, grade_source, sample_size, rng))
            else:  # its mutants would all count as detected
                counts["Right, but failed"] += 1
                print_detail("Right, but failed", name, f"{style}.py")
    return counts


def classify_mistake(
    mistake: corpus.Mistake, result: Result, catalogue: dict[str, str]
) -> list[str]:
    names = {name for exercise in result.exercises for name in exercise.mistakes}
    (target,) = (exercise for exercise in result.exercises if exercise.name == mistake.function)
    rows = ["Written mistakes"] + ([] if result.passed else ["Caught"])
    accepted = {catalogue.get(name, name) for name in mistake.accepted}
    if rejected_names := {name for name in names if catalogue.get(name, name) not in accepted}:
        print_detail(
            f"Named wrongly, as {', '.join(sorted(rejected_names))}",
            mistake.function,
            mistake.description,
        )
        return [*rows, "Named wrongly"]
    if names:
        source = "from the catalogue" if names & catalogue.keys() else "by a generic pattern alone"
        rows += ["Named rightly", f"Named rightly, {source}"]
    if names or target.condition:
        return [*rows, "Named rightly or tied to a condition"]
    print_detail(
        "Missed" if result.passed else "Unexplained", mistake.function, mistake.description
    )
    return rows


def classify_mutants(
    assignment: Assignment,
    text: str,
    grade_source: GradeFunction,
    sample_size: int,
    rng: random.Random,
) -> list[str]:
    rows, name = [], assignment.name
    program, mutants = Program(assignment), generate_mutants(text, rng)
    program.get_module(assignment.main_module)
    for mutant in rng.sample(mutants, min(sample_size, len(mutants))):
        rows.append("Mutants")
        if not grade_source(mutant.text).passed:
            rows += ["Faulty mutants", "Faulty mutants caught"]
            continue
        reaching = [
            e for e in assignment.exercises if mutant.function in program.find_reachable_names({e})
        ]
        callers = {mutant.function} & {*reaching} or reaching or assignment.exercises
        if count := max(
            differential.count_differences(name, mutant.text, text, e) for e in callers
        ):
            print_detail(
                f"Missed, though it differs on {count} cases", mutant.function, mutant.line
            )
            rows += ["Faulty mutants", "Faulty mutants missed"]
        else:
            rows.append("Mutants that pass and behave alike")
    return rows


def print_detail(verdict: str, function: str, fault: str) -> None:
    print(f"{verdict}. {function}: {fault}", file=sys.stderr, flush=True)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(corpus.ASSIGNMENTS))
@click.option(
    "--mutants", "sample_size", default=80, show_default=True, help="For each right file."
)
@click.option("--seed", default=0, show_default=True, help="For the keys and the mutants.")
def main(names: tuple[str, ...], sample_size: int, seed: int) -> None:
    names = names or corpus.ASSIGNMENTS
    with use_temporary_directory():
        assignment_counts = [
            measure_assignment(Course.get_installed().get_assignment(name), sample_size, seed)
            for name in names
        ]
    total = sum(assignment_counts, Counter[str]())
    rows = []
    for row, denominator in DENOMINATORS.items():
        share = (
            f"{total[row] / total[denominator]:.1%}" if denominator and total[denominator] else ""
        )
        rows.append([row, *(counts[row] for counts in assignment_counts), total[row], share])
    print_table(
        ["", *names, "All", "Share"],
        rows,
        "Marking keys. The mistakes are model-written and the names model-labelled. A mutant that "
        "fails is taken as faulty; one that passes "
        f"is run against its original on {differential.CASE_COUNT:,} fresh cases a function.",
    )


if __name__ == "__main__":
    main()
