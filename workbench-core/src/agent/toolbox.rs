//! A workbench's tools, those that one run is offered, and the checks on a call's arguments.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;

use super::state::OpenCall;
use crate::excerpt::one_line;
use crate::history::text_tokens;
use crate::schema::Schema;
use crate::search::{Index, Query};
use crate::sync::lock;
use crate::{
    Error, Json, Result, Tool, ToolCall, ToolContext, ToolError, ToolErrorKind, ToolOutput,
    ToolSource, ToolSpec, json,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const NAMES_SHOWN: usize = 40;
/// What may be listed beside the built-in tools. Tools past that are found by search.
const LISTED_TOKENS: u64 = 4000;
const LISTED_TOOLS: usize = 40;
const FOUND: usize = 5;
const CALL_TOOL: &str = "call_tool";

type Tools = Arc<[Arc<dyn Tool>]>;

pub(crate) struct Toolbox {
    /// The built-in tools, then the host's.
    fixed: Vec<Arc<Registered>>,
    sources: Mutex<Arc<[Arc<dyn ToolSource>]>>,
    /// The last offer of every tool, and what the sources had given for it.
    latest: Mutex<Arc<Offer>>,
}

pub(super) struct Registered {
    pub tool: Arc<dyn Tool>,
    pub spec: ToolSpec,
    pub timeout: Duration,
    /// It belongs to the loop itself, and touches nothing outside the conversation.
    pub is_own: bool,
    origin: Origin,
    tokens: u64,
    /// Compiled on first use: most runs call few of their tools.
    schema: OnceLock<Result<Schema, String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Builtin,
    Host,
    Source,
}

/// The tools that a run may call. It is given the specs of some, and can search for the rest.
#[derive(Default)]
pub(super) struct Offer {
    tools: Vec<Arc<Registered>>,
    pub listed: Arc<[ToolSpec]>,
    /// An estimate for `listed`.
    pub tokens: u64,
    given: Vec<Tools>,
}

impl Toolbox {
    /// A host's tool takes the place of a built-in one of the same name.
    pub fn new(
        builtin: Vec<Arc<dyn Tool>>,
        host: Vec<Arc<dyn Tool>>,
        sources: Vec<Arc<dyn ToolSource>>,
    ) -> Result<Self> {
        let mut fixed: Vec<Arc<Registered>> = Vec::new();
        let with = |origin| move |tool| (tool, origin);
        for (tool, origin) in builtin
            .into_iter()
            .map(with(Origin::Builtin))
            .chain(host.into_iter().map(with(Origin::Host)))
        {
            let tool = Registered::new(tool, origin)?;
            fixed.retain(|known| known.spec.name != tool.spec.name || known.origin == origin);
            if fixed.iter().any(|known| known.spec.name == tool.spec.name) {
                return Err(Error::config(format!("two tools are named \"{}\"", tool.spec.name)));
            }
            fixed.push(tool);
        }
        let latest = Mutex::new(Offer::new(fixed.clone(), Vec::new()));
        Ok(Self { latest, fixed, sources: Mutex::new(sources.into()) })
    }

    /// Adds a source, unless it is there. Runs under way get its tools.
    #[cfg(feature = "mcp")]
    pub fn add_source(&self, source: Arc<dyn ToolSource>) {
        let mut sources = lock(&self.sources);
        if !sources.iter().any(|known| Arc::ptr_eq(known, &source)) {
            *sources = sources.iter().cloned().chain([source]).collect();
        }
    }

    fn sources(&self) -> Arc<[Arc<dyn ToolSource>]> {
        lock(&self.sources).clone()
    }

    /// Every tool, listed or not.
    pub async fn specs(&self, ctx: &ToolContext) -> Vec<ToolSpec> {
        let offer = self.all(ctx).await;
        offer.tools.iter().map(|tool| tool.spec.clone()).collect()
    }

    /// The built-in tools and the host's, but for those that only make sense inside the loop.
    #[cfg(feature = "mcp")]
    pub fn standalone(&self) -> impl Iterator<Item = &ToolSpec> {
        self.fixed.iter().filter(|tool| !tool.is_own).map(|tool| &tool.spec)
    }

    /// The specs that a request carries, and their estimated tokens.
    pub async fn listed(&self, ctx: &ToolContext) -> (Arc<[ToolSpec]>, u64) {
        let offer = self.all(ctx).await;
        (offer.listed.clone(), offer.tokens)
    }

    /// Takes the sources' keys out of a result.
    pub(super) fn mask(&self, result: &mut String) {
        self.sources().iter().for_each(|source| source.mask(result));
    }

    pub(super) fn has_sources(&self) -> bool {
        !self.sources().is_empty()
    }

    pub(super) async fn all(&self, ctx: &ToolContext) -> Arc<Offer> {
        let mut given = Vec::new();
        for source in self.sources().iter() {
            given.push(source.tools(ctx).await);
        }
        let mut latest = lock(&self.latest);
        if !latest.is_from(&given) {
            let mut tools = self.fixed.clone();
            // On a name that is taken, the earlier tool wins.
            for tool in given.iter().flat_map(|tools| tools.iter()) {
                match Registered::new(tool.clone(), Origin::Source) {
                    Ok(tool) if tools.iter().all(|known| known.spec.name != tool.spec.name) => {
                        tools.push(tool)
                    }
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "a tool is left out"),
                }
            }
            *latest = Offer::new(tools, given);
        }
        latest.clone()
    }
}

