"""Times as subtitles write them."""


def cue_clock(seconds: float, mark: str = ",") -> str:
    """`01:02:03,500`. WebVTT's `mark` is a full stop."""
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{thousandths:03}"
