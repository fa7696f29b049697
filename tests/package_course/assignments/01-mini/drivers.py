def scale_forward(module, x, gain):
    return module.Scale(gain).forward(x)


def scale_backward(module, x, dout, gain):
    layer = module.Scale(gain)
    layer.forward(x)
    return layer.backward(dout), layer.dgain
