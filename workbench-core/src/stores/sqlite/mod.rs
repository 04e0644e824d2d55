//! The durable store: one SQLite file, which several processes may share.

mod lease;
mod tables;
mod volume;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::JoinHandle;

use async_trait::async_trait;
use rusqlite::{Connection, ErrorCode};
use tokio::sync::oneshot;

use self::tables::Append;
use crate::{Lease, LogInfo, Page, Record, Store, StoreError};

/// Keeps logs in a SQLite file. An append is on the disk when it returns.
///
/// Leases are locked files in a folder beside it, so they end with their process. A network
/// drive must have working file locks.
pub struct SqliteStore {
    path: PathBuf,
    leases: PathBuf,
    jobs: mpsc::Sender<Job>,
    worker: Option<JoinHandle<()>>,
}

type Answer<T> = oneshot::Sender<Result<T, StoreError>>;

enum Job {
    Append(Append, Answer<()>),
    Other(Box<dyn FnOnce(&mut Connection) + Send>),
    Close,
}

impl SqliteStore {
    /// Opens the file, or creates it so that only this user can read it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let given = path.as_ref();
        let io = |error| StoreError::other(format!("{}: {error}", given.display()));
        create_private(given).map_err(io)?;
        // Every name for the file must lead to the same leases.
        let path = dunce::canonicalize(given).map_err(io)?;
        let leases = path.with_added_extension("leases");
        std::fs::create_dir_all(&leases).map_err(io)?;
        let connection = tables::open(&path)?;
        let (jobs, queue) = mpsc::channel();
        let (thread, file) =
            (std::thread::Builder::new().name("workbench-sqlite".into()), path.clone());
        let worker = thread.spawn(move || work(connection, &queue, &file)).map_err(io)?;
        Ok(Self { path, leases, jobs, worker: Some(worker) })
    }

    async fn submit<T>(&self, job: impl FnOnce(Answer<T>) -> Job) -> Result<T, StoreError> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(job(answer));
        answered.await.unwrap_or_else(|_| Err(StoreError::other("the SQLite thread has ended")))
    }

    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let path = self.path.clone();
        self.submit(|answer| {
            Job::Other(Box::new(move |connection| {
                let _ = answer.send(query(connection).map_err(|error| failure(&path, &error)));
            }))
        })
        .await
    }
}

/// Serves jobs in order. Appends that wait together share one transaction, and so one sync.
fn work(mut connection: Connection, queue: &mpsc::Receiver<Job>, path: &Path) {
    while let Ok(first) = queue.recv() {
        let (mut appends, mut answers) = (Vec::new(), Vec::new());
        let mut job = Some(first);
        while let Some(Job::Append(append, answer)) =
            job.take_if(|job| matches!(job, Job::Append(..)))
        {
            appends.push(append);
            answers.push(answer);
            job = queue.try_recv().ok();
        }
        if !appends.is_empty() {
            let stored = tables::append(&mut connection, &appends);
            for (at, answer) in answers.into_iter().enumerate() {
                let _ = answer.send(match &stored {
                    Ok(stored) if stored[at] => Ok(()),
                    Ok(_) => Err(StoreError::Conflict),
                    Err(error) => Err(failure(path, error)),
                });
            }
        }
        match job {
            Some(Job::Other(query)) => query(&mut connection),
            Some(Job::Close) => return,
            _ => {}
        }
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn lock(&self, log: String) -> Result<Lease, StoreError> {
        lease::take(&self.leases, &log).await
    }

    async fn append(
        &self,
        log: String,
        expected_len: u64,
        records: Vec<Record>,
        summary: Record,
    ) -> Result<(), StoreError> {
        self.submit(|answer| Job::Append(Append { log, expected_len, records, summary }, answer))
            .await
    }

    async fn read(&self, log: String, from: u64, limit: u32) -> Result<Vec<Record>, StoreError> {
        let name = log.clone();
        let records =
            self.query(move |connection| tables::read(connection, &log, from, limit)).await?;
        records.ok_or_else(|| damaged(&self.path, &format!("records of {name} are missing")))
    }

    async fn list(&self, prefix: String, page: Page) -> Result<Vec<LogInfo>, StoreError> {
        self.query(move |connection| tables::list(connection, &prefix, page)).await
    }

    async fn delete(&self, log: String) -> Result<(), StoreError> {
        self.query(move |connection| tables::delete(connection, &log)).await
    }
}

impl Drop for SqliteStore {
    fn drop(&mut self) {
        // Once the connection has closed, the one file holds everything.
        let _ = self.jobs.send(Job::Close);
        let _ = self.worker.take().map(JoinHandle::join);
    }
}

fn create_private(path: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing a file that exists would drop the locks that SQLite holds on it in this process.
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn failure(path: &Path, error: &rusqlite::Error) -> StoreError {
    let unreadable =
        matches!(error, rusqlite::Error::Utf8Error(..) | rusqlite::Error::InvalidColumnType(..));
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            damaged(path, &error.to_string())
        }
        _ if unreadable => damaged(path, &error.to_string()),
        Some(ErrorCode::DiskFull) => StoreError::other(format!(
            "{}: the disk is full; free some space and resume",
            path.display()
        )),
        _ => StoreError::other(format!("{}: {error}", path.display())),
    }
}

fn damaged(path: &Path, cause: &str) -> StoreError {
    let path = path.display();
    StoreError::Damaged(format!(
        "{path} is damaged ({cause}); restore it from a backup, or move it away"
    ))
}
