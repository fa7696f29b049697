"""What a course declares: exercises, the limits they run under, and misconceptions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from grader.core.errors import GraderError

Arguments = dict[str, Any]
Strategy = Callable[[Any, Any], Arguments]  # takes a `Draw` and the reference module
Predicate = Callable[..., Any]
Tiers = tuple[tuple[float, float], ...]
Blocks = Mapping[str, tuple[int, tuple[str, ...]]]  # an axis and its blocks' names, by output name
DEFAULT_TIERS = ((2.0, 1.0), (4.0, 0.8), (12.0, 0.6), (float("inf"), 0.4))


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a submission may use. An assignment sets its own with `limits = Limits(...)`."""

    packages: tuple[str, ...] = ("numpy",)  # besides the standard library
    seconds: float = 2.0  # for one call
    megabytes: int = 512
    banned: str = ""  # a regular expression for PyTorch operations, such as "aten::mm"
    compile_seconds: float = 0  # for Triton and `torch.compile`, in each process; 0 allows neither
    kernels: bool = False  # Triton kernels must do the work, and anchors.py gives the answers

    def require_packages(self) -> None:
        for name in sorted({package.partition(".")[0] for package in self.packages}):
            if name == "triton" and sys.platform != "linux":
                raise GraderError("This assignment needs Triton, which runs only on Linux or WSL2.")
            if find_spec(name) is None:
                raise GraderError(f"This assignment needs {name}: run `pip install {name}`.")


@dataclass(frozen=True)
class Noise:
    """In a workload, a tensor of normal random numbers times `scale`."""

    shape: tuple[int, ...]
    scale: float = 1.0


@dataclass(frozen=True)
class Workload:
    """One call to time."""

    name: str
    flops: float
    gpu: bool
    settings: Arguments
    arrays: dict[str, tuple[tuple[int, ...], float]]  # the shape and scale of each


@dataclass(frozen=True)
class Group:
    """The cases on which `holds` is true. Passing all of them earns `share` of the points."""

    text: str
    holds: Predicate
    share: float


@dataclass(frozen=True, kw_only=True)
class Metric:
    label: str
    score: Callable[[Any, Any], float] | None  # of the predictions and the labels; None is accuracy
    thresholds: Mapping[float, float]  # the share of the points for reaching each value
    minimize: bool
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """One function, method or class that students write, and how to generate inputs for it."""

    strategy: Strategy
    points: float
    returns: tuple[str, ...]
    raises: tuple[type[Exception], ...]
    must_call: tuple[str, ...]
    analytic: bool
    tolerance: float
    cases: int
    tensors: bool
    tiers: Tiers
    of: str | None = None
    mutates: tuple[str, ...] = ()
    drills: tuple[str, ...] | None = None
    blocks: Blocks = field(default_factory=dict)
    metric: Metric | None = None
    validators: list[Predicate] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    hidden_examples: list[Arguments] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)
    examples: list[Arguments] = field(default_factory=list)
    conditions: dict[str, Predicate] = field(default_factory=dict)
    laws: list[Predicate] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.strategy.__name__

    @property
    def target(self) -> str:
        return self.of or self.name

    @property
    def has_verdicts(self) -> bool:
        """Whether course code judges the outputs, which are then not compared with any."""
        return bool(self.validators or self.metric)

    def hidden_example(self, /, **arguments: Any) -> None:
        """Pin a case in the grading keys only. A handout omits the statement that calls this."""
        self.hidden_examples.append(arguments)

    def group(self, text: str, holds: Predicate, *, share: float) -> None:
        """Award `share` of the points for passing every case on which `holds` is true."""
        self.groups.append(Group(text, holds, share))

    def validator(self, validate: Predicate) -> Predicate:
        """Declare `validate(output, **arguments)`, which returns None or why it is invalid."""
        self.validators.append(validate)
        return validate

    def example(self, /, **arguments: Any) -> None:
        """Pin a case, so that every key has it."""
        self.examples.append(arguments)

    def condition(self, text: str, holds: Predicate) -> None:
        """Name a fact about the inputs. `text` completes "It fails only when ..."."""
        self.conditions[text] = holds

    def law(self, holds: Predicate) -> Predicate:
        """Declare `holds(m, **arguments)`, true if the functions of module `m` agree on a case.

        Its docstring states the law to the student. A law explains failures, and has no score.
        """
        self.laws.append(holds)
        return holds

    def workload(self, name: str, /, *, flops: float, gpu: bool = False, **arguments: Any) -> None:
        """Time a correct function on this call, against its namesake in anchors.py."""
        arrays = {k: (v.shape, v.scale) for k, v in arguments.items() if isinstance(v, Noise)}
        settings = {k: v for k, v in arguments.items() if k not in arrays}
        self.workloads.append(Workload(name, flops, gpu, settings, arrays))


