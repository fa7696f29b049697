"""Landlock rules: a worker may read the standard library, allowed packages and shared libraries."""

from __future__ import annotations

import os
import site
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from grader.sandbox.linux.syscalls import call_libc

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
CREATE_RULESET_VERSION = PATH_BENEATH = 1
WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE, IOCTL_DEV = (1 << n for n in (1, 2, 3, 14, 15))
EXECUTE, MAKE_DIR, MAKE_REG = 1 << 0, 1 << 7, 1 << 8
RIGHT_COUNTS = {1: 13, 2: 14, 3: 15, 4: 15}  # by Landlock ABI version; later versions have 16


def find_readable_roots(packages: set[str]) -> list[str]:
    mapped_files = (
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
    )
    library_directories = {
        Path(name).parent for name in set(mapped_files) if ".so" in Path(name).name
    }
    roots = {Path(os.__file__).parent, *library_directories}
    for spec in filter(None, map(PathFinder.find_spec, packages)):
        roots.update(map(Path, spec.submodule_search_locations or [spec.origin or ""]))
    return sorted({str(root.resolve()) for root in roots if root.is_absolute()})


def create_ruleset(
    roots: list[str],
    writable_paths: Sequence[str] = (),
    executable_paths: Sequence[str] = (),
    private_directory: str = "",
) -> int | None:
    """Return a ruleset descriptor that allows reading `roots`, or None without Landlock."""
    try:
        version = call_libc("syscall", CREATE_RULESET, None, 0, CREATE_RULESET_VERSION)
    except OSError:
        return None
    supported_rights = (1 << RIGHT_COUNTS.get(version, 16)) - 1
    ruleset_attr = struct.pack("Q", supported_rights)
    ruleset_fd = call_libc("syscall", CREATE_RULESET, ruleset_attr, len(ruleset_attr), 0)
    # Other packages, including the solutions, may be installed inside the standard library.
    site_directories = [*site.getsitepackages(), *site.getsitepackages([sys.base_prefix])]
    site_directories += [directory for directory in sys.path if directory.endswith("-packages")]
    excluded = {os.path.realpath(directory) for directory in site_directories}
    for root in roots:
        if Path(root).is_dir():
            _allow_path(ruleset_fd, root, READ_DIR)
        for path in _expand_excluding(root, excluded):
            _allow_path(ruleset_fd, path, READ_FILE)
    _allow_path(ruleset_fd, "/etc/ld.so.cache", READ_FILE)
    for path in writable_paths:
        directory_rights = READ_DIR if Path(path).is_dir() else 0
        rights = READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV | directory_rights
        _allow_path(ruleset_fd, path, rights & supported_rights)
    for path in executable_paths:
        _allow_path(ruleset_fd, path, READ_FILE | EXECUTE)
    if private_directory:
        rights = READ_FILE | READ_DIR | WRITE_FILE | TRUNCATE | MAKE_DIR | MAKE_REG
        _allow_path(ruleset_fd, private_directory, rights & supported_rights)
    return ruleset_fd


def _expand_excluding(path: str, excluded: set[str]) -> Iterator[str]:
    """Yield the fewest paths that cover `path` except `excluded`. Landlock has no deny rules."""
    if any(directory.startswith(path + os.sep) for directory in excluded):
        for entry in os.scandir(path):
            if not entry.is_symlink():
                yield from _expand_excluding(entry.path, excluded)
    elif path not in excluded:
        yield path


def _allow_path(ruleset_fd: int, path: str, rights: int) -> None:
    with suppress(FileNotFoundError, PermissionError):
        path_fd = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights, path_fd)
        call_libc("syscall", ADD_RULE, ruleset_fd, PATH_BENEATH, rule, 0)
        os.close(path_fd)


def restrict_self(ruleset_fd: int) -> None:
    call_libc("syscall", RESTRICT_SELF, ruleset_fd, 0)
    os.close(ruleset_fd)  # all forks share it, so an added rule would apply to later workers
