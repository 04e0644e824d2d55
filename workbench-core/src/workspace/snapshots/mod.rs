//! Snapshots: what lets any change to a workspace be undone, whichever tool or command made it.
//!
//! A changing call takes the workspace's [`Turn`]. Its files are scanned before and after, and the
//! difference goes into the log. Contents are kept by hash, outside the workspace.

mod flush;
mod objects;
mod platform;
mod restore;
mod tree;
mod turn;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use self::objects::Hash;
pub(crate) use self::restore::Restored;
pub(crate) use self::tree::Excluded;
pub(crate) use self::turn::{Owned, Turn};

pub(crate) struct Snapshots {
    /// Without a home folder, snapshots last as long as the workbench does.
    folder: Option<PathBuf>,
    temporary: Mutex<Option<tempfile::TempDir>>,
    excluded: Excluded,
}

impl Snapshots {
    pub fn new(folder: Option<PathBuf>, excluded: Excluded) -> Self {
        Self { folder, temporary: Mutex::default(), excluded }
    }

    /// Waits until no other call, in any process, is changing the workspace. Also says whether it
    /// had to wait.
    pub async fn turn(&self, workspace: &Path) -> io::Result<(Turn, bool)> {
        let mut pause = Duration::ZERO;
        loop {
            if let Some(turn) = self.turn_if_free(workspace)? {
                return Ok((turn, !pause.is_zero()));
            }
            pause = (pause + Duration::from_millis(2)).min(Duration::from_millis(40));
            tokio::time::sleep(pause).await;
        }
    }

    /// What a conversation's call had changed when its process died, and the file that says
    /// so, which is to be removed once that is in the log.
    pub async fn orphans(
        &self,
        workspace: &Path,
        conversation: &str,
    ) -> io::Result<Option<(Owned, PathBuf)>> {
        let folder = self.folder_of(workspace)?;
        while turn::is_pending(&folder, conversation) {
            match self.turn_if_free(workspace)? {
                Some(turn) => turn.adopt_orphans().await?,
                // Whoever holds the turn works that out before anything else, or gives it up.
                None => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
        turn::claim_orphans(&folder, conversation)
    }

    fn turn_if_free(&self, workspace: &Path) -> io::Result<Option<Turn>> {
        let folder = self.folder_of(workspace)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder.join("objects"))?;
        Ok(lock(&folder)?
            .map(|lock| Turn::new(lock, folder, workspace.to_owned(), self.excluded.clone())))
    }

    fn folder_of(&self, workspace: &Path) -> io::Result<PathBuf> {
        let name = Hash::of_bytes(workspace.as_os_str().as_encoded_bytes()).to_string();
        if let Some(folder) = &self.folder {
            return Ok(folder.join("v1").join(name));
        }
        let mut temporary = crate::sync::lock(&self.temporary);
        let folder =
            temporary.take().map_or_else(|| tempfile::TempDir::with_prefix("workbench-"), Ok)?;
        Ok(temporary.insert(folder).path().join(name))
    }
}

fn lock(folder: &Path) -> io::Result<Option<File>> {
    let file =
        File::options().write(true).create(true).truncate(false).open(folder.join("turn"))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A workspace in which a call of the conversation `dead` has made `a`, and died.
    async fn after_a_crash() -> (Snapshots, tempfile::TempDir) {
        let snapshots =
            Snapshots::new(None, Excluded { denied: Default::default(), own: Vec::new() });
        let workspace = tempfile::tempdir().unwrap();
        let (mut turn, _) = snapshots.turn(workspace.path()).await.unwrap();
        turn.checkpoint(Some(vec![workspace.path().join("a")])).await.unwrap();
        fs::write(workspace.path().join("a"), "new").unwrap();
        fs::write(workspace.path().join(format!("{}x", super::super::write::UNSAVED)), "").unwrap();
        turn.assign("dead", "call_1").await.unwrap();
        (snapshots, workspace)
    }

    #[tokio::test]
    async fn a_dead_calls_changes_are_found_whatever_the_next_holder_does() {
        for changes_files in [true, false] {
            let (snapshots, workspace) = after_a_crash().await;
            let (next, _) = snapshots.turn(workspace.path()).await.unwrap();
            let holding = async {
                if changes_files {
                    next.checkpoint(None).await.unwrap();
                }
                next.release().await.unwrap();
            };
            let (found, ()) =
                tokio::join!(biased; snapshots.orphans(workspace.path(), "dead"), holding);
            assert_eq!(found.unwrap().unwrap().0.changes[0].path, "a");
        }
    }

    #[tokio::test]
    async fn a_write_that_a_crash_cut_off_leaves_no_file_behind() {
        let (snapshots, workspace) = after_a_crash().await;
        snapshots.orphans(workspace.path(), "dead").await.unwrap();
        let left = fs::read_dir(workspace.path()).unwrap().map(|it| it.unwrap().file_name());
        assert_eq!(Vec::from_iter(left), ["a"]);
    }
}
