import contextvars

from lanai_core import limits, load
from lanai_core.errors import Reason
from tests.support.api import refused


def test_calls_share_the_bytes_in_flight():
    calls = first, second, third = [contextvars.Context() for _ in range(3)]
    weights = [call.run(load.Weight) for call in calls]
    # However much it carries, a call counts as one package at most.
    first.run(load.admit, limits.INTERNAL_MESSAGE_BYTES)
    second.run(load.admit, limits.BYTES_IN_FLIGHT - limits.PACKAGE_BYTES)
    third.run(load.admit, limits.SMALL_BYTES)
    with refused(Reason.OVERLOADED):
        third.run(load.admit, limits.SMALL_BYTES + 1)
    for weight in weights[:2]:
        weight.release()
    # A task that outlives its call adds nothing.
    first.run(load.admit, limits.PACKAGE_BYTES)
    third.run(load.admit, limits.PACKAGE_BYTES)
    weights[2].release()
