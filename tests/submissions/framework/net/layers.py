"""Layers that share no code with the reference, and cache dicts, closures and lists."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .base import Layer, Parameter


class Dense(Layer):
    def __init__(self, W, b):
        self.W, self.b = Parameter(W), Parameter(b)

    def forward(self, x):
        self.cache = {"rows": x.reshape(x.shape[0], -1), "shape": x.shape}
        return np.einsum("nd,md->nm", self.cache["rows"], self.W.value) + self.b.value

    def backward(self, dout):
        self.W.grad = self.W.grad + np.einsum("nm,nd->md", dout, self.cache["rows"])
        self.b.grad += dout.sum(0)
        return dout.dot(self.W.value).reshape(self.cache["shape"])


class ReLU(Layer):
    def forward(self, x):
        self.apply_mask = lambda array: np.where(x > 0, array, 0.0)
        return self.apply_mask(x)

    def backward(self, dout):
        return self.apply_mask(dout)


class Conv2d(Layer):
    def __init__(self, w, b, stride=(1, 1), padding=(0, 0)):
        self.w, self.b, self.stride, self.padding = Parameter(w), Parameter(b), stride, padding

    def forward(self, x):
        (sh, sw), (ph, pw) = self.stride, self.padding
        padded = np.pad(x, ((0, 0), (0, 0), (ph, ph), (pw, pw)))
        windows = sliding_window_view(padded, self.w.value.shape[2:], (2, 3))[:, :, ::sh, ::sw]
        self.cache = windows, padded.shape
        return np.einsum("ncijuv,fcuv->nfij", windows, self.w.value) + self.b.value[:, None, None]

    def backward(self, dout):
        (windows, shape), (sh, sw), (ph, pw) = self.cache, self.stride, self.padding
        self.w.grad += np.einsum("nfij,ncijuv->fcuv", dout, windows)
        self.b.grad += np.einsum("nfij->f", dout)
        dpadded, (OH, OW) = np.zeros(shape), dout.shape[2:]
        for u, v in np.ndindex(self.w.value.shape[2:]):
            part = np.einsum("nfij,fc->ncij", dout, self.w.value[:, :, u, v])
            dpadded[:, :, u : u + OH * sh : sh, v : v + OW * sw : sw] += part
        return dpadded[:, :, ph : shape[2] - ph, pw : shape[3] - pw]


class BatchNorm2d(Layer):
    def __init__(self, gamma, beta, momentum=0.1, eps=1e-5):
        self.gamma, self.beta = Parameter(gamma), Parameter(beta)
        self.momentum, self.eps = momentum, eps
        self.running_mean, self.running_var = np.zeros(len(gamma)), np.ones(len(gamma))

    def forward(self, x):
        channels_last = np.moveaxis(x, 1, 3)
        rows = channels_last.reshape(-1, x.shape[1])
        mean, var = self.running_mean, self.running_var
        if self.training:
            mean, var = rows.mean(0), rows.var(0)
            self.running_mean += self.momentum * (mean - self.running_mean)
            self.running_var += self.momentum * (rows.var(0, ddof=1) - self.running_var)
        self.centered, self.inverse_std = rows - mean, (var + self.eps) ** -0.5
        out = self.centered * self.inverse_std * self.gamma.value + self.beta.value
        return np.moveaxis(out.reshape(channels_last.shape), 3, 1)

    def backward(self, dout):
        channels_last = np.moveaxis(dout, 1, 3)
        rows = channels_last.reshape(-1, dout.shape[1])
        self.gamma.grad += (rows * self.centered).sum(0) * self.inverse_std
        self.beta.grad += rows.sum(0)
        dnormalized = rows * self.gamma.value
        dvar = -0.5 * (dnormalized * self.centered).sum(0) * self.inverse_std**3
        dcentered = dnormalized * self.inverse_std + 2 * dvar * self.centered / len(rows)
        return np.moveaxis((dcentered - dcentered.mean(0)).reshape(channels_last.shape), 3, 1)


class Dropout(Layer):
    def __init__(self, p, rng):
        self.p, self.rng = p, rng

    def forward(self, x):
        self.factor = 1.0
        if self.training:
            self.factor = self.rng.binomial(1, 1 - self.p, x.shape) / (1 - self.p)
        return x * self.factor

    def backward(self, dout):
        return dout * self.factor


class LSTM(Layer):
    def __init__(self, W, b):
        self.W, self.b = Parameter(W), Parameter(b)
        self.tape = []

    def forward(self, x):
        self.tape.clear()
        h = c = np.zeros((x.shape[1], self.b.value.size // 4))
        outputs = []
        for x_t in x:
            z = np.hstack([h, x_t])
            a_f, a_i, a_g, a_o = np.split(z @ self.W.value.T + self.b.value, 4, axis=1)
            f, i, o = (0.5 + 0.5 * np.tanh(a / 2) for a in (a_f, a_i, a_o))
            g, c_prev = np.tanh(a_g), c
            c = f * c_prev + i * g
            h = o * np.tanh(c)
            self.tape.append((z, f, i, g, o, c_prev, np.tanh(c)))
            outputs.append(h)
        return np.stack(outputs)

    def backward(self, dout):
        dh, dc, dx = 0, 0, []
        for t in range(len(dout) - 1, -1, -1):
            z, f, i, g, o, c_prev, tanh_c = self.tape[t]
            dh = dh + dout[t]
            dc = dc + dh * o * (1 - tanh_c**2)
            da_f, da_i = dc * c_prev * f * (1 - f), dc * g * i * (1 - i)
            da = np.hstack([da_f, da_i, dc * i * (1 - g * g), dh * tanh_c * o * (1 - o)])
            self.W.grad += da.T @ z
            self.b.grad += da.sum(0)
            dh, dx_t = np.split(da @ self.W.value, [dout.shape[2]], axis=1)
            dc = dc * f
            dx.insert(0, dx_t)
        return np.stack(dx)
