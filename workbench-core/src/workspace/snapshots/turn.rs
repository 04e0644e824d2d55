//! The sole right to change a workspace, and the scans that tell what its holder changed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::task::AbortHandle;

use super::objects::{Hash, Objects};
use super::platform::{self, path_of, path_text};
use super::restore::{Restored, restore};
use super::tree::{Excluded, Node, Scan, compare};
use crate::workspace::write::UNSAVED;
use crate::{FileChange, FileState};

const MAX_AGE: Duration = Duration::from_hours(30 * 24);
/// For one workspace, beside the copy of its present state.
const MAX_BYTES: u64 = 5 << 30;
const PRUNE_EVERY: Duration = Duration::from_hours(24);
const PRUNE_AFTER_BYTES: u64 = 256 << 20;
/// The holder shows this often that it lives, so that after a crash its changes can be told from
/// those that a person made later.
const HEARTBEAT: Duration = Duration::from_millis(200);

pub(crate) struct Turn {
    held: Arc<Mutex<Held>>,
    heartbeat: Option<AbortHandle>,
}

/// A call's changes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Owned {
    pub call_id: String,
    pub changes: Vec<FileChange>,
}

/// The parts of the workspace that are watched, by relative path. The empty path is all of it.
type Roots = Vec<(String, Option<Node>)>;

/// The roots that a scan found changed, by place, as they were before.
type Earlier = Vec<(usize, Option<Node>)>;

/// Written before a call runs, and removed once its changes are in the log.
#[derive(Serialize, Deserialize)]
struct Pending {
    conversation: String,
    call_id: String,
    /// None if the whole workspace is watched; its state is in the index.
    roots: Option<Roots>,
}

struct Held {
    lock: File,
    folder: PathBuf,
    workspace: PathBuf,
    excluded: Excluded,
    objects: Objects,
    roots: Roots,
    index_is_stale: bool,
}

impl Turn {
    pub(super) fn new(lock: File, folder: PathBuf, workspace: PathBuf, excluded: Excluded) -> Self {
        let objects = Objects::new(folder.join("objects"));
        let held = Held {
            lock,
            folder,
            workspace,
            excluded,
            objects,
            roots: Vec::new(),
            index_is_stale: false,
        };
        Self { held: Arc::new(held.into()), heartbeat: None }
    }

    /// Saves the present state of `paths`, or of the whole workspace. Says why, if some of it
    /// could not be saved.
    pub async fn checkpoint(&self, paths: Option<Vec<PathBuf>>) -> io::Result<Option<String>> {
        self.work(move |held| {
            held.adopt_orphans()?;
            held.roots = match paths {
                None => held.index(),
                Some(paths) => paths.iter().map(|path| (held.root_for(path), None)).collect(),
            };
            held.roots.sort_by(|a, b| a.0.cmp(&b.0));
            held.roots.dedup_by(|inner, outer| Path::new(&inner.0).starts_with(&outer.0));
            Ok(match held.rescan() {
                // The originals are about to change.
                Ok((_, gap)) => gap.or(held.objects.settle().err().map(|error| error.to_string())),
                Err(error) => {
                    held.roots.clear();
                    Some(error.to_string())
                }
            })
        })
        .await
    }

    /// Names the call that changes from now on belong to.
    pub async fn assign(&mut self, conversation: &str, call_id: &str) -> io::Result<()> {
        let (conversation, call_id) = (conversation.to_owned(), call_id.to_owned());
        let pending = self.work(move |held| {
            held.save_index()?;
            let roots = (!held.is_whole()).then(|| held.roots.clone());
            store(&held.folder.join("pending"), &Pending { conversation, call_id, roots })?;
            File::options().write(true).open(held.folder.join("pending"))
        });
        let pending = pending.await?;
        let beat = tokio::spawn(async move {
            while pending.set_modified(SystemTime::now()).is_ok() {
                tokio::time::sleep(HEARTBEAT).await;
            }
        });
        self.heartbeat.replace(beat.abort_handle()).inspect(|earlier| earlier.abort());
        Ok(())
    }

    /// What has changed since the checkpoint, or since this was last asked.
    pub async fn changes(&self) -> io::Result<Vec<FileChange>> {
        self.work(Held::changes).await
    }

    /// Ends the turn, once its changes are in the log.
    pub async fn release(self) -> io::Result<()> {
        // Until this turn has a call, the marker is that of a holder who died.
        let has_call = self.heartbeat.is_some();
        self.work(move |held| {
            if has_call {
                let _ = fs::remove_file(held.folder.join("pending"));
            }
            held.save_index()?;
            held.prune_if_due()
        })
        .await
    }

    /// Takes each path from its `before` to its `after`, unless someone has changed it since.
    /// `ours` are the paths that the conversation ever changed, the last of them at `since`.
    pub async fn restore(
        &self,
        wanted: Vec<FileChange>,
        ours: HashSet<String>,
        since: SystemTime,
    ) -> io::Result<Restored> {
        self.work(move |held| {
            held.adopt_orphans()?;
            Ok(restore(&held.workspace, &held.objects, wanted, &ours, since))
        })
        .await
    }

    pub(super) async fn adopt_orphans(&self) -> io::Result<()> {
        self.work(Held::adopt_orphans).await
    }

    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Held) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let held = self.held.clone();
        tokio::task::spawn_blocking(move || work(&mut crate::sync::lock(&held))).await?
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.heartbeat.take().inspect(|beat| beat.abort());
    }
}

impl Held {
    fn is_whole(&self) -> bool {
        self.roots.first().is_some_and(|(path, _)| path.is_empty())
    }

