//! Slots that only built-in plugins fill, so that the loop need not import them.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Error, ModelProvider, ModelRequest, Result, Tool, ToolContext};

/// Picks the model for a request.
#[async_trait]
pub(crate) trait Chooser: Send + Sync {
    async fn choose(&self, request: &ModelRequest) -> Result<Choice>;
}

pub(crate) struct Choice {
    /// The model, with its fallbacks behind it.
    pub provider: Arc<dyn ModelProvider>,
    pub model: String,
    pub context_window: Option<u64>,
    /// None if there are no rules to go by.
    pub rule: Option<String>,
    /// From here on, nothing of the conversation may go to a remote model.
    pub local_only: bool,
}

/// Tools that come and go, such as those of MCP servers. They are not the host's own code, so
/// each must declare its effects.
#[async_trait]
pub(crate) trait ToolSource: Send + Sync {
    /// The tools as of now. It is asked before each request to a model, so it must be quick, and
    /// return the same `Arc` while nothing has changed. It reports trouble as warnings in `ctx`.
    async fn tools(&self, ctx: &ToolContext) -> Arc<[Arc<dyn Tool>]>;

    /// Takes the keys that it holds out of a result, which may be that of any tool.
    fn mask(&self, _result: &mut String) {}
}

impl ToolContext {
    /// Puts one question to a model, outside the conversation. The run's rule on remote models
    /// holds, and the cost counts as the run's. With no `model`, it is the run's own.
    pub(crate) async fn consult(
        &self,
        router: &dyn ModelProvider,
        model: Option<&str>,
        system: &str,
        question: &str,
    ) -> Result<String, Error> {
        let mut routing = crate::Routing::clone(&self.routing);
        routing.model = model.map(str::to_owned).or(self.model.clone()).or(routing.model);
        let request = ModelRequest {
            system: system.into(),
            history: [crate::Message::user(question)].into_iter().collect(),
            routing: routing.into(),
            ..ModelRequest::default()
        };
        let reply = router.generate(request, crate::ModelContext::default()).await?;
        if let Some(usage) = reply.usage {
            self.run.post(crate::Fact::Consulted { model: reply.model.unwrap_or_default(), usage });
        }
        Ok(crate::Message::new(crate::Role::Assistant, reply.parts).text())
    }
}
