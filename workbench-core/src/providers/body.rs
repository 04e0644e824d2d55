//! Builds request bodies. A long history is encoded once, so a step costs only what is new, and a
//! request begins with the same bytes as the one before.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bytes::{BufMut, Bytes, BytesMut};
use serde::de::IgnoredAny;
use serde_json::Map;

use super::profile::{Format, Profile};
use super::{chat, messages, responses};
use crate::sync::lock;
use crate::{Json, Message, ModelRequest, ToolCall, ToolSpec};

pub(super) const NO_VISION: &str = "[An image was here. It cannot be shown to this model.]";
pub(super) const NO_OUTPUT: &str = "(no output)";
/// Fewer bytes of messages take microseconds to encode again, so no conversation holds on to them.
const WORTH_KEEPING: usize = 8 << 10;

/// What a codec needs to know of the model that it writes for.
#[derive(Clone)]
pub(super) struct Target {
    /// Tells this target's encodings from others' in a history's memo.
    pub id: u64,
    pub profile: Profile,
    pub model: String,
    pub origin: String,
    pub vision: bool,
    /// The head that was last encoded. Most conversations have the same one.
    pub head: Arc<Mutex<Option<Arc<Head>>>>,
}

impl Target {
    /// Whether this model wrote `message`, and so takes its opaque data back.
    pub fn wrote(&self, message: &Message) -> bool {
        message.origin.as_deref() == Some(&self.origin)
    }

    fn head_of(&self, request: &ModelRequest) -> Arc<Head> {
        if let Some(head) = lock(&self.head).clone().filter(|head| head.is_of(request)) {
            return head;
        }
        let mut out = Items { bytes: BytesMut::new(), ids: &mut CallIds::default() };
        match self.profile.format {
            Format::Chat => chat::head(self, request, &mut out),
            Format::Responses => responses::head(self, request, &mut out),
            Format::Messages => messages::head(self, request, &mut out),
        }
        let (system, tools) = (request.system.clone(), request.tools.clone());
        lock(&self.head).insert(Arc::new(Head { system, tools, bytes: out.bytes.freeze() })).clone()
    }
}

/// A request's body up to its first message.
pub(super) struct Head {
    system: Arc<str>,
    tools: Arc<[ToolSpec]>,
    bytes: Bytes,
}

impl Head {
    fn is_of(&self, request: &ModelRequest) -> bool {
        self.system == request.system
            && (Arc::ptr_eq(&self.tools, &request.tools) || self.tools == request.tools)
    }
}

/// A request's body up to the end of its last message.
struct Encoded {
    /// Part of the last request's body. Once that is sent, its buffer is used again with no copy.
    bytes: Bytes,
    head: Arc<Head>,
    ids: CallIds,
}

impl Encoded {
    fn of(head: Arc<Head>) -> Self {
        Self { bytes: head.bytes.clone(), head, ids: CallIds::default() }
    }
}

/// The whole body: the codec's head and messages, then `tail`, the fields that may vary.
pub(super) fn encode(target: &Target, request: &ModelRequest, tail: &Map<String, Json>) -> Bytes {
    request.history.memoized(target.id, |kept: &mut Option<Encoded>, covered| {
        let (Encoded { bytes, head, mut ids }, covered) =
            match kept.take().filter(|kept| kept.head.is_of(request)) {
                Some(kept) => (kept, covered),
                None => (Encoded::of(target.head_of(request)), 0),
            };
        let mut out = Items { bytes: bytes.into(), ids: &mut ids };
        for message in &request.history[covered..] {
            out.ids.assign(target, message);
            match target.profile.format {
                Format::Chat => chat::message(target, message, &mut out),
                Format::Responses => responses::message(target, message, &mut out),
                Format::Messages => messages::message(target, message, &mut out),
            }
        }
        let messages_end = out.bytes.len();
        out.bytes.put_u8(b']');
        for (name, value) in tail {
            out.bytes.put_u8(b',');
            out.write(name);
            out.bytes.put_u8(b':');
            out.write(value);
        }
        out.bytes.put_u8(b'}');
        let body = out.bytes.freeze();
        if messages_end - head.bytes.len() >= WORTH_KEEPING {
            *kept = Some(Encoded { bytes: body.slice(..messages_end), head, ids });
        }
        body
    })
}

/// The list of messages that a codec writes to.
pub(super) struct Items<'a> {
    bytes: BytesMut,
    pub ids: &'a mut CallIds,
}

impl Items<'_> {
    /// Writes the fields of `head`, and opens the list named `list` after them.
    pub fn open(&mut self, head: &Json, list: &str) {
        self.write(head);
        self.bytes.truncate(self.bytes.len() - 1);
        self.bytes.put_u8(b',');
        self.write(list);
        self.bytes.put_slice(b":[");
    }

    pub fn push(&mut self, item: &Json) {
        if !self.bytes.ends_with(b"[") {
            self.bytes.put_u8(b',');
        }
        self.write(item);
    }

    fn write(&mut self, value: &(impl serde::Serialize + ?Sized)) {
        // JSON values and strings always serialize, and the buffer grows as needed.
        let _ = serde_json::to_writer((&mut self.bytes).writer(), value);
    }
}

/// The ids that calls are sent with.
#[derive(Default)]
pub(super) struct CallIds {
    used: HashSet<String>,
    /// Our id and the sent id of each call in the latest batch.
    batch: Vec<(String, String)>,
}

impl CallIds {
    /// A model gets back the id that it gave, unless it gave that one before. Any other call gets
    /// nine letters and digits, which every provider accepts.
    fn assign(&mut self, target: &Target, message: &Message) {
        if message.calls().next().is_some() {
            self.batch.clear();
        }
        for call in message.calls() {
            let fits = |id: &String| !target.profile.short_call_ids || id.len() == 9;
            let own = call.provider_id.clone().filter(|id| target.wrote(message) && fits(id));
            let made = (self.used.len()..).map(|number| format!("c{number:08}"));
            let id = own.into_iter().chain(made).find(|id| self.used.insert(id.clone()));
            self.batch.push((call.id.clone(), id.unwrap_or_default()));
        }
    }

    pub fn sent<'a>(&'a self, id: &'a str) -> &'a str {
        self.batch.iter().find(|(ours, _)| ours == id).map_or(id, |(_, sent)| sent)
    }
}

/// The call's arguments if they are a JSON object. Cut-off text would be refused for good.
pub(super) fn sendable_arguments(call: &ToolCall) -> &str {
    let text = call.arguments.as_str();
    let whole =
        text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
    if whole { text } else { "{}" }
}
