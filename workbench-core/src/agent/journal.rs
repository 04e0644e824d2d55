//! Reads and appends conversations' logs. Nothing else in the loop touches the store.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use super::state::State;
use crate::entry::{decode_record, encode_record, now_ms};
use crate::ledger::{PREFIX, Summary};
use crate::sync::lock;
use crate::{ConversationInfo, Entry, Event, Events, Fact, Lease, Page, Record, Result, Store};

const PAGE: u32 = 2000;
const STATES_KEPT: usize = 8;

/// The store, and the states of the last few conversations, so that a next turn reads and
/// encodes only what is new.
pub(crate) struct Logs {
    pub store: Arc<dyn Store>,
    recent: Mutex<VecDeque<Box<Folded>>>,
}

fn summary_of(id: &str, state: &State) -> Summary {
    let State { title, updated_at, usage, spending, .. } = state;
    let (id, title, status) = (id.to_owned(), title.clone(), state.status());
    let info = ConversationInfo { id, title, status, updated_at: *updated_at, usage: *usage };
    Summary { info, spending: spending.clone() }
}

/// Always boxed: it is large, and a future would keep room for every place that it moves through.
#[derive(Default)]
struct Folded {
    id: String,
    state: State,
    /// Of the last record. It tells this log from a later one of the same name.
    fingerprint: u64,
}

impl Folded {
    fn empty(id: &str) -> Box<Self> {
        Box::new(Self { id: id.to_owned(), ..Self::default() })
    }
}

impl Logs {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, recent: Mutex::default() }
    }

    /// Takes the conversation's lease, and folds its log unless it is known to be `new`.
    pub async fn open(&self, id: &str, new: bool, events: Events) -> Result<Journal<'_>> {
        let lease = self.store.lock(format!("{PREFIX}{id}")).await?;
        let folded = match new {
            true => Folded::empty(id),
            false => match self.fold(id).await {
                Ok(folded) => folded,
                Err(error) => {
                    lease.release().await;
                    return Err(error);
                }
            },
        };
        let (records, news) = (Vec::new(), VecDeque::new());
        Ok(Journal { logs: self, lease, folded, records, news, events, sound: true })
    }

    /// Looks at a conversation as it stands, without its lease.
    pub async fn look<T>(&self, id: &str, look: impl FnOnce(&State) -> T) -> Result<T> {
        let folded = self.fold(id).await?;
        let seen = look(&folded.state);
        self.keep(folded);
        Ok(seen)
    }

    /// Passes each entry from position `from` on to `each`, with its record.
    pub async fn read(&self, id: &str, from: u64, mut each: impl FnMut(Entry, &str)) -> Result<()> {
        let mut at = from;
        loop {
            let records = self.store.read(format!("{PREFIX}{id}"), at, PAGE).await?;
            for record in &records {
                each(
                    decode_record(record, || format!("entry {at} of conversation \"{id}\""))?,
                    record,
                );
                at += 1;
            }
            if records.len() < PAGE as usize {
                return Ok(());
            }
        }
    }

    /// The ids of a conversation and of those that it delegated to.
    pub async fn family(&self, id: &str) -> Result<Vec<String>> {
        if self.store.read(format!("{PREFIX}{id}"), 0, 1).await.is_ok_and(|first| first.is_empty())
        {
            return Err(crate::Error::no_conversation(id));
        }
        let children = self.store.list(format!("{PREFIX}{id}/call_"), Page::ALL).await?;
        let children = children.iter().filter_map(|info| info.log.strip_prefix(PREFIX));
        Ok(std::iter::once(id).chain(children).map(str::to_owned).collect())
    }

    /// Erases a conversation, with its experts' conversations and all their stored results.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let family = self.family(id).await?;
        let lease = self.store.lock(format!("{PREFIX}{id}")).await?;
        let deleting = async {
            for result in
                self.store.list(format!("{}{id}/call_", super::results::PREFIX), Page::ALL).await?
            {
                self.store.delete(result.log).await?;
            }
            for member in family.iter().rev() {
                self.store.delete(format!("{PREFIX}{member}")).await?;
            }
            Ok(())
        };
        let deleted = deleting.await;
        self.take(id);
        lease.release().await;
        deleted
    }

    async fn fold(&self, id: &str) -> Result<Box<Folded>> {
        let mut folded = Folded::empty(id);
        if let Some(known) = self.take(id) {
            let last = self.store.read(format!("{PREFIX}{id}"), known.state.len - 1, 1).await?;
            if last.first().is_some_and(|record| fingerprint(record) == known.fingerprint) {
                folded = known;
            }
        }
        let from = folded.state.len;
        let fold = |entry, record: &str| {
            folded.state.apply(entry);
            folded.fingerprint = fingerprint(record);
        };
        self.read(id, from, fold).await?;
        Ok(folded)
    }

    fn take(&self, id: &str) -> Option<Box<Folded>> {
        let mut recent = lock(&self.recent);
        let at = recent.iter().position(|folded| folded.id == id)?;
        recent.remove(at)
    }

    fn keep(&self, folded: Box<Folded>) {
        if folded.state.len > 0 {
            let mut recent = lock(&self.recent);
            recent.push_front(folded);
            recent.truncate(STATES_KEPT);
        }
    }
}

