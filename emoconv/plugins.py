"""A researcher's own Python file, which adds a generator, a loss, an encoder or a vocoder."""

import os
import sys
from importlib import import_module
from pathlib import Path

from emoconv.errors import EmoconvError, first_line

# The files that the user has passed, for the processes that this one starts.
_VARIABLE = "EMOCONV_PLUGINS"


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run that file. A stored model names only a kind, and never runs a file by itself.

    Raises:
        EmoconvError: The file is missing, or fails.
    """
    file = Path(path).expanduser().resolve()
    if file.suffix != ".py" or not file.is_file():
        raise EmoconvError(f"{path}: is not a Python file")
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # so that a worker can unpickle its classes
    try:
        module = import_module(file.stem)
    except (ImportError, SyntaxError) as error:
        raise EmoconvError(f"{path}: does not load: {first_line(error)}") from error
    if Path(module.__file__ or "") != file:
        raise EmoconvError(f"{path}: another module has that name; rename the file")
    os.environ[_VARIABLE] = os.pathsep.join(dict.fromkeys([*_passed(), str(file)]))


def load_passed_plugins() -> None:
    for path in _passed():
        load_plugin(path)


def _passed() -> list[str]:
    return [each for each in os.environ.get(_VARIABLE, "").split(os.pathsep) if each]
