# Written by scripts/generate. Do not edit.
"""The records that the workbench takes and gives."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._values import Record, load

if TYPE_CHECKING:
    from dataclasses import dataclass
else:
    from ._values import lazy_dataclass as dataclass

__all__ = [
    "AllowRuling",
    "AllowedBy",
    "AnswerDecision",
    "Approval",
    "ApprovalAnsweredFact",
    "ApprovalRequestedFact",
    "ApproveAlwaysDecision",
    "ApproveDecision",
    "ApproveForConversationDecision",
    "AskRuling",
    "AuditAction",
    "AuditEntry",
    "AuditFilter",
    "BriefedFact",
    "Briefing",
    "Budget",
    "CacheConfig",
    "CacheSkillCleanup",
    "CallFinishedFact",
    "CallStartedFact",
    "Capabilities",
    "ChangedFact",
    "CommandEffect",
    "CompactedFact",
    "Conditions",
    "Config",
    "Conflict",
    "Connector",
    "ConsultedFact",
    "ConversationInfo",
    "Copied",
    "Decision",
    "DelegatedFact",
    "DenyDecision",
    "DependenciesSkillCleanup",
    "DiscardEvent",
    "Effect",
    "EmbedderInfo",
    "Ending",
    "Endpoint",
    "Entry",
    "ErrorKind",
    "Event",
    "Expert",
    "Fact",
    "Failure",
    "Fallback",
    "FileChange",
    "FileFileState",
    "FileState",
    "FinishedEvent",
    "FolderFileState",
    "Forgotten",
    "Grant",
    "GrantAllowedBy",
    "HookAllowedBy",
    "Image",
    "ImagePart",
    "InstallStatus",
    "InstalledSkill",
    "IrreversibleEffect",
    "KeptLocalFact",
    "LevelAllowedBy",
    "Limit",
    "Limits",
    "LinkFileState",
    "LogInfo",
    "McpOAuth",
    "McpOffer",
    "McpServer",
    "McpStatus",
    "Memory",
    "MemoryEffect",
    "MemoryScope",
    "Message",
    "MessageAddedFact",
    "ModelConfig",
    "ModelInfo",
    "ModelReply",
    "Need",
    "NetworkEffect",
    "NoteTopic",
    "NotedFact",
    "Outcome",
    "Page",
    "ParameterKind",
    "Part",
    "PassRuling",
    "Permission",
    "PersonAllowedBy",
    "Plan",
    "Policy",
    "Prices",
    "ProgressEvent",
    "Question",
    "ReadEffect",
    "ReasoningDroppedFact",
    "ReasoningEvent",
    "ReasoningPart",
    "RedoneFact",
    "RefuseRuling",
    "Removal",
    "RepliedEvent",
    "RepliedFact",
    "Role",
    "RollbackPoint",
    "RollbackPointsSkillCleanup",
    "Route",
    "RouteRule",
    "RoutedEvent",
    "RouterConfig",
    "Rule",
    "RuleAction",
    "RuleAllowedBy",
    "Ruling",
    "RunEndedFact",
    "RunOptions",
    "RunResumedFact",
    "RunStartedFact",
    "RuntimeInfo",
    "ScanFinding",
    "ScanVerdict",
    "Schedule",
    "SearchEngine",
    "Secret",
    "Setting",
    "SkillChange",
    "SkillCleanup",
    "SkillContent",
    "SkillHealth",
    "SkillInfo",
    "SkillInstall",
    "SkillInstallation",
    "SkillManifest",
    "SkillOrigin",
    "SkillParameter",
    "SkillProblem",
    "SkillScan",
    "SkillTrace",
    "SkillVersion",
    "Spending",
    "StartedEvent",
    "Status",
    "TaskItem",
    "TaskStatus",
    "TasksEvent",
    "TasksSetFact",
    "TextEvent",
    "TextPart",
    "ToolCall",
    "ToolCallPart",
    "ToolErrorKind",
    "ToolFinishedEvent",
    "ToolOutput",
    "ToolProgressEvent",
    "ToolRequestedFact",
    "ToolResult",
    "ToolResultPart",
    "ToolSpec",
    "ToolStartedEvent",
    "UndoReport",
    "UndoScope",
    "UndoneFact",
    "Usage",
    "WarningEvent",
    "WebConfig",
    "WriteEffect",
]


@dataclass
class LevelAllowedBy(Record):
    """The run's permission level."""

    _tag = ("type", "level")


@dataclass
class PersonAllowedBy(Record):
    """A person approved it."""

    _tag = ("type", "person")


@dataclass
class GrantAllowedBy(Record):
    """A person's earlier, lasting approval."""

    _tag = ("type", "grant")
    id: str
    """The grant's id."""


@dataclass
class RuleAllowedBy(Record):
    """One of the policy's rules."""

    _tag = ("type", "rule")
    number: int
    """Its place in the list, from 1."""


@dataclass
class HookAllowedBy(Record):
    """A host's hook."""

    _tag = ("type", "hook")


@dataclass
class Approval(Record):
    """A call that waits for a person. It lapses if the tool's plan changes before the call runs."""

    call: ToolCall
    """The call. An expert's call has the delegating call's id and a slash before its own."""
    plan: Plan
    """What it will do."""
    reason: str
    """Why it asks."""
    question: Question | None = None
    """Set if what the call waits for is an answer, and no permission."""


@dataclass
class AuditEntry(Record):
    """One decision or effect, as the log has it."""

    at: int
    """When, in milliseconds since 1970."""
    conversation: str
    """The conversation's id."""
    action: AuditAction
    """What happened."""
    effects: list[Effect]
    """What the call's plan declared."""
    files: list[str]
    """The files that changed."""
    detail: str
    """The reason, or the error."""
    call: ToolCall | None = None
    """The call that it concerns. None for an undo or a redo."""
    allowed_by: AllowedBy | None = None
    """Who let the call run."""


@dataclass
class AuditFilter(Record):
    """Which audit entries to give. All that are set must hold."""

    conversation: str | None = None
    """The conversation's id. Its experts' conversations count too."""
    tool: str | None = None
    """The tool's name."""
    action: AuditAction | None = None
    """What happened."""
    path: str | None = None
    """A piece of a path that was declared or changed."""
    since: str | None = None
    """The first day, as `2027-01-31`."""


@dataclass
class Briefing(Record):
    """Something that the model is told beside a user's message."""

    key: str
    """What it is about, such as `skill:review`. It replaces an earlier one with this key."""
    text: str
    """What the model reads."""
    keep: bool = False
    """Whether it is said again after a compaction."""
    skill: str | None = None
    """The skill that it puts in use for the rest of the run."""
    tools: list[str] | None = None
    """The only tools that the run may call from here on. The list that it is offered stays."""


@dataclass
class Budget(Record):
    """What may be spent in a day, by local time."""

    tokens_per_day: int | None = None
    """Input and output tokens together."""
    cost_per_day: float | None = None
    """Money, as far as the models' prices are known."""


