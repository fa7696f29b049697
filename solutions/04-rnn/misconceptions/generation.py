"""Mistakes in generating text."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


def generate_with_feedback(
    reference: Any, given: dict[str, Any], feed: Callable[[Array, Array], Array]
) -> list[int]:
    """Return the ids if `feed(last input, y)` produces each input after the prefix."""
    cell = given["W_xh"], given["W_hh"], given["b_h"]
    x = np.eye(len(given["b_y"]))[given["prefix"][-1]]
    h = reference.read(given["prefix"], np.zeros((1, len(given["b_h"]))), *cell)
    ids = []
    for _ in range(given["length"]):
        y = reference.readout(h[0], given["W_hy"], given["b_y"])
        ids.append(int(y.argmax()))
        x = feed(x, y)
        h = reference.rnn_step(x, h, *cell)
    return ids


def encode_argmax(y: Array) -> Array:
    return np.where(np.arange(len(y)) == y.argmax(), 1.0, 0.0)


@misconception(of="generate")
def generate_returns_prefix(right: Any, prefix: list[int], **rest: Any) -> Any:
    """Your list starts with the prefix. Return only the new ids."""
    return prefix + right(prefix=prefix, **rest)


@misconception(of="generate")
def generate_counts_prefix(right: Any, prefix: list[int], length: int, **rest: Any) -> Any:
    """You include the prefix in `length`. `length` is the number of new ids only."""
    return right(prefix=prefix, length=max(length - len(prefix), 0), **rest)


@misconception(of="generate")
def generate_one_too_many(right: Any, length: int, **rest: Any) -> Any:
    """You return one id too many. The prediction after the last character of the prefix is already
    the first new id."""
    return right(length=length + 1, **rest)


@misconception(of="generate")
def generate_one_too_few(right: Any, length: int, **rest: Any) -> Any:
    """You return one id too few. Check where your loop starts and ends."""
    return right(length=max(length - 1, 0), **rest)


@misconception(of="generate")
def generate_at_least_one(right: Any, length: int, **rest: Any) -> Any:
    """You return one id when `length` is 0. `length` includes the first prediction."""
    return right(length=max(length, 1), **rest)


@misconception(of="generate")
def generate_drops_first_id(right: Any, length: int, **rest: Any) -> Any:
    """You use the first prediction as an input, but do not store it. The prediction after the last
    character of the prefix is the first new id."""
    return right(length=length + 1, **rest)[1:]


@misconception(of="generate")
def generate_records_inputs(right: Any, prefix: list[int], length: int, **rest: Any) -> Any:
    """You record each step's input instead of its prediction, so your list starts with the last id
    of the prefix."""
    return [prefix[-1], *right(prefix=prefix, length=length, **rest)][:length]


@misconception(of="generate")
def generate_reads_last_of_prefix(right: Any, prefix: list[int], **rest: Any) -> Any:
    """Your text depends on only the last character of the prefix. Process all its characters in
    order, and pass the hidden state from step to step."""
    return right(prefix=prefix[-1:], **rest)


@misconception(of="generate")
def generate_reads_first_of_prefix(right: Any, prefix: list[int], **rest: Any) -> Any:
    """You read only the first character of the prefix. Read all of them before you predict."""
    return right(prefix=prefix[:1], **rest)


@misconception(of="generate")
def generate_rereads_last_of_prefix(right: Any, prefix: list[int], **rest: Any) -> Any:
    """You read the last character of the prefix twice. Once the prefix has been read, the state
    already predicts the first new id."""
    return right(prefix=prefix + prefix[-1:], **rest)


@misconception(of="generate")
def generate_skips_last_of_prefix(right: Any, prefix: list[int], **rest: Any) -> Any:
    """You never read the last character of the prefix. The first prediction comes after it."""
    return right(prefix=prefix[:-1], **rest)


@misconception(of="generate")
def generate_repeats_one_id(right: Any, length: int, **rest: Any) -> Any:
    """You predict from the same hidden state every time. Use each new id as the input of another
    step before the next prediction."""
    return right(length=1, **rest) * length


@misconception(of="generate")
def generate_state_frozen(right: Any, prefix: list[int], length: int, **rest: Any) -> Any:
    """After the prefix, all your steps start from the same hidden state. Update the hidden state at
    every step."""
    ids: list[int] = []
    for _ in range(length):
        ids += right(prefix=prefix + ids[-1:], length=1, **rest)
    return ids


@misconception(of="generate")
def generate_repeats_input(right: Any, reference: Any, **given: Any) -> Any:
    """You use the last character of the prefix as the input of every step. Each predicted id is the
    next input."""
    return generate_with_feedback(reference, given, lambda x, y: x)


@misconception(of="generate")
def generate_feeds_zeros(right: Any, reference: Any, **given: Any) -> Any:
    """After the prefix, your input is all zeros. The next input is the one-hot vector of the
    predicted id."""
    return generate_with_feedback(reference, given, lambda x, y: 0 * x)


@misconception(of="generate")
def generate_feeds_scores(right: Any, reference: Any, **given: Any) -> Any:
    """You use the whole output vector as the next input. Choose one character, and use its one-hot
    vector."""
    return generate_with_feedback(reference, given, lambda x, y: y)


@misconception(of="generate")
def generate_feeds_probabilities(right: Any, reference: Any, **given: Any) -> Any:
    """You use the whole output vector as the next input. Choose one character, and use its one-hot
    vector."""
    return generate_with_feedback(reference, given, lambda x, y: np.exp(y) / np.exp(y).sum())


@misconception(of="generate")
def generate_keeps_old_ones(right: Any, reference: Any, **given: Any) -> Any:
    """You reuse the input vector without resetting it to zeros, so it contains several ones. A
    one-hot vector has a single 1, for the current character."""
    return generate_with_feedback(reference, given, lambda x, y: np.maximum(x, encode_argmax(y)))


@misconception(of="generate")
def generate_never_clears_input(right: Any, reference: Any, **given: Any) -> Any:
    """You reuse the input vector without resetting it to zeros, so it contains several ones. A
    one-hot vector has a single 1, for the current character."""
    text, x, h = list(given["prefix"]), np.zeros(len(given["b_y"])), np.zeros(len(given["b_h"]))
    for t in range(len(text) + given["length"] - 1):
        x[text[t]] = 1
        h = reference.rnn_step(x, h, given["W_xh"], given["W_hh"], given["b_h"])
        if t == len(text) - 1:
            text.append(reference.predict(h, given["W_hy"], given["b_y"]))
    return text[len(given["prefix"]) :]


@misconception(of="predict")
def generate_picks_smallest(right: Any, h: Array, W_hy: Array, b_y: Array) -> Any:
    """You choose the character with the smallest logit. The most likely character has the
    largest."""
    return right(h, -W_hy, -b_y)


@misconception(of="predict")
def generate_picks_hidden_unit(right: Any, h: Array, **_: Array) -> Any:
    """You take the argmax of the hidden state. Take the argmax of the logits y, which the output
    layer computes from it."""
    return int(h.argmax())
