"""Verification of a course's quiz on many variants of each family."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from statistics import mean
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.authoring.verify.assignment import Verification
from grader.core.errors import GraderError
from grader.core.text import pluralize
from grader.course.model import Course
from grader.quiz.questions.answer_spec import build_numeric_spec
from grader.quiz.questions.answers.arithmetic import parse_number
from grader.quiz.questions.answers.base import AnswerParseError, flatten_answer, is_close
from grader.quiz.questions.answers.options import ChoiceAnswer, MultiChoiceAnswer
from grader.quiz.questions.generation import VariantGenerator, call_with_namespace
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import Variant

MIN_DISTINCT_VARIANTS = 50  # required of a computed family, out of 200
REPLAY_COUNT = 10  # variants of each family that are regenerated and compared
MIN_ANSWER_MAGNITUDE = 1e-4  # Canvas turns smaller answers into zero
GUESSING_MARGIN = 0.2  # permitted advantage of a guessing strategy over chance


def verify_quiz(
    course: Course, variants: int = 200, progress: Callable[[list[str]], Iterable[str]] = iter
) -> Verification:
    try:
        generator = VariantGenerator(course)
    except GraderError as error:
        return Verification("quiz", "no question can be drawn", [str(error)])
    problems = []
    for name in progress(list(generator.declarations)):
        try:
            with np.errstate(all="ignore"):
                subjects = dict(_find_family_problems(generator, name, variants))
            location = generator.declarations[name].source_location
            problems += [
                f"{location}: {subject} {problem}." for problem, subject in subjects.items()
            ]
        except GraderError as error:
            problems.append(str(error))
    families = generator.declarations.values()
    summary = (
        f"{pluralize(len(generator.topics), 'topic')}, {len(families)} "
        f"{'family' if len(families) == 1 else 'families'} "
        f"({sum(family.computed for family in families)} computed), "
        f"{pluralize(variants, 'variant')} of each"
    )
    return Verification("quiz", summary if families else "this course has none", problems)


def _find_family_problems(
    generator: VariantGenerator, name: str, count: int
) -> Iterator[tuple[str, str]]:
    """Yield (problem, subject) pairs, where the subject is the family's name or a variant's id."""
    family, rng = generator.declarations[name], SeededRandom("sweep", name)
    variants = [generator.get_variant(name, rng.token()) for _ in range(count)]
    for variant in variants:
        yield from ((problem, variant.id) for problem in _find_variant_problems(variant))
    for variant in variants[:REPLAY_COUNT]:
        stored = Variant.from_record(
            json.loads(json.dumps(variant.to_json(), default=str)), variant.id
        )
        if stored != generator.get_variant(name, variant.id.partition(".")[2]):
            yield "does not replay: use only `dice` for chance, and plain givens", variant.id
    for variant in _find_rounding_failures(generator, name, variants):
        yield "loses its mark when steps are rounded by hand: ask for fewer decimals", variant.id
    problems = [
        *_find_guessing_problems(variants),
        *_find_misconception_problems(generator, name, variants),
    ]
    if family.computed:
        distinct = len({variant.fingerprint for variant in variants})
        if distinct < (minimum := min(MIN_DISTINCT_VARIANTS, count // 4)):
            problems.append(f"has {pluralize(distinct, 'distinct variant')}, and needs {minimum}")
        elif distinct > 1 and all(variant.solution == variants[0].solution for variant in variants):
            problems.append("needs a docstring that works the answer out in the variant's numbers")
    yield from ((problem, name) for problem in problems)


def _find_variant_problems(variant: Variant) -> Iterator[str]:
    if not _is_accepted(variant, variant.answer_type.format_answer(variant.key)):
        yield "does not give full marks for its key as displayed"
    if not variant.solution:
        yield "has no worked solution"
    distinct_options = {_normalize_option(option["text"]) for option in variant.options}
    if len(distinct_options) < len(variant.options):
        yield "has two choices that are equal"
    if len({option["why"] for option in variant.options} - {""}) < len(variant.options):
        yield "has a choice without an explanation of its own"
    frames = [variant.figure, *variant.frames] if variant.figure else variant.frames
    if not all(isinstance(frame, dict) and "panels" in frame for frame in frames):
        yield "needs `figure` to give one `frame(...)`, and `frames` a list of them"
    if isinstance(variant.answer_type, MultiChoiceAnswer) and not variant.key:
        yield "has no choice that applies"
    for mistake in variant.mistakes:
        if variant.answer_type.grade_answer(mistake["value"]).mistake != mistake["id"]:
            yield f"does not name {mistake['id']} for that mistake's answer"
    if not variant.options and any(
        0 < abs(element) < MIN_ANSWER_MAGNITUDE for element in flatten_answer(variant.key)
    ):
        yield f"has an answer below {MIN_ANSWER_MAGNITUDE:g}: ask for a logarithm or a count"
    for parameter, value in variant.parameters.items():
        if _is_degenerate(value):
            yield f"has a degenerate given, {parameter}, which is constant or the same when flipped"


def _is_accepted(variant: Variant, text: str) -> bool:
    with suppress(AnswerParseError):
        return variant.answer_type.grade_answer(variant.answer_type.parse_answer(text)).is_correct
    return False


def _normalize_option(text: str) -> str | float:
    if not any(character.isalpha() for character in text):
        with suppress(AnswerParseError):
            return round(parse_number(text.strip("$")), 9)
    return " ".join(text.casefold().split()).rstrip(".")


def _is_degenerate(parameter: Any) -> bool:
    is_grid = (
        isinstance(parameter, list) and parameter[1:] and all(_is_row(row) for row in parameter)
    )
    return bool(is_grid and parameter == [row[::-1] for row in parameter[::-1]])


def _is_row(row: Any) -> bool:
    return (
        isinstance(row, list)
        and len(row) > 1
        and all(isinstance(element, int | float) for element in row)
    )


def _find_misconception_problems(
    generator: VariantGenerator, name: str, variants: list[Variant]
) -> Iterator[str]:
    family = generator.declarations[name]
    known_ids: Iterable[str] = ()
    if family.assignment:
        assignment = generator.course.get_assignment(family.assignment)
        known_ids = assignment.misconceptions
        for function in set(family.functions) - assignment.stub_names:
            yield f"is about {function}, which {assignment.name} does not have"
    observed_ids = {mistake["id"] for variant in variants for mistake in variant.mistakes}
    distractors = {
        f"{name}:{number}": f'"{hint}"' for number, hint in enumerate(family.distractors, 1)
    }
    for mistake in (*family.mistakes, *distractors):
        if mistake not in known_ids and mistake not in distractors:
            yield f"names {mistake}, which is no misconception of its assignment"
        elif mistake not in observed_ids and len(variants) >= MIN_DISTINCT_VARIANTS:
            yield f"never has an answer of its own for {distractors.get(mistake, mistake)}"


def _find_guessing_problems(variants: list[Variant]) -> Iterator[str]:
    """Yield the guessing strategies that beat chance, allowing for sampling error."""
    margin = GUESSING_MARGIN + len(variants) ** -0.5
    single = [variant for variant in variants if isinstance(variant.answer_type, ChoiceAnswer)]
    multiple = [
        variant for variant in variants if isinstance(variant.answer_type, MultiChoiceAnswer)
    ]
    keys = [str(variant.key) for variant in variants]
    if single:
        limit = mean(1 / len(variant.options) for variant in single) + margin
        for feature, ranks in _rank_keys_by_feature(single).items():
            if _count_most_common(ranks) > limit * len(single):
                yield f"can be guessed from the key's {feature}"
    elif _count_most_common(keys) > (0.3 + margin) * len(variants):
        yield "has the same answer too often"
    if multiple and abs(mean(map(_measure_length_bias, multiple)) - 0.5) > margin:
        yield "can be guessed from the length of its statements"


def _rank_keys_by_feature(variants: list[Variant]) -> dict[str, list[int]]:
    """Return the key's rank among the options for each visible feature. Ties are omitted."""
    ranks: dict[str, list[int]] = {"position": [], "length": [], "rank": []}
    for variant in variants:
        texts = [option["text"] for option in variant.options]
        numbers = [value for value in map(_normalize_option, texts) if not isinstance(value, str)]
        ranks["position"].append(variant.key)
        for feature, sizes in (("length", [float(len(text)) for text in texts]), ("rank", numbers)):
            if len(sizes) == len(texts) and sizes.count(sizes[variant.key]) == 1:
                ranks[feature].append(sorted(sizes).index(sizes[variant.key]))
    return ranks