    /// The last scan of the whole workspace. It only saves work, so one that is lost is no harm.
    fn index(&self) -> Roots {
        vec![(String::new(), load(&self.folder.join("index")))]
    }

    fn save_index(&mut self) -> io::Result<()> {
        match (self.is_whole() && std::mem::take(&mut self.index_is_stale), self.roots.first()) {
            (true, Some((_, Some(tree)))) => store(&self.folder.join("index"), tree),
            _ => Ok(()),
        }
    }

    /// Writing `path` also creates the folders above it, so the first of those is watched.
    fn root_for(&self, path: &Path) -> String {
        let missing = path.ancestors().take_while(|above| fs::symlink_metadata(above).is_err());
        let root = missing.last().unwrap_or(path);
        path_text(root.strip_prefix(&self.workspace).unwrap_or(Path::new("")).as_os_str())
    }

    /// Scans again. Also says why, if something could not be saved.
    fn rescan(&mut self) -> io::Result<(Earlier, Option<String>)> {
        let (mut scan, mut earlier) = (Scan::new(&self.excluded), Vec::new());
        for (at, (path, node)) in self.roots.iter_mut().enumerate() {
            let new = scan.capture(
                &self.workspace.join(path_of(path)),
                node.as_ref(),
                &mut self.objects,
            )?;
            if new != *node {
                earlier.push((at, std::mem::replace(node, new)));
            }
        }
        self.index_is_stale |= !earlier.is_empty();
        Ok((earlier, scan.gap))
    }

    fn changes(&mut self) -> io::Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        for (at, old) in self.rescan()?.0 {
            let (path, new) = &self.roots[at];
            compare(path, old.as_ref(), new.as_ref(), &mut changes);
        }
        for state in changes.iter().filter_map(|change| change.before.as_ref()) {
            if let FileState::File { content, .. } = state {
                self.objects.keep(content);
            }
        }
        Ok(changes)
    }

    /// If the last holder died in a call, sets that call's changes aside for its conversation.
    fn adopt_orphans(&mut self) -> io::Result<()> {
        let marker = self.folder.join("pending");
        let Some(Pending { conversation, call_id, roots }) = load(&marker) else { return Ok(()) };
        let died = marker.metadata()?.modified()? + HEARTBEAT * 3;
        self.roots = roots.unwrap_or_else(|| self.index());
        // Without its earlier state, every file would look new.
        self.roots.retain(|(path, node)| !path.is_empty() || node.is_some());
        for (path, _) in self.roots.iter().filter(|(path, _)| !path.is_empty()) {
            remove_unsaved_beside(&self.workspace.join(path_of(path)), died);
        }
        let mut changes = self.changes().unwrap_or_default();
        changes.retain(|change| {
            let now = fs::symlink_metadata(self.workspace.join(path_of(&change.path)));
            now.ok().is_none_or(|now| now.is_dir() || platform::changed_at(&now) <= died)
        });
        let orphans = serde_json::to_vec(&Owned { call_id, changes })?;
        crate::workspace::write_atomic(&orphans_file(&self.folder, &conversation), &orphans)?;
        fs::remove_file(marker)
    }

    fn prune_if_due(&self) -> io::Result<()> {
        let (marker, now) = (self.folder.join("pruned"), SystemTime::now());
        let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
        self.lock.set_modified(now)?;
        if age(&marker).is_some_and(|age| age < PRUNE_EVERY)
            && self.objects.bytes_added < PRUNE_AFTER_BYTES
        {
            return Ok(());
        }
        let mut current = HashSet::new();
        if let Some(tree) = load::<Node>(&self.folder.join("index")) {
            tree.for_each_file(&mut |file| {
                if let FileState::File { content, .. } = file.state() {
                    current.insert(content);
                }
            });
        }
        self.objects.prune(&current, MAX_AGE, MAX_BYTES)?;
        for other in fs::read_dir(self.folder.parent().unwrap_or(&self.folder))?.flatten() {
            let unused = age(&other.path().join("turn")).is_some_and(|age| age > MAX_AGE);
            if unused && let Ok(Some(_held)) = super::lock(&other.path()) {
                let _ = fs::remove_dir_all(other.path());
            }
        }
        File::create(marker)?.set_modified(now)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started shares the descriptor.
        let _ = self.lock.unlock();
    }
}

/// Removes what a write had made of its new file when its process `died`.
fn remove_unsaved_beside(path: &Path, died: SystemTime) {
    for entry in path.parent().and_then(|it| fs::read_dir(it).ok()).into_iter().flatten().flatten()
    {
        if entry.file_name().to_string_lossy().starts_with(UNSAVED)
            && entry.metadata().is_ok_and(|it| platform::changed_at(&it) <= died)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether a call of the conversation has begun, and its changes have not been worked out.
pub(super) fn is_pending(folder: &Path, conversation: &str) -> bool {
    load::<Pending>(&folder.join("pending")).is_some_and(|it| it.conversation == conversation)
}

pub(super) fn claim_orphans(
    folder: &Path,
    conversation: &str,
) -> io::Result<Option<(Owned, PathBuf)>> {
    let file = orphans_file(folder, conversation);
    let Ok(bytes) = fs::read(&file) else { return Ok(None) };
    Ok(Some((serde_json::from_slice(&bytes)?, file)))
}

fn orphans_file(folder: &Path, conversation: &str) -> PathBuf {
    folder.join(format!("orphans-{}", Hash::of_bytes(conversation.as_bytes())))
}

fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    postcard::from_bytes(&fs::read(path).ok()?).ok()
}

fn store(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let new = path.with_extension("new");
    fs::write(&new, postcard::to_stdvec(value).map_err(io::Error::other)?)?;
    fs::rename(new, path)
}
