//! Runs `lissom check` and `lissom vary` with their defaults, and keeps the ticks around each finding.

use super::assets::Assets;
use super::goals::draw_prop;
use super::recording::Excerpt;
use super::snapshot::{Snapshot, events};
use super::terrain::Terrain;
use super::{lock, spawn};
use crate::check::body::Body;
use crate::check::measure::continuity::{Inputs, Motion};
use crate::check::player::{Player, Subject};
use crate::check::report::{Finding as Fault, Report};
use crate::vary::{Case, Variations, play, report::Thresholds};
use crate::{check, vary};
use lissom::Clip;
use lissom::animator::Graph;
use lissom::constraints::Setup;
use serde::Serialize;
use std::collections::BTreeMap;
use std::error::Error;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

/// An excerpt has so many ticks before its finding, and after it.
const TICKS_AROUND: [u64; 2] = [90, 30];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Clone, Serialize)]
pub struct Finding {
    tool: &'static str,
    pub title: String,
    detail: String,
    #[serde(rename = "has_moment", serialize_with = "is_some")]
    pub excerpt: Option<Arc<Excerpt>>,
}

fn is_some<S: serde::Serializer>(
    excerpt: &Option<Arc<Excerpt>>,
    to: S,
) -> std::result::Result<S::Ok, S::Error> {
    to.serialize_bool(excerpt.is_some())
}

#[derive(Clone, Default, Serialize)]
pub struct Results {
    pub findings: Vec<Finding>,
    /// What is being played, and the share of that which is done.
    progress: Option<(String, f32)>,
    /// What each tool has covered, or why it could not run.
    notes: Vec<String>,
    /// It counts the changes, and is zero until the checks start.
    #[serde(skip)]
    pub revision: u64,
}

/// The results for one version of the assets.
#[derive(Default)]
pub struct Checks(pub Mutex<Results>);

impl Checks {
    fn update(&self, change: impl FnOnce(&mut Results)) {
        let mut results = lock(&self.0);
        results.revision += 1;
        change(&mut results);
    }
}

/// The values that a command has when no flag is given.
fn defaults<T: clap::Args>() -> Result<T> {
    Ok(T::from_arg_matches(&T::augment_args(clap::Command::new("lissom")).try_get_matches_from(["lissom"])?)?)
}

/// Starts the checks on a thread of their own, unless they have been started.
pub fn start(assets: &Arc<Assets>) -> std::io::Result<()> {
    let mut results = lock(&assets.checks.0);
    if results.revision == 0 {
        let assets = assets.clone();
        spawn(move || {
            for (tool, run) in [("check", run_check as fn(&_) -> _), ("vary", run_vary)] {
                let note = run(&assets).unwrap_or_else(|error| error.to_string());
                assets.checks.update(|results| results.notes.push(format!("lissom {tool}: {note}")));
            }
            assets.checks.update(|results| results.progress = None);
        })?;
        (results.revision, results.progress) = (1, Some(("Starting".into(), 0.0)));
    }
    Ok(())
}

/// It breaks once the assets have been replaced, and nothing but the checks holds them.
fn report_progress(assets: &Arc<Assets>, subject: &str, share: f32) -> ControlFlow<()> {
    assets.checks.update(|results| results.progress = Some((subject.into(), share)));
    if Arc::strong_count(assets) == 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn run_check(assets: &Arc<Assets>) -> Result<String> {
    let (body, options) = (Body::new(&assets.rig, assets.setup.clone(), &[])?, defaults::<check::Options>()?);
    let graphs: Vec<Arc<Graph>> = match assets.has_default_graph {
        true => check::graphs_of_clips(&body, &[])?,
        false => assets.graphs.iter().map(|(_, graph)| graph.clone()).collect(),
    };
    let mut runs = 0;
    for (index, graph) in graphs.iter().enumerate() {
        let mut report = Report::default();
        let progress = &mut |share: f32| {
            report_progress(assets, "Checking", (index as f32 + share) / graphs.len() as f32)
        };
        let subject = check::check(&body, (graph, &[]), &options, &mut report, progress)?;
        let mut found =
            report.findings().map(|fault| from_fault(&subject, fault)).collect::<Result<Vec<_>>>()?;
        found.extend(report.untaken().map(|detail| Finding {
            tool: "check",
            title: "transition that could not be taken".into(),
            detail,
            excerpt: None,
        }));
        assets.checks.update(|results| results.findings.extend(found));
        runs += report.runs;
    }
    Ok(format!("{runs} runs of {}", if assets.has_default_graph { "each clip alone" } else { "the graph" }))
}

/// Plays the fault's run again, with the same feet.
fn from_fault(subject: &Subject, fault: &Fault) -> Result<Finding> {
    let script = &fault.script;
    let (mut player, mut moment) = Player::new(subject, script)?;
    let first_tick = fault.tick.saturating_sub(TICKS_AROUND[0]).max(1);
    let (mut snapshots, mut log) = (Vec::new(), Vec::new());
    for tick in 1..=fault.tick + TICKS_AROUND[1] {
        log.extend(events(&player.animator, tick));
        if tick >= first_tick {
            snapshots.push(Snapshot::new(
                &player.pose,
                moment.context.world,
                Some(&player.animator),
                player.stack.as_ref(),
            )?);
        }
        moment = player.advance([(tick - 1) as f64, tick as f64], Inputs::Live)?;
    }
    let excerpt = Excerpt {
        graph: Some(script.graph.clone()),
        snapshots,
        first_tick,
        tick_seconds: 1.0 / script.rate,
        log,
        terrain: Terrain::plane(subject.body.floor, 0.0),
        tick: fault.tick,
        joint: Some(fault.joint_index),
    };
    Ok(Finding {
        tool: "check",
        title: fault.title(),
        detail: fault.place(),
        excerpt: Some(Arc::new(excerpt)),
    })
}

/// The case in which a goal fails most.
struct WorstCase<'a> {
    case: &'a Case,
    severity: f64,
    title: String,
    frame: u64,
    joint: Option<usize>,
    /// The number of cases in which it fails.
    count: usize,
}

