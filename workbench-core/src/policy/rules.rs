//! A host's rules for calls and URLs, as data.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::denied::{in_user_folder, real_path};
use crate::{Error, Result};

/// What the gate goes by, beside the permission level.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// More paths or globs that no tool may read or change.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub denied_paths: Vec<String>,
    /// If there are any, tools reach only these hosts or URL prefixes, and without asking.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub allowed_urls: Vec<String>,
    /// Hosts or URL prefixes that tools never reach.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub denied_urls: Vec<String>,
    /// Rules for calls. Of those that match, the strictest counts.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub rules: Vec<Rule>,
    /// A model that is asked whether a command can be undone. It can only make the gate ask.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reviewer: Option<String>,
}

/// What to do with calls that match all of the globs that are given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What to do.
    pub action: RuleAction,
    /// The tool's name.
    #[serde(default)]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub tool: Option<String>,
    /// A command, such as `git push*`.
    #[serde(default)]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub command: Option<String>,
    /// A file or folder that the call declares: absolute, or relative to the workspace.
    #[serde(default)]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub path: Option<String>,
}

/// What a [`Rule`] does.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[serde(rename_all = "snake_case")]
pub enum RuleAction {
    /// Run it without asking.
    Allow,
    /// Ask a person, at every level.
    Ask,
    /// Refuse it.
    Deny,
}

pub(super) struct Matcher {
    pub action: RuleAction,
    tool: Option<GlobMatcher>,
    command: Option<GlobMatcher>,
    path: Option<GlobMatcher>,
}

/// What joins commands, or puts one inside another.
const OPERATORS: [char; 9] = [';', '&', '|', '\n', '(', ')', '`', '<', '>'];

impl Matcher {
    pub fn new(rule: &Rule) -> Result<Self> {
        let glob = |pattern: &Option<String>| {
            let built = pattern
                .as_deref()
                .map(|pattern| GlobBuilder::new(pattern).case_insensitive(true).build());
            built.transpose().map_err(|error| Error::config(format!("policy.rules: {error}")))
        };
        let path = rule.path.as_deref().map(path_pattern).transpose()?;
        let [tool, command, path] = [glob(&rule.tool)?, glob(&rule.command)?, glob(&path)?]
            .map(|glob| glob.map(|glob| glob.compile_matcher()));
        Ok(Self { action: rule.action, tool, command, path })
    }

    /// A rule that allows must match all that the call does. For any other, a part is enough.
    pub fn matches(
        &self,
        tool: &str,
        command: Option<&str>,
        paths: &[PathBuf],
        root: &Path,
    ) -> bool {
        let allows = self.action == RuleAction::Allow;
        let command_matches = |glob: &GlobMatcher| match command {
            Some(line) if allows => !line.contains(OPERATORS) && glob.is_match(line.trim()),
            Some(line) => line.split(OPERATORS).chain([line]).any(|part| {
                let words: Vec<_> = part.split_whitespace().collect();
                // From each word on, so that `sudo` or a variable in front hides nothing.
                (0..words.len().min(8)).any(|start| glob.is_match(words[start..].join(" ")))
            }),
            None => false,
        };
        let paths_match = |glob: &GlobMatcher| {
            let pattern = glob.glob().glob();
            // A folder covers what is in it, but allowing `*.md` opens no folder of such a name.
            let depth = if allows && pattern.contains('*') { 1 } else { usize::MAX };
            let is_covered = |path: &PathBuf| {
                let relative =
                    path.strip_prefix(root).ok().filter(|_| !Path::new(pattern).has_root());
                relative.unwrap_or(path).ancestors().take(depth).any(|it| glob.is_match(it))
            };
            match allows {
                true => command.is_none() && !paths.is_empty() && paths.iter().all(is_covered),
                false => paths.iter().any(is_covered),
            }
        };
        self.tool.as_ref().is_none_or(|glob| glob.is_match(tool))
            && self.command.as_ref().is_none_or(command_matches)
            && self.path.as_ref().is_none_or(paths_match)
    }
}

/// A rule's path, spelled as calls' paths are when they reach the gate.
fn path_pattern(written: &str) -> Result<String> {
    let path = in_user_folder(written);
    if path.components().any(|part| part == Component::ParentDir) {
        let problem = "has `..` in it; write a path outside the workspace as an absolute one";
        return Err(Error::config(format!("policy.rules: \"{written}\" {problem}")));
    }
    let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    let path = if path.is_absolute() { real_path(&path) } else { path };
    Ok(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Hosts, each with its subdomains, and URL prefixes.
#[derive(Debug, Default)]
pub(super) struct UrlList(Vec<(Url, bool)>);

impl UrlList {
    pub fn new(entries: &[String]) -> Result<Self> {
        let parse = |entry: &String| {
            let has_scheme = entry.contains("://");
            let text = entry.trim().replace("*.", "");
            let text = text.trim_end_matches('*');
            let url =
                if has_scheme { text.parse() } else { format!("any://{text}").parse::<Url>() };
            // The `http` scheme brings hosts to one spelling: lower case, punycode, dotted numbers.
            let url = url.ok().and_then(|mut url: Url| {
                let host = format!("http://{}", url.host_str()?).parse::<Url>().ok()?;
                url.set_host(host.host_str()).ok().map(|()| url)
            });
            let wrong =
                || Error::config(format!("policy: \"{entry}\" is neither a host nor a URL"));
            url.map(|url| (url, has_scheme)).ok_or_else(wrong)
        };
        entries.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.0.iter().any(|(entry, has_scheme)| {
            let below = host.strip_suffix(entry.host_str().unwrap_or_default());
            let rest = url.path().strip_prefix(entry.path().trim_end_matches('/'));
            below.is_some_and(|below| below.is_empty() || below.ends_with('.'))
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                && (!has_scheme || entry.scheme() == url.scheme())
                && entry
                    .port_or_known_default()
                    .is_none_or(|port| Some(port) == url.port_or_known_default())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_list_goes_by_whole_labels_and_whole_segments() {
        let list =
            UrlList::new(&["Example.com".into(), "https://api.test/v1".into(), "例子.test".into()])
                .unwrap();
        let contains = |url: &str| list.contains(&url.parse().unwrap());
        for url in ["http://a.EXAMPLE.com.:81/x", "https://api.test/v1/x", "http://例子.test"] {
            assert!(contains(url), "{url}");
        }
        for url in [
            "http://notexample.com",
            "http://example.com@other.test",
            "https://api.test/v10",
            "https://api.test/v1/../x",
            "http://api.test/v1",
        ] {
            assert!(!contains(url), "{url}");
        }
    }

    #[test]
    fn an_allowed_command_brings_no_other_along_and_a_denied_one_hides_behind_none() {
        let matches = |action, line| {
            let rule = Rule { action, tool: None, command: Some("git push*".into()), path: None };
            Matcher::new(&rule).unwrap().matches("shell", Some(line), &[], Path::new(""))
        };
        assert!(
            matches(RuleAction::Allow, "git push origin a/b")
                && !matches(RuleAction::Allow, "git push; make")
        );
        assert!(
            matches(RuleAction::Deny, "make && A=1 git  push")
                && !matches(RuleAction::Deny, "git pull")
        );
    }
}
