"""The answer type for each stored `kind`."""

from __future__ import annotations

from grader.quiz.questions.answers.base import AnswerType
from grader.quiz.questions.answers.numeric import (
    IntegerAnswer,
    MatrixAnswer,
    RealAnswer,
    ShapeAnswer,
)
from grader.quiz.questions.answers.options import ChoiceAnswer, MultiChoiceAnswer, OrderAnswer
from grader.quiz.questions.schema import AnswerKind

ANSWER_TYPES: dict[AnswerKind, type[AnswerType]] = {
    answer_class.kind: answer_class
    for answer_class in (
        IntegerAnswer,
        RealAnswer,
        ShapeAnswer,
        MatrixAnswer,
        ChoiceAnswer,
        MultiChoiceAnswer,
        OrderAnswer,
    )
}
