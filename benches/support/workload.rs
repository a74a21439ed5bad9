//! The workload: a rig of 67 joints that blends a walk with a jog at 60 Hz.

use super::baseline::{self, Baseline};
use super::rigs;
use glam::{Affine3A, Mat4};
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Rig};
use std::sync::Arc;

/// Seconds in a frame.
pub const FRAME: f64 = 1.0 / 60.0;
/// Keys a second in both clips' files.
const KEY_RATE: f64 = 30.0;

/// Where a character starts in each clip, and the weight of the second.
#[derive(Clone, Copy)]
pub struct Start {
    pub times: [f64; 2],
    pub weight: f32,
}

pub struct Workload {
    /// Its clips are the walk and the jog, loaded with the default options.
    pub rig: Arc<Rig>,
    /// The same with the files' own keys, for the baseline.
    exact: Arc<Rig>,
}

impl Workload {
    pub fn load() -> Self {
        let [rig, exact] =
            [false, true].map(|keep_exact_keys| rigs::walker(&["walk", "jog"], keep_exact_keys));
        Self { rig, exact }
    }

    /// The same with its clips compressed.
    #[cfg(feature = "cook")]
    pub fn cooked(&self) -> Self {
        let cook = |clip: &Arc<Clip>| lissom::cook::compress(clip, &self.rig, &Default::default()).unwrap().0;
        let clips: Vec<_> = self.exact.clips().iter().map(cook).collect();
        let mut options = lissom::RigOptions::default();
        options.geometry_bind = self.exact.geometry_bind();
        let bare = Rig::new(self.rig.skeleton().clone(), options).unwrap();
        Self { rig: bare.with_clips(&clips, &mut |warning| panic!("{warning:?}")), exact: self.exact.clone() }
    }

    /// A random phase for each character and clip, and weights from 0.2 to 0.8; the same in every run.
    pub fn starts(&self) -> impl Iterator<Item = Start> {
        let mut state = 1u64;
        let mut fraction = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 40) as f64 / f64::from(1 << 24)
        };
        std::iter::repeat_with(move || Start {
            times: [0, 1].map(|clip| fraction() * self.rig.clips()[clip].duration()),
            weight: (0.2 + 0.6 * fraction()) as f32,
        })
    }

    /// The baseline, with the same skeleton and keys.
    pub fn baseline(&self) -> Baseline {
        let skeleton = self.exact.skeleton();
        let bind = |bind: &glam::DMat4| -> Mat4 { (*bind * self.exact.geometry_bind()).as_mat4() };
        Baseline::new(
            (0..skeleton.joint_count()).map(|joint| skeleton.parent(joint)).collect(),
            skeleton.inverse_binds().iter().map(bind).map(Affine3A::from_mat4).collect(),
            [0, 1].map(|clip| self.baseline_clip(&self.exact.clips()[clip])),
        )
    }

    fn baseline_clip(&self, clip: &Arc<Clip>) -> baseline::Clip {
        let mut playhead = Playhead::new(&self.exact, clip, PlayheadOptions::default()).unwrap();
        playhead.set_mode(PlayMode::Once);
        let mut pose = Pose::new(&self.exact, PoseOptions::default()).unwrap();
        let last_key = (clip.duration() * KEY_RATE).round() as u32;
        let times: Vec<f64> = (0..=last_key).map(|key| f64::from(key) / KEY_RATE).collect();
        let pose_at = |&time: &f64| {
            playhead.seek(time).unwrap();
            pose.sample(&playhead).unwrap();
            pose.local_transforms().map(|local| (local.translation, local.rotation, local.scale)).collect()
        };
        baseline::Clip::new(&times, &times.iter().map(pose_at).collect::<Vec<_>>())
    }
}
