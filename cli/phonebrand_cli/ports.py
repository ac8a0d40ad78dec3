"""Listening sockets."""

import socket

from phonebrand.errors import PhonebrandError


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]  # the rest repeats the address
        raise PhonebrandError(f"Cannot listen on port {port} of {host}: {cause}.") from None


def free_port(host: str = "127.0.0.1", port: int = 0) -> int:
    """`port` if it is free or, for 0, any that is."""
    with listen(host, port) as probe:
        return int(probe.getsockname()[1])
