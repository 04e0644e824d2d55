//! The router: it chooses a model for each request, and keeps a local-only one on this device.

mod budget;
mod cache;
mod config;
mod gateway;
mod metered;
mod model;
mod rules;

use std::sync::{Arc, PoisonError, RwLock};

use async_trait::async_trait;

use self::budget::DailyBudget;
use self::cache::Cache;
pub use self::config::*;
use self::gateway::{Gateway, Routed};
pub(crate) use self::metered::Metered;
use self::model::Model;
use self::rules::Rules;
use super::ModelConfig;
use crate::{
    Choice, Chooser, CodeRule, Embedder, Error, ModelContext, ModelError, ModelInfo, ModelProvider,
    ModelReply, ModelRequest, Result, Store,
};

type Connect = dyn Fn(&ModelConfig) -> Result<Arc<dyn ModelProvider>> + Send + Sync;

/// What a router is made of.
pub(crate) struct RouterParts {
    pub config: RouterConfig,
    pub providers: Vec<Arc<dyn ModelProvider>>,
    pub models: Vec<ModelConfig>,
    pub connect: Box<Connect>,
    pub code_rules: Vec<(String, Box<dyn CodeRule>)>,
    pub embedder: Option<Arc<dyn Embedder>>,
    pub store: Arc<dyn Store>,
}

pub(crate) struct Router {
    /// The first is the default.
    configured: Vec<Arc<Model>>,
    /// Those that runs named as `provider:model`.
    named: RwLock<Vec<Arc<Model>>>,
    connect: Box<Connect>,
    code_rules: Vec<(String, Box<dyn CodeRule>)>,
    rules: Rules,
    gateway: Arc<Gateway>,
}

impl Router {
    pub fn new(parts: RouterParts) -> Result<Self> {
        let RouterParts { config, providers, models, connect, code_rules, embedder, store } = parts;
        let mut configured: Vec<_> =
            providers.into_iter().map(|own| Model::new(own.clone(), own.info().name)).collect();
        for mut model in models {
            // With another model at hand, waiting out a long series of retries helps nobody.
            if config.fallbacks.iter().any(|fallback| fallback.from == model.name) {
                model.retries.get_or_insert(1);
            }
            configured.push(open(&connect, &model)?);
        }
        for (at, model) in configured.iter().enumerate() {
            if configured[..at].iter().any(|earlier| earlier.info.name == model.info.name) {
                return Err(Error::config(format!("two models are named \"{}\"", model.info.name)));
            }
        }
        let defined = |who: &str, name: &str| {
            configured.iter().find(|model| model.info.name == name).ok_or_else(|| {
                Error::config(format!(
                    "{who} names model \"{name}\", which is not defined (defined: {})",
                    names(&configured)
                ))
            })
        };
        for RouteRule { name, model, local_only, .. } in &config.rules {
            if !defined(&format!("rule \"{name}\""), model)?.info.local && *local_only {
                return Err(Error::config(format!(
                    "rule \"{name}\" is local only, but model \"{model}\" is not local"
                )));
            }
        }
        let mut fallbacks = Vec::new();
        for Fallback { from, to, errors, allow_remote } in config.fallbacks {
            let (failing, next) = (defined("a fallback", &from)?, defined("a fallback", &to)?);
            if failing.info.local && !next.info.local && !allow_remote {
                return Err(Error::config(format!(
                    "the fallback from \"{from}\" to \"{to}\" leaves this device; add `allow_remote: true` if that is meant"
                )));
            }
            fallbacks.push((from, errors, next.clone()));
        }
        let gateway = Gateway {
            budget: config.budget.map(|budget| DailyBudget::new(budget, store.clone())),
            cache: config.cache.map(|bounds| Cache::new(bounds, store)),
            fallbacks,
        };
        let rules = Rules::new(config.rules, embedder)?;
        Ok(Self {
            configured,
            named: RwLock::default(),
            connect,
            code_rules,
            rules,
            gateway: gateway.into(),
        })
    }

    pub fn models(&self) -> Vec<ModelInfo> {
        self.configured.iter().map(|model| model.info.clone()).collect()
    }

