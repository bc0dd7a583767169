"""What keeps a local server local."""

import socket

from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from emoconv.errors import EmoconvError

LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = [LOOPBACK, "localhost"]


def local_only(host: str) -> list[Middleware]:
    """On loopback, refuse other host names: a web page could point its own name at this one."""
    if host not in _LOCAL_NAMES:
        return []
    return [Middleware(TrustedHostMiddleware, allowed_hosts=_LOCAL_NAMES)]


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise EmoconvError(f"--port: cannot listen on {host}:{port} ({error})") from error
