//! Where Rust leaves things for one event loop. A byte on a socket wakes the loop.

use std::io::Write;
#[cfg(windows)]
use std::net::TcpStream as Bell;
#[cfg(unix)]
use std::os::unix::net::UnixStream as Bell;
use std::sync::{Arc, Mutex};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use workbench_core::Result;

use crate::error::exception;
use crate::host::Call;
use crate::lock;
use crate::process::{Owned, Process};

pub enum Letter {
    /// Run a plugin's method.
    Call(Call),
    /// Nobody waits for the call with this id any more.
    Cancel(u64),
    /// The job with this token is done.
    Done(u64, Result<String>),
    /// There are log lines to fetch.
    Logged,
}

pub struct Mailbox {
    /// None once the loop is gone.
    letters: Mutex<Option<Vec<Letter>>>,
    bell: Bell,
}

impl Mailbox {
    /// Drops the letter if the loop is gone.
    pub fn post(&self, letter: Letter) {
        let mut letters = lock(&self.letters);
        let Some(waiting) = letters.as_mut() else { return };
        waiting.push(letter);
        let first = waiting.len() == 1;
        drop(letters);
        if first {
            // If the socket is full, the loop has a reason to wake already.
            let _ = (&self.bell).write(&[0]);
        }
    }
}

struct Open(Arc<Mailbox>);

impl Drop for Open {
    fn drop(&mut self) {
        lock(&self.0.letters).take();
    }
}

/// Calls to run, the ids of calls to cancel, and each finished job's token and result.
type Mail = (Vec<Call>, Vec<u64>, Vec<(u64, Py<PyAny>)>);

/// An event loop's end of a mailbox. The calls that wait there are dropped with it.
#[pyclass(frozen, module = "workbench._native")]
pub struct Port(Owned<Open>);

#[pymethods]
impl Port {
    /// Takes over `bell`, one of a pair of sockets.
    #[new]
    #[allow(unsafe_code, reason = "only Python makes a socket pair on every platform")]
    fn new(py: Python<'_>, bell: &Bound<'_, PyAny>) -> PyResult<Self> {
        let raw = bell.call_method0("detach")?.extract()?;
        // SAFETY: `detach` gave up the open socket, so nothing else owns it.
        #[cfg(unix)]
        let bell: Bell = unsafe { std::os::fd::FromRawFd::from_raw_fd(raw) };
        // SAFETY: as above.
        #[cfg(windows)]
        let bell: Bell = unsafe { std::os::windows::io::FromRawSocket::from_raw_socket(raw) };
        #[cfg(windows)]
        bell.set_nodelay(true)?;
        bell.set_nonblocking(true)?;
        let mailbox = Mailbox { letters: Mutex::new(Some(Vec::new())), bell };
        Ok(Self(Owned::new(Process::current(py)?, Open(Arc::new(mailbox)))))
    }

    fn take(&self, py: Python<'_>) -> PyResult<Mail> {
        let letters = lock(&self.0.get(py)?.0.letters).as_mut().map(std::mem::take);
        let (mut calls, mut cancelled, mut done) = Mail::default();
        for letter in letters.unwrap_or_default() {
            match letter {
                Letter::Call(call) => calls.push(call),
                Letter::Cancel(id) => cancelled.push(id),
                Letter::Done(token, Ok(json)) => done.push((token, json.into_py_any(py)?)),
                Letter::Done(token, Err(error)) => {
                    done.push((token, exception(py, error).into_value(py).into_any()));
                }
                Letter::Logged => {}
            }
        }
        Ok((calls, cancelled, done))
    }
}

impl Port {
    pub fn mailbox(&self, py: Python<'_>) -> PyResult<Arc<Mailbox>> {
        Ok(self.0.get(py)?.0.clone())
    }
}
