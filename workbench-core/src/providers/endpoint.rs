//! A model behind an HTTP API: one request, and the few repairs that a refusal can ask for.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use reqwest::Url;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Map;

use super::body::{self, Target};
use super::classify::{blames_pictures, classify};
use super::profile::{Constraint, Format, Profile};
use super::stream::{self, Decoder};
use super::{ModelConfig, catalog, chat, dialect, messages, responses};
use crate::secret::expand_variables;
use crate::sync::lock;
use crate::{
    Error, ErrorKind, Event, Json, ModelContext, ModelError, ModelInfo, ModelProvider, ModelReply,
    ModelRequest, Part, Prices, Result, Secret, http,
};

const SMALLEST_CAP: u64 = 1024;
/// How refusals name the optional fields.
const OPTIONAL_FIELDS: [&str; 3] =
    ["stream_options", "cache_control", "Encrypted content is not supported"];
const MAX_ERROR_BYTES: usize = 64 << 10;
/// Each holds a file handle and 25 kB. Without a limit, all those of a burst would stay open.
const MAX_IDLE_CONNECTIONS: usize = 256;

pub(super) struct HttpModel {
    config: ModelConfig,
    info: ModelInfo,
    target: Target,
    /// The same model without pictures, once it has refused some.
    blind: OnceLock<Target>,
    pub url: Url,
    pub timeout: Duration,
    extra_body: Map<String, Json>,
    connection: OnceLock<Connection>,
    learned: Mutex<Settings>,
    warned_of_truncation: AtomicBool,
}

struct Connection {
    client: reqwest::Client,
    secrets: Vec<String>,
}

/// The request fields that a server's refusal can correct.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub cap: Option<u64>,
    /// Chat Completions: `max_completion_tokens` rather than `max_tokens`.
    pub newer_cap_name: bool,
    /// Fields that only some servers know: usage in the stream, automatic caching, sealed reasoning.
    pub optional_fields: bool,
    /// The request's own `temperature` and `top_p`, which reasoning models refuse.
    pub sampling: bool,
    pub pictures: bool,
}

impl HttpModel {
    pub fn new(config: &ModelConfig, profile: &'static Profile, model: &str) -> Result<Self> {
        if model.is_empty() {
            return Err(Error::config("the model's id is missing after the colon"));
        }
        let url = endpoint_url(config.base_url.as_deref().unwrap_or(profile.base_url), profile)?;
        let host = url.host_str().unwrap_or_default();
        let mut profile = *profile.refined_for(host);
        let known = catalog::look_up(profile.name, model);
        let capabilities = config.capabilities.unwrap_or_default();
        profile.constraint = match (capabilities.constrained_output, profile.constraint) {
            (Some(false), _) => Constraint::Never,
            (Some(true), Constraint::Never) => Constraint::WithoutTools,
            (_, usual) => usual,
        };
        let loopback = http::is_loopback(&url);
        let free = loopback && profile.key_variables.is_empty() && !profile.base_url.is_empty();
        let info = ModelInfo {
            name: config.name.clone(),
            context_window: config.context_window.or(known.context_window),
            function_calling: capabilities.function_calling.unwrap_or(true),
            vision: capabilities.vision.unwrap_or(true),
            constrained_output: profile.constraint != Constraint::Never,
            local: config.local.unwrap_or(loopback),
            prices: config.prices.or(known.prices).or(free.then(Prices::default)),
        };
        let seconds = config.timeout.unwrap_or(if loopback { 900.0 } else { 180.0 });
        if !(0.001..=86_400.0).contains(&seconds) {
            return Err(Error::config("timeout must be a number of seconds, up to 86400"));
        }
        let mut extra_body: Map<_, _> =
            serde_json::from_str(profile.extra_body).unwrap_or_default();
        extra_body.extend(config.temperature.map(|value| ("temperature".into(), value.into())));
        match &config.extra_body {
            Some(Json::Object(fields)) => extra_body.extend(fields.clone()),
            Some(_) => return Err(Error::config("extra_body must be a map of fields")),
            None => {}
        }
        // Only Messages insists on a cap. Elsewhere the server's own is the best one.
        let unlisted = if profile.name == "anthropic" { 32_000 } else { 8192 };
        let usual_cap = known.max_output.map_or(unlisted, |most| most.min(32_000));
        let cap =
            config.max_output_tokens.or((profile.format == Format::Messages).then_some(usual_cap));
        let newer_cap_name = host == "api.openai.com";
        Ok(Self {
            target: Target {
                id: fastrand::u64(..),
                profile,
                model: model.to_owned(),
                origin: format!("{:?} {host} {model}", profile.format),
                vision: info.vision,
                head: Default::default(),
            },
            blind: OnceLock::new(),
            config: config.clone(),
            info,
            url,
            timeout: Duration::from_secs_f64(seconds),
            extra_body,
            connection: OnceLock::new(),
            learned: Mutex::new(Settings {
                cap,
                newer_cap_name,
                optional_fields: true,
                sampling: true,
                pictures: true,
            }),
            warned_of_truncation: AtomicBool::new(false),
        })
    }

