//! A torso with a head, two arms and a tail, standing still.

use crate::synthetic;
use lissom::glam::{Quat, Vec3};
use lissom::{Pose, Rig, Transform};
use std::sync::Arc;

pub const PELVIS: usize = 0;
pub const CHEST: usize = 1;
pub const HEAD: usize = 2;
pub const HANDS: [usize; 2] = [5, 8];
pub const TAIL: [usize; 2] = [9, 13];

pub fn rig() -> Arc<Rig> {
    let mut joints: Vec<(String, Transform)> = Vec::new();
    let mut add = |parent: Option<usize>, translation: Vec3, rotation: Quat| {
        let path = parent.map_or("0".into(), |parent| format!("{}/{}", joints[parent].0, joints.len()));
        joints.push((path, Transform { translation, rotation, scale: Vec3::ONE }));
        Some(joints.len() - 1)
    };
    let pelvis = add(None, Vec3::Y, Quat::IDENTITY);
    let chest = add(pelvis, Vec3::Y * 0.3, Quat::IDENTITY);
    add(chest, Vec3::Y * 0.3, Quat::IDENTITY);
    for side in [1.0, -1.0] {
        let shoulder = add(chest, Vec3::new(0.2 * side, 0.15, 0.0), Quat::IDENTITY);
        let elbow = add(shoulder, Vec3::NEG_Y * 0.3, Quat::from_rotation_x(-1.8));
        add(elbow, Vec3::NEG_Y * 0.3, Quat::IDENTITY);
    }
    (0..5).fold(pelvis, |parent, _| add(parent, Vec3::NEG_Z * 0.15, Quat::from_rotation_x(0.4)));
    let (paths, rest): (Vec<_>, Vec<_>) = joints.into_iter().unzip();
    synthetic::rig(&paths, &rest)
}

pub fn position(pose: &Pose, joint: usize) -> Vec3 {
    pose.model_transform(joint).unwrap().translation.into()
}
