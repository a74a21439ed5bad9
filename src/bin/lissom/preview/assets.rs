//! One version of the character: the cooked rig, and its graphs and setup.

use super::Arguments;
use super::findings::Checks;
use crate::matching::quoted;
use crate::vary::Prop;
use lissom::animator::{Graph, GraphOptions};
use lissom::constraints::Setup;
use lissom::cook::{ClipReport, CookDetails, CookProgress, cook_with_details};
use lissom::glam::{Vec3, Vec3A};
use lissom::{DocumentKind, LoadOptions, Pose, Result, Rig, Source, Warning};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The length of a human leg, in metres.
const HUMAN_LEG: f32 = 0.85;
const HUMAN_HEIGHT: f32 = 1.65;

pub struct Cook {
    pub rig: Arc<Rig>,
    /// These two are empty for a package, which is played as it is.
    pub details: CookDetails,
    pub reports: Vec<ClipReport>,
    warnings: Vec<Warning>,
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

impl Cook {
    /// Also returns the files that it has read or looked for.
    pub fn run(
        arguments: &Arguments,
        cache: &Path,
        progress: &mut dyn FnMut(&CookProgress) -> ControlFlow<()>,
    ) -> (Result<Self>, Vec<PathBuf>) {
        let (file, mut options) = (&arguments.sources.input.file, arguments.sources.options());
        options.cache_folder = Some(cache);
        let (mut details, mut warnings) = (CookDetails::default(), Vec::new());
        let warn = &mut |warning| warnings.push(warning);
        let adds_nothing = options.project.is_none()
            && options.retarget_files.is_empty()
            && options.load.clip_files.is_empty();
        let loaded = if has_extension(file, "lsr") && adds_nothing {
            Rig::load(file, &options.load, warn).map(|rig| (rig, Vec::new()))
        } else {
            cook_with_details(file.into(), &options, warn, progress, &mut details).and_then(|cooked| {
                let mut load = LoadOptions::default();
                load.limits = options.load.limits;
                let package = Source::Memory { name: "preview.lsr", bytes: &cooked.package };
                Ok((Rig::load(package, &load, &mut |_| ())?, cooked.report.clips))
            })
        };
        // The graphs' warnings are taken from their latest text.
        warnings.retain(|warning| warning.code != lissom::WarningCode::EventNeverFires);
        let read = details.dependencies.iter().chain([file]).cloned().collect();
        (loaded.map(|(rig, reports)| Self { rig, details, reports, warnings }), read)
    }
}

/// A graph or a setup.
struct Document {
    name: String,
    /// Without a file, it is the rig's document of that name.
    file: Option<PathBuf>,
}

/// Where the graphs and the setup come from.
pub struct Documents<'a> {
    arguments: &'a Arguments,
    graphs: Vec<Document>,
    /// Each goes on top of those before.
    setups: Vec<Document>,
    /// With those that would be used if they existed.
    pub watched: Vec<PathBuf>,
}

impl<'a> Documents<'a> {
    pub fn of(arguments: &'a Arguments, cook: &Cook) -> Self {
        let (input, mut watched) = (&arguments.sources.input.file, Vec::new());
        let mut find = |kind: DocumentKind, given: &[PathBuf]| -> Vec<Document> {
            let from_file =
                |file: &PathBuf| Document { name: super::file_name(file), file: Some(file.clone()) };
            let file_of = |name: &str| {
                let listed =
                    cook.details.documents.iter().find(|listed| listed.0 == kind && listed.1 == name);
                listed.map(|(.., file)| file.into())
            };
            let own = cook.rig.documents().iter().filter(|document| document.kind == kind);
            let own = own
                .map(|document| Document { name: document.name.to_string(), file: file_of(&document.name) });
            // As in a game, only the first setup counts. `--setup` goes on top of it, and `--graph` replaces the graphs.
            let kept = match kind {
                DocumentKind::Setup => 1,
                _ if given.is_empty() => usize::MAX,
                _ => 0,
            };
            let mut found: Vec<_> = own.take(kept).chain(given.iter().map(from_file)).collect();
            if given.is_empty() && !has_extension(input, "cook") && found.iter().all(|it| it.name == "vrm") {
                let beside = input.with_extension(kind.name());
                found.extend(beside.exists().then(|| from_file(&beside)));
                watched.push(beside);
            }
            watched.extend(found.iter().filter_map(|document| document.file.clone()));
            found
        };
        let (graphs, setups) =
            (find(DocumentKind::Graph, &arguments.graphs), find(DocumentKind::Setup, &arguments.setups));
        watched.extend(arguments.props.iter().map(|prop| prop.file.clone().into()));
        Self { arguments, graphs, setups, watched }
    }

