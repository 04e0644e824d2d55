//! Shows a run's events to a person, or as JSON lines to a program.

use std::io::{IsTerminal, stderr, stdout};

use indicatif::{ProgressBar, ProgressStyle};
use workbench_core::{Approval, Event, Json, Limit, Outcome, Status, ToolCall, json};

use crate::output::{self, FAINT, GREEN, PLAIN, RED, YELLOW, aside, first_line};

#[derive(Default)]
pub struct Display {
    pub json: bool,
    /// Only the answer that matches the run's schema is printed, and no reply.
    structured: bool,
    /// The reply so far. A pipe gets it only once it is whole, since it cannot take text back.
    reply: String,
    bar: Option<ProgressBar>,
    model: Option<String>,
}

impl Display {
    pub fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn structured(self, structured: bool) -> Self {
        Self { structured, ..self }
    }

    pub fn show(&mut self, event: &Event) {
        if self.json {
            return match event {
                Event::Finished { outcome } => json_outcome(outcome),
                _ => output::json(event),
            };
        }
        if !matches!(event, Event::Progress { .. }) {
            self.bar.take().inspect(|bar| bar.finish_and_clear());
        }
        match event {
            Event::Text { text } if !self.structured => {
                if stdout().is_terminal() {
                    output::write(text);
                }
                self.reply += text;
            }
            Event::Replied { .. } => self.end_reply(true),
            Event::Discard { reason } => {
                self.end_reply(false);
                aside(YELLOW, &format!("trying again: {reason}"));
            }
            Event::ToolStarted { call } => aside(PLAIN, &format!("● {}", describe(call))),
            Event::ToolFinished { result } => match result.error {
                None => aside(FAINT, &format!("  {}", first_line(&result.text, 100))),
                Some(_) => {
                    aside(RED, &format!("  {}: {}", result.name, first_line(&result.text, 200)))
                }
            },
            Event::Routed { model, rule } if self.model.as_ref() != Some(model) => {
                aside(FAINT, &format!("model {model} (rule: {rule})"));
                self.model = Some(model.clone());
            }
            Event::Tasks { tasks } => {
                tasks.iter().for_each(|task| aside(PLAIN, &format!("  {task}")))
            }
            Event::Progress { label, done, total } => self.progress(label, *done, *total),
            Event::Warning { text } => aside(YELLOW, &format!("warning: {text}")),
            Event::Finished { .. } => self.end_reply(false),
            _ => {}
        }
    }

    /// Shows the events of work that is no run, such as an installation.
    pub fn sink() -> workbench_core::Events {
        let display = std::sync::Mutex::new(Self::new(false));
        std::sync::Arc::new(move |event: Event| {
            if let Ok(mut display) = display.lock() {
                display.show(&event);
            }
        })
    }

    /// What stands under a run: why it stopped, how to go on, and what it cost.
    pub fn close(&self, outcome: &Outcome) {
        if self.json {
            return;
        }
        let id = &outcome.conversation;
        match (outcome.status, &outcome.error, &outcome.approval) {
            (_, Some(error), _) => output::error(&error.message),
            (_, _, Some(approval)) => {
                show_approval(approval);
                let how = if approval.question.is_some() {
                    "--answer TEXT"
                } else {
                    "--approve (or --deny)"
                };
                aside(YELLOW, &format!("waiting: wb resume {id} {how}"));
            }
            (Status::Completed, ..) => {
                outcome.output.iter().filter(|_| self.structured).for_each(output::json)
            }
            (status, ..) => {
                if matches!(outcome.limit, Some(Limit::Repetition | Limit::Errors)) {
                    output::line(&outcome.text);
                }
                let limit = outcome.limit.map(|limit| format!(" ({limit:?})").to_lowercase());
                aside(
                    YELLOW,
                    &format!("{status}{}: wb resume {id} goes on", limit.unwrap_or_default()),
                );
            }
        }
        if !outcome.files.is_empty() {
            aside(FAINT, &format!("changed: {}", first_line(&outcome.files.join(", "), 400)));
        }
        if outcome.steps > 0 {
            aside(FAINT, &format!("{} · conversation {id}", output::usage(&outcome.usage)));
        }
    }

    fn end_reply(&mut self, whole: bool) {
        let reply = std::mem::take(&mut self.reply);
        match stdout().is_terminal() {
            _ if reply.is_empty() => {}
            true if !reply.ends_with('\n') => output::write("\n"),
            false if whole => output::line(&reply),
            _ => {}
        }
    }

    fn progress(&mut self, label: &str, done: u64, total: Option<u64>) {
        if self.bar.as_ref().is_none_or(|bar| bar.message() != label) {
            self.bar.take().inspect(|bar| bar.finish_and_clear());
            if !stderr().is_terminal() {
                aside(FAINT, label);
            }
            self.bar = Some(ProgressBar::no_length().with_message(label.to_owned()));
        }
        let template =
            if total.is_some() { "{msg} {wide_bar} {percent}% {eta}" } else { "{msg}…" };
        if let (Some(bar), Ok(style)) = (&self.bar, ProgressStyle::with_template(template)) {
            bar.set_style(style);
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
        }
    }
}

/// The last JSON line has the outcome's fields at its top level.
pub fn json_outcome(outcome: &Outcome) {
    output::json(&finished(outcome));
}

/// An outcome as the last of a run's events.
pub fn finished(outcome: &Outcome) -> serde_json::Value {
    let mut line = json!(outcome);
    line["type"] = "finished".into();
    line
}

/// The whole preview, never a shortened one: it is what the person agrees to.
pub fn show_approval(approval: &Approval) {
    let Approval { call, plan, reason, question } = approval;
    if let Some(question) = question {
        aside(YELLOW, &question.text);
        return (1..)
            .zip(&question.options)
            .for_each(|(number, option)| aside(PLAIN, &format!("  {number}. {option}")));
    }
    aside(YELLOW, &format!("{} needs approval: {reason}", call.name));
    let preview = if plan.preview.is_empty() { &call.arguments } else { &plan.preview };
    for line in preview.lines() {
        let colour = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            _ => PLAIN,
        };
        aside(colour, &format!("  {line}"));
    }
}

/// A call's name, and the argument that says most about it.
pub fn describe(call: &ToolCall) -> String {
    let args: Json = serde_json::from_str(&call.arguments).unwrap_or_default();
    let telling =
        ["command", "pattern", "path", "question", "query", "url", "name", "expert", "text"]
            .iter()
            .find_map(|name| args[name].as_str());
    format!("{} {}", call.name, first_line(telling.unwrap_or(&call.arguments), 100))
}