@dataclass
class CacheConfig(Record):
    """The bounds of the response cache."""

    max_entries: int = 1000
    """How many replies are kept, each of at most 256 KiB."""
    max_age_seconds: int = 86400
    """How long one is used."""


@dataclass
class Capabilities(Record):
    """What a model can do. Whatever is left out is as usual for its provider."""

    function_calling: bool | None = None
    """Whether it calls tools itself. If not, they are described in the prompt."""
    vision: bool | None = None
    """Whether it takes pictures."""
    constrained_output: bool | None = None
    """Whether its server can hold it to a JSON Schema."""


@dataclass
class Conditions(Record):
    """What a request must be like. All that are given must hold, or else one of `or_keywords`."""

    skill: str | None = None
    """This skill is in use."""
    keywords: list[str] = dataclasses.field(default_factory=list)
    """The user's words in this run hold one of these, in any letter case."""
    or_keywords: list[str] = dataclasses.field(default_factory=list)
    """As `keywords`, but enough by itself."""
    context_tokens_over: int | None = None
    """The request has more tokens than this."""
    needs: list[Need] = dataclasses.field(default_factory=list)
    """The request needs all of these."""
    meaning: list[str] = dataclasses.field(default_factory=list)
    """The user's words mean much the same as one of these sentences."""
    similarity: float | None = None
    """How alike is enough for `meaning`, from 0 to 1."""


@dataclass
class Config(Record):
    """Everything about a workbench that is data. `config.yaml` has the same fields."""

    home: str | None = None
    """The folder for the workbench's data. Without one, conversations are kept in memory."""
    cache_dir: str | None = None
    """The folder for what can be fetched or made again; `cache` in the home folder by default."""
    store: Secret | None = dataclasses.field(default=None, repr=False)
    """A Postgres URL. With one, what would go to SQLite in the home folder is kept there."""
    workspace: str | None = None
    """The folder that tools work in."""
    models: list[ModelConfig] = dataclasses.field(default_factory=list)
    """The models. The first is the default."""
    default_model: str | None = None
    """The model for every run that names none, in place of the router's rules."""
    router: RouterConfig | None = None
    """Which model gets a request, and what happens when it fails."""
    policy: Policy | None = None
    """What the gate goes by, beside the permission level."""
    experts: list[Expert] = dataclasses.field(default_factory=list)
    """Roles that runs can take, or hand tasks to."""
    expert_dirs: list[str] = dataclasses.field(default_factory=list)
    """More folders to look for experts in, after `agents` in the home folder."""
    memory: bool | None = None
    """Whether runs remember and recall. By default they do if the built-in tools are on."""
    result_tokens: int | None = None
    """A tool result of more tokens is stored, and the model gets a preview and a tool to read
    on. With the built-in tools it is 3,000; without them, results go whole."""
    instructions: str | None = None
    """The system prompt."""
    builtin_tools: bool | None = None
    """Whether to offer the built-in tools."""
    builtin_skills: bool | None = None
    """Whether to offer the built-in skills."""
    workspace_skills: bool | None = None
    """Whether to look for skills in `.agents/skills` in the workspace."""
    skill_dirs: list[str] = dataclasses.field(default_factory=list)
    """More folders to look for skills in, after `skills` in the home folder."""
    skill_registries: list[str] = dataclasses.field(default_factory=list)
    """The registries that skills are installed from by name: each a folder, or an index's URL."""
    update_skills_at_start: bool | None = None
    """Whether a run first makes the skill updates that need no yes, at most once an hour."""
    embedder: ModelConfig | None = None
    """An embedding model, with which searches go by meaning as well as by words."""
    permission: Permission | None = None
    """How much runs may do without asking; `auto` by default."""
    limits: Limits | None = None
    """When runs are stopped."""
    mcp_servers: list[McpServer] = dataclasses.field(default_factory=list)
    """MCP servers, beside those in the home folder's `mcp.json`."""
    web: WebConfig | None = None
    """The search engine, and the private hosts that may be fetched."""


@dataclass
class Conflict(Record):
    """A path that undo left alone."""

    path: str
    """Relative to the workspace."""
    reason: str
    """Why."""


@dataclass
class Connector(Record):
    """A known MCP server, which can be added by name."""

    name: str
    """What it is added by."""
    description: str
    """What it connects to."""
    publisher: str
    """Who publishes it."""
    needs: list[str] = dataclasses.field(default_factory=list)
    """The variables that it needs, such as keys."""
    takes_folder: bool = False
    """Whether it must be given a folder."""
    tested: bool = False
    """Whether its tools have been called through this workbench, at the pinned version."""


@dataclass
class ConversationInfo(Record):
    """A conversation, as a list shows it."""

    id: str
    """Its id."""
    title: str
    """The start of its first message."""
    updated_at: int
    """When it last changed, in milliseconds since 1970."""
    usage: Usage
    """What all its runs cost."""
    status: Status | None = None
    """How its last run ended. None while it runs, or if its process died."""


@dataclass
class Copied(Record):
    """What a copy of a store did."""

    logs: int
    """The logs that were copied or brought up to date."""
    records: int
    """The records that were added."""
    kept: int
    """The logs that the target already had, as they are or in a later state."""


@dataclass
class ApproveDecision(Record):
    """Run this call."""

    _tag = ("type", "approve")


@dataclass
class ApproveForConversationDecision(Record):
    """Run it, and calls like it in this conversation."""

    _tag = ("type", "approve_for_conversation")


@dataclass
class ApproveAlwaysDecision(Record):
    """Run it, and calls like it in this workspace, until the grant is revoked."""

    _tag = ("type", "approve_always")


@dataclass
class DenyDecision(Record):
    """Do not run it."""

    _tag = ("type", "deny")
    reason: str | None = None
    """What the model is told."""


@dataclass
class AnswerDecision(Record):
    """The answer to a `Question`. To a request for permission, it is a denial."""

    _tag = ("type", "answer")
    text: str
    """The answer."""


@dataclass
class ReadEffect(Record):
    """It reads a file or a folder."""

    _tag = ("type", "read")
    path: str
    """Absolute, or relative to the workspace."""


@dataclass
class WriteEffect(Record):
    """It creates, changes or deletes a file, or anything in a folder."""

    _tag = ("type", "write")
    path: str
    """Absolute, or relative to the workspace."""


@dataclass
class CommandEffect(Record):
    """It runs a program that may change anything in the workspace."""

    _tag = ("type", "command")
    command: str
    """The command line."""


@dataclass
class NetworkEffect(Record):
    """It uses the network."""

    _tag = ("type", "network")
    url: str | None = None
    """The one URL that it reaches. None if it may reach any."""


@dataclass
class MemoryEffect(Record):
    """It adds to the agent's memory."""

    _tag = ("type", "memory")


