"""How a conversion shows itself in Jupyter."""

from base64 import b64encode
from pathlib import Path

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import Recording, mix_down
from emoconv.audio.writing import encode_audio
from emoconv.dsp.plots import encoded, spectrograms

_SHOWN_SECONDS = 60  # the notebook's file holds them


def player_and_plot(source: AudioBuffer, result: AudioBuffer, caption: str) -> str:
    before = source.between(0, _SHOWN_SECONDS)
    after = result.between(0, _SHOWN_SECONDS)
    mono = Recording(mix_down(after.samples)[:, None], after.sample_rate)
    sound = b64encode(encode_audio(mono, Path("result.flac"))).decode()
    plot = encoded(spectrograms({"source": before.speech, "result": after.speech}))
    if result.seconds > _SHOWN_SECONDS:
        caption += f" The first {_SHOWN_SECONDS} s."
    return (
        f"<p>{caption}</p>"
        f'<audio controls src="data:audio/flac;base64,{sound}"></audio><br>'
        f'<img alt="Spectrograms and pitch" src="data:image/png;base64,{b64encode(plot).decode()}">'
    )
