"""Telling the names that a student gives to their own files from names that identify students."""

from __future__ import annotations

import re
from functools import lru_cache

from grader.classroom.downloads.tree import Node

# These may be followed by a small number, as in `v2`, `draft 3` and `hw1`.
NUMBERED_WORDS = (
    "v|ver|version|rev|revision|draft|attempt|try|copy|backup|old|new|final|fixed|untitled|test"
    "|part|q|question|task|ex|exercise|problem|hw|homework|assignment|lab|project|week"
)
GENERIC_WORDS = frozenset(
    f"""{NUMBERED_WORDS.replace("|", " ")}
    answer answers archive assets backups bak best broken build checkpoint checkpoints clean code
    common config copie copies corrected current data dataset datasets debug demo doc docs done
    drafts earlier examples experiments extra fig figs figures files first fix handin handout
    helper helpers images img impl init last later latest layers lib log logs main master mine
    model models modified my newer newest notebook notebooks notes of older orig original other out
    output outputs plot plots prev previous real reference report results resubmission resubmit
    revised run scratch script scripts second setup sol solution solutions source src starter stub
    submission submit submitted temp template tests third tmp tools train update updated util utils
    venv versions weights wip work working""".split()
)
NUMBERED_WORD = re.compile(rf"(?<![a-z])(?:{NUMBERED_WORDS})[ _-]?\d{{1,2}}(?:\.\d)?(?!\d)")
DATE_OR_COPY_NUMBER = re.compile(r"\d{4}-\d\d-\d\d(?:[ _t-]\d\d(?:[-_.:]?\d\d){1,2})?|\(\d+\)")
CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
TOKEN = re.compile(r"[^\W\d_]+|\d+")
COLLECTION_NAME = re.compile(
    r"(?:section|sec|tutorial)(?:[ _-]?\d+[a-z]?|[ _-]\w+)?|section[a-z]"
    r"|(?:submissions|students|class|late|on[ _-]?time)(?:[ _-]?\(?\d+\)?)?",
    re.IGNORECASE,
)


def get_owner_words(node: Node, assignment_name: str) -> tuple[str, ...]:
    """Return the words and numbers in the name of `node` that could identify a student.

    They exclude generic words, version numbers, and the names of the assignment and the parent.
    """
    stem, assignment_name = node.stem.lower(), assignment_name.lower()
    if stem == assignment_name:
        return ()
    if node.parent and re.fullmatch(rf"{re.escape(assignment_name)}[ _-]?\d\d?", stem):
        return () if assignment_name in node.parent.child_stems else (stem,)  # as in conv2.py
    tokens = _split_name(node.stem)
    for own_name in (assignment_name, node.parent.stem if node.parent else ""):
        tokens = tokens.replace(_split_name(own_name), " ")
        tokens = tokens.replace(_split_name(own_name.lower()), " ")
    return tuple(token for token in tokens.split() if token not in GENERIC_WORDS)


def is_generic(node: Node, assignment_name: str) -> bool:
    """Return whether the name of `node` only describes a version or a part of someone's work."""
    return not get_owner_words(node, assignment_name)


def is_collection_name(node: Node) -> bool:
    """Return whether `node` is named as a set of students, such as `section 2` or `late`."""
    return COLLECTION_NAME.fullmatch(node.stem) is not None


def get_id_pattern(node: Node) -> str | None:
    """Return a key that is equal for ids of one series, such as s9 and s10. None without digits."""
    if node.stem.isdecimal():
        return "0" * len(node.stem)
    pattern, number_count = re.subn(r"\d+", "0", node.stem.lower())
    return pattern if number_count else None


@lru_cache(maxsize=1024)
def _split_name(name: str) -> str:
    """Return the words and numbers of `name`, apart from version numbers, each between spaces."""
    name = DATE_OR_COPY_NUMBER.sub(" ", CASE_BOUNDARY.sub(" ", name).lower())
    return f" {' '.join(TOKEN.findall(NUMBERED_WORD.sub(' ', name)))} "
