"""What the tests run in workers."""

import os
import select

from lanai_core.errors import LanaiError
from lanai_workers import worker


def ask_twice():
    try:
        worker.ask("refuse")
    except LanaiError as error:
        return error.message, worker.ask("pid", os.getpid())


def spin(seconds=60):
    worker.ask(os.getpid())
    with worker.guard("spinning", seconds):
        while True:
            pass


def wait_guarded(seconds):
    with worker.guard("waiting", seconds):
        return select.select([], [], [], 2 * seconds)
