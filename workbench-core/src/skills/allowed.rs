//! `allowed-tools`: names of tools, and patterns such as `Bash(git diff:*)`.
//! It only ever narrows what a run may do.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Skills, tools};
use crate::formats::{tool_name, tools_for};
use crate::{Hook, Json, Plan, Ruling, ToolCall, ToolContext, ToolError};

const SHELL: &str = "shell";

/// The workbench's tools that these entries allow. A skill can always reach its own files.
pub(super) fn tool_names(allowed: &[String]) -> Vec<String> {
    let names = allowed.iter().flat_map(|entry| tools_for(entry));
    names.chain(tools::NAMES.map(str::to_owned)).collect()
}

/// Refuses a command that no skill in use has a pattern for.
pub(super) struct CommandPatterns(pub Arc<Skills>);

#[async_trait]
impl Hook for CommandPatterns {
    async fn before(&self, call: ToolCall, _: Plan, ctx: ToolContext) -> Result<Ruling, ToolError> {
        if call.name != SHELL || ctx.routing.skills.is_empty() {
            return Ok(Ruling::Pass);
        }
        let run = self.0.of_run(&ctx).await?;
        let in_use = ctx
            .routing
            .skills
            .iter()
            .filter_map(|id| run.catalog.get(id).ok())
            .map(|it| it.manifest());
        let entries =
            in_use.filter(|it| !it.resident).flat_map(|it| it.allowed_tools.iter().flatten());
        let patterns: Vec<_> =
            entries.filter(|it| tool_name(it) == SHELL).map(|it| pattern(it)).collect();
        let arguments: Json = serde_json::from_str(&call.arguments).unwrap_or_default();
        let Some(line) = arguments["command"]
            .as_str()
            .filter(|_| !patterns.is_empty() && !patterns.contains(&"*"))
        else {
            return Ok(Ruling::Pass);
        };
        let allowed = |command: &String| {
            command.starts_with("cd ") || patterns.iter().any(|it| matches(it, command))
        };
        Ok(match commands(line) {
            Some(commands) if commands.iter().all(allowed) => Ruling::Pass,
            _ => Ruling::Refuse {
                reason: format!(
                    "the skill in use allows only the commands {}",
                    patterns.join(", ")
                ),
            },
        })
    }
}

#[cfg(feature = "process")]
use crate::policy::command::commands;

/// There is no parser for a host's own shell.
#[cfg(not(feature = "process"))]
fn commands(line: &str) -> Option<Vec<String>> {
    (!line.contains(['\n', ';', '&', '|', '`', '('])).then(|| vec![line.to_owned()])
}

fn pattern(entry: &str) -> &str {
    entry.split_once('(').map_or("*", |(_, rest)| rest.strip_suffix(')').unwrap_or(rest).trim())
}

/// `git diff:*` and `git diff *` both mean that command with any arguments, or none.
fn matches(pattern: &str, command: &str) -> bool {
    let (start, rest) = pattern
        .strip_suffix(":*")
        .or(pattern.strip_suffix(" *"))
        .map_or((pattern, ""), |start| (start, "( .*)?"));
    let start = regex::escape(start).replace(r"\*", ".*");
    regex::Regex::new(&format!("(?s)^{start}{rest}$"))
        .is_ok_and(|pattern| pattern.is_match(command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_words() {
        assert!(matches("git diff:*", "git diff") && matches("git diff *", "git diff -w a"));
        assert!(matches("npm * test", "npm run test") && matches("ls", "ls"));
        assert!(!matches("git diff:*", "git difftool") && !matches("ls", "ls /"));
    }
}
