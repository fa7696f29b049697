"""v1/review.tar.xz has the first class.json, attachments/ and review/, from after 0.1.0."""

import tarfile

from grader.classroom.final_results import load_final_results
from grader.classroom.review.export import export_results


def test_stored_decisions_give_the_same_scores(v1, tmp_path):
    with tarfile.open(v1 / "review.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    results = export_results(tmp_path / "marks").results
    assert [result.score for result in results] == [None, None, None, 67, 114]


def test_a_released_output_directory_opens_and_needs_a_regrade_for_review(grader, term):
    results = load_final_results(term / "marks")
    assert [stored.result.score for stored in results.values()] == [10, 2, 5, None, 0]
    process = grader("review", "marks", "--update")
    assert process.returncode == 2 and "run the same `grader grade` command" in process.stderr
