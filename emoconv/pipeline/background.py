"""A phrase's background, which goes round the converter and so holds its level."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SECONDS, Recording
from emoconv.dsp.background import NoiseProfile, gate, noise_profile, retimed, separated
from emoconv.dsp.loudness import match_loudness
from emoconv.dsp.power import active_power, true_runs
from emoconv.dsp.splicing import Rendered, playable
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech import Activity

_GUARD_FRAMES = 4  # speech is noticed about this late, and rings on as long
_SHORTEST_PAUSE = 6
_SEARCH_FRAMES, _ENOUGH_FRAMES = 500, 150  # of pause, to either side and in all
_INAUDIBLE_DB = 50.0  # under the speech
_QUIET = 0.1  # of the speech's power


class Background(NamedTuple):
    profile: NoiseProfile
    spoken: np.ndarray  # (frames,) of the phrase: 1 round its speech, and 0 in its pauses

    @classmethod
    def of(cls, buffer: AudioBuffer, activity: Activity, phrase: Segment) -> "Background | None":
        """From the nearest pauses. None where there are none, or they are as good as silent."""
        start, end = (round(each / FRAME_SECONDS) for each in (phrase.start, phrase.end))
        first = max(start - _SEARCH_FRAMES, 0)
        speech, power = (each[first : end + _SEARCH_FRAMES] for each in activity)
        within = slice(start - first, end - first)
        reference = float(active_power(torch.from_numpy(power[within])))
        pause = ~ndimage.maximum_filter1d(speech, 2 * _GUARD_FRAMES + 1)
        if not (runs := _nearest_pauses(pause, within)):
            return None
        usual = np.median(np.concatenate([power[each] for each in runs]))
        if usual < reference * 10 ** (-_INAUDIBLE_DB / 10):
            return None
        rate = FRAME_SECONDS * buffer.sample_rate
        stretches = [
            playable(
                buffer, round((first + each.start) * rate), round((first + each.stop) * rate)
            ).samples
            for each in runs
        ]
        # A loud sound in a pause may be speech that was missed, and is left to the profile.
        spoken = ~pause[within] | (power[within] > max(_QUIET * reference, 4 * usual))
        eased = ndimage.uniform_filter1d(ndimage.maximum_filter1d(spoken, 3).astype(np.float32), 3)
        return cls(noise_profile(stretches, buffer.sample_rate), eased)

    def around(
        self, render: Callable[[Recording], Rendered], phrase: Recording, decibels: float = 0
    ) -> Rendered:
        """`render` gets the voice alone, which comes back louder by `decibels`."""
        samples, background = separated(phrase, self.profile, self.spoken)
        voice = replace(phrase, samples=samples)
        rate = phrase.sample_rate
        samples, time_map = render(voice)
        if samples is voice.samples:
            return Rendered.unchanged(phrase)
        # A generator fills the pauses with a room of its own.
        samples = (
            samples * gate(self.spoken, time_map.to_source(np.arange(len(samples)) / rate))[:, None]
        )
        return Rendered(
            match_loudness(samples, voice, decibels)
            + retimed(background, rate, time_map, len(samples)),
            time_map,
        )


def _nearest_pauses(pause: np.ndarray, phrase: slice) -> list[slice]:
    """In and round the phrase, as far out as it takes to have enough."""
    frames = np.flatnonzero(pause)
    distance = np.maximum(np.maximum(phrase.start - frames, frames - phrase.stop), 0)
    near = np.zeros_like(pause)
    near[frames[distance <= np.sort(distance)[:_ENOUGH_FRAMES].max(initial=0)]] = True
    return [
        slice(start, end)
        for start, end in true_runs(near).tolist()
        if end - start >= _SHORTEST_PAUSE
    ]
