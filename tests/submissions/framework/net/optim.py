from .base import Optimizer


class SGD(Optimizer):
    def __init__(self, parameters, lr, momentum=0.0, weight_decay=0.0):
        super().__init__(parameters, lr)
        self.momentum, self.weight_decay, self.state = momentum, weight_decay, {}

    def step(self):
        for p in self.parameters:
            velocity = self.momentum * self.state.get(p, 0) + p.grad + self.weight_decay * p.value
            self.state[p] = velocity
            p.value = p.value - self.lr * velocity


class Adam(Optimizer):
    def __init__(self, parameters, lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
        super().__init__(parameters, lr)
        self.beta1, self.beta2, self.eps, self.state = beta1, beta2, eps, {}

    def step(self):
        for p in self.parameters:
            t, m, v = self.state.get(p, (1, 0, 0))
            m = m + (1 - self.beta1) * (p.grad - m)
            v = v + (1 - self.beta2) * (p.grad * p.grad - v)
            self.state[p] = t + 1, m, v
            m_hat, v_hat = m / (1 - self.beta1**t), v / (1 - self.beta2**t)
            p.value = p.value - self.lr * m_hat / (v_hat**0.5 + self.eps)