    fn connection(&self) -> Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let mut pairs = Vec::new();
        let mut secrets = Vec::new();
        if let Some(key) = self.key()? {
            pairs.push(match self.target.profile.format {
                Format::Messages => ("x-api-key", key.clone()),
                _ => ("authorization", format!("Bearer {key}")),
            });
            secrets.push(key);
        }
        if self.target.profile.format == Format::Messages {
            pairs.push(("anthropic-version", "2023-06-01".into()));
        }
        if self.target.profile.closes_connections {
            pairs.push(("connection", "close".into()));
        }
        for (name, value) in &self.config.headers {
            let value = value.reveal()?;
            secrets.extend(value.rsplit(' ').next().map(str::to_owned));
            pairs.push((name, value));
        }
        secrets.extend(self.url.password().map(str::to_owned));
        secrets.extend(self.url.query_pairs().map(|(_, value)| value.into_owned()));
        // Placeholders such as "local" are no secrets, and masking them would garble messages.
        secrets.retain(|secret| secret.len() >= 8);
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in pairs {
            let invalid =
                || Error::config(format!("the {name} header has a character that HTTP forbids"));
            let mut value = HeaderValue::try_from(value).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
        // A redirect would carry the key's header to another host. A gateway that compresses a
        // stream may hold its pieces back.
        let client = http::client_for(&self.url)?
            .default_headers(headers)
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
            .no_gzip()
            .no_zstd()
            .build()
            .map_err(|error| Error::config(http::root_cause(&error)))?;
        Ok(self.connection.get_or_init(|| Connection { client, secrets }))
    }

    /// The configured key, or the provider's usual variable if the URL is the provider's own.
    fn key(&self) -> Result<Option<String>> {
        let profile = &self.target.profile;
        if self.config.api_key.is_some() || !profile.is_at(self.url.host_str().unwrap_or_default())
        {
            return self.config.api_key.as_ref().map(Secret::reveal).transpose();
        }
        let mut keys =
            profile.key_variables.iter().map(|name| Secret(format!("${{{name}}}")).reveal());
        keys.find_map(Result::ok).map(Some).ok_or_else(|| {
            Error::config(format!("no key: set {}, or api_key", profile.key_variables.join(" or ")))
        })
    }

    async fn send(
        &self,
        request: &ModelRequest,
        settings: Settings,
        ctx: &ModelContext,
    ) -> Result<ModelReply, ModelError> {
        let schema =
            request.output_schema.as_deref().filter(|_| match self.target.profile.constraint {
                Constraint::Never => false,
                Constraint::WithoutTools => request.tools.is_empty(),
                Constraint::Always => true,
            });
        let cap = request.tuning.as_ref().and_then(|tuning| tuning.max_output_tokens);
        let settings = Settings { cap: cap.into_iter().chain(settings.cap).min(), ..settings };
        let (mut tail, decoder): (_, Box<dyn Decoder>) = match self.target.profile.format {
            Format::Chat => (chat::tail(settings, schema), Box::<chat::Reader>::default()),
            Format::Responses => {
                (responses::tail(settings, schema), Box::<responses::Reader>::default())
            }
            Format::Messages => (messages::tail(settings), Box::<messages::Reader>::default()),
        };
        tail.extend(self.extra_body.clone());
        super::tuning::apply(self.target.profile.format, request, settings.sampling, &mut tail);
        tail.retain(|_, value| !value.is_null());
        let body = body::encode(
            if settings.pictures { &self.target } else { self.blind() },
            request,
            &tail,
        );
        drop(tail);
        tracing::trace!(target: crate::telemetry::CONTENT, model = self.info.name, body = %String::from_utf8_lossy(&body), "request");

        let response = self.post(&self.url, body.into()).await?;
        stream::read_reply(response, decoder, self.timeout, ctx).await
    }

