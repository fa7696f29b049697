"""Listing the entries of an untrusted zip or tar archive, in memory."""

from __future__ import annotations

import importlib
import io
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.text import sanitize_line

MAX_ENTRIES = 200_000  # including ignored ones, such as a virtual environment's
MAX_LINK_BYTES = 4096
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"
UTF8_NAME_FLAG = 0x800
TAR_SIGNATURE, TAR_SIGNATURE_OFFSET = b"ustar", 257
DECOMPRESSOR_MODULES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}


class ArchiveEntry(NamedTuple):
    path: str
    size: int
    read: Callable[[int], bytes] | None  # None for a directory
    error: str | None = None
    link_target: str | None = None


class ArchiveError(GraderError):
    """`contents` is what could be decompressed of a damaged archive, and None for an intact one."""

    def __init__(self, name: str, problem: str, contents: bytes | None = None) -> None:
        super().__init__(f"{sanitize_line(name)} {problem}.")
        self.problem, self.contents = problem, contents


class ArchiveReader:
    """Reads archives by their contents, whatever their names, up to `max_bytes` in total."""

    def __init__(self, max_bytes: int, max_entries: int = MAX_ENTRIES) -> None:
        self.remaining_bytes, self._remaining_entries = max_bytes, max_entries
        self.size_problem = f"is over the limit of {max_bytes // MEGABYTE} MB once unzipped"
        self._count_problem = f"is over the limit of {max_entries} entries"

    def list_entries(self, data: bytes, name: str) -> list[ArchiveEntry]:
        """Raises ArchiveError if `data` is corrupt, past a limit, or in another format."""
        for signature, module_name in DECOMPRESSOR_MODULES.items():
            if data.startswith(signature):
                return self._list_tar(self._decompress(data, module_name, name), name)
        if data.startswith(TAR_SIGNATURE, TAR_SIGNATURE_OFFSET):
            return self._list_tar(data, name)
        if data.startswith((b"Rar!", b"7z\xbc\xaf")):
            raise ArchiveError(name, "is neither a zip nor a tar archive")
        if (entry_count := data.count(ZIP_ENTRY_SIGNATURE)) > self._remaining_entries:
            raise ArchiveError(name, self._count_problem)
        self._remaining_entries -= entry_count
        return list_zip(io.BytesIO(data), name, data)

    def _decompress(self, data: bytes, module_name: str, name: str) -> bytes:
        output = io.BytesIO()
        try:
            with importlib.import_module(module_name).open(io.BytesIO(data)) as stream:
                while self.remaining_bytes >= 0 and (chunk := stream.read1(MEGABYTE)):
                    self.remaining_bytes -= output.write(chunk)
        except Exception:  # each decompressor has its own error classes
            raise ArchiveError(name, "is damaged", output.getvalue()) from None
        if self.remaining_bytes < 0:
            raise ArchiveError(name, self.size_problem)
        return output.getvalue()

    def _list_tar(self, data: bytes, name: str) -> list[ArchiveEntry]:
        import tarfile

        entries = []
        try:
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
                for info in archive:
                    self._remaining_entries -= 1
                    if self._remaining_entries < 0:
                        raise ArchiveError(name, self._count_problem)
                    read = partial(_read_slice, data, info.offset_data, info.size)
                    if info.issym() or info.islnk():
                        # A hard link's target is relative to the root of the archive.
                        root = "../" * info.name.removeprefix("./").count("/") * info.islnk()
                        target = root + info.linkname
                        entries.append(ArchiveEntry(info.name, 0, None, "is a link", target))
                    elif info.isdir():
                        entries.append(ArchiveEntry(info.name, 0, None))
                    elif info.isreg():
                        error = "is a sparse file" if info.issparse() else None
                        entries.append(ArchiveEntry(info.name, info.size, read, error))
        except (tarfile.TarError, ValueError, OverflowError, RecursionError):
            raise ArchiveError(name, "is not a tar archive, or is damaged", data) from None
        return entries


def list_zip(file: Path | IO[bytes], name: str, data: bytes = b"") -> list[ArchiveEntry]:
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_ERRORS:
        raise ArchiveError(name, "is not a zip, or is damaged", data) from None
    return list(_iterate_zip(archive))


def _iterate_zip(archive: zipfile.ZipFile) -> Iterator[ArchiveEntry]:
    for info in archive.infolist():
        path, error = _decode_path(info), _find_entry_error(info)
        read = None if path.endswith("/") else partial(_read_entry, archive, info)
        if read and stat.S_ISLNK(info.external_attr >> 16):
            target = ""
            with suppress(GraderError):
                target = "" if error else read(MAX_LINK_BYTES).decode(errors="replace")
            yield ArchiveEntry(path, 0, None, "is a link", target)
        else:
            yield ArchiveEntry(path, info.file_size, read, error if read else None)


def _decode_path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not info.flag_bits & UTF8_NAME_FLAG:  # Canvas and macOS write UTF-8 without the flag
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    return path.replace("\\", "/")


def _find_entry_error(info: zipfile.ZipInfo) -> str | None:
    if info.flag_bits & 1:
        return "has a password"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "uses an unusual compression"  # zipfile would decompress it without a size limit
    return None


def _read_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo, length: int) -> bytes:
    try:
        with archive.open(info) as file:
            return file.read(length)
    except ZIP_ERRORS:
        raise GraderError(f"{sanitize_line(info.filename)} is damaged in its zip.") from None


def _read_slice(data: bytes, offset: int, size: int, length: int) -> bytes:
    return data[offset : offset + min(size, length)]