@dataclass
class IrreversibleEffect(Record):
    """It does something that undo cannot take back."""

    _tag = ("type", "irreversible")
    reason: str
    """What, as in "it sends an email"."""


@dataclass
class EmbedderInfo(Record):
    """What an embedding model is."""

    name: str
    """Vectors are cached under this name, so another model needs another."""
    local: bool = False
    """Whether texts stay on this device. Only then does it see the text of a local-only run."""


@dataclass
class Ending(Record):
    """The part of an outcome that the rest of the log does not give."""

    status: Status
    """How the run ended."""
    output: Any = None
    """The validated answer."""
    limit: Limit | None = None
    """The limit that was reached."""
    error: Failure | None = None
    """Why it failed."""
    missing_files: list[str] = dataclasses.field(default_factory=list)
    """Files that the answer presents as delivered, but that are not there."""
    summary: str | None = None
    """Where things stand, in place of an answer."""


@dataclass
class Endpoint(Record):
    """One of a model's URLs or keys. What it leaves out is the model's own."""

    base_url: str | None = None
    """Where the API is."""
    api_key: Secret | None = dataclasses.field(default=None, repr=False)
    """The key, or `${VARIABLE}`."""


@dataclass
class Entry(Record):
    """One entry of a conversation's log."""

    at: int
    """When it was written, in milliseconds since 1970."""
    fact: Fact
    """What happened."""


@dataclass
class StartedEvent(Record):
    """The run holds its conversation, and its message is stored."""

    _tag = ("type", "started")
    conversation: str
    """The conversation's id."""


@dataclass
class RoutedEvent(Record):
    """The router chose a model for the next request."""

    _tag = ("type", "routed")
    model: str
    """The model's name."""
    rule: str
    """The rule that chose it."""


@dataclass
class TextEvent(Record):
    """More of the model's text. Pieces that arrive faster than the host reads are joined."""

    _tag = ("type", "text")
    text: str
    """The new text."""


@dataclass
class ReasoningEvent(Record):
    """More of the model's reasoning."""

    _tag = ("type", "reasoning")
    text: str
    """The new text."""


@dataclass
class DiscardEvent(Record):
    """The request failed and will be sent again: drop the text and reasoning that came since
    the last `Replied`."""

    _tag = ("type", "discard")
    reason: str
    """What went wrong."""


@dataclass
class RepliedEvent(Record):
    """A reply is whole and stored."""

    _tag = ("type", "replied")
    model: str
    """The model that wrote it."""
    usage: Usage
    """What it cost."""


@dataclass
class ToolStartedEvent(Record):
    """A call passed the gate and begins."""

    _tag = ("type", "tool_started")
    call: ToolCall
    """The call."""


@dataclass
class ToolProgressEvent(Record):
    """A running tool has something to show, such as a command's output."""

    _tag = ("type", "tool_progress")
    call_id: str
    """The call's id."""
    text: str
    """The new text."""


@dataclass
class ToolFinishedEvent(Record):
    """A call has its result. A call that was refused gets this event alone."""

    _tag = ("type", "tool_finished")
    result: ToolResult
    """The result."""


@dataclass
class TasksEvent(Record):
    """The model changed its task list."""

    _tag = ("type", "tasks")
    tasks: list[TaskItem]
    """The whole list."""


@dataclass
class ProgressEvent(Record):
    """Set-up work, such as a download, is under way."""

    _tag = ("type", "progress")
    label: str
    """What is being done."""
    done: int
    """How much is done."""
    total: int | None = None
    """Out of how much, if that is known."""


@dataclass
class WarningEvent(Record):
    """Something that the user should know, though the run goes on."""

    _tag = ("type", "warning")
    text: str
    """What, and what to do about it."""


@dataclass
class FinishedEvent(Record):
    """The run ended."""

    _tag = ("type", "finished")
    outcome: Outcome
    """How."""


@dataclass
class Expert(Record):
    """A role that a run can take, or hand a task to. With members, it leads a team."""

    name: str
    """What it is called by."""
    description: str
    """When to use it."""
    role: str
    """Its instructions, which follow the system prompt."""
    skills: list[str] = dataclasses.field(default_factory=list)
    """The skills that it is told to use."""
    tools: list[str] | None = None
    """The only tools that it may use. It never has one that the delegating run lacks."""
    denied_tools: list[str] = dataclasses.field(default_factory=list)
    """Tools that it may not use."""
    model: str | None = None
    """Its model. By default, the delegating run's."""
    members: list[str] = dataclasses.field(default_factory=list)
    """The experts that it may delegate to."""


@dataclass
class RunStartedFact(Record):
    """A run began."""

    _tag = ("type", "run_started")
    message: Message
    """What the user asked."""
    options: RunOptions
    """The run's settings, with the workbench's defaults filled in."""
    briefings: list[Briefing] = dataclasses.field(default_factory=list)
    """What the model was told beside it."""


@dataclass
class ToolRequestedFact(Record):
    """A run began that calls one tool for the host, and no model."""

    _tag = ("type", "tool_requested")
    call: ToolCall
    """The call."""
    options: RunOptions
    """The run's settings, with the workbench's defaults filled in."""


@dataclass
class RunResumedFact(Record):
    """A run that had stopped goes on."""

    _tag = ("type", "run_resumed")
    options: RunOptions
    """Its settings from here on."""


@dataclass
class MessageAddedFact(Record):
    """The user added a message in mid-run."""

    _tag = ("type", "message_added")
    message: Message
    """The message."""


@dataclass
class BriefedFact(Record):
    """A tool's result told the model something that lasts, such as a skill's instructions."""

    _tag = ("type", "briefed")
    briefing: Briefing
    """What."""


@dataclass
class NotedFact(Record):
    """The workbench told the model something."""

    _tag = ("type", "noted")
    topic: NoteTopic
    """What about."""
    text: str
    """What the model read."""


@dataclass
class RepliedFact(Record):
    """The model replied."""

    _tag = ("type", "replied")
    message: Message
    """The reply."""
    model: str
    """The model's name."""
    cut_short: bool
    """Whether the output cap cut it short."""
    usage: Usage
    """What it cost."""
    rule: str | None = None
    """The routing rule that chose it."""


@dataclass
class ApprovalRequestedFact(Record):
    """A call waits for a person."""

    _tag = ("type", "approval_requested")
    approval: Approval
    """What waits."""


@dataclass
class ApprovalAnsweredFact(Record):
    """A person answered."""

    _tag = ("type", "approval_answered")
    call_id: str
    """The call's id."""
    decision: Decision
    """The answer."""


@dataclass
class CallStartedFact(Record):
    """A call passed the gate. This is stored before the tool runs."""

    _tag = ("type", "call_started")
    call_id: str
    """The call's id."""
    read_only: bool
    """Whether it is safe to run again after a crash."""
    allowed_by: AllowedBy
    """Who let it run."""
    effects: list[Effect] = dataclasses.field(default_factory=list)
    """What its plan declared."""