    /// Sends a request, and returns the start of a reply that is no refusal.
    pub async fn post(
        &self,
        url: &Url,
        body: reqwest::Body,
    ) -> Result<reqwest::Response, ModelError> {
        // Wrapped, the body is freed once it is sent. Otherwise the client keeps a copy of the
        // request for retries of its own.
        let body = reqwest::Body::wrap(body);
        let sending = self.connection()?.client.post(url.clone()).body(body).send();
        let response = tokio::time::timeout(self.timeout, sending).await;
        let response = response.map_err(|_| stream::stalled(self.timeout))?.map_err(|error| {
            let cause = http::root_cause(&error);
            match error.is_connect() {
                true => ModelError::new(ErrorKind::Unreachable, format!("cannot connect: {cause}")),
                false => stream::cut(&cause),
            }
        })?;
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        Ok(response)
    }

    fn blind(&self) -> &Target {
        self.blind.get_or_init(|| Target {
            id: fastrand::u64(..),
            vision: false,
            ..self.target.clone()
        })
    }

    /// Notes in a conversation's history that its pictures were refused, and says if they ever were.
    fn pictures_refused(&self, request: &ModelRequest, now: bool) -> bool {
        request.history.memoized(!self.target.id, |refused: &mut bool, _| {
            *refused |= now;
            *refused
        })
    }

    /// Settings with which the refused request may succeed. Those that hold for every request
    /// are kept.
    fn repair(
        &self,
        request: &ModelRequest,
        sent: Settings,
        swapped: bool,
        error: &ModelError,
    ) -> Option<Settings> {
        let says = |words: &str| error.message.contains(words);
        let name = if sent.newer_cap_name { "max_completion_tokens" } else { "max_tokens" };
        let tuning = request.tuning.as_deref().cloned().unwrap_or_default();
        let sampled = sent.sampling && tuning.temperature.or(tuning.top_p).is_some();
        let repaired = match (error.kind, sent.cap) {
            (ErrorKind::Model | ErrorKind::ContextOverflow, Some(cap))
                if cap > SMALLEST_CAP && says(&cap.to_string()) && !says("extra_forbidden") =>
            {
                Settings { cap: Some((cap / 4).max(SMALLEST_CAP)), ..sent }
            }
            (ErrorKind::Model, cap)
                if self.target.profile.format == Format::Chat
                    && cap.or(tuning.max_output_tokens).is_some()
                    && !swapped
                    && says(name) =>
            {
                Settings { newer_cap_name: !sent.newer_cap_name, ..sent }
            }
            (ErrorKind::Model, _)
                if sent.optional_fields && OPTIONAL_FIELDS.into_iter().any(says) =>
            {
                Settings { optional_fields: false, ..sent }
            }
            (ErrorKind::Model, _) if sampled && (says("temperature") || says("top_p")) => {
                return Some(Settings { sampling: false, ..sent });
            }
            _ if sent.pictures && self.target.vision && blames_pictures(error) => {
                return super::has_pictures(request)
                    .then_some(Settings { pictures: false, ..sent });
            }
            _ => return None,
        };
        if error.kind == ErrorKind::Model {
            *lock(&self.learned) = Settings { sampling: true, pictures: true, ..repaired };
        }
        Some(repaired)
    }

