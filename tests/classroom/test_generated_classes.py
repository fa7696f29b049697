"""Generated classes with known owners and scores: no student gets a score that is not theirs."""

import io
import json
import random
import tarfile
from dataclasses import dataclass, field

import pytest

from grader.classroom.executors.local import LocalExecutor
from grader.classroom.run import GradingRun
from grader.classroom.run_config import RunConfig
from grader.classroom.schema import StoredOptions
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.sandbox.sandbox import Sandbox

CLASS_COUNT = 112  # each layout in each wrapping, twice
STUDENT_COUNT = 4
NAMES = ["ann", "bo", "cy", "inés", "de_la_cruz", "li", "o_neil", "zoë"]
FILE_STEMS = ["toy", "Toy", "my toy", "hw_1_2", "20481234_toy", "answers"]
DRAFT_NAMES = [("old/toy", "final/toy"), ("toy_v1", "toy_v2"), ("toy", "backup/toy"), ("x", "y")]
LAYOUTS = [
    "plain",
    "canvas",
    "canvas-groups",
    "canvas-quiz",
    "moodle",
    "gradescope",
    "blackboard",
    "brightspace",
]
ORDERED_LAYOUTS = {"canvas", "canvas-groups", "blackboard", "brightspace"}  # these keep attempts
ORDINARY_WRAPPINGS = ["none", "directory", "zip", "zip and copy"]
OTHER_WRAPPINGS = ["sections", "zipped sections", "late student"]


@dataclass
class Student:
    id: str  # as it appears in the results
    files: dict[str, bytes]
    score: int | None  # None if two drafts earn different scores
    may_be_unmarked: bool = False
    metadata: str = ""  # for Gradescope


@dataclass
class ClassGenerator:
    rng: random.Random
    sources_by_score: dict[int, str]
    build_zip: object
    layout: str
    attachment_ids: list[int] = field(default_factory=lambda: list(range(9000, 9100)))

    def encode_source(self, stem, score):
        """Return the name and the bytes of a file that earns `score`."""
        text = "# José\n" + self.sources_by_score[score]
        notebook = json.dumps({"cells": [{"cell_type": "code", "source": text}], "nbformat": 4})
        suffix, data = self.rng.choice(
            [(".py", text.encode(encoding)) for encoding in ("utf-8", "cp1252", "utf-16")]
            + [(".py.txt", text.replace("\n", "\r\n").encode("utf-8-sig"))]
            + [(suffix, notebook.encode()) for suffix in (".ipynb", ".ipynb.json", ".py")]
        )
        return stem + suffix, data

    def pack_files(self, files):
        if self.rng.random() < 0.7:
            return ".zip", self.build_zip(files)
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, data in files.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
        return ".tar.gz", buffer.getvalue()

    def generate_work(self):
        """Return one attempt's files, its score, and whether its names could be two students'."""
        rng, score = self.rng, self.rng.choice([100, 60, 40])
        files, is_ambiguous = dict([self.encode_source(rng.choice(FILE_STEMS), score)]), False
        match rng.choice(["single", "single", "stub", "report", "drafts"]):
            case "stub":
                files["starter/toy.py"] = self.sources_by_score[0].encode()
            case "report":
                files["report.pdf"] = b"%PDF"
            case "drafts":
                stems, scores = rng.choice(DRAFT_NAMES), (score, rng.choice([score, 100]))
                files = dict(map(self.encode_source, stems, scores))
                score, is_ambiguous = score if len(set(scores)) == 1 else None, "x" in stems
        return files, score, is_ambiguous

    def generate_student(self, index, name):
        attempt_count = self.rng.choice([1, 1, 2]) if self.layout in ORDERED_LAYOUTS else 1
        files, user_id = {}, 500 + index
        for attempt in range(1, attempt_count + 1):
            work, score, is_ambiguous = self.generate_work()
            is_flat = self.layout not in ("plain", "moodle", "gradescope")
            if len(work) > 1 and (is_flat or self.rng.random() < 0.3):
                suffix, data = self.pack_files(work)
                work = {f"work{suffix}": data}
            for file_name, data in work.items():
                id, path = self.format_path(name, user_id, attempt, file_name)
                files[path] = data
        if self.layout == "plain" and self.rng.random() < 0.5:  # one file instead of a directory
            suffix, data = self.pack_files(work)
            if len(work) == 1:
                suffix = "." + next(iter(work)).partition(".")[2]
                (data,) = work.values()
            files = {name + suffix: data}
        metadata = f"submission_{user_id}:\n  :submitters:\n  - :sid: '{id}'\n"
        # Without a classmate's upload between them, two Canvas uploads may be one attempt.
        is_unordered = "canvas" in self.layout and attempt_count > 1 and index == STUDENT_COUNT - 1
        may_be_unmarked = is_unordered or (is_ambiguous and self.layout == "plain")
        return Student(id, files, score, may_be_unmarked, metadata)

    def format_path(self, name, user_id, attempt, file_name):
        """Return the student's id in the results, and the path that the LMS gives the file."""
        attachment_id = self.attachment_ids.pop(0) + 1000 * attempt
        canvas_name = file_name.replace(".", "-1.", 1) if attempt > 1 else file_name
        canvas_suffix = f"{attachment_id}_{canvas_name}"
        late = "LATE_" * (user_id % 3 == 0)
        title = name.replace("_", " ").title()
        match self.layout:
            case "plain":
                return name, f"{name}/{file_name}"
            case "canvas":
                return f"{name}_{user_id}", f"{name}_{late}{user_id}_{canvas_suffix}"
            case "canvas-groups":
                group = f"group_{user_id - 499}"
                return f"{group}_{user_id}", f"{group}_{late}{user_id}_{canvas_suffix}"
            case "canvas-quiz":
                return f"{name}_{user_id}", f"{name}{user_id}_question_88_{canvas_suffix}"
            case "moodle":
                return f"{title}_{user_id}", f"{title}_{user_id}_assignsubmission_file/{file_name}"
            case "gradescope":
                return f"00{user_id}", f"submission_{user_id}/{file_name}"
            case "blackboard":
                return name, f"HW_1_{name}_attempt_2026-10-0{attempt}-10-00-00_{file_name}"
            case "brightspace":
                time = f"Oct {8 + attempt}, 2026 {13 - attempt}05 PM"
                return f"{title}_{user_id}", f"{user_id}-80 - {title} - {time} - {file_name}"

    def build_download(self, students):
        files = {path: data for student in students for path, data in student.files.items()}
        if self.layout == "gradescope":
            files["submission_metadata.yml"] = "".join(s.metadata for s in students)
        return files

    def wrap_class(self, students, wrapping):
        def nest(directory, group):
            return {f"{directory}/{p}": data for p, data in self.build_download(group).items()}

        def pack(name, group):
            return {f"{name}.zip": self.build_zip(self.build_download(group))}

        match wrapping:
            case "none":
                return self.build_download(students)
            case "directory":
                return nest("Downloads/hw 1", students)
            case "zip":
                return pack("download", students)
            case "zip and copy":
                return pack("download", students) | nest("download", students)
            case "sections":
                return nest("mon", students[:2]) | nest("tue", students[2:])
            case "zipped sections":
                return pack("mon", students[:2]) | pack("tue", students[2:])
            case "late student":
                return nest("all", students[1:]) | self.build_download(students[:1])


