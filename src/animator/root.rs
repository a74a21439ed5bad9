//! Blends the clips' root motion into one delta transform for each tick.

use super::clock::{Clock, position};
use super::graph::sync::Position;
use super::graph::{Graph, Role};
use super::layer::{LayerState, PlayingState};
use super::mix::{self, Members};
use super::text::Playback;
use crate::math::RootTransform;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

/// The finite-difference step for velocities, in seconds.
const VELOCITY_STEP: f64 = 1.0 / 120.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Root {
    /// The last tick's root motion.
    pub(super) motion: RootTransform,
    pub(super) location: RootTransform,
    /// The location before that motion.
    start: RootTransform,
}

impl Root {
    #[inline]
    pub(super) fn skip_step(&mut self) {
        self.start = self.location;
    }

    pub(super) fn place(&mut self, location: RootTransform) {
        (self.location, self.start) = (location, location.then(&self.motion.inverse()));
    }

    pub(super) fn shift_origin(&mut self, origin: DVec3) {
        self.location.translation -= origin;
        self.start.translation -= origin;
    }

    pub(super) fn accept(&mut self, step: &RootTransform) {
        self.location = self.start.then(step);
    }

    pub(super) fn is_valid(&self) -> bool {
        [self.motion, self.location, self.start].iter().all(RootTransform::is_valid)
    }

    /// Adds a substep's motion to the tick's.
    #[inline]
    pub(super) fn take_step(&mut self, step: RootTransform, is_first: bool) {
        if is_first {
            (self.motion, self.start) = (step, self.location);
        } else {
            self.motion = self.motion.then(&step);
        }
        self.location = self.start.then(&self.motion);
    }
}

/// A weighted sum of root motion deltas. A delta with full weight is kept exactly, however far it turns.
#[derive(Default)]
struct Mean {
    translation: DVec3,
    turn: DVec3,
    whole: Option<RootTransform>,
}

impl Mean {
    #[inline]
    fn add(&mut self, step: RootTransform, weight: f32, scale: f64) {
        if weight >= 1.0 && scale == 1.0 {
            self.whole = Some(step);
        } else {
            self.translation += step.translation * (f64::from(weight) * scale);
            if step.rotation != DQuat::IDENTITY {
                self.turn += step.turn() * (f64::from(weight) * scale);
            }
        }
    }

    /// Adds a state's motion over a span. Looping clips that play in step are stretched in time, so each counts
    /// with the velocity that it has at its own speed. `in_step` gives the seconds that the span took if it is
    /// fading against another state of its sync group.
    #[inline]
    fn add_state(
        &mut self,
        graph: &Graph,
        playing: &PlayingState,
        span: [Position; 2],
        weight: f32,
        in_step: Option<f64>,
    ) {
        let state = graph.state(playing.state);
        let is_blend = playing.clip_weights.len() > 1 && state.playback == Playback::Loop;
        let own_seconds = (in_step.map(|seconds| seconds * playing.rate.abs()))
            .or_else(|| is_blend.then(|| Clock::own(state, playing).seconds_between(span)));
        for (synced_clip, share) in playing.clips(state) {
            let played = graph.clips.get(usize::from(synced_clip.clip));
            let Some(track) = played.and_then(|played| played.clip.notes().root_motion.as_ref()) else {
                continue;
            };
            let [(from, first_lap), (to, last_lap)] = span.map(|position| synced_clip.locate(position));
            let played = (to - from) + (last_lap - first_lap) as f64 * synced_clip.duration;
            let scale = own_seconds.map(|seconds| (seconds * synced_clip.rate / played).abs());
            let step = track.between(from, to, last_lap - first_lap, synced_clip.duration);
            self.add(
                playing.stride.applied_to(step),
                share * weight,
                scale.filter(|&scale| scale < 1e6).unwrap_or(1.0),
            );
        }
    }

    /// The motion beneath a layer with this mean laid over it. The mean has the layer's weight in it.
    #[inline]
    fn over(mut self, beneath: RootTransform, is_additive: bool, layer_weight: f32) -> RootTransform {
        if is_additive {
            return beneath.then(&self.step());
        }
        self.add(beneath, 1.0 - layer_weight, 1.0);
        self.step()
    }

    fn step(&self) -> RootTransform {
        match self.whole {
            Some(step) => RootTransform { translation: step.translation + self.translation, ..step },
            None if self.turn == DVec3::ZERO => RootTransform::from_translation(self.translation),
            None => RootTransform::from_parts(self.translation, self.turn),
        }
    }
}

/// A state's root motion, in metres, between two positions given in segments from its current one.
pub(super) fn ahead(graph: &Graph, playing: &PlayingState, segments: [f64; 2]) -> RootTransform {
    let span = segments.map(|segments| position(graph.state(playing.state), playing.sync_time + segments));
    let mut mean = Mean::default();
    mean.add_state(graph, playing, span, 1.0, None);
    mean.step()
}

