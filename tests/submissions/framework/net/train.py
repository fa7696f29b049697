import numpy as np

from . import layers, loss, optim, sequential


def classify_digits(train_images, train_labels, test_images):
    rng = np.random.default_rng(1)
    model = sequential.Sequential(
        layers.Dense(rng.normal(0, 0.15, (96, 64)), np.zeros(96)),
        layers.ReLU(),
        layers.Dense(rng.normal(0, 0.1, (10, 96)), np.zeros(10)),
    )
    optimizer = optim.SGD(model.get_parameters(), 0.05, 0.9, 1e-4)
    for _ in range(800):
        batch = rng.integers(0, len(train_images), 64)
        logits = model.forward(train_images[batch] / 16)
        optimizer.zero_grad()
        model.backward(loss.softmax_cross_entropy(logits, train_labels[batch])[1])
        optimizer.step()
    return model.forward(test_images / 16).argmax(1)
