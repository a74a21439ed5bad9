//! Everything that a host can do to an animator between ticks. All of it goes through `Animator::submit`, so
//! that a capture misses nothing.

use super::animator::Animator;
use super::capture::Input;
use super::graph::{Cause, StateChange};
use super::text::{Handover, ParameterKind, Playback};
use super::transitions;
use super::warp::Warp;
use crate::error::{Error, Result, require, require_finite, require_index, require_origin};
use crate::math::RootTransform;
use glam::DVec3;

impl Animator {
    /// Sets a bool parameter. It takes effect in the next tick.
    pub fn set_bool(&mut self, parameter: usize, value: bool) -> Result<()> {
        self.submit(Input::Bool(parameter, value))
    }

    /// Sets an int parameter. It takes effect in the next tick.
    pub fn set_int(&mut self, parameter: usize, value: i32) -> Result<()> {
        self.submit(Input::Int(parameter, value))
    }

    /// Sets a float parameter. It takes effect in the next tick.
    #[inline]
    pub fn set_float(&mut self, parameter: usize, value: f32) -> Result<()> {
        self.submit(Input::Float(parameter, value))
    }

    /// Sets a trigger. Every layer sees it in the next tick, after which it is cleared whether or not it was
    /// used. A buffered one stays until a transition uses it or its time is up.
    pub fn fire(&mut self, parameter: usize) -> Result<()> {
        self.submit(Input::Trigger(parameter))
    }

    /// Multiplies each tick's seconds. Zero pauses clips, fades and the fades of goals; negative plays the clips backwards.
    pub fn set_rate(&mut self, rate: f32) -> Result<()> {
        self.submit(Input::Rate(rate))
    }

    /// Makes the next tick enter a state, overriding any transition in its layer. `start` overrides the
    /// state's own start phase. In a graph with no transition and no state marked `by_host`, the first call
    /// that blends allocates.
    pub fn play(&mut self, state: usize, handover: Handover, start: Option<f64>) -> Result<()> {
        require_index(state, self.graph.states.len(), "state")?;
        self.submit(Input::Play(StateChange::new(state as u16, handover, start, Cause::Host)))
    }

    /// Moves a layer's current state, and its sync group, to a time in its highest-weighted clip. The time
    /// wraps if the state loops, and is clamped otherwise. No event fires and the root does not move.
    pub fn seek(&mut self, layer: usize, seconds: f64) -> Result<()> {
        self.submit(Input::Seek { layer, seconds })
    }

    /// Sets the character's location in the host's world. Only warping depends on it.
    pub fn set_location(&mut self, location: &RootTransform) -> Result<()> {
        self.submit(Input::Location(*location))
    }

    /// Moves the world's origin to `origin`, which is subtracted from the location and from a warp's target.
    pub fn shift_origin(&mut self, origin: DVec3) -> Result<()> {
        self.submit(Input::Origin(origin))
    }

    /// Reports the motion that the character really made after collisions, in place of the last tick's root
    /// motion. Without this call, all of the root motion counts as applied.
    pub fn accept_root_motion(&mut self, step: &RootTransform) -> Result<()> {
        self.submit(Input::Accept(*step))
    }

    /// Warps root motion towards a target, replacing any earlier warp. [`Animator::warp_report`] immediately
    /// tells whether the target can be reached. If the next tick is to enter a state, the warp is for that state.
    pub fn start_warp(&mut self, warp: &Warp) -> Result<()> {
        self.submit(Input::Warp(*warp))
    }

    /// Cancels the warp.
    pub fn cancel_warp(&mut self) {
        self.interrupt_warp(None);
        self.record(Input::CancelWarp);
    }

    #[inline(always)]
    pub(super) fn submit(&mut self, input: Input) -> Result<()> {
        match input {
            Input::Tick { .. } | Input::Restore(_) => return Err(crate::record::Reader::DAMAGED),
            Input::Bool(parameter, value) => self.set(parameter, ParameterKind::Bool, value.into())?,
            Input::Int(parameter, value) => self.set(parameter, ParameterKind::Int, value.into())?,
            Input::Float(parameter, value) => self.set(parameter, ParameterKind::Float, value.into())?,
            Input::Trigger(parameter) => self.set(parameter, ParameterKind::Trigger, 1.0)?,
            Input::Rate(rate) => {
                require_finite(rate.is_finite(), "the rate")?;
                self.progress.rate = rate.into();
            }
            Input::Play(change) => self.request(change)?,
            Input::Seek { layer, seconds } => self.jump(layer, seconds)?,
            Input::Location(location) => {
                self.root.place(location.checked("the location")?);
                self.assess_warp();
            }
            Input::Accept(step) => {
                self.root.accept(&step.checked("the accepted step")?);
                self.progress.has_stepped = true;
                self.assess_warp();
            }
            Input::Origin(origin) => {
                require_origin(origin)?;
                self.root.shift_origin(origin);
                self.steering.iter_mut().for_each(|steering| steering.warping.shift_origin(origin));
            }
            Input::Warp(warp) => self.begin_warp(warp)?,
            Input::CancelWarp => self.interrupt_warp(None),
            Input::Slot(input) => self.submit_to_slot(input)?,
        }
        if self.capture.is_some() {
            self.record(input);
        }
        Ok(())
    }