@dataclass
class CallFinishedFact(Record):
    """A call got its result."""

    _tag = ("type", "call_finished")
    result: ToolResult
    """The result."""


@dataclass
class ChangedFact(Record):
    """Files changed while a call ran."""

    _tag = ("type", "changed")
    call_id: str
    """The call's id."""
    changes: list[FileChange]
    """What changed."""
    made_at: int | None = None
    """When, if it was an expert's call and so not just now."""


@dataclass
class UndoneFact(Record):
    """The user undid changes."""

    _tag = ("type", "undone")
    edits: list[int]
    """Which, counting the conversation's `changed` entries from 0."""
    changes: list[FileChange]
    """What that did to the files."""
    left: list[FileChange] = dataclasses.field(default_factory=list)
    """What could not be done, and is tried again first by the next undo."""


@dataclass
class RedoneFact(Record):
    """The user redid what was undone last."""

    _tag = ("type", "redone")
    changes: list[FileChange]
    """What that did to the files."""


@dataclass
class TasksSetFact(Record):
    """The model replaced its task list."""

    _tag = ("type", "tasks_set")
    tasks: list[TaskItem]
    """The new list."""


@dataclass
class ConsultedFact(Record):
    """A tool or a hook put a question of its own to a model."""

    _tag = ("type", "consulted")
    model: str
    """The model's name."""
    usage: Usage
    """What it cost."""


@dataclass
class DelegatedFact(Record):
    """An expert's conversation stopped."""

    _tag = ("type", "delegated")
    conversation: str
    """Its id."""
    steps: int
    """Its model replies so far."""
    usage: Usage
    """What it has cost so far."""


@dataclass
class KeptLocalFact(Record):
    """From here on, nothing of the conversation goes to a remote model."""

    _tag = ("type", "kept_local")


@dataclass
class CompactedFact(Record):
    """The oldest messages no longer go to the model."""

    _tag = ("type", "compacted")
    messages: int
    """How many messages of the history are replaced."""
    summary: str
    """What stands for them."""


@dataclass
class ReasoningDroppedFact(Record):
    """The reasoning so far no longer goes to the model, because the provider refused it."""

    _tag = ("type", "reasoning_dropped")


@dataclass
class RunEndedFact(Record):
    """A run ended."""

    _tag = ("type", "run_ended")
    ending: Ending
    """How."""


@dataclass
class Failure(Record):
    """An `Error` as data, as outcomes and logs hold it."""

    kind: ErrorKind
    """What went wrong."""
    message: str
    """The cause, for people."""


@dataclass
class Fallback(Record):
    """Another model to try."""

    from_: str = dataclasses.field(metadata={"key": "from"})
    """The model that failed."""
    to: str
    """The model to try."""
    errors: list[ErrorKind] = dataclasses.field(default_factory=list)
    """The kinds of error. By default: those that pass, and `auth`, `billing`, `model_not_found`."""
    allow_remote: bool = False
    """Needed if `from` is local and `to` is not. A local-only conversation still stays local."""


@dataclass
class FileChange(Record):
    """One path that changed."""

    path: str
    """Relative to the workspace, with `/` between its parts."""
    before: FileState | None = None
    """What was there, if anything."""
    after: FileState | None = None
    """What is there now, if anything."""


@dataclass
class FileFileState(Record):
    """A file."""

    _tag = ("type", "file")
    mode: int
    """Its permission bits."""
    content: str
    """The name of its content among the snapshots."""


@dataclass
class FolderFileState(Record):
    """A folder."""

    _tag = ("type", "folder")
    mode: int
    """Its permission bits."""


@dataclass
class LinkFileState(Record):
    """A symbolic link."""

    _tag = ("type", "link")
    target: str
    """Where it points."""


@dataclass
class Forgotten(Record):
    """A memory that was erased."""

    memory: Memory
    """What it was."""
    quoted_in: list[str]
    """The conversations that still hold its text. Deleting them erases that too."""


@dataclass
class Grant(Record):
    """A person's lasting approval of calls like the one that was shown."""

    id: str
    """What revokes it."""
    tool: str
    """The tool."""
    effects: list[Effect]
    """The most that a call may do: the same command, writes in the same workspace or to the same
    outside path, URLs of the same site."""
    shown: str
    """A hash of the plan that was shown. Where a rule or a hook asks, only that plan is covered."""
    at: int
    """When it was given, in milliseconds since 1970."""
    workspace: str | None = None
    """The workspace that it holds in."""
    conversation: str | None = None
    """The conversation that it holds in, with those whose ids continue its id after a slash.
    None if it holds in all."""


@dataclass
class Image(Record):
    """A PNG, JPEG, GIF or WebP picture."""

    media_type: str
    """Such as `image/png`."""
    data: str
    """The file's bytes in base64."""


@dataclass
class InstalledSkill(Record):
    """A skill that was installed."""

    name: str
    """Its name."""
    current: SkillVersion
    """The version that new runs use."""
    points: list[RollbackPoint]
    """What it can be rolled back to, the newest first."""
    blocked: list[str]
    """The versions that a rollback left. No automatic update goes to them."""
    as_dependency: bool
    """Whether it came only because another skill needs it."""


@dataclass
class Limits(Record):
    """When a run ends with `limit_reached`. A resumed run counts from zero."""

    steps: int = 200
    """Model replies."""
    seconds: float | None = None
    """Time by the clock."""
    tokens: int | None = None
    """Input and output tokens together."""
    cost: float | None = None
    """Money, as far as the models' prices are known."""


@dataclass
class LogInfo(Record):
    """A log, as `Store.list` gives it."""

    log: str
    """Its name."""
    summary: str
    """The summary that came with its last append."""


@dataclass
class McpOAuth(Record):
    """The OAuth client that signs in to an MCP server."""

    client_id: str | None = None
    """The id of a client that is already registered."""
    client_secret: Secret | None = dataclasses.field(default=None, repr=False)
    """That client's secret."""
    client_metadata_url: str | None = None
    """Where the host publishes its Client ID Metadata Document."""
    scopes: list[str] = dataclasses.field(default_factory=list)
    """What to ask for; by default, what the server names."""
    callback_port: int | None = None
    """The port in the client's redirect, `http://127.0.0.1:PORT/callback`; any by default."""


