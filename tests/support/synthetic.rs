//! Rigs and clips made from a seed or by hand, for tests that need no corpus.

#![allow(dead_code, reason = "each test binary uses a part")]

use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::sync::Arc;

/// A seeded stream of numbers.
#[derive(Clone)]
pub struct Random(pub u64);

impl Random {
    /// From `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * ((self.0 >> 40) as f32 / (1 << 24) as f32)
    }

    pub fn chance(&mut self, share: f32) -> bool {
        self.between(0.0, 1.0) < share
    }

    pub fn vector(&mut self, reach: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-reach, reach)))
    }

    /// Its scale is uneven, and now and then negative.
    pub fn transform(&mut self) -> Transform {
        let mirror = Vec3::from_array([(); 3].map(|()| if self.chance(0.1) { -1.0 } else { 1.0 }));
        Transform {
            translation: self.vector(0.3),
            rotation: Quat::from_scaled_axis(self.vector(3.0)),
            scale: (Vec3::ONE + self.vector(0.05)) * mirror,
        }
    }

    /// A forest with long limbs, branches and a few roots.
    pub fn rig(&mut self, joints: usize) -> Arc<Rig> {
        let mut paths: Vec<String> = Vec::new();
        for joint in 0..joints {
            let parent = if self.chance(0.6) { joint as f32 - 1.0 } else { self.between(-1.0, joint as f32) };
            paths.push(if parent < 0.0 {
                format!("{joint}")
            } else {
                format!("{}/{joint}", paths[parent as usize])
            });
        }
        rig(&paths, &(0..joints).map(|_| self.transform()).collect::<Vec<_>>())
    }

    /// Smooth motion about a random pose, at `rate` keys a second. About `share` of the channels move; of
    /// the others, half are constant and half are absent.
    pub fn motion(&mut self, rig: &Rig, keys: usize, rate: f64, share: f32) -> ClipBuilder {
        let paths: Vec<_> = rig.skeleton().joint_paths().collect();
        let times: Arc<[f64]> = (0..keys).map(|key| key as f64 / rate).collect();
        let mut clip = ClipBuilder::new("motion", &paths);
        for joint in 0..paths.len() {
            let Transform { translation, rotation, scale } = self.transform();
            if let Some(keys) = self.keys(&times, share, |wave| translation + wave * 0.1) {
                clip.translations(joint, keys);
            }
            if let Some(keys) = self.keys(&times, share, |wave| rotation * Quat::from_scaled_axis(wave * 0.4))
            {
                clip.rotations(joint, keys);
            }
            if let Some(keys) = self.keys(&times, share, |wave| scale + wave * 0.03) {
                clip.scales(joint, keys);
            }
        }
        clip
    }

    fn keys<T>(&mut self, times: &Arc<[f64]>, share: f32, value: impl Fn(Vec3) -> T) -> Option<Keys<T>> {
        if !self.chance(share) {
            return self.chance(0.5).then(|| Keys::constant(value(Vec3::ZERO)));
        }
        let (phase, speed) = (self.vector(3.0), self.vector(6.0));
        let values = times.iter().map(|&time| value((phase + speed * time as f32).map(f32::sin)));
        Some(Keys::new(times.clone(), values.collect::<Vec<_>>()))
    }
}

/// A rig whose rest pose is its bind pose.
pub fn rig(paths: &[impl AsRef<str>], rest: &[Transform]) -> Arc<Rig> {
    let skeleton = Skeleton::new(paths, rest, None, SkeletonOptions::default()).unwrap();
    Rig::new(skeleton, RigOptions::default()).unwrap()
}

pub const ARM: [&str; 3] = ["Shoulder", "Shoulder/Elbow", "Shoulder/Elbow/Hand"];

/// Three joints along X, at 0, 1 and 2.
pub fn arm() -> Arc<Rig> {
    rig(&ARM, &[Vec3::ZERO, Vec3::X, Vec3::X].map(Transform::from_translation))
}

/// A clip for [`arm`] that turns the shoulder about Z, by these degrees at these times.
pub fn swing(times: &[f64], degrees: &[f32]) -> ClipBuilder {
    let turns: Vec<_> = degrees.iter().map(|degrees| Quat::from_rotation_z(degrees.to_radians())).collect();
    let mut clip = ClipBuilder::new("swing", &ARM);
    clip.rotations(0, Keys::new(times, turns));
    clip
}

/// A playhead that plays once, from `time`.
pub fn playhead_at(rig: &Rig, clip: &Arc<Clip>, time: f64) -> Playhead {
    let mut options = PlayheadOptions::default();
    (options.mode, options.start_time) = (PlayMode::Once, time);
    Playhead::new(rig, clip, options).unwrap()
}

pub fn pose_with(rig: &Arc<Rig>, simd: Option<SimdLevel>, rotation_blend: RotationBlend) -> Pose {
    let mut options = PoseOptions::default();
    (options.simd, options.rotation_blend) = (simd, rotation_blend);
    Pose::new(rig, options).unwrap()
}

pub fn rest_pose(rig: &Arc<Rig>) -> Pose {
    Pose::new(rig, PoseOptions::default()).unwrap()
}

pub fn pose_at(rig: &Arc<Rig>, clip: &Arc<Clip>, time: f64) -> Pose {
    let mut pose = rest_pose(rig);
    pose.sample(&playhead_at(rig, clip, time)).unwrap();
    pose
}