    #[inline]
    fn set(&mut self, parameter: usize, kind: ParameterKind, value: f64) -> Result<()> {
        require_index(parameter, self.graph.parameters.len(), "parameter")?;
        require_finite(value.is_finite(), "a parameter's value")?;
        let expected = match self.graph.parameters[parameter].kind {
            declared if declared == kind && self.graph.parameters[parameter].has_options => {
                require(
                    !self.graph.is_driven(parameter),
                    "a parameter that the host sets",
                    "one that has no `from` in the graph",
                )?;
                self.graph.set_with_options(&mut self.parameters, parameter, value, self.progress.ticks > 0);
                return Ok(());
            }
            declared if declared == kind => {
                self.parameters[parameter] = value;
                return Ok(());
            }
            ParameterKind::Bool => "set as a bool, which is its type",
            ParameterKind::Int => "set as an int, which is its type",
            ParameterKind::Float => "set as a float, which is its type",
            ParameterKind::Trigger => "fired, because it is a trigger",
        };
        Err(Error::InvalidArgument { what: "the parameter", expected })
    }

    fn request(&mut self, change: StateChange) -> Result<()> {
        require_index(change.to.into(), self.graph.states.len(), "state")?;
        change.check()?;
        if change.handover.seconds() > 0.0 {
            self.reserve_for_transitions();
        }
        self.layers[self.graph.state(change.to).layer].request = Some(change);
        Ok(())
    }

    fn begin_warp(&mut self, warp: Warp) -> Result<()> {
        let Self { graph, layers, parameters, .. } = self;
        warp.check(layers.len())?;
        let steering = self.steering.as_mut().filter(|_| graph.layers[warp.layer].moves_root);
        let (what, expected) = ("the layer of a warp", "one that has root motion");
        let steering = steering.ok_or(Error::InvalidArgument { what, expected })?;
        let entering = transitions::chosen(graph, &layers[warp.layer], parameters).map(|change| {
            // In a slot, a request's start counts from that of the section.
            let is_section = graph.state_logic(change.to).section.is_some();
            let first = if is_section { graph.state(change.to).start } else { 0.0 };
            let start = change.start.map(|start| (first + start).min(1.0));
            transitions::entered(graph, layers, parameters, self.progress.rate, change.to, start)
        });
        let playing = entering.as_ref().unwrap_or(layers[warp.layer].current());
        steering.warping.begin(graph, playing, entering.is_some(), warp)?;
        self.assess_warp();
        Ok(())
    }

    fn assess_warp(&mut self) {
        self.steer(|steering, character, root| steering.assess_warp(character, root));
    }

    /// Cancels the warp if it is on this layer or, with `None`, on any layer.
    pub(super) fn interrupt_warp(&mut self, layer: Option<usize>) {
        self.steering.iter_mut().for_each(|steering| steering.warping.interrupt(layer));
    }

    pub(super) fn jump(&mut self, layer: usize, seconds: f64) -> Result<()> {
        require_index(layer, self.layers.len(), "layer")?;
        require_finite(seconds.is_finite(), "the time")?;
        let (current, newest) = (*self.layers[layer].current(), self.layers[layer].playing.len() - 1);
        let state = self.graph.state(current.state);
        require(!state.synced_clips.is_empty(), "the state to seek in", "one that plays a clip")?;
        let Some(leader) = current.leader(state).filter(|leader| leader.duration > 0.0) else {
            return Ok(());
        };
        let phase = match state.playback {
            Playback::Loop => {
                let within = libm::fmod(seconds, leader.duration) / leader.duration;
                if within < 0.0 { within + 1.0 } else { within.abs() }
            }
            _ => (seconds / leader.duration).clamp(0.0, 1.0),
        };
        let phase = if leader.rate < 0.0 { 1.0 - phase } else { phase };
        let (sync_time, group) = (leader.sync_time_at(phase, state.playback), state.group);
        for other in 0..self.layers.len() {
            let mut has_moved = false;
            for (place, playing) in self.layers[other].playing.iter_mut().enumerate() {
                let is_in_step = group.is_some() && self.graph.state(playing.state).group == group;
                if is_in_step || (other, place) == (layer, newest) {
                    (playing.sync_time, has_moved) = (sync_time, true);
                    playing.forget_events();
                }
            }
            if has_moved {
                self.interrupt_warp(Some(other));
            }
        }
        self.note_cut();
        self.replan();
        Ok(())
    }
}