/// A record begins with its time, so its start tells it from another.
fn fingerprint(record: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (record.len(), &record.as_bytes()[..record.len().min(128)]).hash(&mut hasher);
    hasher.finish()
}

/// A conversation that is open for writing.
pub(crate) struct Journal<'a> {
    logs: &'a Logs,
    lease: Lease,
    folded: Box<Folded>,
    /// Entries that are folded but not yet stored, and the events that wait for that.
    records: Vec<Record>,
    news: VecDeque<Box<Event>>,
    events: Events,
    /// False once an append has failed, and the state is ahead of the store.
    sound: bool,
}

impl Journal<'_> {
    pub fn state(&self) -> &State {
        &self.folded.state
    }

    pub fn id(&self) -> &str {
        &self.folded.id
    }

    /// Folds a fact in. It is stored by the next [`commit`](Self::commit).
    pub fn add(&mut self, fact: Fact) -> Result<()> {
        if let (Fact::Changed { call_id, changes, .. }, Some(run)) = (&fact, &self.state().run)
            && self.state().edits.has(run.number, call_id, changes)
        {
            return Ok(());
        }
        let entry = Entry { at: now_ms(), fact };
        self.records.push(encode_record(&entry)?);
        self.news.extend(self.event_for(&entry.fact).map(Box::new));
        self.folded.state.apply(entry);
        Ok(())
    }

    /// Emits `event` once what has been added is stored.
    pub fn announce(&mut self, event: Event) {
        self.news.push_back(event.into());
    }

    /// Stores what has been added, all or nothing, and then tells the host.
    pub async fn commit(&mut self) -> Result<()> {
        if let Some(last) = self.records.last() {
            self.folded.fingerprint = fingerprint(last);
            let Folded { id, state, .. } = &*self.folded;
            let (summary, records) =
                (encode_record(&summary_of(id, state))?, std::mem::take(&mut self.records));
            let stored = state.len - records.len() as u64;
            self.sound = false;
            self.logs.store.append(format!("{PREFIX}{id}"), stored, records, summary).await?;
            self.sound = true;
        }
        self.news.drain(..).for_each(|event| self.events.emit(*event));
        Ok(())
    }

    /// Gives the lease back. Whatever was not committed is dropped.
    pub async fn close(self) {
        if self.sound && self.records.is_empty() {
            self.logs.keep(self.folded);
        }
        self.lease.release().await;
    }

    fn event_for(&self, fact: &Fact) -> Option<Event> {
        match fact {
            Fact::Replied { model, usage, .. } => {
                Some(Event::Replied { model: model.clone(), usage: *usage })
            }
            Fact::CallStarted { call_id, .. } => {
                let open = self.state().batch.iter().find(|open| open.call.id == *call_id)?;
                Some(Event::ToolStarted { call: open.call.clone() })
            }
            Fact::CallFinished { result } => Some(Event::ToolFinished { result: result.clone() }),
            Fact::TasksSet { tasks } => Some(Event::Tasks { tasks: tasks.clone() }),
            _ => None,
        }
    }
}