def _count_most_common(values: Iterable[object]) -> int:
    return max(Counter(values).values(), default=0)


def _measure_length_bias(variant: Variant) -> float:
    """Return the fraction of (true, false) statement pairs in which the true one is longer."""
    lengths = [len(option["text"]) for option in variant.options]
    false = [length for index, length in enumerate(lengths) if index not in variant.key]
    wins = [(lengths[i] > n) + (lengths[i] == n) / 2 for i in variant.key for n in false]
    return sum(wins) / len(wins) if wins else 0.5


def _find_rounding_failures(
    generator: VariantGenerator, name: str, variants: list[Variant]
) -> Iterator[Variant]:
    """Yield the variants whose key is missed if each step is rounded as the instruction says."""
    family = generator.declarations[name]
    if family.decimals is None or not family.assignment:
        return
    rounding_module = _round_function_results(
        generator.course.get_assignment(family.assignment).load_reference(), family.decimals
    )
    for variant in variants:
        namespace, _, _ = generator.draw_parameters(name, variant.id.partition(".")[2])
        answer = call_with_namespace(family.answer, namespace | {"m": rounding_module})
        value = build_numeric_spec(answer, family.decimals).key
        if not is_close(np.round(value, family.decimals).tolist(), variant.key, variant.tolerance):
            yield variant


def _round_function_results(module: ModuleType, decimals: int) -> ModuleType:
    def round_value(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(round_value, value))
        return np.round(value, decimals + 1) if isinstance(value, float | np.ndarray) else value

    def wrap_function(function: FunctionType) -> Callable[..., Any]:
        return lambda *args, **kwargs: round_value(function(*args, **kwargs))

    functions = {
        name: function
        for name, function in vars(module).items()
        if isinstance(function, FunctionType)
    }
    vars(module).update({name: wrap_function(function) for name, function in functions.items()})
    return module
