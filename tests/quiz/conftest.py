import textwrap

import pytest

from grader.course.model import Course
from grader.quiz.questions.quiz import Quiz
from grader.quiz.study.progress import ProgressStore

COURSE_FILES = {
    "assignments/01-fence/fence.py": "def posts(length, gap):\n    raise NotImplementedError\n",
    "assignments/01-fence/checks.py": "",
    "solutions/01-fence/fence.py": "def posts(length, gap):\n    return length // gap + 1\n",
    "solutions/01-fence/misconceptions.py": '''
        from grader import misconception

        @misconception(of="posts")
        def counts_gaps(right, **rest):
            """You count the gaps, which is one too few."""
            return right(**rest) - 1
    ''',
    "quizzes/fences.py": '''
        """Fences."""
        from grader import question

        @question(
            "A fence is {length} m long, with a post every {gap} m. How many posts are there?",
            given=dict(gap=(2, 3, 5), length=lambda dice, gap: gap * dice.pick(range(4, 60))),
            about="fence.posts",
            mistakes="counts-gaps",
        )
        def posts(m, length, gap):
            """> {length} / {gap} + 1 = {answer}"""
            return m.posts(length, gap)
    ''',
}


@pytest.fixture(scope="session")
def quiz():
    return Quiz(Course.get_installed())


@pytest.fixture
def messages():
    return []


@pytest.fixture
def store(quiz, messages):
    return ProgressStore(quiz.course, messages.append)


@pytest.fixture
def make_course(tmp_path):
    """Return a factory for a one-question course. `questions` replaces its quiz file."""

    def write_course(questions=None):
        files = (
            COURSE_FILES if questions is None else COURSE_FILES | {"quizzes/fences.py": questions}
        )
        for name, text in files.items():
            (path := tmp_path / "tiny" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))
        return Course(tmp_path / "tiny")

    return write_course


@pytest.fixture(scope="session")
def sample_variants(quiz):
    """Twelve variants of each family, by family name."""
    return {
        name: [quiz.replay_variant(f"{name}.test{n}") for n in range(12)] for name in quiz.families
    }
