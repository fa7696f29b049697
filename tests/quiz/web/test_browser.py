"""The web app in Chromium and Firefox."""

import pytest
from werkzeug import Response
from werkzeug.serving import make_server

from grader.quiz.questions.answers.base import flatten_answer
from grader.quiz.questions.answers.options import LETTERS
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.study.exam import ExamSession


def press_key(page, key="Enter"):
    with page.expect_navigation():
        page.keyboard.press(key)


def click_text(page, text):
    with page.expect_navigation():
        page.get_by_text(text, exact=True).click()


def replace_text(field, text):
    field.press("ControlOrMeta+a")  # in Firefox, `fill` appends to a number field
    field.press_sequentially(text)


def start_practice(page, app_state, family):
    page.goto(page.request.post("/practice", form={"topic": family}).url)
    return [*app_state.practice_sessions.values()][-1].practice.attempts[0].variant


def start_exam(page, app_state, **settings):
    page.goto(page.request.post("/exam", form=settings).url)
    return ExamSession.resume(app_state.store).paper


def format_keystrokes(variant, value):
    """Return the keystrokes that enter `value`, without the final Enter."""
    if variant.options:
        return "".join(LETTERS[index].lower() for index in flatten_answer(value))
    if variant.kind == "matrix":
        return "\n".join(map(str, flatten_answer(value)))
    return variant.answer_type.format_answer(value).replace(" × ", "x")


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        ("output-size", "integer"),
        ("elman-step", "real"),
        ("output-volume", "shape"),
        ("feature-map", "matrix"),
        ("layer-roles", "choice"),
        ("backward-facts", "multi"),
        ("layer-order", "order"),
    ],
)
def test_each_kind_is_answered_by_keyboard_alone(page, app_state, family, kind):
    variant = start_practice(page, app_state, family)
    assert variant.kind == kind
    page.keyboard.type(format_keystrokes(variant, variant.key))
    press_key(page)
    assert page.inner_text(".verdict") == "✓ Right."
    assert app_state.store.read().families[family]["right"] == 1
    press_key(page)
    assert "Question 2 of 10" in page.inner_text("h1")


def test_mistake_feedback_survives_reloads_and_solution_frames_advance(page, app_state):
    variant = start_practice(page, app_state, "padded-feature-map")
    assert page.locator("td.padded").count() == 16
    mistake = variant.mistakes[0]
    page.keyboard.type(format_keystrokes(variant, mistake["value"]))
    page.reload()
    press_key(page)
    page.reload()
    assert mistake["advice"][:20] in page.inner_text(".verdict")
    wrong = sum(
        a != b for a, b in zip(flatten_answer(mistake["value"]), flatten_answer(variant.key))
    )
    assert page.locator("[aria-invalid]").count() == wrong
    click_text(page, "Show solution")
    for step in range(4):
        shown = page.locator(".frames .frame:visible .grid").last.locator("td").all_inner_texts()
        filled = [int(text.replace("−", "-")) for text in shown if text]
        assert filled == flatten_answer(variant.key)[: step + 1]
        page.keyboard.press("ArrowRight")
    assert page.inner_text("output") == "Step 4 of 4"


def test_steps_are_ordered_by_clicking(page, app_state):
    variant = start_practice(page, app_state, "layer-order")
    for index in [variant.key[1], variant.key[1], *variant.key]:  # a second click takes it back
        page.locator(".option span").nth(index).click()
    click_text(page, "Check")
    assert page.inner_text(".verdict") == "✓ Right."


def test_an_exam_is_paused_resumed_and_reviewed(page, app_state):
    page.goto("/")
    replace_text(page.get_by_label("Questions").last, "2")
    page.get_by_text("Only some topics").click()
    page.get_by_role("checkbox", name="LSTM").check()
    click_text(page, "Start the exam")
    first, second = ExamSession.resume(app_state.store).paper
    assert first.topic == second.topic == "lstm"
    page.keyboard.type(format_keystrokes(first, first.key))
    press_key(page)
    click_text(page, "Pause")
    assert "1 of 2 answered" in page.inner_text("main")
    click_text(page, "Resume")
    assert "Question 2 of 2" in page.inner_text("h1")
    click_text(page, "Finish…")
    click_text(page, "Hand in")
    assert page.inner_text("h1") == "Score: 1 / 2 (50%)"
    assert page.locator("details[open] .verdict").all_inner_texts() == ["✗ Not answered."]
    click_text(page, "Practise what you missed")
    assert [item.family for item in [*app_state.practice_sessions.values()][-1].practice.plan] == [
        second.family
    ]


def test_incomplete_exam_answer_is_reported_and_kept_as_a_draft(page, app_state):
    start_exam(page, app_state, topic="feature-map", count="2")
    page.keyboard.type("7")
    click_text(page, "Next")
    assert "every box" in page.inner_text(".verdict")
    click_text(page, "Next")
    click_text(page, "Previous")
    assert page.get_by_label("Row 1, box 1").input_value() == "7"
    assert ExamSession.resume(app_state.store).answers == [None, None]


