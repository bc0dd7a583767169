"""Tell from one person's words whether they talk to a human or a machine."""

import argparse
from functools import cache
from pathlib import Path

from emoconv.cli.shared import Failures, add_device, needing_extra
from emoconv.errors import EmoconvError
from emoconv.util.spreadsheet import csv_text


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="FILE", help="a TextGrid, or that person's sound")
    add("--model", metavar="RUN", help="a trained one; without it, the features are printed")
    add("--language", help="fr or en (default: the model's)")
    add("--whisper", help="writes the words of sound down (default: openai/whisper-small)")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    import torch

    from emoconv.conversation.interlocutor import load_interlocutor_model
    from emoconv.conversation.linguistic import FEATURES, language_of, linguistic_features
    from emoconv.conversation.signals import STEP_SECONDS
    from emoconv.conversation.transcripts import DEFAULT_WHISPER, read_words
    from emoconv.encoders.transcriber import Transcriber, language_code
    from emoconv.util.devices import pick_device

    model = load_interlocutor_model(options.model) if options.model else None
    if not (given := options.language or (model and model.config.language)):
        raise EmoconvError("give a --model, or a --language for the features alone")
    language = language_code(given)
    if model and language != model.config.language:
        raise EmoconvError(f"--language: the model has learned {model.config.language}")
    with needing_extra("interlocutor"):
        language_of(language)
    name = options.whisper or DEFAULT_WHISPER
    whisper = cache(lambda: Transcriber(name, pick_device(options.device)))
    failures = Failures()
    rows: list[dict[str, object]] = []
    for path in options.inputs:
        with failures.noted():
            features = linguistic_features(read_words(path, language, whisper), language)
            if not model:
                rows += [
                    {"file": str(path), "start": step * STEP_SECONDS}
                    | dict(zip(FEATURES, values, strict=True))
                    for step, values in enumerate(features.astype(float).round(3).tolist())
                ]
                continue
            human = round(float(model.human([torch.from_numpy(features)])[0]), 3)
            partner = "human" if human > 0.5 else "machine"
            rows.append({"file": str(path), "interlocutor": partner, "probability_of_human": human})
    print(csv_text([*rows[0]], rows) if rows else "", end="")
    return failures.exit_status
