"""Each export is graded by a minimal grader that implements only the format's rules."""

import html
import io
import itertools
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from grader.quiz.export import canvas, moodle
from grader.quiz.export.pools import draw_pool
from grader.quiz.formulas import format_plain_text
from grader.quiz.questions.answers.base import flatten_answer
from grader.quiz.questions.quiz import Quiz

FIELD = re.compile(r"\{(\d+):(NUMERICAL|MULTICHOICE):(.*?)(?<!\\)\}", re.S)
ALTERNATIVE = re.compile(r"(=|%0%)([^#]+)(?:#(.*))?", re.S)
MOODLE_FRACTIONS = [0, 12.5, 14.28571, 16.66667, 20, 25, 33.33333, 50, 100, -100]
SPECIAL_CHARACTER_HINT = "Mind } and ~ and \\} and # and <b>&amp; in $h_(t-1)$\\"


def draw_all_pools(quiz, lms):
    return [
        draw_pool(quiz, family, 4, seed="1", secret="s", is_suitable=lms.is_suitable)
        for family in quiz.select_families()
    ]


def export_to_moodle(pools):
    questions = ElementTree.fromstring(moodle.build_bank(pools, "Quiz")).findall("question[name]")
    return list(
        zip([variant for pool in pools for variant in pool.variants], questions, strict=True)
    )


def export_to_canvas(pools):
    items = read_canvas_package(canvas.build_bank(pools, "Quiz"))[0].findall(".//item")
    return list(zip([variant for pool in pools for variant in pool.variants], items, strict=True))


