//! The stages in their order.

use super::cache::Cache;
use super::gather::Importer;
use super::output;
use super::pack::Packer;
use super::parallel::Workers;
use super::prepare::{self, Prepared};
use super::project::Project;
use super::sources::{self, File, Sources};
use super::verify::Player;
use super::{CookReport, Profile};
use crate::asset::{Document, DocumentKind, Rig};
use crate::constraints::Setup;
use crate::error::{Error, Result, require};
use crate::import::{LoadOptions, Source};
use crate::warning::Warning;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How [`cook`] works. Start from the default and set what you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CookOptions<'a> {
    /// How the sources are read, with more clip files. Here a clip file that cannot be read is an error.
    pub load: LoadOptions<'a>,
    /// A project file, unless the input is one.
    pub project: Option<Source<'a>>,
    /// For each clip to which the project gives no profile of its own. `None` leaves it to the project.
    pub profile: Option<Profile>,
    /// Files of other rigs, whose clips are retargeted.
    pub retarget_files: Vec<Source<'a>>,
    /// The joint map for those. `None` guesses it.
    pub joint_map: Option<Source<'a>>,
    /// Where to keep what the stages make, for later cooks.
    pub cache_folder: Option<&'a Path>,
    /// The most clips to work on at once; zero is one for each processor. With 1, no thread is started.
    pub threads: usize,
}

/// The stage that a cook is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CookStage {
    /// Reading a file.
    Import,
    /// Retargeting a clip.
    Retarget,
    /// Compressing and verifying a clip.
    Compress,
}

/// How far a stage has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CookProgress<'a> {
    /// The stage.
    pub stage: CookStage,
    /// The file that is about to be read, or the latest clip.
    pub subject: &'a str,
    /// The files or clips that are finished.
    pub done: usize,
    /// The number of files or clips in the stage.
    pub total: usize,
}

/// A package that is not written yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cooked {
    /// The same on every run, whatever the threads and the cache.
    pub package: Vec<u8>,
    /// The size and error of each clip.
    pub report: CookReport,
    /// Every file that was read.
    pub dependencies: Vec<PathBuf>,
}

impl Cooked {
    /// Writes the package whole or not at all: if the process is killed, the old file stays as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        output::write(path, &self.package, &self.dependencies)
    }

    /// Writes a rule for Make or Ninja by which `package` depends on every file that was read.
    pub fn write_depfile(&self, path: &Path, package: &Path) -> Result<()> {
        output::write(path, output::depfile(package, &self.dependencies).as_bytes(), &self.dependencies)
    }

    /// Writes [`CookReport::plot`].
    pub fn write_plot(&self, path: &Path) -> Result<()> {
        output::write(path, self.report.plot().as_bytes(), &self.dependencies)
    }
}

