"""A wheel as a read-only source tree. Nothing is extracted, and no declared size is believed."""

import errno
import hashlib
import io
import re
import zipfile
import zlib
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from probe import limits
from probe.errors import FetchError, WheelError

if TYPE_CHECKING:
    from email.message import Message

_LIBRARY_PREFIX = re.compile(r"^[^/]+\.data/(?:purelib|platlib)/")
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class _CappedFile(io.BufferedReader):
    """zipfile takes in the whole list of entries with one read, which is refused here."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > limits.WHEEL_DIRECTORY_BYTES:
            raise ValueError("its list of files is too large")
        return super().read(size)


class Wheel(AbstractContextManager["Wheel"]):
    """A distribution's files, by the paths at which they would be installed.

    `read` raises WheelError for what is true of every copy, and FetchError for a fault of this one.
    """

    def __init__(
        self,
        path: Path,
        package: str | None = None,
        version: str | None = None,
        sha256: str | None = None,
    ) -> None:
        self.path = path
        self._sha256 = sha256
        # A cached wheel is named by its hash, which tells the user nothing.
        self._label = f"the wheel of {package} {version}" if package and version else str(path)
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._ambiguous: set[str] = set()
        try:
            self._file = _CappedFile(io.FileIO(path))
        except OSError as error:
            cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
            raise self._error(f"cannot be read: {cause}") from error
        try:
            self._open()
            self.paths = self._members.keys()
            self.folders = self._folders()
            self.package: str = package or self._field("Name")
            self.version: str = version or self._field("Version")
        except BaseException:
            self.close()
            raise

    def stamp(self, path: str) -> tuple[int, int]:
        return self._members[path].CRC, self._members[path].file_size

    def read(self, path: str) -> bytes:
        member = self._members.get(path)
        if member is None:
            raise self._error(f"has no file {path!r}")
        if path in self._ambiguous:
            raise self._error(f"holds {path!r} twice, with different contents")
        # zipfile cannot bound what the other methods expand to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._error(f"{path!r} is compressed by an unsupported method")
        if member.file_size > limits.MEMBER_BYTES:
            raise self._error(f"{path!r} is larger than {limits.MEMBER_BYTES // limits.MIB} MiB")
        # Twice, as zlib reports a lack of memory as it reports damage.
        for _ in range(2):
            try:
                with self._zip.open(member) as file:
                    # A member that outruns its declared size is cut there, and fails its checksum.
                    return file.read(member.file_size + 1)
            except _ZIP_ERRORS as error:
                # A damaged offset makes a seek fail, with EINVAL.
                is_io = isinstance(error, OSError) and error.errno != errno.EINVAL
                if fault := str(error) if is_io else self._fault_of_copy:
                    raise FetchError(f"{self._label}: cannot be read: {fault}") from error
        raise self._error(f"{path!r} is damaged or encrypted")

    @cached_property
    def _fault_of_copy(self) -> str | None:
        try:
            self._file.seek(0)
            digest = hashlib.file_digest(self._file, "sha256").hexdigest()
        except OSError as error:
            return str(error)
        return None if self._sha256 in (None, digest) else "it changed on disk; try again"

    @property
    def requirements(self) -> list[str]:
        return [" ".join(line.split()) for line in self._metadata.get_all("Requires-Dist", [])]

    def close(self) -> None:
        self._file.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> None:
        try:
            self._zip = zipfile.ZipFile(self._file)
        except _ZIP_ERRORS as error:
            raise self._error(f"is not a usable wheel: {error}") from error
        if len(self._zip.infolist()) > limits.WHEEL_ENTRIES:
            raise self._error(f"holds more than {limits.WHEEL_ENTRIES:,} files")
        for member in self._zip.infolist():
            self._add(member)

    def _add(self, member: zipfile.ZipInfo) -> None:
        name = member.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or _ABSOLUTE.match(name):
            raise self._error(f"holds a path that leads outside it: {name[:200]!r}")
        if name.endswith("/") or not parts:
            return
        path = _LIBRARY_PREFIX.sub("", "/".join(parts))
        first = self._members.setdefault(path, member)
        if (first.CRC, first.file_size) != (member.CRC, member.file_size):
            self._ambiguous.add(path)

    def _folders(self) -> set[str]:
        folders: set[str] = set()
        room = limits.WHEEL_DIRECTORY_BYTES
        for path in self._members:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
                room -= len(path)
                if room < 0 or len(folders) > limits.WHEEL_ENTRIES:
                    raise self._error("holds too many folders")
        return folders

    @cached_property
    def _metadata(self) -> "Message":
        from email.parser import HeaderParser

        found = [path for path in self._members if _METADATA.fullmatch(path)]
        if len(found) != 1:
            raise self._error(f"is not a wheel: it has {len(found)} .dist-info/METADATA files")
        return HeaderParser().parsestr(self.read(found[0]).decode("utf-8-sig", "replace"))

    def _field(self, name: str) -> str:
        value = self._metadata.get(name, "").strip()
        if not re.fullmatch(r"[\w.!+-]{1,200}", value, re.ASCII):
            raise self._error(f"its METADATA has no valid {name}")
        return value

    def _error(self, problem: str) -> WheelError:
        return WheelError(f"{self._label}: {problem}")
