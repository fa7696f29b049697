import re
import shutil
from dataclasses import replace

import pytest

from grader.lms.roster import RosterEntry
from grader.quiz.export.class_papers import StudentPaper, draw_unique_papers
from grader.quiz.export.paper import render_key_page, render_papers_page
from grader.quiz.questions.answers.base import flatten_answer
from grader.quiz.questions.papers import draw_paper

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<script>document.title = 'ran'</script>"


@pytest.fixture
def draw(grader, tmp_path):
    """Return a function that runs `quiz draw` and returns (process, papers HTML, key HTML)."""

    def run(roster, *options, out="out", **kwargs):
        (tmp_path / "class.txt").write_text(roster)
        command = "quiz", "draw", "--roster", "class.txt", "--out", out, "--seed", "midterm"
        process = grader(*command, *options, **kwargs)
        pages = (tmp_path / out / name for name in ("papers.html", "key.html"))
        return process, *(page.read_text("utf-8") if page.exists() else None for page in pages)

    return run


def extract_ids_by_student(key):
    return [re.findall(r"<code>(.*?)</code>", part) for part in key.split('id="worked-')[1:]]


def test_students_get_the_same_families_and_only_the_key_has_ids(draw, quiz):
    _, papers, key = draw("s1\ns2\ns3\n")
    ids = extract_ids_by_student(key)
    variants = [list(map(quiz.replay_variant, subset)) for subset in ids]
    assert [len(paper) for paper in variants] == [10] * 3
    assert len({tuple(variant.family for variant in paper) for paper in variants}) == 1
    assert len({tuple(variant.fingerprint for variant in paper) for paper in variants}) == 3
    codes = [StudentPaper(RosterEntry(""), paper).code for paper in variants]
    assert re.findall(r"Paper (\w{10})", papers) == codes
    assert "midterm" in key and "midterm" not in papers
    assert not any(id.split(".")[1] in papers for subset in ids for id in subset)
    assert extract_ids_by_student(draw("S3\ns9\n", out="late")[2])[0] == ids[2]
    assert (
        extract_ids_by_student(draw("s3", out="other", env={"GRADER_SECRET": "x"})[2])[0] != ids[2]
    )


def test_paper_depends_only_on_the_shape_of_each_key(sample_variants):
    def zero_elements(value):
        return [zero_elements(part) for part in value] if isinstance(value, list) else 0

    variants = [subset[0] for subset in sample_variants.values()]
    redacted = [
        replace(
            variant,
            id="other.id",
            key=zero_elements(variant.key),
            mistakes=[],
            options=[option | {"why": ""} for option in variant.options],
            solution=[{"kind": block["kind"]} for block in variant.solution],
        )
        for variant in variants
    ]
    pages = (
        render_papers_page([StudentPaper(RosterEntry("s1"), subset)], "Quiz")
        for subset in (variants, redacted)
    )
    assert len(set(pages)) == 1


def test_existing_key_is_overwritten_only_with_force(draw, make_course):
    course = "--course", make_course().root
    _, *first = draw("s1\n", *course)
    assert draw("s1\n", *course)[0].returncode == 0
    process, *kept = draw("s2\n", *course)
    assert (process.returncode, "--force" in process.stderr, kept) == (2, True, first)
    assert "s2" in draw("s2\n", *course, "--force")[1]


def test_duplicate_papers_are_redrawn_or_reported(grader, quiz, make_course):
    families = quiz.select_families(["timeline"])

    def draw_student_paper(student):
        return draw_paper(quiz, families, count=1, seed="1", secret="s", student=student)

    students = [RosterEntry(f"s{n}") for n in range(80)]
    without_redraw = {
        StudentPaper(student, draw_student_paper(student.id)).code for student in students
    }
    with_redraw = {paper.code for paper in draw_unique_papers(students, draw_student_paper)}
    assert len(without_redraw) < len(with_redraw) == 80
    options = "--course", make_course().root, "-n", 1, "--copies", 180, "--out", "out"
    assert "of the papers repeat another" in grader("quiz", "draw", *options).stderr


@pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium")
def test_in_a_browser_every_question_fits_a_page_and_has_its_boxes(sample_variants):
    from playwright.sync_api import sync_playwright

    variants = [drawn[0] for drawn in sample_variants.values()]
    all_questions = [StudentPaper(RosterEntry("s1", MARKUP), variants)]
    subset = [StudentPaper(RosterEntry("s1", MARKUP), variants[::6])]
    short = [StudentPaper(RosterEntry(f"s{n}"), variants[:1]) for n in range(3)]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 665, "height": 900})  # within A4's and Letter's margins
        for html in (
            render_key_page(subset, MARKUP, MARKUP),
            render_papers_page(all_questions, MARKUP),
        ):
            page.set_content(html.decode())
            assert page.locator("script").count() == 0
            assert MARKUP in page.locator("thead").first.inner_text()
            assert page.evaluate("document.documentElement.scrollWidth") <= 665
        measure = "all => all.map(a => [a.offsetHeight, a.querySelectorAll('.blank').length])"
        heights, blank_counts = zip(*page.locator("article").evaluate_all(measure))
        assert max(heights) < 900
        selection_kinds = ("choice", "multi")
        assert list(blank_counts) == [
            0 if variant.kind in selection_kinds else len(flatten_answer(variant.key))
            for variant in variants
        ]
        page.set_content(render_papers_page(short, "Quiz").decode())
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 3
        long_name = "Wolfeschlegelsteinhausenbergerdorff " * 4
        page.set_content(
            render_papers_page(
                [StudentPaper(RosterEntry("s1", long_name), variants[:1])], "Midterm in CNNs"
            ).decode()
        )
        title, student, code = page.locator("thead span").evaluate_all(
            "all => all.map(s => [s.offsetHeight, s.scrollWidth <= s.clientWidth])"
        )
        assert title == code == [student[0], True] and student[0] < 30


def test_a_paper_has_one_answer_area_and_says_what_each_question_needs(sample_variants):
    def render_paper(family):
        papers = [StudentPaper(RosterEntry("s1"), sample_variants[family][:1])]
        return render_papers_page(papers, "Quiz").decode().partition("<section")[2]

    convolution = render_paper("feature-map")
    assert convolution.count('class="grid"') == 2  # the input and the kernel
    assert "×" not in convolution and "calculator" not in convolution
    assert "calculator needed" in render_paper("steps-to-vanish")
    assert "calculator needed" in render_paper("softmax")
    assert "one letter in each box" in render_paper("timeline")
