import numpy as np


def softmax_cross_entropy(logits, labels):
    log_p = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    one_hot = labels[:, None] == np.arange(logits.shape[1])
    return -log_p[one_hot].mean(), (np.exp(log_p) - one_hot) / len(labels)
