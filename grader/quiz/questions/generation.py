"""Generation of variants from a course's families, references and misconceptions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from grader.core.errors import GraderError
from grader.course.loading import translate_course_errors
from grader.course.model import Course, find_declarations
from grader.course.variants import load_variant_module
from grader.quiz.questions.answer_spec import (
    AnswerSpec,
    build_numeric_spec,
    build_option_spec,
    have_same_shape,
)
from grader.quiz.questions.answers.base import get_tolerance, is_close
from grader.quiz.questions.family import AuthorFunction, Family, Options
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.schema import KnownMistake
from grader.quiz.questions.variant import FamilyInfo, Variant
from grader.quiz.templates import (
    TEMPLATE_BUILTINS,
    Namespace,
    build_blocks,
    fill_prose,
    to_plain_data,
)

MAX_DRAWS = 500  # attempts to draw parameters that satisfy `where`
MAX_COLLISION_REDRAWS = 8  # attempts to make all mistakes give distinct answers


class VariantGenerator:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.topics: dict[str, str] = {}
        self.families: dict[str, FamilyInfo] = {}
        self.declarations: dict[str, Family] = {}
        self._globals: dict[str, Namespace] = {}
        self._modules: dict[tuple[str, str | None], ModuleType] = {}
        modules = {
            file.stem: course.load_module(file) for file in sorted(course.root.glob("quizzes/*.py"))
        }
        # A template can use a module that declares no family without importing it.
        self._shared_globals = TEMPLATE_BUILTINS | {
            name: module
            for name, module in modules.items()
            if not find_declarations(module, Family)
        }
        for name, module in modules.items():
            self._register_topic(_to_slug(re.sub(r"^\d+[-_]", "", name)), module)

    def _register_topic(self, topic: str, module: ModuleType) -> None:
        for variable, family in vars(module).items():
            if isinstance(family, Family):
                if other := self.declarations.get(name := _to_slug(variable)):
                    message = f"{name} is also declared at {other.source_location}."
                    raise GraderError(f"{family.source_location}: {message}")
                self.declarations[name] = family
                subject = family.assignment, family.functions, list(family.mistakes)
                self.families[name] = FamilyInfo(name, topic, family.computed, *subject)
                self.topics[topic] = (module.__doc__ or topic).partition("\n")[0].rstrip(".")
        self._globals[topic] = self._shared_globals | vars(module)

    def generate_tokens(self, family: str, rng: SeededRandom) -> Iterator[str]:
        while True:
            yield rng.token()

    def get_equivalent_misconceptions(self, assignment: str) -> list[list[str]]:
        groups: dict[str, list[str]] = {}
        for mistake, misconception in self.course.get_assignment(assignment).misconceptions.items():
            groups.setdefault(misconception.hint, []).append(mistake)
        return [group for group in groups.values() if group[1:]]

    def get_variant(self, family: str, token: str) -> Variant:
        try:
            with translate_course_errors(self.course.root):
                return self._build_variant(family, token)
        except GraderError:
            raise
        except Exception as error:  # template and answer errors carry no source location
            location = f"{self.declarations[family].source_location}: {family}.{token}"
            raise GraderError(f"{location}: {type(error).__name__}: {error}") from error

    def load_module(self, family: Family, mistake: str | None = None) -> ModuleType | None:
        """Return the family's `m`: the reference, with the misconception `mistake` if given."""
        if not family.assignment:
            return None
        if (cache_key := (family.assignment, mistake)) not in self._modules:
            assignment = self.course.get_assignment(family.assignment)
            self._modules[cache_key] = (
                load_variant_module(assignment, assignment.misconceptions[mistake])
                if mistake
                else assignment.load_reference()
            )
        return self._modules[cache_key]

    def draw_parameters(
        self, name: str, token: str
    ) -> tuple[Namespace, AnswerSpec, list[KnownMistake]]:
        """Return the namespace (parameters, `m`, `dice`, `answer`), the spec and the mistakes."""
        family, rng = self.declarations[name], SeededRandom(name, token)
        candidates: list[tuple[Namespace, AnswerSpec, list[KnownMistake]]] = []
        for _ in range(MAX_DRAWS):
            namespace: Namespace = {"m": self.load_module(family), "dice": rng}
            for parameter, rule in family.parameter_rules.items():
                namespace[parameter] = (
                    call_with_namespace(rule, namespace) if callable(rule) else rng.pick(rule)
                )
            answer = namespace["answer"] = call_with_namespace(family.answer, namespace)
            if family.constraint and not call_with_namespace(family.constraint, namespace):
                continue
            if isinstance(answer, Options):
                return namespace, build_option_spec(answer, rng), []
            spec = build_numeric_spec(answer, family.decimals)
            if spec.is_degenerate:
                continue
            mistakes, has_collision = _filter_distinguishable(
                self._compute_mistakes(name, namespace, spec), spec
            )
            candidates.append((namespace, spec, mistakes))
            if not has_collision and (mistakes or not (family.mistakes or family.distractors)):
                return candidates[-1]
            has_mistakes = any(candidate[2] for candidate in candidates)
            if len(candidates) >= MAX_COLLISION_REDRAWS and has_mistakes:
                break
        if not candidates:
            raise ValueError(
                f"in {MAX_DRAWS} draws, none passed `where` with an answer other than 0"
            )
        return max(candidates, key=lambda candidate: len(candidate[2]))

    def _build_variant(self, name: str, token: str) -> Variant:
        family, topic = self.declarations[name], self.families[name].topic
        drawn_values, spec, mistakes = self.draw_parameters(name, token)
        namespace = self._globals[topic] | drawn_values
        without_answer = {
            parameter: value for parameter, value in drawn_values.items() if parameter != "answer"
        }
        return Variant(
            id=f"{name}.{token}",
            topic=topic,
            kind=spec.answer_class.kind,
            parameters={
                parameter: to_plain_data(drawn_values[parameter])
                for parameter in family.parameter_rules
            },
            figure=call_with_namespace(family.figure, without_answer) if family.figure else None,
            blocks=build_blocks(f"{spec.scenario}\n\n{family.prompt}", namespace),
            options=[
                {"text": fill_prose(text, namespace), "why": fill_prose(explanation, namespace)}
                for text, explanation in spec.options
            ],
            key=spec.key,
            decimals=family.decimals,
            unit=family.unit,
            needs_calculator=family.needs_calculator,
            mistakes=mistakes,
            solution=build_blocks(f"{family.solution}\n\n{spec.solution}", namespace),
            frames=list(call_with_namespace(family.frames, drawn_values)) if family.frames else [],
        )

    def _compute_mistakes(
        self, name: str, namespace: Namespace, spec: AnswerSpec
    ) -> Iterator[KnownMistake]:
        """Yield the answer that each misconception and distractor gives for `namespace`."""
        family = self.declarations[name]
        sources = []
        for mistake in family.mistakes:
            assignment = self.course.get_assignment(family.assignment)
            # A deleted misconception only loses its feedback; `grader verify` reports it.
            if misconception := assignment.misconceptions.get(mistake):
                faulty_namespace = namespace | {"m": self.load_module(family, mistake)}
                sources.append((mistake, misconception.hint, family.answer, faulty_namespace))
        for number, (hint, distractor) in enumerate(family.distractors.items(), 1):
            sources.append((f"{name}:{number}", hint, distractor, namespace))
        for mistake, hint, function, arguments in sources:
            with suppress(ArithmeticError, IndexError, ValueError):  # undefined for these values
                answer = call_with_namespace(function, arguments)
                value = build_numeric_spec(answer, family.decimals).key
                if have_same_shape(value, spec.key):
                    yield {"id": mistake, "advice": hint, "value": value}


def call_with_namespace(function: AuthorFunction, namespace: Namespace) -> Any:
    """Call `function` with the entries of `namespace` that its signature names."""
    code = function.__code__
    parameter_names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return function(**{name: namespace[name] for name in parameter_names if name in namespace})


def _filter_distinguishable(
    mistakes: Iterator[KnownMistake], spec: AnswerSpec
) -> tuple[list[KnownMistake], bool]:
    """Return the mistakes that differ from the key and each other, and whether any collided."""
    min_distance = 2 * get_tolerance(spec.decimals)
    incorrect = [
        mistake for mistake in mistakes if not is_close(mistake["value"], spec.key, min_distance)
    ]
    distinguishable, has_collision = [], False
    for mistake in incorrect:
        colliding = [
            other for other in incorrect if is_close(other["value"], mistake["value"], min_distance)
        ]
        if any(other["advice"] != mistake["advice"] for other in colliding):
            has_collision = True
        elif colliding[0] is mistake:
            distinguishable.append(mistake)
    return distinguishable, has_collision


def _to_slug(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
