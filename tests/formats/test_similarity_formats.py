"""v1/similarity.tar.xz has the first work/, starter.json and similarity.json, from after 0.1.0."""

import tarfile

from grader.classroom.similarity.report_section import load_similarity_section


def test_stored_work_and_pairs_open(grader, v1, tmp_path):
    with tarfile.open(v1 / "similarity.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    section = load_similarity_section(tmp_path / "marks")
    assert section.stored.pairs[0].students == ("ann", "bob")
    assert section.stored.work_digest == section.work_digest
    assert grader("similarity", "marks", "--json").json()[0]["students"] == ["ann", "bob"]


def test_a_released_output_directory_needs_a_regrade(grader, term, regrade):
    process = grader("similarity", "marks")
    assert process.returncode == 2 and "run the same `grader grade` command" in process.stderr
    assert regrade().returncode == 0
    process = grader("similarity", "marks")
    assert (process.returncode, process.stderr) == (0, "")
