"""Python and NumPy mistakes that an exception's message identifies, in any course."""

from __future__ import annotations

import re

from grader.grading.exercise_evaluation import ExerciseEvaluation

EXCEPTION_PATTERNS = {  # by mistake id: a regular expression for the message, and the hint
    "float-as-size": (
        r"float\d*' object cannot be interpreted as an integer|integers or slices, not \S*float",
        "A size or an index is a float. `/`, `np.floor` and `np.ceil` give floats, and `//` and "
        "`int` give integers.",
    ),
    "slice-not-integer": (
        r"slice indices must be integers",
        "An end of a slice is not an integer. `/` gives a float, and a tuple has to be unpacked.",
    ),
    "tuple-as-number": (
        r"'tuple' object cannot be interpreted as an integer|concatenate tuple \(not \"int\"\)"
        r"|operand type.*: ('int' and 'tuple'|'tuple' and 'int')",
        "You use a tuple where one number is expected. Unpack it, or index it.",
    ),
    "shape-not-a-tuple": (
        r"Cannot interpret '\d+' as a data type|(zeros|ones|empty)\(\) takes from",
        "A shape is one argument, a tuple: `np.zeros((2, 3))`, with two pairs of brackets.",
    ),
    "array-as-number": (
        r"truth value of an array with more|arrays can be converted to Python scalars",
        "You give a whole array to something that takes one number, as `if`, `max`, `float` and "
        "`math.exp` do. NumPy's own functions take arrays.",
    ),
    "array-of-integers": (
        r"Cannot cast ufunc .* from dtype\('float\d+'\) to dtype\('(u?int|bool)",
        "You update an array of integers or booleans with real numbers. Create it with floats.",
    ),
    "read-only-view": (
        r"(destination|array) is read-only",
        "You write to a read-only view, such as `sliding_window_view` and `broadcast_to` give.",
    ),
    "not-in-numpy": (
        r"module 'numpy[\w.]*' has no attribute|was removed in the NumPy",
        "NumPy has no such name. Check the spelling. Old examples use names that NumPy has "
        "removed, such as `np.float`, `np.product` and `np.lib.pad`.",
    ),
    "missing-mask": (
        r"^tl\.\w+ \w+ out of bounds, with no lane masked",
        "A block extends past the edge of a tensor, and no mask excludes those lanes. Every "
        "`tl.load` and `tl.store` needs a mask with a bound for each axis.",
    ),
    "out-of-bounds": (
        r"^(tl\.\w+|an atomic operation) \w+ out of bounds:",
        "A lane that the mask keeps is outside the tensor. Check the strides in its offset, and "
        "that the mask bounds each axis on both sides.",
    ),
    "grid-too-small": (
        r"^no kernel wrote .* a larger grid writes them",
        "The grid has too few programs to cover the output. `n // BLOCK` rounds down, and "
        "`triton.cdiv(n, BLOCK)` rounds up.",
    ),
    "unwritten-output": (
        r"^no kernel wrote .*\]$",
        "Part of the output is never stored. Check that the offsets depend on `tl.program_id`, "
        "and check the strides and the mask of the store.",
    ),
    "python-2": (r"name 'xrange' is not defined", "`xrange` is Python 2. It is now `range`."),
}


def match_exception_patterns(evaluation: ExerciseEvaluation) -> dict[str, str]:
    """Return hints by mistake id for the first unexpected exception on a public case."""
    message = error.message if (error := evaluation.first_public_exception) else ""
    return {
        mistake_id: hint
        for mistake_id, (pattern, hint) in EXCEPTION_PATTERNS.items()
        if re.search(pattern, message[:400])
    }
