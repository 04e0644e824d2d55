//! Reads experts and teams from Markdown files, and from WorkBuddy's plugin folders.

use std::path::{Path, PathBuf};

use crate::formats::{front_matter, tools_for};
use crate::workspace::text;
use crate::{Expert, Json};

const BUILTIN: [&str; 4] = [
    include_str!("builtin/researcher.md"),
    include_str!("builtin/writer.md"),
    include_str!("builtin/reviewer.md"),
    include_str!("builtin/report-team.md"),
];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What was found. A file that cannot be read costs only its own expert.
#[derive(Default)]
pub(crate) struct Found {
    pub experts: Vec<Expert>,
    /// The skills that teams bring along.
    pub skill_dirs: Vec<String>,
    pub problems: Vec<String>,
}

/// The experts in the folders, and then the built-in ones.
pub(crate) fn find(folders: impl Iterator<Item = PathBuf>, builtin: bool) -> Found {
    let mut found = Found::default();
    for folder in folders {
        if !found.plugin(&folder) {
            found.files(&folder);
            entries(&folder).iter().for_each(|entry| _ = found.plugin(entry));
        }
    }
    if builtin {
        found.experts.extend(BUILTIN.iter().map(|text| parse(text, "")));
    }
    found
}

impl Found {
    /// Puts the `given` experts first. Of two with one name, the first counts.
    pub fn after(mut self, given: &[Expert], models: &[String]) -> Self {
        let mut experts = given.to_vec();
        for mut expert in std::mem::take(&mut self.experts) {
            // Files written for other agents name their models, such as "sonnet" or "inherit".
            expert.model.take_if(|model| {
                !(models.contains(model) || model.contains(':') || model == "local")
            });
            if experts.iter().all(|earlier| earlier.name != expert.name) {
                experts.push(expert);
            }
        }
        for Expert { name, members, .. } in &experts {
            let unknown = members
                .iter()
                .filter(|member| experts.iter().all(|expert| expert.name != **member));
            self.problems.extend(
                unknown.map(|member| format!("team \"{name}\" has no expert \"{member}\"")),
            );
        }
        Self { experts, ..self }
    }

    /// Reads a folder's Markdown files, and returns each one's stem with its place in `experts`.
    fn files(&mut self, folder: &Path) -> Vec<(String, usize)> {
        let mut places = Vec::new();
        for path in entries(folder) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let is_expert = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
                && !stem.eq_ignore_ascii_case("readme");
            if let Some(text) = is_expert.then(|| self.read(&path)).flatten() {
                let expert = parse(&text, &stem);
                let names = [
                    expert.tools.as_deref().unwrap_or_default(),
                    &expert.denied_tools,
                    &expert.members,
                ];
                match names.concat().iter().find(|name| name.contains(['[', ']'])) {
                    Some(name) => {
                        self.problems.push(format!(
                            "{}: the list with \"{name}\" is not closed",
                            path.display()
                        ));
                        continue;
                    }
                    None => self.experts.push(expert),
                }
                places.push((stem, self.experts.len() - 1));
            }
        }
        places
    }

    /// Reads `folder` if it is a plugin. A team takes the plugin's name and its lead's role.
    fn plugin(&mut self, folder: &Path) -> bool {
        let manifests = [".codebuddy-plugin", ".claude-plugin"]
            .map(|name| folder.join(name).join("plugin.json"));
        let Some(path) = manifests.iter().find(|path| path.is_file()) else { return false };
        let parsed = self.read(path).map(|text| serde_json::from_str::<Json>(&text));
        let manifest = parsed.and_then(|parsed| {
            parsed.map_err(|error| self.problems.push(format!("{}: {error}", path.display()))).ok()
        });
        let (manifest, places) = (manifest.unwrap_or_default(), self.files(&folder.join("agents")));
        let skills = Some(folder.join("skills")).filter(|skills| skills.is_dir());
        self.skill_dirs.extend(skills.map(|skills| skills.to_string_lossy().into_owned()));

        let Some(lead) = manifest["teamInfo"]["leadAgent"].as_str() else { return true };
        let named = |name: &str| {
            let stem = Path::new(name.strip_suffix(".md").unwrap_or(name)).file_name()?.to_str()?;
            places
                .iter()
                .map(|(file, at)| (file, &self.experts[*at]))
                .find(|(file, expert)| *file == stem || expert.name == name)
                .map(|(_, expert)| expert)
        };
        let Some(lead) = named(lead).cloned() else {
            self.problems
                .push(format!("{}: the lead \"{lead}\" has no file in agents/", path.display()));
            return true;
        };
        let members = list(&manifest["teamInfo"]["memberAgents"]).unwrap_or_default();
        let members: Vec<_> = members
            .into_iter()
            .map(|name| named(&name).map_or(name, |expert| expert.name.clone()))
            .collect();
        let name = manifest["name"].as_str().unwrap_or(&lead.name).to_owned();
        let description = manifest["description"].as_str().unwrap_or(&lead.description).to_owned();
        self.experts.retain(|expert| *expert != lead);
        self.experts.push(Expert { name, description, members, ..lead });
        true
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        let small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let bytes = small.then(|| std::fs::read(path).ok()).flatten();
        let text = bytes.and_then(|bytes| text::decode_lines(&bytes));
        self.problems.extend(
            text.is_none()
                .then(|| format!("{}: not a readable text file of at most 1 MiB", path.display())),
        );
        text
    }
}

fn parse(text: &str, stem: &str) -> Expert {
    let front = front_matter::split(text);
    let field = |name: &str| {
        front
            .fields
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or(&Json::Null, |(_, value)| value)
    };
    let text = |name: &str| {
        field(name).as_str().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let tools = list(field("tools")).filter(|tools| !tools.iter().any(|tool| tool == "*"));
    let role = front.body.trim().to_owned();
    Expert {
        name: text("name").unwrap_or_else(|| stem.to_owned()),
        description: text("description").unwrap_or_else(|| crate::excerpt::one_line(&role, 100)),
        skills: list(field("skills")).unwrap_or_default(),
        tools: tools.map(|tools| tools.iter().flat_map(|tool| tools_for(tool)).collect()),
        denied_tools: ["disallowedTools", "denied_tools"]
            .iter()
            .filter_map(|key| list(field(key)))
            .flatten()
            .flat_map(|tool| tools_for(&tool).collect::<Vec<_>>())
            .collect(),
        model: text("model"),
        members: list(field("members")).unwrap_or_default(),
        role,
    }
}

/// A list, or names with commas between them.
fn list(value: &Json) -> Option<Vec<String>> {
    let names: Vec<_> = match value {
        Json::String(text) => text.split([',', '，', '、']).collect(),
        other => other
            .as_array()?
            .iter()
            .filter_map(|item| item.as_str().or(item["name"].as_str()))
            .collect(),
    };
    Some(
        names
            .into_iter()
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
    )
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}
