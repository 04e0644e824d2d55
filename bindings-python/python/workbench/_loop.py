"""Ties Rust to an event loop: results wake their futures, and calls to plugins become tasks."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import itertools
import os
import socket
import threading
import weakref
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING

from . import _native
from ._failure import WorkbenchError
from ._logs import forward_logs, logger
from ._reading import parse
from ._threads import in_thread

if TYPE_CHECKING:
    from ._plugins import Method

# A port belongs to its loop, so that closing the loop closes it.
_ports: weakref.WeakValueDictionary[int, Port] = weakref.WeakValueDictionary()
# How many blocking calls to the workbench wait for the code that is running.
_depth = contextvars.ContextVar("workbench_depth", default=0)


class Port:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._ear, bell = socket.socketpair()
        weakref.finalize(self, self._ear.close).atexit = False
        self.native = _native.Port(bell)
        self._tokens = itertools.count()
        self._waiting: dict[int, asyncio.Future[str | Exception]] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        # A task that its loop left unfinished would hold its call until the collector came by.
        weakref.finalize(self, self._tasks.clear).atexit = False
        try:
            loop.add_reader(self._ear, self._on_bell)
            self._ear.setblocking(False)
        except NotImplementedError:  # Windows' default loop
            threading.Thread(target=self._listen, name="workbench-bell", daemon=True).start()
        _ports[id(loop)] = self

    async def result(self, job: _native.Job) -> str:
        token = next(self._tokens)
        future = self._waiting[token] = self._loop.create_future()
        try:
            job.deliver(self.native, token)
            result: str | Exception = await future
        except BaseException:
            job.cancel()
            raise
        finally:
            del self._waiting[token]
        if isinstance(result, Exception):
            raise result
        return result

    def _on_bell(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._ear.recv(256)
        self._take()

    def _listen(self) -> None:
        self._ear.settimeout(0.5)
        while not self._loop.is_closed():
            with contextlib.suppress(TimeoutError, RuntimeError):
                self._ear.recv(256)
                self._loop.call_soon_threadsafe(self._take)

    def _take(self) -> None:
        calls, cancelled, done = self.native.take()
        for token, result in done:
            if (future := self._waiting.get(token)) and not future.done():
                future.set_result(result)
        for call in calls:
            try:
                self._start(call)
            except Exception as error:
                _fail(call, error)
        for call_id in cancelled:
            if task := self._tasks.pop(call_id, None):
                task.cancel()
        forward_logs()

    def _start(self, call: _native.Call) -> None:
        if call.cancelled():
            return
        scope, plugin, name = call.target()
        method: Method = scope.plugins.methods[plugin][name]
        context: contextvars.Context = scope.context.copy()

        def invoke() -> Awaitable[object]:
            return method.invoke(call, *parse(call.begin())[0])  # type: ignore[no-any-return]

        def invoke_in_thread() -> None:
            try:
                result = invoke()
                if inspect.isawaitable(result):
                    self._loop.call_soon_threadsafe(self._spawn, call, method, lambda: result)
                else:
                    call.succeed(method.encode(result))
            except BaseException as error:
                _fail(call, error)

        if method.is_async:
            context.run(self._spawn, call, method, invoke)
        else:
            in_thread(lambda: context.run(invoke_in_thread))

    def _spawn(
        self, call: _native.Call, method: Method, invoke: Callable[[], Awaitable[object]]
    ) -> None:
        tasks = self._tasks  # An exception keeps its frames, which must not keep this port open.

        async def serve() -> None:
            try:
                call.succeed(method.encode(await invoke()))
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                _fail(call, error)
            except BaseException as error:
                _fail(call, error)
                if threading.current_thread() is threading.main_thread():
                    raise  # Ctrl-C is for the program, wherever it lands.
            finally:
                tasks.pop(call.id, None)

        task = tasks[call.id] = self._loop.create_task(serve())
        if call.cancelled():
            del tasks[call.id]
            task.cancel()


def _fail(call: _native.Call, error: BaseException) -> None:
    message, kind, retry_after = type(error).__name__, None, None
    try:
        if isinstance(error, WorkbenchError):
            message, kind, retry_after = str(error), error.kind, error.retry_after
        elif not call.cancelled():
            message = f"{message}: {error}".removesuffix(": ")
            logger().warning("a plugin's %s() raised", call.target()[2], exc_info=error)
    except Exception:
        pass  # An exception that cannot be printed must still end its call.
    call.fail(error, message, kind, retry_after if isinstance(retry_after, int | float) else None)


def running() -> Port:
    """The port of the event loop that is running."""
    loop = asyncio.get_running_loop()
    return _ports.get(id(loop)) or Port(loop)


def in_background() -> Port:
    """The port that serves a caller who blocks, which it notes in the current context.

    An async plugin that makes a blocking call blocks its own loop, so each depth has another.
    """
    depth = _depth.get()
    _depth.set(depth + 1)
    return _background(os.getpid(), depth)


# Cached for good: if a forked child closed its copy of a loop, the parent's would go deaf.
@cache
def _background(process: int, depth: int) -> Port:
    loop, started = asyncio.new_event_loop(), threading.Event()
    port = Port(loop)
    loop.call_soon(started.set)
    threading.Thread(target=loop.run_forever, name="workbench-loop", daemon=True).start()
    started.wait()
    return port
