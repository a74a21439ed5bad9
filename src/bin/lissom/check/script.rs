//! One run's inputs, as a function of time, so that it can be played again in steps of any length.

use super::measure::continuity::Inputs;
use lissom::Result;
use lissom::animator::{Animator, AnimatorOptions, Graph, Handover, Movement, ParameterKind, PlayOptions};
use lissom::glam::{Vec2, Vec3};
use std::sync::Arc;

#[derive(Clone)]
pub struct Script {
    pub name: String,
    pub graph: Arc<Graph>,
    /// Frames a second.
    pub rate: f64,
    /// The states to start in, each with its phase if not the state's own.
    pub starts: Vec<(usize, Option<f64>)>,
    /// Each parameter's first value.
    pub values: Vec<f64>,
    pub changes: Vec<ParameterChange>,
    pub slot_calls: Vec<SlotCall>,
    /// For a graph with a match state, the stick's velocity along X and Z in each frame.
    pub sticks: Arc<[Vec2]>,
    pub frames: u64,
}

/// A host's call on a slot, with the slot's own blend times.
#[derive(Clone)]
pub struct SlotCall {
    pub frame: u64,
    pub slot: usize,
    /// What to play. `None` stops the slot's play.
    pub name: Option<String>,
}

#[derive(Clone, Copy)]
pub struct ParameterChange {
    pub parameter: usize,
    /// The values before and after.
    pub values: [f64; 2],
    /// Where it starts and ends. A change of no length is sudden, and a longer one is eased.
    pub frames: [u64; 2],
}

impl Script {
    pub fn frames_in(&self, seconds: f64) -> u64 {
        (seconds * self.rate).ceil() as u64
    }

    /// An animator at time 0. With a capacity, it records a capture.
    pub fn begin(&self, capture_capacity: Option<usize>) -> Result<Animator> {
        let mut options = AnimatorOptions::default();
        options.event_capacity = 1024;
        let mut animator = Animator::new(&self.graph, options)?;
        self.values
            .iter()
            .enumerate()
            .try_for_each(|(parameter, &value)| set(&mut animator, parameter, value))?;
        for &(state, phase) in &self.starts {
            animator.play(state, Handover::Cut, phase)?;
        }
        // A tick of no length enters that state, and applies the parameters.
        animator.tick(0.0)?;
        capture_capacity.map(|capacity| animator.start_capture(capacity)).transpose()?;
        Ok(animator)
    }

    /// Sets the parameters and ticks, between two times that count frames.
    pub fn tick(&self, animator: &mut Animator, [from, to]: [f64; 2], inputs: Inputs) -> Result<()> {
        for &ParameterChange { parameter, values: [old, new], frames } in &self.changes {
            let [start, end] = frames.map(|frame| frame as f64);
            if start == end && from == start {
                set(animator, parameter, new)?;
            } else if start < end && from < end && to > start && inputs == Inputs::Live {
                let done = ((to - start) / (end - start)).min(1.0);
                set(animator, parameter, old + (new - old) * done * done * (3.0 - 2.0 * done))?;
            }
        }
        for call in self.slot_calls.iter().filter(|call| call.frame as f64 == from) {
            match (&call.name, animator.slot_play(call.slot)?) {
                (Some(name), _) => _ = animator.play_slot(call.slot, name, &PlayOptions::default())?,
                (None, Some(play)) => animator.stop_play(play, None)?,
                (None, None) => {}
            }
        }
        if let Some(stick) = self.sticks.get(from as usize) {
            animator.set_movement(&Movement::at_velocity(Vec3::new(stick.x, 0.0, stick.y)))?;
        }
        animator.tick((to - from) / self.rate)
    }

    pub fn tick_frame(&self, animator: &mut Animator, frame: u64) -> Result<()> {
        self.tick(animator, [frame as f64, (frame + 1) as f64], Inputs::Live)
    }

    /// The bytes of a capture that ends a quarter of a second after a frame.
    pub fn capture(&self, frame: u64) -> Result<Vec<u8>> {
        let frames = frame + self.frames_in(0.25);
        let inputs = frames as usize * 16 * (self.values.len() + 1) + 64 * self.slot_calls.len();
        let inputs = inputs + 64 * self.sticks.len().min(frames as usize);
        let capacity = 1024 + self.graph.text().len() + self.begin(None)?.state_size(None) + inputs;
        let mut animator = self.begin(Some(capacity))?;
        (0..frames).try_for_each(|frame| self.tick_frame(&mut animator, frame))?;
        Ok(animator.capture().map(|capture| capture.bytes().to_vec()).unwrap_or_default())
    }
}

fn set(animator: &mut Animator, parameter: usize, value: f64) -> Result<()> {
    let kind = animator.graph().parameters().nth(parameter).map(|(_, kind)| kind);
    match kind {
        _ if animator.graph().is_driven(parameter) => Ok(()),
        Some(ParameterKind::Float) => animator.set_float(parameter, value as f32),
        Some(ParameterKind::Int) => animator.set_int(parameter, value as i32),
        Some(ParameterKind::Trigger) if value == 0.0 => Ok(()),
        Some(ParameterKind::Trigger) => animator.fire(parameter),
        _ => animator.set_bool(parameter, value != 0.0),
    }
}
