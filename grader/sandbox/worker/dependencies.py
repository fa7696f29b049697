"""Which global names each exercise depends on, and so which loading problems affect it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable


class DependencyGraph:
    """Names are not qualified by module, so a result may have too many of them but not too few."""

    def __init__(self) -> None:
        self._reads: defaultdict[str, set[str]] = defaultdict(set)

    def add_statement(self, written: Iterable[str], read: set[str]) -> None:
        for name in written:
            self._reads[name] |= read

    def find_dependencies(self, names: Iterable[str]) -> set[str]:
        """Return `names`, and every name that the statements which write them read in turn."""
        found = set(names)
        pending = list(found)
        while pending:
            new = self._reads.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found
