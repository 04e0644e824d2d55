//! What the model is reminded of beside a message.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;

use super::{Memories, Memory};
use crate::history::text_tokens;
use crate::usage::day_of;
use crate::workspace::{resolve, text};
use crate::{Briefer, Briefing, Error, Occasion, Result, ToolContext};

const BUDGET_TOKENS: u64 = 500;
const MAX_NOTES_BYTES: u64 = 256 << 10;

pub(crate) struct Recollection {
    pub memories: Arc<Memories>,
    pub home: Option<PathBuf>,
}

#[async_trait]
impl Briefer for Recollection {
    async fn brief(
        &self,
        Occasion { text, earlier, ctx, .. }: &Occasion<'_>,
    ) -> Result<Vec<Briefing>> {
        // A workspace's file may be a link, and must not lead to anything that tools could not read.
        let project = ctx.workspace().and_then(|root| {
            resolve(root, "AGENTS.md".as_ref()).ok().filter(|path| path.starts_with(root))
        });
        let own = self
            .home
            .as_ref()
            .filter(|_| ctx.run.options.user.is_none())
            .map(|home| home.join("MEMORY.md"));
        let mut briefings = Vec::new();
        for (whose, path) in
            [("user", own), ("project", project.filter(|path| !ctx.denied().contains(path)))]
        {
            if let Some(notes) = path.map(read_notes).transpose()?.flatten() {
                let text = format!("<{whose}_notes>\n{notes}\n</{whose}_notes>");
                briefings.push(Briefing {
                    key: format!("notes:{whose}"),
                    text,
                    keep: true,
                    ..Briefing::default()
                });
            }
        }
        // The router has yet to see this message.
        let mut ctx = ToolContext::clone(ctx);
        Arc::make_mut(&mut ctx.routing).local_only |= (self.memories.is_private)(text);
        let (ctx, mut budget) = (&ctx, BUDGET_TOKENS);
        let standing = self.memories.standing(ctx).await?;
        for memory in standing.into_iter().chain(self.memories.recall(text, 8, ctx).await?) {
            let (key, text) = (format!("memory:{}", memory.id), line(&memory));
            if text_tokens(&text) <= budget
                && briefings.iter().chain(*earlier).all(|said| said.key != key)
            {
                budget -= text_tokens(&text);
                briefings.push(Briefing {
                    key,
                    text,
                    keep: memory.scope == super::MemoryScope::Always,
                    ..Briefing::default()
                });
            }
        }
        Ok(briefings)
    }
}

pub(super) fn line(memory: &Memory) -> String {
    format!("[Remembered {}] {}", day_of(memory.at), memory.text)
}

/// The user's own Markdown goes to the model whole, or not at all.
fn read_notes(path: PathBuf) -> Result<Option<String>> {
    let wrong =
        |problem: &dyn std::fmt::Display| Error::config(format!("{}: {problem}", path.display()));
    let Some(metadata) = path.metadata().ok().filter(std::fs::Metadata::is_file) else {
        return Ok(None);
    };
    if metadata.len() > MAX_NOTES_BYTES {
        return Err(wrong(&"it is larger than 256 KiB, and would go with every conversation"));
    }
    let bytes = std::fs::read(&path).map_err(|error| wrong(&error))?;
    let (notes, _) = text::decode(&bytes).ok_or_else(|| wrong(&"it is not text"))?;
    Ok(Some(notes.trim().replace("\r\n", "\n")).filter(|notes| !notes.is_empty()))
}
