//! Handles on core's workbench, conversations and runs.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use serde::Deserialize;
use workbench_core::{self as core, Builder, Config, Decision, Image, Json, Message, Reset, json};

use crate::error::{exception, parse};
use crate::host::{Host, OPERATION, Route};
use crate::job::Job;
use crate::plugins::{Declared, Object};
use crate::process::{Owned, Process};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Settings(Box<Config>),
    /// Read here, because keys do not survive a trip to Python and back.
    Home(Option<PathBuf>),
}

fn config(what: &str, source: &[u8]) -> core::Result<Config> {
    match parse(what, source)? {
        Source::Settings(config) => Ok(*config),
        Source::Home(home) => home.map_or_else(Config::load, Config::load_from),
    }
}

#[pyclass(frozen, module = "workbench._native")]
pub struct Workbench(Owned<(core::Workbench, Option<Arc<Host>>)>);

#[pymethods]
impl Workbench {
    /// `idle` is needed if there are plugins.
    #[new]
    fn new(py: Python<'_>, source: &[u8], plugins: &[u8], idle: Option<Route>) -> PyResult<Self> {
        let (process, host) = (Process::current(py)?, idle.map(Host::new));
        let build = || {
            let mut builder = Builder::from(config("Workbench", source)?);
            let plugins: Vec<Declared> = parse("plugins", plugins)?;
            for ((plugin, declared), host) in
                plugins.into_iter().enumerate().zip(host.iter().cycle())
            {
                builder = declared.register(builder, Object { host: host.clone(), plugin });
            }
            builder.build()
        };
        let workbench = py.detach(|| process.enter(build)).map_err(|error| exception(py, error))?;
        Ok(Self(Owned::new(process, (workbench, host))))
    }

    fn conversation(&self, py: Python<'_>, id: Option<&str>) -> PyResult<Conversation> {
        let (workbench, host) = self.0.get(py)?;
        let handle =
            id.map_or_else(|| workbench.new_conversation(), |id| workbench.conversation(id));
        Ok(Conversation {
            id: handle.id().to_owned(),
            handle: Owned::new(self.0.process, (handle, host.clone())),
        })
    }

    fn call(
        &self,
        py: Python<'_>,
        operation: String,
        parameters: Vec<u8>,
        route: Option<Route>,
    ) -> PyResult<Job> {
        let workbench = self.0.get(py)?.0.clone();
        let work = async move { workbench.call(&operation, parse(&operation, &parameters)?).await };
        Ok(Job::new(self.0.process, OPERATION.scope(route, work)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Opening {
    Message(Message),
    Resume,
    Decide(String, Decision),
    Tool(String, Json),
}

#[pyclass(frozen, module = "workbench._native")]
pub struct Conversation {
    #[pyo3(get)]
    id: String,
    handle: Owned<(core::Conversation, Option<Arc<Host>>)>,
}

#[pymethods]
impl Conversation {
    fn start(
        &self,
        py: Python<'_>,
        opening: &[u8],
        options: &[u8],
        route: Option<Route>,
    ) -> PyResult<Run> {
        let (process, (handle, host)) = (self.handle.process, self.handle.get(py)?);
        let directed = host.as_ref().zip(route).map(|(host, route)| host.direct(&self.id, route));
        let run = process.enter(|| {
            let handle = handle.clone().with_options(parse("the run's options", options)?);
            Ok(Arc::new(match parse("the request", opening)? {
                Opening::Message(message) => handle.run(message),
                Opening::Resume => handle.resume(),
                Opening::Decide(call_id, decision) => handle.decide(&call_id, decision),
                Opening::Tool(name, arguments) => handle.call_tool(&name, &arguments),
            }))
        });
        let run = run.map_err(|error| exception(py, error))?;
        let (live, mut exit) = (run.clone(), process.exit.subscribe());
        process.runtime.spawn(async move {
            // Each run has such a task, which would be far larger if it held the outcome.
            let ended = async || drop(live.wait().await);
            tokio::select! {
                () = ended() => {}
                _ = exit.changed() => {
                    live.cancel();
                    ended().await;
                }
            }
            drop(directed);
        });
        Ok(Run(Owned::new(process, CancelOnDrop(run))))
    }
}

struct CancelOnDrop(Arc<core::Run>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[pyclass(frozen, module = "workbench._native")]
pub struct Run(Owned<CancelOnDrop>);

#[pymethods]
impl Run {
    /// All events that are ready, once there is one. An empty list follows the last.
    fn events(&self, py: Python<'_>) -> PyResult<Job> {
        let run = self.0.get(py)?.0.clone();
        Ok(Job::new(self.0.process, async move {
            let first = run.next().await;
            Ok(std::iter::successors(first, |_| run.try_next()).collect::<Vec<_>>())
        }))
    }

    fn outcome(&self, py: Python<'_>) -> PyResult<Job> {
        let run = self.0.get(py)?.0.clone();
        Ok(Job::new(self.0.process, async move { run.wait().await }))
    }

    fn ignore_events(&self, py: Python<'_>) -> PyResult<()> {
        self.0.get(py).map(|run| run.0.ignore_events())
    }

    fn cancel(&self, py: Python<'_>) -> PyResult<()> {
        self.0.get(py).map(|run| run.0.cancel())
    }

    fn add_message(&self, py: Python<'_>, message: &[u8]) -> PyResult<()> {
        let run = &self.0.get(py)?.0;
        parse::<Message>("the message", message)
            .and_then(|message| run.add_message(message))
            .map_err(|error| exception(py, error))
    }
}

/// Runs the conformance suite on the route's first plugin.
#[pyfunction]
pub fn check_store(py: Python<'_>, route: Route) -> PyResult<Job> {
    let store = Object { host: Host::new(route), plugin: 0 };
    Ok(Job::new(Process::current(py)?, async move { core::testing::check_store(&store).await }))
}

/// What a reset removes, as JSON.
#[pyfunction]
pub fn reset(
    py: Python<'_>,
    source: &[u8],
    data: bool,
    skills: bool,
    dry_run: bool,
) -> PyResult<String> {
    let work = if dry_run { Reset::plan } else { Reset::apply };
    let removals = py.detach(|| work(Reset { data, skills }, &config("reset", source)?));
    removals.map(|removals| json!(removals).to_string()).map_err(|error| exception(py, error))
}

/// The picture in these bytes or at this path, as JSON.
#[pyfunction]
pub fn read_image(py: Python<'_>, source: &Bound<'_, PyAny>) -> PyResult<String> {
    let image = match source.extract::<&[u8]>() {
        Ok(bytes) => py.detach(|| Image::from_bytes(bytes)),
        Err(_) => source.extract::<PathBuf>().map(|path| py.detach(|| Image::from_file(path)))?,
    };
    image.map(|image| json!(image).to_string()).map_err(|error| exception(py, error))
}
