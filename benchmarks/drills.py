"""The share of the built-in misconceptions that a generated question drills, and the CPU time.

A misconception is *drilled* if a question is on a case where its outcome differs from the key.
It is also *recognised* if that outcome is an answer that can be entered, unlike an exception.
"""

import json
import shutil
import sys
import time

from grader.core.storage import get_cache_directory
from grader.course.model import Course
from grader.grading.keys.store import load_key
from grader.quiz.drills.store import DrillStore


def main() -> None:
    course = Course.get_installed()
    shutil.rmtree(get_cache_directory() / "drills", ignore_errors=True)
    print("| Assignment | Misconceptions | Drilled | Recognised | CPU seconds |")
    print("|---|---|---|---|---|")
    rows, missing = [], []
    for name in sys.argv[1:] or course.assignments:
        exercises = load_key(course.get_assignment(name)).exercises
        mistakes = {exercise.name: exercise.misconception_ids for exercise in exercises.values()}
        start = time.process_time()
        file = json.loads(DrillStore(course, name).export_file(mistakes))
        seconds = time.process_time() - start
        pairs = [(key.split()[1], v) for key, records in file["variants"].items() for v in records]
        drilled = {mistake for mistake, _ in pairs}
        recognised = {mistake for mistake, v in pairs if v["mistakes"] or v["options"]}
        missing += [f"{name}:{mistake}" for mistake in file["hints"] if mistake not in drilled]
        rows.append((len(file["hints"]), len(drilled), len(recognised), seconds))
        print(f"| {name} | {' | '.join(map(str, rows[-1][:3]))} | {seconds:.1f} |", flush=True)
    total, *counts, seconds = map(sum, zip(*rows))
    shares = " | ".join(f"{count} ({count / total:.1%})" for count in counts)
    print(f"| all | {total} | {shares} | {seconds:.1f} |\n\nNot drilled:", *missing)


if __name__ == "__main__":
    main()
