"""The exception that stands for a user's mistake rather than a bug."""

from pydantic import ValidationError


class EmoconvError(Exception):
    """Its message is one line that names the file or option and the cause."""


class NoSpeech(EmoconvError):
    """The sound is readable, but silent or of something else."""


def first_line(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def describe_invalid(error: ValidationError) -> str:
    """Pydantic's findings on one line, as `key: problem`."""
    problems = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "unknown key"
        elif key and isinstance(problem["input"], str | int | float):
            message += f", not {problem['input']!r}"
        problems.append(f"{key}: {message}" if key else message)
    return "; ".join(problems)
