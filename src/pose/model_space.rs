//! Layers that mix rotations in model space. They need the whole layer at once, and each joint's ancestors.

use super::workspace::Method;
use crate::asset::Skeleton;
use crate::kernel::{RotationBlend, Weights};
use crate::math::{Channel, JointGroup, LANES, quat};
use arrayvec::ArrayVec;
use glam::{Quat, Vec3};

/// Rigs up to this size use the call stack.
const STACK_JOINTS: usize = 128;

/// A joint's turn in model space, and the signs that the scales above and in it give to its axes.
#[derive(Clone, Copy, Debug)]
struct ModelRotation {
    turn: Quat,
    signs: Vec3,
}

impl ModelRotation {
    const ROOT: Self = Self { turn: Quat::IDENTITY, signs: Vec3::ONE };

    /// A child's rotation as it looks through this joint's signs, or the reverse.
    fn reflected(self, rotation: Quat) -> Quat {
        Quat::from_vec4((rotation.xyz() * self.signs * self.signs.element_product()).extend(rotation.w))
    }

    fn child(self, group: &JointGroup, lane: usize) -> Self {
        let local = group.get(lane);
        Self {
            turn: quat::mul(self.turn, self.reflected(local.rotation)),
            signs: self.signs * local.scale.signum(),
        }
    }
}

/// The memory for a rig that is too large for the call stack.
#[derive(Debug)]
pub(super) struct ModelSpaceScratch {
    layer: Box<[JointGroup]>,
    /// For each joint: beneath the layer, in the layer, and in the result.
    model_rotations: Box<[[ModelRotation; 3]]>,
}

impl ModelSpaceScratch {
    pub(super) fn new(skeleton: &Skeleton) -> Option<Box<Self>> {
        let joints = skeleton.joint_count();
        (joints > STACK_JOINTS).then(|| {
            let model_rotations = vec![[ModelRotation::ROOT; 3]; joints].into();
            Box::new(Self { layer: skeleton.rest_groups.clone(), model_rotations })
        })
    }

    /// Lays the pose that `write_layer` gives over `out`.
    #[inline(never)]
    pub(super) fn overlay(
        scratch: Option<&mut Self>,
        method: Method,
        write_layer: &dyn Fn(&mut [JointGroup]),
        weights: Weights,
        out: &mut [JointGroup],
    ) {
        let (mut groups, mut rotations) =
            (ArrayVec::<_, { STACK_JOINTS / LANES }>::new(), ArrayVec::<_, STACK_JOINTS>::new());
        let (layer, model_rotations) = match scratch {
            Some(scratch) => (&mut *scratch.layer, &mut *scratch.model_rotations),
            None => {
                groups.extend(out.iter().copied());
                rotations
                    .extend(std::iter::repeat_n([ModelRotation::ROOT; 3], method.skeleton.joint_count()));
                (&mut *groups, &mut *rotations)
            }
        };
        write_layer(layer);
        overlay_in_model_space(method, layer, weights, model_rotations, out);
    }
}

fn overlay_in_model_space(
    method: Method,
    layer: &[JointGroup],
    weights: Weights,
    model_rotations: &mut [[ModelRotation; 3]],
    out: &mut [JointGroup],
) {
    let mix = if method.rotations == RotationBlend::Slerp { quat::slerp } else { quat::nlerp };
    let above = |model_rotations: &[[ModelRotation; 3]], joint| {
        method.skeleton.parent(joint).map_or([ModelRotation::ROOT; 3], |parent| model_rotations[parent])
    };
    for joint in 0..model_rotations.len() {
        let ([base, layered, _], group, lane) = (above(model_rotations, joint), joint / LANES, joint % LANES);
        model_rotations[joint] =
            [base.child(&out[group], lane), layered.child(&layer[group], lane), ModelRotation::ROOT];
    }
    method.kernels.overlay(layer, weights, out);
    for joint in 0..model_rotations.len() {
        let ([.., parent], [base, layered, _]) = (above(model_rotations, joint), model_rotations[joint]);
        let (group, weight) = (&mut out[joint / LANES], weights.of_joint(joint));
        if weight > 0.0 {
            let local =
                parent.reflected(quat::mul(parent.turn.conjugate(), mix(base.turn, layered.turn, weight)));
            group.set_channel(joint % LANES, Channel::Rotation, quat::normalize(local).into());
        }
        model_rotations[joint][2] = parent.child(group, joint % LANES);
    }
}
