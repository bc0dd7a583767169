import numpy as np
import torch

from emoconv.audio.reading import read_audio
from emoconv.segmentation.voice_activity import hop_probabilities
from emoconv.util.files import packaged_file
from tests.helpers import EXAMPLE


def test_it_gives_what_sileros_own_model_gives():
    speech = torch.from_numpy(read_audio(EXAMPLE).speech)
    model = torch.jit.load(packaged_file("silero_vad", "data/silero_vad.jit", ""))
    np.testing.assert_allclose(
        hop_probabilities(speech), model.audio_forward(speech[None], 16_000)[0], atol=1e-3
    )
