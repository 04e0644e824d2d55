//! Leases as locked files, which the system unlocks when their process ends.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use crate::{Lease, StoreError};

const PATIENCE: Duration = Duration::from_millis(250);

struct Locked {
    path: PathBuf,
    file: Handle,
}

/// A process that is killed while it starts a child leaves its locks with that child, until the
/// child has shed what it inherited. That is waited out.
pub(super) async fn take(folder: &Path, log: &str) -> Result<Lease, StoreError> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match try_take(folder, log) {
            Err(StoreError::Busy) if Instant::now() < deadline => sleep(PATIENCE / 25).await,
            taken => return taken,
        }
    }
}

fn try_take(folder: &Path, log: &str) -> Result<Lease, StoreError> {
    let path = folder.join(&format!("{:x}", Sha256::digest(log))[..32]);
    let io = |error| StoreError::other(format!("{}: {error}", path.display()));
    loop {
        let file = File::options().append(true).read(true).create(true).open(&path).map_err(io)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::Busy),
            Err(TryLockError::Error(error)) => return Err(io(error)),
        }
        // The last holder may have removed the file between our opening and our locking it.
        let file = Handle::from_file(file).map_err(io)?;
        match Handle::from_path(&path) {
            Ok(current) if current == file => return Ok(Lease::new(Locked { path, file })),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(io(error)),
            _ => {}
        }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        // Closing is not enough while a forked child shares the descriptor.
        let _ = self.file.as_file().unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_lock_that_lingers_for_a_moment_is_waited_out_and_one_that_stays_is_busy() {
        let folder = tempfile::tempdir().unwrap();
        let lingering = take(folder.path(), "log").await.unwrap();
        assert!(matches!(take(folder.path(), "log").await, Err(StoreError::Busy)));
        let shed = async {
            sleep(PATIENCE / 2).await;
            drop(lingering);
        };
        assert!(tokio::join!(take(folder.path(), "log"), shed).0.is_ok());
    }
}
