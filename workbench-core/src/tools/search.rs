//! `search_files`: the lines that match a pattern, in files of any encoding.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Mutex;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Encoding, Searcher, SearcherBuilder, sinks};
use ignore::WalkState;
use serde::Deserialize;

use super::file_tool::{FileCall, spec};
use super::place::{MAX_FILE_BYTES, Place, name_in, workspace_of};
use super::walk::{matcher, walk};
use crate::sync::lock;
use crate::workspace::text::{self, Format};
use crate::{Plan, ToolContext, ToolError, ToolErrorKind, ToolOutput, ToolSpec};

const MAX_LINES: usize = 100;
const LINE_BYTES: usize = 200;
/// Enough of a file's start to tell that it is binary.
const PEEK_BYTES: u64 = 64 << 10;
/// A larger file is searched as a stream.
const WHOLE_BYTES: u64 = 8 << 20;

#[derive(Deserialize)]
pub(super) struct SearchFiles {
    pattern: String,
    #[serde(default)]
    path: String,
    #[serde(default)]
    glob: String,
}

/// The first matches by file and line, whichever thread finds them, and how many there are.
#[derive(Default)]
struct Found {
    lines: BTreeMap<(String, u64), String>,
    total: usize,
    unreadable: usize,
}

impl FileCall for SearchFiles {
    fn spec() -> ToolSpec {
        let args = [("pattern", "string"), ("path", "string"), ("glob", "string")];
        let about = "Search file contents by regex. (?i) ignores case.";
        ToolSpec { read_only: true, ..spec("search_files", about, 1, &args) }
    }

    fn plan(self, ctx: &ToolContext) -> Result<Plan, ToolError> {
        let plan = Place::find(ctx, &self.path)?.read_plan();
        Ok(Plan { preview: format!("{} in {}", self.pattern, plan.preview), ..plan })
    }

    fn call(self, ctx: &ToolContext) -> Result<ToolOutput, ToolError> {
        let (root, place) = (workspace_of(ctx)?, Place::find(ctx, &self.path)?);
        let (glob, (regex, mut text)) = (&matcher(&self.glob)?, self.regex()?);
        let found = Mutex::new(Found::default());
        walk(ctx, &place)?.build_parallel().run(|| {
            let (regex, found) = (regex.clone(), &found);
            let (mut searcher, mut buffer) = (searcher().build(), Vec::new());
            Box::new(move |entry| {
                let searched = entry.map_err(io::Error::other).and_then(|entry| {
                    let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
                    if entry.file_type().is_some_and(|kind| kind.is_file())
                        && glob.as_ref().is_none_or(|glob| glob.is_match(name))
                    {
                        let hits = search(entry.path(), &regex, &mut searcher, &mut buffer)?;
                        if hits.total > 0 {
                            lock(found).add(&name_in(root, entry.path()), hits);
                        }
                    }
                    Ok(())
                });
                if searched.is_err() {
                    lock(found).unreadable += 1;
                }
                if ctx.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
        text += &lock(&found).report();
        Ok(text.into())
    }
}

impl SearchFiles {
    /// The pattern, and a note if it had to be taken as plain text.
    fn regex(&self) -> Result<(RegexMatcher, String), ToolError> {
        let mut builder = RegexMatcherBuilder::new();
        // `$` matches before a CRLF too, and no match spans lines.
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        let error = match builder.build(&self.pattern) {
            Ok(regex) => return Ok((regex, String::new())),
            Err(error) => error,
        };
        match (error.kind(), builder.fixed_strings(true).build(&self.pattern)) {
            (grep_regex::ErrorKind::Regex(_), Ok(literal)) => {
                Ok((literal, "[Not a valid regex, so it was taken as plain text.]\n".to_owned()))
            }
            _ => {
                let message = format!("Invalid pattern: {error}. It must match within one line.");
                Err(ToolError::new(ToolErrorKind::InvalidArguments, message))
            }
        }
    }
}

/// One file's first matching lines, and how many it has.
#[derive(Default)]
struct Hits {
    lines: Vec<(u64, String)>,
    total: usize,
}

fn searcher() -> SearcherBuilder {
    let mut builder = SearcherBuilder::new();
    builder.heap_limit(Some(MAX_FILE_BYTES as usize));
    builder
}

fn search(
    path: &Path,
    regex: &RegexMatcher,
    plain: &mut Searcher,
    buffer: &mut Vec<u8>,
) -> io::Result<Hits> {
    let mut hits = Hits::default();
    let mut file = File::open(path)?;
    buffer.clear();
    #[cfg(feature = "office")]
    let document = super::office::searchable(path)?;
    #[cfg(not(feature = "office"))]
    let document: Option<String> = None;
    if document.is_none()
        && file.by_ref().take(PEEK_BYTES).read_to_end(buffer)? as u64 == PEEK_BYTES
    {
        if text::is_binary(buffer) {
            return Ok(hits);
        }
        file.by_ref().take(WHOLE_BYTES - PEEK_BYTES).read_to_end(buffer)?;
    }
    let sink = sinks::Lossy(|number, line| {
        hits.total += 1;
        if hits.lines.len() < MAX_LINES {
            hits.lines.push((number, around_match(line.trim_end(), regex)));
        }
        Ok(true)
    });
    if let Some(text) = document {
        plain.search_slice(regex, text.as_bytes(), sink)?;
    } else if buffer.len() as u64 == WHOLE_BYTES {
        let encoding = Some(Format::of(buffer, false).name()).filter(|name| *name != "UTF-8");
        let mut decoding =
            searcher().encoding(encoding.and_then(|it| Encoding::new(it).ok())).build();
        decoding.search_reader(regex, buffer.as_slice().chain(file), sink)?;
    } else if let Some((text, _)) = text::decode(buffer) {
        plain.search_slice(regex, text.as_bytes(), sink)?;
    }
    Ok(hits)
}

/// The line, or if it is long the part where it matches.
fn around_match(line: &str, regex: &RegexMatcher) -> String {
    if line.len() <= LINE_BYTES {
        return line.to_owned();
    }
    let at = regex.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = line.floor_char_boundary(at.saturating_sub(LINE_BYTES / 3));
    let end = line.floor_char_boundary(start + LINE_BYTES);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), &line[start..end], cut(end < line.len()))
}

impl Found {
    fn add(&mut self, name: &str, hits: Hits) {
        self.total += hits.total;
        for (number, line) in hits.lines {
            self.lines.insert((name.to_owned(), number), line);
            if self.lines.len() > MAX_LINES {
                self.lines.pop_last();
            }
        }
    }

    fn report(&self) -> String {
        let line =
            |((name, number), line): (&(String, u64), _)| format!("{name}:{number}:{line}\n");
        let mut text: String = self.lines.iter().map(line).collect();
        match self.total {
            0 => text += "[No matches. Binary files and those that .gitignore names are skipped.]",
            1..=MAX_LINES => {}
            total => {
                text += &format!("[{MAX_LINES} of {total} lines. Narrow pattern, path or glob.]")
            }
        }
        if self.unreadable > 0 {
            text += &format!("[{} files or folders could not be read.]", self.unreadable);
        }
        text
    }
}
