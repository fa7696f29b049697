"""How transfer.py is graded: each driver builds a model, calls your function and measures it.

`grader check` shows a failure as a call to one of these, which you can paste to try it yourself.
Editing this copy changes no score.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

Function = Callable[..., Any]
State = dict[str, np.ndarray]


class Model(nn.Module):
    """A substitute for a pretrained network. `layers` has words from "conv norm2d dense norm1d
    nested".

    Its weights are the same every time. Smooth activations and a large eps keep rounding small.
    """

    def __init__(self, layers: str, width: int, classes: int, frozen: bool = False) -> None:
        super().__init__()
        words = layers.split()
        parts: list[nn.Module] = [nn.Conv2d(1, width, 1)]
        parts += [nn.BatchNorm2d(width, eps=0.1)] if "norm2d" in words else []
        parts += [nn.Tanh(), nn.Flatten()]
        parts += [nn.Linear(4 * width, width + 1)] if "dense" in words else []
        features = width + 1 if "dense" in words else 4 * width
        parts += [nn.BatchNorm1d(features, eps=0.1)] if "norm1d" in words else []
        if "nested" in words:
            parts = [nn.Sequential(*parts[:2]), nn.Sequential(*parts[2:])]
        self.features = nn.Sequential(*parts)
        self.head = nn.Linear(features, classes)
        rng = np.random.default_rng(0)
        for name, tensor in self.state_dict().items():
            if tensor.is_floating_point():
                signs = 1 if "running_var" in name else rng.choice([-1, 1], tensor.shape)
                tensor.copy_(torch.from_numpy(rng.uniform(0.2, 0.8, tensor.shape) * signs))
        for layer in self.features.modules() if frozen else ():
            layer.training = False
            for parameter in layer.parameters(recurse=False):
                parameter.requires_grad = False

    def forward(self, x: torch.Tensor) -> Any:
        return self.head(self.features(x))


def copy_state(module: nn.Module) -> State:
    """A copy of its weights and batch-norm statistics."""
    tensors = module.state_dict().items()
    return {name: t.numpy().astype(float) for name, t in tensors if t.is_floating_point()}


def find_changed_names(before: State, after: State) -> list[str]:
    return [name for name in before if not np.array_equal(before[name], after.get(name, ()))]


def compute_update(before: State, after: State, part: str) -> np.ndarray:
    """The change of each value of the head or the features, in the order of its state_dict."""
    return np.concatenate([(after[n] - before[n]).ravel() for n in before if n.startswith(part)])


def apply_to_model(function: Function, model: Model, *arguments: Any) -> Any:
    result = function(model, *arguments)
    if result is not None and not isinstance(result, nn.Module):
        raise TypeError(f"your function returns a {type(result).__name__}, not the model")
    return model if result is None else result


def replace_head(
    function: Function, layers: str, width: int, old_classes: int, frozen: bool, classes: int
) -> list[str]:
    """What is true of the model afterwards, in words."""
    model = Model(layers, width, old_classes, frozen)
    features, old = copy_state(model.features), copy_state(model.head)["weight"]
    model = apply_to_model(function, model, classes)
    if not hasattr(model, "head") or not hasattr(model, "features"):
        raise TypeError("your function must return the whole model, with its features and head")
    with torch.no_grad():
        inputs = torch.linspace(-1, 1, 2 * old.shape[1]).reshape(2, -1)
        logits = model.eval().head(inputs)
        head = list(model.head.parameters())
        is_dense = [p.ndim for p in head] == [2, 1] and torch.allclose(
            logits, inputs @ head[0].T + head[1], atol=1e-4
        )
    is_old = any(np.array_equal(p.detach().numpy(), old) for p in head)
    is_kept = not find_changed_names(features, copy_state(model.features)) and all(
        p.requires_grad != frozen for p in model.features.parameters()
    )
    return [
        f"{logits.shape[-1]} classes",
        "one dense layer with a bias" if is_dense else "not one dense layer with a bias",
        "old weights" if is_old else "new weights",
        "trainable" if all(p.requires_grad for p in head) else "not trainable",
        "features as they were" if is_kept else "features changed",
    ]


def freeze_features(
    function: Function, layers: str, width: int, x: np.ndarray
) -> tuple[str, str, np.ndarray]:
    """The weights and the statistics that two steps on x change, and the head's update."""
    model = Model(layers, width, 2)
    original = copy_state(model)
    model = apply_to_model(function, model)
    before = copy_state(model)
    for _ in range(2):
        loss = model(torch.tensor(x, dtype=torch.float32)).tanh().mean()
        model.zero_grad()
        if loss.requires_grad:
            loss.backward()
        # With decay, every weight that is trained moves, even one whose gradient is 0.
        torch.optim.SGD(model.parameters(), lr=0.5, weight_decay=0.1).step()
    after = copy_state(model)
    names, weights = find_changed_names(before, after), dict(model.named_parameters())
    return (
        ", ".join(name for name in names if name in weights) or "none",
        ", ".join(name for name in names if name not in weights) or "none",
        compute_update(original, after, "head"),
    )


def fine_tuning_groups(
    function: Function, layers: str, width: int, frozen: bool, lr: float, factor: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each parameter's learning rate, measured as its update for a gradient of 1.

    A factor of None is not passed on.
    """
    model = Model(layers, width, 2, frozen).double()
    before = copy_state(model)
    groups = function(model, lr) if factor is None else function(model, lr, factor)
    optimiser = torch.optim.SGD(groups, lr=0)
    for parameter in model.parameters():
        parameter.grad = torch.ones_like(parameter) if parameter.requires_grad else None
    optimiser.step()
    after = copy_state(model)
    rates = {name: (before[name] - after[name]).mean() for name, _ in model.named_parameters()}
    return (
        np.array([rate for name, rate in rates.items() if name.startswith("features")]),
        np.array([rate for name, rate in rates.items() if name.startswith("head")]),
    )


def train_step(
    function: Function,
    layers: str,
    width: int,
    classes: int,
    frozen: bool,
    momentum: float,
    x: np.ndarray,
    labels: np.ndarray,
) -> tuple[Any, np.ndarray, np.ndarray]:
    """The loss of each batch x[i] in order, and the updates of the head and the features."""
    model = Model(layers, width, classes, frozen)
    before = copy_state(model)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.25, momentum=momentum)
    losses = [
        function(model, optimiser, torch.tensor(images, dtype=torch.float32), torch.tensor(targets))
        for images, targets in zip(x, labels)
    ]
    losses = [loss.tolist() if isinstance(loss, torch.Tensor) else loss for loss in losses]
    after = copy_state(model)
    return losses, compute_update(before, after, "head"), compute_update(before, after, "features")
