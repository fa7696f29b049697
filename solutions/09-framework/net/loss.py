"""The classification loss. Derive its gradient: numerical differentiation scores 0."""

# BEGIN SOLUTION
import cnn

# END SOLUTION
import numpy as np


def softmax_cross_entropy(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Return (loss, dlogits): the mean negative log-likelihood of `labels`, and its gradient.

    logits: (N, K), a score for each of K >= 2 classes, which softmax turns into probabilities
    labels: (N,), integers from 0 to K - 1

    Logits, and their differences, may be in the thousands. The loss must be correct even when the
    true class's probability underflows, so do not clip that probability or add to it.
    """
    # BEGIN SOLUTION
    return cnn.softmax_cross_entropy(logits, labels)
    # END SOLUTION
