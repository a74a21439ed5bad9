//! The baseline's method for any number of clips and layers. The baseline itself has two, and never changes;
//! the benchmark shows both on one case, so that they can be compared.

use glam::{Affine3A, Mat4, Quat, Vec3};
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Rig, Transform};
use std::sync::Arc;

const KEY_RATE: f64 = 30.0;

/// A joint's keys. A channel that is constant has one.
struct Track {
    translations: Vec<Vec3>,
    rotations: Vec<Quat>,
    scales: Vec<Vec3>,
}

struct Keys {
    times: Vec<f32>,
    tracks: Vec<Track>,
    duration: f64,
}

impl Keys {
    fn new(rig: &Arc<Rig>, clip: &Arc<Clip>) -> Self {
        let mut playhead = Playhead::new(rig, clip, PlayheadOptions::default()).unwrap();
        playhead.set_mode(PlayMode::Once);
        let mut pose = Pose::new(rig, PoseOptions::default()).unwrap();
        let (duration, intervals) = (clip.duration(), (clip.duration() * KEY_RATE).round().max(1.0));
        let times: Vec<f64> =
            (0..=intervals as u32).map(|key| f64::from(key) / intervals * duration).collect();
        let pose_at = |&time: &f64| -> Vec<Transform> {
            playhead.seek(time).and_then(|()| pose.sample(&playhead)).unwrap();
            pose.local_transforms().collect()
        };
        let poses: Vec<_> = times.iter().map(pose_at).collect();
        fn cut<T: Copy>(values: impl Iterator<Item = T>, is_near: fn(T, T, f32) -> bool) -> Vec<T> {
            let values: Vec<T> = values.collect();
            if values.iter().all(|&value| is_near(value, values[0], 1e-5)) { vec![values[0]] } else { values }
        }
        let track = |joint: usize| Track {
            translations: cut(poses.iter().map(|pose| pose[joint].translation), Vec3::abs_diff_eq),
            rotations: cut(poses.iter().map(|pose| pose[joint].rotation), Quat::abs_diff_eq),
            scales: cut(poses.iter().map(|pose| pose[joint].scale), Vec3::abs_diff_eq),
        };
        let tracks = (0..poses[0].len()).map(track).collect();
        Self { times: times.iter().map(|&time| time as f32).collect(), tracks, duration }
    }

    #[inline]
    fn value<T: Copy>(&self, values: &[T], time: f32, mix: impl Fn(T, T, f32) -> T) -> T {
        let [only] = values else {
            let after = self.times.partition_point(|&key| key <= time).clamp(1, values.len() - 1);
            let span = &self.times[after - 1..];
            return mix(values[after - 1], values[after], (time - span[0]) / (span[1] - span[0]));
        };
        *only
    }

    fn sample(&self, time: f32) -> impl Iterator<Item = (Vec3, Quat, Vec3)> {
        self.tracks.iter().map(move |track| {
            let rotation = self.value(&track.rotations, time, Quat::lerp);
            (
                self.value(&track.translations, time, Vec3::lerp),
                rotation,
                self.value(&track.scales, time, Vec3::lerp),
            )
        })
    }
}

/// A clip, and its share over the layers beneath it. The lowest has no share.
#[derive(Clone, Copy)]
pub struct Layer {
    pub clip: usize,
    pub time: f64,
    pub weight: f32,
}

pub struct Layered {
    parents: Vec<Option<usize>>,
    binds: Vec<Affine3A>,
    clips: Vec<Keys>,
    pose: Vec<(Vec3, Quat, Vec3)>,
    models: Vec<Affine3A>,
    characters: Vec<Vec<Layer>>,
    pub palettes: Vec<Mat4>,
}

impl Layered {
    pub fn new(rig: &Arc<Rig>, characters: &[Vec<Layer>]) -> Self {
        let (skeleton, joints) = (rig.skeleton(), rig.skeleton().joint_count());
        let bind = |bind: &glam::DMat4| Affine3A::from_mat4((*bind * rig.geometry_bind()).as_mat4());
        Self {
            parents: (0..joints).map(|joint| skeleton.parent(joint)).collect(),
            binds: skeleton.inverse_binds().iter().map(bind).collect(),
            clips: rig.clips().iter().map(|clip| Keys::new(rig, clip)).collect(),
            pose: vec![Default::default(); joints],
            models: vec![Affine3A::IDENTITY; joints],
            characters: characters.to_vec(),
            palettes: vec![Mat4::IDENTITY; joints * characters.len()],
        }
    }

    pub fn frame(&mut self, seconds: f64) {
        for (layers, palette) in self.characters.iter_mut().zip(self.palettes.chunks_mut(self.pose.len())) {
            for (level, Layer { clip, time, weight }) in layers.iter_mut().enumerate() {
                let clip = &self.clips[*clip];
                *time += seconds - if *time + seconds >= clip.duration { clip.duration } else { 0.0 };
                let pairs = self.pose.iter_mut().zip(clip.sample(*time as f32));
                match level {
                    0 => pairs.for_each(|(out, local)| *out = local),
                    _ => pairs.for_each(|(out, (t, r, s))| {
                        *out = (out.0.lerp(t, *weight), out.1.lerp(r, *weight), out.2.lerp(s, *weight));
                    }),
                }
            }
            for (joint, (&(translation, rotation, scale), out)) in self.pose.iter().zip(palette).enumerate() {
                let local = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
                self.models[joint] = self.parents[joint].map_or(local, |parent| self.models[parent] * local);
                *out = (self.models[joint] * self.binds[joint]).into();
            }
        }
    }
}