    /// Chooses, and tells `trace` of each rule that was passed over.
    pub async fn route(
        &self,
        request: &ModelRequest,
        mut trace: impl FnMut(&str, &str) + Send,
    ) -> Result<Choice> {
        let routing = &request.routing;
        let mut named = routing.model.clone().map(|model| ("named by the run", model));
        for (name, rule) in &self.code_rules {
            if named.is_none() {
                named = rule.model(request).await?.map(|model| (name.as_str(), model));
            }
        }
        let mut evidence = self.rules.evidence(&routing.text);
        // A rule that keeps a text on this device holds wherever it stands, and over a named model.
        let mut local_only = routing.local_only;
        for at in (0..self.rules.all.len()).filter(|at| self.rules.all[*at].local_only) {
            local_only =
                local_only || self.rules.objection(at, request, &mut evidence).await?.is_none();
        }
        let mut matched = None;
        for (at, rule) in self.rules.all.iter().enumerate().filter(|_| named.is_none()) {
            match self.rules.objection(at, request, &mut evidence).await? {
                Some(objection) => trace(&rule.name, objection),
                None if local_only && !self.model(&rule.model)?.info.local => {
                    trace(&rule.name, "its model is remote")
                }
                None => {
                    matched = Some(rule);
                    break;
                }
            }
        }
        let (rule, model) = match (named, matched) {
            (Some((rule, name)), _) => (rule, self.model(&name)?),
            (None, Some(rule)) => (rule.name.as_str(), self.model(&rule.model)?),
            (None, None) => ("first model", self.first(local_only)?),
        };
        if local_only && !model.info.local {
            let name = &model.info.name;
            return Err(Error::config(format!(
                "the conversation is local only, but model \"{name}\" is not local"
            )));
        }
        tracing::debug!(rule, model = model.info.name, tokens = request.tokens, "routed");
        Ok(Choice {
            model: model.info.name.clone(),
            context_window: model.info.context_window,
            rule: (!self.rules.all.is_empty() || !self.code_rules.is_empty())
                .then(|| rule.to_owned()),
            local_only,
            provider: Arc::new(Routed { gateway: self.gateway.clone(), model, local_only }),
        })
    }

    /// Whether a text makes a conversation local only by its keywords.
    pub fn keeps_local(&self, text: &str) -> bool {
        self.rules.keep_local(text)
    }

    fn first(&self, local_only: bool) -> Result<Arc<Model>> {
        let suitable = self.configured.iter().find(|model| model.info.local || !local_only);
        suitable.or(self.configured.first()).cloned().ok_or_else(|| {
            Error::config(
                "no model is set: name one, such as \"local\" or \"openai:gpt-5.6\", or add it to \
                 `models` in config.yaml",
            )
        })
    }

    /// Fails unless a model has this name, or can be opened by it.
    pub fn check_name(&self, name: &str) -> Result<()> {
        self.model(name).map(drop)
    }

    fn model(&self, name: &str) -> Result<Arc<Model>> {
        let find =
            |models: &[Arc<Model>]| models.iter().find(|model| model.info.name == name).cloned();
        let known = find(&self.configured)
            .or_else(|| find(&self.named.read().unwrap_or_else(PoisonError::into_inner)));
        if let Some(model) = known {
            return Ok(model);
        }
        let model = open(&self.connect, &name.into()).map_err(|error| {
            Error::config(format!("{error} (defined: {})", names(&self.configured)))
        })?;
        let mut named = self.named.write().unwrap_or_else(PoisonError::into_inner);
        Ok(find(&named).unwrap_or_else(|| named.push_mut(model).clone()))
    }
}

fn open(connect: &Connect, model: &ModelConfig) -> Result<Arc<Model>> {
    let ModelConfig { name, provider, model: id, base_url, temperature, extra_body, .. } = model;
    Ok(Model::new(
        connect(model)?,
        format!("{:?}", (name, provider, id, base_url, temperature, extra_body)),
    ))
}

fn names(models: &[Arc<Model>]) -> String {
    let names: Vec<_> = models.iter().map(|model| model.info.name.as_str()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

#[async_trait]
impl Chooser for Router {
    async fn choose(&self, request: &ModelRequest) -> Result<Choice> {
        self.route(request, |rule, objection| {
            tracing::trace!(rule, objection, "a rule is passed over")
        })
        .await
    }
}

#[async_trait]
impl ModelProvider for Router {
    fn info(&self) -> ModelInfo {
        ModelInfo::new("router")
    }

    async fn generate(
        &self,
        request: ModelRequest,
        ctx: ModelContext,
    ) -> Result<ModelReply, ModelError> {
        self.choose(&request).await?.provider.generate(request, ctx).await
    }
}
