"""Finding a corpus's files, whatever their letter case."""

from pathlib import Path

from emoconv.errors import EmoconvError


def entries(folder: Path, *names: str) -> list[Path]:
    wanted = {name.lower() for name in names}
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path for path in found if path.name.lower() in wanted)


def entry(folder: Path, *names: str) -> Path:
    """The only one that has one of these names."""
    match entries(folder, *names):
        case [only]:
            return only
        case []:
            raise EmoconvError(f"{folder}: has no {names[0]}, as this corpus has")
        case several:
            listed = " and ".join(path.name for path in several)
            raise EmoconvError(f"{folder}: has both {listed}; keep the one that is meant")


def tables_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[cC][sS][vV]"))
