"""Builds a course from the code blocks of docs/porting.md, then verifies and grades it."""

import ast
import re
from collections import Counter

import pytest

# For each assignment: the student's file, an edit that keeps it correct, an edit that makes it
# incorrect, and the (score, mistake) of each exercise that then fails.
EXAMPLES = {
    "01-caches": (
        "nets/layers.py",
        [("(x, w)\n", "{'x': x, 'w': w}\n"), ("= cache", "= cache['x'], cache['w']")],
        ('bn_param["running_mean"] =', "running_mean ="),
        {"center_forward": (5, None)},
    ),
    "02-classes": (
        "layers.py",
        [("self.x", "self.saved_input")],
        (".T @ dout", ".T @ dout / len(dout)"),
        {"linear_backward": (10, "gradient-averaged")},
    ),
    "03-tensors": (
        "blocks.py",
        [("torch.tanh(self.linear(x))", "self.linear(x).tanh()")],
        ("x + torch.tanh(self.linear(x))", "torch.tanh(x + self.linear(x))"),
        {"residual_forward": (0, None)},
    ),
}


@pytest.fixture(scope="module")
def documented_files(root):
    guide = (root / "docs" / "porting.md").read_text()
    files = dict(re.findall(r"`(\S+\.py)`:\n\n```python\n(.*?)```", guide, re.DOTALL))
    assert len(files) == guide.count("```python")
    return files


@pytest.fixture(scope="module")
def ported_course(documented_files, write_files, tmp_path_factory):
    readmes = {f"assignments/{directory}/README.md": f"# {directory}\n" for directory in EXAMPLES}
    return write_files(tmp_path_factory.mktemp("ported"), documented_files | readmes)


@pytest.mark.parametrize("directory", EXAMPLES)
def test_example_passes_verification(grader, ported_course, directory):
    process = grader("verify", directory[3:], "--course", ported_course)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("directory", EXAMPLES)
def test_example_grades_stub_correct_and_incorrect_submissions(
    grader, ported_course, documented_files, write_files, tmp_path, directory
):
    name, (file, correct_edits, incorrect_edit, expected_failures) = (
        directory[3:],
        EXAMPLES[directory],
    )
    correct_source = reference_source = documented_files[f"solutions/{directory}/{file}"]
    for old, new in correct_edits:
        assert old in correct_source
        correct_source = correct_source.replace(old, new)
    incorrect_source = reference_source.replace(*incorrect_edit)
    write_files(tmp_path / "class", {f"s1/{file}": correct_source, f"s2/{file}": incorrect_source})
    assert grader("start", name, "class/s3", "--course", ported_course).returncode == 0

    process = grader("grade", name, "class", "--out", "out", "--json", "--course", ported_course)
    correct, incorrect, stub = process.json()
    assert correct["score"] == correct["max_score"]
    assert expected_failures == {
        exercise["name"]: (exercise["score"], exercise["mistake"])
        for exercise in incorrect["exercises"]
        if exercise["status"] != "passed"
    }
    assert {(exercise["status"], exercise["score"]) for exercise in stub["exercises"]} == {
        ("todo", 0)
    }


def test_each_exercise_has_at_most_15_lines_of_checks_and_driver(documented_files):
    line_counts = Counter()
    for path, source in documented_files.items():
        if path.endswith(("checks.py", "drivers.py")):
            for node in ast.parse(source).body:
                if isinstance(node, ast.FunctionDef):
                    first_line = min(part.lineno for part in [node, *node.decorator_list])
                    line_counts[node.name] += node.end_lineno - first_line + 1
    helper_line_count = line_counts.pop("draw_affine_inputs")
    assert max(line_counts.values()) + helper_line_count <= 15
