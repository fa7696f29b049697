"""Grading each entry of a download, unless its stored result is still valid."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.executors.protocol import Executor
from grader.classroom.file_choice import explain_ambiguity, get_chosen_file
from grader.classroom.final_results import Finalizer, adjust_exercise
from grader.classroom.key_selection import select_key
from grader.classroom.leaderboard import format_pseudonym_line
from grader.classroom.run_config import RunConfig
from grader.classroom.schema import ClassRecord, PartRecord, RunRecord
from grader.classroom.stored_attachments import (
    find_declared_files,
    merge_attachments,
    store_attachments,
)
from grader.classroom.stored_results import StoredResult, build_entry_record
from grader.classroom.stored_work import build_starter_record, build_work_record
from grader.core.digests import compute_engine_digest, compute_values_digest
from grader.core.errors import CorruptFileError, GraderError
from grader.core.result import Result
from grader.core.text import pluralize
from grader.grading.evaluation import build_unmarked_result
from grader.grading.keys.store import ProgressReporter
from grader.grading.manual_parts import add_manual_parts
from grader.grading.submission.archive import recompute_receipt
from grader.grading.submission.candidates import find_candidates
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.resolution import AmbiguousWorkError, Candidates
from grader.grading.submission.selection import Submission


class GradedEntry(NamedTuple):
    results: list[Result]  # the final result of each member of a team
    reused: bool
    choice_notes: tuple[str, ...]  # one for each choice between files


class GradingRun:
    def __init__(
        self, config: RunConfig, executor: Executor, format_feedback: Callable[[Result], str]
    ) -> None:
        self.config, self.executor, self._format_feedback = config, executor, format_feedback
        self.assignment, self.output_directory = config.assignment, config.output_directory

    def prepare(
        self,
        secret: str,
        print_status: Callable[[str], None],
        progress: ProgressReporter = iter,
        *,
        new_key: bool = False,
    ) -> None:
        """Load the answer key and the adjustments, prepare the executor, and record the run."""
        assignment, executor, directory = self.assignment, self.executor, self.output_directory
        course_digest = assignment.digest
        key, secret_hash, key_notice = select_key(
            assignment, directory, secret, new_key=new_key, progress=progress
        )
        self.key = key
        if partial_run := self.config.partial_run:
            partial_run.require_same_key(key.fingerprint)
        points = {name: exercise.points for name, exercise in key.exercises.items()}
        points |= {name: part.points for name, part in assignment.manual_parts.items()}
        max_score, score_maxima = self.config.load_adjustments(points)
        self.config.require_known_lateness()
        if partial_run:
            self.config.warnings += partial_run.get_file_warnings(
                self.config.policy.adjustment_rows
            )
        executor.prepare(assignment, key, (self.config.download_path, directory.path))
        engine_digest, device = compute_engine_digest(), " ".join(executor.device).strip()
        environment = (course_digest, secret_hash, engine_digest, device)
        ratios = directory.get_reference_ratios(environment)
        download_path = str(self.config.download_path.resolve())
        if partial_run and partial_run.kept_results and (previous_run := directory.run_record):
            if key.is_timed:
                partial_run.require_same_device(executor.device)
            ratios, download_path = previous_run.reference_ratios, previous_run.submissions
        ratios = executor.resolve_reference_ratios(ratios)
        self._grading_inputs = (
            key.fingerprint,
            environment,
            executor.isolation_level,
            sorted(ratios.items()),
        )
        record = RunRecord(
            assignment=assignment.name,
            course_digest=course_digest,
            secret_hash=secret_hash,
            engine_digest=engine_digest,
            device=device,
            reference_ratios=ratios,
            python_version=platform.python_version(),
            numpy_version=np.__version__,
            isolation_level=executor.isolation_level,
            submissions=download_path,
            options=self.config.options,
            key_fingerprint=key.fingerprint,
            max_score=max_score,
            score_maxima=score_maxima,
        )
        self.class_record = class_record = self._build_class_record()
        self.finalizer = Finalizer(directory, class_record)
        removed_students = directory.begin_run(key, record, class_record.students)
        directory.save_starter(build_starter_record(assignment))
        directory.save_class_record(replace(class_record, is_finished=False))
        if key_notice:
            print_status(key_notice)
        if removed_students:
            count = pluralize(len(removed_students), "student")
            print_status(f"Moved {count} not in this class to {directory.path / 'earlier'}.")

    def _build_class_record(self) -> ClassRecord:
        directory, parts = self.output_directory, self.assignment.manual_parts.values()
        caps_totals = directory.run_record is None or directory.run_record.max_score is not None
        with suppress(CorruptFileError):  # it is about to be replaced
            if previous := directory.load_class_record():
                caps_totals = previous.caps_totals
        return ClassRecord(
            students=tuple(submitter.student for submitter in self.config.download.submitters),
            parts=tuple(PartRecord(p.name, {**p.rubric}, p.patterns, p.question) for p in parts),
            caps_totals=caps_totals,
            accepted_drafts=tuple(sorted(self.config.accepted_drafts)),
            warnings=tuple(self.config.warnings),
        )

    def grade_all(self, job_count: int | None = None) -> Iterator[GradedEntry]:
        """Yield the entries in download order. Threads suffice: each mostly waits for a worker."""
        pool = ThreadPoolExecutor(job_count or self.executor.job_count)
        try:
            yield from pool.map(self._grade_entry, self.config.download.entries)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _grade_entry(self, entry: DownloadEntry) -> GradedEntry:
        directory, partial_run = self.output_directory, self.config.partial_run
        if partial_run and (kept := partial_run.kept_results.get(entry.submitters[0].student)):
            return self._adjust_kept_result(entry, kept)
        stored = [directory.load_result(submitter.student) for submitter in entry.submitters]
        cache_key = cached = index = None
        choice_notes: tuple[str, ...] = ()
        submissions: tuple[Submission, ...] = ()
        try:
            index = entry.index_files()
            chosen_file = get_chosen_file(entry, self.config.policy.adjustment_rows)
            candidates = find_candidates(self.assignment, index, chosen_file)
        except GraderError as error:
            team_result = build_unmarked_result(self.key, str(error))
        else:
            submissions = candidates.submissions
            graded_files = [file for submission in submissions for file in submission.files]
            graded_files += find_declared_files(self.assignment, index.files)
            entry = entry.select_attempt(max(file.attempt for file in graded_files))
            receipts = {s.files[0]: recompute_receipt(index, s) for s in submissions}
            cache_key = self._compute_cache_key(candidates, list(receipts.values()))
            reusable = (s for s in stored if s and s.result.automatic_part.earned is not None)
            if cached := next((s for s in reusable if s.cache_key == cache_key), None):
                team_result = cached.result
                choice_notes = cached.entry.choice_notes if cached.entry else ()
            else:
                team_result, choice_notes = self._grade_candidates(entry, candidates, receipts)
        if index is None or len(index.code_files) > 1:
            team_result = self._require_one_owner(entry, team_result)
        team = [submitter.student for submitter in entry.submitters]
        attachments = store_attachments(
            directory.path,
            self.assignment,
            index.files if index else (),
            submissions,
            is_unmarked=team_result.automatic_part.earned is None,
        )
        if partial_run:  # a resubmission of the code alone must not discard the report
            with suppress(CorruptFileError):  # it is about to be replaced
                if work := directory.load_work(team[0]):
                    attachments = merge_attachments(self.assignment, attachments, work.attachments)
        directory.save_work(build_work_record(team, submissions, attachments))
        results = []
        for submitter, previous in zip(entry.submitters, stored):
            student, name = submitter.student, submitter.name or None
            result = replace(team_result, student=student, name=name)
            result, slip_penalties = self._adjust_result(result, entry)
            rows = self.config.policy.adjustment_rows.get(student, ())
            record = build_entry_record(entry, submitter, rows, choice_notes, slip_penalties)
            results.append(self._save_result(StoredResult(result, cache_key, record), previous))
        return GradedEntry(results, cached is not None, choice_notes)

    def _adjust_kept_result(self, entry: DownloadEntry, kept: StoredResult) -> GradedEntry:
        """Apply the policy to a kept result. Its files are written only if it changes."""
        (submitter,), directory = entry.submitters, self.output_directory
        result = replace(kept.result, name=submitter.name or None)
        result, slip_penalties = self._adjust_result(result, entry)
        record = build_entry_record(entry, submitter, (), (), slip_penalties)
        if kept.entry:
            record = replace(record, files=kept.entry.files, choice_notes=kept.entry.choice_notes)
        stored = StoredResult(result, kept.cache_key, record)
        is_unchanged = result == kept.result and record == (kept.entry or record)
        is_stored = is_unchanged and directory.get_result_path(submitter.student).exists()
        result = self._save_result(stored, previous=stored if is_stored else None)
        return GradedEntry([result], True, record.choice_notes)

    def _adjust_result(
        self, result: Result, entry: DownloadEntry
    ) -> tuple[Result, tuple[float, ...]]:
        """Return `result` with its manual parts and adjustments, and `EntryRecord.slip_penalties`.

        A penalty is a share of what is not dropped.
        """
        result, policy = add_manual_parts(self.assignment, result), self.config.policy
        rows = policy.adjustment_rows.get(result.student or "", ())
        drops = {row.adjustment.exercise: [row.adjustment] for row in rows if row.adjustment.drops}
        counted = (
            adjust_exercise(e, drops[e.name]) if e.name in drops else e for e in result.exercises
        )
        adjusted = policy.adjust_result(replace(result, exercises=tuple(counted)), entry)
        slip_penalties = policy.list_slip_penalties(adjusted, entry)
        return replace(adjusted, exercises=result.exercises), slip_penalties

    def _save_result(self, stored: StoredResult, previous: StoredResult | None) -> Result:
        """Store the result and the feedback, and return the final result."""
        result, directory = self.finalizer.finalize_result(stored.result), self.output_directory
        if not self.executor.closed:  # after an interrupt, a failure is not the student's
            feedback = self._format_feedback(result) + format_pseudonym_line(self.key, result)
            directory.save_feedback(result.student or "", feedback)
            if stored != previous:
                directory.save_result(stored)
        return result

    def _require_one_owner(self, entry: DownloadEntry, result: Result) -> Result:
        """Return `result`, or an unmarked one if the files of `entry` may be several students'."""
        student, config = entry.submitters[0].student, self.config
        rows = config.policy.adjustment_rows.get(student, ())
        if any(row.file for row in rows) or not (
            reason := config.download.describe_ambiguity(self.assignment, student)
        ):
            return result
        return build_unmarked_result(self.key, f"{reason} {result.unmarked_reason or ''}".strip())

    def _grade_candidates(
        self,
        entry: DownloadEntry,
        candidates: Candidates,
        receipts: Mapping[SubmittedFile, str | None],
    ) -> tuple[Result, tuple[str, ...]]:
        """Return the result, and the notes on which file was selected."""
        try:
            submission = candidates.select_submission(self._grade_submission)
        except AmbiguousWorkError as error:
            reason = explain_ambiguity(
                error, entry.submitters[0].student, bool(self.assignment.manual_parts)
            )
            return build_unmarked_result(self.key, reason), ()
        result = replace(self._grade_submission(submission), receipt=receipts[submission.files[0]])
        # Without an isolation level no code ran, so that no file was graded.
        choices = submission.file_choices if result.isolation_level else ()
        return result, tuple(choice.note for choice in choices)

    def _grade_submission(self, submission: Submission) -> Result:
        try:
            return self.executor.grade(submission)
        except GraderError:
            raise
        except Exception as error:  # one submission must not abort the run
            reason = f"The grader failed on it, with {type(error).__name__}."
            return build_unmarked_result(self.key, reason)

    def _compute_cache_key(self, candidates: Candidates, receipts: list[str | None]) -> str:
        """Return a hash of everything that the result of `candidates` depends on."""
        submissions = [
            (s.notes, [(n, f.name, f.text, f.cells) for n, f in s.sources_by_module.items()])
            for s in candidates.submissions
        ]
        return compute_values_digest(
            submissions, candidates.problems, receipts, self._grading_inputs
        )
