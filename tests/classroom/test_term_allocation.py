import random
from itertools import product

import pytest

from grader.classroom.term.allocation import Category, Item, allocate_slip_days


def evaluate_choices(categories, all_choices):
    """Return the total and the days spent."""
    total = days = 0
    for category, choices in zip(categories, all_choices, strict=True):
        kept = [(item, d) for item, d in zip(category.items, choices, strict=True) if d is not None]
        assert len(kept) == max(1, len(choices) - category.drop_count)
        mean = sum(i.weight * i.fractions[d] for i, d in kept) / sum(i.weight for i, _ in kept)
        total, days = total + category.weight * mean, days + sum(d for _, d in kept)
    return total / sum(category.weight for category in categories), days


def list_all_choices(category):
    drop_count = min(category.drop_count, len(category.items) - 1)
    options = ([None, *range(len(item.fractions))] for item in category.items)
    return [choices for choices in product(*options) if choices.count(None) == drop_count]


def generate_category(rng, max_size):
    items = [
        Item(rng.choice([1, 2.5, 10, 40]), sorted(rng.choices(range(9), k=rng.randint(1, 4))))
        for _ in range(rng.randint(1, max_size))
    ]
    items = [Item(weight, [score / 8 for score in scores]) for weight, scores in items]
    return Category(rng.choice([5, 20, 33]), items, rng.randint(0, 2))


def test_the_allocation_equals_brute_force():
    rng = random.Random(0)
    for _ in range(400):
        categories = [generate_category(rng, n) for n in rng.choice([[5], [3, 3], [2, 2, 2]])]
        budget = rng.randint(0, 5)
        outcomes = [
            evaluate_choices(categories, choices)
            for choices in product(*map(list_all_choices, categories))
        ]
        best = max(total for total, days in outcomes if days <= budget)
        fewest_days = min(days for total, days in outcomes if total > best - 1e-9)
        allocation = allocate_slip_days(categories, budget)
        assert allocation.total == pytest.approx(best)
        assert evaluate_choices(categories, allocation.choices) == (
            pytest.approx(best),
            fewest_days,
        )


def test_a_heavier_assignment_is_dropped_before_the_lowest():
    items = [Item(1, [0.2]), Item(10, [0.3]), Item(10, [1.0])]
    assert allocate_slip_days([Category(21, items, 1)], 0).choices == [(0, None, 0)]
