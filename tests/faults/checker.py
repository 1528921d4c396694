"""Checks what clients were told against what happened on the remote."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import attrgetter, itemgetter
from weakref import WeakKeyDictionary

from lanai.engine.v1.review_pb2 import CHANGE_TYPE_ADDED, CHANGE_TYPE_DELETED
from tests.faults import model
from tests.faults.history import OK, PASSING, UNKNOWN, key_of, modelled
from tests.faults.truth import MIXED, Truth

# These may also follow from a change that the model does not see, such as a commit with the same files.
_RACES = {"STALE_VERSION", "PRECONDITION_CHANGED", "WOULD_UNDO"}
_REFUSALS = _RACES | {
    *("REVISION_NOT_FOUND", "PACKAGE_NOT_FOUND", "PACKAGE_EXISTS", "PACKAGE_OVERLAP", "WORKSPACE_EXISTS"),
    *("INVALID_TRANSITION", "WRONG_LIFECYCLE", "INVALID_SOURCE", "HAS_FINALIZERS", "IS_UPSTREAM"),
}


class _Floor:
    """A number that only rises, and what it was at any time."""

    def __init__(self):
        self._steps = [(0, 0)]

    def at(self, time):
        return self._steps[max(bisect_left(self._steps, time, key=itemgetter(0)) - 1, 0)][1]

    def lift(self, time, number):
        if number > self._steps[-1][1]:
            self._steps.append((time, number))


class Checker:
    def __init__(self, remote, families):
        self.violations = []
        self.truth = Truth(remote, families, self.report)
        # By family: from when to when a hook refused it.
        self.hooked = defaultdict(list)
        self._objects = remote.objects
        self._writes = {}
        # What each installation is known to have seen: a push by a sync, and a version of each revision.
        self._synced = defaultdict(_Floor)
        self._seen = defaultdict(_Floor)
        self._watched = WeakKeyDictionary()

    def report(self, kind, what):
        self.violations.append(f"{kind}: {what}")

    def check(self, calls, streams, pushes):
        """Takes the calls that have ended since the last check, and the number of pushes by then."""
        self._writes |= {call.request_id: call for call in calls if call.write and call.kind != "repeat"}
        self.truth.catch_up(self._writes, pushes)
        for call in sorted(calls, key=attrgetter("ended")):
            if unexpected := set(call.results) - {OK} - UNKNOWN - PASSING - _REFUSALS:
                self.report(f"unexpected {unexpected.pop()}", call)
            elif call.write:
                self._check_write(call)
            elif call.kind == "sync" and call.results[-1] == OK:
                done = bisect_left(self.truth.pushes, call.began, key=attrgetter("ended")) - 1
                self._synced[call.installation].lift(call.ended, done)
            else:
                self._check_shown(call, {})
        for stream in streams:
            self._check_stream(stream, calls)

    def _check_write(self, call):
        result = call.results[-1]
        push, places = self.truth.landed.get(call.request_id, (None, {}))
        if "REMOTE_REFUSED" in call.results and not self._was_hooked(call):
            self.report("sunk by another write", call)
        if call.kind == "repeat":
            # Another installation may not have synced yet.
            is_known = call.installation == self._writes[call.request_id].installation
            if is_known and (result in _REFUSALS or not call.changed) and self.truth.is_on_record(call):
                self.report("repeat denied", call)
        elif call.changed and push is None:
            self.report("lost write", call)
        elif call.changed:
            # Marking a placeholder does not move the branch, and so does not learn of its newest files.
            is_blind = call.write.workspace == model.BRANCH and call.kind != "delete"
            self._check_shown(call, {} if is_blind else places)
        elif result in UNKNOWN:
            return
        elif push is not None:
            # A try that got no answer may still land after a later one has failed.
            is_late = result in PASSING or self.truth.pushes[push].ended > call.retried
            if not (UNKNOWN.intersection(call.results) and is_late) and self.truth.is_on_record(call):
                self.report("done but denied", call)
        elif result not in PASSING and not self._could_be_told(call):
            self.report("groundless answer", call)

    def _was_hooked(self, call):
        spells = self.hooked[model.family_of(call.write.package)]
        return any(began < call.ended and call.began < ended for began, ended in spells)

    def _could_be_told(self, call):
        """Whether the refusal, or that there was nothing to do, was true of a state it may have seen."""
        write, result = call.write, call.results[-1]
        first = self._synced[call.installation].at(call.seen_at if result in _RACES else call.began)
        states = self.truth.states[model.family_of(write.package)]
        window = [state for _, state in states[slice(*self._span(states, first, call.ended))]]
        if len(window) > 1 and result in _RACES:
            return True
        for state in window:
            try:
                if _changes_nothing(state, model.apply(state, 0, write)):
                    return True
            except model.RefusedError:
                if result != OK or len(window) > 1:
                    return True
        return False

    def _check_shown(self, call, places):
        """A reply shows a version that was true, and none older than its installation has shown before."""
        synced = self._synced[call.installation].at(call.began)
        for key, revision in call.shown.items():
            seen = self._seen[call.installation, key]
            first, end = self._span(self.truth.versions[key], synced, call.ended)
            first = max(first, seen.at(call.began), places.get(key, 0))
            if (place := self._find(key, revision, first, end)) is not None:
                seen.lift(call.ended, place)
            else:
                kind = "stale read" if self._find(key, revision, 0, end) is not None else "false read"
                self.report(
                    kind, f"{call} shows {key} as {revision}, not {self.truth.versions[key][first:end]}"
                )
        for key, place in places.items():
            self._seen[call.installation, key].lift(call.ended, place)

    def _check_stream(self, stream, calls):
        watched = self._watched.setdefault(stream, _Watched())
        events, stream.events = stream.events, []
        for event in events:
            if event.cursor:
                self._check_cursor(stream, watched, event)
            if event.type:
                self._check_event(stream, watched, event)
        complete = max(stream.complete_at, watched.complete_at)
        for call in calls:
            inside = stream.live_since < call.began and call.ended < complete
            if inside and call.installation == stream.installation and not call.write:
                for key, _ in call.versions.items() - watched.versions:
                    self.report("missed event", f"{call} shows a version of {key} that no event did")

    def _check_cursor(self, stream, watched, event):
        """The watch covers the whole log, so each event moves the cursor by one, and a bookmark by none."""
        if watched.cursor:
            epoch, number = watched.cursor.split(".")
            if event.cursor != f"{epoch}.{int(number) + bool(event.type)}":
                self.report(
                    "missed event", f"at {stream.installation}, {event.cursor} after {watched.cursor}"
                )
        watched.cursor = event.cursor

    def _check_event(self, stream, watched, event):
        revision = event.package_revision
        key, deleted = key_of(revision), event.type == CHANGE_TYPE_DELETED
        last, told = watched.last.pop(key, None), None if deleted else modelled(revision, self._objects)
        where = f"at {stream.installation}, {event.cursor} shows {key} as {told}"
        if (last is None) != (event.type == CHANGE_TYPE_ADDED) or (last == revision and not deleted):
            self.report("repeated or missed event", where)
        if (place := self._find(key, told, watched.places[key], None)) is None:
            self.report(
                "event out of order", f"{where}, not {self.truth.versions[key][watched.places[key] :]}"
            )
        else:
            watched.places[key] = place
            pushed = self.truth.pushes[self.truth.versions[key][place].push].began
            watched.complete_at = max(watched.complete_at, pushed)
        if not deleted:
            watched.last[key] = revision
            watched.versions.add((key, revision.metadata.resource_version))

    def _span(self, versions, push, time):
        """The places of the versions that were true at some point between a push and a time."""
        last = bisect_left(self.truth.pushes, time, key=attrgetter("began")) - 1
        by_push = attrgetter("push")
        return bisect_right(versions, push, key=by_push) - 1, bisect_right(versions, last, key=by_push)

    def _find(self, key, revision, first, end):
        for place, (_, true) in enumerate(self.truth.versions[key][first:end], first):
            if true is MIXED or true == revision:
                return place
            # An installation can learn of a placeholder's files and of its marker in either order.
            if key[1] == model.BRANCH and true and revision and true.files == revision.files:
                return place
        return None


class _Watched:
    def __init__(self):
        self.cursor = ""
        self.complete_at = 0
        self.last = {}
        self.places = defaultdict(int)
        self.versions = set()


def _changes_nothing(state, changes):
    return all(state.get(key) == revision for key, revision in changes.items())
