import numpy as np

from grader import exercise, metric


@exercise(of="net.layers:Scale.forward", points=10, returns=("y",), cases=12)
def scale_forward(draw, reference):
    return {"x": draw.array(draw.integer(1, 3)), "gain": draw.integer(2, 9)}


@exercise(of="net.layers:Scale.backward", points=20, returns=("dx", "dgain"), cases=12)
def scale_backward(draw, reference):
    size = draw.integer(1, 3)
    return {"x": draw.array(size), "dout": draw.array(size), "gain": draw.integer(2, 9)}


@exercise(of="net.functional:subsample", points=30, cases=12)
def subsample(draw, reference):
    return {"x": draw.array(draw.integer(2, 5)), "stride": draw.integer(1, 3)}


subsample.group("the stride is 2", lambda stride, **_: stride == 2, share=0.4)
subsample.hidden_example(x=np.arange(9.0), stride=7919)


@exercise(of="net.functional:find_maximum", points=20, cases=12)
def find_maximum(draw, reference):
    return {"values": [draw.integer(0, 2) for _ in range(draw.integer(3, 6))]}


@find_maximum.validator
def validate_index(index, values):
    if values[index] != max(values):
        return f"values[{index}] is not a maximum."
    return None


@metric(of="net.functional:classify", points=20, thresholds={0.9: 1.0, 0.6: 0.5})
def classify(draw, reference):
    x = draw.rng.uniform(-1, 1, 400)
    return {"x": x}, (x > 0).astype(int)
