"""LeNet, AlexNet, VGG and ResNet, and what each changed."""

from typing import Any

from stacks import POOL, Layers, build_stack_figure, build_stack_solution_frames, make_conv_layer

from grader import Options, ordering, question, scenarios, statements


def vgg_like(dice: Any) -> Layers:
    first, second = dice.sample((8, 16, 32, 64), 2)
    hidden, last = dice.pick((16, 32, 64, 256)), dice.pick((10, 100, 1000))
    return [
        make_conv_layer(first, 3, 1),
        POOL,
        make_conv_layer(second, 3, 1),
        POOL,
        ("dense", hidden),
        ("dense", last),
    ]


@question(
    """A {n}×{n} colour image (3 channels) goes through these layers, which have biases. Which of
    them has the most {what}?
    > {stacks.listing(layers)}""",
    given=dict(n=(8, 16, 32), layers=vgg_like, what=("parameters", "values in its output")),
    where=lambda answer: answer.right,
    about="shapes.network_summary",
    figure=build_stack_figure,
    frames=build_stack_solution_frames,
)
def memory_or_parameters(m: Any, n: int, layers: Layers, what: str) -> Options:
    """In a full-sized VGG, early convolutions take most of the memory and dense layers hold most of
    the parameters. Here:
    > {stacks.summary(m, 3, n, layers)}"""
    counts = m.network_summary((1, 3, n, n), layers)[1 if what == "parameters" else 2]
    why = {f"layer {i}": f"Layer {i} has {counts[i - 1]} {what}." for i in (1, 3, 5, 6)}
    is_tied = counts.count(max(counts)) > 1
    return Options(why, "" if is_tied else f"layer {counts.index(max(counts)) + 1}", shuffle=False)


@question(
    "Which of these sequences of shapes (channels×height×width) is typical of a classifier such as "
    "VGG, from its early blocks to its late ones?",
    given=dict(c=(16, 24, 32, 48, 64, 96), n=(12, 14, 16, 20, 24, 28, 32, 40, 48, 56)),
)
def size_and_depth(c: int, n: int) -> Options:
    """Pooling halves the maps, from {4 * n} to {n} wide, while the channels double, from {c} to
    {4 * c}."""

    def shapes(channels: int, sides: int) -> str:
        steps = zip((c, 2 * c, 4 * c)[::channels], (n, 2 * n, 4 * n)[::sides])
        return " → ".join(f"{depth}×{side}×{side}" for depth, side in steps)

    why = {
        shapes(1, -1): "Later layers have a lower spatial resolution and more features.",
        shapes(-1, -1): "The maps do shrink, but later layers need more channels.",
        shapes(1, 1): "The channels do grow, but pooling and strides make the maps smaller.",
        shapes(-1, 1): "That is a decoder's pattern, which generates an image from features.",
    }
    return Options(why, shapes(1, -1))


alexnet = statements(
    "Which of these are true of AlexNet (2012)?",
    true={
        "Its hidden layers used ReLUs.": "They trained several times as fast as tanh units.",
        "It used dropout in its dense layers.": (
            "That reduced overfitting in the layers with the most weights."
        ),
        "It used local response normalisation.": (
            "LRN normalises a unit by its neighbouring channels."
        ),
        "It was split across two GPUs.": "One GPU of the time had too little memory for it.",
        "Its first filters were 11×11.": "They had stride 4, and 5×5 filters followed.",
        "It was the first CNN to win ImageNet.": (
            "As an ensemble its top-5 error was 15.3%. The second best was 26.2%."
        ),
    },
    false={
        "It used batch normalisation.": "That came in 2015, and replaced AlexNet's LRN.",
        "It had skip connections.": "Residual connections came with ResNet, in 2015.",
        "It was the first convolutional network.": "LeNet classified digits long before it.",
        "All of its filters were 3×3.": "That is true of VGG. AlexNet began with large filters.",
        "It had more parameters than VGG-16.": (
            "It had about 61 million, and VGG-16 has 138 million."
        ),
        "Its hidden layers used tanh units.": "LeNet-5 did. AlexNet used ReLUs.",
    },
    show=5,
)

