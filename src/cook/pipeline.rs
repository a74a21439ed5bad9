//! The stages in their order.

use super::cache::Cache;
use super::compress::ShapeReach;
use super::database::{Builder, Changes, missing_documents};
use super::details::{CookDetails, ExactClip};
use super::footfalls::{Legs, with_footfalls};
use super::gather::Importer;
use super::pack::Packer;
use super::parallel::Workers;
use super::prepare::{self, Prepared};
use super::project::Project;
use super::sources::{self, BareRig, File, Sources};
use super::verify::Player;
use super::{CookReport, Cooked, DatabaseReport, Profile};
use crate::asset::{Document, DocumentKind, Rig};
use crate::error::{Error, Result};
use crate::import::{LoadOptions, Source};
use crate::retarget::standing_rig;
use crate::warning::Warning;
use std::ops::ControlFlow;
use std::path::Path;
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
    /// Preparing a clip for a motion matching database, and then measuring its frames. It comes before compression.
    Database,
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

/// Makes a package from a rig's file, or from a project file whose name ends in `.cook`.
///
/// Both callbacks run on the calling thread. If `progress` breaks, the cook ends with [`Error::Cancelled`].
pub fn cook<'a>(
    input: impl Into<Source<'a>>,
    options: &CookOptions,
    warn: &mut dyn FnMut(Warning),
    progress: &mut dyn FnMut(&CookProgress) -> ControlFlow<()>,
) -> Result<Cooked> {
    cook_with_details(input.into(), options, warn, progress, &mut CookDetails::default())
}

/// As [`cook`], and fills in `details`, which start empty.
pub fn cook_with_details(
    input: Source,
    options: &CookOptions,
    warn: &mut dyn FnMut(Warning),
    progress: &mut dyn FnMut(&CookProgress) -> ControlFlow<()>,
    details: &mut CookDetails,
) -> Result<Cooked> {
    let (cache, mut workers) =
        (Cache::new(options.cache_folder), Workers { threads: options.threads, progress });
    let assembly = run_stages(input, options, &cache, &mut workers, warn, details)?;
    let Assembly { rig, prepared, .. } = &assembly;
    details.clips = prepared.iter().map(|it| ExactClip::new(&it.clip, rig)).collect();
    let has_curves = prepared.iter().any(|it| it.clip.curve_names().len() > 0);
    let shape_reach = if has_curves { ShapeReach::of(rig) } else { ShapeReach::default() };
    let packer = Packer { bare: &assembly.bare, shape_reach, legs: assembly.legs.as_ref(), cache: &cache };
    let names: Vec<&str> = prepared.iter().map(|it| it.clip.name()).collect();
    let packed = workers.run(CookStage::Compress, &names, |at| packer.pack(&prepared[at]))?;
    let (clips, mut reports): (Vec<_>, Vec<_>) = packed.into_iter().unzip();
    let package = rig.with_own_clips(clips, assembly.default_clip).to_package()?;

    // Check that the package loads before it is written.
    let rig = sources::open(&package)?;
    for (clip, report) in rig.clips().iter().zip(&mut reports) {
        report.decode_time = Player::new(&rig, clip, None)?.decode_time()?;
        report.raw_track_warning().into_iter().for_each(&mut *warn);
    }
    cache.warning().into_iter().for_each(warn);
    let built = rig.databases().iter().zip(&assembly.changes);
    let databases =
        built.map(|(it, changes)| DatabaseReport::with_changes(&rig, it, changes)).collect::<Result<_>>()?;
    let Assembly { imported_files, retargeted_clips, .. } = assembly;
    let report =
        CookReport { clips: reports, databases, bytes: package.len(), imported_files, retargeted_clips };
    Ok(Cooked { package, report, dependencies: details.dependencies.clone() })
}