/// Tries every clip that has tags, and lists each goal that is beyond the heat map's thresholds.
fn run_vary(assets: &Arc<Assets>) -> Result<String> {
    let setup = assets.setup.as_ref().ok_or("there is no setup to try")?;
    let (variations, thresholds) = (defaults::<Variations>()?, defaults::<Thresholds>()?);
    let tagged = assets.rig.clips().iter().filter(|clip| setup.tag_track(clip.name()).is_some());
    let clips = Some(tagged.collect::<Vec<_>>()).filter(|clips| !clips.is_empty());
    let with_legs = assets.rig.default_clip().filter(|_| !setup.parts().legs.is_empty());
    let clips =
        clips.or(with_legs.map(|clip| vec![clip])).ok_or("there is nothing to try: no clip has tags")?;
    let (cases, mut unresolved) = (vary::cases(&variations, assets.props.clone())?, 0);
    for (index, clip) in clips.iter().enumerate() {
        if report_progress(assets, "Varying", index as f32 / clips.len() as f32).is_break() {
            break;
        }
        let mut worst = BTreeMap::<String, WorstCase>::new();
        for (number, case) in cases.iter().enumerate() {
            for goal in play::play(&assets.rig, setup, clip, case, &variations, &mut |_, _| Ok(()))? {
                unresolved += usize::from(!goal.resolved && number == 0);
                let (metric, value, severity) = thresholds.closest_to_threshold(&goal);
                if severity > 1.0 {
                    let title = format!(
                        "{metric}: {}, {value:.1} {}",
                        goal.name,
                        if metric == "angle" { "degrees" } else { "mm" }
                    );
                    let found = WorstCase {
                        case,
                        severity,
                        title,
                        frame: goal.worst_frame,
                        joint: goal.joint,
                        count: 0,
                    };
                    let known = worst.remove(&goal.name);
                    let count = known.as_ref().map_or(0, |known| known.count) + 1;
                    let kept = known.filter(|known| known.severity >= severity).unwrap_or(found);
                    worst.insert(goal.name, WorstCase { count, ..kept });
                }
            }
        }
        for worst in worst.into_values() {
            let excerpt = Some(Arc::new(from_case(assets, (setup, clip, &variations), &worst)?));
            let detail = format!(
                "in {} of {} cases of clip {}, worst with {}",
                worst.count,
                cases.len(),
                clip.name(),
                worst.case.title()
            );
            assets.checks.update(|results| {
                results.findings.push(Finding { tool: "vary", title: worst.title, detail, excerpt })
            });
        }
    }
    let mut note = format!("{} cases of {}", cases.len(), check::counted(clips.len(), "clip"));
    if unresolved > 0 {
        note += &format!("; {} had no target, which --prop can give", check::counted(unresolved, "goal"));
    }
    Ok(note)
}

fn from_case(
    assets: &Assets,
    (setup, clip, variations): (&Setup, &Arc<Clip>, &Variations),
    worst: &WorstCase,
) -> Result<Excerpt> {
    let (first_tick, mut snapshots) = (worst.frame.saturating_sub(TICKS_AROUND[0]), Vec::new());
    play::play(&assets.rig, setup, clip, worst.case, variations, &mut |stack, solved| {
        if (first_tick..=worst.frame + TICKS_AROUND[1]).contains(&solved.frame) {
            // The pose is drawn with the meshes of the original rig, which may be placed at another height.
            let world = solved.world * solved.pose.rig().placement() * assets.rig.placement().inverse();
            let mut snapshot = Snapshot::new(solved.pose, world, None, Some(stack))?;
            for (prop, transform) in worst.case.props.iter().zip(solved.prop_transforms) {
                draw_prop(solved.pose, &prop.setup, *transform, &mut snapshot.gizmos)?;
            }
            snapshots.push(snapshot);
        }
        Ok(())
    })?;
    let (tick_seconds, terrain) = (1.0 / f64::from(variations.rate), Terrain::default());
    let (tick, joint) = (worst.frame, worst.joint);
    Ok(Excerpt { graph: None, snapshots, first_tick, tick_seconds, log: Vec::new(), terrain, tick, joint })
}
