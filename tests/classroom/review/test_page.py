"""The review page, in a real browser and from the keyboard."""

import pytest

from grader.classroom.review.exporter import BackgroundExporter
from grader.classroom.review.server import create_app
from grader.classroom.review.session import ReviewSession, Share
from grader.core.local_server import create_local_server


@pytest.fixture
def open_page(browser, marks, run_server):
    """Return a function that opens a tab. A script error or a dialog fails the test."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.on("weberror", lambda error: errors.append(error.error.message))
    context.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    session = ReviewSession(marks, "kim", Share(), shows_names=True)
    with BackgroundExporter(marks, idle_seconds=0.3) as exporter:
        url = run_server(create_local_server(create_app(session, exporter, "token"), 0, 0))

        def open_tab(part, student, page=None):
            page = page or context.new_page()
            key = next(k for k, s in session.submissions.items() if student in s.students[0])
            page.goto(f"{url}/?token=token&{key}{part}#queue={part}&row={key}+{part}")
            wait_until_idle(page)
            return page

        yield open_tab
        context.close()
    assert errors == []


def wait_until_idle(page):
    page.wait_for_selector("body[aria-busy=false]")


def type_keys(page, keys):
    """Type `keys` without waiting between them, and return the score that is then shown."""
    page.keyboard.type(keys)
    wait_until_idle(page)
    return page.inner_text("#total")


def test_a_part_is_graded_from_the_keyboard(open_page, read_grades, wait_until, marks):
    page = open_page("report", "ann")
    page.wait_for_selector("#document img")
    assert type_keys(page, "12cWell done.\n") == "20 / 20"
    assert type_keys(page, "s25\nj") == "20 / 20"
    assert "not saved" in page.inner_text("#error") and "Ann" in page.inner_text("#subject")
    assert type_keys(page, "s17,5\n") == "17.5 / 20"
    assert type_keys(page, "2n1cFirst.\nn1cSecond.\n") == "12 / 20"
    page.keyboard.press("Shift+Digit1")
    page.fill("#item-points", "10")
    assert "the 3 that have it" in page.inner_text("#item-usage")
    assert type_keys(page, "\n") == "10 / 20"
    wait_until(lambda: sorted(read_grades("report").values()) == ["", "", "10", "10", "10"])
    feedback = [path.read_text() for path in marks.glob("feedback/*")]
    counts = [sum(map(text.count, ("Well done.", "First.", "Second."))) for text in feedback]
    assert sorted(counts) == [0, 0, 1, 1, 1]


def test_one_decision_serves_a_group_and_a_stale_tab_conflicts(open_page, read_grades, wait_until):
    page, stale_page = open_page("square", "bo"), open_page("square", "cy")
    assert "2 × You double instead of squaring" in page.inner_text("#queue")
    stale_page.keyboard.type("s5")  # a tab does not reload while its grader types
    type_keys(page, "cOnly Bo.")
    for name in ("cy", "Bo"):  # the first click also saves the comment
        page.click(f"#queue button:has-text('{name}')", delay=50)
        wait_until_idle(page)
        assert name in page.inner_text("#subject")
    type_keys(page, "aRight shape")
    page.keyboard.press("Tab")
    type_keys(page, "15\n")
    assert type_keys(page, "g1") == "15 / 40"
    type_keys(page, "cFor both.\n")
    assert page.input_value("#comment") == "For both."
    type_keys(page, "g")
    assert page.input_value("#comment") == "Only Bo.\nFor both."
    wait_until(lambda: [*read_grades("square").values()][1:3] == ["15", "15"])
    assert type_keys(stale_page, "\n") == "– / 40"
    assert "For both." in (text := stale_page.inner_text("#problem")) and "Only Bo" not in text
    assert stale_page.locator("#problem button").count() == 2
    assert type_keys(stale_page, "w") == "5 / 40" and stale_page.input_value("#comment") == ""


def test_an_unmarked_submission_is_settled(open_page, read_grades, wait_until):
    page = open_page("Unmarked submissions", "ed")
    assert "There is no .py file" in page.inner_text("#context")
    assert page.locator("#document img").count() == 1
    type_keys(page, "gfgjs10\n")
    wait_until(lambda: (read_grades("double")["ed"], read_grades("square")["ed"]) == ("60", "10"))


def test_work_is_shown_as_text_with_its_faulty_line(open_page):
    page = open_page("double", "di")
    assert page.inner_text("#document mark").strip() == "return 3 * x"
    for part, student, expected in [
        ("style", "ann", "It scales. <img"),
        ("double", "ann", "<script>"),
        ("style", "cy", "My answer. <img"),
        ("report", "bo", "<svg"),
    ]:
        open_page(part, student, page)
        assert expected in page.inner_text("#document") and page.title() == "Toy functions"
        assert page.locator("#work :is(img, script, svg, iframe)").count() == 0
