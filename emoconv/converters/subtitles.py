"""SRT and WebVTT in a conversion's timing. Only the times change, in any 8-bit encoding."""

import re
from pathlib import Path

import numpy as np

from emoconv.dsp.time_map import TimeMap
from emoconv.errors import EmoconvError

_TIME = rb"(?:(\d+):)?(\d{1,2}):(\d{1,2})(?:([.,])(\d{1,3}))?"
_CUE = re.compile(
    rb"(?:^|(?<=\r))(?:\xef\xbb\xbf)?[ \t]*%b[ \t]*-->[ \t]*%b" % (_TIME, _TIME), re.MULTILINE
)
_WORD = re.compile(rb"<\d[\d:]*:\d\d\.\d{3}>")  # WebVTT's time of a word within a cue


def read_subtitles(path: Path) -> bytes:
    if not _CUE.search(content := path.read_bytes()):
        raise EmoconvError(f"{path}: has no cues of SRT or WebVTT; if it does, save it as UTF-8")
    return content


def retimed_subtitles(content: bytes, time_map: TimeMap) -> bytes:
    def moved(time: re.Match[bytes]) -> bytes:
        hours, minutes, seconds, mark, fraction = time.groups()
        old = (
            3600 * int(hours or 0)
            + 60 * int(minutes)
            + float(b"%b.%b" % (seconds, fraction or b"0"))
        )
        whole, thousandths = divmod(round(1000 * float(time_map.to_result(np.array(old)))), 1000)
        clock = b"%02d:%02d%b%03d" % (whole // 60 % 60, whole % 60, mark or b",", thousandths)
        return b"%02d:%b" % (whole // 3600, clock) if hours or whole >= 3600 else clock

    def all_moved(times: re.Match[bytes]) -> bytes:
        return re.sub(_TIME, moved, times[0])

    return _WORD.sub(all_moved, _CUE.sub(all_moved, content))
