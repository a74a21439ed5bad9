//! The baseline: the chain as anyone would write it with glam. Every ratio rests on it, so it never changes.
//!
//! Constant channels are cut to one key, each other channel takes a binary search, keys and poses mix by
//! lerp and nlerp, and the hierarchy is in `Affine3A`.

use glam::{Affine3A, Mat4, Quat, Vec3};

/// A channel that stays this close to its first key is constant. Exporters leave such noise.
const STILL: f32 = 1e-5;

/// A joint's translation, rotation and scale.
pub type Local = (Vec3, Quat, Vec3);

struct Channel<T> {
    times: Vec<f32>,
    values: Vec<T>,
}

impl<T: Copy> Channel<T> {
    fn new(times: &[f32], values: impl Iterator<Item = T>, is_near: impl Fn(T, T, f32) -> bool) -> Self {
        let values: Vec<T> = values.collect();
        let is_constant = values.iter().all(|&value| is_near(value, values[0], STILL));
        let keys = if is_constant { 1 } else { values.len() };
        Self { times: times[..keys].to_vec(), values: values[..keys].to_vec() }
    }

    #[inline]
    fn sample(&self, time: f32, mix: impl Fn(T, T, f32) -> T) -> T {
        if self.values.len() == 1 {
            return self.values[0];
        }
        let next = self.times.partition_point(|&key| key <= time).clamp(1, self.times.len() - 1);
        let (from, to) = (self.times[next - 1], self.times[next]);
        mix(self.values[next - 1], self.values[next], (time - from) / (to - from))
    }
}

struct Track {
    translation: Channel<Vec3>,
    rotation: Channel<Quat>,
    scale: Channel<Vec3>,
}

/// Keys for every joint.
pub struct Clip {
    tracks: Vec<Track>,
    duration: f64,
}

impl Clip {
    /// `poses` has every joint's transform at each of `times`, which start at zero.
    pub fn new(times: &[f64], poses: &[Vec<Local>]) -> Self {
        let duration = times[times.len() - 1];
        let times: Vec<f32> = times.iter().map(|&time| time as f32).collect();
        let track = |joint: usize| Track {
            translation: Channel::new(&times, poses.iter().map(|pose| pose[joint].0), Vec3::abs_diff_eq),
            rotation: Channel::new(&times, poses.iter().map(|pose| pose[joint].1), Quat::abs_diff_eq),
            scale: Channel::new(&times, poses.iter().map(|pose| pose[joint].2), Vec3::abs_diff_eq),
        };
        Self { tracks: (0..poses[0].len()).map(track).collect(), duration }
    }

    fn sample(&self, time: f32, pose: &mut [Local]) {
        for (local, track) in pose.iter_mut().zip(&self.tracks) {
            *local = (
                track.translation.sample(time, Vec3::lerp),
                track.rotation.sample(time, Quat::lerp),
                track.scale.sample(time, Vec3::lerp),
            );
        }
    }
}

/// What one character has of its own.
pub struct Character {
    times: [f64; 2],
    weight: f32,
    /// The result of the last frame.
    pub palette: Vec<Mat4>,
}

/// A skeleton, two clips, and working memory that all characters share.
pub struct Baseline {
    parents: Vec<Option<usize>>,
    inverse_binds: Vec<Affine3A>,
    clips: [Clip; 2],
    poses: [Vec<Local>; 2],
    models: Vec<Affine3A>,
}

impl Baseline {
    pub fn new(parents: Vec<Option<usize>>, inverse_binds: Vec<Affine3A>, clips: [Clip; 2]) -> Self {
        let pose = vec![(Vec3::ZERO, Quat::IDENTITY, Vec3::ONE); parents.len()];
        let models = vec![Affine3A::IDENTITY; parents.len()];
        Self { parents, inverse_binds, clips, poses: [pose.clone(), pose], models }
    }

    /// A character at these times in the two clips, with `weight` going to the second.
    pub fn character(&self, times: [f64; 2], weight: f32) -> Character {
        Character { times, weight, palette: vec![Mat4::IDENTITY; self.parents.len()] }
    }

    /// The chain: advance, sample two clips, blend, local to model, and write the palette.
    pub fn frame(&mut self, character: &mut Character, seconds: f64) {
        for ((clip, time), pose) in self.clips.iter().zip(&mut character.times).zip(&mut self.poses) {
            *time += seconds;
            if *time >= clip.duration {
                *time -= clip.duration;
            }
            clip.sample(*time as f32, pose);
        }
        let ([from, to], weight) = (&self.poses, character.weight);
        for (joint, (from, to)) in from.iter().zip(to).enumerate() {
            let local = Affine3A::from_scale_rotation_translation(
                from.2.lerp(to.2, weight),
                from.1.lerp(to.1, weight),
                from.0.lerp(to.0, weight),
            );
            self.models[joint] = self.parents[joint].map_or(local, |parent| self.models[parent] * local);
        }
        for ((out, model), bind) in character.palette.iter_mut().zip(&self.models).zip(&self.inverse_binds) {
            *out = Mat4::from(*model * *bind);
        }
    }
}
