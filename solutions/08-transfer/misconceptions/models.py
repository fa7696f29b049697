"""Heads, freezing, learning rates and the training step. As in the reference, torch is lazy."""

from typing import Any

from grader import misconception


@misconception(of="replace_head")
def head_left_in_place(right: Any, model: Any, classes: int) -> Any:
    """The model still uses the old head. Setting `out_features` does not resize its weights, and a
    layer with another name is never called. Assign a new layer to `model.head`."""
    return model


@misconception(of="new_head")
def head_kept_if_same_size(right: Any, old: Any, classes: int) -> Any:
    """You keep the old head if it has the correct size. Always replace it, because its weights were
    trained for the old classes."""
    return old if old.out_features == classes else right(old, classes)


@misconception(of="new_head")
def head_stacked_on_old(right: Any, old: Any, classes: int) -> Any:
    """You put the new layer after the old head, so its inputs are the old logits. It must replace
    the old head and take the features as input."""
    from torch import nn

    return nn.Sequential(old, nn.Linear(old.out_features, classes))


@misconception(of="replace_head")
def head_replacement_freezes(right: Any, model: Any, classes: int) -> Any:
    """You also change the feature layers, for example by freezing them. Replace only the head, so
    that the caller can choose between feature extraction and fine-tuning."""
    return right(model.requires_grad_(False), classes)


@misconception(of="freeze_statistics")
def statistics_not_frozen(right: Any, model: Any) -> None:
    """Your batch-norm layers are still in training mode. Their running statistics are buffers, not
    parameters, so a forward pass updates them even without `requires_grad`."""


@misconception(of="freeze_statistics")
def only_2d_statistics_frozen(right: Any, model: Any) -> None:
    """You freeze the running statistics of only BatchNorm2d layers. BatchNorm1d layers also have
    running statistics."""
    for layer in model.modules():
        layer.training = type(layer).__name__ != "BatchNorm2d"


@misconception(of="freeze_statistics")
def nested_statistics_not_frozen(right: Any, model: Any) -> None:
    """You miss the batch-norm layers inside nested modules. `children()` returns only the direct
    children."""
    for layer in model.features.children():
        layer.training = False


@misconception(of="freeze_statistics")
def frozen_norm_uses_batch(right: Any, model: Any) -> None:
    """Your batch-norm layers keep their running statistics, but still normalise with the batch's
    statistics. They use the running statistics only in evaluation mode."""
    for layer in model.features.modules():
        layer.momentum = 0.0


@misconception(of="freeze_weights")
def weights_not_frozen(right: Any, model: Any) -> None:
    """The feature layers' weights are still trained. Evaluation mode does not disable gradients.
    `requires_grad` is an attribute of each parameter, not of a module."""


@misconception(of="freeze_weights")
def head_frozen_too(right: Any, model: Any) -> None:
    """You also freeze the head, so no parameter can learn the new task."""
    model.requires_grad_(False)


@misconception(of="thaw")
def features_left_frozen(right: Any, model: Any) -> None:
    """You do not unfreeze the feature layers. A learning rate has no effect on a parameter that
    gets no gradient."""


@misconception(of="fine_tuning_groups")
def rates_swapped(right: Any, model: Any, lr: float, factor: float) -> Any:
    """You give the small learning rate to the head. The head is initialised randomly, so it needs
    the large rate. The pretrained features need the small one."""
    return right(model, lr * factor, 1 / factor)


@misconception(of="fine_tuning_groups")
def one_rate_for_all(right: Any, model: Any, lr: float, factor: float) -> Any:
    """You train the features with the head's learning rate. Such large updates can destroy the
    pretrained features."""
    return right(model, lr, 1)


@misconception(of="fine_tuning_groups")
def rate_divided_by_factor(right: Any, model: Any, lr: float, factor: float) -> Any:
    """You divide the learning rate by the factor, so the features get a larger rate than the
    head."""
    return right(model, lr, 1 / factor)


@misconception(of="clear_gradients")
def gradients_accumulate(right: Any, optimiser: Any) -> None:
    """You do not reset the gradients. `backward` adds to the existing gradients, so each step also
    uses those of all the earlier batches."""


@misconception(of="descend")
def weights_never_updated(right: Any, loss: Any, optimiser: Any) -> None:
    """No weight changes. Call the optimiser's `step` after `backward`, and do not reset the
    gradients between the two calls."""


@misconception(of="batch_loss")
def softmax_applied_twice(right: Any, logits: Any, labels: Any) -> Any:
    """You apply softmax before PyTorch's cross-entropy, which applies it again. Give it logits."""
    return right(logits.softmax(1), labels)


@misconception(of="train_step")
def step_thaws_statistics(right: Any, model: Any, **rest: Any) -> Any:
    """You call `model.train()`. That puts the frozen batch-norm layers back in training mode, so
    their running statistics are updated again."""
    return right(model=model.train(), **rest)
