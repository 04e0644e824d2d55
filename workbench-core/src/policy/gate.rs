//! The one gate that every tool call passes. It goes by the effects in the call's plan.

use std::path::{Path, PathBuf};

use reqwest::Url;

use super::rules::{Matcher, Policy, RuleAction, UrlList};
use crate::workspace::resolve;
use crate::{AllowedBy, Effect, Json, Permission, Plan, Result, Ruling, RunScope, ToolSpec};

/// How the reason begins when a command would see a denied path. No rule can allow that.
pub(crate) const CANNOT_HIDE: &str = "the sandbox here cannot keep it from";

pub(crate) struct Gate {
    rules: Vec<Matcher>,
    allowed_urls: UrlList,
    denied_urls: UrlList,
    /// Folders outside the workspace that commands read without asking: skills and runtimes.
    readable: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Allow(AllowedBy),
    /// A grant, a rule or a hook may answer in a person's place.
    Ask(String),
    /// A rule or a hook wants a person to see it. Only a grant of this very plan answers.
    Insist(String),
    Refuse(String),
}

impl Verdict {
    /// The stricter of this and what a rule or a hook says, but that either may answer an `Ask`.
    pub fn and(self, ruling: Ruling, by: AllowedBy) -> Self {
        match (self, ruling) {
            (Self::Refuse(reason), _) | (_, Ruling::Refuse { reason }) => Self::Refuse(reason),
            (Self::Insist(reason), _) | (_, Ruling::Ask { reason }) => Self::Insist(reason),
            (_, Ruling::Allow) => Self::Allow(by),
            (verdict, Ruling::Pass) => verdict,
        }
    }
}

impl Gate {
    pub fn new(policy: &Policy, readable: Vec<PathBuf>) -> Result<Self> {
        Ok(Self {
            readable,
            rules: policy.rules.iter().map(Matcher::new).collect::<Result<_>>()?,
            allowed_urls: UrlList::new(&policy.allowed_urls)?,
            denied_urls: UrlList::new(&policy.denied_urls)?,
        })
    }

    /// Refuses at level `plan`, before the tool has been asked for anything.
    pub fn check_level(level: Permission, spec: &ToolSpec) -> Option<String> {
        (level == Permission::Plan && !spec.read_only).then(|| READ_ONLY.into())
    }

    pub fn judge(&self, run: &RunScope, spec: &ToolSpec, plan: &Plan, args: &Json) -> Verdict {
        let declared = plan.effects.iter().find_map(|effect| match effect {
            Effect::Command { command } => Some(command.as_str()),
            _ => None,
        });
        // The shell declares no `Command` for one that only reads.
        let command = declared.or(args["command"].as_str().filter(|_| spec.name == "shell"));
        let asks_for_more = command.is_some()
            && (args["network"] == true
                || ["read_paths", "write_paths"].iter().any(|paths| !args[paths][0].is_null()));
        let sees_denied = plan.effects.iter().any(
            |effect| matches!(effect, Effect::Irreversible { reason } if reason.starts_with(CANNOT_HIDE)),
        );
        let mut reasons = Vec::new();
        let mut paths = Vec::new();
        for effect in &plan.effects {
            let path = path_in(effect, run.workspace.as_deref());
            match self.concern(run, effect, path.as_deref(), command.is_some()) {
                Err(reason) => return Verdict::Refuse(reason),
                Ok(reason) => reasons.extend(reason.filter(|reason| !reasons.contains(reason))),
            }
            paths.extend(path);
        }
        let reaches_out =
            plan.effects.iter().any(|effect| matches!(effect, Effect::Network { .. }));
        let words = command
            .filter(|_| reaches_out)
            .unwrap_or_default()
            .split([' ', '\n', '"', '\'', '=', ';', '|', ')']);
        let mut named =
            words.filter(|word| word.starts_with("http")).filter_map(|word| word.parse().ok());
        if let Some(reason) = named.find_map(|url| self.check_url(&url).err()) {
            return Verdict::Refuse(reason);
        }
        if spec.needs_approval {
            reasons.push("this tool always asks".into());
        }
        let verdict = match reasons.is_empty() {
            true => Verdict::Allow(AllowedBy::Level),
            false => Verdict::Ask(reasons.join("; ")),
        };

        let root = run.workspace.as_deref().unwrap_or(Path::new(""));
        let matching = self
            .rules
            .iter()
            .zip(1..)
            .filter(|(rule, _)| rule.matches(&spec.name, command, &paths, root))
            .filter(|(rule, _)| {
                rule.action != RuleAction::Allow || !(asks_for_more || sees_denied)
            });
        let Some((rule, number)) = matching.max_by_key(|(rule, _)| rule.action) else {
            return verdict;
        };
        let ruling = match rule.action {
            RuleAction::Allow => Ruling::Allow,
            RuleAction::Ask => Ruling::Ask { reason: format!("rule {number} asks for it") },
            RuleAction::Deny => Ruling::Refuse { reason: format!("rule {number} denies it") },
        };
        verdict.and(ruling, AllowedBy::Rule { number })
    }