/// What a state did over some seconds.
struct StateMove {
    span: [Position; 2],
    /// Metres that it travelled besides its clips' own.
    extra: DVec3,
}

/// The layers' blended root motion in metres over `seconds`, with the fade weights of `later` seconds from now.
/// `moved` is also told whether the state is fading out.
#[inline]
fn blend(
    graph: &Graph,
    layers: &[LayerState],
    [later, seconds]: [f64; 2],
    moved: impl Fn(&PlayingState, bool) -> StateMove,
) -> RootTransform {
    let mut motion = RootTransform::IDENTITY;
    for (layer, desc) in layers.iter().zip(&graph.layers).filter(|(_, desc)| desc.moves_root) {
        if desc.role != Role::Plain {
            if desc.role == Role::Root {
                motion = blend_family(graph, layers, (desc.root, motion), [later, seconds], &moved);
            }
            continue;
        }
        let weights = layer.weights(later);
        if weights.layer == 0.0 {
            continue;
        }
        let mut mean = Mean::default();
        for (place, playing) in
            layer.playing.iter().enumerate().filter(|&(place, _)| weights.states[place] > 0.0)
        {
            let (group, weight) = (graph.state(playing.state).group, weights.states[place] * weights.layer);
            let members = layer.playing.iter().filter(|other| graph.state(other.state).group == group);
            let in_step = (group.is_some() && members.count() > 1).then_some(seconds);
            let StateMove { span, extra } = moved(playing, place + 1 < layer.playing.len());
            mean.add_state(graph, playing, span, weight, in_step);
            mean.translation += extra * f64::from(weight);
        }
        motion = mean.over(motion, desc.mode.is_additive(), weights.layer);
    }
    motion
}

/// Lays the motion of a layer that has slots or machines over the motion beneath it.
#[inline(never)]
fn blend_family(
    graph: &Graph,
    layers: &[LayerState],
    (root, beneath): (usize, RootTransform),
    [later, seconds]: [f64; 2],
    moved: &dyn Fn(&PlayingState, bool) -> StateMove,
) -> RootTransform {
    let (mut members, mut mean) = (Members::new(), Mean::default());
    let layer_weight = mix::members(graph, layers, root, later, &mut members);
    for member in members.iter().filter(|member| member.weight * layer_weight > 0.0) {
        let (playing, weight) = (member.of(layers), member.weight * layer_weight);
        let group = graph.state(playing.state).group;
        let in_group = members.iter().filter(|other| graph.state(other.of(layers).state).group == group);
        let in_step = (group.is_some() && in_group.count() > 1).then_some(seconds);
        let StateMove { span, extra } = moved(playing, member.is_fading_out);
        mean.add_state(graph, playing, span, weight, in_step);
        mean.translation += extra * f64::from(weight);
    }
    mean.over(beneath, graph.layers[root].mode.is_additive(), layer_weight)
}

/// The root motion of the layers' last move, which took `seconds`. Fade weights are taken at its middle, so the
/// distance hardly depends on its length.
#[inline]
pub(super) fn last_move(graph: &Graph, layers: &[LayerState], seconds: f64) -> RootTransform {
    blend(graph, layers, [-0.5 * seconds, seconds], |playing, is_fading_out| {
        let extra = if is_fading_out { travel_past_end(graph, playing, seconds) } else { DVec3::ZERO };
        StateMove { span: playing.span(), extra }
    })
}

/// A one-shot that ends while it fades out travels on at its last speed, or the root would slow down in the
/// middle of the fade. It does not turn on, so that a turn ends at its clip's heading.
fn travel_past_end(graph: &Graph, playing: &PlayingState, seconds: f64) -> DVec3 {
    let state = graph.state(playing.state);
    if state.playback != Playback::Once || playing.pace == 0.0 || !playing.is_finished(state) {
        return DVec3::ZERO;
    }
    let past_end = (seconds - (playing.segments_moved(state) / playing.pace).abs()).max(0.0);
    ahead(graph, playing, [-playing.pace * VELOCITY_STEP, 0.0]).translation * (past_end / VELOCITY_STEP)
}

/// The layers' linear and angular velocity.
pub(super) fn velocity(graph: &Graph, layers: &[LayerState]) -> [DVec3; 2] {
    let step = blend(graph, layers, [0.0, VELOCITY_STEP], |playing, _| {
        let (state, way) = (graph.state(playing.state), playing.pace * VELOCITY_STEP);
        // A one-shot that has just ended still has the speed at which it arrived.
        let end = playing.sync_time + way;
        let end = if state.playback == Playback::Once { end.clamp(0.0, 1.0) } else { end };
        StateMove { span: [end - way, end].map(|sync_time| position(state, sync_time)), extra: DVec3::ZERO }
    });
    [step.translation / VELOCITY_STEP, step.turn() / VELOCITY_STEP]
}
