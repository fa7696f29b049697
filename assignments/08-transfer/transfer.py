"""Adapting a trained PyTorch model to a new task, and predicting the error with more data.

You may import PyTorch, NumPy and the standard library, and add functions of your own.

A `model` is a float32 module on the CPU, with two parts. It computes `head(features(x))`:

    model.features   images (N, 1, 2, 2) -> (N, D). It may contain convolutions, dense layers and
                     BatchNorm1d or BatchNorm2d layers, nested to any depth. It has no dropout.
    model.head       an nn.Linear from D features to a logit for each class

Only the effect is graded: which weights change, and their new values. drivers.py builds the models
and shows how each effect is measured.
"""

from typing import Any

import numpy as np
import torch
from torch import nn


def replace_head(model: nn.Module, classes: int) -> nn.Module:
    """Give the model a new, trainable head for `classes` classes: one dense layer, with a bias.

    Use any initialisation, but always create a new layer, even if the number of classes is the
    same. Do not change the features' weights, running statistics or `requires_grad`.

    Return the model, changed in place, or a changed copy.
    """
    raise NotImplementedError


def freeze_features(model: nn.Module) -> nn.Module:
    """Prepare a model that is in training mode for feature extraction.

    Afterwards, a training step with an optimiser over all the model's parameters changes the head
    and nothing else: no weight of the features, and none of their batch-norm statistics. The
    features must give the same outputs as in evaluation mode. `model.train()` is not called
    afterwards.

    Return the model, changed in place, or a changed copy.
    """
    raise NotImplementedError


def fine_tuning_groups(model: nn.Module, lr: float, factor: float = 0.1) -> list[dict[str, Any]]:
    """Set the learning rates for fine-tuning: `lr` for the head, `lr * factor` for the features.

    The features may be frozen. Make all their parameters trainable, in place.

    Return parameter groups for a torch.optim optimiser: a list of dicts, each with its "params"
    and its own "lr". Any grouping that gives every parameter its learning rate is accepted.
    """
    raise NotImplementedError


def train_step(
    model: nn.Module, optimiser: torch.optim.Optimizer, x: torch.Tensor, labels: torch.Tensor
) -> float:
    """Take one step of `optimiser` on the mean softmax cross-entropy of one batch.

    x contains N images, and labels contains their N classes, as integers. Run the model once. This
    function is called once per batch, and each step must use only its own batch's gradients.

    Each layer is already in the correct mode (training or evaluation), and frozen features must
    stay frozen.

    Return the batch's loss before the update, as a number.
    """
    raise NotImplementedError


def forecast_error(error: float, floor: float, b: float, growth: float) -> float:
    """The test error after the training set is multiplied by `growth`, which may be below 1.

    With n examples the error is floor + a * n**-b, for some a and b > 0. The current error is
    `error`.
    """
    raise NotImplementedError


def fit_power_law(sizes: np.ndarray, errors: np.ndarray) -> tuple[float, float, float]:
    """Find the curve errors = floor + a * sizes**-b, on which the measurements lie exactly.

    sizes:  4 to 8 increasing numbers of training examples, as floats, not always evenly spaced
    errors: the test error at each size, in percent

    The floor is 0 or more, a is positive, and b is between 0.1 and 1.5.

    Return (floor, a, b), each to within 1%, or a floor of 0 to within 0.01. Any method is accepted.
    """
    raise NotImplementedError