    /// Why a URL may not be reached, at any level.
    pub fn check_url(&self, url: &Url) -> Result<(), String> {
        let host = url.host_str().unwrap_or_default();
        if self.denied_urls.contains(url) {
            Err(format!("that URL on {host} is denied"))
        } else if !self.allowed_urls.is_empty() && !self.allowed_urls.contains(url) {
            Err(format!("that URL on {host} is not among the allowed ones"))
        } else {
            Ok(())
        }
    }

    /// Why an effect needs a person, if it does. An error refuses it.
    fn concern(
        &self,
        run: &RunScope,
        effect: &Effect,
        path: Option<&Path>,
        is_command: bool,
    ) -> Result<Option<String>, String> {
        if let Some(path) = path.filter(|path| run.denied.contains(path)) {
            return Err(format!("{} is a denied path", path.display()));
        }
        let inside = path
            .zip(run.workspace.as_deref())
            .and_then(|(path, root)| path.strip_prefix(root).ok());
        let is_readable =
            path.is_some_and(|path| self.readable.iter().any(|it| path.starts_with(it)));
        let has_lists = !(self.allowed_urls.is_empty() && self.denied_urls.is_empty());
        let reason = match (effect, run.permission) {
            (Effect::Read { path }, _) if is_command && inside.is_none() && !is_readable => {
                format!("it reads {path}, outside the workspace")
            }
            (Effect::Read { .. }, _) => return Ok(None),
            (Effect::Network { url: Some(url) }, _) => {
                let url: Url =
                    url.parse().map_err(|error| format!("the URL is not valid: {error}"))?;
                self.check_url(&url)?;
                if !self.allowed_urls.is_empty() {
                    return Ok(None);
                }
                format!("it reaches {}", url.host_str().unwrap_or_default())
            }
            (Effect::Network { url: None }, _) if has_lists => {
                return Ok(Some(
                    "it uses the network in a way that the URL lists cannot check".into(),
                ));
            }
            (Effect::Network { url: None }, _) => "it uses the network".into(),
            (_, Permission::Plan) => return Err(READ_ONLY.into()),
            (Effect::Write { path }, _) if inside.is_none() => {
                format!("it changes {path}, outside the workspace")
            }
            (Effect::Write { .. } | Effect::Command { .. } | Effect::Memory, Permission::Auto) => {
                return Ok(None);
            }
            (Effect::Memory, _) => "it keeps something for later conversations".into(),
            (Effect::Write { .. }, _) => {
                format!("it changes {}", inside.unwrap_or(Path::new("")).display())
            }
            (Effect::Command { .. }, _) => "it runs a command that may change files".into(),
            (Effect::Irreversible { reason }, _) => reason.clone(),
        };
        Ok((run.permission != Permission::Full).then_some(reason))
    }
}

const READ_ONLY: &str = "this run may only read (permission level: plan)";

/// Where the path of a `Read` or a `Write` really leads.
pub(crate) fn path_in(effect: &Effect, workspace: Option<&Path>) -> Option<PathBuf> {
    let (Effect::Read { path } | Effect::Write { path }) = effect else { return None };
    Some(
        resolve(workspace.unwrap_or(Path::new("")), Path::new(path))
            .unwrap_or_else(|_| path.into()),
    )
}
