"""Builds each service with what it calls: the servicer itself in one process, a client of it otherwise.

Services are imported where they are built, so that a process holds only its own.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import grpc

from lanai.draft.v1.draft_api import DraftCommit
from lanai.git.v1.git_api import GitAdapter
from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.render.v1.render_api import Renderer
from lanai.task.v1.task_api import TaskCoordinator
from lanai.validation.v1.validation_api import Validator
from lanai_access.access import Access
from lanai_cache.reader import Cache
from lanai_cache.store import Store
from lanai_core.errors import LanaiError, Reason
from lanai_registry import Registry
from lanai_registry.directory import DirectoryRegistry
from lanai_rpc import client
from lanai_rpc.patience import persist
from lanai_rpc.proxy import S
from lanai_serve import gate, needs
from lanai_serve.network import Network
from lanai_settings.load import follow_functions
from lanai_settings.schema import Settings
from lanai_telemetry.calls import Observer

if TYPE_CHECKING:
    from lanai_workers.pool import Pool

# A service's servicers, by the interface that each implements.
Servicers = dict[Any, Any]

# gRPC's own retries are for connections that a server retires, and cost a tenth of each call.
_SOCKET_OPTIONS = (*client.INTERNAL_OPTIONS, ("grpc.enable_retries", 0))


class Wiring:
    """`alone` names the one service of this process, or is empty for all."""

    def __init__(
        self, settings: Settings, config: Path | None, alone: str, observer: Observer, stack: AsyncExitStack
    ) -> None:
        self._settings = settings
        self._config = config
        self._alone = alone
        self._observer = observer
        self._stack = stack
        self._built: dict[str, Servicers] = {}
        self.channels: dict[str, grpc.aio.Channel] = {}
        self.network = Network(settings, stack) if alone and not settings.services.directory else None
        # What is left to do before calls can be served.
        self.starts: list[Callable[[], Awaitable[object]]] = []

    def build(self, name: str) -> Servicers:
        if name not in self._built:
            built: Servicers = getattr(self, f"_{name}")()
            observe = self._observer.public if name == "engine" else self._observer.internal
            self._built[name] = {api: observe(api, servicer) for api, servicer in built.items()}
        return self._built[name]

    def _reach(self, name: str, api: type[S]) -> S:
        if not self._alone:
            servicer: S = self.build(name)[api]
            return servicer
        if self.network:
            return cast(S, self._routed_git) if name == "git" else self.network.connect(name, api)
        if name not in self.channels:
            self.channels[name] = client.channel(self._settings.address_of(name), _SOCKET_OPTIONS)
            self._stack.push_async_callback(self.channels[name].close, None)
        return client.connect(api, self.channels[name], {gate.SERVICE_TOKEN: self._settings.services.token})

    def _engine(self) -> Servicers:
        from lanai.engine.v1.engine_api import CaDEngine
        from lanai_engine.backends import Backends
        from lanai_engine.service import public_services

        backends = Backends(
            cache=self._cache,
            validator=self._reach("validation", Validator),
            lifecycle=self._reach("lifecycle", LifecycleManager),
            drafts=self._reach("draft", DraftCommit),
            tasks=self._reach("task", TaskCoordinator),
            git=self._reach("git", GitAdapter),
            evaluator=self._reach("evaluator", FunctionEvaluator),
            access=self.access,
        )
        return dict(zip((CaDEngine, FunctionEvaluator), public_services(backends), strict=True))

    def _validation(self) -> Servicers:
        from lanai_validation.service import ValidationService

        return {Validator: ValidationService(self._cache)}

    def _lifecycle(self) -> Servicers:
        from lanai_lifecycle.service import LifecycleService

        return {LifecycleManager: LifecycleService()}

    def _draft(self) -> Servicers:
        from lanai_draft.service import DraftService

        return {DraftCommit: DraftService(self._reach("git", GitAdapter))}

    def _task(self) -> Servicers:
        from lanai_task.service import TaskService

        return {TaskCoordinator: TaskService(self._cache, self._reach("evaluator", Renderer), self._pool)}

    def _evaluator(self) -> Servicers:
        from lanai_evaluator.runtimes import build_chain
        from lanai_evaluator.service import EvaluatorService, RendererService

        runner = None
        if needs.has_own_runner(self._settings) and self._settings.address_of("runner"):
            runner = self._reach("runner", FunctionEvaluator)
        chain = build_chain(follow_functions(self._config, self._settings), runner)
        self.starts.append(chain.start)
        self._stack.push_async_callback(chain.close)
        renderer = RendererService(self._pool, chain, self._settings.kptfile_render_status)
        return {
            Renderer: self._observer.timing_functions(renderer),
            FunctionEvaluator: EvaluatorService(self._pool, chain),
        }

    def _runner(self) -> Servicers:
        from lanai_runner.service import FunctionRunner

        return {FunctionEvaluator: FunctionRunner(Path(self._settings.functions["functions_dir"]))}

    def _git(self) -> Servicers:
        from lanai_git.service import GitService

        settings = self._settings
        # The data directory may be one that others can read, and the mirrors hold private repositories.
        (mirrors := settings.data_dir / "git").mkdir(mode=0o700, exist_ok=True)
        shard = (settings.shards.index, settings.shards.count) if self.network else (0, 1)
        # A pod's disk does not outlast it.
        drafts = None if self.network else settings.data_dir / "drafts"
        git = GitService(self._store, self._registry, mirrors, settings.sync_seconds, *shard, drafts)
        # Any read shows whether the store answers, so that a wrong redis_url fails now.
        probe = partial(self._store.get_blob, "probe")
        self._stack.push_async_callback(git.stop)
        if self.network:
            self.starts.append(partial(persist, probe, settings.services.patience_seconds))
            return {GitAdapter: self.network.as_shard(git, git.start)}
        self.starts += [probe, git.start]
        return {GitAdapter: git}

    @cached_property
    def _routed_git(self) -> GitAdapter:
        assert self.network
        return self.network.route_git(self._store)

    @cached_property
    def access(self) -> Access:
        issuers = None
        if self._settings.oidc:
            from lanai_access.oidc import Issuers

            issuers = Issuers(self._settings.oidc)
        return Access(
            self._registry, self._settings.token, issuers, controller_token=self._settings.controller_token
        )

    @cached_property
    def _registry(self) -> Registry:
        if not self._settings.registry_namespace:
            return DirectoryRegistry(self._settings.data_dir)
        from lanai_registry.kubernetes import SecretRegistry

        registry = SecretRegistry(self._settings.registry_namespace)
        self.starts.append(registry.start)
        self._stack.push_async_callback(registry.close)
        return registry

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._store, self._reach("git", GitAdapter))

    @cached_property
    def _store(self) -> Store:
        store: Store
        if self._settings.redis_url:
            from lanai_cache.patient import PatientRedisStore
            from lanai_cache.redis import RedisStore

            where = self._settings.redis_url, self._settings.installation
            try:
                if self.network and self._alone != "git":
                    store = PatientRedisStore(*where, self._settings.services.patience_seconds)
                else:
                    store = RedisStore(*where)
            except ValueError:
                # The library's own words can quote the password.
                raise LanaiError(
                    Reason.INVALID_SETTINGS, "redis_url has a malformed port or option"
                ) from None
        else:
            from lanai_cache.memory import MemoryStore

            store = MemoryStore()
        self._stack.push_async_callback(store.close)
        return store

    @cached_property
    def _pool(self) -> Pool:
        from lanai_workers.pool import Pool

        users = [self._alone] if self._alone else ["task", "evaluator"]
        preload = [module for name in users for module in import_module(f"lanai_{name}.service").PRELOAD]
        pool = Pool(preload, size=self._settings.workers)
        pool.start()
        self._stack.push_async_callback(pool.close)
        return pool