class SharedExecutor(LocalExecutor):
    """A sandbox can be prepared only once, and every class has the same answer key."""

    def prepare(self, *args):
        if not hasattr(self, "grader"):
            super().prepare(*args)


@pytest.fixture(scope="module")
def grade_directory(sample_course):
    """Return a function that grades a directory. All runs share one sandbox, for speed."""
    assignment = Course(sample_course).get_assignment("toy")

    def grade(directory, layout=None):
        options = StoredOptions(layout=layout)
        config = RunConfig(assignment, directory / "class", directory / "marks", options)
        run = GradingRun(config, executor, lambda result: "")
        run.prepare("secret", print)
        return {result.student: result for entry in run.grade_all() for result in entry.results}

    with Sandbox() as sandbox:
        executor = SharedExecutor(sandbox)
        yield grade


@pytest.mark.parametrize("seed", range(CLASS_COUNT))
def test_each_student_gets_their_own_score(
    seed, grade_directory, sources_by_score, build_test_zip, write_files, tmp_path
):
    rng, wrappings = random.Random(seed), ORDINARY_WRAPPINGS + OTHER_WRAPPINGS
    layout, wrapping = LAYOUTS[seed % len(LAYOUTS)], wrappings[seed % len(wrappings)]
    generator = ClassGenerator(rng, sources_by_score, build_test_zip, layout)
    names = rng.sample(NAMES, STUDENT_COUNT)
    if layout not in ("plain", "blackboard") and rng.random() < 0.3:
        names[1] = names[0]
    students = [generator.generate_student(*item) for item in enumerate(names)]
    if (layout, wrapping) == ("plain", "late student"):  # a directory there would be a section
        students[0] = Student(names[0], dict([generator.encode_source(names[0], 60)]), 60)
    write_files(tmp_path / "class", generator.wrap_class(students, wrapping))
    expected = {student.id: student.score for student in students}
    is_ordinary = wrapping in ORDINARY_WRAPPINGS or layout != "plain"
    try:
        results = grade_directory(tmp_path)
    except GraderError as error:
        assert not is_ordinary and "--layout sections" in str(error)
        results = grade_directory(tmp_path, "sections")
    if sections := [result for id, result in results.items() if id not in expected]:
        assert not is_ordinary
        for result in sections:
            assert "--layout sections" in (result.unmarked_reason or ""), result.student
        results = grade_directory(tmp_path, "sections")
    for student in students:
        if student.may_be_unmarked and results[student.id].score is None:
            expected[student.id] = None
    assert {id: result.score for id, result in results.items()} == expected