impl Registered {
    fn new(tool: Arc<dyn Tool>, origin: Origin) -> Result<Arc<Self>> {
        let spec = tool.spec();
        let wrong = |problem: &str| Error::config(format!("tool \"{}\": {problem}", spec.name));
        if spec.name.trim().is_empty() {
            return Err(wrong("it needs a name"));
        }
        if !spec.input_schema.is_object()
            || spec.input_schema["type"].as_str().is_some_and(|kind| kind != "object")
        {
            return Err(wrong("its arguments must be an object with named fields"));
        }
        let timeout = spec.timeout_seconds.map_or(Ok(DEFAULT_TIMEOUT), Duration::try_from_secs_f64);
        let timeout = timeout.map_err(|_| wrong("its timeout must be a number of seconds"))?;
        let tokens =
            12 + text_tokens(&spec.description) + spec.input_schema.to_string().len() as u64 / 4;
        let is_own = origin == Origin::Builtin && super::own_tools::is_own(&spec.name);
        Ok(Arc::new(Self { tool, spec, timeout, is_own, origin, tokens, schema: OnceLock::new() }))
    }
}

impl Offer {
    fn new(mut tools: Vec<Arc<Registered>>, given: Vec<Tools>) -> Arc<Self> {
        let fits = |tools: &mut dyn Iterator<Item = &Arc<Registered>>| {
            let extra: Vec<_> = tools.filter(|tool| tool.origin != Origin::Builtin).collect();
            extra.len() <= LISTED_TOOLS
                && extra.iter().map(|tool| tool.tokens).sum::<u64>() <= LISTED_TOKENS
        };
        // Tools from sources are listed all or not at all, so that the list changes seldom.
        let fixed = tools.iter().filter(|tool| tool.origin != Origin::Source).count();
        let mut listed = match fits(&mut tools.iter()) {
            true => tools.len(),
            false => (1..=fixed).take_while(|end| fits(&mut tools[..*end].iter())).count(),
        };
        let mut specs: Vec<_> = tools[..listed].iter().map(|tool| tool.spec.clone()).collect();
        if listed < tools.len() {
            let finder = FindTools { tools: tools[listed..].to_vec(), index: OnceLock::new() };
            if let Ok(finder) = Registered::new(Arc::new(finder), Origin::Builtin) {
                specs.extend([finder.spec.clone(), call_tool_spec()]);
                tools.insert(listed, finder);
                listed += 1;
            }
        }
        let tokens = tools[..listed].iter().map(|tool| tool.tokens).sum();
        Arc::new(Self { tools, listed: specs.into(), tokens, given })
    }

