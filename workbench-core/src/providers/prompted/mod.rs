//! Tool calling for a model that has none: tools go into the prompt, and calls come out of text.

mod calls;
mod envelope;
mod reader;
mod transcript;

use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use self::reader::Reader;
use self::transcript::Transcript;
use crate::sync::lock;
use crate::{
    Event, ModelContext, ModelError, ModelInfo, ModelProvider, ModelReply, ModelRequest, Part, Role,
};

/// Gives tools to a model without function calling.
///
/// A model with [`ModelInfo::constrained_output`] is held to a schema that allows one call or an
/// answer. Any other is asked to write its calls as text. The builder applies this by itself to
/// each model whose [`ModelInfo::function_calling`] is false.
pub struct Prompted {
    inner: Arc<dyn ModelProvider>,
    info: ModelInfo,
    memo_owner: u64,
    one_call_a_turn: bool,
}

/// How the model writes its calls.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Style {
    /// Free text, with each call between tags.
    #[default]
    Tagged,
    /// The whole reply is one JSON object: a call or an answer.
    Envelope,
}

impl Prompted {
    /// Wraps `inner`, which is never sent a tool, a call or a result as such.
    pub fn new(inner: Arc<dyn ModelProvider>) -> Self {
        let info = ModelInfo { function_calling: true, ..inner.info() };
        Self { inner, info, memo_owner: fastrand::u64(..), one_call_a_turn: false }
    }

    /// Makes a constrained model answer as soon as it has a result. The smallest models need
    /// this: given the choice, they repeat their call for ever.
    pub fn one_call_a_turn(self) -> Self {
        Self { one_call_a_turn: true, ..self }
    }
}

#[async_trait]
impl ModelProvider for Prompted {
    fn info(&self) -> ModelInfo {
        self.info.clone()
    }

    async fn generate(
        &self,
        request: ModelRequest,
        ctx: ModelContext,
    ) -> Result<ModelReply, ModelError> {
        let constrained = self.info.constrained_output && !request.tools.is_empty();
        let style = if constrained { Style::Envelope } else { Style::Tagged };
        let owner = self.memo_owner ^ style as u64;
        let mut rewritten =
            request.history.memoized(owner, |transcript: &mut Transcript, covered| {
                transcript.rewrite(&request, covered, style)
            });
        if request.tools.is_empty() {
            return self.inner.generate(rewritten, ctx).await;
        }
        let has_result = request.history.last().is_some_and(|last| last.role == Role::Tool);
        if constrained && self.one_call_a_turn && has_result {
            let only_answer = envelope::schema(&[], request.output_schema.as_deref());
            rewritten.output_schema = Some(Arc::new(only_answer));
        }

        let typed_answer = request.output_schema.is_some();
        let fresh = Reader::new(request.tools, style, typed_answer);
        let reader = Arc::new(Mutex::new(fresh.clone()));
        let filter = {
            let (reader, ctx) = (reader.clone(), ctx.clone());
            move |event| {
                let mut reader = lock(&reader);
                match event {
                    Event::Text { text } => ctx.text(&reader.push(&text)),
                    Event::Discard { .. } => {
                        *reader = fresh.clone();
                        ctx.emit(event);
                    }
                    other => ctx.emit(other),
                }
            }
        };
        let mut reply = self.inner.generate(rewritten, ModelContext::new(Arc::new(filter))).await?;

        let mut written = String::new();
        reply.parts.retain(|part| match part {
            Part::Text { text, .. } => {
                written.push_str(text);
                false
            }
            _ => true,
        });
        let reader = lock(&reader);
        let (text, calls) = reader.read_whole(&written, reply.cut_short);
        ctx.text(text.strip_prefix(reader.shown()).unwrap_or_default());
        if !text.trim().is_empty() {
            reply.parts.push(Part::text(text));
        }
        reply.parts.extend(calls.into_iter().map(|call| Part::ToolCall { call }));
        Ok(reply)
    }
}

#[cfg(test)]
mod tests;
