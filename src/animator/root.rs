//! Blends the clips' root motion into one delta transform for each tick.

use super::graph::sync::Position;
use super::graph::{Graph, State};
use super::layer::{LayerState, PlayingState};
use super::root_inertia::RootInertia;
use super::{Animator, Playback};
use crate::math::RootTransform;
use crate::pose::LayerMode;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Root {
    /// The last tick's root motion.
    pub(super) motion: RootTransform,
    pub(super) location: RootTransform,
    /// The location before that motion.
    start: RootTransform,
    pub(super) inertia: Option<RootInertia>,
}

impl Root {
    #[inline]
    pub(super) fn skip_step(&mut self) {
        self.start = self.location;
    }

    pub(super) fn place(&mut self, location: RootTransform) {
        (self.location, self.start) = (location, location.then(&self.motion.inverse()));
    }

    pub(super) fn accept(&mut self, step: &RootTransform) {
        self.location = self.start.then(step);
    }

    pub(super) fn is_valid(&self) -> bool {
        [self.motion, self.location, self.start].iter().all(RootTransform::is_valid)
            && self.inertia.is_none_or(|inertia| inertia.is_valid())
    }

    /// Eases from one [`velocity`] to another over `seconds`.
    pub(super) fn ease(&mut self, from: [DVec3; 2], to: [DVec3; 2], seconds: f64) {
        let velocity_change = [0, 1].map(|part| from[part] - to[part]);
        self.inertia = Some(self.inertia.unwrap_or_default().extended(velocity_change, seconds))
            .filter(RootInertia::is_valid);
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
    fn add(&mut self, step: RootTransform, weight: f32) {
        if weight >= 1.0 {
            self.whole = Some(step);
        } else {
            self.translation += step.translation * f64::from(weight);
            if step.rotation != DQuat::IDENTITY {
                self.turn += step.turn() * f64::from(weight);
            }
        }
    }

    fn add_state(&mut self, graph: &Graph, playing: &PlayingState, [from, to]: [Position; 2], weight: f32) {
        let state = graph.state(playing.state);
        for share in playing.clip_weights.list() {
            let synced_clip = &state.synced_clips[usize::from(share.synced_clip)];
            if let Some(track) = &graph.clips[usize::from(synced_clip.clip)].clip.notes().root_motion {
                let ((from, first_lap), (to, last_lap)) = (synced_clip.locate(from), synced_clip.locate(to));
                self.add(
                    track.between(from, to, last_lap - first_lap, synced_clip.duration),
                    share.weight * weight,
                );
            }
        }
    }

    fn step(&self) -> RootTransform {
        match self.whole {
            Some(step) => step,
            None if self.turn == DVec3::ZERO => RootTransform::from_translation(self.translation),
            None => RootTransform::from_parts(self.translation, self.turn),
        }
    }
}

/// A state's root motion, in metres, between two positions given in segments from its current one.
pub(super) fn ahead(graph: &Graph, playing: &PlayingState, segments: [f64; 2]) -> RootTransform {
    let mut mean = Mean::default();
    mean.add_state(
        graph,
        playing,
        segments.map(|segments| position(graph.state(playing.state), playing.sync_time + segments)),
        1.0,
    );
    mean.step()
}

fn position(state: &State, sync_time: f64) -> Position {
    if state.playback == Playback::Once {
        return Position { sync_time: sync_time.clamp(0.0, 1.0), periods: 0 };
    }
    let (period, sync_time) = (state.period as f64, sync_time.clamp(-1e9, 1e9));
    let periods = libm::floor(sync_time / period);
    Position { sync_time: (sync_time - periods * period).clamp(0.0, period), periods: periods as i64 }
}

/// The layers' blended root motion in metres, with the fade weights of `later` seconds from now.
#[inline]
fn blend(
    graph: &Graph,
    layers: &[LayerState],
    later: f64,
    span: impl Fn(&PlayingState) -> [Position; 2],
) -> RootTransform {
    let mut motion = RootTransform::IDENTITY;
    for (layer, desc) in layers.iter().zip(&graph.layers) {
        let weights = layer.weights(later);
        if !desc.moves_root || weights.layer == 0.0 {
            continue;
        }
        let mut mean = Mean::default();
        for (playing, weight) in layer.playing.iter().zip(weights.states).filter(|&(_, weight)| weight > 0.0)
        {
            mean.add_state(graph, playing, span(playing), weight * weights.layer);
        }
        motion = if desc.mode == LayerMode::Additive {
            motion.then(&mean.step())
        } else {
            mean.add(motion, 1.0 - weights.layer);
            mean.step()
        };
    }
    motion
}

/// The layers' linear and angular velocity now or, if `before_tick` gives the current tick's length, at its
/// start.
pub(super) fn velocity(graph: &Graph, layers: &[LayerState], before_tick: Option<f64>) -> [DVec3; 2] {
    const VELOCITY_STEP: f64 = 1.0 / 120.0;
    let step = blend(graph, layers, -before_tick.unwrap_or(0.0), |playing| {
        let state = graph.state(playing.state);
        let (sync_time, way) =
            (before_tick.map_or(playing.sync_time, |_| playing.from), playing.pace * VELOCITY_STEP);
        // A one-shot that has just ended still has the speed at which it arrived.
        let end = if state.playback == Playback::Once {
            (sync_time + way).clamp(0.0, 1.0)
        } else {
            sync_time + way
        };
        [end - way, end].map(|sync_time| position(state, sync_time))
    });
    [step.translation / VELOCITY_STEP, step.turn() / VELOCITY_STEP]
}

impl Animator {
    /// Fade weights are taken at the middle of the tick, so the distance hardly depends on the tick's length.
    pub(super) fn move_root(&mut self, seconds: f64) {
        let mut motion = blend(&self.graph, &self.layers, -0.5 * seconds, PlayingState::span);
        if let Some(inertia) = self.root.inertia {
            let (step, rest) = inertia.after(seconds);
            (motion, self.root.inertia) = (motion.then(&step), rest);
        }
        motion.translation *= self.options.units_per_metre;
        let motion = self.steered(motion);
        (self.root.motion, self.root.start) = (motion, self.root.location);
        self.root.accept(&motion);
        self.reassess_warp();
    }
}