@dataclass
class McpServer(Record):
    """An MCP server: a program to start, or a URL. `${VARIABLE}` expands in all of its text."""

    name: str
    """Its tools are named `NAME__TOOL`."""
    command: str | None = None
    """The program. `npx`, `node`, `uvx` and `python` are installed if they are missing."""
    args: list[str] = dataclasses.field(default_factory=list)
    """The program's arguments."""
    env: dict[str, Secret] = dataclasses.field(default_factory=dict, repr=False)
    """The program's variables. Of the host's own it gets only those such as `PATH` and `HOME`."""
    cwd: str | None = None
    """The folder that the program starts in; the workbench's home folder by default."""
    url: str | None = None
    """The address of a remote server."""
    headers: dict[str, Secret] = dataclasses.field(default_factory=dict, repr=False)
    """Headers for each request to it."""
    oauth: McpOAuth | None = None
    """How to sign in, where the server does not register clients by itself."""
    trusted: bool = False
    """Believe the server when it says that a tool only reads."""
    disabled: bool = False
    """Keep the settings, but leave the server out."""
    legacy: bool = False
    """Greet it as revisions before 2026-07-28 do, without trying the newer way first."""
    timeout_seconds: float | None = None
    """How long a call may go without an answer or progress; 120 seconds if left out."""


@dataclass
class McpStatus(Record):
    """An MCP server as it is now."""

    name: str
    """Its name."""
    target: str
    """Its program, or its site."""
    trusted: bool
    """Whether its own word counts on which tools only read."""
    disabled: bool
    """Whether it is left out."""
    running: bool
    """Whether this workbench is connected to it."""
    tools: list[str]
    """The tools that it was last seen to have."""
    error: str | None = None
    """What is wrong with its settings, or why it last failed."""


@dataclass
class Memory(Record):
    """Something that the agent keeps for later conversations."""

    id: str
    """What forgets it."""
    text: str
    """What is remembered."""
    scope: MemoryScope
    """Where it applies."""
    local_only: bool
    """It is recalled only in local-only conversations: it came from one, or has a local-only
    rule's keyword."""
    at: int
    """When it was made, in milliseconds since 1970."""
    user: str | None = None
    """Whose it is."""
    project: str | None = None
    """The workspace, if it applies to one project."""
    conversation: str | None = None
    """The conversation that it came from. None if a person added it."""


@dataclass
class Message(Record):
    """One turn of a conversation."""

    role: Role
    """Who it is from."""
    parts: list[Part]
    """Its content, in order."""
    origin: str | None = None
    """The endpoint and model that wrote it. Opaque data in its parts goes back only there."""


@dataclass
class ModelConfig(Record):
    """A model. `name` alone is enough where it has the form `provider:model`."""

    name: str
    """What runs choose it by. Also the id that is sent, unless there is a `model`."""
    type: str | None = None
    """A provider's name, `openai-compatible`, `responses-compatible` or `anthropic-compatible`."""
    model: str | None = None
    """The id that is sent."""
    base_url: str | None = None
    """Where the API is, such as `http://127.0.0.1:11434/v1`."""
    api_key: Secret | None = dataclasses.field(default=None, repr=False)
    """The key, or `${VARIABLE}`, which is read when the model is first used."""
    endpoints: list[Endpoint] = dataclasses.field(default_factory=list)
    """Several URLs or keys to spread conversations over, in place of the one above."""
    max_concurrent: int | None = None
    """How many requests may be under way at once. More wait."""
    requests_per_minute: int | None = None
    """How many requests may begin in a minute. More wait."""
    timeout: float | None = None
    """Seconds of silence after which a request counts as stalled: 180, or 900 on this device."""
    retries: int | None = None
    """How often a passing fault is retried: 5."""
    capabilities: Capabilities | None = None
    """What it can do, where that differs from the provider's usual models."""
    context_window: int | None = None
    """How many tokens fit in a request."""
    max_output_tokens: int | None = None
    """The cap on one reply."""
    temperature: float | None = None
    """The sampling temperature."""
    prices: Prices | None = None
    """What it costs."""
    local: bool | None = None
    """Whether it counts as local. By default, a model on a loopback address does."""
    headers: dict[str, Secret] = dataclasses.field(default_factory=dict, repr=False)
    """More headers for each request. `${VARIABLE}` expands as in `api_key`."""
    extra_body: Any = None
    """More fields for each request, such as a thinking switch. Null removes a field."""


@dataclass
class ModelInfo(Record):
    """What a model is and can do."""

    name: str
    """The name that runs choose it by."""
    context_window: int | None = None
    """How many tokens fit in a request."""
    function_calling: bool = True
    """Whether it calls tools itself. If not, the workbench describes them in the prompt."""
    vision: bool = True
    """Whether it takes pictures."""
    constrained_output: bool = False
    """Whether it can be held to `ModelRequest.output_schema`."""
    local: bool = False
    """Whether requests stay on this device."""
    prices: Prices | None = None
    """What it costs."""


@dataclass
class ModelReply(Record):
    """A model's whole reply."""

    parts: list[Part]
    """Its text, reasoning and calls, in order."""
    cut_short: bool = False
    """Whether the output cap cut it short."""
    usage: Usage | None = None
    """What it cost. If none, the workbench estimates it."""
    origin: str | None = None
    """Becomes the message's `origin`."""
    model: str | None = None
    """The name of the model that wrote it, where a provider chooses among several."""


@dataclass
class Outcome(Record):
    """The end of a run."""

    status: Status
    """How it ended."""
    conversation: str
    """The conversation's id."""
    text: str
    """The text of the model's last reply."""
    files: list[str]
    """The files that the run changed, relative to the workspace."""
    missing_files: list[str]
    """Files that the answer presents as delivered, but that are not there."""
    steps: int
    """The number of model replies."""
    usage: Usage
    """What the run cost."""
    tasks: list[TaskItem] = dataclasses.field(default_factory=list)
    """The model's task list."""
    output: Any = None
    """The validated answer, if the run had an output schema."""
    approval: Approval | None = None
    """What waits, if the status is `awaiting_approval`."""
    limit: Limit | None = None
    """Which limit, if the status is `limit_reached`."""
    error: Failure | None = None
    """Why, if the status is `failed`."""


@dataclass
class Page(Record):
    """A part of a list."""

    offset: int = 0
    """How many items to skip."""
    limit: int = 50
    """How many to return at most."""


@dataclass
class TextPart(Record):
    """Plain text."""

    _tag = ("type", "text")
    text: str
    """The text."""
    opaque: Any = None
    """Provider data that must go back with it."""


@dataclass
class ImagePart(Record):
    """A picture."""

    _tag = ("type", "image")
    image: Image
    """The picture."""


@dataclass
class ReasoningPart(Record):
    """The model's reasoning."""

    _tag = ("type", "reasoning")
    text: str
    """What the provider shows of it; may be empty."""
    opaque: Any = None
    """Provider data, such as a signature, that must go back unchanged."""


@dataclass
class ToolCallPart(Record):
    """The model asks for a tool to be called."""

    _tag = ("type", "tool_call")
    call: ToolCall
    """The call."""


@dataclass
class ToolResultPart(Record):
    """What came of a call."""

    _tag = ("type", "tool_result")
    result: ToolResult
    """The result."""


@dataclass
class Plan(Record):
    """What a call will do."""

    effects: list[Effect] = dataclasses.field(default_factory=list)
    """What the gate judges."""
    preview: str = ""
    """What a person is shown: the diff, the exact command, the text to be sent."""


