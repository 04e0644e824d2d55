//! Calls from Rust to Python's plugins. Each goes to the event loop of the run that it serves.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyString;
use tokio::sync::oneshot;
use workbench_core::{
    Error, ErrorKind, Json, ModelContext, ModelError, ModelRequest, Question, ToolContext, json,
};

use crate::error::{Raised, exception};
use crate::lock;
use crate::port::{Letter, Mailbox, Port};

tokio::task_local! {
    /// The route of the operation that this task performs.
    pub static OPERATION: Option<Route>;
}

/// Where calls go, and the Python object that knows the plugins and the caller's context.
#[derive(Clone)]
pub struct Route {
    mailbox: Arc<Mailbox>,
    scope: Arc<Py<PyAny>>,
}

impl<'a, 'py> FromPyObject<'a, 'py> for Route {
    type Error = PyErr;

    fn extract(pair: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let (port, scope): (Bound<'py, Port>, Py<PyAny>) = pair.extract()?;
        Ok(Self { mailbox: port.get().mailbox(pair.py())?, scope: Arc::new(scope) })
    }
}

/// The Python side of one workbench.
pub struct Host {
    /// By conversation, then by age.
    runs: Mutex<BTreeMap<(String, u64), Route>>,
    /// For calls that serve no run, and those whose loop is gone.
    idle: Route,
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

impl Host {
    pub fn new(idle: Route) -> Arc<Self> {
        Arc::new(Self { runs: Mutex::default(), idle })
    }

    /// Sends a conversation's calls along `route` until the guard is dropped.
    pub fn direct(self: &Arc<Self>, conversation: &str, route: Route) -> Directed {
        let key = (conversation.to_owned(), next_id());
        lock(&self.runs).insert(key.clone(), route);
        Directed(self.clone(), key)
    }

    /// A call for no known conversation, such as a delegate's, goes with the newest run.
    pub fn route(&self, conversation: &str) -> Route {
        if let Ok(Some(route)) = OPERATION.try_with(Clone::clone) {
            return route;
        }
        let runs = lock(&self.runs);
        let own = runs.range((conversation.to_owned(), 0)..(conversation.to_owned(), u64::MAX));
        let run = own.last().or_else(|| runs.iter().max_by_key(|((_, age), _)| age));
        run.map_or(&self.idle, |(_, route)| route).clone()
    }

    /// Has Python run a method. Dropping the future cancels it there. If the route's loop ends
    /// before the method has begun, it runs on the idle one.
    pub async fn call(&self, route: Route, request: Request) -> Reply {
        let shared = Arc::new(Shared { request, begun: false.into(), cancelled: false.into() });
        for mailbox in [&route.mailbox, &self.idle.mailbox] {
            let ((reply, replied), id) = (oneshot::channel(), next_id());
            let mut waiting = Waiting { id, shared: &shared, at: Some(mailbox) };
            let (scope, reply) = (Arc::downgrade(&route.scope), Mutex::new(Some(reply)));
            mailbox.post(Letter::Call(Call { id, scope, shared: shared.clone(), reply }));
            let reply = replied.await;
            waiting.at = None;
            match reply {
                Ok(reply) => return reply,
                Err(_) if shared.begun.load(Relaxed) => break,
                Err(_) => {}
            }
        }
        Err(ModelError::new(ErrorKind::Model, "its event loop ended before it returned"))
    }
}

/// What a call and the task that waits for it both hold.
struct Shared {
    request: Request,
    begun: AtomicBool,
    cancelled: AtomicBool,
}

pub struct Directed(Arc<Host>, (String, u64));

impl Drop for Directed {
    fn drop(&mut self) {
        // Bound, so that Python's objects are released after the lock is.
        let _route = lock(&self.0.runs).remove(&self.1);
    }
}

struct Waiting<'a> {
    id: u64,
    shared: &'a Shared,
    at: Option<&'a Mailbox>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let Some(mailbox) = self.at {
            self.shared.cancelled.store(true, Relaxed);
            mailbox.post(Letter::Cancel(self.id));
        }
    }
}

/// What a method returned. A `ModelError` has room for all that any slot's error holds.
pub type Reply = Result<Vec<u8>, ModelError>;

pub struct Request {
    pub plugin: usize,
    pub method: &'static str,
    pub arguments: String,
    pub context: Context,
}

