"""Spending slip days and dropping assignments so that one student's total is highest.

With unequal weights the lowest score is not always the one to drop, and a slip day is wasted on a
dropped assignment, so both are chosen together. Integers keep every comparison exact.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

PRECISION = 10**12
Choices = tuple[int | None, ...]  # for each item: the slip days spent on it, or None if dropped


class Item(NamedTuple):
    weight: float  # above 0
    fractions: Sequence[float]  # of the maximum score, after 0, 1, 2... slip days


class Category(NamedTuple):
    weight: float  # the sum of its assignments' weights, dropped and excused ones included
    items: Sequence[Item]  # at least one
    drop_count: int


class Allocation(NamedTuple):
    total: float  # from 0 to 1, or more with a bonus
    choices: list[Choices]  # for each category


class ScaledItem(NamedTuple):
    weight: int
    options: list[tuple[int, int]]  # (slip days, fraction), where the fraction rises


def allocate_slip_days(categories: Sequence[Category], budget: int) -> Allocation:
    """Return the allocation with the highest total, and among those one with the fewest days."""
    best: dict[int, tuple[Fraction, list[Choices]]] = {0: (Fraction(), [])}  # by days spent
    for category in categories:
        previous, best, weight = best, {}, _scale(category.weight)
        for days, mean, choices in _list_category_optima(category, budget):
            for spent, (value, earlier_choices) in previous.items():
                total_days, value = spent + days, value + weight * mean
                if total_days <= budget and (total_days not in best or value > best[total_days][0]):
                    best[total_days] = value, [*earlier_choices, choices]
    value, all_choices = best[max(best, key=lambda days: (best[days][0], -days))]
    total_weight = sum(_scale(category.weight) for category in categories)
    return Allocation(float(value / total_weight / PRECISION), all_choices)


def _list_category_optima(
    category: Category, budget: int
) -> Iterable[tuple[int, Fraction, Choices]]:
    """Yield (days, weighted mean, choices) for each number of days that raises the best mean."""
    items = [_scale_item(item) for item in category.items]
    drop_count = min(category.drop_count, len(items) - 1)
    mean = Fraction(-1)
    for days in range(min(budget, sum(item.options[-1][0] for item in items)) + 1):
        # Dinkelbach's method: `mean` is optimal once no choice has a positive surplus over it.
        best = None
        while True:
            choices = _maximize_surplus(items, drop_count, days, mean)
            if (new_mean := _compute_mean(items, choices)) <= mean:
                break
            mean, best = new_mean, choices
        if best:
            yield days, mean, best


def _maximize_surplus(
    items: Sequence[ScaledItem], drop_count: int, budget: int, mean: Fraction
) -> Choices:
    """Maximise the sum of weight * (fraction - mean) over the kept items, as a knapsack problem."""
    states: dict[tuple[int, int], tuple[int, Choices]] = {(0, 0): (0, ())}  # by (drops, days)
    numerator, denominator = mean.as_integer_ratio()
    for weight, options in items:
        previous, states = states, {}
        steps = [(0, days, weight * (f * denominator - numerator)) for days, f in options]
        for (drops, spent), (surplus, choices) in previous.items():
            for drop, days, gain in (*steps, (1, 0, 0)):
                if drops + drop <= drop_count and spent + days <= budget:
                    state = (drops + drop, spent + days)
                    if state not in states or surplus + gain > states[state][0]:
                        states[state] = surplus + gain, (*choices, None if drop else days)
    complete = (value for (drops, _), value in states.items() if drops == drop_count)
    return max(complete, key=lambda value: value[0])[1]


def _compute_mean(items: Sequence[ScaledItem], choices: Choices) -> Fraction:
    kept = [
        (i.weight, dict(i.options)[days]) for i, days in zip(items, choices) if days is not None
    ]
    return Fraction(sum(weight * f for weight, f in kept), sum(weight for weight, _ in kept))


def _scale_item(item: Item) -> ScaledItem:
    options: list[tuple[int, int]] = []
    for days, fraction in enumerate(round(value * PRECISION) for value in item.fractions):
        if not options or fraction > options[-1][1]:
            options.append((days, fraction))
    return ScaledItem(_scale(item.weight), options)


def _scale(weight: float) -> int:
    return max(1, round(weight * PRECISION))
