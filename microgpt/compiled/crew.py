# Generated from docs/appendix/decoding.md
# Edit the book, then run scripts/tangle.py. Digest: ceadec599699-3128c2c05ecc
"""Using fewer threads while other programs have the cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, process_time

TRIAL = 0.1  # seconds of work, from which to judge
RETRY = 1.0  # seconds of work, before all the threads are tried again
ENOUGH = 0.7  # of a core, for each thread


class Crew:
    """How many threads to use, out of `most`."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.count = most
        self.seconds = 0.0  # of work, since the count was last chosen
        self.given = 0.0  # the processor time in those
        self.was_short = False  # at the last trial of all the threads

    @contextmanager
    def at_work(self) -> Iterator[int]:
        """Time one piece of work, for which this gives the number of threads."""
        start = perf_counter()
        used = process_time()
        yield self.count
        self.seconds += perf_counter() - start
        self.given += process_time() - used
        if self.seconds >= (TRIAL if self.count == self.most else RETRY):
            self.choose(self.given / self.seconds)
            self.seconds = 0.0
            self.given = 0.0

    def choose(self, cores: float) -> None:
        """Set the count, from the number of cores that the last one was given."""
        if self.count < self.most:
            self.count = self.most
            return
        is_short = cores < ENOUGH * self.most
        if is_short and self.was_short:
            self.count = max(1, int(cores))
        self.was_short = is_short
