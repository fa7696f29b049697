"""Scoring and ranking pairs of documents."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from grader.classroom.similarity.documents import Document, Failure
from grader.classroom.similarity.feature_index import FeatureIndex
from grader.classroom.similarity.features import FeatureExtractor
from grader.classroom.similarity.schema import Pair, SharedFailure
from grader.classroom.stored_work import CodeFile

NEIGHBOR_COUNT = 10  # for each document and each index
# In features that no third document has: those of a few lines, and of about fifteen.
STRUCTURE_PRIOR_WEIGHT = 50
SPELLING_PRIOR_WEIGHT = 40
# Many students reach a named mistake independently.
NAMED_FAILURE_EVIDENCE = 0.1
UNNAMED_FAILURE_EVIDENCE = 0.4
MAX_FAILURE_COUNT = 10  # wrong outputs that more documents have are not rare
MIN_SIMILARITY = 0.01
MIN_LINE_SHARE = 0.5  # of a line's weight, for it to be highlighted


class RankedPair(NamedTuple):
    first: int  # the index of a student's document
    second: int
    pair: Pair


class Comparison:
    """`documents` has the students first, and then the further sources."""

    def __init__(self, documents: Sequence[Document], starter_files: Sequence[CodeFile]) -> None:
        self.documents = documents
        extract_features = cache(FeatureExtractor(starter_files).extract_features)
        structure, spelling, functions = zip(*(extract_features(d.files) for d in documents))
        self._structure = FeatureIndex(structure, functions)
        self._spelling = FeatureIndex(spelling, functions)
        self._student_count = sum(document.source is None for document in documents)
        self._failure_documents: dict[Failure, list[int]] = defaultdict(list)
        for index, document in enumerate(documents):
            for failure in document.failures:
                self._failure_documents[failure].append(index)

    def rank_pairs(self) -> list[RankedPair]:
        """Return the pairs with a student in them, most similar first."""
        candidates = sorted({(min(pair), max(pair)) for pair in self._find_candidates()})
        pairs = (
            RankedPair(first, second, self._score_pair(first, second))
            for first, second in candidates
            if first < self._student_count
        )
        similar_pairs = (ranked for ranked in pairs if ranked.pair.similarity >= MIN_SIMILARITY)
        return sorted(similar_pairs, key=lambda ranked: -ranked.pair.similarity)

    def match_lines(self, document: int, other: int) -> list[tuple[int, int, float]]:
        """Return (line, the line of `other` that is most like it, rarity from 0 to 1)."""
        matches: dict[int, tuple[int, int, float]] = {}
        for index in (self._spelling, self._structure):
            ids, lines, weights, is_shared = index.list_occurrences(document, other)
            other_ids, other_lines, *_ = index.list_occurrences(other, document)
            line_by_id = dict(zip(other_ids[::-1].tolist(), other_lines[::-1].tolist()))
            totals, counts = np.bincount(lines, weights), np.bincount(lines)
            shared = np.bincount(lines, weights * is_shared)
            is_match = is_shared & (shared >= MIN_LINE_SHARE * totals)[lines]
            votes: dict[int, Counter[int]] = defaultdict(Counter)
            for id, line, weight in zip(*(a[is_match].tolist() for a in (ids, lines, weights))):
                votes[line][line_by_id[id]] += weight
            for line, vote in votes.items():
                rarity = round(float(shared[line] / counts[line]), 2)
                if line not in matches or rarity >= matches[line][2]:
                    matches[line] = (line, max(vote, key=vote.__getitem__), rarity)
        return sorted(matches.values())

    def _find_candidates(self) -> Iterator[tuple[int, int]]:
        for document in range(len(self.documents)):
            limit = len(self.documents) if document < self._student_count else self._student_count
            for index in (self._structure, self._spelling):
                for neighbor in index.find_neighbors(document, NEIGHBOR_COUNT, limit):
                    yield document, neighbor
        for documents in self._failure_documents.values():
            if len(documents) <= MAX_FAILURE_COUNT:
                yield from combinations(documents, 2)

    def _score_pair(self, first: int, second: int) -> Pair:
        structure = _compute_overlap(self._structure, first, second, STRUCTURE_PRIOR_WEIGHT)
        spelling = _compute_overlap(self._spelling, first, second, SPELLING_PRIOR_WEIGHT)
        student, other = self.documents[first], self.documents[second]
        evidence, failures = [structure, spelling], []
        for failure in student.failures:
            count = len(self._failure_documents[failure])
            if failure in other.failures and count <= MAX_FAILURE_COUNT:
                failures.append(SharedFailure(failure.exercise, count, failure.mistake))
                weight = NAMED_FAILURE_EVIDENCE if failure.mistake else UNNAMED_FAILURE_EVIDENCE
                evidence.append(weight / (count - 1))
        return Pair(
            students=(student.name, other.name),
            # Each kind of evidence only adds, since a disguise removes some kinds entirely.
            similarity=round(1 - math.prod(1 - value for value in evidence), 4),
            structure=round(structure, 4),
            spelling=round(spelling, 4),
            failures=tuple(failures),
            source=other.source,
        )


def _compute_overlap(index: FeatureIndex, first: int, second: int, prior_weight: float) -> float:
    """Return the larger containment, which statements inserted into a copy do not reduce."""
    return max(
        index.compute_containment(first, second, prior_weight),
        index.compute_containment(second, first, prior_weight),
    )
