//! Keys that a test knows, and what lies between them in double precision.

use crate::oracle::{self, Local};
use crate::synthetic::Random;
use lissom::glam::{DQuat, Quat};
use lissom::*;
use std::sync::Arc;

/// A whole pose at each key.
pub struct Source {
    pub times: Vec<f64>,
    pub poses: Vec<Vec<Transform>>,
}

impl Source {
    /// Each joint sways about its rest pose, turning by up to `speed` radians a second.
    pub fn swaying(rig: &Rig, times: Vec<f64>, speed: f32) -> Self {
        let pose = |&time: &f64| {
            let mut random = Random(3);
            let sway = |rest: &Transform| {
                let wave = (random.vector(3.0) + random.vector(speed) * time as f32).map(f32::sin);
                Transform {
                    translation: rest.translation * (1.0 + 0.2 * wave.x),
                    rotation: rest.rotation * Quat::from_scaled_axis(wave),
                    scale: rest.scale * (1.0 + 0.05 * wave),
                }
            };
            rig.skeleton().rest_pose().iter().map(sway).collect()
        };
        Self { poses: times.iter().map(pose).collect(), times }
    }

    pub fn clip(&self, rig: &Rig) -> Arc<Clip> {
        self.builder(rig).build().unwrap()
    }

    pub fn builder(&self, rig: &Rig) -> ClipBuilder {
        let paths: Vec<_> = rig.skeleton().joint_paths().collect();
        let mut clip = ClipBuilder::new("source", &paths);
        for joint in 0..paths.len() {
            clip.translations(joint, self.keys(|pose| pose[joint].translation));
            clip.rotations(joint, self.keys(|pose| pose[joint].rotation));
            clip.scales(joint, self.keys(|pose| pose[joint].scale));
        }
        clip
    }

    fn keys<T>(&self, value: impl Fn(&Vec<Transform>) -> T) -> Keys<T> {
        Keys::new(&*self.times, self.poses.iter().map(value).collect::<Vec<_>>())
    }

    pub fn between(&self, key: usize, t: f64) -> impl Iterator<Item = Local> {
        self.poses[key].iter().zip(&self.poses[key + 1]).map(move |(from, to)| {
            let (from, to) = (oracle::widen(from), oracle::widen(to));
            (from.0.lerp(to.0, t), slerp(from.1, to.1, t), from.2.lerp(to.2, t))
        })
    }

    /// The pose at a time within the keys.
    #[cfg(feature = "cook")]
    pub fn at(&self, time: f64) -> Vec<Local> {
        let key = self.times.partition_point(|&key| key <= time).clamp(1, self.times.len() - 1) - 1;
        self.between(key, (time - self.times[key]) / (self.times[key + 1] - self.times[key])).collect()
    }
}

fn slerp(from: DQuat, to: DQuat, t: f64) -> DQuat {
    let turn = from.inverse() * if from.dot(to) < 0.0 { -to } else { to };
    let angle = 2.0 * turn.xyz().length().atan2(turn.w);
    from * DQuat::from_scaled_axis(turn.xyz().normalize_or_zero() * angle * t)
}

pub fn even(keys: u32, rate: f64) -> Vec<f64> {
    (0..keys).map(|key| f64::from(key) / rate).collect()
}
