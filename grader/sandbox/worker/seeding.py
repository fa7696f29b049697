"""Seeding every random generator that a submission can use, so that its score is reproducible."""

from __future__ import annotations

import random
import sys

SEED = 7_204_913  # any value that a student or a course is unlikely to choose


def seed_generators() -> None:
    random.seed(SEED)
    # NumPy's unseeded generators get their entropy here. Importing numpy.random would be slow.
    random._urandom = random.Random(SEED).randbytes  # type: ignore[attr-defined]
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(SEED)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(SEED)
