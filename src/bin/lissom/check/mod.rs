//! `lissom check`: plays a graph or a file's clips, and reports pops, backward knees, sliding feet and the like.

pub mod body;
mod clips_alone;
mod fault;
mod feet;
pub mod measure;
mod outline;
pub mod player;
mod profile;
pub mod report;
mod run;
mod scenarios;
mod script;
#[cfg(feature = "cook")]
pub mod verdict;

use crate::Outcome;
use crate::input::{Input, print_warning};
use body::Body;
use fault::Thresholds;
use lissom::animator::{Graph, GraphOptions};
use lissom::constraints::Setup;
use lissom::{DocumentKind, Rig};
use outline::Outline;
use player::Subject;
use profile::Profile;
pub use report::counted;
use report::{Report, Watched};
use scenarios::Coverage;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.index(1).help("A rig's file, a package, or a project file whose name ends in .cook")))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The graph's text file [default: a project's graphs, or else each clip alone]
    #[arg(index = 2)]
    graph: Option<PathBuf>,
    /// A setup file, whose legs, limits and tags are solved; each further one goes on top of those before
    #[arg(long = "setup", value_name = "FILE")]
    setups: Vec<PathBuf>,
    /// Also watch this joint as a knee or an elbow; may be repeated
    #[arg(long = "hinge", value_name = "JOINT")]
    hinges: Vec<String>,
    /// Without a graph: this clip is meant to loop; may be repeated
    #[arg(long = "loop", value_name = "CLIP", conflicts_with = "graph")]
    loops: Vec<String>,
    /// Also play this clip in each slot that can; may be repeated
    #[arg(long = "slot-clip", value_name = "CLIP")]
    slot_clips: Vec<String>,
    /// Where to write a capture of each fault [default: FILE's name with -captures, in the current folder]
    #[arg(long, value_name = "FOLDER")]
    captures: Option<PathBuf>,
    /// Report the clips' own faults, but exit with 0 if there are no others
    #[arg(long)]
    allow_clip_faults: bool,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

/// How much is played, and what counts as a fault.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Arguments {
    fn is_project(&self) -> bool {
        self.input.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cook"))
    }

    /// A project is cooked in memory, so that the check sees what a game would load.
    fn rig(&self) -> lissom::Result<Arc<Rig>> {
        let (file, warn) = (&self.input.file, &mut |warning| print_warning(&warning));
        #[cfg(feature = "cook")]
        if self.is_project() {
            let mut options = lissom::cook::CookOptions::default();
            options.load = self.input.options();
            options.threads = lissom::cook::BuildSettings::read(file, &options)?.threads;
            let cooked = lissom::cook::cook(file, &options, warn, &mut |_| ControlFlow::Continue(()))?;
            let package = lissom::Source::Memory { name: &file.to_string_lossy(), bytes: &cooked.package };
            return Rig::load(package, &Default::default(), warn);
        }
        Rig::load(file, &self.input.options(), warn)
    }

    /// A project's first setup, as `ls_rig_setup` gives it, with each `--setup` on top.
    fn setup(&self, rig: &Rig) -> lissom::Result<Option<Arc<Setup>>> {
        let has_own = self.is_project() && rig.find_document(DocumentKind::Setup, None).is_ok();
        let own = has_own.then(|| rig.setup(None)).transpose()?;
        self.setups.iter().try_fold(own, |base, file| Setup::load(Some(rig), base.as_deref(), file).map(Some))
    }
}

fn graph_options(body: &Body) -> GraphOptions {
    let mut options = GraphOptions::default();
    options.tag_tracks = body.setup.iter().flat_map(|setup| setup.parts().tag_tracks.clone()).collect();
    options
}

