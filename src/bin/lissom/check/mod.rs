//! `lissom check`: plays a graph or a file's clips, and reports pops, backward knees, sliding feet and the like.

mod body;
mod clips_alone;
mod fault;
mod feet;
mod measure;
mod outline;
mod player;
mod profile;
mod report;
mod run;
mod scenarios;
mod script;

use crate::Outcome;
use crate::input::{Input, load_setups, print_warning};
use body::Body;
use fault::Thresholds;
use lissom::Rig;
use lissom::animator::{Graph, GraphOptions};
use outline::Outline;
use player::Subject;
use profile::Profile;
use report::{Report, Watched, counted};
use scenarios::Coverage;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The graph's text file [default: each clip alone]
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
    #[arg(long = "slot-clip", value_name = "CLIP", requires = "graph")]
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
    coverage: Coverage,
    #[command(flatten)]
    thresholds: Thresholds,
}

fn graphs(body: &Body, arguments: &Arguments) -> Result<Vec<Arc<Graph>>, Box<dyn std::error::Error>> {
    let (rig, mut options) = (&body.rig, GraphOptions::default());
    options.tag_tracks = body.setup.iter().flat_map(|setup| setup.parts().tag_tracks.clone()).collect();
    if let Some(path) = &arguments.graph {
        let graph = Graph::load(rig, path, &options)?;
        graph.warnings().iter().for_each(print_warning);
        return Ok(vec![graph]);
    }
    if rig.clips().is_empty() {
        return Err("there is nothing to check: the file has no clips. Add some with --clip-file".into());
    }
    arguments.loops.iter().try_for_each(|name| rig.find_clip(name).map(drop))?;
    let graphs = rig.clips().iter().map(|clip| {
        let mut options = options.clone();
        options.tag_tracks.retain(|track| track.clip_name() == clip.name());
        clips_alone::graph(body, clip, arguments.loops.iter().any(|name| name == clip.name()), &options)
    });
    Ok(graphs.collect::<lissom::Result<_>>()?)
}

fn check(body: &Body, graph: &Arc<Graph>, arguments: &Arguments, report: &mut Report) -> lissom::Result<()> {
    let (outline, thresholds) = (Outline::new(graph, &arguments.slot_clips)?, &arguments.thresholds);
    let profiles = graph.clips().map(|clip| {
        Profile::new(body, clip, outline.travelling.iter().any(|name| name == clip.name()), thresholds)
    });
    let subject = Subject { body, profiles: profiles.collect::<lissom::Result<_>>()?, outline };
    let scenarios = scenarios::write(&subject.outline, &arguments.coverage)?;
    report.add_untaken(&subject, &scenarios);
    for script in &scenarios.scripts {
        report.add_run(&subject, script, &run::play(&subject, script, thresholds)?, thresholds);
    }
    Ok(())
}

pub fn run(arguments: &Arguments) -> Outcome {
    let input = &arguments.input;
    let rig = Rig::load(&input.file, &input.options(), &mut |warning| print_warning(&warning))?;
    let setup = (!arguments.setups.is_empty()).then(|| load_setups(&rig, &arguments.setups)).transpose()?;
    let (body, mut report) = (Body::new(&rig, setup, &arguments.hinges)?, Report::default());
    graphs(&body, arguments)?.iter().try_for_each(|graph| check(&body, graph, arguments, &mut report))?;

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
