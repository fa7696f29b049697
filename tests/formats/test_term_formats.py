"""term-v1/ holds version 1 of term.toml and term.json. Never regenerate it."""

import shutil
import tarfile

from grader.classroom.term.outputs import run_term


def test_released_output_directories_are_totalled_with_slip_days(v1, term):
    with tarfile.open(v1 / "late.tar.xz") as archive:  # s01 is 3 days late, and s02 is 1
        archive.extractall(term, filter="data")
    shutil.copytree(v1.with_name("term-v1"), term, dirs_exist_ok=True)
    config = term / "term.toml"
    summary = run_term(config, term, None, None, None)
    totals = [(row.total, row.slip_days) for row in summary.totals]
    assert totals == [(100, 0), (90, 1), (85, 0), (None, 0), (0, 0)]
    assert "Changed" not in summary.review
    shutil.copy(v1.with_name("term-v1") / "term.json", term)
    config.write_text(config.read_text().replace("homework = 1", ""))
    assert "s01: 100 -> 97\n    s02: 90 -> 66" in run_term(config, term, None, None, None).review
