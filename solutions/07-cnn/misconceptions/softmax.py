"""Softmax and cross-entropy."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="softmax_cross_entropy")
def softmax_not_shifted(right: Any, logits: Any, labels: Any, reference: Any) -> Any:
    """You exponentiate the logits directly, so large logits overflow and very negative ones
    underflow to 0. Subtract each sample's largest logit first. That does not change the softmax."""
    return compute_loss_from_exponentials(reference, np.exp(logits), labels)


@misconception(of="softmax_cross_entropy")
def softmax_shifted_by_batch(right: Any, logits: Any, labels: Any, reference: Any) -> Any:
    """You subtract the largest logit of the whole batch. For a sample with much smaller logits, all
    the exponentials underflow to 0. Subtract each sample's own maximum."""
    return compute_loss_from_exponentials(reference, np.exp(logits - logits.max()), labels)


@misconception(of="shifted")
def log_softmax_shifted_by_batch(right: Any, logits: Any) -> Any:
    """You subtract the largest logit of the whole batch. For a sample with much smaller logits, all
    the exponentials underflow to 0. Subtract each sample's own maximum."""
    return logits - logits.max()


def compute_loss_from_exponentials(reference: Any, exponentials: Any, labels: Any) -> Any:
    p = exponentials / exponentials.sum(axis=1, keepdims=True)
    return reference.cross_entropy(np.log(p), labels), reference.logit_gradient(p, labels)


@misconception(of="log_softmax")
def softmax_over_batch(right: Any, logits: Any) -> Any:
    """You normalise over the samples. Each sample's probabilities sum to 1 over the classes."""
    return right(logits.T).T


@misconception(of="log_softmax")
def sigmoid_for_softmax(right: Any, logits: Any) -> Any:
    """You apply a sigmoid to each logit separately. Softmax normalises over all the classes."""
    return -np.logaddexp(0, -logits)


@misconception(of="cross_entropy")
def log_of_underflow(right: Any, log_p: Any, labels: Any) -> Any:
    """You take the logarithm of a probability that has underflowed to 0. Compute the
    log-probability directly from the shifted logits (log-softmax)."""
    return right(np.log(np.exp(log_p)), labels)


@misconception(of="cross_entropy", constants={"epsilon": [10.0**n for n in range(-20, -3)]})
def probability_padded(right: Any, log_p: Any, labels: Any, epsilon: float) -> Any:
    """You add a small constant to the probability, or clip it. That limits the loss of a confident
    wrong prediction. Compute the log-probability directly from the shifted logits (log-softmax)."""
    return right(np.log(np.exp(log_p) + epsilon), labels)


@misconception(of="cross_entropy")
def loss_without_minus(right: Any, **rest: Any) -> Any:
    """You omit the minus sign. The loss is the negative log-likelihood, so it is never negative."""
    return -right(**rest)


@misconception(of="cross_entropy")
def loss_of_likeliest_class(right: Any, log_p: Any, labels: Any) -> Any:
    """You use the probability of the predicted class. The loss uses the probability of the true
    class."""
    return right(log_p, log_p.argmax(axis=1))


@misconception(of="cross_entropy")
def loss_of_whole_columns(right: Any, log_p: Any, labels: Any) -> Any:
    """You select every label's column for all the samples. Each row has one true class, so index
    the rows and the columns together."""
    return -log_p[:, labels].mean()


@misconception(of="cross_entropy")
def loss_summed(right: Any, log_p: Any, labels: Any) -> Any:
    """You sum the samples' losses. Take their mean, so that the loss does not grow with the batch
    size."""
    return right(log_p, labels) * len(labels)


@misconception(of="logit_gradient")
def dlogits_not_averaged(right: Any, p: Any, labels: Any) -> Any:
    """Your gradient is that of the summed loss. The loss is a mean, so its gradient also has the
    factor 1/N."""
    return right(p, labels) * len(labels)


@misconception(of="logit_gradient")
def dlogits_whole_columns(right: Any, p: Any, labels: Any) -> Any:
    """You subtract 1 from every label's column in all the samples. Each row has one true class, so
    index the rows and the columns together."""
    return (p - np.isin(range(p.shape[1]), labels)) / len(labels)