    fn setup(&self, rig: &Rig) -> Result<Option<Arc<Setup>>> {
        self.setups.iter().try_fold(None, |base: Option<Arc<Setup>>, Document { name, file }| match file {
            Some(file) => Setup::load(Some(rig), base.as_deref(), file).map(Some),
            None => {
                let text = rig.find_document(DocumentKind::Setup, Some(name))?.text.as_str();
                Setup::parse(Some(rig), base.as_deref(), text).map(Some)
            }
        })
    }

    /// Whether the project's setup file has other legs or footing than it had when the rig was cooked.
    pub fn has_new_legs(&self, rig: &Rig) -> bool {
        let Some(Document { name, file: Some(file) }) = self.setups.first() else { return false };
        let legs = |setup: Arc<Setup>| (setup.parts().legs.clone(), setup.parts().footing);
        rig.find_document(DocumentKind::Setup, Some(name)).is_ok_and(|cooked| {
            Setup::parse(Some(rig), None, cooked.text.as_str()).map(legs).ok()
                != Setup::load(Some(rig), None, file).map(legs).ok()
        })
    }

    fn graphs(&self, rig: &Arc<Rig>, options: &GraphOptions) -> Result<Vec<(String, Arc<Graph>)>> {
        let compile = |Document { name, file }: &Document| {
            let graph = match file {
                Some(file) => Graph::load(rig, file, options)?,
                None => {
                    Graph::parse(rig, &rig.find_document(DocumentKind::Graph, Some(name))?.text, options)?
                }
            };
            Ok((name.clone(), graph))
        };
        self.graphs.iter().map(compile).collect()
    }
}

pub struct Assets {
    /// It counts the loads.
    pub version: u64,
    pub cook: Arc<Cook>,
    pub rig: Arc<Rig>,
    pub setup: Option<Arc<Setup>>,
    /// At least one, each with its name.
    pub graphs: Vec<(String, Arc<Graph>)>,
    /// Whether the only graph is a stand-in for one that the user has not written.
    pub has_default_graph: bool,
    pub props: Vec<Prop>,
    /// Each joint's place at rest, in character space.
    pub rest: Vec<Vec3>,
    pub checks: Checks,
}

/// It loops the default clip, and plays any other in a slot.
fn default_graph(rig: &Arc<Rig>, options: &GraphOptions) -> Result<Arc<Graph>> {
    let clips = || rig.clips().iter().filter(|clip| !clip.is_additive());
    let idles = clips().filter(|clip| clip.name().to_lowercase().contains("idle"));
    let clip = idles.min_by_key(|clip| clip.name().len()).or(rig.default_clip()).or(clips().next());
    let text = match clip.map(|clip| quoted(clip.name())) {
        Some(name) => format!("version 2\nstate default clip {name}\nslot clips"),
        None => "version 2\nstate rest empty".into(),
    };
    Graph::parse(rig, &text, options)
}

/// Keeps the first error, and gives an empty value in place of what failed.
fn or_empty<T: Default>(result: Result<T>, first: &mut Result<()>) -> T {
    result.unwrap_or_else(|error| {
        *first = first.clone().and(Err(error));
        T::default()
    })
}

