"""What a server and its children have used."""

import contextlib
import threading

import psutil

from lanai_core.limits import MIB


class Usage:
    """`with Usage(server) as used:` then has `cpu_seconds`, and the peak of the summed RSS in `mib`."""

    def __init__(self, server):
        self._root = psutil.Process(server.process.pid)
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self.mib = 0

    def __enter__(self):
        self._began = self._cpu()
        self._sampler.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._sampler.join()
        self.cpu_seconds = self._cpu() - self._began

    def _cpu(self):
        return self._sum(lambda process: sum(process.cpu_times()[:4]))

    def _sample(self):
        while True:
            self.mib = max(self.mib, self._sum(lambda process: process.memory_info().rss) // MIB)
            if self._done.wait(0.05):
                return

    def _sum(self, measure):
        total = 0
        for process in [self._root, *self._root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += measure(process)
        return total
