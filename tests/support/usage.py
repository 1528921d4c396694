"""The memory that a server and its children have used."""

import contextlib
import threading

import psutil

from lanai_core.limits import MIB


class Usage:
    """`with Usage(server) as used:` then has the peak of the summed RSS in `mib`."""

    def __init__(self, server):
        self._root = psutil.Process(server.process.pid)
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self.mib = 0

    def __enter__(self):
        self._sampler.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._sampler.join()

    def _sample(self):
        while True:
            self.mib = max(self.mib, self._resident() // MIB)
            if self._done.wait(0.05):
                return

    def _resident(self):
        total = 0
        for process in [self._root, *self._root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
        return total
