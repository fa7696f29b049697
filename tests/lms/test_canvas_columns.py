import pytest

from grader.core.errors import GraderError


def build_rows(titles, grade=""):
    return [
        ["Student", "ID", *(f"{title} ({700 + n})" for n, title in enumerate(titles))],
        ["Points Possible", "", *["10"] * len(titles)],
        ["Ann", "1", *[grade] * len(titles)],
    ]


@pytest.mark.parametrize(
    ("titles", "column"),
    [
        (["conv", "Convocation attendance"], None),
        (["HW1 Convolutions", "HW2"], None),
        (["Lab 02: Convolution & pooling", "Quiz 1"], None),
        (["Homework 2"], None),
        (["HW1 Filters", "HW10 Gates"], "hw1"),
        (["HW1", "HW1 resubmission"], "HW1"),
        (["Essay", "Essay"], "700"),
    ],
)
def test_the_first_column_is_selected(titles, column, open_rows):
    assert open_rows(build_rows(titles), column).title == f"{titles[0]} (700)"


@pytest.mark.parametrize(
    ("titles", "column", "cause"),
    [
        (["Homework 2", "Convocation attendance"], None, "no titles contain"),
        (["Homework 2", "Deconv"], None, "no titles contain"),
        (["Homework 2", "Conv quiz"], None, "'Conv quiz' may be something else"),
        (["conv", "conv resubmission", "rnn"], None, "2 titles contain"),
        (["Essay", "Essay"], "essay", "matches 2 columns"),
        (["HW10", "HW2"], "HW1", "matches no columns"),
        (["Convocation", "HW2"], "conv", "matches no columns"),
    ],
)
def test_an_uncertain_column_is_refused(titles, column, cause, open_rows):
    with pytest.raises(GraderError, match=f"--column.*{cause}"):
        open_rows(build_rows(titles), column)


def test_the_only_column_is_refused_if_it_has_another_name_and_grades(open_rows):
    with pytest.raises(GraderError, match="--column"):
        open_rows(build_rows(["Homework 1"], grade="9"))