@dataclass
class Policy(Record):
    """What the gate goes by, beside the permission level."""

    denied_paths: list[str] = dataclasses.field(default_factory=list)
    """More paths or globs that no tool may read or change."""
    allowed_urls: list[str] = dataclasses.field(default_factory=list)
    """If there are any, tools reach only these hosts or URL prefixes, and without asking."""
    denied_urls: list[str] = dataclasses.field(default_factory=list)
    """Hosts or URL prefixes that tools never reach."""
    rules: list[Rule] = dataclasses.field(default_factory=list)
    """Rules for calls. Of those that match, the strictest counts."""
    reviewer: str | None = None
    """A model that is asked whether a command can be undone. It can only make the gate ask."""


@dataclass
class Prices(Record):
    """Prices for a million tokens."""

    input: float
    """Tokens sent."""
    output: float
    """Tokens written."""
    cached: float | None = None
    """Tokens read from the cache; as `input` if left out."""
    cache_write: float | None = None
    """Tokens written to the cache; as `input` if left out."""


@dataclass
class Question(Record):
    """A question for the user."""

    text: str
    """The question."""
    options: list[str] = dataclasses.field(default_factory=list)
    """Answers to offer. The user may give another."""


@dataclass
class Removal(Record):
    """Something that a reset removes."""

    path: str
    """The file or folder."""
    holds: str
    """What it holds."""


@dataclass
class RollbackPoint(Record):
    """An earlier version that is kept."""

    version: SkillVersion
    """The version."""
    reason: str
    """Why it was left."""
    at: int
    """When, in milliseconds since 1970."""


@dataclass
class Route(Record):
    """Which model a request would go to, and why."""

    model: str
    """The model's name."""
    rule: str
    """The rule that chose it."""
    local_only: bool
    """Whether the conversation would then stay on this device."""
    tokens: int
    """The request's estimated tokens."""
    skills: list[str]
    """The skills that it would start with."""
    trace: list[str]
    """A line for each rule that was tried."""


@dataclass
class RouteRule(Record):
    """Sends some requests to a model."""

    name: str
    """What events call it."""
    model: str
    """The model's name."""
    when: Conditions | None = None
    """Which requests. Without it, all."""
    local_only: bool = False
    """Once it has matched, nothing of the conversation goes to a remote model."""


@dataclass
class RouterConfig(Record):
    """Which model gets a request, and what happens when it fails."""

    rules: list[RouteRule] = dataclasses.field(default_factory=list)
    """The first that matches chooses the model. If none does, the first model is used."""
    fallbacks: list[Fallback] = dataclasses.field(default_factory=list)
    """Where a request goes when its model fails. They are tried in order, and form chains."""
    cache: CacheConfig | None = None
    """Answers a request that was made before from the store. Off unless it is given."""
    budget: Budget | None = None
    """The most that all conversations together may spend in a day."""


@dataclass
class Rule(Record):
    """What to do with calls that match all of the globs that are given."""

    action: RuleAction
    """What to do."""
    tool: str | None = None
    """The tool's name."""
    command: str | None = None
    """A command, such as `git push*`."""
    path: str | None = None
    """A file or folder that the call declares: absolute, or relative to the workspace."""


@dataclass
class PassRuling(Record):
    """Leave it to the gate."""

    _tag = ("type", "pass")


@dataclass
class AllowRuling(Record):
    """Run it without asking. Level `plan`, denied paths and denied URLs still hold."""

    _tag = ("type", "allow")


@dataclass
class AskRuling(Record):
    """Ask a person."""

    _tag = ("type", "ask")
    reason: str
    """What the person is told."""


@dataclass
class RefuseRuling(Record):
    """Do not run it."""

    _tag = ("type", "refuse")
    reason: str
    """What the model is told."""


@dataclass
class RunOptions(Record):
    """Settings for one run. Whatever is left out comes from the workbench."""

    model: str | None = None
    """The name of one of the workbench's models."""
    local_only: bool | None = None
    """From this run on, nothing of the conversation goes to a remote model."""
    user: str | None = None
    """Whose memories the run uses, where a host has several users."""
    expert: str | None = None
    """The expert or team whose role the run takes."""
    permission: Permission | None = None
    """How much the run may do without asking."""
    workspace: str | None = None
    """The folder that tools work in."""
    tools: list[str] | None = None
    """The only tools that the run may use."""
    skill: str | None = None
    """A skill to use, by name."""
    skill_arguments: Any = None
    """That skill's arguments, as an object. What is left out is taken from the message."""
    limits: Limits | None = None
    """When the run is stopped."""
    output_schema: Any = None
    """A JSON Schema that the answer must match. The value arrives as the outcome's `output`."""


@dataclass
class RuntimeInfo(Record):
    """A program that the workbench has installed for its own use."""

    name: str
    """Its package, such as `nodejs`."""
    version: str
    """Its version."""
    path: str
    """Its folder."""


@dataclass
class ScanFinding(Record):
    """A line that trips a rule of the scan."""

    rule: str
    """The rule's name."""
    verdict: ScanVerdict
    """How serious it is."""
    why: str
    """What the skill does there."""
    file: str
    """The file, within the package."""
    text: str
    """The line."""
    line: int | None = None
    """The line's number."""


@dataclass
class Schedule(Record):
    """A task that runs by the clock, each time in a new conversation."""

    name: str
    """Its name."""
    timing: str
    """In local time: five cron fields, or one moment such as `2027-01-31 09:00`."""
    prompt: str
    """The request."""
    options: RunOptions
    """Its runs' settings, as they were when it was added."""
    denied: list[Approval]
    """The calls that were denied in that run, since nobody was there to approve them."""
    next_at: int | None = None
    """When it is due, in milliseconds since 1970. None if it will not run again."""
    last_conversation: str | None = None
    """The conversation of its last run."""
    last_status: Status | None = None
    """How that run ended."""


@dataclass
class Setting(Record):
    """One setting in force."""

    key: str
    """Such as `models.0.base_url`."""
    value: str
    """Its value. A key is masked."""
    source: str
    """`default`, `config.yaml:LINE`, a variable's name, `flag`, or `program` for the host's code."""


@dataclass
class SkillChange(Record):
    """One skill that is installed or updated."""

    name: str
    """Its name."""
    version: str
    """The new version."""
    source: str
    """Where that comes from."""
    patch: bool
    """Whether only the version's last number rises."""
    concerns: list[str]
    """Why it needs a yes, apart from findings."""
    findings: list[ScanFinding]
    """What the scan finds in it, and did not find in the previous version."""
    permissions: list[str]
    """The permissions that the previous version did not have."""
    previous: str | None = None
    """The version that it replaces."""


