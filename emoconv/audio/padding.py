"""The samples that a codec adds before and after the sound, as FFmpeg notes them on a packet."""

import struct

import av


def set_skip(packet: av.Packet, start: int | None = None, end: int | None = None) -> None:
    """Correct how many are dropped at either side, if the packet has such a note."""
    if packet.has_sidedata("skip_samples"):
        note = packet.get_sidedata("skip_samples")
        noted_start, noted_end = struct.unpack_from("<II", bytes(note))
        counts = noted_start if start is None else start, noted_end if end is None else end
        note.update(struct.pack("<II", *counts) + bytes(note)[8:])
        packet.set_sidedata(note)
