"""Synthesise the missing example clips. Needs `pip install piper-tts`, which is GPL.

Piper speaks a little differently each time. The demo's examples are takes that the judge hears as
neutral, and as each emotion after its conversion.
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

import emoconv
from emoconv.demo.tabs import EXAMPLES as IN_THE_DEMO
from emoconv.store import DEFAULT_JUDGE

LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
JOHN = "en/en_US/john/medium/en_US-john-medium.onnx"
CORI = "en/en_GB/cori/high/en_GB-cori-high.onnx"
EXAMPLES = {
    "synthetic-garden.flac": (CORI, "We moved the old bench into the garden on Monday."),
    "synthetic-home.flac": (JOHN, "We will be home in the evening, a little after nine."),
    "synthetic-train.flac": (
        LJSPEECH,
        "The train leaves in ten minutes, and we still need our tickets.",
    ),
}
MOST_TAKES = 60
UNHURRIED = SynthesisConfig(length_scale=1.15)


def take(voice: PiperVoice, text: str) -> np.ndarray:
    chunks = [chunk.audio_float_array for chunk in voice.synthesize(text, UNHURRIED)]
    return np.pad(0.5 * np.concatenate(chunks), voice.config.sample_rate // 5)


def clear_take(voice: PiperVoice, text: str) -> np.ndarray:
    converter = emoconv.load_converter()
    judge = emoconv.load_recognizer(DEFAULT_JUDGE)
    for _ in range(MOST_TAKES):
        speech, rate = take(voice, text), voice.config.sample_rate
        analysis = converter.analyse(speech, rate)
        if judge.recognize(speech, rate).emotion == "neutral" and all(
            judge.recognize(analysis.convert(emotion=emotion).recording).emotion == emotion
            for emotion in converter.controls.emotions
        ):
            return speech
    raise SystemExit(f"no take shows every emotion: {text}")


def main() -> None:
    for name, (voice_file, text) in EXAMPLES.items():
        if (path := Path(__file__).parent / "examples" / name).exists():
            continue
        model, config = (
            hf_hub_download("rhasspy/piper-voices", voice_file + suffix) for suffix in ("", ".json")
        )
        voice = PiperVoice.load(model, config)
        speech = clear_take(voice, text) if name in IN_THE_DEMO.values() else take(voice, text)
        with soundfile.SoundFile(path, "w", voice.config.sample_rate, 1) as file:
            file.comment = f"Synthetic speech: Piper voice {Path(voice_file).stem}"
            file.write(speech)


if __name__ == "__main__":
    main()
