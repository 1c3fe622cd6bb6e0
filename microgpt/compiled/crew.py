# Generated from docs/appendix/decoding.md
# Edit the book, then run scripts/tangle.py. Digest: 2a3969341c5f-3128c2c05ecc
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

    @contextmanager
    def at_work(self) -> Iterator[int]:
        """Time one piece of work, for which this gives the number of threads."""
        start = perf_counter()
        used = process_time()
        yield self.count
        self.seconds += perf_counter() - start
        self.given += process_time() - used
        is_whole = self.count == self.most
        if self.seconds >= (TRIAL if is_whole else RETRY):
            cores = self.given / self.seconds
            is_short = is_whole and cores < ENOUGH * self.most
            self.count = max(1, int(cores)) if is_short else self.most
            self.seconds = 0.0
            self.given = 0.0