    pub fn is_from(&self, given: &[Tools]) -> bool {
        self.given.len() == given.len()
            && self.given.iter().zip(given).all(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// The same offer without the tools that `keep` turns down.
    pub fn narrowed(&self, keep: impl Fn(&Registered) -> bool) -> Arc<Self> {
        let kept = self.tools.iter().filter(|tool| tool.spec.name != FIND_TOOLS && keep(tool));
        Self::new(kept.cloned().collect(), Vec::new())
    }

    pub fn offers(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.spec.name == name)
    }

    /// The tool that a call is really to, and arguments that match its schema.
    pub fn check(&self, open: &OpenCall) -> Result<(Arc<Registered>, ToolCall, Json), ToolError> {
        let mut call = open.call.clone();
        let wrapped = call.name == CALL_TOOL && !self.offers(CALL_TOOL);
        if wrapped {
            let mut outer = parse(&call.arguments, open.cut_short)?;
            call.name = outer["name"].as_str().unwrap_or_default().to_owned();
            call.arguments = match outer["arguments"].take() {
                Json::String(text) => text,
                inner => inner.to_string(),
            };
        }
        let tool = self.tools.iter().find(|tool| tool.spec.name == call.name);
        let tool = tool.ok_or_else(|| {
            ToolError::new(ToolErrorKind::UnknownTool, self.no_such_tool(&call.name))
        })?;
        let mut args = parse(&call.arguments, open.cut_short && !wrapped)?;
        let schema = tool.schema.get_or_init(|| Schema::new(&tool.spec.input_schema)).as_ref();
        let schema = schema.map_err(|error| {
            ToolError::failed(format!("The tool's schema is not valid: {error}"))
        })?;
        if let Err(problem) = schema.check(&args) {
            // Models write null for an argument that they mean to leave out.
            args.as_object_mut().into_iter().for_each(|args| args.retain(|_, it| !it.is_null()));
            schema.check(&args).map_err(|_| invalid(format!("Invalid arguments: {problem}")))?;
        }
        Ok((tool.clone(), call, args))
    }

    pub fn no_such_tool(&self, name: &str) -> String {
        let names: Vec<_> =
            self.listed.iter().take(NAMES_SHOWN).map(|spec| spec.name.as_str()).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("There is no tool \"{name}\". Available: {names}.")
    }
}

fn parse(arguments: &str, cut_short: bool) -> Result<Json, ToolError> {
    let args = match arguments.trim() {
        "" | "null" if !cut_short => json!({}),
        text => serde_json::from_str(text).map_err(|error| match error.is_eof() {
            true => invalid(include_str!("prompts/cut_arguments.md").trim_end().into()),
            false => invalid(format!("Not run: the arguments are not valid JSON ({error}).")),
        })?,
    };
    Some(args)
        .filter(Json::is_object)
        .ok_or_else(|| invalid("Not run: the arguments must be a JSON object.".into()))
}

fn invalid(problem: String) -> ToolError {
    ToolError::new(ToolErrorKind::InvalidArguments, problem)
}

fn call_tool_spec() -> ToolSpec {
    let properties = json!({"name": {"type": "string"}, "arguments": {"type": "object"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["name"]});
    ToolSpec::new(CALL_TOOL, "Call a tool that find_tools found.", schema)
}

pub(super) const FIND_TOOLS: &str = "find_tools";

struct FindTools {
    tools: Vec<Arc<Registered>>,
    index: OnceLock<Index>,
}

#[async_trait]
impl Tool for FindTools {
    fn spec(&self) -> ToolSpec {
        let mut groups: Vec<_> =
            self.tools.iter().filter_map(|tool| tool.spec.name.split("__").next()).collect();
        groups.dedup();
        let about =
            format!("Search for more tools. There are: {}", one_line(&groups.join(", "), 600));
        let schema = json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]});
        ToolSpec { read_only: true, ..ToolSpec::new(FIND_TOOLS, about, schema) }
    }

    async fn call(&self, args: Json, _: ToolContext) -> Result<ToolOutput, ToolError> {
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            for ToolSpec { name, description, .. } in self.tools.iter().map(|tool| &tool.spec) {
                index.insert(name, name, description);
            }
            index
        });
        let hits = index.search(&Query::new(args["query"].as_str().unwrap_or_default(), FOUND));
        let specs =
            hits.iter().filter_map(|hit| self.tools.iter().find(|tool| tool.spec.name == hit.key));
        let found: Vec<_> = specs
            .map(|tool| &tool.spec)
            .map(|spec| json!({"name": spec.name, "description": spec.description, "parameters": spec.input_schema}).to_string())
            .collect();
        Ok(if found.is_empty() {
            "No tool matches. Try other words, in English.".into()
        } else {
            found.join("\n").into()
        })
    }
}
