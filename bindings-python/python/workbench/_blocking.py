"""The blocking API. It works in any thread, and inside a running event loop too."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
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
from ._logs import forward_logs
from ._operations import Operations, Options
from ._reading import read
from ._schema import schema_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")

# Between two slices of a wait, Python handles Ctrl-C.
_SLICE_SECONDS = 0.1


def result(job: _native.Job) -> str:
    try:
        while (done := job.wait(_SLICE_SECONDS)) is None:
            forward_logs()
        return done
    finally:
        job.cancel()
        forward_logs()


class Run(RunHandle):
    """A run in progress. Iterate over it for its events; after the last, a failure is raised.

    It is cancelled when it is dropped, when its `with` block ends, and by Ctrl-C.
    """

    def wait(self) -> records.Outcome:
        """Waits for the end. A run that failed raises; every other ending is an outcome."""
        outcome: records.Outcome = read(records.Outcome, self._result(self._native.outcome()))
        return outcome

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> records.Event:
        if not self._events and not self._finished:
            self._receive(self._result(self._native.events()))
        if self._events:
            return self._events.pop()
        if not self._ended_well():
            self.wait()
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()
        with contextlib.suppress(WorkbenchError):
            self._native.outcome().wait(GRACE_SECONDS)

    def _result(self, job: _native.Job) -> str:
        try:
            return result(job)
        except BaseException:
            self.__exit__()
            raise

    def _outcome(self) -> records.Outcome:
        self._native.ignore_events()
        return self.wait()


class Conversation(ConversationHandle):
    """A handle on a conversation. One run at a time may hold it, across processes too."""

    def run(self, request: Request, **options: Unpack[Options]) -> records.Outcome:
        """Runs a request. If an earlier run still waits or was cut off, that one is cancelled."""
        return self.stream(request, **options)._outcome()

    def ask(self, request: Request, output: type[T], **options: Unpack[Options]) -> T:
        """Runs a request whose answer has the type `output`. Any other end raises."""
        options["output_schema"] = schema_of(output)
        answer: T = parse_output(self.run(request, **options), output)
        return answer

    def resume(self, **options: Unpack[Options]) -> records.Outcome:
        """Goes on after a crash, a failure, a cancel or a limit."""
        return self.stream_resume(**options)._outcome()

    def approve(self, approval: records.Approval | str) -> records.Outcome:
        """Lets the waiting call, or the one with this id, run, and goes on."""
        return self.stream_decision(approval, records.ApproveDecision())._outcome()

    def deny(self, approval: records.Approval | str, reason: str | None = None) -> records.Outcome:
        """Refuses the waiting call, tells the model `reason`, and goes on."""
        return self.stream_decision(approval, records.DenyDecision(reason))._outcome()

    def call_tool(self, name: str, arguments: Mapping[str, object]) -> records.Outcome:
        """Calls one tool with no model, through the gate. Its result is the outcome's text."""
        return Run(self.id, self._start({"tool": [name, arguments]}, {}))._outcome()

    def stream(self, request: Request, **options: Unpack[Options]) -> Run:
        """As `run`, but returns at once."""
        return Run(self.id, self._start_message(request, options))

    def stream_resume(self, **options: Unpack[Options]) -> Run:
        """As `resume`, but returns at once."""
        return Run(self.id, self._start("resume", options))

    def stream_decision(
        self,
        approval: records.Approval | str,
        decision: records.Decision,
        **options: Unpack[Options],
    ) -> Run:
        """Answers the waiting call with any decision, and returns at once."""
        return Run(self.id, self._start_decision(approval, decision, options))


class Workbench(WorkbenchHandle, Operations):
    """Models, tools and a store, ready to hold conversations. Threads may share it."""

    _blocking = True

    def conversation(self, id: str | None = None, **options: Unpack[Options]) -> Conversation:
        """The conversation with this id, or a new one. Its runs have these options."""
        return Conversation(self, id, options)

    def run(self, request: Request, **options: Unpack[Options]) -> records.Outcome:
        """Runs a request in a new conversation."""
        return self.conversation().run(request, **options)

    def stream(self, request: Request, **options: Unpack[Options]) -> Run:
        """As `run`, but returns at once."""
        return self.conversation().stream(request, **options)

    def ask(self, request: Request, output: type[T], **options: Unpack[Options]) -> T:
        """Runs a request whose answer has the type `output`. Any other end raises."""
        return self.conversation().ask(request, output, **options)

    def _call(self, operation: str, parameters: dict[str, Any], hint: Any) -> object:
        return read(hint, result(self._job(operation, parameters)))
