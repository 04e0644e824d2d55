"""The asyncio API. Each method is as in the blocking one, which documents it."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native, records
from ._failure import WorkbenchError
from ._handles import (
    GRACE_SECONDS,
    ConversationHandle,
    Request,
    RunHandle,
    WorkbenchHandle,
    parse_output,
)
from ._operations import AsyncOperations, Options
from ._reading import read
from ._schema import schema_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._loop import Port

T = TypeVar("T")


@cache
def _running() -> Callable[[], Port]:
    from . import _loop  # asyncio is slow to import, and blocking programs may not need it

    return _loop.running


def result(job: _native.Job) -> Awaitable[str]:
    return _running()().result(job)


class AsyncRun(RunHandle):
    """A run in progress. Use `async for` for its events; after the last, a failure is raised.

    It is cancelled when it is dropped, when its `async with` block ends, and with a task that
    waits for it.
    """

    async def wait(self) -> records.Outcome:
        """Waits for the end. A run that failed raises; every other ending is an outcome."""
        if self._finished and self._ended_well():
            return self._finished
        ended = await self._result(self._native.outcome())
        outcome: records.Outcome = read(records.Outcome, ended)
        return outcome

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> records.Event:
        if not self._events and not self._finished:
            self._receive(await self._result(self._native.events()))
        if self._events:
            return self._events.pop()
        if not self._ended_well():
            await self.wait()
        raise StopAsyncIteration

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        self.cancel()
        with contextlib.suppress(WorkbenchError, asyncio.TimeoutError):
            await asyncio.wait_for(result(self._native.outcome()), GRACE_SECONDS)

    async def _result(self, job: _native.Job) -> str:
        try:
            return await result(job)
        except (WorkbenchError, GeneratorExit):
            raise
        except BaseException:
            await self.__aexit__()
            raise

    def _outcome(self) -> Awaitable[records.Outcome]:
        self._native.ignore_events()
        return self.wait()


class AsyncConversation(ConversationHandle):
    """`Conversation`, for asyncio."""

    async def run(self, request: Request, **options: Unpack[Options]) -> records.Outcome:
        return await self.stream(request, **options)._outcome()

    async def ask(self, request: Request, output: type[T], **options: Unpack[Options]) -> T:
        options["output_schema"] = schema_of(output)
        answer: T = parse_output(await self.run(request, **options), output)
        return answer

    async def resume(self, **options: Unpack[Options]) -> records.Outcome:
        return await self.stream_resume(**options)._outcome()

    async def approve(self, approval: records.Approval | str) -> records.Outcome:
        return await self.stream_decision(approval, records.ApproveDecision())._outcome()

    async def deny(
        self, approval: records.Approval | str, reason: str | None = None
    ) -> records.Outcome:
        return await self.stream_decision(approval, records.DenyDecision(reason))._outcome()

    async def call_tool(self, name: str, arguments: Mapping[str, object]) -> records.Outcome:
        return await AsyncRun(self.id, self._start({"tool": [name, arguments]}, {}))._outcome()

    def stream(self, request: Request, **options: Unpack[Options]) -> AsyncRun:
        return AsyncRun(self.id, self._start_message(request, options))

    def stream_resume(self, **options: Unpack[Options]) -> AsyncRun:
        return AsyncRun(self.id, self._start("resume", options))

    def stream_decision(
        self,
        approval: records.Approval | str,
        decision: records.Decision,
        **options: Unpack[Options],
    ) -> AsyncRun:
        return AsyncRun(self.id, self._start_decision(approval, decision, options))


class AsyncWorkbench(WorkbenchHandle, AsyncOperations):
    """`Workbench`, for asyncio. It belongs to no one event loop."""

    _blocking = False

    def conversation(self, id: str | None = None, **options: Unpack[Options]) -> AsyncConversation:
        return AsyncConversation(self, id, options)

    async def run(self, request: Request, **options: Unpack[Options]) -> records.Outcome:
        return await self.conversation().run(request, **options)

    def stream(self, request: Request, **options: Unpack[Options]) -> AsyncRun:
        return self.conversation().stream(request, **options)

    async def ask(self, request: Request, output: type[T], **options: Unpack[Options]) -> T:
        return await self.conversation().ask(request, output, **options)

    async def _call(self, operation: str, parameters: dict[str, Any], hint: Any) -> object:
        return read(hint, await result(self._job(operation, parameters)))
