"""How a conversion shows itself in Jupyter."""

from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING

from emoconv.audio.recording import Recording, mix_down
from emoconv.audio.writing import encode_audio
from emoconv.dsp.plots import encoded, spectrograms

if TYPE_CHECKING:
    from emoconv.converters.conversion import Conversion

_SHOWN_SECONDS = 60  # the notebook's file holds them


def player_and_plot(result: "Conversion") -> str:
    source, converted = (each.between(0, _SHOWN_SECONDS) for each in (result.source, result.buffer))
    mono = Recording(mix_down(converted.samples)[:, None], converted.sample_rate)
    sound = b64encode(encode_audio(mono, Path("result.flac"))).decode()
    plot = encoded(spectrograms({"source": source.speech, "result": converted.speech}))
    extent = f" The first {_SHOWN_SECONDS} s." * (result.buffer.seconds > _SHOWN_SECONDS)
    return (
        f"<p>The source's arousal is {result.source_arousal:.1f}; "
        f"asked for {result.target_arousal:.1f}.{extent}</p>"
        f'<audio controls src="data:audio/flac;base64,{sound}"></audio><br>'
        f'<img alt="Spectrograms and pitch" src="data:image/png;base64,{b64encode(plot).decode()}">'
    )
