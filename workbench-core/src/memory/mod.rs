//! Memory, in two layers: the user's own Markdown, and the agent's entries in the store.

mod briefing;
mod secrets;
mod tools;

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard};

pub(crate) use self::briefing::Recollection;
pub(crate) use self::tools::tools;
use crate::entry::now_ms;
use crate::search::{self, Index, Query};
use crate::shelf::Shelf;
use crate::{Embedder, Error, ErrorKind, Page, Result, Store, ToolContext};

const MAX_CHARACTERS: usize = 1000;
/// Found by meaning alone, an entry must be at least this close.
const CLOSE: f32 = 0.45;

/// Something that the agent keeps for later conversations.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
pub struct Memory {
    /// What forgets it.
    pub id: String,
    /// What is remembered.
    pub text: String,
    /// Where it applies.
    pub scope: MemoryScope,
    /// Whose it is.
    pub user: Option<String>,
    /// The workspace, if it applies to one project.
    pub project: Option<String>,
    /// The conversation that it came from. None if a person added it.
    pub conversation: Option<String>,
    /// It is recalled only in local-only conversations: it came from one, or has a local-only
    /// rule's keyword.
    pub local_only: bool,
    /// When it was made, in milliseconds since 1970.
    pub at: u64,
}

/// Where a memory applies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    /// In all of the user's conversations, when it is relevant.
    #[default]
    User,
    /// In this workspace, when it is relevant.
    Project,
    /// In all of the user's conversations, whatever they are about.
    Always,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    memory: Memory,
    /// The embedder's name, and its vector for the text.
    vector: Option<(String, Vec<f32>)>,
}

/// Whether a text must not go to a remote model.
type IsPrivate = dyn Fn(&str) -> bool + Send + Sync;

pub(crate) struct Memories {
    is_private: Box<IsPrivate>,
    shelf: Shelf<Stored>,
    embedder: Option<Arc<dyn Embedder>>,
    known: Mutex<Known>,
}

/// The entries that this process has seen in the store.
#[derive(Default)]
struct Known {
    index: Index,
    entries: HashMap<String, Memory>,
    always: Vec<String>,
}

impl Memories {
    pub fn new(
        store: Arc<dyn Store>,
        embedder: Option<Arc<dyn Embedder>>,
        is_private: Box<IsPrivate>,
    ) -> Self {
        Self { is_private, shelf: Shelf::new(store, "memory/"), embedder, known: Mutex::default() }
    }

    /// Everyone's entries, the newest first.
    pub async fn list(&self, page: Page) -> Result<Vec<Memory>> {
        Ok(self.shelf.list("", page).await?.into_iter().map(|stored| stored.memory).collect())
    }

    /// The entries that apply to the run and bear on `text`, the best first.
    pub async fn recall(&self, text: &str, limit: usize, ctx: &ToolContext) -> Result<Vec<Memory>> {
        if self.current().await?.entries.is_empty() {
            return Ok(Vec::new());
        }
        let vector = self.embed(text, ctx).await;
        let known = self.known.lock().await;
        let applies = |id: &str| known.entries.get(id).is_some_and(|memory| memory.applies_to(ctx));
        let vector = vector.as_ref().map(|(_, vector)| vector.as_slice());
        let hits = known.index.search(&Query {
            vector,
            filter: Some(&applies),
            ..Query::new(text, limit)
        });
        let best = hits.first().map_or(0.0, |hit| hit.score);
        let relevant = hits.iter().filter(|hit| {
            hit.score >= best / 3.0 && (hit.words > 0.0 || hit.meaning >= Some(CLOSE))
        });
        let ids: Vec<_> = relevant.map(|hit| hit.key.clone()).collect();
        self.still_there(known, ids).await
    }

    /// The entries that apply to the run whatever it is about, the newest first.
    async fn standing(&self, ctx: &ToolContext) -> Result<Vec<Memory>> {
        let known = self.current().await?;
        let applies =
            |id: &&String| known.entries.get(*id).is_some_and(|memory| memory.applies_to(ctx));
        let ids = known.always.iter().rev().filter(applies).take(30).cloned().collect();
        self.still_there(known, ids).await
    }

    /// An entry for `text`, not yet kept, and those that it may replace.
    pub async fn draft(
        &self,
        text: &str,
        scope: MemoryScope,
        ctx: &ToolContext,
    ) -> Result<(Memory, Vec<Memory>)> {
        let text = text.trim();
        if text.is_empty() || text.chars().count() > MAX_CHARACTERS {
            return Err(Error::input("a memory is one fact, of at most 1,000 characters"));
        }
        if secrets::holds_secret(text) {
            return Err(Error::input(
                "that looks like a key or a password, which is never remembered; record where it is kept",
            ));
        }
        let workspace = ctx.workspace().map(|path| path.to_string_lossy().into_owned());
        let memory = Memory {
            id: format!("{:012x}", fastrand::u64(..1 << 48)),
            text: text.to_owned(),
            scope,
            user: ctx.run.options.user.clone(),
            project: workspace.filter(|_| scope == MemoryScope::Project),
            conversation: Some(ctx.conversation().to_owned()).filter(|id| !id.is_empty()),
            local_only: ctx.routing.local_only || (self.is_private)(text),
            at: now_ms(),
        };
        let mut similar = self.recall(text, 5, ctx).await?;
        // An entry replaces none that is recalled where it would not be.
        similar.retain(|old| {
            (memory.project.is_none() || old.project.is_some())
                && (!memory.local_only || old.local_only)
        });
        Ok((memory, similar))
    }