    /// One line: which model, where, the cause without any key, and what to check.
    pub fn explain(&self, mut error: ModelError) -> ModelError {
        for secret in self.connection.get().iter().flat_map(|connection| &connection.secrets) {
            error.message = error.message.replace(secret, "***");
        }
        let advice = match error.kind {
            ErrorKind::Auth => " (check the API key)",
            ErrorKind::ModelNotFound => " (check the model's name and base_url)",
            ErrorKind::Unreachable => " (check base_url, and that the server is running)",
            _ => "",
        };
        let proxy = http::proxy_for(&self.url).map(|proxy| format!(" through the proxy {proxy}"));
        let (name, place) = (&self.info.name, self.url.origin().ascii_serialization());
        let proxy = proxy.unwrap_or_default();
        error.message = format!("model \"{name}\" at {place}{proxy}: {}{advice}", error.message);
        error
    }

    /// Self-hosted servers may cut a long prompt to their window without a word.
    fn warn_of_truncation(&self, request: &ModelRequest, reply: &ModelReply, ctx: &ModelContext) {
        let sent = request.history.estimated_tokens();
        if let Some(read) = reply.usage.map(|usage| usage.input_tokens)
            && self.target.profile.key_variables.is_empty()
            && sent > 4096
            && read < sent / 2
            && !self.warned_of_truncation.swap(true, Relaxed)
        {
            let text = format!(
                "model \"{}\" read {read} tokens of about {sent}, so its server may be cutting the \
                 conversation. Raise its context window (Ollama: OLLAMA_CONTEXT_LENGTH).",
                self.info.name
            );
            ctx.emit(Event::Warning { text });
        }
    }
}

#[async_trait]
impl ModelProvider for HttpModel {
    fn info(&self) -> ModelInfo {
        self.info.clone()
    }

    async fn generate(
        &self,
        request: ModelRequest,
        ctx: ModelContext,
    ) -> Result<ModelReply, ModelError> {
        let mut first = *lock(&self.learned);
        first.pictures = self.blind.get().is_none() || !self.pictures_refused(&request, false);
        let mut settings = first;
        let mut reply = loop {
            match self.send(&request, settings, &ctx).await {
                Ok(reply) => break reply,
                Err(error) => {
                    let swapped = settings.newer_cap_name != first.newer_cap_name;
                    settings = self
                        .repair(&request, settings, swapped, &error)
                        .ok_or_else(|| self.explain(error.clone()))?;
                    ctx.emit(Event::Discard { reason: self.explain(error).message });
                }
            }
        };
        if first.pictures && !settings.pictures {
            self.pictures_refused(&request, true);
            let name = &self.info.name;
            let text = format!(
                "model \"{name}\" refused this conversation's pictures, and goes on without them"
            );
            ctx.emit(Event::Warning { text });
        }
        for part in &mut reply.parts {
            if let Part::ToolCall { call } = part {
                dialect::restore(
                    call,
                    &request.tools,
                    self.target.profile.format == Format::Messages,
                );
            }
        }
        reply.origin = Some(self.target.origin.clone());
        self.warn_of_truncation(&request, &reply, &ctx);
        Ok(reply)
    }
}

/// The URL to post to. The base may end in a slash or in the endpoint itself, or lack `/v1`.
fn endpoint_url(base: &str, profile: &Profile) -> Result<Url> {
    if base.is_empty() {
        return Err(Error::config(format!("type {} needs a base_url", profile.name)));
    }
    let url = Url::parse(expand_variables(base)?.trim()).ok();
    let mut url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::config("base_url must be a URL that begins with http:// or https://")
    })?;
    let endpoint = match profile.format {
        Format::Chat => "/chat/completions",
        Format::Responses => "/responses",
        Format::Messages => "/messages",
    };
    let path = url.path().trim_end_matches('/').trim_end_matches(endpoint);
    // Anthropic's own clients add `/v1`, so services publish their base without it.
    let lacks_version =
        path.is_empty() || profile.format == Format::Messages && !path.ends_with("/v1");
    url.set_path(&format!("{path}{}{endpoint}", if lacks_version { "/v1" } else { "" }));
    Ok(url)
}

async fn refusal(mut response: reqwest::Response) -> ModelError {
    let retry_after = retry_after(response.headers());
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    };
    // The status alone is enough to go on, if the body never comes.
    let _ = tokio::time::timeout(Duration::from_secs(10), read).await;
    ModelError { retry_after, ..classify(Some(response.status().as_u16()), &body) }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| text(name)?.trim().parse::<f64>().ok();
    match number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => httpdate::parse_http_date(text("retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok(),
    }
}
