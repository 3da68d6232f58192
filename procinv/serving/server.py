"""Listening on a port."""

import socket
from collections.abc import Callable
from importlib.util import find_spec

from procinv.core.errors import ProcinvError
from procinv.run import Run

GRACE_SECONDS = 5
"""How long the requests under way may take once the server is told to stop."""


def serve(run: Run, host: str, port: int, on_listening: Callable[[str], None]) -> None:
    """Answer requests until interrupted. `on_listening` gets the address; port 0 picks one."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ProcinvError(
            "Serving needs FastAPI and uvicorn, which the extra procinv[server] brings. "
            "In procinv's clone, run: pip install '.[server]'"
        )
    import uvicorn

    from procinv.serving.app import create_app

    app = create_app(run)
    with _listening(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        on_listening(f"http://{name}:{listener.getsockname()[1]}")
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    if not host:  # to a socket it means every interface, and it is more likely an unset variable
        raise ProcinvError("--host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ProcinvError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. "
            "Choose another --port or --host."
        ) from None
    # asyncio does this only for sockets that it made; without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
