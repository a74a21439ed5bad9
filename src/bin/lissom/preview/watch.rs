//! Waits for files to be saved. It watches their folders, since many editors save by renaming a new file.

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// A save is over when its files have been left alone for this long.
const QUIET: Duration = Duration::from_millis(40);

pub struct Watch {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
}

/// The paths under which events name a file: its own, and for a symbolic link its target's. If its folder is
/// missing, the first missing folder stands for it.
pub fn event_paths(file: &Path) -> BTreeSet<PathBuf> {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let own =
        file.ancestors().find_map(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
    own.into_iter().chain(file.canonicalize()).collect()
}

impl Watch {
    pub fn new() -> notify::Result<Self> {
        let (sender, events) = channel();
        Ok(Self { watcher: notify::recommended_watcher(sender)?, events })
    }

    /// Takes paths from [`event_paths`]. A folder is watched again each time, as it may have been replaced.
    pub fn add(&mut self, paths: &BTreeSet<PathBuf>) {
        let folders =
            paths.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() });
        for folder in folders.collect::<BTreeSet<_>>() {
            if let Err(cause) = self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                crate::report("warning", &format!("cannot watch {}: {cause}", folder.display()));
            }
        }
    }

    /// The paths that matter among those of the next save. `None` if the watcher has ended.
    pub fn next_save(&self, matters: impl Fn(&Path) -> bool) -> Option<BTreeSet<PathBuf>> {
        let changed = |event: notify::Result<Event>| -> Vec<PathBuf> {
            let event = event.ok().filter(|event| !event.kind.is_access());
            event.into_iter().flat_map(|event| event.paths).filter(|path| matters(path)).collect()
        };
        let mut saved = BTreeSet::new();
        while saved.is_empty() {
            saved.extend(changed(self.events.recv().ok()?));
        }
        let mut last = Instant::now();
        while let Some(Ok(event)) =
            QUIET.checked_sub(last.elapsed()).map(|left| self.events.recv_timeout(left))
        {
            for path in changed(event) {
                saved.insert(path);
                last = Instant::now();
            }
        }
        Some(saved)
    }
}
