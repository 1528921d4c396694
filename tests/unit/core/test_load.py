import contextvars

from lanai_core import limits, load
from lanai_core.errors import Reason
from tests.support.api import refused


def test_calls_share_the_bytes_in_flight():
    first, second = contextvars.Context(), contextvars.Context()
    weights = [call.run(load.Weight) for call in (first, second)]
    # Alone, a call is never refused.
    first.run(load.admit, limits.MESSAGE_BYTES)
    second.run(load.admit, limits.SMALL_BYTES)
    with refused(Reason.OVERLOADED):
        second.run(load.admit, limits.SMALL_BYTES + 1)
    weights[0].release()
    # A task that outlives its call adds nothing.
    first.run(load.admit, limits.PACKAGE_BYTES)
    second.run(load.admit, limits.PACKAGE_BYTES)
    weights[1].release()
