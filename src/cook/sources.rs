//! The import stage: files to rigs with exact keys, and the list of all that was read.

use super::cache::{self, Cache, Digest, digest};
use crate::asset::Rig;
use crate::error::{Error, Result};
use crate::import::{self, LoadOptions, Source};
use crate::package::{self, ReadOptions};
use crate::warning::Warning;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// A file, with the project that names it unless the caller does.
#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub(super) source: Source<'a>,
    pub(super) named_by: Option<&'a str>,
}

impl<'a> From<Source<'a>> for File<'a> {
    fn from(source: Source<'a>) -> Self {
        Self { source, named_by: None }
    }
}

/// A rig without meshes or clips: only what a clip's keys depend on.
pub(super) struct BareRig {
    pub(super) rig: Arc<Rig>,
    pub(super) digest: Digest,
}

impl BareRig {
    pub(super) fn of(rig: &Rig) -> Result<Self> {
        let mut rig = rig.with_own_clips(Vec::new(), None).with_documents(Vec::new());
        (rig.mesh_list, rig.databases) = Default::default();
        Ok(Self { digest: digest(&rig.to_package()?), rig: Arc::new(rig) })
    }
}

/// The metadata of a cached import.
#[derive(Default, Serialize, Deserialize)]
struct ImportRecord {
    /// The other files that it tried to read, each with its digest if it existed.
    references: Vec<(String, Option<Digest>)>,
    warnings: Vec<Warning>,
}

pub(super) struct Sources<'a> {
    options: &'a LoadOptions<'a>,
    cache: &'a Cache<'a>,
    /// Each file that was read or looked for, once.
    dependencies: &'a mut Vec<PathBuf>,
    known: HashSet<PathBuf>,
    /// The files that were imported, rather than found in the cache.
    pub(super) imported: usize,
}

impl<'a> Sources<'a> {
    pub(super) fn new(
        options: &'a LoadOptions<'a>,
        cache: &'a Cache,
        dependencies: &'a mut Vec<PathBuf>,
    ) -> Self {
        Self { options, cache, dependencies, known: HashSet::new(), imported: 0 }
    }

    pub(super) fn depend_on(&mut self, path: PathBuf) {
        if self.known.insert(path.clone()) {
            self.dependencies.push(path);
        }
    }

    fn read(&mut self, File { source, named_by }: File) -> Result<Vec<u8>> {
        if let Source::Path(path) = source {
            self.depend_on(path.into());
        }
        import::read_file(source, named_by, self.options).map_err(|cause| cause.in_file(source))
    }

    pub(super) fn text(&mut self, file: File) -> Result<String> {
        Ok(crate::words::decode(&self.read(file)?).trim_start_matches('\u{feff}').into())
    }

    /// A file's rig, or with `onto` its clips on that rig.
    pub(super) fn import(
        &mut self,
        file: File,
        onto: Option<&BareRig>,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Arc<Rig>> {
        let (name, bytes) = (file.source.to_string(), self.read(file)?);
        let onto_digest = onto.map_or(&[][..], |bare| &bare.digest);
        let key =
            cache::key(&[b"import", name.as_bytes(), &bytes, onto_digest, describe(options).as_bytes()]);
        let is_unchanged = |(name, old): &(String, Option<Digest>)| {
            import::read_file(name.into(), None, options).ok().map(|bytes| digest(&bytes)) == *old
        };
        let cached = self
            .cache
            .get::<ImportRecord>(key)
            .filter(|(record, _)| record.references.iter().all(is_unchanged));
        let (record, rig) = match cached.and_then(|(record, package)| Some((record, open(&package).ok()?))) {
            Some(found) => found,
            None => {
                let mut record = ImportRecord::default();
                let package = load(Source::Memory { name: &name, bytes: &bytes }, onto, options, &mut record);
                let package = package.inspect_err(|_| record.warnings.drain(..).for_each(&mut *warn))?;
                self.cache.put(key, &record, &package);
                self.imported += 1;
                (record, open(&package).map_err(|cause| cause.in_file(&name))?)
            }
        };
        record.warnings.into_iter().for_each(warn);
        for (name, _) in record.references {
            self.depend_on(name.into());
        }
        Ok(rig)
    }
}

/// Reads a package of the cooker's own, whose sources have passed the limits.
pub(super) fn open(package: &[u8]) -> Result<Arc<Rig>> {
    package::read(
        package,
        &ReadOptions { skip_meshes: false, allow_joints: &|_| Ok(()), allow_bytes: &|_| Ok(()) },
    )
}

fn load(
    source: Source,
    onto: Option<&BareRig>,
    options: &LoadOptions,
    record: &mut ImportRecord,
) -> Result<Vec<u8>> {
    let references = Rc::new(RefCell::new(Vec::new()));
    let log = references.clone();
    let on_read =
        move |name: &str, bytes: Option<&[u8]>| log.borrow_mut().push((name.into(), bytes.map(digest)));
    let options = LoadOptions {
        clip_files: Vec::new(),
        keep_exact_keys: true,
        on_read: Some(Rc::new(on_read)),
        ..options.clone()
    };
    let warn = &mut |warning| record.warnings.push(warning);
    let rig = match onto {
        None => Rig::load(source, &options, warn)?,
        Some(BareRig { rig, .. }) => {
            let rig =
                rig.with_clips(&import::load_clips(source, Some(rig.skeleton()), &options, warn)?, warn);
            if rig.clips().is_empty() {
                let advice = "none of its clips drives the rig: give name rules, or retarget it";
                return Err(Error::Unreadable(advice.into()).in_file(source));
            }
            rig
        }
    };
    record.references = references.take();
    rig.to_package()
}

/// The options that affect a load's result, as text for the cache key.
fn describe(options: &LoadOptions) -> String {
    let LoadOptions {
        skeleton,
        variants,
        name_rules,
        convert,
        allowed_folders,
        limits,
        max_influences,
        metres_per_unit,
        rotations_only,
        fbx_exact_curves,
        fbx_sample_rate,
        skip_meshes,
        strict_parents,
        strict_geometry_bind,
        clip_files: _,
        reader: _,
        on_read: _,
        keep_exact_keys: _,
    } = options;
    let choices = (skeleton, variants, name_rules, convert, max_influences, fbx_sample_rate, skip_meshes);
    let fitting = (metres_per_unit, rotations_only, fbx_exact_curves);
    format!("{choices:?} {fitting:?} {:?}", (allowed_folders, limits, strict_parents, strict_geometry_bind))
}
