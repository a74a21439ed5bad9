//! Records an animator's inputs, and replays them without the engine.

use super::animator::{Animator, AnimatorOptions};
use super::capture::{Capture, FORMAT, Header, Input};
use super::graph::{Graph, GraphOptions};
use crate::asset::Rig;
use crate::error::{Error, Result, require};
use crate::kernel::RotationBlend;
use std::hash::Hasher;
use std::sync::Arc;

const DAMAGED: Error =
    Error::InvalidArgument { what: "the capture", expected: "complete, and from this version of Lissom" };

impl Animator {
    /// Starts recording into a buffer of `capacity` bytes, replacing any earlier capture. A tick takes about
    /// 14 bytes, and setting a parameter 6. Calls on a constraint stack are not recorded.
    pub fn start_capture(&mut self, capacity: usize) -> Result<()> {
        let mut buffer = Vec::new();
        require(
            buffer.try_reserve_exact(capacity).is_ok(),
            "a capture's capacity",
            "no more than memory can hold",
        )?;
        buffer.resize(capacity, 0);
        let mut capture = Box::new(Capture::new(buffer.into()));
        let AnimatorOptions { event_capacity, units_per_metre, rotation_blend, .. } = self.options;
        let is_slerped = rotation_blend == RotationBlend::Slerp;
        capture.add(
            &Header { format: FORMAT, graph: self.graph.text(), event_capacity, units_per_metre, is_slerped },
            0,
        );
        self.add_state(&mut capture);
        require(
            !capture.is_cut_short(),
            "a capture's capacity",
            "enough for the graph's text and a checkpoint",
        )?;
        self.capture = Some(capture);
        Ok(())
    }

    /// The capture under way, if there is one.
    pub fn capture(&self) -> Option<&Capture> {
        self.capture.as_deref()
    }

    /// Stops recording and returns the capture.
    pub fn stop_capture(&mut self) -> Option<Capture> {
        self.capture.take().map(|capture| *capture)
    }

    #[cold]
    pub(super) fn record(&mut self, input: Input) {
        self.capture.as_mut().map(|capture| capture.add(&input, 0));
    }

    pub(super) fn record_state(&mut self) {
        if let Some(mut capture) = self.capture.take() {
            self.add_state(&mut capture);
            self.capture = Some(capture);
        }
    }

    fn add_state(&self, capture: &mut Capture) {
        let size = self.state_size(None);
        if let Some(buffer) = capture.add(&Input::Restore(size), size) {
            // The size was just measured, so the state fits.
            let _ = self.save_state(None, buffer);
        }
    }

    /// A hash of the last tick's events, root motion and plan.
    pub(super) fn outcome(&self) -> u32 {
        let (mut hasher, step) = (fnv::FnvHasher::default(), self.root.motion);
        let events = self
            .events()
            .iter()
            .filter(|event| !event.is_orphan())
            .flat_map(|event| [event.name as f64, event.offset]);
        let clips =
            self.plan().clips().iter().flat_map(|clip| [clip.clip.into(), clip.time, clip.weight.into()]);
        let root = step.translation.to_array().into_iter().chain(step.rotation.to_array());
        events.chain(clips).chain(root).for_each(|number| hasher.write(&number.to_le_bytes()));
        (hasher.finish() >> 32) as u32 ^ hasher.finish() as u32
    }
}

/// Replays a [`Capture`]. It needs only the rig.
#[derive(Debug)]
pub struct Replay {
    graph: Arc<Graph>,
    options: AnimatorOptions,
    inputs: Box<[u8]>,
    done: usize,
}

impl Replay {
    /// Compiles the captured graph for the rig that it was played on.
    pub fn new(rig: &Arc<Rig>, bytes: &[u8]) -> Result<Self> {
        let (header, inputs): (Header, _) = postcard::take_from_bytes(bytes).map_err(|_| DAMAGED)?;
        let Header { format: FORMAT, graph, event_capacity, units_per_metre, is_slerped } = header else {
            return Err(DAMAGED);
        };
        let rotation_blend = if is_slerped { RotationBlend::Slerp } else { RotationBlend::Nlerp };
        let options = AnimatorOptions { event_capacity, units_per_metre, rotation_blend, keeps_poses: true };
        Ok(Self {
            graph: Graph::parse(rig, graph, &GraphOptions::default())?,
            options,
            inputs: inputs.into(),
            done: 0,
        })
    }

    /// The units of the captured animator's location, for tools that draw it.
    #[doc(hidden)]
    pub fn units_per_metre(&self) -> f64 {
        self.options.units_per_metre
    }

    /// Rewinds to the beginning, and returns an animator in the state that the capture started from.
    pub fn start(&mut self) -> Result<Animator> {
        let mut animator = Animator::new(&self.graph, self.options)?;
        let (Input::Restore(size), rest) = postcard::take_from_bytes(&self.inputs).map_err(|_| DAMAGED)?
        else {
            return Err(DAMAGED);
        };
        animator.restore_state(None, rest.get(..size).ok_or(DAMAGED)?)?;
        self.done = self.inputs.len() - rest.len() + size;
        Ok(animator)
    }

    /// Applies the inputs up to and including the next tick to the animator from [`Replay::start`]. Returns
    /// false if no tick is left. If the tick's events, root motion or clips differ from the recording, the
    /// tick stays applied and the result is [`Error::ReplayDiverged`].
    pub fn step(&mut self, animator: &mut Animator) -> Result<bool> {
        require(
            Arc::ptr_eq(&animator.graph, &self.graph),
            "the animator of a replay",
            "one that the replay started",
        )?;
        while self.done < self.inputs.len() {
            let (input, rest) = postcard::take_from_bytes(&self.inputs[self.done..]).map_err(|_| DAMAGED)?;
            let mut next = self.inputs.len() - rest.len();
            match input {
                Input::Tick { seconds, outcome } => {
                    animator.tick(seconds)?;
                    self.done = next;
                    let tick = animator.tick_count();
                    return if animator.outcome() == outcome {
                        Ok(true)
                    } else {
                        Err(Error::ReplayDiverged { tick })
                    };
                }
                Input::Restore(size) => {
                    animator.restore_state(None, rest.get(..size).ok_or(DAMAGED)?)?;
                    next += size;
                }
                other => animator.submit(other)?,
            }
            self.done = next;
        }
        Ok(false)
    }
}
