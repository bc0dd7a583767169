"""The digests of a corpus's files, remembered so that a run need not read them all to start."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from emoconv.corpora.manifest import Clip
from emoconv.util.files import file_digest, read_text, text_digest, write_text

_SETTLED_NANOSECONDS = 2 * 10**9  # a file could change again within one tick of a coarse clock


def clip_digests(clips: Sequence[Clip], cache: Path) -> dict[str, str]:
    """Of each clip's sound, by its `key`. A file is read again when its size or times change."""
    names = sorted({str(clip.audio) for clip in clips})
    index = cache.expanduser() / f"digests-{text_digest(json.dumps(names))[:12]}.json"
    known = json.loads(read_text(index)) if index.exists() else {}
    found = {}
    of_file = {}
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    for name in names:
        stamp = _stamp(name)
        earlier, digest = known.get(name, (None, None))
        of_file[name] = digest if stamp and stamp == earlier else file_digest(Path(name))
        if stamp and stamp[-1] < settled:
            found[name] = [stamp, of_file[name]]
    if found != known:
        index.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_text(index, json.dumps(found))
    return {
        clip.key: text_digest(of_file[str(clip.audio)] + clip.stretch_tag)
        if clip.segment
        else of_file[str(clip.audio)]
        for clip in clips
    }


def _stamp(name: str) -> list[int] | None:
    try:
        status = os.stat(name)  # noqa: PTH116 - a Path for each of a million files is slow
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
