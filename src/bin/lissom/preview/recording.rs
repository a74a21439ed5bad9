//! Ticks that can be scrubbed but not changed: a game's capture, or the moments around a finding.

use super::frame::{GizmoGroup, Model};
use super::snapshot::{LoggedEvent, Snapshot, events};
use super::terrain::Terrain;
use crate::check::body::to_affine;
use crate::check::player::checkpoint;
use lissom::animator::{Animator, Graph, Replay};
use lissom::{Pose, Result, Rig};
use serde_json::{Value, json};
use std::sync::Arc;

/// A capture may last an hour, so it keeps a checkpoint for each tick, and is posed when it is shown.
pub struct Capture {
    animator: Animator,
    pose: Pose,
    checkpoints: Vec<Box<[u8]>>,
    first_tick: u64,
    log: Vec<LoggedEvent>,
    units_per_metre: f32,
    tick_seconds: f64,
    /// Why it ends early.
    problem: Option<String>,
}

impl Capture {
    pub fn new(rig: &Arc<Rig>, bytes: &[u8]) -> Result<Self> {
        let mut replay = Replay::new(rig, bytes)?;
        let mut animator = replay.start()?;
        let (first_tick, mut checkpoints, mut log) = (animator.tick_count(), Vec::new(), Vec::new());
        let mut steps = Vec::new();
        let problem = loop {
            log.extend(events(&animator, first_tick + checkpoints.len() as u64));
            checkpoints.push(checkpoint(&animator, None)?.into());
            let before = animator.current_state(0)?.time;
            match replay.step(&mut animator) {
                Ok(true) => steps.push(animator.current_state(0)?.time - before),
                ended => break ended.err().map(|error| error.to_string()),
            }
        };
        // It is played at its median tick rate.
        steps.retain(|&seconds| seconds > 0.0);
        steps.sort_by(f64::total_cmp);
        let tick_seconds = steps.get(steps.len() / 2).copied().unwrap_or(1.0 / 60.0);
        let (pose, units_per_metre) = (Pose::new(rig, Default::default())?, replay.units_per_metre() as f32);
        Ok(Self { animator, pose, checkpoints, first_tick, log, units_per_metre, tick_seconds, problem })
    }

    fn snapshot(&mut self, index: usize) -> Result<Snapshot> {
        self.animator.restore_state(None, &self.checkpoints[index])?;
        self.animator.evaluate(&mut self.pose, None)?;
        let mut world = to_affine(self.animator.location());
        world.translation /= self.units_per_metre;
        let mut snapshot = Snapshot::new(&self.pose, world, Some(&self.animator), None)?;
        if self.units_per_metre == 1.0 {
            snapshot.draw_matching(&self.animator)?;
        }
        Ok(snapshot)
    }
}

/// The ticks around a finding. There is at least one.
pub struct Excerpt {
    pub graph: Option<Arc<Graph>>,
    pub snapshots: Vec<Snapshot>,
    pub first_tick: u64,
    pub tick_seconds: f64,
    pub log: Vec<LoggedEvent>,
    pub terrain: Terrain,
    /// The tick and the joint of the finding.
    pub tick: u64,
    pub joint: Option<usize>,
}

pub enum Recording {
    Capture(Box<Capture>),
    Excerpt(Arc<Excerpt>),
}

impl Recording {
    /// The number of its first tick, and how many it has.
    fn extent(&self) -> (u64, usize) {
        match self {
            Self::Capture(capture) => (capture.first_tick, capture.checkpoints.len()),
            Self::Excerpt(excerpt) => (excerpt.first_tick, excerpt.snapshots.len()),
        }
    }

    pub fn describe(&self, title: &str) -> Result<Value> {
        let (first, count) = self.extent();
        let (graph, tick, tick_seconds, joint, problem) = match self {
            Self::Capture(it) => {
                (Some(it.animator.graph()), first, it.tick_seconds, None, it.problem.as_ref())
            }
            Self::Excerpt(it) => (it.graph.as_ref(), it.tick, it.tick_seconds, it.joint, None),
        };
        Ok(json!({
            "title": title,
            "is_capture": matches!(self, Self::Capture(_)),
            "graph": graph.map(|graph| super::diagram::describe(graph, None)).transpose()?,
            "ticks": [first, tick, first + count as u64 - 1],
            "tick_seconds": tick_seconds,
            "joint": joint,
            "problem": problem,
        }))
    }

    pub fn show(&mut self, tick: u64, model: &mut Model, groups: &[GizmoGroup]) -> Result<Vec<u8>> {
        let (first, count) = self.extent();
        let index = tick.saturating_sub(first).min(count as u64 - 1) as usize;
        let ticks = [0, index, count - 1].map(|index| first + index as u64);
        match self {
            Self::Capture(capture) => {
                let snapshot = capture.snapshot(index)?;
                // A capture does not hold the game's ground.
                let terrain = Terrain::plane(snapshot.world.translation.y, 0.0);
                snapshot.to_message(model, groups, &terrain, (ticks, &capture.log))
            }
            Self::Excerpt(it) => it.snapshots[index].to_message(model, groups, &it.terrain, (ticks, &it.log)),
        }
    }
}
