//! The character of the Graph and Drive views, and its last seconds.

use super::assets::Assets;
use super::controller::{Controller, Controls, Locomotion};
use super::frame::{GizmoGroup, Model};
use super::goals::{Handle, handles};
use super::snapshot::{LoggedEvent, Snapshot, events};
use super::terrain::{Ground, Terrain};
use crate::check::player::checkpoint;
use lissom::animator::{Animator, AnimatorOptions, Graph};
use lissom::constraints::{Constraints, ConstraintsOptions};
use lissom::glam::Vec3;
use lissom::{Error, Pose, Result};
use serde_json::json;
use std::collections::VecDeque;
use std::sync::Arc;

/// Ten seconds at 60 Hz.
const HISTORY_TICKS: usize = 600;
const MAX_LOGGED_EVENTS: usize = 4096;
/// The seconds over which the pose eases into a reloaded graph.
const SWAP_SECONDS: f64 = 0.15;

/// A past tick, with all that is needed to go on from it.
struct Tick {
    number: u64,
    snapshot: Snapshot,
    checkpoint: Box<[u8]>,
    controller: Controller,
    handles: Vec<Handle>,
    ground: Ground,
}

pub struct Simulation {
    animator: Animator,
    stack: Constraints,
    pose: Pose,
    controller: Controller,
    locomotion: Locomotion,
    handles: Vec<Handle>,
    ground: Ground,
    floor: f32,
    /// The number of the tick that the animator and the stack are at. The history goes further after a rewind.
    tick: u64,
    history: VecDeque<Tick>,
    log: Vec<LoggedEvent>,
    /// Something was set since that tick, and must show even while the page is paused.
    is_edited: bool,
    has_moved_target: bool,
}

impl Simulation {
    pub fn new(assets: &Assets, graph: &Arc<Graph>) -> Result<Self> {
        let (mut for_animator, mut for_stack) = (AnimatorOptions::default(), ConstraintsOptions::default());
        (for_animator.event_capacity, for_stack.goal_capacity, for_stack.frame_capacity) = (1024, 256, 256);
        let (mut animator, mut stack) =
            (Animator::new(graph, for_animator)?, Constraints::new(&assets.rig, for_stack)?);
        let controller = Controller::new(assets.scale(), assets.forward());
        animator.set_location(&controller.start())?;
        stack.set_setup(assets.setup.clone())?;
        stack.settle();
        Ok(Self {
            animator,
            stack,
            pose: Pose::new(&assets.rig, Default::default())?,
            locomotion: Locomotion::of(graph, controller.scale)?,
            controller,
            handles: handles(assets)?,
            ground: Ground::default(),
            floor: assets.setup.as_ref().map_or(0.0, |setup| setup.parts().footing.floor),
            tick: 0,
            history: VecDeque::new(),
            log: Vec::new(),
            is_edited: true,
            has_moved_target: false,
        })
    }

    /// Takes over the place, parameters, states and targets of the version before. Checkpoints do not fit another
    /// graph, so the history starts again.
    pub fn continue_from(&mut self, mut old: Self) -> Result<()> {
        old.animator.swap_graph(self.animator.graph(), SWAP_SECONDS)?;
        (old.controller.scale, old.controller.forward) = (self.controller.scale, self.controller.forward);
        let is_same_rig = Arc::ptr_eq(old.stack.rig(), self.stack.rig());
        if is_same_rig {
            // Planted feet and springs keep their state.
            old.stack.set_setup(self.stack.setup().cloned())?;
            self.stack = old.stack;
        }
        for before in old.handles {
            if is_same_rig {
                before.remove(&mut self.stack);
            }
            if let Some(handle) = self.handles.iter_mut().find(|handle| handle.name == before.name) {
                (handle.is_on, handle.position) = (before.is_on, before.position);
            }
        }
        self.has_moved_target = self.handles.iter().any(|handle| handle.is_on);
        old.log.retain(|event| event.tick <= old.tick);
        (self.animator, self.controller, self.ground) = (old.animator, old.controller, old.ground);
        (self.tick, self.log) = (old.tick, old.log);
        Ok(())
    }

    pub fn speeds(&self) -> [f32; 2] {
        self.locomotion.speeds
    }

    pub fn edit(&mut self) -> &mut Animator {
        self.is_edited = true;
        &mut self.animator
    }

    /// Turns a target on or off, and with a position in the world moves it.
    pub fn set_handle(&mut self, name: &str, is_on: bool, position: Option<Vec3>) {
        let to_character = self.controller.world(&self.animator).inverse();
        for handle in self.handles.iter_mut().filter(|handle| handle.name == name) {
            handle.is_on = is_on;
            let position = position.map(|position| to_character.transform_point3(position));
            handle.position = position.filter(|position| position.is_finite()).unwrap_or(handle.position);
            (self.is_edited, self.has_moved_target) = (true, true);
        }
    }

