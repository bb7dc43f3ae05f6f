"""What can go wrong on a connection, beyond a bad packet."""

from typing import NamedTuple

from archives.errors import Error, printable


class CallError(Error):
    """An RPC cannot be sent: its direction is wrong, or its object is gone or dormant."""


class QueueFullError(CallError):
    """The peer is too far behind to take another reliable call. Nothing was queued, so it can be made again later."""


class ClosedError(Error):
    """The peer has closed the connection."""


class HandlerError(Error):
    """An RPC, a notification or a callback raised its `__cause__`. The rest of the packet was dealt with."""


class Refusal(NamedTuple):
    """A call that arrived and did not run. `function` is empty if the call named none that is known."""

    function: str
    reason: str

    def __str__(self) -> str:
        return printable(f"refused {self.function or 'a call'}: {self.reason}")