/// Makes a package from a rig's file, or from a project file whose name ends in `.cook`.
///
/// Both callbacks run on the calling thread. If `progress` breaks, the cook ends with [`Error::Cancelled`].
pub fn cook<'a>(
    input: impl Into<Source<'a>>,
    options: &CookOptions,
    warn: &mut dyn FnMut(Warning),
    progress: &mut dyn FnMut(&CookProgress) -> ControlFlow<()>,
) -> Result<Cooked> {
    let (input, cache) = (input.into(), Cache::new(options.cache_folder));
    let (mut sources, mut workers) =
        (Sources::new(&options.load, &cache), Workers { threads: options.threads, progress });
    let is_project = input.to_string().to_ascii_lowercase().ends_with(".cook");
    require(!is_project || options.project.is_none(), "the project file", "given only once")?;
    let project = match options.project.or(is_project.then_some(input)) {
        Some(file) => Project::parse(&file.to_string(), &sources.text(file.into())?)?,
        None => Project::default(),
    };
    let input = match &project.rig {
        _ if !is_project => File::from(input),
        Some(rig) => project.file(rig),
        None => return Err(Error::NoSkeleton("the project has no `rig` line".into()).in_file(input)),
    };
    let read = |(kind, name, file): &(_, String, String)| {
        Ok(Document {
            kind: *kind,
            name: name.as_str().into(),
            text: sources.text(project.file(file))?.replace('\0', "\u{fffd}").into(),
        })
    };
    let documents = project.documents.iter().map(read).collect::<Result<Vec<_>>>()?;

    let mut gathered =
        Importer { project: &project, options, sources: &mut sources, warn }.gather(input, &mut workers)?;
    let entries = gathered.entries(&project, options)?;
    let retargeted_clips = gathered.retarget(&entries, &cache, &mut workers)?;
    let mut prepared = prepare::prepare(&gathered, &entries, &project)?;

    // A package that is cooked again keeps its documents, except those that the project replaces.
    let is_kept =
        |old: &&Document| documents.iter().all(|new| (new.kind, &new.name) != (old.kind, &old.name));
    let documents =
        documents.iter().chain(gathered.rig.documents().iter().filter(is_kept)).cloned().collect();
    let default_name = project.default_clip.as_ref().map(|(_, name)| name.as_str());
    let default_name = default_name.or(gathered.rig.default_clip().map(|clip| clip.name()));
    let default_clip =
        prepared.iter().position(|it| Some(it.clip.name()) == default_name && !it.clip.is_additive());
    let rig = gathered.rig.with_own_clips(Vec::new(), None).with_documents(documents);
    let legs = check_documents(&rig, &mut prepared, &project)?;

    let packer = Packer { bare: &gathered.bare, legs: legs.as_deref(), cache: &cache };
    let names: Vec<&str> = prepared.iter().map(|it| it.clip.name()).collect();
    let packed = workers.run(CookStage::Compress, &names, |at| packer.pack(&prepared[at]))?;
    let (clips, mut reports): (Vec<_>, Vec<_>) = packed.into_iter().unzip();
    let package = rig.with_own_clips(clips, default_clip).to_package()?;

    // Check that the package loads before it is written.
    let rig = sources::open(&package)?;
    for (clip, report) in rig.clips().iter().zip(&mut reports) {
        report.decode_time = Player::new(&rig, clip, None)?.decode_time()?;
    }
    cache.warning().into_iter().for_each(warn);
    let report = CookReport {
        clips: reports,
        bytes: package.len(),
        imported_files: sources.imported,
        retargeted_clips,
    };
    Ok(Cooked { package, report, dependencies: sources.dependencies })
}

/// Parses the setups, marks footfalls by their legs, and then parses the graphs, which may need those markers.
/// Returns the setup that has the legs.
fn check_documents(rig: &Rig, prepared: &mut [Prepared], project: &Project) -> Result<Option<Arc<Setup>>> {
    let with_clips = |prepared: &[Prepared]| {
        Arc::new(rig.with_own_clips(prepared.iter().map(|it| it.clip.clone()).collect(), None))
    };
    let of_kind = |kind| rig.documents().iter().filter(move |document| document.kind == kind);
    let in_file = |document: &Document, cause: Error| {
        let listed =
            project.documents.iter().find(|listed| listed.0 == document.kind && document.name == &*listed.1);
        listed.map_or(cause.clone(), |(.., file)| cause.cause().clone().in_file(file))
    };
    let whole = with_clips(prepared);
    let setups = of_kind(DocumentKind::Setup)
        .map(|it| whole.setup(Some(&it.name)).map_err(|cause| in_file(it, cause)));
    let legs = prepare::legs(rig, &setups.collect::<Result<Vec<_>>>()?);
    for Prepared { clip, settings } in &mut *prepared {
        if let Some(line) = settings.footfalls.filter(|_| !clip.is_additive()) {
            *clip = prepare::with_footfalls(&whole, (line, clip), legs.as_deref(), project)?;
        }
    }
    let whole = with_clips(prepared);
    for document in of_kind(DocumentKind::Graph) {
        whole.graph(Some(&document.name)).map_err(|cause| in_file(document, cause))?;
    }
    Ok(legs)
}
