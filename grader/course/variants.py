"""A loaded copy of an assignment's reference and drivers, with misconceptions applied."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial, wraps
from operator import attrgetter
from types import FunctionType, ModuleType
from typing import Any

from grader.core.errors import GraderError
from grader.core.name_analysis import find_referenced_names
from grader.course.loading import get_source_location, translate_course_errors
from grader.course.model import Assignment
from grader.declarations import Exercise, Misconception


class Program:
    def __init__(self, assignment: Assignment, misconception: Misconception | None = None) -> None:
        self._assignment, self._loader = assignment, assignment.create_reference_loader()
        if misconception is not None:
            location = get_source_location(misconception.variant)
            module, qualname = assignment.resolve_target(misconception.of, location)
            # Applied as soon as the module has run, before another one imports its names.
            self._loader.hooks[module] = lambda _: self._apply(misconception, module, qualname)
            self.get_module(module)

    def get_module(self, name: str) -> ModuleType:
        with translate_course_errors(self._assignment.course.root):
            return self._loader.import_module(name)

    @cached_property
    def drivers(self) -> dict[str, Any]:
        if not self._assignment.drivers_source:
            return {}
        with translate_course_errors(self._assignment.course.root):
            return vars(self._loader.load_file(self._assignment.drivers_file))

    def find_target(self, exercise: Exercise) -> tuple[ModuleType, Any]:
        """Return the module that `exercise` is in, and its function, method or class."""
        location = get_source_location(exercise.strategy)
        name, qualname = self._assignment.resolve_target(exercise.target, location)
        module = self.get_module(name)
        try:
            target = attrgetter(qualname)(module)
        except AttributeError:
            raise GraderError(f"{location}: {module.__file__} has no {qualname}.") from None
        owner, _, attribute = qualname.rpartition(".")
        is_method = owner and inspect.isfunction(
            inspect.getattr_static(attrgetter(owner)(module), attribute, None)
        )
        if not callable(target):
            raise GraderError(f"{location}: {qualname} is not a function, a method or a class.")
        if (is_method or inspect.isclass(target)) and exercise.name not in self.drivers:
            raise GraderError(
                f"{location}: {qualname} needs an object, so drivers.py needs a function "
                f"{exercise.name}(module, ...) that makes one and returns plain values."
            )
        return module, target

    def find_reachable_names(self, names: set[str]) -> set[str]:
        """Return `names`, and the name of every function, class and method that they can call."""
        namespaces = [self.drivers, *map(vars, self._loader.loaded.values())]
        edges = [edge for namespace in namespaces for edge in _list_call_edges(namespace)]
        while new := set().union(*(read for path, read in edges if path <= names)) - names:
            names = names | new
        return names.union(*(path for path, _ in edges)) if "getattr" in names else names

    def _apply(self, misconception: Misconception, module: str, qualname: str) -> None:
        def load_reference() -> ModuleType:
            return Program(self._assignment).get_module(module)

        def wrap(function: FunctionType) -> Callable[..., Any]:
            return _bind_variant(misconception, function, function, load_reference)

        self._replace_function(misconception, module, qualname, wrap)

    def _replace_function(
        self,
        misconception: Misconception,
        module: str,
        qualname: str,
        wrap: Callable[[FunctionType], Callable[..., Any]],
    ) -> None:
        *owners, attribute = qualname.split(".")
        owner: Any = self.get_module(module)
        for name in owners:
            owner = getattr(owner, name, None)
        descriptor = inspect.getattr_static(owner, attribute, None)
        correct_function = getattr(descriptor, "__func__", descriptor)
        if not isinstance(correct_function, FunctionType):
            location = get_source_location(misconception.variant)
            raise GraderError(f"{location}: the reference has no function {misconception.of}.")
        is_plain = descriptor is correct_function
        decorate: Callable[[Any], Any] = (
            (lambda function: function) if is_plain else type(descriptor)
        )
        setattr(owner, attribute, decorate(wrap(correct_function)))


class SwitchableProgram(Program):
    """Applies the misconceptions in `active`, which can change between calls without a reload.

    Of two with the same target, the later one is the earlier one's `right`. A variant's
    `reference` has the other active misconceptions.
    """

    def __init__(self, assignment: Assignment, misconceptions: Mapping[str, Misconception]) -> None:
        super().__init__(assignment)
        self.active: tuple[str, ...] = ()  # keys of `misconceptions`
        targets: dict[str, dict[str, dict[str, Misconception]]] = {}
        for name, misconception in misconceptions.items():
            location = get_source_location(misconception.variant)
            module, qualname = assignment.resolve_target(misconception.of, location)
            targets.setdefault(module, {}).setdefault(qualname, {})[name] = misconception
        for module, by_qualname in targets.items():
            self._loader.hooks[module] = partial(self._install_dispatchers, module, by_qualname)

    def _install_dispatchers(
        self, name: str, by_qualname: dict[str, dict[str, Misconception]], module: ModuleType
    ) -> None:
        for qualname, misconceptions in by_qualname.items():
            wrap = partial(self._build_dispatcher, misconceptions, module)
            self._replace_function(next(iter(misconceptions.values())), name, qualname, wrap)

    def _build_dispatcher(
        self, misconceptions: dict[str, Misconception], module: ModuleType, function: FunctionType
    ) -> Callable[..., Any]:
        @wraps(function)
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            for name in (active := self.active):
                if name in variants:
                    self.active = tuple(other for other in active if other != name)
                    try:
                        return variants[name](*args, **kwargs)
                    finally:
                        self.active = active
            return function(*args, **kwargs)

        variants: dict[str, Callable[..., Any]] = {
            name: _bind_variant(misconception, function, dispatch, lambda: module)
            for name, misconception in misconceptions.items()
        }
        return dispatch


def _bind_variant(
    misconception: Misconception,
    function: FunctionType,
    right: Callable[..., Any],
    load_reference: Callable[[], ModuleType],
) -> Callable[..., Any]:
    """Return the variant as a function with the parameters of `function`."""
    variant, parameters = misconception.variant, inspect.signature(function).parameters
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    if "reference" in inspect.signature(variant).parameters:
        defaults["reference"] = load_reference()
    # The middle value represents a free constant.
    constants = {name: values[len(values) // 2] for name, values in misconception.constants.items()}
    try:
        inspect.signature(variant).bind(
            function, **dict.fromkeys([*parameters, *defaults]), **constants
        )
    except TypeError as error:
        location = get_source_location(variant)
        raise GraderError(
            f"{location}: it cannot take the arguments of {misconception.of}: {error}."
        ) from None
    defaults |= constants

    @wraps(function)
    def call_variant(*args: Any, **kwargs: Any) -> Any:
        return variant(right, **{**defaults, **dict(zip(parameters, args)), **kwargs})

    return call_variant


def load_variant_module(assignment: Assignment, misconception: Misconception) -> ModuleType:
    """Return a new copy of the main reference module, with `misconception` applied."""
    return Program(assignment, misconception).get_module(assignment.main_module)


def _list_call_edges(namespace: dict[str, Any]) -> Iterator[tuple[set[str], set[str]]]:
    """Yield the names that together reach some code, and the names that the code refers to."""
    for name, value in namespace.items():
        if isinstance(value, FunctionType):
            yield {name}, {value.__name__, *_find_names(value)}
        elif isinstance(value, type) and value.__module__.startswith("course:"):
            yield {name}, {base.__name__ for base in value.__mro__}
            for attribute, member in vars(value).items():
                if attribute.startswith("__") or attribute == "forward":  # called implicitly
                    yield {name}, {attribute}
                function = getattr(member, "__func__", None) or getattr(member, "fget", member)
                if isinstance(function, FunctionType):
                    yield {name, attribute}, _find_names(function)


def _find_names(function: FunctionType) -> set[str]:
    return find_referenced_names(inspect.unwrap(function).__code__)
