"""Forecasting and fitting a learning curve."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="forecast_error")
def forecast_scales_floor(right: Any, floor: float, **rest: Any) -> Any:
    """You also scale the floor (the irreducible error). More data reduces only the error above the
    floor."""
    return right(floor=0, **rest)


@misconception(of="forecast_error")
def forecast_ignores_exponent(right: Any, b: float, **rest: Any) -> Any:
    """You divide by the data's growth factor directly. Raise that factor to the exponent first."""
    return right(b=1, **rest)


@misconception(of="forecast_error")
def forecast_without_floor(right: Any, floor: float, **rest: Any) -> Any:
    """That is only the error above the floor (the irreducible error). Add the floor to it."""
    return right(floor=floor, **rest) - floor


def fit_log_log_line(sizes: Any, errors: Any, floor: float) -> Any:
    slope, intercept = np.polyfit(np.log(sizes), np.log(errors - floor), 1)
    return floor, np.exp(intercept), -slope


@misconception(of="fit_power_law")
def fit_without_floor(right: Any, sizes: Any, errors: Any) -> Any:
    """You assume that the floor (the irreducible error) is 0. More data reduces only the error
    above the floor, and only that part is a straight line on log-log axes."""
    return fit_log_log_line(sizes, errors, 0.0)


@misconception(of="fit_power_law")
def fit_floor_is_last_error(right: Any, sizes: Any, errors: Any) -> Any:
    """You use the last measured error as the floor (the irreducible error). The error is still
    decreasing at that point."""
    return fit_log_log_line(sizes[:-1], errors[:-1], errors[-1])


@misconception(of="fit_power_law")
def fit_returns_log_of_scale(right: Any, **curve: Any) -> Any:
    """You return the line's intercept as a. On log-log axes, that is the logarithm of a."""
    floor, a, b = right(**curve)
    return floor, np.log(a), b
