//! The hierarchy in double precision, with none of the library's arithmetic.

use lissom::glam::{DMat4, DQuat, DVec3};
use lissom::{Pose, Skeleton, Transform};

pub type Local = (DVec3, DQuat, DVec3);

pub fn widen(local: &Transform) -> Local {
    (local.translation.as_dvec3(), local.rotation.as_dquat().normalize(), local.scale.as_dvec3())
}

pub fn models(skeleton: &Skeleton, locals: impl Iterator<Item = Local>) -> Vec<DMat4> {
    let mut models: Vec<DMat4> = Vec::new();
    for (joint, (translation, rotation, scale)) in locals.enumerate() {
        let local = DMat4::from_scale_rotation_translation(scale, rotation, translation);
        models.push(skeleton.parent(joint).map_or(local, |parent| models[parent] * local));
    }
    models
}

/// What one of a pose's matrix calls writes.
pub fn written<const FLOATS: usize>(
    pose: &mut Pose,
    write: fn(&mut Pose, &mut [[f32; FLOATS]]) -> lissom::Result<()>,
) -> Vec<[f32; FLOATS]> {
    let mut out = vec![[f32::NAN; FLOATS]; pose.joint_count()];
    write(pose, &mut out).unwrap();
    out
}

pub fn matrix(columns: &[f32; 16]) -> DMat4 {
    DMat4::from_cols_array(&columns.map(f64::from))
}
