"""MSP-Podcast's rating scale: 1 (calm) to 7 (excited)."""

from emoconv.errors import EmoconvError

LOWEST = 1.0
HIGHEST = 7.0
MIDDLE = 4.0
SPAN = HIGHEST - LOWEST
DIMENSIONS = ("arousal", "valence", "dominance")
LEAST_LABEL_DEVIATION = 0.1  # where all listeners agree, a divergence would be infinite


def check_level(level: float) -> float:
    if not LOWEST <= level <= HIGHEST:
        raise EmoconvError(f"arousal {level:g} is outside the scale of 1 (calm) to 7 (excited)")
    return float(level)


def clamp_level(level: float) -> float:
    return min(max(float(level), LOWEST), HIGHEST)