@dataclass
class CacheSkillCleanup(Record):
    """Cached lists, and environments that no kept version uses."""

    _tag = ("type", "cache")
    older_than_seconds: int
    """Only what is older than this."""


@dataclass
class RollbackPointsSkillCleanup(Record):
    """Earlier versions."""

    _tag = ("type", "rollback_points")
    keep: int
    """How many each skill keeps."""


@dataclass
class DependenciesSkillCleanup(Record):
    """Environments, and skills that came as dependencies, which nothing needs any more."""

    _tag = ("type", "dependencies")


@dataclass
class SkillContent(Record):
    """What a skill gives the model."""

    instructions: str
    """How to do the task."""
    resources: list[str] = dataclasses.field(default_factory=list)
    """The paths of further files that the model may read."""


@dataclass
class SkillHealth(Record):
    """How a skill has been doing."""

    skill: str
    """The skill's id."""
    calls: int
    """How often it was used: its script's runs, or else its loads."""
    errors: int
    """How many of those failed."""
    flags: list[str]
    """What needs attention."""
    load_ms: int | None = None
    """How long its last load took."""


@dataclass
class SkillInfo(Record):
    """A skill that was found."""

    id: str
    """What to call it by: its name, or a longer one if another skill has that name first."""
    manifest: SkillManifest
    """What it says of itself."""
    origin: SkillOrigin
    """Where it comes from."""
    enabled: bool
    """Whether runs may use it."""
    permissions: list[str]
    """What its scripts may do."""
    path: str | None = None
    """Its folder, if it has one."""
    command: str | None = None
    """The command of its script, if it has one."""


@dataclass
class SkillInstall(Record):
    """What to install, and what the user has agreed to."""

    source: str
    """A folder, a zip file or its URL, a git URL, or a name in a registry such as `notes@^1.2`.
    It may end in `#path=SUBFOLDER&ref=GIT_REF&sha256=HEX`, or any part of that."""
    approved: bool = False
    """The user says yes to all that needs it, short of a blocking finding."""
    override_reason: str | None = None
    """Why a skill that the scan blocks is to be installed all the same. It is audited."""
    reviewed: str | None = None
    """The `digest` of what the user was shown. With it, the yes and
    the override hold for that content alone."""


@dataclass
class SkillInstallation(Record):
    """What an installation did, or would do."""

    name: str
    """The skill that was asked for."""
    status: InstallStatus
    """How it ended."""
    changes: list[SkillChange]
    """That skill, and the dependencies that come along."""
    digest: str
    """Stands for the content of all the changes."""
    error: str | None = None
    """Why it failed."""


@dataclass
class SkillManifest(Record):
    """What a skill is for, and when it is chosen."""

    name: str
    """What the model calls it."""
    description: str
    """When to use it."""
    version: str | None = None
    """Its version."""
    keywords: list[str] = dataclasses.field(default_factory=list)
    """A message that holds one of these triggers the skill."""
    intents: list[str] = dataclasses.field(default_factory=list)
    """A message that holds every word of one of these, in any order, triggers the skill."""
    priority: int = 100
    """Among triggered skills, the highest comes first."""
    mutex_group: str | None = None
    """Of the triggered skills in one group, only the first is used."""
    parameters: list[SkillParameter] = dataclasses.field(default_factory=list)
    """What it takes."""
    allowed_tools: list[str] | None = None
    """The only tools that it needs. This never widens what a run may do."""
    dependencies: list[str] = dataclasses.field(default_factory=list)
    """Skills that load before it, each a name and perhaps a range: `templates>=1.2,<3`."""
    resident: bool = False
    """It loads at the start of every conversation."""
    manual: bool = False
    """It is used only when a caller names it, and the model is not told of it."""


@dataclass
class SkillParameter(Record):
    """One value that a skill takes."""

    name: str
    """Its key in the arguments."""
    kind: ParameterKind = "string"
    """Its type."""
    description: str = ""
    """What it means."""
    required: bool = False
    """Without it the skill does not start."""
    default_value: Any = None
    """Its value when none is given."""


@dataclass
class SkillProblem(Record):
    """Something that is wrong with a skill."""

    file: str
    """The file or folder."""
    cause: str
    """What is wrong."""
    fatal: bool
    """Whether the skill cannot be used because of it."""
    line: int | None = None
    """The line, if it is about one."""


@dataclass
class SkillScan(Record):
    """What a scan found in one skill."""

    path: str
    """The skill's folder."""
    verdict: ScanVerdict
    """That of its most serious finding."""
    findings: list[ScanFinding]
    """The most serious first."""


@dataclass
class SkillTrace(Record):
    """Why a message does or does not trigger a skill."""

    skill: str
    """The skill's id."""
    triggered: bool
    """Whether it is loaded without the model's asking."""
    reason: str
    """Why, or why not."""


@dataclass
class SkillVersion(Record):
    """One version of an installed skill. Its files never change."""

    version: str
    """The version that it declares, or else the start of its digest."""
    digest: str
    """The SHA-256 of its files."""
    source: str
    """Where it came from, and where updates are looked for."""
    folder: str
    """The name of its folder among the installed versions."""


@dataclass
class Spending(Record):
    """What was spent on one day, with one model and one skill."""

    day: str
    """In local time, as `2027-01-31`."""
    model: str
    """The model's name."""
    requests: int
    """The number of requests."""
    usage: Usage
    """What they cost."""
    skill: str | None = None
    """The skill that was in use."""


@dataclass
class TaskItem(Record):
    """An item of the model's task list."""

    text: str
    """What is to be done."""
    status: TaskStatus
    """How far it is."""


@dataclass
class ToolCall(Record):
    """A model's request to call a tool."""

    name: str
    """The tool's name."""
    arguments: str
    """The arguments exactly as the model wrote them, which may not be valid JSON."""
    id: str = ""
    """Unique in the conversation. A provider puts its own id here, or nothing; the workbench
    moves that to `provider_id` and numbers the call itself."""
    provider_id: str | None = None
    """The id that the provider gave the call."""
    opaque: Any = None
    """Provider data that must go back with it."""


@dataclass
class ToolOutput(Record):
    """What a call returns to the model."""

    text: str
    """The text."""
    images: list[Image] = dataclasses.field(default_factory=list)
    """Pictures."""


@dataclass
class ToolResult(Record):
    """What the model is told about a call."""

    call_id: str
    """The `ToolCall.id` that it answers."""
    name: str
    """The tool's name."""
    text: str
    """The output, or what went wrong."""
    images: list[Image] = dataclasses.field(default_factory=list)
    """Pictures in the output."""
    error: ToolErrorKind | None = None
    """Why the call failed, if it did."""


@dataclass
class ToolSpec(Record):
    """A tool's name and arguments, and how the workbench treats it."""

    name: str
    """Unique in a workbench."""
    description: str
    """What it does and when to use it."""
    input_schema: Any
    """The JSON Schema of its arguments, which form an object."""
    read_only: bool = False
    """It changes nothing, so it runs at level `plan`, in parallel, and again after a crash."""
    needs_approval: bool = False
    """Every call waits for a person, at every level."""
    timeout_seconds: float | None = None
    """How long a call may take; 120 seconds if left out."""


