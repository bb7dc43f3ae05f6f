"""When to give up waiting for an answer. Time is counted in calls of `send` that had nothing to say: one a frame."""

from archives.errors import SchemaError, describe

_MOST_DOUBLINGS = 4


class ResendTimer:
    def __init__(self, resend_after: int) -> None:
        if not isinstance(resend_after, int) or resend_after < 1:
            raise SchemaError(f"resend_after must be 1 or more, got {describe(resend_after)}")
        self.now = 0
        self._shortest = resend_after
        self._round_trip = 0.0
        self._started = self._unanswered = 0

    def restart(self) -> None:
        self._started = self.now

    def answered(self, sent_at: int) -> None:
        """A packet that is sent again has a new number, so an answer is never taken for that of another.

        The estimate rises at once and falls slowly, since resending too early is what keeps a connection busy.
        """
        sample = self.now - sent_at
        self._round_trip = max(sample, self._round_trip + (sample - self._round_trip) / 8)
        self._unanswered = 0

    def expires(self) -> bool:
        """After two tries in a row that get no answer, each wait is twice the last."""
        doublings = min(max(self._unanswered - 1, 0), _MOST_DOUBLINGS)
        if self.now - self._started < max(self._shortest, int(1.25 * self._round_trip) + 1) << doublings:
            return False
        self._unanswered += 1
        self.restart()
        return True
