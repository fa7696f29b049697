import re
import shutil

from grader.authoring.verify.quiz import verify_quiz
from grader.course.model import Course


def test_documented_families_pass_verification(root, tmp_path):
    for directory in ("assignments", "solutions"):
        shutil.copytree(root / directory, tmp_path / directory)
    (tmp_path / "quizzes").mkdir()
    guide = (root / "docs" / "writing-questions.md").read_text("utf-8")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", guide, re.S)):
        (tmp_path / "quizzes" / f"topic{number}.py").write_text(code, "utf-8")
    result = verify_quiz(Course(tmp_path))
    assert (result.problems, "4 families" in result.summary) == ([], True)
