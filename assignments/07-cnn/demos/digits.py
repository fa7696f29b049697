"""Train your CNN on real handwritten digits: `python demos/digits.py`. See CREDITS.md."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from picture import Picture
from workbench import WORK_DIRECTORY, Adam, load_checked_functions, track_training

FILTERS, BATCH_SIZE, LEARNING_RATE = 8, 16, 0.03
STEPS, SECONDS = 500, 25
CONV = "conv2d_forward conv2d_backward max_pool2d_forward max_pool2d_backward"
CNN = (
    "relu_forward relu_backward dense_forward dense_backward softmax_cross_entropy "
    "cnn_forward cnn_loss"
)


def generate_batches(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(count), count // BATCH_SIZE)


def train_model(
    cnn: Any, x: Any, labels: Any, rng: np.random.Generator
) -> tuple[list[Any], list[float]]:
    """Return the weights, and each step's loss."""
    weights = [
        rng.normal(0, 0.5, (FILTERS, 1, 3, 3)),
        np.zeros(FILTERS),
        rng.normal(0, 0.02, (10, FILTERS * 4 * 4)),
        np.zeros(10),
    ]
    optimiser, losses = Adam(weights), []
    for fraction_done, batch in zip(track_training(STEPS, SECONDS), generate_batches(len(x), rng)):
        loss, *gradients = cnn.cnn_loss(x[batch], labels[batch], *weights)
        optimiser.step(gradients, LEARNING_RATE * (1 - fraction_done))
        losses.append(loss)
    return weights, losses


def main() -> None:
    *_, cnn = load_checked_functions(
        **({"conv": CONV} if (WORK_DIRECTORY / "conv.py").is_file() else {}), cnn=CNN
    )
    rng = np.random.default_rng(0)
    table = rng.permutation(np.loadtxt(Path(__file__).with_name("digits.csv.gz"), delimiter=","))
    images, labels = table[:, :64].reshape(-1, 8, 8), table[:, 64].astype(int)
    test_count = len(table) // 5
    x = (images[:, None] - images[test_count:].mean()) / 16

    weights, losses = train_model(cnn, x[test_count:], labels[test_count:], rng)
    maps, logits = cnn.cnn_forward(x[:test_count], *weights)
    predictions = np.argmax(logits, axis=1)
    misclassified = np.flatnonzero(predictions != labels[:test_count])
    summary = (
        f"After {len(losses)} steps, it classifies {1 - len(misclassified) / test_count:.1%} of "
        f"{test_count} held-out digits correctly."
    )
    print(summary)

    picture = Picture("Your CNN on handwritten digits")
    picture.add_line(summary)
    picture.add_heading(
        "The filters that it learned (red is negative), and each one's feature maps"
    )
    picture.add_images([None, *weights[0][:, 0]])
    for digit in 0, 3, 4, 7:
        example = int(np.argmax(labels == digit))
        picture.add_images([images[example], *maps[example]])
    if len(shown := misclassified[:9]):
        picture.add_heading("Held-out digits that it gets wrong")
        picture.add_images(
            [*images[shown]], [f"{labels[i]} read as {predictions[i]}" for i in shown]
        )
    picture.add_heading("Training loss, averaged over 10 steps")
    picture.add_chart({"loss": np.convolve(losses, np.ones(10) / 10, "valid")}, "step")
    picture.add_line("Digits: E. Alpaydin and C. Kaynak (1998), UCI repository, CC BY 4.0", size=11)
    picture.save(WORK_DIRECTORY / "digits.svg")


if __name__ == "__main__":
    main()
