//! The built-in model providers: three wire formats over HTTP, and providers that wrap others.

mod balance;
mod body;
mod catalog;
mod chat;
mod classify;
mod config;
mod dialect;
mod discovery;
mod embeddings;
mod endpoint;
#[cfg(feature = "runtimes")]
mod local;
mod messages;
mod profile;
mod prompted;
mod responses;
mod retry;
mod router;
mod sse;
mod stream;
mod throttle;
mod tuning;

use std::path::PathBuf;
use std::sync::Arc;

pub use config::{Capabilities, Endpoint, ModelConfig};
pub use discovery::models_at;
pub(crate) use embeddings::connect_embedder;
#[cfg(feature = "runtimes")]
pub use local::{LocalModel, LocalSetup};
pub use prompted::Prompted;
pub use retry::Retry;
pub use router::{Budget, CacheConfig, Conditions, Fallback, Need, Route, RouteRule, RouterConfig};
pub(crate) use router::{Metered, Router, RouterParts};

use self::balance::Balance;
use self::throttle::Throttle;
use crate::{Error, ModelProvider, ModelRequest, Part, Result};

pub(crate) type Open = fn(&ModelConfig, &Result<PathBuf>) -> Result<Arc<dyn ModelProvider>>;

/// The provider for any model. A `local` one keeps its downloads in `cache_dir`.
#[cfg_attr(not(feature = "runtimes"), expect(unused_variables))]
pub(crate) fn open(
    config: &ModelConfig,
    cache_dir: &Result<PathBuf>,
) -> Result<Arc<dyn ModelProvider>> {
    match config.provider_and_model() {
        #[cfg(feature = "runtimes")]
        Some(("local", _)) => {
            Ok(Arc::new(LocalModel::new(config.clone(), LocalSetup::from_env(cache_dir.clone()?))?))
        }
        #[cfg(not(feature = "runtimes"))]
        Some(("local", _)) => Err(Error::config(format!(
            "model \"{}\" needs a build with the `runtimes` feature",
            config.name
        ))),
        _ => connect(config),
    }
}

/// The provider for a model on a server, with retries. It connects on first use.
pub fn connect(config: &ModelConfig) -> Result<Arc<dyn ModelProvider>> {
    let name = &config.name;
    let (profile, model) = profile_of(config)?;
    let at = |endpoint: &Endpoint| {
        let base_url = endpoint.base_url.clone().or_else(|| config.base_url.clone());
        let api_key = endpoint.api_key.clone().or_else(|| config.api_key.clone());
        endpoint::HttpModel::new(
            &ModelConfig { base_url, api_key, ..config.clone() },
            profile,
            model,
        )
        .map_err(|error| Error::config(format!("model \"{name}\": {error}")))
    };
    let mut provider: Arc<dyn ModelProvider> = match config.endpoints.split_first() {
        None => Arc::new(at(&Endpoint::default())?),
        Some((first, others)) => {
            Arc::new(Balance::new(at(first)?, others.iter().map(at).collect::<Result<_>>()?))
        }
    };
    match (config.max_concurrent, config.requests_per_minute) {
        (None, None) => {}
        (Some(0), _) | (_, Some(0)) => {
            return Err(Error::config(format!("model \"{name}\": a limit must be at least 1")));
        }
        (concurrent, per_minute) => {
            provider = Arc::new(Throttle::new(provider, concurrent, per_minute))
        }
    }
    Ok(Arc::new(Retry::new(provider, config.retries.unwrap_or(retry::DEFAULT_RETRIES))))
}

/// A model's provider, and its id there.
fn profile_of(config: &ModelConfig) -> Result<(&'static profile::Profile, &str)> {
    let name = &config.name;
    let known = || profile::PROFILES.iter().map(|p| p.name).collect::<Vec<_>>().join(", ");
    let (provider, model) = config.provider_and_model().ok_or_else(|| {
        Error::config(format!(
            "model \"{name}\" is not defined: write it as provider:model, such as \
             ollama:qwen3.5:4b, or give it a base_url"
        ))
    })?;
    if provider == "local" {
        let problem = "is on no server: add it with `Builder::model`, or make a `LocalModel`";
        return Err(Error::config(format!("model \"{name}\" {problem}")));
    }
    let profile = profile::named(provider).ok_or_else(|| {
        Error::config(format!(
            "model \"{name}\": unknown provider \"{provider}\" (known: {})",
            known()
        ))
    })?;
    Ok((profile, model))
}

fn has_pictures(request: &ModelRequest) -> bool {
    request.history.iter().flat_map(|message| &message.parts).any(|part| match part {
        Part::ToolResult { result } => !result.images.is_empty(),
        part => matches!(part, Part::Image { .. }),
    })
}

/// The variables that providers' keys are usually in.
pub(crate) fn usual_keys() -> impl Iterator<Item = crate::Secret> {
    let names = profile::PROFILES.iter().flat_map(|profile| profile.key_variables);
    names.map(|name| format!("${{{name}}}").into())
}
