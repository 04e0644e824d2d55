//! `write_file` and `edit_file`. Each works out the whole change first, to show it or to make it.

use std::time::Duration;

use serde::Deserialize;

use super::file_tool::{FileCall, spec};
use super::place::{MAX_FILE_BYTES, Place, workspace_of};
use super::replace::replace;
use crate::excerpt::head_and_tail;
use crate::workspace::{text, write_atomic};
use crate::{Effect, Plan, ToolContext, ToolError, ToolOutput, ToolSpec};

const PREVIEW_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
pub(super) struct WriteFile {
    path: String,
    content: String,
}

#[derive(Deserialize)]
pub(super) struct EditFile {
    path: String,
    old: String,
    new: String,
    #[serde(default)]
    all: bool,
}

pub(super) struct Change {
    pub place: Place,
    /// None for a new file.
    pub before: Option<String>,
    pub after: String,
    pub bytes: Vec<u8>,
    pub report: String,
}

impl FileCall for WriteFile {
    fn spec() -> ToolSpec {
        let args = [("path", "string"), ("content", "string")];
        spec("write_file", "Create or overwrite a file, making its folders.", 2, &args)
    }

    fn plan(self, ctx: &ToolContext) -> Result<Plan, ToolError> {
        self.change(ctx)?.plan(ctx)
    }

    fn call(self, ctx: &ToolContext) -> Result<ToolOutput, ToolError> {
        self.change(ctx)?.make(ctx)
    }
}

impl WriteFile {
    fn change(self, ctx: &ToolContext) -> Result<Change, ToolError> {
        let place = Place::find(ctx, &self.path)?;
        if self.path.ends_with('/') {
            return Err(place.fails("names a folder. Give the path of a file in it."));
        }
        let old = if place.path.exists() { Some(place.read()?) } else { None };
        let (before, format) = match old.as_deref().map(text::decode) {
            Some(Some((text, format))) => (Some(text.into_owned()), format.without_cr_only()),
            Some(None) => (Some("[binary content]\n".to_owned()), text::Format::default()),
            None => (None, text::Format::default()),
        };
        let after = match &before {
            Some(before) if before.contains("\r\n") => {
                text::with_line_endings_of(before, &self.content).into_owned()
            }
            _ => self.content,
        };
        let verb = if before.is_some() { "Overwrote" } else { "Created" };
        let mut report = format!("{verb} {} ({} lines).", place.name, after.lines().count());
        let bytes = format.encode(&after).unwrap_or_else(|| {
            report += &format!(" It is now UTF-8, since {} cannot hold this text.", format.name());
            after.clone().into_bytes()
        });
        Ok(Change { place, before, after, bytes, report })
    }
}

impl FileCall for EditFile {
    fn spec() -> ToolSpec {
        let args = [("path", "string"), ("old", "string"), ("new", "string"), ("all", "boolean")];
        spec("edit_file", "Replace exact text. old must occur once, unless all.", 3, &args)
    }

    fn plan(self, ctx: &ToolContext) -> Result<Plan, ToolError> {
        self.change(ctx)?.plan(ctx)
    }

    fn call(self, ctx: &ToolContext) -> Result<ToolOutput, ToolError> {
        self.change(ctx)?.make(ctx)
    }
}

impl EditFile {
    fn change(self, ctx: &ToolContext) -> Result<Change, ToolError> {
        let place = Place::find(ctx, &self.path)?;
        let old = place.read()?;
        let (before, format) =
            text::decode(&old).ok_or_else(|| place.fails("is a binary file, not text."))?;
        let encoding = format.name();
        if format.encode(&before).is_none_or(|same| same != old) {
            let why =
                format!("has bytes that are not valid {encoding}; an edit would damage them.");
            return Err(place.fails(&why));
        }
        let (after, count) = replace(&before, &self.old, &self.new, self.all)
            .map_err(|why| ToolError::failed(format!("{}: {why}", place.name)))?;
        let bytes = format.encode(&after).ok_or_else(|| {
            place.fails(&format!("is in {encoding}, which cannot hold the new text."))
        })?;
        let places = if count == 1 { "place" } else { "places" };
        let report = format!("Edited {} in {count} {places}.", place.name);
        Ok(Change { place, before: Some(before.into_owned()), after, bytes, report })
    }
}

impl Change {
    pub fn plan(self, ctx: &ToolContext) -> Result<Plan, ToolError> {
        self.check()?;
        let Place { path, name } = &self.place;
        let mut effects = vec![Effect::Write { path: path.to_string_lossy().into_owned() }];
        if ctx.denied().runs_later(path, workspace_of(ctx)?) {
            let reason = format!("it changes {name}, which other programs act on later");
            effects.push(Effect::Irreversible { reason });
        }
        let old_name = if self.before.is_some() { format!("a/{name}") } else { "/dev/null".into() };
        let diff = similar::TextDiff::configure()
            .timeout(Duration::from_secs(5))
            .diff_lines(self.before.as_deref().unwrap_or_default(), self.after.as_str())
            .unified_diff()
            .header(&old_name, &format!("b/{name}"))
            .to_string();
        Ok(Plan { effects, preview: head_and_tail(&diff, PREVIEW_BYTES).into_owned() })
    }

    pub fn make(self, ctx: &ToolContext) -> Result<ToolOutput, ToolError> {
        self.check()?;
        let _writing = ctx.run.writing.blocking_lock();
        if ctx.is_cancelled() {
            return Err(self.place.fails("was not written: the call was cancelled."));
        }
        write_atomic(&self.place.path, &self.bytes).map_err(|error| self.place.error(&error))?;
        Ok(self.report.into())
    }

    fn check(&self) -> Result<(), ToolError> {
        if self.bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(self.place.fails(&format!("would be over {} MiB.", MAX_FILE_BYTES >> 20)));
        }
        // A rename would replace the file whatever its mode says.
        if self.place.path.metadata().is_ok_and(|it| it.permissions().readonly()) {
            return Err(self.place.fails("is marked read-only."));
        }
        Ok(())
    }
}
