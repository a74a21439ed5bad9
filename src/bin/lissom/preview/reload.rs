//! Cooks the files, and again after each save. A saved graph or setup is only compiled, for the rig of the last cook.

use super::assets::{Assets, Cook, Documents};
use super::problem::Problem;
use super::watch::{Watch, event_paths};
use super::{Shared, lock};
use lissom::cook::{CookProgress, CookStage};
use serde::Serialize;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A new file with one of these extensions may be what a pattern, or a failed cook, is looking for.
const SOURCE_EXTENSIONS: [&str; 10] =
    ["glb", "gltf", "vrm", "vrma", "usd", "usda", "usdc", "usdz", "fbx", "bvh"];

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Status {
    /// Set while a cook runs.
    progress: Option<Progress>,
    /// Why the last save did not load.
    problem: Option<Problem>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Progress {
    stage: &'static str,
    subject: String,
    done: usize,
    total: usize,
}

impl From<&CookProgress<'_>> for Progress {
    fn from(progress: &CookProgress) -> Self {
        let stage = crate::cook::stage_name(progress.stage);
        let is_file = progress.stage == CookStage::Import;
        let subject =
            if is_file { super::file_name(progress.subject.as_ref()) } else { progress.subject.into() };
        Self { stage, subject, done: progress.done, total: progress.total }
    }
}

struct Reloader<'a> {
    shared: &'a Shared,
    cache: &'a Path,
    /// `None` if the next load must cook.
    cook: Option<Arc<Cook>>,
    /// What the cooks have read, and the graphs and setups among those or beside them.
    sources: BTreeSet<PathBuf>,
    documents: BTreeSet<PathBuf>,
    version: u64,
}

pub fn run(shared: &Shared, mut watch: Watch, cache: &Path) {
    let sources = event_paths(&shared.arguments.sources.input.file);
    watch.add(&sources);
    let mut reloader =
        Reloader { shared, cache, cook: None, sources, documents: BTreeSet::new(), version: 0 };
    loop {
        let result = reloader.load(&mut watch);
        if let Err(error) = &result {
            crate::report("error", &error.to_string());
        }
        let problem = result.as_ref().err().map(Problem::from);
        let named =
            problem.iter().flat_map(|problem| &problem.file).flat_map(|file| event_paths(file.as_ref()));
        reloader.sources.extend(named);
        watch.add(&reloader.sources);
        *lock(&shared.status) = Status { progress: None, problem };

        let Some(saved) = watch.next_save(|path| reloader.depends_on(path)) else { return };
        if !saved.is_subset(&reloader.documents) {
            reloader.cook = None;
        }
    }
}

impl Reloader<'_> {
    fn depends_on(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        let is_source = SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let is_searched =
            self.cook.is_none() || path.parent().is_some_and(|folder| self.sources.contains(folder));
        let is_hidden = super::file_name(path).starts_with('.');
        self.sources.contains(path)
            || self.documents.contains(path)
            || is_searched && !is_hidden && (is_source || path.is_dir())
    }

    fn cook(&mut self) -> lissom::Result<Arc<Cook>> {
        let progress = &mut |progress: &CookProgress| {
            lock(&self.shared.status).progress = Some(progress.into());
            ControlFlow::Continue(())
        };
        let (cook, read) = Cook::run(&self.shared.arguments, self.cache, progress);
        // A failed cook has stopped part of the way, so the files of the last one still count.
        if cook.is_ok() {
            self.sources.clear();
        }
        self.sources.extend(read.iter().flat_map(|file| event_paths(file)));
        Ok(self.cook.insert(Arc::new(cook?)).clone())
    }

    fn load(&mut self, watch: &mut Watch) -> lissom::Result<()> {
        let was_cooked = self.cook.is_some();
        let cook = self.cook.clone().map_or_else(|| self.cook(), Ok)?;
        let documents = Documents::of(&self.shared.arguments, &cook);
        self.documents = documents.watched.iter().flat_map(|file| event_paths(file)).collect();
        watch.add(&self.documents);

        let is_first = lock(&self.shared.assets).is_none();
        let (assets, result) = Assets::new(cook, &documents, self.version + 1)?;
        // With no good version to keep, the page shows what did load.
        if result.is_ok() || is_first {
            // Footfall markers and motion matching databases are cooked from the legs.
            let must_cook = was_cooked && result.is_ok() && documents.has_new_legs(&assets.rig);
            self.version += 1;
            *lock(&self.shared.assets) = Some(Arc::new(assets));
            if must_cook {
                lock(&self.shared.status).problem = None;
                self.cook = None;
                return self.load(watch);
            }
        }
        result
    }
}
