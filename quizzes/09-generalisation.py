"""Sources of error, and the effect of more data."""

from typing import Any

import numpy as np

from grader import question, scenarios, statements

DEFINITIONS = """

Here $E$ is the expected error on new data, and $E_0$ is the lowest that any function has. The
weights $w_a$ minimise $E$, $w_n$ minimise the training error, and training finds $w$.
> irreducible error = E_0
> model error = E(w_a) - E_0
> estimation error = E(w_n) - E(w_a)
> optimisation error = E(w) - E(w_n)"""
TERMINOLOGY = (
    "Some lecture notes define estimation error by the test data, where it shows up as a gap to "
    "the training error. By the formula here, its cause is the finite training sample."
)

error_source = scenarios(
    "Which source of error is this?" + DEFINITIONS,
    solution=TERMINOLOGY,
    options={
        "Model error": (
            "Model error (approximation error) occurs because no values of the weights fit the "
            "task.",
            [
                "Even the best possible weights of a linear classifier cannot separate the "
                "classes.",
                "A network's receptive field is too small to see the feature that decides the "
                "label.",
                "With unlimited data and a perfect optimiser, a tiny network is still worse "
                "than a large one.",
                "The label is the XOR of two inputs, and the network has no hidden layer.",
                "The data lie on a parabola, and the model can only fit straight lines.",
            ],
        ),
        "Optimisation error": (
            "Optimisation error comes from training that does not find the best weights for the "
            "training set.",
            [
                "A deep plain network could represent a shallow one, but reaches a higher "
                "training loss.",
                "Training was stopped while the training and test losses were both falling fast.",
                "The learning rate is so large that the training loss oscillates and never "
                "converges.",
                "Another random initialisation gives a much lower training loss on the same data.",
                "Vanishing gradients leave the early layers at their initial weights.",
            ],
        ),
        "Estimation error": (
            "Estimation error comes from learning on a finite training sample.",
            [
                "A network classifies all 200 training images correctly, but misclassifies 40% "
                "of new ones.",
                "Trained on another sample of the same size, a network predicts quite differently.",
                "The gap between training and test error decreases as the training set grows.",
                "By chance, all the training images of boats were taken on sunny days.",
                "A polynomial of degree 9 passes through its 10 training points, and oscillates.",
            ],
        ),
        "Irreducible error": (
            "Irreducible error comes from the task itself: the input does not determine the label.",
            [
                "Some digits are so blurred that the same image may be a 4 or a 9.",
                "5% of all labels, in both the training and the test data, are random.",
                "The label depends on something that is not in the picture.",
                "Experts who see the same X-ray disagree, and each label is one expert's opinion.",
                "The sensor that measures the target value adds random noise to it.",
            ],
        ),
    },
)

error_trade_offs = statements(
    "Which of these are true of the sources of error, if nothing else changes?" + DEFINITIONS,
    solution=TERMINOLOGY,
    true={
        "More capacity tends to lower model error.": (
            "A larger model can represent a better function."
        ),
        "More capacity can raise estimation error.": "The model can fit more of the noise.",
        "More training data tends to lower estimation error.": (
            "A larger sample is closer to the data distribution."
        ),
        "Longer training tends to lower optimisation error.": (
            "The training loss gets closer to its minimum."
        ),
        "A deeper network can have more optimisation error.": (
            "Deep plain networks did worse than shallow ones even on their training data."
        ),
    },
    false={
        "More capacity tends to lower estimation error.": (
            "It lowers model error, but a larger model can fit more of the sample's noise."
        ),
        "More training data tends to lower model error.": (
            "Data does not change what the model can represent."
        ),
        "More training data tends to lower irreducible error.": (
            "That error belongs to the task, whatever the sample."
        ),
        "Longer training tends to lower model error.": "That is fixed by the architecture.",
        "Zero training error means zero estimation error.": (
            "The model may have memorised the examples."
        ),
    },
)


@question(
    "With $n$ training images, a model's test error in percent is $E(n) = {floor} + a n^(-{b})$. "
    "It is now {floor + excess}%. What will it be, in percent, with {times} times as many images?",
    given=dict(floor=range(2, 9), excess=range(3, 11), b=(0.25, 0.5), times=(4, 9, 16, 25, 100)),
    about="transfer.forecast_error",
    mistakes="forecast-scales-floor forecast-ignores-exponent forecast-without-floor",
    decimals=1,
    unit="%",
)
def power_law(m: Any, floor: int, excess: int, b: float, times: int) -> Any:
    """The irreducible error of {floor} does not change. Only the remaining {excess} decreases.
    > {floor} + {excess} / {times}^({b}) = {floor} + {answer - floor} = {answer}"""
    return m.forecast_error(floor + excess, floor, b, times)


@question(
    """A model's test error is an irreducible error (a constant floor) plus a power law in the
    number of training images. What is the irreducible error, in percent?
    > {[["Images", "Error"], *([n * 4**i, "%g%%" % (floor + gap / 2**i)] for i in range(3))]}""",
    given=dict(floor=range(1, 13), gap=(4, 8, 12, 16, 20, 24), n=(500, 1000, 2000, 5000)),
    about="transfer.fit_power_law",
    mistakes="fit-floor-is-last-error fit-without-floor",
    unit="%",
)
def irreducible_error(m: Any, floor: int, gap: int, n: int) -> int:
    """Each time the data is multiplied by 4, a power law is multiplied by the same factor. The
    error decreases by {gap / 2} and then {gap / 4}, so the factor is 1/2, and all later decreases
    sum to another {gap / 4}.
    > {floor + gap / 4} - {gap / 4} = {answer}"""
    steps = np.arange(3.0)
    return int(np.rint(m.fit_power_law(n * 4**steps, floor + gap / 2**steps)[0]))
