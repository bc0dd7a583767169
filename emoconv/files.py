"""Writing files whole or not at all, and recognising them by content."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from emoconv.errors import EmoconvError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has succeeded."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise EmoconvError(f"{path}: cannot be written ({error.strerror or error})") from error


def remove_partial_files(folder: Path) -> None:
    """What `atomic_path` left there when its process was killed."""
    for partial in folder.glob(".*.partial"):
        partial.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EmoconvError(f"{path}: cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise EmoconvError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise EmoconvError(f"{path}: already exists; choose another name or pass --overwrite")


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise EmoconvError(f"{path}: cannot be read ({error.strerror})") from error


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def same_file(first: Path, second: Path) -> bool:
    """True through links, and through letter case where the disk ignores it."""
    return first.exists() and second.exists() and first.samefile(second)


def packaged_file(package: str, file: str, install: str) -> Path:
    """A file that ships inside a package, found without importing the package."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise EmoconvError(f"the package {package} is not installed; {install}")
    return Path(spec.origin).parent / file
