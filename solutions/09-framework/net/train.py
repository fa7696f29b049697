"""Train a classifier with your framework. Import its modules relatively: `from . import optim`."""

import numpy as np

# BEGIN SOLUTION
from .layers import BatchNorm2d, Conv2d, Dense, Dropout, ReLU
from .loss import softmax_cross_entropy
from .optim import Adam
from .sequential import Sequential

FILTER_COUNT, EPOCH_COUNT, BATCH_SIZE, LEARNING_RATE = 24, 10, 48, 0.02
# END SOLUTION


def classify_digits(
    train_images: np.ndarray, train_labels: np.ndarray, test_images: np.ndarray
) -> np.ndarray:
    """Train a model of your choice, and return the predicted digit of each test image.

    train_images: (1297, 1, 8, 8), with values from 0 to 16
    train_labels: (1297,), integers from 0 to 9
    test_images:  (500, 1, 8, 8), other images from the same distribution

    Return integers, (500,). An accuracy of 93% earns all the points, 85% earns 60% of them, and
    70% earns 30%. The timeout is 60 seconds. Seed your generator, so that the result is repeatable.
    """
    # BEGIN SOLUTION
    rng = np.random.default_rng(0)
    zeros = np.zeros(FILTER_COUNT)
    model = Sequential(
        Conv2d(rng.normal(0, 0.25, (FILTER_COUNT, 1, 4, 4)), zeros, (2, 2), (1, 1)),
        BatchNorm2d(np.ones(FILTER_COUNT), zeros),
        ReLU(),
        Dropout(0.1, rng),
        Dense(rng.normal(0, 0.02, (10, FILTER_COUNT * 4 * 4)), np.zeros(10)),
    )
    optimizer, image_count = Adam(model.get_parameters()), len(train_images)
    for epoch in range(EPOCH_COUNT):
        optimizer.lr = LEARNING_RATE * (1 - epoch / EPOCH_COUNT)
        for batch in np.array_split(rng.permutation(image_count), image_count // BATCH_SIZE):
            logits = model.forward(train_images[batch] / 16)
            optimizer.zero_grad()
            model.backward(softmax_cross_entropy(logits, train_labels[batch])[1])
            optimizer.step()
    model.set_training(False)
    predictions: np.ndarray = model.forward(test_images / 16).argmax(axis=1)
    return predictions
    # END SOLUTION
