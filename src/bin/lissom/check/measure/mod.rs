//! Measurements of how a pose moves. They use only the public API, and the tests of the constraint stack share them.

pub mod bend;
pub mod continuity;
pub mod slide;

use lissom::glam::{Affine3A, Mat4, Quat, Vec3A};
use lissom::{Pose, Result};

/// A pose at one moment, in character space: Y-up metres, without root motion.
#[derive(Clone)]
pub struct Sample {
    pub positions: Vec<Vec3A>,
    /// Relative to each joint's parent.
    pub rotations: Vec<Quat>,
    models: Vec<[f32; 16]>,
    placement: Affine3A,
}

impl Sample {
    pub fn of(pose: &mut Pose) -> Result<Self> {
        let (mut models, placement) = (vec![[0.0; 16]; pose.joint_count()], pose.rig().placement());
        pose.model_matrices(&mut models)?;
        let position = |model: &[f32; 16]| placement.transform_point3a(Vec3A::from_slice(&model[12..]));
        Ok(Self {
            positions: models.iter().map(position).collect(),
            rotations: pose.local_transforms().map(|local| local.rotation).collect(),
            models,
            placement,
        })
    }

    pub fn transform(&self, joint: usize) -> Affine3A {
        self.placement * Affine3A::from_mat4(Mat4::from_cols_array(&self.models[joint]))
    }
}

/// The rotation vector of the short arc between two rotations.
pub fn turn(from: Quat, to: Quat) -> Vec3A {
    if from == to {
        return Vec3A::ZERO;
    }
    let turn = to * from.conjugate();
    let (axis, sine) = Vec3A::from(turn.xyz()).normalize_and_length();
    axis * (2.0 * libm::atan2f(sine, turn.w.abs())).copysign(turn.w)
}

/// The item with the largest value, and that value.
pub fn largest<T>(items: impl IntoIterator<Item = (T, f32)>) -> Option<(T, f32)> {
    items.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
}