/// The rig that [`cook`] would compress, with exact keys, and the files that it was made from.
#[cfg(any(feature = "export", feature = "cli"))]
pub(crate) fn assemble(
    input: Source,
    options: &CookOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<(Rig, Vec<std::path::PathBuf>)> {
    let mut workers = Workers { threads: options.threads, progress: &mut |_| ControlFlow::Continue(()) };
    let (cache, mut details) = (Cache::new(options.cache_folder), CookDetails::default());
    let assembly = run_stages(input, options, &cache, &mut workers, warn, &mut details)?;
    let clips = assembly.prepared.into_iter().map(|it| it.clip).collect();
    Ok((assembly.rig.with_own_clips(clips, assembly.default_clip), details.dependencies))
}

/// The result of the stages before compression.
struct Assembly {
    /// With its meshes and documents, but no clips.
    rig: Rig,
    bare: BareRig,
    prepared: Vec<Prepared>,
    default_clip: Option<usize>,
    legs: Option<Legs>,
    /// For each database that the project has built. Those come first among the rig's.
    changes: Vec<Changes>,
    imported_files: usize,
    retargeted_clips: usize,
}

fn run_stages(
    input: Source,
    options: &CookOptions,
    cache: &Cache,
    workers: &mut Workers,
    warn: &mut dyn FnMut(Warning),
    details: &mut CookDetails,
) -> Result<Assembly> {
    let project = Project::open(input, options)?;
    let options = &CookOptions { load: project.load.under(&options.load), ..options.clone() };
    let mut sources = Sources::new(&options.load, cache, &mut details.dependencies);
    project.dependencies.iter().for_each(|path| sources.depend_on(path.clone()));
    let input = project.rig.as_ref().map_or(File::from(input), |rig| project.file(rig));
    let read = |(kind, name, file): &(_, String, String)| {
        Ok(Document {
            kind: *kind,
            name: name.as_str().into(),
            text: sources.text(project.file(file))?.replace('\0', "\u{fffd}").into(),
        })
    };
    let documents = project.documents.iter().map(read).collect::<Result<Vec<_>>>()?;

    let mut gathered =
        Importer { project: &project, options, sources: &mut sources, warn }.gather(input, workers)?;
    let entries = gathered.entries(&project, options, warn)?;
    let retargeted_clips = gathered.retarget(&entries, cache, workers)?;
    let default_name = project.default_clip.as_ref().map(|(_, name)| name.as_str());
    let default_name = default_name.or(gathered.rig.default_clip().map(|clip| clip.name())).map(String::from);
    // Meshes and setups rely on the rest pose that the rig has.
    let has_setup = documents.iter().chain(gathered.rig.documents()).any(|it| it.kind == DocumentKind::Setup);
    if !project.databases.is_empty()
        && gathered.rig.meshes().is_empty()
        && !options.load.skip_meshes
        && !has_setup
    {
        gathered.stand_up()?;
    }
    let standing = standing_rig(&gathered.rig);
    let mut prepared = prepare::prepare(&gathered, standing.as_deref(), &entries, &project)?;

    // A package that is cooked again keeps its documents, except those that the project replaces.
    let is_kept =
        |old: &&Document| documents.iter().all(|new| (new.kind, &new.name) != (old.kind, &old.name));
    let documents =
        documents.iter().chain(gathered.rig.documents().iter().filter(is_kept)).cloned().collect();
    let default_clip = prepared
        .iter()
        .position(|it| Some(it.clip.name()) == default_name.as_deref() && !it.clip.is_additive());
    let mut rig = gathered.rig.with_own_clips(Vec::new(), None).with_documents(documents);
    let (legs, has_legs) = check_setups(&rig, standing.as_deref(), &mut prepared, &project, warn)?;
    let builder = Builder {
        rig: &gathered.bare.rig,
        legs: legs.as_ref().map(|it| &*it.setup),
        project: &project,
        takes: &gathered.take_names(&entries),
    };
    let (built, changes): (Vec<_>, Vec<_>) = builder.build(&mut prepared, workers)?.into_iter().unzip();
    let added = missing_documents(&rig, &built, changes.first().filter(|_| !has_legs));
    // It also keeps the databases whose clips are still as they were.
    let whole = with_clips(&rig, &prepared);
    let kept = whole.databases().iter().filter(|old| {
        built.iter().all(|new| new.name() != old.name())
            && old.require_fit(rig.skeleton().joint_count(), whole.clips()).is_ok()
    });
    rig.databases = built.iter().chain(kept).cloned().collect();
    rig.documents = rig.documents().iter().cloned().chain(added).collect();
    check_graphs(&with_clips(&rig, &prepared), &project, warn)?;
    let imported_files = sources.imported;
    details.documents.clone_from(&project.documents);
    details.retargets = gathered.take_retarget_details();
    Ok(Assembly {
        rig,
        bare: gathered.bare,
        prepared,
        default_clip,
        legs,
        changes,
        imported_files,
        retargeted_clips,
    })
}

fn with_clips(rig: &Rig, prepared: &[Prepared]) -> Arc<Rig> {
    Arc::new(rig.with_own_clips(prepared.iter().map(|it| it.clip.clone()).collect(), None))
}

/// An error in a document, with the name of its file if the project lists it.
fn in_document(project: &Project, document: &Document, cause: Error) -> Error {
    let listed =
        project.documents.iter().find(|listed| listed.0 == document.kind && document.name == &*listed.1);
    listed.map_or(cause.clone(), |(.., file)| cause.cause().clone().in_file(file))
}

/// Parses the setups, and marks footfalls by their legs. Returns the legs, and whether a setup has them.
fn check_setups(
    rig: &Rig,
    standing: Option<&Rig>,
    prepared: &mut [Prepared],
    project: &Project,
    warn: &mut dyn FnMut(Warning),
) -> Result<(Option<Legs>, bool)> {
    let whole = with_clips(rig, prepared);
    let setups = rig.documents().iter().filter(|it| it.kind == DocumentKind::Setup);
    let setups =
        setups.map(|it| whole.setup(Some(&it.name)).map_err(|cause| in_document(project, it, cause)));
    let setups = setups.collect::<Result<Vec<_>>>()?;
    let legs = Legs::find(rig, standing, &setups);
    for Prepared { clip, settings, .. } in prepared {
        if let Some(line) = settings.footfalls.filter(|_| !clip.is_additive()) {
            *clip = with_footfalls(&whole, (line, clip), legs.as_ref(), project, warn)?;
        }
    }
    Ok((legs, setups.iter().any(|setup| !setup.parts().legs.is_empty())))
}

/// The graphs come last, because they may need footfall markers and databases.
fn check_graphs(rig: &Arc<Rig>, project: &Project, warn: &mut dyn FnMut(Warning)) -> Result<()> {
    for document in rig.documents().iter().filter(|it| it.kind == DocumentKind::Graph) {
        let graph = rig.graph(Some(&document.name)).map_err(|cause| in_document(project, document, cause))?;
        graph.warnings().iter().cloned().for_each(&mut *warn);
    }
    Ok(())
}