pub enum Context {
    None,
    Tool(ToolContext),
    /// The context goes with the answer: its run may keep the exception, which refers to this call.
    Model(Box<ModelRequest>, Mutex<ModelContext>),
}

/// One call of a plugin's method. Any thread may answer it.
#[pyclass(frozen, module = "workbench._native")]
pub struct Call {
    #[pyo3(get)]
    id: u64,
    /// Weak, because Python's collector cannot see a cycle through a plugin that keeps its call.
    scope: Weak<Py<PyAny>>,
    shared: Arc<Shared>,
    reply: Mutex<Option<oneshot::Sender<Reply>>>,
}

#[pymethods]
impl Call {
    /// Its scope, the plugin's number, and the method's name.
    fn target(&self, py: Python<'_>) -> (Option<Py<PyAny>>, usize, &str) {
        let scope = self.scope.upgrade().map(|scope| scope.clone_ref(py));
        (scope, self.shared.request.plugin, self.shared.request.method)
    }

    /// Gives the arguments, as a JSON array. From here on the call is never made again.
    fn begin(&self) -> &str {
        self.shared.begun.store(true, Relaxed);
        &self.shared.request.arguments
    }

    fn cancelled(&self) -> bool {
        self.shared.cancelled.load(Relaxed)
    }

    /// One field of the call's context, as JSON. So nothing is copied that Python does not read.
    fn detail(&self, name: &str) -> String {
        let detail = match (&self.shared.request.context, name) {
            (Context::Tool(ctx), "conversation") => json!(ctx.conversation()),
            (Context::Tool(ctx), "call_id") => json!(ctx.call_id()),
            (Context::Tool(ctx), "permission") => json!(ctx.permission()),
            (Context::Tool(ctx), "workspace") => {
                json!(ctx.workspace().map(|path| path.to_string_lossy()))
            }
            (Context::Model(request, _), "conversation") => json!(request.routing.conversation),
            (Context::Model(request, _), "text") => json!(request.routing.text),
            (Context::Model(request, _), "skills") => json!(request.routing.skills),
            (Context::Model(request, _), "local_only") => json!(request.routing.local_only),
            (Context::Model(request, _), "tokens") => json!(request.tokens),
            (Context::Model(request, _), "system") => json!(*request.system),
            (Context::Model(request, _), "tools") => json!(*request.tools),
            (Context::Model(request, _), "output_schema") => {
                json!(request.output_schema.as_deref())
            }
            (Context::Model(request, _), "messages") => {
                request.history.iter().map(|message| json!(**message)).collect()
            }
            _ => Json::Null,
        };
        detail.to_string()
    }

    /// Shows a model's text or reasoning, or a tool's progress.
    #[pyo3(signature = (text, reasoning = false))]
    fn show(&self, text: &str, reasoning: bool) {
        match &self.shared.request.context {
            _ if self.cancelled() => {}
            Context::Model(_, ctx) if reasoning => lock(ctx).reasoning(text),
            Context::Model(_, ctx) => lock(ctx).text(text),
            Context::Tool(ctx) => ctx.progress(text),
            Context::None => {}
        }
    }

    /// A person's answer to a tool's question. Until there is one, it raises.
    fn ask(&self, py: Python<'_>, text: String, options: Vec<String>) -> PyResult<String> {
        let answer = match &self.shared.request.context {
            Context::Tool(ctx) => ctx.ask(Question { text, options }).map_err(|it| it.message),
            _ => Err("only a tool can ask".into()),
        };
        answer.map_err(|message| exception(py, Error::new(ErrorKind::Tool, message)))
    }

    fn succeed(&self, reply: &[u8]) {
        self.answer(Ok(reply.to_vec()));
    }

    fn fail(
        &self,
        exception: Py<PyAny>,
        message: &Bound<'_, PyString>,
        kind: Option<&str>,
        retry_after: Option<f64>,
    ) {
        let message = message.to_string_lossy().into_owned();
        self.answer(Err(ModelError {
            kind: serde_json::from_value(json!(kind)).unwrap_or(ErrorKind::Model),
            retry_after: retry_after.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            ..ModelError::other(Raised { message, exception })
        }));
    }
}

impl Call {
    fn answer(&self, reply: Reply) {
        if let Context::Model(_, ctx) = &self.shared.request.context {
            *lock(ctx) = ModelContext::default();
        }
        let sender = lock(&self.reply).take();
        sender.map(|sender| sender.send(reply));
    }
}