timeline = ordering(
    "Put these in the order in which they appeared, earliest first.",
    steps={
        "A CNN trained by backpropagation reads postcodes": "That was in 1989.",
        "LeNet-5 reads the digits on cheques": "LeNet-5 was published in 1998.",
        "The ImageNet data set is published": "ImageNet was published in 2009.",
        "AlexNet wins ImageNet with ReLUs, dropout and LRN": "AlexNet won in 2012.",
        "VGG goes deeper with blocks of 3×3 filters": "VGG was published in 2014.",
        "ResNet trains 152 layers, with skip connections and batch norm": "That was in 2015.",
        "MobileNet shrinks CNNs to run on phones": "MobileNet was published in 2017.",
    },
)

name_the_network = scenarios(
    "Which network is this?",
    options={
        "LeNet-5": (
            "LeNet-5 (1998) is a digit classifier with about 60,000 parameters.",
            [
                "It classifies 32×32 images of digits.",
                "It has only about 60,000 parameters.",
                "It was published in the 1990s.",
                "It has tanh units, and its pooling averages.",
                "It was used to read the digits on cheques.",
            ],
        ),
        "AlexNet": (
            "AlexNet (2012) has five convolutions, large first filters, LRN and dropout.",
            [
                "It starts with 11×11 filters at stride 4.",
                "Its channels were split over two GPUs.",
                "It won ImageNet in 2012.",
                "It has five convolutions and three dense layers.",
                "It made ReLUs and dropout popular in large CNNs.",
            ],
        ),
        "VGG-16": (
            "VGG-16 (2014) stacks plain 3×3 convolutions, and has 138 million parameters.",
            [
                "It has 138 million parameters, nearly 90% of them in its dense layers.",
                "It repeats blocks of 3×3 convolutions and pooling, with no skip connections.",
                "It has the most parameters of these.",
                "It has 13 convolutions, all with the same kernel size.",
                "It showed that a stack of small filters can replace a large one.",
            ],
        ),
        "ResNet-50": (
            "ResNet-50 (2015) is built from residual blocks, and has 26 million parameters.",
            [
                "Each of its blocks adds its input to its output.",
                "It is the deepest of these, yet has only about 26 million parameters.",
                "It has batch normalisation after each convolution.",
                "It ends in global average pooling and a single dense layer.",
                "Its gradients reach early layers through identity paths.",
            ],
        ),
    },
)

training_remedy = scenarios(
    "Which of these solves this problem most directly?",
    options={
        "Residual connections": (
            "Residual connections make the identity function easy to learn, so deeper networks "
            "can be trained.",
            [
                "Even with batch norm, 56 plain layers reach a higher training error than 20.",
                "Extra layers could simply copy their input, but they fail to learn even that.",
                "A well-normalised network fits its training set worse when its depth is doubled.",
                "The gradient needs a direct path from the loss to the first of 100 layers.",
                "A block should start near the identity, and learn only a correction to it.",
            ],
        ),
        "Dropout": (
            "Dropout sets random units to 0 in training, which reduces overfitting.",
            [
                "A network with huge dense layers fits its training set but fails on new images.",
                "Dense units co-adapt, and memorise the training set.",
                "The training loss keeps falling while the validation loss rises.",
                "The classifier relies on a few hidden units, and generalises poorly.",
                "An ensemble would generalise better, but only one network can be trained.",
            ],
        ),
        "Batch normalisation": (
            "Batch norm standardises each channel over the batch, which stabilises training.",
            [
                "The mean and variance of each layer's inputs change greatly during training.",
                "Some channels' values are hundreds of times as large as those of others.",
                "Training is very sensitive to the scale of the initial weights.",
                "The pre-activations drift far from 0, so that the sigmoids saturate.",
                "The activations grow from layer to layer, which forces a tiny learning rate.",
            ],
        ),
        "Cheaper convolutions": (
            "Cheaper convolutions, as in MobileNet, need less memory and computation.",
            [
                "An accurate model is too slow to run on a phone.",
                "An accurate model's filters do not fit in a camera's memory.",
                "A model processes 5 video frames a second, and 30 are needed.",
                "A model drains a drone's battery with its multiplications.",
                "A model generalises well, but costs too much to serve.",
            ],
        ),
    },
)
