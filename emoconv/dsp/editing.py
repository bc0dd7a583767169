"""Applying a change of pitch, timing and spectral envelope to a real recording."""

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SECONDS, Recording
from emoconv.dsp.bands import at_frames, filtered
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import ProsodyChange, with_prosody
from emoconv.dsp.splicing import Rendered


def edited(
    phrase: Recording, marks: PitchMarks, change: ProsodyChange, gains: torch.Tensor
) -> Rendered:
    """`gains` is (1, frames, bands) in dB, in the source's timing."""
    retimed = with_prosody(phrase, marks, change)
    time_map = change.time_map(phrase.seconds)
    origins = time_map.to_source(np.arange(0, retimed.seconds, FRAME_SECONDS)) / FRAME_SECONDS
    gains = at_frames(gains.cpu(), torch.from_numpy(origins))
    return Rendered(filtered(retimed, gains).samples, time_map)
