"""What the tests run in workers."""

import os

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
