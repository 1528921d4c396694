"""The faults. Each is a coroutine that returns once it has struck and its cause is gone."""

import asyncio
import os
import signal
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil

from tests.faults import model
from tests.faults.installations import SERVICES, until
from tests.faults.model import BRANCH, REPOSITORY
from tests.faults.remote import MAIN, OUTSIDER, sender
from tests.support.git_server import DROP, Reply

PHASES = ("before", "during", "after")
_PAGE = 4096


class Faults:
    def __init__(self, run, random):
        self._run, self._remote, self._random = run, run.remote, random
        self._single, self._split = run.installations

    def kills(self):
        """One of these and one of the `others` can be under way together."""
        victims = [(self._split, service) for service in SERVICES] + [(self._single, "server")]
        return {
            f"kill {service} {phase} a push": partial(self._kill, installation, service, phase)
            for installation, service in victims
            for phase in PHASES
        }

    def others(self):
        return {
            "Redis flushed": partial(asyncio.to_thread, self._split.redis.command, "FLUSHALL"),
            "Redis restarted": partial(asyncio.to_thread, self._split.redis.restart),
            "Redis restarted from an old snapshot": self._old_snapshot,
            "Redis stalled": self._stall,
            "remote down": partial(self._for_a_while, lambda *_: DROP),
            "remote slow": partial(self._for_a_while, _slowly),
            "remote answers 503": partial(self._for_a_while, lambda *_: Reply(503)),
            "push lands, and is answered 502": partial(self._at_push, partial(_instead, Reply(502))),
            "push lands, and its reply is lost": partial(self._at_push, partial(_instead, DROP)),
            "push lands, and the remote goes down": self._land_and_vanish,
            "push is cut off, and lands later": self._land_late,
            "hook refuses": self._hook,
            "no atomic push": self._no_atomic_push,
            "disk full": self._full_disk,
            "mirror deleted": partial(self._damage, _delete),
            "mirror cut short": partial(self._damage, _cut_short),
            "mirror overwritten": partial(self._damage, self._overwrite),
            "git commits to a draft": partial(self._outside, self._commit, "refs/heads/[dp]r"),
            "git amends a draft by force": partial(self._outside, self._amend, "refs/heads/[dp]r"),
            "git deletes a draft": partial(self._outside, self._drop, "refs/heads/[dp]r"),
            "git commits to the branch": partial(self._outside, self._commit, MAIN),
            "git rewinds the branch by force": partial(self._outside, self._rewind, MAIN),
        }

    async def _kill(self, installation, service, phase):
        victim = await until(partial(asyncio.to_thread, installation.process, service), service)

        def strike(request, carry_on):
            reply = carry_on() if phase == "after" else DROP
            with suppress(psutil.NoSuchProcess):
                victim.kill()
            # The adapter's own death is the only one that stops a push.
            stopped = phase == "before" and service in ("git", "server")
            return reply if phase == "after" or stopped else _slowly(request, carry_on, phase == "before")

        await self._at_push(strike, installation)
        if service == "server":
            await installation.restart()
        else:
            await until(partial(asyncio.to_thread, _is_replaced, installation, service, victim), service)
        await installation.recovered()

    async def _old_snapshot(self):
        await asyncio.to_thread(self._split.redis.command, "SAVE")
        for _ in range(2):
            await self._at_push(lambda _, carry_on: carry_on(), self._split)
        await asyncio.to_thread(self._split.redis.restart, from_snapshot=True)

    async def _stall(self):
        process = self._split.redis.process
        process.send_signal(signal.SIGSTOP)
        try:
            # The longer stall outlasts the servers' patience.
            await asyncio.sleep(self._random.choice((0.3, 0.3, 2.3)))
        finally:
            process.send_signal(signal.SIGCONT)

    async def _land_and_vanish(self):
        landed = threading.Event()

        def vanish(request, carry_on):
            if not landed.is_set():
                pushes = len(self._remote.ledger)
                reply = carry_on()
                if not request.is_push or pushes == len(self._remote.ledger):
                    return reply
                landed.set()
            return DROP

        with self._injected(vanish):
            await self._struck(landed)
            await asyncio.sleep(0.8)

    async def _land_late(self):
        held = []
        await self._at_push(lambda _, carry_on: held.append(carry_on) or DROP)
        await asyncio.sleep(self._random.uniform(0, 0.05))
        await asyncio.to_thread(held[0])

    async def _hook(self):
        # Only one family is refused, so that a shared push has to be split.
        family, began = self._random.choice(self._run.families), time.monotonic()
        self._remote.hook(REPOSITORY, "pre-receive", f"! grep -q /{family}/")
        try:
            for _ in range(3):
                await self._at_push(lambda _, carry_on: carry_on())
        finally:
            with self._remote.turn:
                self._remote.hook(REPOSITORY, "pre-receive", None)
            self._run.checker.hooked[family].append((began, time.monotonic()))

    async def _no_atomic_push(self):
        try:
            await self._at_push(lambda _, carry_on: self._remote.offer_atomic_push(False) or carry_on())
            await asyncio.sleep(0.3)
        finally:
            await asyncio.to_thread(self._remote.offer_atomic_push, True)

    async def _full_disk(self):
        installation = self._random.choice(self._run.installations)
        adapter = await until(partial(asyncio.to_thread, installation.process, "git"), "the adapter")

        def fill(_, carry_on):
            with suppress(psutil.NoSuchProcess):
                adapter.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
            return carry_on()

        await self._at_push(fill, installation)
        await asyncio.sleep(0.4)
        with suppress(psutil.NoSuchProcess):
            adapter.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    async def _damage(self, harm):
        installation = self._random.choice(self._run.installations)
        for mirror in await until(partial(asyncio.to_thread, installation.mirrors), "a mirror"):
            with suppress(FileNotFoundError):
                harm(mirror)
        # Damage to a mirror that is being fetched anew is, rightly, an error.
        await self._at_push(lambda _, carry_on: carry_on(), installation)

    def _overwrite(self, mirror):
        pages = mirror.stat().st_size // _PAGE
        with mirror.open("r+b") as file:
            for page in self._random.sample(range(pages), (pages + 3) // 4):
                file.seek(page * _PAGE)
                file.write(self._random.randbytes(_PAGE))

    async def _outside(self, change, refs):
        def act():
            with self._remote.turn:
                if found := self._remote.matching(refs):
                    with self._remote.recording(OUTSIDER, [ref := self._random.choice(found)]):
                        return change(ref)
            return False

        with self._run.needing_calls():
            await until(partial(asyncio.to_thread, act), "something for plain Git to change")

    def _commit(self, ref):
        listed = self._git("ls-tree", "-r", "--name-only", ref).split()
        packages = [path.removesuffix("/Kptfile") for path in listed if path.endswith("/Kptfile")]
        if packages := [package for package in packages if ref == MAIN or ref[:-2].endswith(package)]:
            package, files = self._random.choice(packages), model.files_of(self._run.unique())
            changed = {f"{package}/{path}": data for path, data in files.items()}
            self._remote.commit(REPOSITORY, changed, branch=ref.removeprefix("refs/heads/"))
        return bool(packages)

    def _amend(self, ref):
        message = self._git("log", "-1", "--format=%B", old := self._remote.tip(ref))
        self._commit(ref)
        amended = self._git("commit-tree", f"{ref}^{{tree}}", "-p", f"{old}^", input=message + "\n")
        self._git("update-ref", ref, amended)
        return True

    def _drop(self, ref):
        self._git("update-ref", "-d", ref)
        return True

    def _rewind(self, ref):
        # Bringing back a deleted package could nest two, which the model does not describe.
        if fits := self._git("log", "-1", "--format=%s", ref).startswith("Approving"):
            self._git("update-ref", ref, f"{BRANCH}^")
        return fits

    def _git(self, *arguments, **options):
        return self._remote.git(REPOSITORY, *arguments, **options)

    async def _for_a_while(self, fault):
        struck = threading.Event()
        with self._injected(lambda *arguments: struck.set() or fault(*arguments)):
            await self._struck(struck)
            await asyncio.sleep(self._random.uniform(0.1, 0.8))

    async def _at_push(self, fault, installation=None):
        """Applies a fault to the next push, of one installation or of any."""
        once, struck = threading.Lock(), threading.Event()

        def lie_in_wait(request, carry_on):
            fits = request.is_push and (not installation or sender(request) == installation.name)
            if not (fits and once.acquire(blocking=False)):
                return carry_on()
            try:
                return fault(request, carry_on)
            finally:
                struck.set()

        with self._injected(lie_in_wait):
            await self._struck(struck)

    async def _struck(self, event):
        with self._run.needing_calls():
            await until(partial(asyncio.to_thread, event.wait, 1), "a push")

    @contextmanager
    def _injected(self, fault):
        self._remote.faults.append(fault)
        try:
            yield
        finally:
            self._remote.faults.remove(fault)


def _slowly(_, carry_on, slow=True):
    time.sleep(0.2 * slow)
    return carry_on()


def _instead(reply, _, carry_on):
    carry_on()
    return reply


def _is_replaced(installation, service, victim):
    return installation.process(service) not in (None, victim)


def _delete(mirror):
    if mirror.is_symlink():
        # It has been deleted already, and is still open.
        os.truncate(mirror, 0)
    else:
        for file in mirror.parent.glob(f"{mirror.name}*"):
            file.unlink(missing_ok=True)


def _cut_short(mirror):
    with mirror.open("r+b") as file:
        file.truncate(mirror.stat().st_size // 2)
