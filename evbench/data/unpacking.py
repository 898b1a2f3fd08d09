"""Unpacking archives, so that nothing lands outside the folder and no half of one remains."""

import logging
import lzma
import shutil
import subprocess
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from evbench.data.digests import content_digests
from evbench.errors import DataError, LimitError
from evbench.files import cache_folder, digest
from evbench.io import is_clutter, is_recording
from evbench.limits import MAX_ARCHIVE_FILES, MAX_ARCHIVE_RATIO

SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".zip", ".7z")
_DEEPEST_NESTING = 2
# Small archives of sparse data pack very tightly, and can do no harm.
_ALWAYS_ALLOWED_BYTES = 2**28
_UNREADABLE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,  # zipfile's word for a password or an unknown method
)

log = logging.getLogger(__name__)


def is_archive(path: str | Path) -> bool:
    return str(path).lower().endswith(SUFFIXES)


@contextmanager
def building(target: Path) -> Iterator[Path | None]:
    """Yield an empty scratch folder beside `target`, or None if another process has made it."""
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.partial")
    with FileLock(target.with_name(f".{target.name}.lock")):
        shutil.rmtree(scratch, ignore_errors=True)
        if target.exists():
            yield None
            return
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def unpacked(root: Path) -> Path:
    """`root` as a folder of plain files: itself, or a copy in the cache if it is archived.

    It may be an archive, or a folder that holds archives and no other data.
    """
    if root.is_dir():
        content = sorted(path for path in root.iterdir() if not is_clutter(path.name))
        archives = [path for path in content if is_archive(path)]
        if not archives or any(path.is_dir() or is_recording(path) for path in content):
            return root.absolute()
    elif is_archive(root):
        archives = [root]
    else:
        raise DataError(f"{root}: root= takes a folder, or an archive of one")
    digests = content_digests(map(str, archives))
    key = digest([(archive.name, digests[str(archive)]) for archive in archives])
    target = cache_folder("unpacked") / key
    with building(target) as scratch:
        if scratch:
            for archive in archives:
                log.info("Unpacking %s to %s", archive, target)
                if not (scratch / _stem(archive)).exists():
                    unpack(archive, scratch / _stem(archive), alone=len(archives) == 1)
            scratch.rename(target)
    return target / _stem(root) if root.is_file() else target


def unpack(archive: Path, target: Path, alone: bool = True) -> None:
    """Unpack, along with the archives inside. A single top folder becomes `target` itself.

    Unless the archive is `alone`, a top folder of another name stays, since it may be a class.
    """
    _Unpacker(archive).unpack(archive, target, depth=0, alone=alone)


def _stem(archive: Path) -> str:
    suffix = next(suffix for suffix in SUFFIXES if archive.name.lower().endswith(suffix))
    return archive.name[: -len(suffix)].strip(".") or "content"


class _Unpacker:
    """Writes plain files only, and keeps one budget for an archive and all that is inside it."""

    def __init__(self, outermost: Path) -> None:
        self._outermost = outermost
        self._files = MAX_ARCHIVE_FILES
        self._bytes = max(outermost.stat().st_size * MAX_ARCHIVE_RATIO, _ALWAYS_ALLOWED_BYTES)

    def unpack(self, archive: Path, target: Path, depth: int, alone: bool = False) -> None:
        draft = target.with_name(f".{target.name}.unpacking")
        draft.mkdir()
        try:
            self._extract(archive, draft)
        except _UNREADABLE as error:
            inside = f"{archive.name} in it" if depth else "it"
            raise DataError(f"{self._outermost}: {inside} cannot be unpacked: {error}") from error
        if depth < _DEEPEST_NESTING:
            for inner in sorted(path for path in draft.rglob("*") if is_archive(path)):
                folder = inner.with_name(_stem(inner))
                if inner.is_file() and inner.name[0] != "." and not folder.exists():
                    self.unpack(inner, folder, depth + 1)
                    inner.unlink()
        content = [path for path in draft.iterdir() if not is_clutter(path.name)]
        if len(content) == 1 and content[0].is_dir() and (alone or content[0].name == target.name):
            content[0].rename(target)
            shutil.rmtree(draft)
        else:
            draft.rename(target)

    def _extract(self, archive: Path, folder: Path) -> None:
        suffix = archive.suffix.lower()
        if suffix == ".zip":
            with zipfile.ZipFile(archive) as bundle:
                members = [member for member in bundle.infolist() if not member.is_dir()]
                self._spend(len(members), sum(member.file_size for member in members))
                for member in members:
                    with bundle.open(member) as content:
                        self._write(folder, member.filename, content)
        elif suffix == ".7z":
            self._extract_7z(archive, folder)
        else:
            with tarfile.open(archive) as stream:
                self._extract_tar(stream, folder)

    def _extract_tar(self, stream: tarfile.TarFile, folder: Path) -> None:
        for member in stream:
            self._spend(1, member.size)
            if member.isfile() and (content := stream.extractfile(member)):
                self._write(folder, member.name, content)
            elif not member.isdir():
                raise DataError(
                    f"{self._outermost}: {member.name} is a link or a device, which evbench does "
                    "not unpack. If you trust the archive, unpack it yourself"
                )
        # tarfile stops without a word at a cut or damaged header, and short of gzip's checksum.
        ending = stream.fileobj.read(2**20) if stream.fileobj else b""
        if not ending.startswith(bytes(tarfile.BLOCKSIZE)):
            raise EOFError("it is cut short or damaged")

    def _extract_7z(self, archive: Path, folder: Path) -> None:
        program = shutil.which("bsdtar")
        if not program:
            raise DataError(
                f"{self._outermost}: unpacking .7z needs bsdtar (package libarchive-tools). "
                "Install it, or unpack the archive yourself and give root= the folder"
            )
        # Turned into a tar stream, its files pass the same checks as any others.
        command = [program, "-cf", "-", "--format", "pax", f"@{archive.absolute()}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            with tarfile.open(fileobj=child.stdout, mode="r|") as stream:
                self._extract_tar(stream, folder)
            child.communicate()
        if child.returncode:
            raise OSError("bsdtar finds it cut short, damaged or encrypted")

    def _spend(self, files: int, size: int) -> None:
        self._files -= files
        self._bytes -= size
        if min(self._files, self._bytes) < 0:
            raise LimitError(
                f"{self._outermost}: it unpacks past the limit of {MAX_ARCHIVE_FILES:,} files or "
                f"{MAX_ARCHIVE_RATIO} times its size. If you trust it, unpack it yourself"
            )

    def _write(self, folder: Path, name: str, content: IO[bytes]) -> None:
        # Read the Windows way, a name splits at both kinds of slash and shows any drive.
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise DataError(f"{self._outermost}: {name} would land outside the dataset's folder")
        file = folder.joinpath(*path.parts)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as stream:
            shutil.copyfileobj(content, stream)