fn graphs(body: &Body, arguments: &Arguments) -> Result<Vec<Arc<Graph>>, Box<dyn std::error::Error>> {
    let (rig, options) = (&body.rig, graph_options(body));
    if let Some(path) = &arguments.graph {
        let graph = Graph::load(rig, path, &options)?;
        graph.warnings().iter().for_each(print_warning);
        return Ok(vec![graph]);
    }
    let own = rig.documents().iter().filter(|it| arguments.is_project() && it.kind == DocumentKind::Graph);
    let own = own.map(|it| Graph::parse(rig, &it.text, &options)).collect::<lissom::Result<Vec<_>>>()?;
    if !own.is_empty() {
        return match arguments.loops.is_empty() {
            true => Ok(own),
            false => Err("--loop is for clips that play alone, but the project has a graph".into()),
        };
    }
    if !arguments.slot_clips.is_empty() {
        let message = "--slot-clip needs a <GRAPH>, or a project that has one\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
    }
    graphs_of_clips(body, &arguments.loops)
}

/// A graph for each clip alone. `loops` names clips that are meant to loop.
pub fn graphs_of_clips(body: &Body, loops: &[String]) -> Result<Vec<Arc<Graph>>, Box<dyn std::error::Error>> {
    let (rig, options) = (&body.rig, graph_options(body));
    if rig.clips().is_empty() {
        return Err("there is nothing to check: the file has no clips. Add some with --clip-file".into());
    }
    loops.iter().try_for_each(|name| rig.find_clip(name).map(drop))?;
    let graphs = rig.clips().iter().map(|clip| {
        let mut options = options.clone();
        options.tag_tracks.retain(|track| track.clip_name() == clip.name());
        clips_alone::graph(body, clip, loops.iter().any(|name| name == clip.name()), &options)
    });
    Ok(graphs.collect::<lissom::Result<_>>()?)
}

/// Adds a graph's faults to the report. `progress` is given the share that is done, and may cancel.
pub fn check<'a>(
    body: &'a Body,
    (graph, slot_clips): (&Arc<Graph>, &[String]),
    Options { coverage, thresholds }: &Options,
    report: &mut Report,
    progress: &mut dyn FnMut(f32) -> ControlFlow<()>,
) -> lissom::Result<Subject<'a>> {
    let outline = Outline::new(graph, slot_clips)?;
    let profiles = graph.clips().map(|clip| {
        Profile::new(body, clip, outline.travelling.iter().any(|name| name == clip.name()), thresholds)
    });
    let subject = Subject { body, profiles: profiles.collect::<lissom::Result<_>>()?, outline };
    let scenarios = scenarios::write(&subject.outline, coverage)?;
    report.add_untaken(&subject, &scenarios);
    for (index, script) in scenarios.scripts.iter().enumerate() {
        if progress(index as f32 / scenarios.scripts.len() as f32).is_break() {
            return Err(lissom::Error::Cancelled);
        }
        report.add_run(&subject, script, &run::play(&subject, script, thresholds)?, thresholds);
    }
    Ok(subject)
}

pub fn run(arguments: &Arguments) -> Outcome {
    let input = &arguments.input;
    let rig = arguments.rig()?;
    let setup = arguments.setup(&rig)?;
    let (body, mut report) = (Body::new(&rig, setup, &arguments.hinges)?, Report::default());
    for graph in &graphs(&body, arguments)? {
        check(&body, (graph, &arguments.slot_clips), &arguments.options, &mut report, &mut |_| {
            ControlFlow::Continue(())
        })?;
    }

    let mut folder = input.file.file_stem().unwrap_or_default().to_owned();
    folder.push("-captures");
    report.write_captures(arguments.captures.as_deref().unwrap_or(folder.as_ref()))?;
    let name = |joint| rig.skeleton().joint_name(joint).unwrap_or_default();
    let watched = Watched {
        hinges: body.hinges.iter().map(|hinge| name(hinge.joints[1])).collect(),
        feet: body.soles.iter().map(|sole| name(sole.ankle)).collect(),
    };
    let faults = report.count(false) + if arguments.allow_clip_faults { 0 } else { report.count(true) };
    let text = if arguments.json { report.json(&watched, faults == 0)? } else { report.text(&watched) };
    if faults == 0 {
        Ok(text)
    } else {
        crate::fail_after(&text, format!("found {}", counted(faults, "fault")))
    }
}
