"""A repository's cron schedule."""

from datetime import datetime

from cronsim import CronSim, CronSimError

from lanai_core.errors import LanaiError, Reason


def seconds_until(schedule: str, now: datetime) -> float:
    """Raises INVALID_REQUEST."""
    try:
        if len(schedule.split()) != 5:
            raise CronSimError("it needs five fields")
        return (next(CronSim(schedule, now)) - now).total_seconds()
    except (CronSimError, StopIteration) as error:
        message = f"{schedule!r} is not a cron schedule: {str(error) or 'it never comes'}"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="spec.sync_schedule") from None
