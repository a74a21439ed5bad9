//! Blends the clips' root motion into one step for each tick.

use super::graph::voice::Position;
use super::graph::{Graph, State};
use super::layer::{LayerState, Playing};
use super::{Animator, Playback};
use crate::math::RootTransform;
use crate::pose::LayerMode;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Root {
    /// The last tick's step.
    pub(super) motion: RootTransform,
    pub(super) location: RootTransform,
    /// Where that step started.
    start: RootTransform,
    drift: Option<Drift>,
}

/// The velocity that states had when they were pushed out of a full layer. It dies away, as the gap that
/// they leave in the pose does.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Drift {
    /// Linear, then angular.
    velocity: [DVec3; 2],
    seconds_left: f64,
}

impl Root {
    #[inline]
    pub(super) fn stand(&mut self) {
        self.start = self.location;
    }

    pub(super) fn place(&mut self, location: RootTransform) {
        (self.location, self.start) = (location, location.then(&self.motion.inverse()));
    }

    pub(super) fn accept(&mut self, step: &RootTransform) {
        self.location = self.start.then(step);
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_finite =
            |drift: Drift| drift.velocity.iter().all(|part| part.is_finite()) && drift.seconds_left > 0.0;
        [self.motion, self.location, self.start].iter().all(RootTransform::is_valid)
            && self.drift.is_none_or(is_finite)
    }

    /// Takes over the part that a layer's oldest state had in its velocity, as the next takes its weight.
    pub(super) fn push_out(&mut self, graph: &Graph, layer: &LayerState, seconds: f64) {
        const PROBE: f64 = 1.0 / 120.0;
        let [oldest, next] = [0, 1].map(|index| {
            let playing = &layer.playing[index];
            let step = ahead(graph, playing, [0.0, playing.pace * PROBE]);
            [step.translation, step.turn()]
        });
        let weight = layer.weighted(0.0).next().map_or(0.0, |(_, weight)| f64::from(weight * layer.weight));
        let earlier = self.drift.unwrap_or_default().velocity;
        let velocity = [0, 1].map(|part| earlier[part] + (oldest[part] - next[part]) * (weight / PROBE));
        self.drift = Some(Drift { velocity, seconds_left: seconds });
    }

    fn drifted(&mut self, motion: RootTransform, seconds: f64) -> RootTransform {
        let Some(Drift { velocity, seconds_left }) = self.drift else { return motion };
        let left = (1.0 - seconds / seconds_left).max(0.0);
        let [shift, turn] = velocity.map(|part| part * (seconds_left * (1.0 - left * left * left) / 3.0));
        let velocity = velocity.map(|part| part * (left * left));
        self.drift = (left > 0.0).then_some(Drift { velocity, seconds_left: seconds_left * left });
        motion.then(&RootTransform::from_parts(shift, turn))
    }
}

/// A weighted sum of steps. One that has all the weight is kept exactly, however far it turns.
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

    fn add_state(&mut self, graph: &Graph, playing: &Playing, [from, to]: [Position; 2], weight: f32) {
        let state = graph.state(playing.state);
        for share in playing.shares.list() {
            let voice = &state.voices[usize::from(share.voice)];
            if let Some(track) = &graph.clips[usize::from(voice.clip)].clip.notes().root_motion {
                let ((from, first_lap), (to, last_lap)) = (voice.locate(from), voice.locate(to));
                self.add(
                    track.between(from, to, last_lap - first_lap, voice.duration),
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

/// A state's own step, in metres, between two places that are so many beats from where it stands.
pub(super) fn ahead(graph: &Graph, playing: &Playing, beats: [f64; 2]) -> RootTransform {
    let mut mean = Mean::default();
    mean.add_state(
        graph,
        playing,
        beats.map(|beats| position(graph.state(playing.state), playing.beat + beats)),
        1.0,
    );
    mean.step()
}

fn position(state: &State, beat: f64) -> Position {
    if state.playback == Playback::Once {
        return Position { beat: beat.clamp(0.0, 1.0), periods: 0 };
    }
    let (period, beat) = (state.period as f64, beat.clamp(-1e9, 1e9));
    let periods = libm::floor(beat / period);
    Position { beat: (beat - periods * period).clamp(0.0, period), periods: periods as i64 }
}

impl Animator {
    /// Fades count with their weights at the middle of the tick, so the distance hardly depends on its length.
    pub(super) fn move_root(&mut self, seconds: f64) {
        let mut motion = RootTransform::IDENTITY;
        for (layer, desc) in self.layers.iter().zip(&self.graph.layers) {
            if !desc.moves_root || layer.weight == 0.0 {
                continue;
            }
            let (mut mean, mut covered) = (Mean::default(), 0.0);
            for (playing, weight) in layer.weighted(-0.5 * seconds) {
                if weight > 0.0 && !playing.shares.list().is_empty() {
                    mean.add_state(&self.graph, playing, playing.span(), weight * layer.weight);
                    covered += weight * layer.weight;
                }
            }
            motion = if desc.mode == LayerMode::Additive {
                motion.then(&mean.step())
            } else {
                mean.add(motion, (1.0 - covered).max(0.0));
                mean.step()
            };
        }
        let mut motion = self.root.drifted(motion, seconds);
        motion.translation *= self.options.units_per_metre;
        let motion = self.steered(motion);
        (self.root.motion, self.root.start) = (motion, self.root.location);
        self.root.accept(&motion);
        self.reassess_warp();
    }
}
