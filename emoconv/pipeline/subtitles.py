"""SRT and WebVTT in a conversion's timing. Only the times change; the encoding stays."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emoconv.dsp.time_map import TimeMap
from emoconv.errors import EmoconvError
from emoconv.util.clock import cue_clock
from emoconv.util.files import is_utf16

# Some tools put a colon before the thousandths.
_TIME = r"(?:(\d+):)?(\d{1,2}):(\d{1,2})(?!\d)(?:([.,]|:(?=\d{3}))(\d{1,3}))?"
_CUE = re.compile(rf"{_TIME}[ \t]*-->[ \t]*{_TIME}", re.ASCII)
_LOOKS_LIKE_A_CUE = re.compile(r"[^\r\n]*\d[ \t]*-+>[ \t]*\d+[:.,;][^\r\n]*")
_WORD = re.compile(r"<\d[\d:]*:\d\d\.\d{3}>")  # WebVTT's time of a word within a cue


class Subtitles(NamedTuple):
    text: str
    encoding: str

    @classmethod
    def read(cls, path: Path) -> "Subtitles":
        content = path.read_bytes()
        # Latin-1 gives any bytes back as they were, and so serves for every 8-bit encoding.
        encoding = "utf-16" if is_utf16(content) else "latin-1"
        text = content.decode(encoding, "replace")
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if _LOOKS_LIKE_A_CUE.fullmatch(line) and not _CUE.search(line):
                raise EmoconvError(
                    f"{path}, line {number}: is not like 00:00:01,500 --> 00:00:03,000"
                )
        if not _CUE.search(text):
            raise EmoconvError(f"{path}: has no cues of SRT or WebVTT")
        return cls(text, encoding)

    def retimed(self, time_map: TimeMap) -> bytes:
        def moved(time: re.Match[str]) -> str:
            hours, minutes, seconds, mark, fraction = time.groups()
            old = 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")
            new = cue_clock(float(time_map.to_result(np.array(old))), "." if mark == "." else ",")
            return new if hours else new.removeprefix("00:")

        def all_moved(times: re.Match[str]) -> str:
            return re.sub(_TIME, moved, times[0])

        return _WORD.sub(all_moved, _CUE.sub(all_moved, self.text)).encode(self.encoding)
