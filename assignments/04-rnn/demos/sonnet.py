"""Train your RNN to predict a poem's next character, and let it write: `python demos/sonnet.py`."""

from typing import Any

import numpy as np
from picture import Picture
from workbench import WORK_DIRECTORY, Adam, load_checked_functions, track_training

# William Shakespeare, Sonnet 18 (1609), in the public domain.
TEXT = """\
Shall I compare thee to a summer's day?
Thou art more lovely and more temperate:
Rough winds do shake the darling buds of May,
And summer's lease hath all too short a date;
Sometime too hot the eye of heaven shines,
And often is his gold complexion dimm'd;
And every fair from fair sometime declines,
By chance or nature's changing course untrimm'd;
But thy eternal summer shall not fade,
Nor lose possession of that fair thou ow'st;
Nor shall Death brag thou wander'st in his shade,
When in eternal lines to time thou grow'st:
So long as men can breathe or eyes can see,
So long lives this, and this gives life to thee.
"""
ALPHABET = sorted(set(TEXT))
IDS, ONE_HOT = np.array([ALPHABET.index(letter) for letter in TEXT]), np.eye(len(ALPHABET))
UNITS, SEQUENCE_LENGTH, BATCH_SIZE, LEARNING_RATE = 64, 25, 8, 0.01
STEPS, SECONDS = 800, 25
PREFIX, LENGTH = IDS[:7].tolist(), 160


def softmax(y: Any) -> Any:
    exponentials = np.exp(y - np.max(y, axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def compute_loss_and_gradients(
    rnn: Any, weights: list[Any], starts: Any
) -> tuple[float, list[Any]]:
    ids = IDS[(np.arange(SEQUENCE_LENGTH + 1)[:, None] + starts) % len(IDS)]
    x, targets, h0 = ONE_HOT[ids[:-1]], ONE_HOT[ids[1:]], np.zeros((len(starts), UNITS))
    y, h = map(np.asarray, rnn.rnn_forward(x, h0, *weights))
    p, (W_xh, W_hh, _, W_hy, _) = softmax(y), weights
    _, _, *gradients = rnn.bptt((p - targets) / ids[1:].size, x, h0, h, W_xh, W_hh, W_hy)
    return -np.log(p[targets == 1]).mean(), rnn.clip_gradients([*map(np.asarray, gradients)], 1.0)


def sample_ids(rnn: Any, weights: list[Any], rng: np.random.Generator) -> list[int]:
    """Gumbel noise in b_y makes the greedy choice a random one, with softmax's probabilities."""
    ids, (*others, b_y) = [*PREFIX], weights
    for _ in range(LENGTH):
        ids += rnn.generate(ids[-SEQUENCE_LENGTH:], 1, *others, b_y + rng.gumbel(size=len(b_y)))
    return ids[len(PREFIX) :]


def decode_ids(ids: list[int]) -> str:
    lines = "".join(ALPHABET[i] for i in [*PREFIX, *ids]).split("\n")
    return "\n".join(line[:80] for line in lines[:4])


def main() -> None:
    (rnn,) = load_checked_functions(rnn="rnn_step rnn_forward bptt clip_gradients generate")
    rng, V = np.random.default_rng(0), len(ALPHABET)
    W_xh, W_hh, W_hy = (rng.normal(0, 0.1, s) for s in [(UNITS, V), (UNITS, UNITS), (V, UNITS)])
    weights = [W_xh, W_hh, np.zeros(UNITS), W_hy, np.zeros(V)]
    optimiser, losses, samples = Adam(weights), [], {}
    for step, fraction_done in enumerate(track_training(STEPS, SECONDS)):
        if step in (0, 40):
            samples[f"Sampled after {step} steps"] = sample_ids(rnn, weights, rng)
        loss, gradients = compute_loss_and_gradients(
            rnn, weights, rng.integers(len(IDS), size=BATCH_SIZE)
        )
        optimiser.step(gradients, LEARNING_RATE * (1 - fraction_done))
        losses.append(loss)
    samples[f"Sampled after {len(losses)} steps"] = sample_ids(rnn, weights, rng)
    samples["Your generate, which is greedy"] = rnn.generate(PREFIX, LENGTH, *weights)

    picture = Picture("Your RNN learns a sonnet")
    picture.add_line(
        f"Shakespeare's Sonnet 18 has only {len(TEXT)} characters, so it memorises them."
    )
    for heading, ids in samples.items():
        print(f"\n{heading}:\n{decode_ids(ids)}")
        picture.add_heading(heading)
        picture.add_quote(decode_ids(ids))
    picture.add_heading("Cross-entropy for each character")
    picture.add_chart({"loss": losses}, "step")
    print()
    picture.save(WORK_DIRECTORY / "sonnet.svg")


if __name__ == "__main__":
    main()
