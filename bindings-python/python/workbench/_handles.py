"""What the blocking and the asyncio API share: all but the waiting."""

from __future__ import annotations

import atexit
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypedDict

from . import _native, errors, records
from . import _slots as slots
from ._plugins import Plugins
from ._reading import read
from ._values import dump, from_json

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._operations import Options, Settings

Request: TypeAlias = str | records.Message | Sequence[str | records.Image]
Model: TypeAlias = str | records.ModelConfig | slots.ModelProvider

# How long a run that is interrupted may take to store its end.
GRACE_SECONDS = 2.0

atexit.register(_native.end_runs, GRACE_SECONDS)


def read_image(source: bytes | str | os.PathLike[str]) -> records.Image:
    """A PNG, JPEG, GIF or WebP picture, from its bytes or its path."""
    image: records.Image = read(records.Image, _native.read_image(source))
    return image


def reset(
    home: str | os.PathLike[str] | records.Config,
    *,
    data: bool = False,
    skills: bool = False,
    dry_run: bool = False,
) -> list[records.Removal]:
    """Removes and lists the runtimes, downloads and plugins' data of a home that is not open.

    `data` adds conversations and memory, and `skills` your skills. A dry run only lists.
    """
    if not isinstance(home, records.Config) and not os.fspath(home):
        raise errors.InvalidInputError("name the home folder to reset")
    source = {"settings" if isinstance(home, records.Config) else "home": home}
    removed = _native.reset(dump(source), data, skills, dry_run)
    removals: list[records.Removal] = read(list[records.Removal], removed)
    return removals


def _message(request: Request) -> object:
    if isinstance(request, records.Message):
        return request
    if not isinstance(request, str | list | tuple):
        raise TypeError(f"a request is text, a list of text and images, or a Message: {request!r}")
    parts = [
        {"type": "text", "text": part} if isinstance(part, str) else records.ImagePart(part)
        for part in ([request] if isinstance(request, str) else request)
    ]
    return {"role": "user", "parts": parts}


class HostCode(TypedDict, total=False):
    tools: Iterable[slots.Tool | Callable[..., object]]
    skills: Iterable[slots.Skill]
    hooks: Iterable[slots.Hook]
    routes: Mapping[str, slots.CodeRule] | None
    store: slots.Store | None
    embedder: slots.Embedder | None


class WorkbenchHandle:
    _blocking: ClassVar[bool]

    def __init__(
        self,
        model: Model | Sequence[Model] = (),
        *,
        tools: Iterable[slots.Tool | Callable[..., object]] = (),
        skills: Iterable[slots.Skill] = (),
        hooks: Iterable[slots.Hook] = (),
        routes: Mapping[str, slots.CodeRule] | None = None,
        store: slots.Store | None = None,
        embedder: slots.Embedder | None = None,
        config: records.Config | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """Checks the settings and opens the store. Nothing connects before a run needs it.

        `model` is `"local"`, `"provider:model"`, a `ModelConfig`, a `ModelProvider`, or a list
        of these. The first is the default, but providers come before the others. `settings` are
        the fields of `Config`, and take the place of those in `config`. `routes` are
        routing rules by name, which come before those of `router`.
        """
        given = [model] if isinstance(model, str) or not isinstance(model, Sequence) else model
        named = [records.ModelConfig(m) if isinstance(m, str) else m for m in given]
        config = dataclasses.replace(config or records.Config(), **dict[str, Any](settings))
        config.models = [*(m for m in named if isinstance(m, records.ModelConfig)), *config.models]
        self._open(
            {"settings": config},
            [m for m in named if not isinstance(m, records.ModelConfig)],
            tools=tools,
            skills=skills,
            hooks=hooks,
            routes=routes,
            store=store,
            embedder=embedder,
        )

    @classmethod
    def load(cls, home: str | os.PathLike[str] | None = None, **code: Unpack[HostCode]) -> Self:
        """A workbench with the settings and data in `home`, or with the user's own, as `wb` has."""
        workbench = cls.__new__(cls)
        workbench._open({"home": home}, [], **code)
        return workbench

    def _open(
        self,
        source: object,
        providers: Iterable[slots.ModelProvider],
        *,
        tools: Iterable[slots.Tool | Callable[..., object]] = (),
        skills: Iterable[slots.Skill] = (),
        hooks: Iterable[slots.Hook] = (),
        routes: Mapping[str, slots.CodeRule] | None = None,
        store: slots.Store | None = None,
        embedder: slots.Embedder | None = None,
    ) -> None:
        plugins = self._plugins = Plugins()
        for provider in providers:
            plugins.add_model(provider)
        for tool in tools:
            plugins.add_tool(tool)
        for skill in skills:
            plugins.add_skill(skill)
        for hook in hooks:
            plugins.add_hook(hook)
        for name, rule in (routes or {}).items():
            plugins.add_route(name, rule)
        if store is not None:
            plugins.add_store(store)
        if embedder is not None:
            plugins.add_embedder(embedder)
        self._native = _native.Workbench(dump(source), dump(plugins.declared), plugins.idle_route())

    def _job(self, operation: str, parameters: dict[str, Any]) -> _native.Job:
        given = dump({name: value for name, value in parameters.items() if value is not None})
        return self._native.call(operation, given, self._plugins.route(blocking=self._blocking))


class ConversationHandle:
    def __init__(self, workbench: WorkbenchHandle, id: str | None, options: Options) -> None:
        self._workbench, self._options = workbench, options
        self._native = workbench._native.conversation(id)

    @property
    def id(self) -> str:
        """Its id, by which any process with the same store can open it."""
        return self._native.id

    def _start(self, opening: object, options: Options) -> _native.Run:
        route = self._workbench._plugins.route(blocking=self._workbench._blocking)
        return self._native.start(dump(opening), dump({**self._options, **options}), route)

    def _start_message(self, request: Request, options: Options) -> _native.Run:
        return self._start({"message": _message(request)}, options)

    def _start_decision(
        self, approval: records.Approval | str, decision: records.Decision, options: Options
    ) -> _native.Run:
        call_id = approval.call.id if isinstance(approval, records.Approval) else approval
        return self._start({"decide": [call_id, decision]}, options)


class RunHandle:
    def __init__(self, conversation: str, native: _native.Run) -> None:
        self.conversation = conversation
        """The id of its conversation."""
        self._native = native
        self._events: list[records.Event] = []
        """Those not yet taken, the next one last."""
        self._finished: records.Outcome | None = None

    def cancel(self) -> None:
        """Stops the run soon. Every call still gets a result, and the conversation can go on."""
        self._native.cancel()

    def add_message(self, request: Request) -> None:
        """Adds a message, which the model reads at its next step. Fails if the run is over."""
        self._native.add_message(dump(_message(request)))

    def _receive(self, batch: str) -> None:
        # Another task or thread may have left some.
        self._events[:0] = reversed(read(_EVENTS, batch))
        if self._events and isinstance(last := self._events[0], records.FinishedEvent):
            self._finished = last.outcome

    def _ended_well(self) -> bool:
        return self._finished is not None and self._finished.status != "failed"


_EVENTS = list[records.Event]


def parse_output(outcome: records.Outcome, hint: object) -> Any:
    if outcome.status != "completed":
        raise errors.InvalidOutputError(
            f'conversation "{outcome.conversation}" has no output: its run is {outcome.status}'
        )
    try:
        return from_json(hint, outcome.output)
    except (ValueError, ArithmeticError) as error:
        raise errors.InvalidOutputError(f"the output does not fit the type: {error}") from error