@dataclass
class UndoReport(Record):
    """What an undo or a redo did."""

    files: list[str]
    """The files that were put back or removed."""
    conflicts: list[Conflict]
    """The paths that were left as they are."""


@dataclass
class Usage(Record):
    """Tokens and money spent."""

    input_tokens: int = 0
    """All tokens sent, cached ones included."""
    output_tokens: int = 0
    """All tokens written, reasoning included."""
    cached_tokens: int = 0
    """The input tokens that were read from the provider's cache."""
    cache_write_tokens: int = 0
    """The input tokens that were written to the provider's cache."""
    cost: float | None = None
    """In US dollars, or the currency of the configured prices. None if a price is unknown."""
    estimated: bool = False
    """A provider reported no counts, so these include the workbench's estimate."""


@dataclass
class WebConfig(Record):
    """How the built-in tools use the web."""

    private_hosts: list[str] = dataclasses.field(default_factory=list)
    """The hosts that `web_fetch` may reach although their address is private, such as `localhost`."""
    search: SearchEngine | None = None
    """What `web_search` asks. Without it there is no such tool."""
    search_url: str | None = None
    """The engine's address: needed for SearXNG, and otherwise only for a gateway."""
    search_key: Secret | None = dataclasses.field(default=None, repr=False)
    """The engine's key, or `${VARIABLE}`."""


AllowedBy: TypeAlias = (
    LevelAllowedBy
    | PersonAllowedBy
    | GrantAllowedBy
    | RuleAllowedBy
    | HookAllowedBy
)
"""Who let a call run."""

AuditAction: TypeAlias = Literal["allowed", "asked", "approved", "denied", "refused", "failed", "changed", "undone", "redone"]
"""What an `AuditEntry` records."""

Decision: TypeAlias = (
    ApproveDecision
    | ApproveForConversationDecision
    | ApproveAlwaysDecision
    | DenyDecision
    | AnswerDecision
)
"""A person's answer to an `Approval`."""

Effect: TypeAlias = (
    ReadEffect
    | WriteEffect
    | CommandEffect
    | NetworkEffect
    | MemoryEffect
    | IrreversibleEffect
)
"""One thing that a call does to the world."""

ErrorKind: TypeAlias = Literal["config", "invalid_input", "not_found", "busy", "auth", "billing", "rate_limited", "unavailable", "unreachable", "timeout", "context_overflow", "stale_reasoning", "filtered", "model_not_found", "tools_unsupported", "model", "tool", "store", "damaged", "invalid_output", "missing_files", "budget", "io", "internal"]
"""What went wrong, for code to act on."""

Event: TypeAlias = (
    StartedEvent
    | RoutedEvent
    | TextEvent
    | ReasoningEvent
    | DiscardEvent
    | RepliedEvent
    | ToolStartedEvent
    | ToolProgressEvent
    | ToolFinishedEvent
    | TasksEvent
    | ProgressEvent
    | WarningEvent
    | FinishedEvent
)
"""Something that happened in a run. The last event of every run is `Finished`."""

Fact: TypeAlias = (
    RunStartedFact
    | ToolRequestedFact
    | RunResumedFact
    | MessageAddedFact
    | BriefedFact
    | NotedFact
    | RepliedFact
    | ApprovalRequestedFact
    | ApprovalAnsweredFact
    | CallStartedFact
    | CallFinishedFact
    | ChangedFact
    | UndoneFact
    | RedoneFact
    | TasksSetFact
    | ConsultedFact
    | DelegatedFact
    | KeptLocalFact
    | CompactedFact
    | ReasoningDroppedFact
    | RunEndedFact
)
"""Something that happened in a conversation. Facts are added, and never changed."""

FileState: TypeAlias = (
    FileFileState
    | FolderFileState
    | LinkFileState
)
"""What stands at a path."""

InstallStatus: TypeAlias = Literal["installed", "unchanged", "available", "needs_approval", "blocked", "failed"]
"""How an installation ended."""

Limit: TypeAlias = Literal["steps", "time", "tokens", "cost", "repetition", "errors", "output"]
"""The limit that ended a run."""

McpOffer: TypeAlias = Literal["tools", "agent"]
"""What a workbench offers to MCP clients."""

MemoryScope: TypeAlias = Literal["user", "project", "always"]
"""Where a memory applies."""

Need: TypeAlias = Literal["images", "tools"]
"""A capability that a request needs."""

NoteTopic: TypeAlias = Literal["invalid_output", "cut_short", "missing_files", "open_tasks", "repetition", "errors", "jobs_stopped", "undo"]
"""What a note to the model is about."""

ParameterKind: TypeAlias = Literal["string", "integer", "number", "boolean", "array", "object"]
"""The type of a `SkillParameter`."""

Part: TypeAlias = (
    TextPart
    | ImagePart
    | ReasoningPart
    | ToolCallPart
    | ToolResultPart
)
"""A piece of a message."""

Permission: TypeAlias = Literal["plan", "ask", "auto", "full"]
"""How much a run may do without asking, from least to most."""

Role: TypeAlias = Literal["user", "assistant", "tool"]
"""Who a message is from."""

RuleAction: TypeAlias = Literal["allow", "ask", "deny"]
"""What a `Rule` does."""

Ruling: TypeAlias = (
    PassRuling
    | AllowRuling
    | AskRuling
    | RefuseRuling
)
"""A hook's judgement of a call. Of several, the strictest counts."""

ScanVerdict: TypeAlias = Literal["ok", "review", "block"]
"""What a scan advises, from least to most serious."""

SearchEngine: TypeAlias = Literal["searxng", "brave", "tavily", "bocha"]
"""A service that searches the web."""

Secret: TypeAlias = str
"""A key. It is masked when printed or serialized, unless it only names a variable."""

SkillCleanup: TypeAlias = (
    CacheSkillCleanup
    | RollbackPointsSkillCleanup
    | DependenciesSkillCleanup
)
"""What to clear away."""

SkillOrigin: TypeAlias = Literal["host", "installed", "folder", "workspace", "builtin"]
"""Where a skill comes from. Of two with one name, the one from the earlier place has it."""

Status: TypeAlias = Literal["completed", "awaiting_approval", "cancelled", "limit_reached", "failed"]
"""How a run ended."""

TaskStatus: TypeAlias = Literal["open", "doing", "done", "dropped"]
"""How far a task is."""

ToolErrorKind: TypeAlias = Literal["unknown_tool", "invalid_arguments", "denied", "failed", "timed_out", "cancelled", "outcome_unknown"]
"""Why a call has no output."""

UndoScope: TypeAlias = Literal["run", "step"]
"""How much to undo."""