def exercise(
    *,
    points: float,
    of: str | None = None,
    returns: tuple[str, ...] = ("the result",),
    mutates: tuple[str, ...] = (),
    drills: tuple[str, ...] | None = None,
    raises: tuple[type[Exception], ...] = (),
    must_call: tuple[str, ...] = (),
    analytic: bool = False,
    tolerance: float = 1e-5,
    cases: int = 100,
    tensors: bool = False,
    tiers: Tiers = DEFAULT_TIERS,
    blocks: Blocks | None = None,
) -> Callable[[Strategy], Exercise]:
    """Declare an exercise on a function `(draw, reference)` that returns one case's arguments.

    of:        `[module:]qualified.name` of what students write; by default the strategy's name.
    returns:   a name for each returned value; each has an equal share of the points.
    mutates:   arguments to update in place, each compared after the call as one more result.
    drills:    the results that the arguments let one compute by hand, if not all. See the quiz.
    raises:    exceptions that are the expected output wherever the reference raises them.
    must_call: other exercises of the file that this one has to use.
    analytic:  forbid numerical differentiation.
    tolerance: for real numbers, relative to the size of the expected ones. Integers are exact.
    tensors:   arrays arrive as float32 PyTorch tensors. `analytic` then forbids autograd too.
    tiers:     with workloads, each a multiple of the reference's time and a share of the points.
    blocks:    for an output, an axis and the names of its equal blocks, which feedback uses.
    """
    return lambda strategy: Exercise(
        strategy=strategy,
        points=points,
        returns=returns,
        raises=raises,
        must_call=must_call,
        analytic=analytic,
        tolerance=tolerance,
        cases=cases,
        tensors=tensors,
        tiers=tiers,
        of=of,
        mutates=mutates,
        drills=drills,
        blocks=blocks or {},
    )


def metric(
    *,
    points: float,
    thresholds: Mapping[float, float],
    of: str | None = None,
    label: str = "accuracy",
    score: Callable[[Any, Any], float] | None = None,
    minimize: bool = False,
    seconds: float = 60.0,
    tensors: bool = False,
) -> Callable[[Callable[[Any, Any], Any]], Exercise]:
    """Declare a threshold on a function `(draw, reference)` that returns `(arguments, labels)`.

    thresholds: the share of the points for reaching each value.
    score:      `score(predictions, labels)`, which runs in the parent. The default is accuracy.
    seconds:    the timeout of the one call.
    """
    settings = Metric(
        label=label, score=score, thresholds=thresholds, minimize=minimize, seconds=seconds
    )
    declare = exercise(points=points, of=of, cases=1, tensors=tensors)
    return lambda strategy: replace(declare(strategy), metric=settings)


@dataclass(frozen=True, kw_only=True)
class ManualPart:
    """A part that staff grade in `grader review`."""

    points: float
    rubric: Mapping[str, float]
    attachments: tuple[str, ...]
    question: str
    name: str = ""  # that of its variable in checks.py

    @property
    def answer_file(self) -> str:
        return f"{self.name}.md"

    @property
    def answer_template(self) -> str:
        return f"{self.question.strip()}\n\n## Answer\n\n"

    @property
    def patterns(self) -> tuple[str, ...]:
        """The names of the files that students submit for it."""
        return (*([self.answer_file] if self.question else []), *self.attachments)


def manual(
    *,
    points: float,
    rubric: Mapping[str, float] | None = None,
    attachments: tuple[str, ...] = (),
    question: str = "",
) -> ManualPart:
    """Declare a part that staff grade, as `name = manual(...)`. Without files, it grades the code.

    rubric:      each item's points. They add to 0, or to `points` if all items are deductions.
    attachments: the names of files to submit, such as "report.pdf" or "*.png".
    question:    in Markdown. Students write their answer in NAME.md.
    """
    return ManualPart(
        points=points, rubric=rubric or {}, attachments=attachments, question=question
    )


@dataclass(frozen=True)
class Misconception:
    """A wrong variant of one function of a reference, whose docstring is the hint."""

    of: str
    variant: Callable[..., Any]
    constants: Mapping[str, Sequence[float]] = field(default_factory=dict, hash=False)

    @property
    def id(self) -> str:
        return self.variant.__name__.replace("_", "-")

    @property
    def hint(self) -> str:
        return get_docstring_line(self.variant)


def misconception(
    *, of: str, constants: Mapping[str, Sequence[float]] | None = None
) -> Callable[[Callable[..., Any]], Misconception]:
    """Declare a function `(right, **arguments)` that replaces the reference's function `of`.

    `right` is the function replaced. Arguments come by name, defaults included. A variant with a
    parameter named `reference` is also given the unchanged reference module.

    `constants` maps one more parameter of the variant to ascending values. The misconception then
    matches any value from the first to the last.
    """
    return lambda variant: Misconception(of, variant, constants or {})


@dataclass(frozen=True)
class ReusedMisconceptions:
    assignment: str
    ids: tuple[str, ...]


def reuse_misconceptions(assignment: str, *ids: str) -> ReusedMisconceptions:
    """Apply the misconceptions `ids` of another `assignment`, whose reference this one imports."""
    return ReusedMisconceptions(assignment, ids)


def get_docstring_line(function: Callable[..., Any]) -> str:
    """Return the docstring of `function` as one line."""
    return " ".join((function.__doc__ or "").split())
