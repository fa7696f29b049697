from .constants import OFFSET


class Scale:
    def __init__(self, gain):
        self.gain = gain

    def forward(self, x):
        """Return gain * x + OFFSET."""
        # BEGIN SOLUTION
        self.saved_input = x
        return self.gain * x + OFFSET
        # END SOLUTION

    def backward(self, dout):
        """Store the gain's gradient in self.dgain, and return the input's gradient."""
        # BEGIN SOLUTION
        self.dgain = (dout * self.saved_input).sum()
        return dout * self.gain
        # END SOLUTION