def read_canvas_package(data):
    """Return the XML trees of the quiz and its settings, located through the manifest."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = ElementTree.fromstring(archive.read("imsmanifest.xml")).findall(".//{*}file")
        trees = [ElementTree.fromstring(archive.read(file.get("href"))) for file in files]
    for node in itertools.chain(*(tree.iter() for tree in trees)):
        node.tag = node.tag.split("}")[1]
    return trees


@pytest.fixture(scope="module")
def moodle_bank(quiz):
    return export_to_moodle(draw_all_pools(quiz, moodle))


@pytest.fixture(scope="module")
def canvas_bank(quiz):
    return export_to_canvas(draw_all_pools(quiz, canvas))


def find_first_match(alternatives, actual):
    for fraction, value, tolerance, feedback in alternatives:
        if value == "*" or abs(float(value) - actual) <= float(tolerance) + 1e-12:
            return fraction, feedback
    return 0, ""


def grade_in_moodle(question, value):
    """Return (score fraction, feedback) for each field."""
    answers = question.findall("answer")
    assert all(float(answer.get("fraction")) in MOODLE_FRACTIONS for answer in answers)
    alternatives = [
        (
            float(a.get("fraction")) / 100,
            *map(a.findtext, ("text", "tolerance", "feedback/text")),
        )
        for a in answers
    ]
    if question.get("type") == "numerical":
        return [find_first_match(alternatives, value)]
    if question.get("type") == "multichoice":
        assert question.findtext("single") == str(isinstance(value, int)).lower()
        selected = [alternatives[index] for index in flatten_answer(value)]
        return [(max(0, round(sum(t[0] for t in selected), 5)), " ".join(t[3] for t in selected))]
    grades = []
    fields = FIELD.findall(question.findtext("questiontext/text"))
    for (_, kind, body), element in zip(fields, flatten_answer(value), strict=True):
        parts = [ALTERNATIVE.fullmatch(text).groups("") for text in body.split("~")]
        alternatives = [
            (int(s == "="), *text.split(":"), html.unescape(feedback))
            for s, text, feedback in parts
        ]
        if kind == "MULTICHOICE":
            grades += [
                (fraction, feedback)
                for fraction, letter, feedback in alternatives
                if letter == "ABCDEFGH"[element]
            ]
        else:
            grades.append(find_first_match(alternatives, element))
    return grades


def evaluate_condition(test, responses):
    if test.tag in ("and", "or", "not", "conditionvar"):
        inner = [evaluate_condition(child, responses) for child in test]
        return any(inner) if test.tag == "or" else all(inner) != (test.tag == "not")
    if test.tag == "other":
        return True
    answers = responses[test.get("respident")]
    if test.tag == "varequal":
        return test.text in answers
    difference = float(answers[0]) - float(test.text)
    return {"vargte": difference >= 0, "varlte": difference <= 0}[test.tag]


def grade_in_canvas(item, value):
    """Return whether each field scores. As in Canvas Classic, any listed answer is accepted."""
    kind, text = item.findtext(".//fieldentry"), item.findtext("presentation/material/mattext")
    conditions = item.findall(".//respcondition")
    scoring = [c.find("conditionvar") for c in conditions if c.find("setvar") is not None]
    labels = {
        response.get("ident"): {
            label.findtext(".//mattext"): label.get("ident")
            for label in response.iter("response_label")
        }
        for response in item.iter("response_lid")
    }
    if kind == "numerical_question":
        if position := re.search(r"in (?:row (\d) and column|position) (\d) is wanted", text):
            value = value[int(position[1] or 1) - 1][int(position[2]) - 1]
        numeric = [c.find("conditionvar") for c in conditions if c.find(".//other") is None]
        return [any(evaluate_condition(test, {"response1": [str(value)]}) for test in numeric)]
    if kind in ("multiple_choice_question", "multiple_answers_question"):
        letters = ["ABCDEFGH"[index] for index in flatten_answer(value)]
        selected = [ident for label, ident in labels["response1"].items() if label[0] in letters]
        return [evaluate_condition(test, {"response1": selected}) for test in scoring]
    fields = [f"response_{name}" for name in re.findall(r"\[(box\d+)\]", text)]
    values = dict(zip(fields, flatten_answer(value), strict=True))
    assert sum(float(score.text) for score in item.iter("setvar")) >= 100
    if kind == "fill_in_multiple_blanks_question":
        return [str(number) in labels[field] for field, number in values.items()]
    assert kind == "multiple_dropdowns_question"
    responses = {field: [labels[field]["ABCDEFGH"[index]]] for field, index in values.items()}
    return [evaluate_condition(test, responses) for test in scoring]


def list_wrong_answers(variant):
    indices = range(len(variant.options))
    candidates = {
        "choice": list(indices),
        "multi": [
            list(subset) for n in indices for subset in itertools.combinations(indices, n + 1)
        ],
        "order": [list(order) for order in itertools.permutations(indices)][::7],
    }.get(variant.kind, [mistake["value"] for mistake in variant.mistakes])
    return [value for value in candidates if not variant.answer_type.grade_answer(value).is_correct]


def compare_fields(variant, value):
    pairs = zip(flatten_answer(value), flatten_answer(variant.key))
    return [abs(actual - key) <= variant.tolerance + 1e-9 for actual, key in pairs]


def add_offset(value, offset):
    return (
        [add_offset(item, offset) for item in value]
        if isinstance(value, list)
        else round(value + offset, 8)
    )


def test_moodle_scores_the_key_fully_and_a_wrong_field_zero(moodle_bank, quiz):
    assert {variant.family for variant, _ in moodle_bank} == set(quiz.families)
    for variant, question in moodle_bank:
        key_fractions = {fraction for fraction, _ in grade_in_moodle(question, variant.key)}
        assert key_fractions == {1}, variant.id
        for value in list_wrong_answers(variant):
            fractions = [fraction for fraction, _ in grade_in_moodle(question, value)]
            if variant.kind == "multi":
                assert fractions[0] < 1 if set(value) < set(variant.key) else fractions == [0]
            else:
                assert fractions == compare_fields(variant, value) and 0 in fractions, variant.id


def test_canvas_scores_the_key_fully_and_a_wrong_field_zero(canvas_bank, quiz):
    assert {variant.family for variant, _ in canvas_bank} == set(quiz.families)
    for variant, item in canvas_bank:
        assert set(grade_in_canvas(item, variant.key)) == {True}, variant.id
        for value in list_wrong_answers(variant):
            grades = grade_in_canvas(item, value)
            assert grades == (compare_fields(variant, value) if grades[1:] else [False]), variant.id


def test_both_keep_the_stated_tolerance(moodle_bank, canvas_bank):
    for factor, is_accepted in [(-1.1, False), (-0.9, True), (0.9, True), (1.1, False)]:
        for variant, question in moodle_bank:
            if variant.tolerance:
                grades = grade_in_moodle(
                    question, add_offset(variant.key, factor * variant.tolerance)
                )
                assert {fraction for fraction, _ in grades} == {is_accepted}
        for variant, item in canvas_bank:
            if variant.tolerance:
                value = add_offset(variant.key, factor * variant.tolerance)
                assert grade_in_canvas(item, value) == [is_accepted]


def test_each_mistake_exports_its_hint(moodle_bank, canvas_bank):
    def get_longest_text(hint):
        return max(re.split("[$`]", hint)[::2], key=len)

    for variant, question in moodle_bank:
        for mistake in variant.mistakes:
            messages = [
                feedback
                for fraction, feedback in grade_in_moodle(question, mistake["value"])
                if not fraction
            ]
            assert all(
                get_longest_text(mistake["advice"]) in html.unescape(feedback)
                for feedback in messages
            ), variant.id
    for variant, item in canvas_bank:
        general = html.unescape(item.findtext("itemfeedback[@ident='general_fb']//mattext"))
        assert all(get_longest_text(mistake["advice"]) in general for mistake in variant.mistakes)


def test_no_id_is_anywhere_in_an_export(moodle_bank, canvas_bank):
    for variant, question in moodle_bank + canvas_bank:
        assert variant.id.split(".")[1] not in ElementTree.tostring(question, "unicode")


def test_hint_is_escaped_in_a_cloze_field(quiz):
    pool = draw_pool(quiz, quiz.families["feature-map"], 1, seed="1", secret="s")
    mistake = {
        "id": "x",
        "advice": SPECIAL_CHARACTER_HINT,
        "value": add_offset(pool.variants[0].key, 1),
    }
    variants = [replace(pool.variants[0], mistakes=[mistake])]
    [(_, question)] = export_to_moodle([pool._replace(variants=variants)])
    shown = html.escape(format_plain_text(SPECIAL_CHARACTER_HINT), quote=False)
    assert grade_in_moodle(question, mistake["value"]) == [(0, shown)] * 4


def test_pool_has_no_duplicates(quiz):
    pool = draw_pool(quiz, quiz.families["name-the-network"], 500, seed="1", secret="s")
    assert 1 < len(pool.variants) == len({variant.fingerprint for variant in pool.variants}) < 500


def test_moodle_gets_a_category_for_each_family(grader, tmp_path):
    options = "-t", "output-size,max-pooling", "--variants", 3, "--title", "Week 1/2 <&>"
    process = grader("quiz", "export", "moodle", "bank.xml", *options)
    assert "6 questions from 2 families" in process.stdout
    assert re.search("Part marks.*: max-pooling", process.stdout)
    bank = ElementTree.parse(tmp_path / "bank.xml").getroot()
    kinds = ["category", *["numerical"] * 3, "category", *["cloze"] * 3]
    assert [question.get("type") for question in bank] == kinds
    path = bank[4].findtext("category/text")
    assert re.fullmatch(r"\$course\$/top/Week 1//2 <&>/[^/]+/max-pooling", path)


def test_canvas_picks_one_of_each_family_and_hides_the_solutions(grader, tmp_path):
    grader("quiz", "export", "canvas", "bank.zip", "-n", 5, "--variants", 2, "--title", 'A "<b>"')
    questions, settings = read_canvas_package((tmp_path / "bank.zip").read_bytes())
    groups = questions.findall("assessment/section/section")
    picks = [(g.findtext(".//selection_number"), len(g.findall("item"))) for g in groups]
    assert picks == [("1", 2)] * 5
    assert len({item.get("ident") for item in questions.iter("item")}) == 10
    expected = dict(title='A "<b>"', points_possible="5", available="false", hide_results="always")
    assert {name: settings.findtext(name) for name in expected} == expected


def test_export_depends_on_the_secret_and_is_overwritten_only_with_force(grader, make_course):
    root, name = make_course().root, "bank.zip"
    command = "quiz", "export", "canvas", root / name, "--seed", 1, "--course", root
    assert [grader(*command).returncode for _ in range(2)] == [0, 0]
    first, other = (root / name).read_bytes(), {"GRADER_SECRET": "other"}
    assert "--force" in grader(*command, env=other).stderr
    assert (root / name).read_bytes() == first
    grader(*command, "--force", env=other)
    assert (root / name).read_bytes() != first


def test_unsupported_family_is_reported_with_the_reason(grader, make_course, tmp_path):
    course = make_course("""
        from grader import question

        @question("What is 1/{n}?", given=dict(n=range(3, 99)), decimals=6)
        def fine(n):
            return 1 / n

        @question("What is 2*{n}?", given=dict(n=range(3, 99)))
        def double(n):
            return 2 * n
    """)
    command = "quiz", "export", "canvas", "--course", course.root
    assert "Left out, since Canvas keeps only 4 decimals of an answer: fine." in (
        grader(*command, "some.zip").stdout
    )
    assert "fine" not in ElementTree.tostring(
        read_canvas_package((tmp_path / "some.zip").read_bytes())[0], "unicode"
    )
    assert "Nothing could be exported" in grader(*command, "none.zip", "-t", "fine").stderr
    assert not (tmp_path / "none.zip").exists()
    quiz = Quiz(course)
    [(variant, question)] = export_to_moodle(
        [draw_pool(quiz, quiz.families["fine"], 1, seed="", secret="")]
    )
    fractions = [grade_in_moodle(question, variant.key + offset)[0][0] for offset in (9e-7, 2e-6)]
    assert fractions == [1, 0]
