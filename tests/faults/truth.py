"""Replays the remote's pushes on the model: each must be exactly the effect of the requests that it names."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from tests.faults import model
from tests.faults.model import BRANCH, RefusedError
from tests.faults.remote import MAIN, OUTSIDER

# Plain Git changed the revision while a change to its metadata was on its way, and both were kept.
MIXED = "mixed"
# The writes that may leave their revision's own ref where it is.
_UNLEASED = ("mark", "propose_deletion", "reject", "delete")


class Version(NamedTuple):
    push: int
    revision: object


class Truth:
    def __init__(self, remote, families, report):
        self._remote, self._objects, self._report = remote, remote.objects, report
        self._tips = {}
        self._commits = set()
        self._records = set()
        self._highest = defaultdict(int)
        # The revisions that plain Git was the last to change, and its last push to each.
        self._disturbed = set()
        self._last_outside = defaultdict(int)
        self.pushes = []
        self.states = {family: [Version(0, {})] for family in families}
        self.versions = defaultdict(lambda: [Version(0, None)])
        # By request id: its push, and the place in `versions` of each revision that it changed.
        self.landed = {}

    def catch_up(self, writes, pushes):
        for push in self._remote.ledger[len(self.pushes) : pushes]:
            self.pushes.append(push)
            before = self._tips
            self._tips = {ref: id for ref, id in (before | push.moved).items() if id}
            requests = self._requests(push, before)
            if push.by == OUTSIDER:
                self._adopt()
                continue
            by_family = {family: [] for family in self.states if MAIN in push.moved}
            by_family |= {name: [] for ref in push.moved for name in ref.split("/") if name in self.states}
            for call in map(writes.__getitem__, requests):
                if self.is_on_record(call):
                    self._report("done twice", call)
                by_family.setdefault(model.family_of(call.write.package), []).append(call)
            for family, calls in by_family.items():
                self._explain(family, calls)

    def is_on_record(self, call):
        """It has landed, and plain Git has not since had the chance to remove its commit."""
        push, _ = self.landed.get(call.request_id, (0, None))
        return push > self._last_outside[call.write.key]

    def current(self):
        return {key: found for states in self.states.values() for key, found in states[-1].revision.items()}

    def _requests(self, push, before):
        requests = {}
        for ref, tip in push.moved.items():
            waiting, reached = [tip] if tip else [], set()
            while waiting:
                reached.add(commit := waiting.pop())
                if commit not in self._commits:
                    waiting += self._objects.parents(commit)
                    requests |= dict.fromkeys(self._named_by(commit))
            self._commits |= reached
            if tip and ref in before and push.by != OUTSIDER and not self._follows(tip, before[ref]):
                self._report("forced", f"{push.by} moved {ref} from {before[ref]} to {tip}")
        return requests

    def _named_by(self, commit):
        trailers = self._objects.trailers(commit)
        if request := (own := dict(trailers)).get("Request-Id"):
            self._records.add((request, own["Time"]))
            yield request
        for key, record in trailers:
            # Deleting a draft copies its earlier requests to the notes, with their old times.
            if key in ("Move", "Request") and (record["requestId"], record["time"]) not in self._records:
                self._records.add((record["requestId"], record["time"]))
                yield record["requestId"]

    def _follows(self, commit, ancestor):
        while commit != ancestor and (parents := self._objects.parents(commit)):
            commit = parents[0]
        return commit == ancestor

    def _adopt(self):
        for family in self.states:
            changes = self._difference(family, found := self._objects.family(self._tips, family))
            self._record(family, changes, found)
            self._disturbed |= changes.keys()
            self._last_outside |= dict.fromkeys(changes, len(self.pushes) - 1)

    def _explain(self, family, calls):
        found, state = self._objects.family(self._tips, family), self.states[family][-1].revision
        steps = self._order(state, dict(self._highest), calls, found)
        if steps is None:
            changes = self._difference(family, found)
            said = "; ".join(f"{call} ({self._verdict(state, call.write)})" for call in calls)
            change = {key: (state.get(key), new) for key, new in changes.items()}
            self._report("illegal push", f"push {len(self.pushes) - 1} of [{said}] changed {change}")
            steps = [(call, changes, False) for call in calls or [None]]
        for call, changes, mixed in steps:
            state = _changed(state, changes)
            if mixed:
                self._record(family, dict.fromkeys(changes, MIXED), state)
            else:
                self._disturbed -= changes.keys()
            places = self._record(family, changes, state)
            if call:
                self.landed[call.request_id] = len(self.pushes) - 1, {k: n - mixed for k, n in places.items()}
        if steps:
            self._record(family, {}, found)

    def _order(self, state, highest, calls, found):
        """An order of the calls in which each is allowed, and that ends in what Git holds."""
        if not calls:
            return [] if state == found else None
        for call in calls:
            rest, package = [other for other in calls if other is not call], call.write.package
            for changes, mixed in self._effects(state, highest.get(package, 0), call.write, found):
                numbers = [highest.get(package, 0), *(new.number for new in changes.values() if new)]
                later = self._order(_changed(state, changes), highest | {package: max(numbers)}, rest, found)
                if later is not None:
                    return [(call, changes, mixed), *later]
        return None

    def _effects(self, state, highest, write, found):
        with suppress(RefusedError):
            changes = model.apply(state, highest, write)
            yield changes, False
            if write.kind == "approve" and (placeholder := (write.package, BRANCH)) in self._disturbed:
                # The marker of a package that plain Git took off the branch may still be there.
                yield changes | {placeholder: found.get(placeholder)}, False
        if write.kind in _UNLEASED and write.key in self._disturbed:
            yield {write.key: found.get(write.key)}, True

    def _verdict(self, state, write):
        try:
            return model.apply(state, self._highest[write.package], write)
        except RefusedError as refusal:
            return f"not allowed: {refusal}"

    def _difference(self, family, found):
        state = self.states[family][-1].revision
        return {key: found.get(key) for key in state | found if state.get(key) != found.get(key)}

    def _record(self, family, changes, state):
        push = len(self.pushes) - 1
        self.states[family].append(Version(push, state))
        for key, revision in changes.items():
            self.versions[key].append(Version(push, revision))
            if revision and revision is not MIXED:
                self._highest[key[0]] = max(self._highest[key[0]], revision.number)
        return {key: len(self.versions[key]) - 1 for key in changes}


def _changed(state, changes):
    return {key: revision for key, revision in (state | changes).items() if revision}
