//! What the fields of a manifest mean. All three formats share them, under several spellings.

use super::{Grant, Package, Requirement, Script};
use crate::excerpt::one_line;
use crate::formats::front_matter::{FrontMatter, is_invisible, key_of, parse_map};
use crate::skills::files::stays_inside;
use crate::{Json, ParameterKind, SkillManifest, SkillParameter};

const MAX_NAME_CHARS: usize = 128;
pub(in crate::skills) const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

type Wrong = (u32, String);

/// `skill.yaml` or `manifest.yaml`, where a wrong field is an error.
pub(super) fn from_yaml(text: &str, main: Option<&str>) -> Result<Package, Wrong> {
    let fields = Json::Object(parse_map(text)?);
    let mut reader = Reader { fields: &fields, text, wrong: Vec::new() };
    let mut package = reader.package()?;
    if package.manifest.name.is_empty() {
        return Err((1, "it has no name".into()));
    }
    package.prompt = reader.string(&["prompt", "prompt_template", "template", "instructions"]);
    package.script = package
        .script
        .or_else(|| Some(Script { words: vec![main?.to_owned()], starts_in_package: false }));
    if package.manifest.description.is_empty() {
        package.warnings.push((1, "it has no description".into()));
    }
    reader.wrong.into_iter().next().map_or(Ok(package), Err)
}

/// A `SKILL.md`, where a wrong field is left out: other programs give the same keys other meanings.
pub(super) fn from_front_matter(
    front: FrontMatter,
    text: &str,
    folder: &str,
) -> Result<Package, Wrong> {
    let fields = Json::Object(front.fields);
    let text = &text[..text.len() - front.body.len()];
    let mut reader = Reader { fields: &fields, text, wrong: front.repairs };
    let mut package = reader.package()?;
    if package.manifest.name.is_empty() {
        reader.wrong.push((1, "it has no name, so the folder's is used".into()));
        package.manifest.name = folder.to_owned();
    }
    if package.manifest.description.is_empty() {
        reader.wrong.push((1, "it has no description, so its first lines are used".into()));
        let lines = front.body.lines().map(|line| line.trim_start_matches(['#', '>', ' ']));
        let start: Vec<_> =
            lines.filter(|line| line.contains(char::is_alphanumeric)).take(3).collect();
        package.manifest.description = one_line(&start.join(" "), 200);
    }
    package.warnings.extend(reader.wrong);
    Ok(package)
}

struct Reader<'a> {
    fields: &'a Json,
    text: &'a str,
    wrong: Vec<Wrong>,
}

impl<'a> Reader<'a> {
    fn package(&mut self) -> Result<Package, Wrong> {
        let name = self.string(&["name"]).unwrap_or_default().replace(is_invisible, "");
        if name.chars().count() > MAX_NAME_CHARS {
            return Err((
                self.line("name"),
                format!("its name is longer than {MAX_NAME_CHARS} characters"),
            ));
        }
        let translations = ["description_zh", "description_cn", "description_en"];
        let description = self.string(&["description"]).or_else(|| self.string(&translations));
        let mut keywords = self.list(&["trigger.keywords", "triggers.keywords"]);
        for key in ["trigger", "triggers"] {
            if !self.fields[key].is_object() {
                keywords.extend(self.list(&[key]));
            }
        }
        // YAML does not split `[报价，询价]`.
        let keywords = keywords.iter().flat_map(|item| item.split(['，', '、'])).map(str::trim);
        let manifest = SkillManifest {
            version: self.string(&["version", "metadata.version"]),
            keywords: keywords.filter(|word| !word.is_empty()).map(str::to_owned).collect(),
            intents: self.list(&["trigger.intents", "triggers.intents"]),
            priority: self
                .parsed(&["priority", "trigger.priority"], "a whole number")
                .unwrap_or(100),
            mutex_group: self.string(&["mutex_group", "trigger.mutex_group", "exclusive_group"]),
            parameters: self.parameters(),
            allowed_tools: self.allowed_tools(),
            dependencies: self.dependencies(),
            resident: self.parsed(&["resident"], "true or false").unwrap_or(false),
            manual: self
                .parsed(&["manual", "disable_model_invocation"], "true or false")
                .unwrap_or(false),
            ..SkillManifest::new(one_line(&name, MAX_NAME_CHARS), description.unwrap_or_default())
        };
        let also =
            ["display_name", "title", "name_zh", "tags", "keywords", "when_to_use", "read_when"];
        let also = also.iter().chain(&translations).filter_map(|key| self.fields.get(key));
        let smoke_test = self.find(&["smoke_test"]).and_then(|(key, value)| {
            let wrong = |error| {
                self.refuse::<()>(key, format!("has input, arguments and expect ({error})"))
            };
            serde_json::from_value(value.clone()).map_err(wrong).ok()
        });
        let mut warnings = Vec::new();
        Ok(Package {
            manifest,
            also: also.map(Json::to_string).collect::<Vec<_>>().join(" "),
            script: self.script()?,
            runtime: self.string(&["runtime"]),
            timeout_seconds: self.timeout(),
            permissions: self.permissions(&mut warnings),
            pypi: self.items(&["dependencies.pypi", "dependencies.python"]),
            smoke_test,
            warnings,
            ..Package::default()
        })
    }