    /// Goes to the nearest tick that the history has. The next tick replaces those after it.
    pub fn seek(&mut self, number: u64) -> Result<()> {
        let found = self.history.iter().find(|tick| tick.number >= number).or(self.history.back());
        let Some(tick) = found else { return Ok(()) };
        self.animator.restore_state(Some(&mut self.stack), &tick.checkpoint)?;
        (self.tick, self.controller, self.handles) = (tick.number, tick.controller, tick.handles.clone());
        (self.ground, self.is_edited) = (tick.ground, false);
        Ok(())
    }

    pub fn advance(&mut self, mut controls: Controls, ticks: u8, seconds: f32) -> Result<()> {
        if ticks == 0 && self.is_edited {
            return self.tick(&controls, 0.0);
        }
        for _ in 0..ticks {
            self.tick(&controls, seconds)?;
            controls.jumps = false;
        }
        Ok(())
    }

    /// One frame, in a game's order: tick, move, evaluate, find the ground, solve.
    fn tick(&mut self, controls: &Controls, seconds: f32) -> Result<()> {
        if std::mem::replace(&mut self.ground, controls.ground) != controls.ground {
            self.stack.reset();
            self.stack.settle();
        }
        // No time passes in a pause, so a target that is changed there could not ease in.
        if std::mem::take(&mut self.has_moved_target) && seconds == 0.0 {
            self.stack.settle();
        }
        let terrain = Terrain::new(self.ground, self.controller.scale);
        self.controller.tick(&mut self.animator, (controls, &self.locomotion, &terrain), seconds)?;
        let mut world = self.controller.world(&self.animator);
        world.translation.y -= self.floor;
        self.animator.evaluate(&mut self.pose, None)?;
        self.stack.set_world(world)?;
        for leg in 0..self.stack.leg_count() {
            let [heel, ball, ahead] =
                self.stack.foot_probe_ahead(&self.pose, leg)?.map(|probe| terrain.hit(probe));
            let mut hit = if heel.position.y > ball.position.y { heel } else { ball };
            hit.ahead = Some(ahead.position);
            self.stack.set_ground(leg, Some(&hit))?;
        }
        self.handles
            .iter_mut()
            .zip(1..)
            .try_for_each(|(handle, entity)| handle.apply(&mut self.stack, entity))?;
        self.animator.solve(&mut self.pose, &mut self.stack)?;
        self.record(seconds > 0.0)
    }

    fn record(&mut self, has_advanced: bool) -> Result<()> {
        let world = self.stack.placement();
        let mut snapshot = Snapshot::new(&self.pose, world, Some(&self.animator), Some(&self.stack))?;
        self.handles.iter().try_for_each(|handle| handle.draw(&self.pose, world, &mut snapshot.gizmos))?;
        snapshot.draw_matching(&self.animator)?;
        let in_world = |it: &Handle| json!({ "name": it.name, "is_on": it.is_on, "position": world.transform_point3(it.position) });
        snapshot.header["handles"] = self.handles.iter().map(in_world).collect();
        snapshot.header["speed"] = self.controller.velocity.length().into();
        snapshot.header["height"] = self.controller.world(&self.animator).translation.y.into();

        self.log.retain(|event| event.tick <= self.tick);
        self.tick += u64::from(has_advanced);
        self.log.extend(events(&self.animator, self.tick));
        self.log.drain(..self.log.len().saturating_sub(MAX_LOGGED_EVENTS));
        self.history.truncate(self.history.partition_point(|tick| tick.number < self.tick));
        self.history.drain(..self.history.len().saturating_sub(HISTORY_TICKS));
        self.history.push_back(Tick {
            number: self.tick,
            snapshot,
            checkpoint: checkpoint(&self.animator, Some(&self.stack))?.into(),
            controller: self.controller,
            handles: self.handles.clone(),
            ground: self.ground,
        });
        self.is_edited = false;
        Ok(())
    }

    pub fn to_message(&self, model: &mut Model, groups: &[GizmoGroup]) -> Result<Vec<u8>> {
        let shown = self.history.iter().rfind(|tick| tick.number == self.tick);
        let shown = shown.ok_or(Error::StaleHandle { what: "tick" })?;
        let ticks = [self.history[0].number, self.tick, self.history[self.history.len() - 1].number];
        let terrain = Terrain::new(shown.ground, self.controller.scale);
        shown.snapshot.to_message(model, groups, &terrain, (ticks, &self.log))
    }
}
