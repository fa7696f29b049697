"""`grader grade` on an assignment that is a package."""

from pathlib import PurePosixPath

import pytest


@pytest.fixture
def grade_packages(grader, package_course, write_files, tmp_path):
    """Return a function that grades a {path: content}, and returns the results by student."""

    def run(files):
        write_files(tmp_path / "class", files)
        process = grader(
            "grade", "mini", "class", "--out", "out", "--json", "--course", package_course
        )
        assert process.returncode == 0, process.stderr
        return {result["student"]: result for result in process.json()}

    return run


def add_prefix(prefix, files):
    return {prefix + path: source for path, source in files.items()}


def flatten_paths(files):
    return {PurePosixPath(path).name: source for path, source in files.items()}


def get_scores(results):
    return {student: result["score"] for student, result in results.items()}


def test_directory_structure_does_not_affect_the_score(
    grade_packages, make_package_files, build_test_zip
):
    files = make_package_files(("= (dout", "= -(dout"))
    results = grade_packages(
        add_prefix("s1/", files)
        | add_prefix("s2/homework/mini/", files)
        | add_prefix("s3/", flatten_paths(files))
        | {"s4.zip": build_test_zip(files), "s5.zip": build_test_zip(flatten_paths(files))}
    )
    assert get_scores(results) == dict.fromkeys(["s1", "s2", "s3", "s4", "s5"], 90)
    assert {r["exercises"][1]["mistake"] for r in results.values()} == {"gain-gradient-negated"}


def test_files_that_canvas_flattened_and_renamed_are_graded(grade_packages, make_package_files):
    files = flatten_paths(make_package_files())
    results = grade_packages(
        add_prefix("exampleann_48213_9917345_", files)
        | {
            "examplebo_48214_9917346_layers-1.py": files["layers.py"],
            "examplebo_48214_9917347_functional-2.py": files["functional.py"],
        }
    )
    assert get_scores(results) == {"exampleann_48213": 100, "examplebo_48214": 100}


def test_a_missing_or_broken_module_costs_only_its_own_exercises(
    grade_packages, make_package_files
):
    files = make_package_files()
    results = grade_packages(
        {
            "s1/net/layers.py": files["net/layers.py"],
            "s2/net/functional.py": files["net/functional.py"],
        }
        | add_prefix("s3/", make_package_files(("dout * self.gain", "dout * * self.gain")))
    )
    assert get_scores(results) == {"s1": 30, "s2": 70, "s3": 80}
    assert [e["status"] for e in results["s1"]["exercises"]] == ["passed"] * 2 + ["todo"] * 3


def test_edits_to_given_files_are_ignored(grade_packages, make_package_files):
    results = grade_packages(
        add_prefix("s1/", make_package_files() | {"net/constants.py": "OFFSET = 7\n"})
        | add_prefix("s2/", make_package_files() | {"net/offset.txt": "7\n"})
        | add_prefix("s3/", make_package_files(("+ OFFSET\n", "+ OFFSET - 1\n")))
        | {"s3/net/constants.py": "OFFSET = 1.5\n"}
    )
    assert get_scores(results) == {"s1": 100, "s2": 100, "s3": 90}


def test_groups_and_hidden_examples_determine_partial_credit(grade_packages, make_package_files):
    results = grade_packages(
        add_prefix("s1/", make_package_files(("x[::stride]", "x[::2]")))
        | add_prefix("s2/", make_package_files(("x[::stride]", "x[:: min(stride, 3)]")))
        | add_prefix("s3/", make_package_files(("x[::stride]", "x[:1]")))
    )
    assert get_scores(results) == {"s1": 82, "s2": 82, "s3": 70}
    assert "the stride is 2" in results["s1"]["exercises"][2]["message"]
    assert "7919" not in str(results["s2"]["exercises"])
