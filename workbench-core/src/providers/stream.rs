//! Reads a streamed reply to its end, and tells a whole one from one that was cut or has stalled.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep_until};

use super::sse::{Framer, MAX_EVENT_BYTES};
use crate::excerpt::one_line;
use crate::http::root_cause;
use crate::{ErrorKind, Json, ModelContext, ModelError, ModelReply, Usage};

/// Keep-alive lines excuse this many timeouts in a row.
const KEEP_ALIVE_PATIENCE: u32 = 5;
/// After a reply's end, how long the rest (usage, the end of the body) is waited for.
const AFTER_END: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: usize = 256 << 20;

/// One format's reading of a stream.
pub(super) trait Decoder: Send {
    /// Takes an event's data. Returns false for a mere keep-alive.
    fn event(&mut self, data: &[u8], ctx: &ModelContext) -> Result<bool, ModelError>;

    /// Takes the body of a server that answered with one JSON document instead of a stream.
    fn document(&mut self, data: &[u8], ctx: &ModelContext) -> Result<(), ModelError>;

    /// Whether the provider has said that the reply is over.
    fn ended(&self) -> bool;

    fn into_reply(self: Box<Self>) -> ModelReply;
}

pub(super) async fn read_reply(
    mut response: reqwest::Response,
    mut decoder: Box<dyn Decoder>,
    timeout: Duration,
    ctx: &ModelContext,
) -> Result<ModelReply, ModelError> {
    let mut framer = Framer::default();
    let (mut received, mut any_event) = (0, false);
    let mut last_event = Instant::now();
    let mut deadline = std::pin::pin!(sleep_until(last_event + timeout));
    let interruption = loop {
        let chunk = tokio::select! {
            biased;
            chunk = response.chunk() => chunk,
            () = &mut deadline => break Some(stalled(timeout)),
        };
        let chunk = match chunk {
            Ok(Some(chunk)) => chunk,
            Ok(None) => break None,
            Err(error) => break Some(cut(&root_cause(&error))),
        };
        let now = Instant::now();
        framer.feed(&chunk, |data| {
            any_event = true;
            decoder.event(data, ctx).map(|news| last_event = if news { now } else { last_event })
        })?;
        received += chunk.len();
        if framer.buffered() > MAX_EVENT_BYTES || received > MAX_REPLY_BYTES {
            let message = "the reply is too large (32 MiB an event, 256 MiB in all)";
            return Err(ModelError::new(ErrorKind::Model, message));
        }
        deadline.as_mut().reset(match decoder.ended() {
            true => last_event + AFTER_END.min(timeout),
            false => (now + timeout).min(last_event + timeout * KEEP_ALIVE_PATIENCE),
        });
    };

    let (last, stray) = framer.finish();
    let is_json = |data: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(data).is_ok();
    if is_json(&last) || last == b"[DONE]" {
        decoder.event(&last, ctx)?;
    } else if is_json(&stray) && !decoder.ended() {
        decoder.document(&stray, ctx)?;
    }
    match interruption {
        _ if decoder.ended() => Ok(decoder.into_reply()),
        Some(error) => Err(error),
        None if !any_event && !stray.is_empty() => {
            let start = one_line(&String::from_utf8_lossy(&stray), 120);
            let message = format!("the answer is not a model's reply: {start}");
            Err(ModelError::new(ErrorKind::ModelNotFound, message))
        }
        None => Err(cut("the stream closed before its end")),
    }
}

pub(super) fn stalled(timeout: Duration) -> ModelError {
    ModelError::new(ErrorKind::Timeout, format!("no answer for {timeout:?}"))
}

pub(super) fn cut(cause: &str) -> ModelError {
    ModelError::new(ErrorKind::Unavailable, format!("the reply was cut off: {cause}"))
}

pub(super) fn filtered(reason: &str) -> ModelError {
    ModelError::new(ErrorKind::Filtered, format!("the provider stopped the reply ({reason})"))
}

/// Parses an event. The error shows the piece of it that ends at the fault, and so names the field.
pub(super) fn parse<'a, T: Deserialize<'a>>(data: &'a [u8]) -> Result<T, ModelError> {
    // Checking UTF-8 once is quicker than letting the parser check each string.
    let text =
        str::from_utf8(data).map_err(|error| unreadable(&error, &data[..error.valid_up_to()]))?;
    serde_json::from_str(text).map_err(|error| {
        let lines =
            data.split_inclusive(|byte| *byte == b'\n').take(error.line().saturating_sub(1));
        let fault = lines.map(<[u8]>::len).sum::<usize>() + error.column();
        unreadable(&error, &data[..data.len().min(fault + 20)])
    })
}

fn unreadable(cause: &dyn std::fmt::Display, read: &[u8]) -> ModelError {
    let piece = one_line(&String::from_utf8_lossy(&read[read.len().saturating_sub(200)..]), 200);
    ModelError::new(ErrorKind::Unavailable, format!("cannot read the stream: {cause}, in: {piece}"))
}

/// Usage from the counts at these JSON pointers. Counts that are missing or all zero are unknown.
pub(super) fn usage_at(usage: &Json, input: &str, output: &str, cached: &[&str]) -> Option<Usage> {
    // `Json::pointer` allocates twice for each name.
    let count =
        |pointer: &str| pointer.split('/').skip(1).fold(usage, |it, name| &it[name]).as_u64();
    let input_tokens = count(input)?;
    // Gemini counts its reasoning in the total alone.
    let rest = count("/total_tokens").map(|total| total.saturating_sub(input_tokens));
    let written = ["input_tokens_details", "prompt_tokens_details"]
        .iter()
        .find_map(|details| usage[details]["cache_write_tokens"].as_u64());
    let usage = Usage {
        input_tokens,
        output_tokens: count(output).max(rest).unwrap_or_default(),
        cache_write_tokens: written.unwrap_or_default(),
        cached_tokens: cached.iter().filter_map(|pointer| count(pointer)).max().unwrap_or_default(),
        cost: usage["cost"].as_f64(),
        ..Usage::default()
    };
    (usage.total_tokens() > 0).then_some(usage)
}
