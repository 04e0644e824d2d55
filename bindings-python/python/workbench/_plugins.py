"""Turns a host's objects into what Rust is told of them, and the methods that it may call."""

from __future__ import annotations

import contextvars
import inspect
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _slots as slots
from . import records
from ._functions import FunctionTool
from ._values import dump, load

if TYPE_CHECKING:
    from ._native import Call, Port

    Route = tuple[Port, "Scope"]


class Method(NamedTuple):
    invoke: Callable[..., Any]
    """Takes the call, and the arguments that came as JSON."""
    is_async: bool
    encode: Callable[[Any], bytes]


class Scope(NamedTuple):
    """What Rust holds for as long as a run lasts."""

    plugins: Plugins
    context: contextvars.Context


def _method(
    function: Callable[..., Any],
    *hints: object,
    contexts: tuple[type, ...] = (),
    encode: Callable[[Any], bytes] = dump,
) -> Method:
    def invoke(call: Call, *given: Any) -> Any:
        typed = map(load, hints, given) if hints else given
        return function(*typed, *(context(call) for context in contexts))

    return Method(invoke, inspect.iscoroutinefunction(function), encode)


def _by_keywords(tool: FunctionTool, function: Any, encode: Callable[[Any], bytes]) -> Method:
    def invoke(call: Call, given: dict[str, Any]) -> Any:
        return function(**tool.arguments(given, slots.ToolContext(call)))

    return Method(invoke, inspect.iscoroutinefunction(function), encode)


def _output(value: object) -> bytes:
    if isinstance(value, str):
        return b'{"value":%b}' % dump(value)
    if isinstance(value, records.Image):
        value = records.ToolOutput("", images=[value])
    return dump({"output" if isinstance(value, records.ToolOutput) else "value": value})


def _reply(value: object) -> bytes:
    return dump(records.ModelReply([records.TextPart(value)]) if isinstance(value, str) else value)


def _content(value: object) -> bytes:
    return dump(records.SkillContent(value) if isinstance(value, str) else value)


def _checked(plugin: Any, base: type, attribute: str = "") -> Any:
    if not isinstance(plugin, base):
        raise TypeError(f"{plugin!r} is not an instance of workbench.{base.__name__}")
    if attribute and not hasattr(plugin, attribute):
        raise TypeError(f"{type(plugin).__name__} needs the attribute `{attribute}`")
    return getattr(plugin, attribute, None)


_IN_CALL = (slots.ToolContext,)


class Plugins:
    """A workbench's plugins, numbered in the order that they were added."""

    def __init__(self) -> None:
        self.declared: list[object] = []
        self.methods: list[dict[str, Method]] = []

    def _add(self, declared: object, **methods: Method) -> None:
        self.declared.append(declared)
        self.methods.append(methods)

    def add_model(self, model: slots.ModelProvider) -> None:
        info = _checked(model, slots.ModelProvider, "info")
        contexts = (slots.ModelRequest, slots.ModelContext)
        self._add(
            {"model": {"info": info, "retries": model.retries}},
            generate=_method(model.generate, contexts=contexts, encode=_reply),
        )

    def add_tool(self, tool: slots.Tool | Callable[..., object]) -> None:
        if callable(tool) and not isinstance(tool, slots.Tool | type):
            function = FunctionTool(tool)
            spec, methods = function.spec, {"call": _by_keywords(function, tool, _output)}
            if function.plan:
                methods["plan"] = _by_keywords(function, function.plan, dump)
        else:
            spec = _checked(tool, slots.Tool, "spec")
            assert isinstance(tool, slots.Tool)
            methods = {"call": _method(tool.call, contexts=_IN_CALL, encode=_output)}
            if type(tool).plan is not slots.Tool.plan:
                methods["plan"] = _method(tool.plan, contexts=_IN_CALL)
        self._add({"tool": {"spec": spec, "plans": "plan" in methods}}, **methods)

    def add_skill(self, skill: slots.Skill) -> None:
        self._add(
            {"skill": _checked(skill, slots.Skill, "manifest")},
            activate=_method(skill.activate, contexts=_IN_CALL, encode=_content),
            resource=_method(skill.resource, encode=lambda data: bytes(memoryview(data))),
        )

    def add_route(self, name: str, rule: slots.CodeRule) -> None:
        if not callable(rule):
            raise TypeError(f"the routing rule {name!r} is not a function")
        self._add({"route": name}, route=_method(rule, contexts=(slots.ModelRequest,)))

    def add_hook(self, hook: slots.Hook) -> None:
        _checked(hook, slots.Hook)
        self._add(
            "hook",
            before=_method(hook.before, records.ToolCall, records.Plan, contexts=_IN_CALL),
            after=_method(hook.after, records.ToolCall, records.ToolResult, contexts=_IN_CALL),
        )

    def add_embedder(self, embedder: slots.Embedder) -> None:
        def encode(vectors: Any) -> bytes:
            return dump([list(map(float, vector)) for vector in vectors])

        info = _checked(embedder, slots.Embedder, "info")
        self._add({"embedder": info}, embed=_method(embedder.embed, encode=encode))

    def add_store(self, store: slots.Store) -> None:
        _checked(store, slots.Store)
        plain = ("lock", "unlock", "append", "read", "delete")
        methods = {name: _method(getattr(store, name)) for name in plain}
        self._add("store", list=_method(store.list, str, records.Page), **methods)

    def route(self, *, blocking: bool) -> Route | None:
        """Where the calls of a run or an operation that starts now will go."""
        if not self.methods:
            return None
        from . import _loop  # asyncio is slow to import, and without plugins it is not needed

        context = contextvars.copy_context()
        port = context.run(_loop.in_background) if blocking else _loop.running()
        return port.native, Scope(self, context)

    def idle_route(self) -> Route | None:
        """For calls that serve no run. It is weak, so a tool may refer to its own workbench."""
        route = contextvars.Context().run(self.route, blocking=True)
        return route and (route[0], Scope(weakref.proxy(self), route[1].context))
