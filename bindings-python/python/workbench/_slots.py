"""What a host can implement itself. Any method may be `def` or `async def`.

An `async def` runs on the caller's event loop, and is cancelled with its run. A `def` runs in a
thread, and learns of that from its context's `cancelled`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from . import errors, records
from ._reading import read

if TYPE_CHECKING:
    from ._native import Call

T = TypeVar("T")
Eventually: TypeAlias = T | Awaitable[T]


class _Detail(Generic[T]):
    """An attribute that is fetched from Rust when it is first read."""

    def __init__(self, hint: Callable[[], object]) -> None:
        self._hint = hint

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, context: _Context, owner: type | None = None) -> T:
        if context is None:
            return self
        value: T = read(self._hint(), context._call.detail(self._name))
        vars(context)[self._name] = value
        return value


class _Context:
    def __init__(self, call: Call) -> None:
        self._call = call

    conversation = _Detail[str](lambda: str)
    """The conversation's id."""

    @property
    def cancelled(self) -> bool:
        """Whether the call was cancelled or timed out, so that nobody waits for its result."""
        return self._call.cancelled()


class ToolContext(_Context):
    """What a tool knows of its call. A function gets it through a parameter of this type."""

    call_id = _Detail[str](lambda: str)
    """With the conversation's id, it makes an idempotency key."""
    workspace = _Detail[str | None](lambda: str | None)
    """The folder that the run works in."""
    permission = _Detail[records.Permission](lambda: records.Permission)
    """The run's permission level."""

    def progress(self, text: str) -> None:
        """Shows the user something while the call runs. The model does not see it."""
        self._call.show(text)

    def ask(self, question: str, options: Sequence[str] = ()) -> str:
        """A person's answer. Until there is one this raises `ToolError`, which you let pass.

        The run then waits, as for an approval, and later calls the tool again from its start. So
        ask before you change anything, and once in a call.
        """
        return self._call.ask(question, list(options))


class ModelRequest(_Context):
    """One request to a model."""

    system = _Detail[str](lambda: str)
    """The system prompt; may be empty."""
    messages = _Detail[list[records.Message]](lambda: list[records.Message])
    """The conversation so far. Every call in it has its result."""
    tools = _Detail[list[records.ToolSpec]](lambda: list[records.ToolSpec])
    """The tools that the model may call."""
    output_schema = _Detail[Any](lambda: Any)
    """The JSON Schema of the final answer, or None. The messages already ask for it in words."""
    text = _Detail[str](lambda: str)
    """The user's words that began the run."""
    skills = _Detail[list[str]](lambda: list[str])
    """The skills that the run has in use."""
    tokens = _Detail[int](lambda: int)
    """An estimate of the request's size."""
    local_only = _Detail[bool](lambda: bool)
    """Whether nothing of the conversation may go to a remote model."""


CodeRule: TypeAlias = Callable[[ModelRequest], Eventually[str | None]]
"""A routing rule. It gives a model's name, or None to leave the request to the next rule."""


class ModelContext(_Context):
    """Where a provider sends text as it arrives."""

    def text(self, text: str) -> None:
        """Shows more of the reply."""
        self._call.show(text)

    def reasoning(self, text: str) -> None:
        """Shows more of the reasoning."""
        self._call.show(text, reasoning=True)


class ModelProvider(ABC):
    """A language model."""

    info: records.ModelInfo
    retries: int = 5
    """How often a request is sent again after a passing fault."""

    @abstractmethod
    def generate(
        self, request: ModelRequest, ctx: ModelContext, /
    ) -> Eventually[records.ModelReply | str]:
        """Pushes text into `ctx` as it arrives, and returns the whole reply.

        An exception fails the run. One from `errors` is treated as its kind is: after
        `RateLimitedError` or `UnavailableError`, for example, the request is sent again.
        """


class Tool(ABC):
    """Something that a model can do. Most tools are plain functions instead."""

    spec: records.ToolSpec

    def plan(self, args: dict[str, Any], ctx: ToolContext, /) -> Eventually[records.Plan]:
        """What a call would do, for the gate and for a person. It must change nothing."""
        return records.Plan()

    @abstractmethod
    def call(self, args: dict[str, Any], ctx: ToolContext, /) -> object:
        """Does it. The model reads what this returns, or the exception that it raises."""


class Skill(ABC):
    """A way of doing one kind of task, which is loaded when a request needs it."""

    manifest: records.SkillManifest

    @abstractmethod
    def activate(
        self, args: dict[str, Any], ctx: ToolContext, /
    ) -> Eventually[records.SkillContent | str]:
        """The instructions that the model is given. It must change nothing."""

    def resource(self, path: str, /) -> Eventually[bytes]:
        """One of the files that the content's `resources` names."""
        raise errors.NotFoundError(path)


class Store(ABC):
    """Named, append-only logs of opaque text. `testing.check_store` tests one."""

    @abstractmethod
    def lock(self, log: str, /) -> Eventually[None]:
        """Takes the log's lease, or raises `BusyError`. A lease must end with its process."""

    @abstractmethod
    def unlock(self, log: str, /) -> Eventually[None]:
        """Ends the lease."""

    @abstractmethod
    def append(
        self, log: str, expected_len: int, records: list[str], summary: str, /
    ) -> Eventually[None]:
        """Durably adds all records and replaces the summary, or does neither.

        Raises `BusyError` unless the log has `expected_len` records. A new log has none.
        """

    @abstractmethod
    def read(self, log: str, start: int, limit: int, /) -> Eventually[Sequence[str]]:
        """The records from position `start` on: `limit` of them, or all that remain."""

    @abstractmethod
    def list(self, prefix: str, page: records.Page, /) -> Eventually[Sequence[records.LogInfo]]:
        """The logs whose names begin with `prefix`, the most recently appended first."""

    @abstractmethod
    def delete(self, log: str, /) -> Eventually[None]:
        """Erases a log, if it exists."""


class Hook:
    """Code that runs before and after every tool call. Override either method, or both."""

    def before(
        self, call: records.ToolCall, plan: records.Plan, ctx: ToolContext, /
    ) -> Eventually[records.Ruling | None]:
        """Judges a call, perhaps more than once. None leaves it to the gate."""
        return None

    def after(
        self, call: records.ToolCall, result: records.ToolResult, ctx: ToolContext, /
    ) -> Eventually[records.ToolResult | None]:
        """Returns the result to store in this one's place, or None to keep it."""
        return None


class Embedder(ABC):
    """A model that turns texts into vectors, so that search can go by meaning."""

    info: records.EmbedderInfo

    @abstractmethod
    def embed(self, texts: list[str], /) -> Eventually[Sequence[Sequence[float]]]:
        """One vector for each text, in order, all of one length."""
