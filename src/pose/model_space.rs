//! Layers that mix rotations in model space. They need the whole layer at once, and each joint's ancestors.

use super::arcs::ModelArcs;
use super::workspace::Method;
use crate::asset::Skeleton;
use crate::kernel::Weights;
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

/// What a character's model-space layers keep between evaluations.
#[derive(Debug, Default)]
pub(super) struct ModelSpace {
    /// Empty unless the rig is too large for the call stack.
    layer: Box<[JointGroup]>,
    /// The same. For each joint: beneath the layer, in the layer, and in the result.
    model_rotations: Box<[[ModelRotation; 3]]>,
    pub(super) arcs: ModelArcs,
    /// Tells the layer that is being applied from the character's others.
    pub(super) layer_key: u8,
}

impl ModelSpace {
    /// `None` if the call stack will do.
    pub(super) fn new(skeleton: &Skeleton) -> Option<Box<Self>> {
        let joints = skeleton.joint_count();
        (joints > STACK_JOINTS).then(|| {
            let model_rotations = vec![[ModelRotation::ROOT; 3]; joints].into();
            Box::new(Self { layer: skeleton.rest_groups.clone(), model_rotations, ..Self::default() })
        })
    }

    /// Lays the pose that `write_layer` gives over `out`.
    #[inline(never)]
    pub(super) fn overlay(
        &mut self,
        method: Method,
        write_layer: &dyn Fn(&mut [JointGroup]),
        weights: Weights,
        out: &mut [JointGroup],
    ) {
        let (mut groups, mut rotations) =
            (ArrayVec::<_, { STACK_JOINTS / LANES }>::new(), ArrayVec::<_, STACK_JOINTS>::new());
        let (layer, model_rotations) = match self.layer.is_empty() {
            false => (&mut *self.layer, &mut *self.model_rotations),
            true => {
                groups.extend(out.iter().copied());
                rotations
                    .extend(std::iter::repeat_n([ModelRotation::ROOT; 3], method.skeleton.joint_count()));
                (&mut *groups, &mut *rotations)
            }
        };
        write_layer(layer);
        let mix = |joint, pair, weight| {
            self.arcs.mix((self.layer_key, joint as u32), pair, weight, method.rotations)
        };
        overlay_in_model_space(method, layer, weights, model_rotations, mix, out);
    }
}

fn overlay_in_model_space(
    method: Method,
    layer: &[JointGroup],
    weights: Weights,
    model_rotations: &mut [[ModelRotation; 3]],
    mut mix: impl FnMut(usize, [Quat; 2], f32) -> Quat,
    out: &mut [JointGroup],
) {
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
            let local = parent
                .reflected(quat::mul(parent.turn.conjugate(), mix(joint, [base.turn, layered.turn], weight)));
            group.set_channel(joint % LANES, Channel::Rotation, quat::normalize(local).into());
        }
        model_rotations[joint][2] = parent.child(group, joint % LANES);
    }
}

/// Expresses rotation deltas about the model's axes in their joints' own, as `base` has turned those. `deltas` start at
/// the group `first`.
pub(super) fn localize(skeleton: &Skeleton, base: &[JointGroup], first: usize, deltas: &mut [JointGroup]) {
    let local =
        |joint: usize| Quat::from_array(base[joint / LANES].channel(joint % LANES, Channel::Rotation));
    // Joints that turn come in chains, so the last two are usually enough to find a parent.
    let mut known = [(usize::MAX, Quat::IDENTITY); 2];
    for joint in first * LANES..skeleton.joint_count().min((first + deltas.len()) * LANES) {
        let group = &mut deltas[joint / LANES - first];
        let [x, y, z, w] = group.channel(joint % LANES, Channel::Rotation);
        if [x, y, z] == [0.0; 3] {
            continue;
        }
        let mut model = local(joint);
        for ancestor in skeleton.lineage(joint).skip(1) {
            let found = known.iter().find(|&&(other, _)| other == ancestor);
            model = quat::mul(found.map_or_else(|| local(ancestor), |&(_, rotation)| rotation), model);
            if found.is_some() {
                break;
            }
        }
        known = [(joint, model), known[0]];
        let axis = quat::rotate(model.conjugate(), Vec3::new(x, y, z));
        group.set_channel(joint % LANES, Channel::Rotation, [axis.x, axis.y, axis.z, w]);
    }
}
