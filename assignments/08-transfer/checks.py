"""The cases on which transfer.py is graded. Those on models are arguments for drivers.py."""

from typing import Any

import numpy as np

from grader import Draw, Limits, exercise

# An optimiser imports torch._dynamo when it is first made.
limits = Limits(packages=("torch", "numpy", "torch._dynamo"), megabytes=2048)
Case = dict[str, Any]


def draw_architecture(draw: Draw) -> Case:
    words = [word for word in ("norm2d", "dense", "norm1d", "nested") if draw.choice(False, True)]
    return {"layers": " ".join(["conv", *words]), "width": draw.integer(1, 3)}


@exercise(points=15, returns=("report",))
def replace_head(draw: Draw, reference: Any) -> Case:
    old = draw.integer(2, 5)
    return draw_architecture(draw) | {
        "old_classes": old,
        "frozen": draw.choice(False, True),
        "classes": draw.choice(old + 1, old, old - 1, 12),
    }


replace_head.condition(
    "the number of classes changes", lambda **c: c["classes"] != c["old_classes"]
)
replace_head.condition(
    "the number of classes does not change", lambda **c: c["classes"] == c["old_classes"]
)
replace_head.condition("the features end in a dense layer", lambda layers, **_: "dense" in layers)
replace_head.condition(
    "the features have no dense layer", lambda layers, **_: "dense" not in layers
)


@exercise(
    points=24,
    returns=("weights_report", "statistics_report", "head_update"),
    drills=("weights_report", "statistics_report"),  # an update depends on the model's weights
    tolerance=1e-4,
)
def freeze_features(draw: Draw, reference: Any) -> Case:
    return draw_architecture(draw) | {"x": draw.array(draw.integer(2, 4), 1, 2, 2)}


freeze_features.condition("there is a BatchNorm1d", lambda layers, **_: "norm1d" in layers)
freeze_features.condition("there is a BatchNorm2d", lambda layers, **_: "norm2d" in layers)


@exercise(points=16, returns=("feature_rates", "head_rates"))
def fine_tuning_groups(draw: Draw, reference: Any) -> Case:
    return draw_architecture(draw) | {
        "frozen": draw.choice(False, True),
        "lr": draw.choice(0.5, 0.2, 0.04, 0.003),
        "factor": draw.choice(None, 0.25, 0.01),
    }


fine_tuning_groups.condition("factor is not 0.1", lambda factor, **_: factor is not None)


@exercise(
    points=21, returns=("losses", "head_update", "features_update"), drills=(), tolerance=1e-4
)
def train_step(draw: Draw, reference: Any) -> Case:
    steps, batch, classes = draw.integer(1, 3), draw.integer(2, 4), draw.integer(2, 4)
    return draw_architecture(draw) | {
        "classes": classes,
        "frozen": draw.choice(False, False, True),
        "momentum": draw.choice(0.0, 0.5),
        "x": draw.array(steps, batch, 1, 2, 2),
        "labels": draw.rng.integers(0, classes, (steps, batch)),
    }


# So wide that the gradient is large, which exposes clipping.
train_step.example(
    layers="conv",
    width=150,
    classes=3,
    frozen=False,
    momentum=0.0,
    x=np.full((1, 2, 1, 2, 2), 3.0),
    labels=np.array([[0, 1]]),
)
train_step.condition("there is more than one step", lambda x, **_: len(x) > 1)
train_step.condition("the optimiser has momentum", lambda momentum, **_: momentum > 0)
train_step.condition("there are more than two classes", lambda classes, **_: classes > 2)

for model_exercise in (replace_head, freeze_features, fine_tuning_groups, train_step):
    model_exercise.condition("the features have batch norm", lambda layers, **_: "norm" in layers)
    model_exercise.condition(
        "the features' layers are nested", lambda layers, **_: "nested" in layers
    )
for model_exercise in (replace_head, fine_tuning_groups, train_step):
    model_exercise.condition("the features are frozen before the call", lambda frozen, **_: frozen)
    model_exercise.condition(
        "the features are trainable before the call", lambda frozen, **_: not frozen
    )


def draw_floor(draw: Draw) -> float:
    base = draw.choice(2, 0, 1, 3, 5, 8)
    return base * (1.0 if draw.by_hand else int(draw.rng.integers(4, 13)) / 8)


def draw_exponent(draw: Draw) -> float:
    base = draw.choice(1.0, 0.5, 0.5, 0.25, 0.35, 0.75, 1.25)
    return base if draw.by_hand else round(base + draw.rng.uniform(-0.1, 0.1), 3)


@exercise(points=6, returns=("error",))
def forecast_error(draw: Draw, reference: Any) -> Case:
    floor = draw_floor(draw)
    return {
        "error": floor + 4 * draw.integer(1, 8),
        "floor": floor,
        "b": draw_exponent(draw),
        "growth": draw.choice(4.0, 2.0, 16.0, 100.0, 0.25),
    }


forecast_error.example(error=12.0, floor=4.0, b=0.5, growth=16.0)
forecast_error.condition("the floor is not 0", lambda floor, **_: floor > 0)
forecast_error.condition("b is not 1", lambda b, **_: b != 1)
forecast_error.condition("the training set shrinks", lambda growth, **_: growth < 1)


@exercise(points=18, returns=("floor", "a", "b"), tolerance=1e-2)
def fit_power_law(draw: Draw, reference: Any) -> Case:
    count = draw.integer(4, 8)
    ratios = (
        np.full(count, 2) if draw.choice(True, False, False) else draw.rng.integers(2, 5, count)
    )
    sizes = draw.choice(10.0, 25.0, 100.0) * ratios.cumprod() / ratios[0]
    floor, b = draw_floor(draw), draw_exponent(draw)
    first = floor + 8 * draw.integer(2, 8)
    errors = [reference.forecast_error(first, floor, b, size / sizes[0]) for size in sizes]
    return {"sizes": sizes, "errors": np.array(errors)}


fit_power_law.example(sizes=np.array([100.0, 400, 1600, 6400]), errors=np.array([36.0, 20, 12, 8]))
fit_power_law.condition(
    "the sizes do not grow by a constant factor",
    lambda sizes, **_: np.ptp(sizes[1:] / sizes[:-1]) > 0,
)
fit_power_law.condition("there are more than four sizes", lambda sizes, **_: len(sizes) > 4)
fit_power_law.condition(
    "the last two errors are almost equal", lambda errors, **_: errors[-1] > 0.95 * errors[-2]
)
for text, is_flat in ("the floor is 0", True), ("the floor is not 0", False):
    fit_power_law.condition(
        text,
        lambda sizes, errors, is_flat=is_flat: (
            is_flat == (np.ptp(np.diff(np.log(errors)) / np.diff(np.log(sizes))) < 1e-9)
        ),
    )


@fit_power_law.law
def check_fit_at_endpoints(m: Any, sizes: Any, errors: Any) -> bool:
    """The fitted curve gives the first error, and your forecast_error predicts the last error from
    it."""
    floor, a, b = m.fit_power_law(sizes, errors)
    last = m.forecast_error(float(errors[0]), floor, b, float(sizes[-1] / sizes[0]))
    return np.allclose([floor + a * sizes[0] ** -b, last], errors[[0, -1]], rtol=1e-2)
