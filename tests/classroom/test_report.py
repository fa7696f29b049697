import shutil

import pytest

from grader.classroom.reports.mistake_counts import MistakeCount, count_mistakes
from grader.core.result import ExerciseResult

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=alert(1)>"


def test_variants_of_a_mistake_count_once_per_student():
    def build_failure(name, *ids):
        return ExerciseResult(
            name=name, status="failed", score=0, max_score=1, cases=1, mistakes=ids
        )

    rows = [
        [build_failure("f", "rows", "other"), build_failure("g", "columns")],
        [build_failure("f", "other"), build_failure("g", "transposed")],
        [build_failure("f", "columns")],
        [build_failure("f", "both")],
    ]
    hints = dict.fromkeys(("rows", "columns", "both"), "You flip.") | {"other": "You add."}
    assert count_mistakes(rows, hints) == [
        MistakeCount(["columns", "rows", "both"], "You flip.", ["f", "g"], [0, 2, 3]),
        MistakeCount(["other"], "You add.", ["f"], [0, 1]),
        MistakeCount(["transposed"], None, ["g"], [1]),
    ]


@pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium")
def test_the_report_renders_in_a_browser(grade_class, sources_by_score, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    markup_source = sources_by_score[100].replace(
        "return 2 * x", f"raise ValueError('</script>{MARKUP}')"
    )
    files = {
        f"s{n}.py": sources_by_score[score] for n, score in enumerate([100, 60, 60, 60, 40, 40])
    }
    grade_class(files | {f"{MARKUP}.py": markup_source, "Inés/essay.pdf": ""})
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url := (tmp_path / "marks" / "report.html").as_uri())
        rows = page.locator("#students tr")

        expect(page.locator("#statistics dd")).to_have_text(["7 of 8", "57.1", "60", "1", "1"])
        expect(page.locator("#distribution b")).to_have_text([*[""] * 4, "3", "", "3", "", "", "1"])
        expect(page.locator("#exercises .line")).to_have_text(["double57%", "square57%"])
        expect(page.locator("#misconceptions")).to_have_text(
            "3 studentsYou double instead of squaring.square-doubles in square"
        )
        expect(page.locator("#warnings")).to_contain_text("only essay.pdf")

        page.locator("#undiagnosed button").first.click()
        expect(rows.locator("button")).to_have_text(["s4", "s5"])
        page.click("#filter")
        page.fill("#search", "ines")
        expect(rows).to_have_text(["Inés–––unmarked"])
        page.fill("#search", "onerror")
        rows.locator("button").click()
        expect(page.locator("dialog")).to_contain_text(f"</script>{MARKUP}")
        assert page.locator("img").count() == 0
        assert (requests, errors) == ([url], [])


@pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium")
def test_search_long_names_and_patterns(grade_class, sources_by_score, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    long_name = "Wolfeschlegelsteinhausenbergerdorff" * 2
    files = {f"{name}.py": sources_by_score[100] for name in ("Łukasz", "Søren", "Slater")}
    negated = sources_by_score[100].replace("2 * x", "-2 * x")
    process = grade_class(files | {f"{long_name}.py": negated})
    assert process.rows[long_name]["mistakes"] == "wrong-sign"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_viewport_size({"width": 700, "height": 900})
        page.goto((tmp_path / "marks" / "report.html").as_uri())
        assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
        expect(page.locator("#misconceptions")).to_contain_text("wrong-sign in double")
        expect(page.locator("#misconceptions pre")).to_contain_text("sign")
        expect(page.locator("#undiagnosed")).to_have_text("There are none.")
        searches = {"lukasz": ["Łukasz"], "soren": ["Søren"], "late": [], "later": ["Slater"]}
        for text, names in searches.items():
            page.fill("#search", text)
            expect(page.locator("#students button")).to_have_text(names)