    fn script(&mut self) -> Result<Option<Script>, Wrong> {
        let Some(command) = self.string(&["exec.command"]) else { return Ok(None) };
        let wrong = |cause: String| (self.line("command"), cause);
        // Packages that were written on Windows must run elsewhere.
        let words = shlex::split(&command.replace('\\', "/")).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| wrong("the command has an unclosed quote".into()))?;
        match words.iter().find(|word| !stays_inside(word)) {
            Some(word) if word.contains("..") => {
                Err(wrong(format!("the command's path {word} leaves the package")))
            }
            Some(word) => Err(wrong(format!(
                "the command has the absolute path {word}; write it relative to the package"
            ))),
            None => Ok(Some(Script { words, starts_in_package: true })),
        }
    }

    fn timeout(&mut self) -> Option<f64> {
        let (key, _) = self.find(&["timeout", "exec.timeout"])?;
        let seconds = self.string(&[key])?.trim_end_matches('s').parse().ok();
        let seconds = seconds.filter(|seconds| (0.001..=MAX_TIMEOUT_SECONDS).contains(seconds));
        seconds.or_else(|| {
            self.refuse(key, format!("must be a number of seconds, up to {MAX_TIMEOUT_SECONDS}"))
        })
    }

    fn permissions(&mut self, warnings: &mut Vec<Wrong>) -> Vec<Grant> {
        let declared = self.list(&["permissions"]);
        let mut grants = Vec::new();
        for permission in &declared {
            match Grant::parse(permission) {
                Ok(grant) => grants.extend(grant),
                Err(cause) => warnings.push((self.line("permissions"), cause)),
            }
        }
        if declared.is_empty() { vec![Grant::Read(None)] } else { grants }
    }

    fn dependencies(&mut self) -> Vec<String> {
        let mut needed = self.items(&["dependencies.skill", "dependencies.skills"]);
        needed.retain(|text| {
            let wrong = |cause| self.refuse::<()>("dependencies", format!("are wrong: {cause}"));
            Requirement::parse(text).map_err(wrong).is_ok()
        });
        needed
    }

    fn parameters(&mut self) -> Vec<SkillParameter> {
        let Some((key, value)) = self.find(&["params", "parameters"]) else { return Vec::new() };
        let named: Vec<(Option<&str>, &Json)> = match value {
            Json::Array(items) => {
                items.iter().map(|item| (item["name"].as_str().or(item.as_str()), item)).collect()
            }
            Json::Object(items) => {
                items.iter().map(|(name, item)| (Some(name.as_str()), item)).collect()
            }
            _ => return self.refuse(key, "must be a list").unwrap_or_default(),
        };
        let parameter = |(name, item): (Option<&str>, &Json)| {
            let name = name.or_else(|| self.refuse(key, "each need a name"))?;
            let kind = match item["type"].as_str().unwrap_or("string").to_lowercase().as_str() {
                "string" | "str" | "text" | "path" | "file" => ParameterKind::String,
                "integer" | "int" => ParameterKind::Integer,
                "number" | "float" => ParameterKind::Number,
                "boolean" | "bool" => ParameterKind::Boolean,
                "array" | "list" => ParameterKind::Array,
                "object" | "dict" | "map" => ParameterKind::Object,
                other => self.refuse(key, format!("give {name} the unknown type {other} (known: string, integer, number, boolean, array, object)"))?,
            };
            Some(SkillParameter {
                name: name.to_owned(),
                kind,
                description: item["description"].as_str().unwrap_or_default().to_owned(),
                required: item["required"] == true || item["required"] == "yes",
                default_value: item.get("default").filter(|value| !value.is_null()).cloned(),
            })
        };
        named.into_iter().filter_map(parameter).collect()
    }

    /// Names stand apart by commas or spaces, but not inside `Bash(git diff *)`.
    fn allowed_tools(&mut self) -> Option<Vec<String>> {
        let (all, mut depth) = (self.items(&["allowed_tools"]).join(","), 0);
        let names = all.split(|c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth <= 0 && (c == ',' || c.is_whitespace())
        });
        let names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        (!names.is_empty()).then_some(names)
    }

    /// The first of these keys that has a value. A dot goes one level down.
    fn find(&self, keys: &[&'a str]) -> Option<(&'a str, &'a Json)> {
        let value = |key: &str| key.split('.').fold(self.fields, |value, part| &value[part]);
        keys.iter().map(|key| (*key, value(key))).find(|(_, value)| !value.is_null())
    }

    fn string(&mut self, keys: &[&'a str]) -> Option<String> {
        let (key, value) = self.find(keys)?;
        // YAML reads `1.10` as 1.1, and `[draft]` as a list.
        let as_written =
            || self.written(key).map(|(_, rest)| rest.split(" #").next().unwrap_or(rest));
        let text = value.as_str().or_else(|| as_written().filter(|text| !text.is_empty()));
        let text = text.map(str::to_owned).or_else(|| scalars(value).map(|items| items.join(" ")));
        let text = text.or_else(|| self.refuse(key, "must be text"))?;
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn parsed<T: std::str::FromStr>(&mut self, keys: &[&'a str], what: &str) -> Option<T> {
        let (key, _) = self.find(keys)?;
        let text = self.string(keys)?.to_lowercase().replace("yes", "true").replace("no", "false");
        text.parse().ok().or_else(|| self.refuse(key, format!("must be {what}")))
    }

    /// A list, or one item by itself.
    fn items(&mut self, keys: &[&'a str]) -> Vec<String> {
        let items = self.find(keys).and_then(|(key, value)| {
            scalars(value).or_else(|| self.refuse(key, "must be a list of texts"))
        });
        items.unwrap_or_default()
    }

    /// A list, or one line with commas.
    fn list(&mut self, keys: &[&'a str]) -> Vec<String> {
        let Some(line) = self.find(keys).and_then(|(_, value)| value.as_str()) else {
            return self.items(keys);
        };
        let items = line
            .split([',', '，', '、', '|', '\n'])
            .map(|item| item.trim().trim_matches(['"', '“', '”']));
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    fn refuse<T>(&mut self, key: &str, cause: impl std::fmt::Display) -> Option<T> {
        self.wrong.push((self.line(key), format!("{key} {cause}")));
        None
    }

    fn line(&self, key: &str) -> u32 {
        self.written(key).map_or(1, |(line, _)| line)
    }

    /// The line on which a key stands, and the rest of that line. The outermost comes first.
    fn written(&self, key: &str) -> Option<(u32, &'a str)> {
        let wanted = key.rsplit('.').next().unwrap_or(key);
        let lines = self.text.lines().zip(1..).filter_map(|(line, number)| {
            let (key, rest) = key_of(line.trim_start())?;
            let depth = line.len() - line.trim_start().len();
            key.replace('-', "_").eq_ignore_ascii_case(wanted).then_some((depth, number, rest))
        });
        lines.min().map(|(_, number, rest)| (number, rest))
    }
}

fn scalars(value: &Json) -> Option<Vec<String>> {
    let scalar = |value: &Json| match value {
        Json::String(text) => Some(text.trim().to_owned()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(scalar).collect()
}
