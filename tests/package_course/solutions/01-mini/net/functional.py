# BEGIN SOLUTION
DECISION_BOUNDARY = 0.0
# END SOLUTION


def subsample(x, stride):
    """Return the elements of x whose index is a multiple of stride."""
    # BEGIN SOLUTION
    return x[::stride]
    # END SOLUTION


def find_maximum(values):
    """Return the index of any maximum."""
    # BEGIN SOLUTION
    return values.index(max(values))
    # END SOLUTION


def classify(x):
    """Return 1 for each positive element, and 0 for the others."""
    # BEGIN SOLUTION
    return (x > DECISION_BOUNDARY).astype(int)
    # END SOLUTION
