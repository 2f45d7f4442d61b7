"""Worker processes that outlive a command. To start one takes longer than most tests do."""

from probe.read.pool import Pool

SPARE = []


class SharingPool(Pool):
    """A worker keeps nothing but parsed files, by their content, as it does between releases."""

    def __init__(self):
        super().__init__()
        self._workers = [SPARE.pop() if SPARE else each for each in self._workers]
        self._idle = list(self._workers)

    def close(self):
        with self._changed:
            self._closed = True
            idle = list(self._idle)
        SPARE.extend(idle)
        for busy in set(self._workers) - set(idle):
            busy.close()
