//! Runs the calls of a batch. Read-only ones run side by side.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tracing::Instrument;

use super::admission::{Admitted, Held};
use super::driver::{Driver, Stop};
use super::state::Stage;
use super::{Agent, delegation};
use crate::error::contain_panic;
use crate::{
    Approval, CallNotes, Fact, Hook, Plan, Result, ToolCall, ToolContext, ToolError, ToolErrorKind,
    ToolResult, Waiting, telemetry,
};

const MAX_PARALLEL: usize = 32;

impl Driver<'_, '_> {
    /// Runs the batch's call `first`, and if it only reads, those after it that only read too.
    pub(super) async fn run_calls(&mut self, first: usize) -> Result<()> {
        self.release_if_idle().await?;
        let mut group: Vec<Admitted> = Vec::new();
        let mut at = first;
        while let Some(open) = self.journal.state().batch.get(at)
            && (at == first
                || matches!(open.stage, Stage::Pending | Stage::Started { read_only: true }))
            && group.len() < MAX_PARALLEL
            && group.iter().all(|admitted| admitted.tool.spec.read_only && !admitted.changes_files)
        {
            match self.admit(at, group.is_empty()).await {
                Ok(admitted) => group.push(admitted),
                Err(Held::Reject(error)) => {
                    let result = ToolResult::of(&self.journal.state().batch[at].call, Err(error));
                    self.journal.add(Fact::CallFinished { result })?;
                    if group.is_empty() {
                        break;
                    }
                }
                Err(Held::Ask(approval)) if group.is_empty() => {
                    self.journal.add(Fact::ApprovalRequested { approval: *approval })?;
                    break;
                }
                Err(Held::Ask(_) | Held::Later) => break,
                Err(Held::Fail(error)) => return Err(error),
            }
            at += 1;
        }
        self.run_group(group).await?;
        self.release_if_idle().await
    }

    async fn run_group(&mut self, group: Vec<Admitted>) -> Result<()> {
        let delegations =
            group.iter().filter(|admitted| admitted.call.name == delegation::NAME).count();

        let mut running = FuturesUnordered::new();
        for Admitted { tool, call, args, effects, by, changes_files } in group {
            if changes_files {
                self.assign_changes(&call.id).await?;
            }
            let mut ctx = ToolContext { room: self.room_for_result(), ..self.context(&call.id) };
            if delegations > 0 {
                (ctx.share, ctx.tools) = (self.share_of(delegations), self.rights());
            }
            let (call_id, read_only) = (call.id.clone(), tool.spec.read_only && !changes_files);
            self.journal.add(Fact::CallStarted { call_id, read_only, allowed_by: by, effects })?;
            let (span, stop) = (telemetry::tool_span(&call), self.stop);
            let Agent { hooks, redactor, tools, .. } = self.agent;
            let work = async move {
                let output =
                    guarded(tool.tool.call(args, ctx.clone()), &ctx, tool.timeout, stop).await;
                let notes = ctx.take_notes();
                let mut result = ToolResult::of(&call, output);
                redactor.iter().for_each(|redactor| redactor.mask(&mut result.text));
                tools.mask(&mut result.text);
                if notes.waits.is_none() {
                    result = after_hooks(hooks, &call, result, &ctx, tool.timeout).await;
                }
                (call, result, notes, changes_files)
            };
            running.push(work.instrument(span));
        }
        // No tool is polled before its start is stored, and no result waits for a slower call.
        self.journal.commit().await?;
        while let Some((call, result, notes, changes_files)) = running.next().await {
            if changes_files {
                // The call may have been stopped in a write that is about to land.
                drop(self.scope.writing.lock().await);
                self.had_processes = !self.scope.processes.is_empty();
                self.log_changes().await?;
            }
            self.finish_call(call, result, notes).await?;
            self.journal.commit().await?;
        }
        Ok(())
    }

    async fn finish_call(
        &mut self,
        call: ToolCall,
        result: ToolResult,
        notes: CallNotes,
    ) -> Result<()> {
        let lasting = notes.facts.iter().any(|fact| matches!(fact, Fact::Briefed { .. }));
        for fact in self.scope.take_posted().into_iter().chain(notes.facts) {
            self.journal.add(fact)?;
        }
        let fact = match notes.waits {
            None => Fact::CallFinished { result: self.fitted(result, lasting).await? },
            Some(Waiting::Delegated(approval)) => Fact::ApprovalRequested { approval: *approval },
            Some(Waiting::Question(question)) => {
                let plan = Plan { effects: Vec::new(), preview: question.text.clone() };
                let reason = "it has a question".into();
                Fact::ApprovalRequested {
                    approval: Approval { call, plan, reason, question: Some(question) },
                }
            }
        };
        self.journal.add(fact)
    }

    pub(super) fn context(&self, call_id: &str) -> ToolContext {
        let state = self.journal.state();
        ToolContext {
            model: state.run.as_ref().and_then(|run| run.model.clone()),
            answers: state
                .batch
                .iter()
                .find(|open| open.call.id == call_id)
                .and_then(|open| open.answers.clone()),
            ..ToolContext::new(self.scope.clone(), call_id, self.request.routing.clone())
        }
    }
}

/// Hooks see every result, also once the run is stopped: one may have to redact it.
async fn after_hooks(
    hooks: &[std::sync::Arc<dyn Hook>],
    call: &ToolCall,
    mut result: ToolResult,
    ctx: &ToolContext,
    timeout: Duration,
) -> ToolResult {
    for hook in hooks {
        let patience = if ctx.is_cancelled() { Duration::from_secs(2) } else { timeout };
        result = match contained(hook.after(call.clone(), result, ctx.clone()), patience).await {
            Ok(seen) => ToolResult { call_id: call.id.clone(), ..seen },
            Err(error) => ToolResult::of(call, Err(error)),
        };
    }
    result
}

/// Awaits a plugin's code so that no panic, hang or stop leaves the call without a result.
pub(super) async fn guarded<T>(
    work: impl Future<Output = Result<T, ToolError>>,
    ctx: &ToolContext,
    timeout: Duration,
    stop: Stop<'_>,
) -> Result<T, ToolError> {
    let done = stop.unless_stopped(contained(work, timeout)).await.unwrap_or_else(|| {
        let text = "The run was stopped during this call. It may have partly taken effect.";
        Err(ToolError::new(ToolErrorKind::Cancelled, text))
    });
    if let Err(ToolError { kind: ToolErrorKind::Cancelled | ToolErrorKind::TimedOut, .. }) = done {
        ctx.cancel.cancel();
    }
    done
}

async fn contained<T>(
    work: impl Future<Output = Result<T, ToolError>>,
    timeout: Duration,
) -> Result<T, ToolError> {
    match tokio::time::timeout(timeout, contain_panic(work)).await {
        Ok(Ok(done)) => done,
        Ok(Err(panic)) => Err(ToolError::failed(format!("The tool crashed: {panic}"))),
        Err(_) => {
            let text =
                format!("The tool was stopped after {timeout:?}. It may have partly taken effect.");
            Err(ToolError::new(ToolErrorKind::TimedOut, text))
        }
    }
}
