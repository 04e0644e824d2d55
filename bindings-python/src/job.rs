//! Work on the runtime whose result, as JSON, Python blocks for or has sent to its event loop.

use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};

use pyo3::prelude::*;
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use workbench_core::Result;

use crate::error::{exception, internal};
use crate::lock;
use crate::port::{Letter, Port};
use crate::process::{Owned, Process};

type Work = Pin<Box<dyn Future<Output = Result<String>> + Send>>;

#[derive(Default)]
struct Task {
    /// It starts once it is known where the result goes, so that one task does both.
    work: Mutex<Option<Work>>,
    abort: OnceLock<AbortHandle>,
    /// For a caller who blocks.
    result: OnceLock<watch::Receiver<Option<Result<String>>>>,
}

/// Gives `send` the result when it is dropped, so that work which panics has one too.
struct Sending<F: FnMut(Result<String>)> {
    send: F,
    result: Option<Result<String>>,
}

impl<F: FnMut(Result<String>)> Drop for Sending<F> {
    fn drop(&mut self) {
        let result = self.result.take();
        (self.send)(result.unwrap_or_else(|| Err(internal("it panicked or was cancelled"))));
    }
}

/// Its result can be had in one of the two ways.
#[pyclass(frozen, module = "workbench._native")]
pub struct Job(Owned<Task>);

impl Job {
    pub fn new<T: Serialize>(
        process: &'static Process,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Self {
        let work: Work = Box::pin(async { serde_json::to_string(&work.await?).map_err(internal) });
        Self(Owned::new(process, Task { work: Mutex::new(Some(work)), ..Task::default() }))
    }

    fn start(&self, task: &Task, send: impl FnMut(Result<String>) + Send + 'static) {
        let (work, mut sending) = (lock(&task.work).take(), Sending { send, result: None });
        let Some(work) = work else { return };
        let handle = self.0.process.runtime.spawn(async move {
            let sending = &mut sending;
            sending.result = Some(work.await);
        });
        task.abort.get_or_init(|| handle.abort_handle());
    }
}

#[pymethods]
impl Job {
    /// The result, or None if it takes longer.
    fn wait(&self, py: Python<'_>, seconds: f64) -> PyResult<Option<String>> {
        let task = self.0.get(py)?;
        let begin = || {
            let (sender, receiver) = watch::channel(None);
            self.start(task, move |result| drop(sender.send_replace(Some(result))));
            receiver
        };
        let mut receiver = task.result.get_or_init(begin).clone();
        let done = async move { receiver.wait_for(Option::is_some).await.ok()?.clone() };
        let result = self.0.process.wait(py, seconds, done).flatten();
        result.transpose().map_err(|error| exception(py, error))
    }

    /// Has the result posted to `port`.
    fn deliver(&self, py: Python<'_>, port: &Port, token: u64) -> PyResult<()> {
        let (task, mailbox) = (self.0.get(py)?, port.mailbox(py)?);
        *lock(&self.0.process.log.reader) = Arc::downgrade(&mailbox);
        self.start(task, move |result| mailbox.post(Letter::Done(token, result)));
        Ok(())
    }

    fn cancel(&self, py: Python<'_>) -> PyResult<()> {
        self.0.get(py).map(|task| task.abort.get().into_iter().for_each(AbortHandle::abort))
    }
}
