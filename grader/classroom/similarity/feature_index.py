"""An inverted index from features to documents, which weights each feature by its rarity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from grader.classroom.similarity.features import Features

# A small class says little about rarity, so it counts as if it had this many more documents.
PRIOR_DOCUMENT_COUNT = 10
# For one document's search. It keeps the time linear in the size of the class.
MAX_POSTINGS = 20_000
MAX_COPY_GROUP_SIZE = 5


class FeatureIndex:
    def __init__(self, features: Sequence[Features], line_functions: Sequence[np.ndarray]) -> None:
        self._features, self._document_count = features, len(features)
        unique = [np.unique(f.hashes, return_index=True) for f in features]
        self._hashes, ids, counts = np.unique(
            np.concatenate([hashes for hashes, _ in unique]),
            return_inverse=True,
            return_counts=True,
        )
        sizes = [len(hashes) for hashes, _ in unique]
        self._ids = np.split(ids.astype(np.int32), np.cumsum(sizes)[:-1])
        self._functions = [
            functions[f.lines[first]]
            for f, functions, (_, first) in zip(features, line_functions, unique)
        ]
        documents = np.repeat(np.arange(len(features), dtype=np.int32), sizes)
        self._postings = documents[np.argsort(ids, kind="stable")]
        self._counts, self._starts = counts, np.cumsum(counts) - counts
        # 1 for a feature of at most two documents, and near 0 for one that all of them have.
        population = len(features) + PRIOR_DOCUMENT_COUNT
        frequencies = np.bincount(ids, _compute_multiplicities(self._ids)[documents])
        self._weights = (1 - np.log(np.maximum(frequencies - 1, 1)) / np.log(population)) ** 3
        self._totals = np.bincount(documents, self._weights[ids], len(features))
        self._is_present = np.zeros(len(counts), bool)

    def find_neighbors(self, document: int, count: int, limit: int) -> list[int]:
        """Return up to `count` documents below index `limit` that share the most rare features."""
        ids = self._ids[document]
        ids = ids[self._counts[ids] > 1]
        ids = ids[np.argsort(self._counts[ids], kind="stable")]
        sizes = np.minimum(self._counts[ids], MAX_POSTINGS)
        ends = np.cumsum(sizes)
        ids, sizes, ends = (array[ends <= MAX_POSTINGS] for array in (ids, sizes, ends))
        positions = np.repeat(self._starts[ids] - ends + sizes, sizes) + np.arange(sizes.sum())
        shared = np.bincount(self._postings[positions], np.repeat(self._weights[ids], sizes))
        shared[document : document + 1] = 0
        neighbors = np.flatnonzero(shared[:limit])
        scores = shared[neighbors] / np.sqrt(self._totals[neighbors])
        return neighbors[np.argsort(-scores, kind="stable")[:count]].tolist()  # type: ignore[no-any-return]

    def compute_containment(self, document: int, other: int, prior_weight: float) -> float:
        """Return the weighted share of the features of `document` that `other` also has.

        It is taken over the subset of functions that maximizes it, so that a partial copy counts.
        `prior_weight` is added to the denominator, so that little or common code scores low.
        """
        ids, functions = self._ids[document], self._functions[document]
        weights = self._weights[ids]
        totals = np.bincount(functions, weights)
        shared = np.bincount(functions, weights * self._find_shared(ids, other))
        order = np.argsort(-shared / np.maximum(totals, 1e-9))
        ratios = shared[order].cumsum() / (totals[order].cumsum() + prior_weight)
        return float(ratios.max(initial=0))

    def list_occurrences(self, document: int, other: int) -> tuple[np.ndarray, ...]:
        """Return the ids, lines and weights of the features of `document`, and which are shared."""
        hashes, lines = self._features[document]
        ids = np.searchsorted(self._hashes, hashes)
        return ids, lines, self._weights[ids], self._find_shared(ids, other)

    def _find_shared(self, ids: np.ndarray, other: int) -> np.ndarray:
        self._is_present[self._ids[other]] = True
        is_shared: np.ndarray = self._is_present[ids]
        self._is_present[self._ids[other]] = False
        return is_shared


def _compute_multiplicities(feature_ids: Sequence[np.ndarray]) -> np.ndarray:
    """Return how much each document counts towards the frequency of its features.

    A small group with equal features counts as two, so that a third copy does not hide the pair.
    """
    keys = [ids.tobytes() for ids in feature_ids]
    counts, max_size = Counter(keys), min(MAX_COPY_GROUP_SIZE, len(keys) / 4)
    return np.array([2 / counts[key] if 2 < counts[key] <= max_size else 1 for key in keys])
