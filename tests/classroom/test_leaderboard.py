import csv
import re

CHECKS = """
from grader import Limits, Noise, exercise

limits = Limits(packages=("torch",))

@exercise(points=100, cases=5, tensors=True)
def double(draw, reference):
    return {"x": draw.array(draw.integer(1, 4))}

double.workload("a vector", flops=1 << 18, x=Noise((1 << 18,)))
"""
SLOW_SOURCE = "import time\ndef double(x):\n    time.sleep(0.002)\n    return 2 * x\n"
LAUNCHER = """
import math, runpy
from grader.grading.speed import baseline, benchmark
benchmark.PAIR_COUNT, benchmark.MAX_ATTEMPTS = 3, 1
benchmark.MAX_STANDARD_ERROR = benchmark.MAX_SLOWDOWN = math.inf
baseline.MAX_CALLS = 2
runpy.run_module("grader", run_name="__main__")
"""


def test_timed_functions_are_ranked_under_pseudonyms(grader, write_course, write_files, tmp_path):
    course = write_course(tmp_path / "course", CHECKS)
    sources = {
        "course/assignments/01-toy/anchors.py": "def double(x): return 2 * x",
        "class/alice.py": SLOW_SOURCE,
        "class/bob.py": SLOW_SOURCE.replace("0.002", "0.02"),
        "class/carol.py": "def double(x): return x",
    }
    write_files(tmp_path, sources)
    arguments = ("grade", "toy", "class", "--out", "out", "--course", course, "--json")
    results = grader(*arguments, "--device", "cpu", launcher=("-c", LAUNCHER)).json()
    ratios = {
        result["student"]: timing["seconds"] / timing["anchor_seconds"]
        for result in results
        for timing in result["exercises"][0]["timings"]
    }
    feedback = {file.stem: file.read_text() for file in tmp_path.glob("out/feedback/*")}
    pseudonyms = [
        re.search(r"you are (id-\w+)", feedback[s])[1] for s in sorted(ratios, key=ratios.get)
    ]
    text = (tmp_path / "out/leaderboard.csv").read_text()
    rows = [(row["rank"], row["pseudonym"]) for row in csv.DictReader(text.splitlines())]
    assert rows == [("1", pseudonyms[0]), ("2", pseudonyms[1])]
    assert "leaderboard" not in feedback["carol"]
    assert not re.search("alice|bob|carol", text)