impl Assets {
    /// A document with an error is left out, and the first such error is returned beside the assets.
    pub fn new(cook: Arc<Cook>, documents: &Documents, version: u64) -> Result<(Self, Result<()>)> {
        let (rig, mut result, mut options) = (cook.rig.clone(), Ok(()), GraphOptions::default());
        let setup = or_empty(documents.setup(&rig), &mut result);
        options.tag_tracks = setup.iter().flat_map(|setup| setup.parts().tag_tracks.clone()).collect();
        let mut graphs = or_empty(documents.graphs(&rig, &options), &mut result);
        let has_default_graph = graphs.is_empty();
        if has_default_graph {
            graphs.push(("default".into(), default_graph(&rig, &options)?));
        }
        let props = or_empty(documents.arguments.props.iter().map(Prop::load).collect(), &mut result);
        let rest = crate::check::measure::Sample::of(&mut Pose::new(&rig, Default::default())?)?.positions;
        let (rest, checks) = (rest.into_iter().map(Vec3A::into).collect(), Checks::default());
        Ok((Self { version, cook, rig, setup, graphs, has_default_graph, props, rest, checks }, result))
    }

    /// The graph with this name, or else the first.
    pub fn graph(&self, name: &str) -> &(String, Arc<Graph>) {
        self.graphs.iter().find(|(own, _)| own == name).unwrap_or(&self.graphs[0])
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let of_graphs = self.graphs.iter().flat_map(|(_, graph)| graph.warnings());
        self.cook.warnings.iter().chain(of_graphs).map(|warning| &*warning.message)
    }

    /// Each leg's hip and ankle: the setup's, or else those of the limbs that end near the floor.
    fn legs(&self) -> Vec<[usize; 2]> {
        let skeleton = self.rig.skeleton();
        let own = self.setup.iter().flat_map(|setup| &setup.parts().legs).filter_map(|leg| {
            let hip =
                leg.chain.root.or_else(|| skeleton.parent(leg.chain.mid.or(skeleton.parent(leg.chain.end))?));
            Some([hip?, leg.chain.end])
        });
        let guessed = || {
            self.rig
                .guess_limbs()
                .into_iter()
                .filter(|limb| self.is_leg(limb))
                .map(|[hip, _, end]| [hip, end])
        };
        Some(own.collect::<Vec<_>>()).filter(|legs| !legs.is_empty()).unwrap_or_else(|| guessed().collect())
    }

    pub fn is_leg(&self, &[root, _, end]: &[usize; 3]) -> bool {
        self.rest[end].y < 0.45 * self.rest[root].y
    }

    /// Its size, where a human's is 1. Steps, speeds and jumps are scaled by it.
    pub fn scale(&self) -> f32 {
        let leg = self
            .legs()
            .iter()
            .map(|&[hip, ankle]| self.rest[hip].distance(self.rest[ankle]))
            .reduce(f32::max);
        let height = self.rest.iter().map(|joint| joint.y).fold(0.0, f32::max);
        Some(leg.map_or(height / HUMAN_HEIGHT, |leg| leg / HUMAN_LEG))
            .filter(|&scale| scale > 1e-3)
            .unwrap_or(1.0)
    }

    /// The horizontal axis along which it faces at rest: its database's, or the one nearest to where its toes point.
    pub fn forward(&self) -> Vec3 {
        let skeleton = self.rig.skeleton();
        let to_toe = |&[_, ankle]: &[usize; 2]| {
            let toe = (ankle..skeleton.joint_count()).find(|&joint| skeleton.parent(joint) == Some(ankle))?;
            Some(self.rest[toe] - self.rest[ankle])
        };
        let toes: Vec3 = self.legs().iter().filter_map(to_toe).sum::<Vec3>() + Vec3::Z * 0.05 * self.scale();
        let axis =
            if toes.x.abs() > toes.z.abs() { Vec3::X * toes.x.signum() } else { Vec3::Z * toes.z.signum() };
        self.rig.databases().first().map_or(axis, |database| database.forward())
    }
}