def test_unreadable_exam_answer_is_not_stored_as_its_readable_prefix(page, app_state):
    (variant,) = start_exam(page, app_state, topic="output-size", count="1")
    page.keyboard.type(str(variant.key))
    page.get_by_text(f"Saved: {variant.key}", exact=True).wait_for()
    page.keyboard.type(".5")
    press_key(page)
    assert "No answer saved" in page.inner_text("#saved")
    press_key(page)
    click_text(page, "Hand in")
    assert page.inner_text("h1") == "Score: 0 / 1 (0%)"


def test_an_older_tab_neither_erases_an_answer_nor_runs_a_paused_clock(page, app_state, clock):
    first, _ = start_exam(page, app_state, topic="output-size", count="2", minutes="1")
    older = page.context.new_page()
    older.goto(page.url)
    page.bring_to_front()
    page.get_by_label("Your answer").fill(str(first.key))
    click_text(page, "Next")
    older.bring_to_front()
    click_text(older, "Next")
    assert ExamSession.resume(app_state.store).answers == [first.key, None]
    page.bring_to_front()
    click_text(page, "Pause")
    older.bring_to_front()
    for text in ("1", "12"):  # an autosave is also a heartbeat, and is sent at once
        clock[0] += 50
        older.evaluate(
            """text => {
                const form = document.querySelector("#answer");
                form.answer.value = text;
                form.dispatchEvent(new Event("input"));
            }""",
            text,
        )
        older.get_by_text(f"Saved: {text}", exact=True).wait_for(state="attached")
    assert older.is_visible("#paused") and not older.is_visible("main")
    click_text(older, "Resume")
    assert ExamSession.resume(app_state.store, lambda: 0).remaining_seconds == 60
    assert older.get_by_label("Your answer").input_value() == "12"


def test_topics_and_count_apply_to_every_button_of_the_home_page(page, app_state, quiz):
    def fill_form():
        page.goto("/")
        replace_text(page.get_by_label("Questions").first, "4")
        page.get_by_text("Only some topics").click()
        for topic in ("pooling", "lstm"):
            page.get_by_role("checkbox", name=quiz.topics[topic]).check()

    def list_planned_topics():
        plan = [*app_state.practice_sessions.values()][-1].practice.plan
        return sorted(quiz.families[item.family].topic for item in plan)

    fill_form()
    click_text(page, "Start practising")
    assert list_planned_topics() == ["lstm", "lstm", "pooling", "pooling"]
    fill_form()
    with page.expect_navigation():
        page.get_by_label(f"Practise: {quiz.topics['rnn']}").click()
    assert list_planned_topics() == ["rnn"] * 4
    fill_form()
    page.get_by_label("Minutes").fill("5")
    press_key(page)
    assert "Question 1 of 20" in page.inner_text("h1")


def test_arrow_keys_select_a_filled_matrix_field(page, app_state):
    start_practice(page, app_state, "feature-map")
    page.keyboard.type("1\n2\n3\n4")
    page.keyboard.press("ArrowUp")
    page.keyboard.type("9")
    assert page.get_by_label("Row 1, box 2").input_value() == "9"


def test_what_is_typed_counts_when_the_time_runs_out(page, app_state, clock):
    page.clock.install()
    (variant,) = start_exam(page, app_state, topic="output-size", count="1", minutes="1")
    page.keyboard.type(str(variant.key))
    page.get_by_text(f"Saved: {variant.key}", exact=True).wait_for()
    clock[0] += 61
    with page.expect_navigation(url="**/review"):
        page.clock.fast_forward(61_000)
    assert page.inner_text("h1") == "Score: 1 / 1 (100%)"
    assert "The time ran out" in page.inner_text("main")


def test_every_family_fits_a_phone_in_light_and_dark(page, app_state, quiz):
    families = quiz.select_families()
    ExamSession.start(
        quiz, app_state.store, families, len(families), 1, rng=SeededRandom("phone")
    ).finish()
    backgrounds = set()
    for path, scheme in (("/", "light"), ("/exam/review", "dark")):
        page.emulate_media(color_scheme=scheme)
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    # Firefox ESR has no command that emulates the colour scheme.
    assert len(backgrounds) == 2 or page.context.browser.browser_type.name == "firefox"
    assert page.locator("msub").first.bounding_box()["height"] > 0


def test_another_site_can_neither_read_nor_post(page, app_state, server_url, run_server):
    form = f'<form method="post" action="{server_url}/exam"><button>Go</button></form>'
    other = Response(f'{form}<iframe src="{server_url}/"></iframe>', mimetype="text/html")
    page.goto(run_server(make_server("127.0.0.1", 0, other, threaded=True)))
    assert "Mastery" not in page.frames[1].content()
    assert page.evaluate("url => fetch(url).then(r => r.text(), () => null)", server_url) is None
    page.evaluate(
        "url => fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {})", f"{server_url}/exam"
    )
    click_text(page, "Go")
    assert "no requests from other sites" in page.content()
    assert app_state.store.read().exam is None
