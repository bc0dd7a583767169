"""What FFmpeg passes over in silence: whether a WAV or Ogg file is whole, and how it is joined."""

import mmap
import re
import struct

STREAMED_BYTES = 0x7F00_0000  # a program that writes to a pipe declares about the most that fits
_HEADER_BYTES = 1024  # by which writers miscount
_OGG_HEADER = 27
_FIRST_PAGE = 2  # a flag


def wav_is_cut(content: mmap.mmap) -> bool:
    """One wrong size is a writer's slip; a cut leaves both the file's and the data's too large."""
    if content[:4] == b"riff":  # Wave64
        return len(content) < int.from_bytes(content[16:24], "little") < 2**62
    if not (data := _wav_data(content)):
        return False
    start, size = data
    (whole,) = struct.unpack_from("<I", content, 4)
    return all(
        len(content) + _HEADER_BYTES < end and declared < STREAMED_BYTES
        for end, declared in ((8 + whole, whole), (start + size, size))
    )


def wav_runs_on(content: mmap.mmap) -> bool:
    """Whether sound follows the declared data, as when a recorder died before it could tell."""
    if not (data := _wav_data(content)):
        return False
    end = sum(data)
    rest = content[end : end + 9]
    for padding in (0, 1):
        name = rest[padding:][:4]
        size = int.from_bytes(rest[padding + 4 :][:4], "little")
        is_chunk = re.fullmatch(rb"[\w ]{4}", name) and end + size <= len(content)
        if is_chunk or name.startswith((b"ID3", b"TAG", b"APET")):
            return False
    return len(content) - end > _HEADER_BYTES


def _wav_data(content: mmap.mmap) -> tuple[int, int] | None:
    """Where the sound starts and its declared size, in bytes."""
    place = 12
    while content[:4] == b"RIFF" and place + 8 <= len(content):
        name, size = struct.unpack_from("<4sI", content, place)
        if name == b"data":
            return place + 8, size
        place += 8 + size + size % 2
    return None


def ogg_links(content: mmap.mmap) -> list[slice] | None:
    """The bytes of each of the files that were chained into this one. None if it is cut off."""
    starts = list[int]()
    place = content.find(b"OggS")
    opening = False
    while place >= 0:
        header = content[place : place + _OGG_HEADER]
        if len(header) < _OGG_HEADER:
            return None
        table = content[place + _OGG_HEADER : place + _OGG_HEADER + header[-1]]
        if (end := place + _OGG_HEADER + header[-1] + sum(table)) > len(content):
            return None
        if not starts or (header[5] & _FIRST_PAGE and not opening):
            starts.append(place)
        opening = bool(header[5] & _FIRST_PAGE)
        place = content.find(b"OggS", end)
    return [*map(slice, starts, [*starts[1:], len(content)])]
