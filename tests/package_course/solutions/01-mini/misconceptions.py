from grader import misconception


@misconception(of="net.layers:Scale.backward")
def gain_gradient_negated(right, self, dout):
    """You negate dgain. The optimizer applies the sign."""
    dx = right(self=self, dout=dout)
    self.dgain = -self.dgain
    return dx