    /// Keeps `memory`. Of `similar`, it replaces those that are `outdated` or say no more than it.
    pub async fn keep(
        &self,
        mut memory: Memory,
        similar: Vec<Memory>,
        outdated: &[String],
        ctx: &ToolContext,
    ) -> Result<Vec<Memory>> {
        let own = spaced_words(&memory.text);
        let is_contained = |old: &Memory| own.contains(&spaced_words(&old.text));
        let replaced: Vec<_> = similar
            .into_iter()
            .filter(|old| outdated.contains(&old.id) || is_contained(old))
            .collect();
        if replaced.iter().any(|old| old.scope == MemoryScope::Always) {
            memory.scope = MemoryScope::Always;
        }
        let vector = self.embed(&memory.text, ctx).await;
        self.shelf.put(&memory.id.clone(), &Stored { memory, vector }).await?;
        for old in &replaced {
            self.shelf.remove(&old.id).await?;
        }
        Ok(replaced)
    }

    pub async fn forget(&self, id: &str) -> Result<Memory> {
        let stored = self.shelf.get(id).await?;
        let stored = stored.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("there is no memory \"{id}\""))
        })?;
        self.shelf.remove(id).await?;
        self.known.lock().await.remove(id);
        Ok(stored.memory)
    }

    /// Catches up with what has been added, by any process.
    async fn current(&self) -> Result<MutexGuard<'_, Known>> {
        let mut known = self.known.lock().await;
        let (mut page, mut added) = (Page { offset: 0, limit: 1 }, Vec::new());
        while added.len() as u64 == page.offset {
            let listed = self.shelf.list("", page).await?.into_iter();
            added
                .extend(listed.take_while(|stored| !known.entries.contains_key(&stored.memory.id)));
            page = Page {
                offset: page.offset + u64::from(page.limit),
                limit: page.limit.saturating_mul(64),
            };
        }
        let embedder = self.embedder.as_ref().map(|embedder| embedder.info().name);
        for Stored { mut memory, vector } in added.into_iter().rev() {
            memory.local_only |= (self.is_private)(&memory.text);
            known.index.insert(&memory.id, "", &memory.text);
            if let Some((_, vector)) = vector.filter(|(name, _)| Some(name) == embedder.as_ref()) {
                known.index.set_vector(&memory.id, &vector);
            }
            if memory.scope == MemoryScope::Always {
                known.always.push(memory.id.clone());
            }
            known.entries.insert(memory.id.clone(), memory);
        }
        Ok(known)
    }

    /// Another process may have forgotten some.
    async fn still_there(
        &self,
        mut known: MutexGuard<'_, Known>,
        ids: Vec<String>,
    ) -> Result<Vec<Memory>> {
        let mut found = Vec::new();
        for id in ids {
            match self.shelf.get(&id).await? {
                Some(stored) => found.push(stored.memory),
                None => known.remove(&id),
            }
        }
        Ok(found)
    }

    /// Without a vector, recall still goes by words.
    async fn embed(&self, text: &str, ctx: &ToolContext) -> Option<(String, Vec<f32>)> {
        let embedder = self.embedder.as_deref()?;
        let vectors = search::embed(embedder, &[text], ctx.routing.local_only).await;
        let vector =
            vectors.inspect_err(|error| tracing::warn!(%error, "cannot embed")).ok()??.pop()?;
        Some((embedder.info().name, vector))
    }
}

impl Known {
    fn remove(&mut self, id: &str) {
        self.index.remove(id);
        self.entries.remove(id);
    }
}

impl Memory {
    fn applies_to(&self, ctx: &ToolContext) -> bool {
        self.user == ctx.run.options.user
            && self.project.as_ref().is_none_or(|project| Some(project.as_ref()) == ctx.workspace())
            && (!self.local_only || ctx.routing.local_only)
    }
}

/// Every word and every Chinese character of `text`, in lower case, each between two spaces.
/// Search leaves small words out, but here the "A" of "server A" counts.
fn spaced_words(text: &str) -> String {
    let space = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || "+#".contains(c) => c.to_string(),
        _ if c.is_alphanumeric() => format!(" {c} "),
        _ => " ".into(),
    };
    let spaced: String = text.to_lowercase().chars().map(space).collect();
    format!(" {} ", spaced.split_whitespace().collect::<Vec<_>>().join(" "))
}
