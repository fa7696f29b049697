"""Transfer learning: feature extraction and fine-tuning."""

from types import SimpleNamespace
from typing import Any

from grader import ordering, question, scenarios, statements

transfer_steps = ordering(
    "You use transfer learning for a new task. Put these steps in order.",
    steps={
        "Pretrain a network on a large source data set": (
            "Pretraining learns the features that you will reuse."
        ),
        "Remove the output layer for the source classes": (
            "That layer of the trained network is specific to the source classes."
        ),
        "Attach an output layer for the new classes": (
            "It replaces the old one, and has a unit for each new class."
        ),
        "Train on the new task, with the feature layers frozen": (
            "The new layer is initialised randomly, and its large gradients would damage the "
            "pretrained features."
        ),
        "Unfreeze the feature layers": "They may change once the output layer is trained.",
        "Continue training all layers, at a small learning rate": (
            "Fine-tuning needs the feature layers to be trainable."
        ),
        "Measure the final error on the new task's test set": (
            "The test set is used once, at the end."
        ),
    },
    about="transfer.replace_head",
)


class WeightStub:
    """Stands in for a module with one weight, so that the quiz does not import PyTorch."""

    def parameters(self) -> list[Any]:
        return [self]

    def requires_grad_(self, _: bool) -> None:
        pass


@question(
    "You fine-tune a network with plain gradient descent. One part has the learning rate {rate}, "
    "and the other {factor} times that rate, assigned as usual. A pretrained weight has the "
    "gradient {gradients[0]}, and a weight of the new head has {gradients[1]}. By how much does "
    "one step decrease each? Give the pretrained weight first.",
    given=dict(
        rate=(0.2, 0.5), factor=(0.1, 0.2), gradients=lambda dice: dice.sample(range(10, 70, 10), 2)
    ),
    about="transfer.fine_tuning_groups",
    mistakes="rates-swapped one-rate-for-all rate-divided-by-factor",
    decimals=2,
    calculator=False,
)
def fine_tuning_step(m: Any, rate: float, factor: float, gradients: list[int]) -> Any:
    """The pretrained weights get the smaller rate, which preserves their features.
    > {rate}*{factor}*{gradients[0]} = {answer[0]}
    > {rate}*{gradients[1]} = {answer[1]}"""
    model = SimpleNamespace(features=WeightStub(), head=WeightStub())
    rates = {group["params"][0]: group["lr"] for group in m.fine_tuning_groups(model, rate, factor)}
    return [rates[model.features] * gradients[0], rates[model.head] * gradients[1]]


@question(
    "A network trained on 1000 classes has {body / 1e6} million parameters before its output "
    "layer, which has {features} input features. That layer is replaced by a dense one, with "
    "biases, for {classes} classes. The rest is frozen. How many parameters are trained?",
    given=dict(
        body=(2_200_000, 11_200_000, 23_500_000),
        features=(256, 512, 1024, 1280, 2048),
        classes=range(3, 26),
    ),
    about="shapes.network_summary",
    mistakes="summary-dense-omits-bias summary-dense-single-bias",
    slips={
        "You count the old output layer. The new one has a unit for each new class.": (
            lambda features: (features + 1) * 1000
        ),
        "You count the frozen layers too. They are not updated.": lambda answer, body: (
            answer + body
        ),
    },
)
def trainable_parameters(m: Any, features: int, classes: int) -> Any:
    """Only the new layer is trained. Each class has a weight for every feature, and a bias.
    > ({features} + 1) * {classes} = {answer}"""
    return m.network_summary((1, features, 1, 1), [("dense", classes)])[1][0]


freeze_or_fine_tune = scenarios(
    "You have a network pretrained on a million everyday photographs. What is the best plan?",
    given=dict(few=(60, 100, 150, 200), many=(30, 50, 60, 80)),
    options={
        "Freeze its layers, and train only a new output layer": (
            "Freezing is best for a small data set that is similar to the source. Few "
            "parameters are trained, so there is little overfitting.",
            [
                "A new task has only {few} labelled photographs of cats and dogs.",
                "A new task has only {few} labelled photographs of bicycles and cars.",
            ],
        ),
        "Fine-tune all its layers, at a small learning rate": (
            "Fine-tuning adapts the features in small steps. It needs enough data to avoid "
            "overfitting.",
            [
                "A new task has {many},000 labelled photographs of closely related birds.",
                "A new task has {many},000 labelled aerial photographs of fields and forests.",
            ],
        ),
        "Do not use it, and train a new model from scratch": (
            "Training from scratch is best for a large data set that is unrelated to the source.",
            [
                "A new task has {many} million labelled rows of bank transactions, and no images.",
                "A new task has {many} million labelled lines of server logs, and no images.",
            ],
        ),
        "Freeze its late layers, and retrain only the early ones": (
            "The early layers are the most general. The late ones are specific to the source.",
            [],
        ),
    },
    about="transfer.fine_tuning_groups",
)

freezing = statements(
    "In PyTorch, you want to freeze a network's feature layers and train a new head. The "
    "feature layers include batch norm. Which of these are true?",
    true={
        "Training mode updates their running statistics.": "Each forward pass updates them.",
        "Their running statistics are not parameters.": (
            "They are buffers, and the optimiser does not update them."
        ),
        "Evaluation mode makes batch norm use its stored statistics.": (
            "It also stops updating them."
        ),
        "Putting the whole model in training mode unfreezes the statistics.": (
            "Setting a module's mode also sets that of every submodule."
        ),
        "The new head must still get gradients.": "It is the only part that is trained.",
    },
    false={
        "Evaluation mode stops their weights from training.": "Gradients flow in either mode.",
        "Turning off their gradients also freezes their running statistics.": (
            "The forward pass updates those, without gradients."
        ),
        "A learning rate of 0 keeps all their state unchanged.": (
            "Only the parameters stay unchanged."
        ),
        "Frozen layers still need their weights' gradients computed.": (
            "Those gradients are not used, which makes feature extraction cheap."
        ),
        "A small learning rate is enough to unfreeze them.": (
            "Their gradients must be enabled first."
        ),
    },
    about="transfer.freeze_features train_step",
)

when_transfer_fails = statements(
    "Which of these are true of transfer learning?",
    true={
        "It helps less when the new images differ from the source images.": (
            "Features learned on one kind of data may not describe another."
        ),
        "Fine-tuning every layer on very few images can overfit.": (
            "There are too many trainable parameters."
        ),
        "Early layers transfer better than late ones.": (
            "Edges and textures are useful in most tasks."
        ),
        "It can fail if the new task needs what the source ignored.": (
            "For example, a network trained to ignore colour keeps little colour information in "
            "its features."
        ),
        "Too large a learning rate can erase the features.": (
            "So fine-tuning uses a small learning rate."
        ),
    },
    false={
        "The new task's classes must be among the source's.": (
            "The output layer is replaced, so the classes can be new."
        ),
        "It helps more as the new task's data set grows.": (
            "It helps most with a small data set. With a large one, training from scratch catches"
            " up."
        ),
        "Late layers are more general than early ones.": (
            "Late layers are the ones that are specific to the source task."
        ),
        "Both tasks must have the same number of classes.": "A new head can have any size.",
        "With few images, more of the layers should be unfrozen.": (
            "With few images, fewer parameters can be trained without overfitting."
        ),
    },
)
