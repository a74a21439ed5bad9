//! Blends and layers on bare joint groups, for the mixer and the animator alike.

use super::Mask;
use super::ops::{Op, OpList};
use crate::asset::Skeleton;
use crate::kernel::{BlendAccumulator, Kernels, RotationBlend, Sample, Weights};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::{Quat, Vec3};

/// How a layer acts on the pose beneath it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LayerMode {
    /// Each joint moves towards the layer's local transform.
    #[default]
    Override,
    /// As `Override`, but rotations are blended in model space, whatever the parents do. Use it for a chest
    /// that aims straight over swaying hips.
    ModelSpace,
    /// The layer is an additive clip, whose delta is applied at the layer's weight.
    Additive,
}

/// The kernels and settings with which a pose is computed.
#[derive(Clone, Copy)]
pub(crate) struct Method<'a> {
    pub(crate) kernels: Kernels,
    pub(crate) rotations: RotationBlend,
    pub(crate) skeleton: &'a Skeleton,
}

/// One input of a blend.
#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    Clip(Sample<'a>),
    Posed(&'a [JointGroup]),
}

impl Method<'_> {
    /// Blends two clips as [`Pose::blend`](super::Pose::blend) does.
    #[inline]
    pub(crate) fn blend_pair(self, clips: [Sample; 2], weight: f32, out: &mut [JointGroup]) {
        if weight == 0.0 || weight == 1.0 {
            self.kernels.sample(clips[weight as usize], out);
        } else {
            self.kernels.blend(clips, weight, self.rotations, out);
        }
    }

    pub(crate) fn overlay(self, layer: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
        if self.rotations == RotationBlend::Nlerp {
            return self.kernels.overlay(layer, weights, out);
        }
        for (group, (out, layer)) in out.chunks_mut(1).zip(layer.chunks(1)).enumerate() {
            let (from, mask) = (out[0], weights.mask.map(|mask| &mask[group..]));
            let weights = Weights { mask, ..weights };
            self.kernels.overlay(layer, weights, out);
            for lane in
                (0..LANES).filter(|&lane| weights.of_joint(lane) > 0.0 && weights.of_joint(lane) < 1.0)
            {
                let turned =
                    quat::slerp(from.get(lane).rotation, layer[0].get(lane).rotation, weights.of_joint(lane));
                out[0].set_channel(lane, Channel::Rotation, turned.into());
            }
        }
    }
}

/// A joint's rotation in model space, and the signs that its own and its ancestors' scales give to its axes.
#[derive(Clone, Copy, Debug)]
struct ModelRotation {
    turn: Quat,
    signs: Vec3,
}

impl ModelRotation {
    const ROOT: Self = Self { turn: Quat::IDENTITY, signs: Vec3::ONE };

    /// Reflects a child's rotation by this joint's signs. Applying it twice undoes it.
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

/// The scratch memory of blends and layers.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    sampled: Box<[JointGroup]>,
    accumulators: Box<[BlendAccumulator]>,
    /// For each joint: beneath the layer, in the layer, and in the result.
    model_rotations: Box<[[ModelRotation; 3]]>,
}

impl Workspace {
    pub(crate) fn new(skeleton: &Skeleton, has_model_space: bool) -> Self {
        Self {
            sampled: skeleton.rest_groups.clone(),
            accumulators: vec![BlendAccumulator::default(); skeleton.rest_groups.len()].into(),
            model_rotations: vec![
                [ModelRotation::ROOT; 3];
                if has_model_space { skeleton.joint_count() } else { 0 }
            ]
            .into(),
        }
    }

    /// The weighted mean of the inputs, using each joint's own weights, or the rest pose where those are all
    /// zero. The factors are above zero and add up to 1.
    pub(crate) fn blend<'a>(
        &mut self,
        method: Method,
        inputs: impl Iterator<Item = (Operand<'a>, Weights<'a>)> + Clone,
        out: &mut [JointGroup],
    ) {
        let mut first = inputs.clone().map(|(operand, weights)| (operand, weights.factor, weights.mask));
        match (first.next(), first.next(), first.next()) {
            (Some((operand, _, None)), None, _) => operand.write(method, out),
            (Some((Operand::Clip(from), _, None)), Some((Operand::Clip(to), factor, None)), None) => {
                method.blend_pair([from, to], factor, out);
            }
            (Some((from, _, None)), Some((to, factor, None)), None) => {
                from.write(method, out);
                method.overlay(to.groups(method, &mut self.sampled), Weights { factor, mask: None }, out);
            }
            _ => {
                self.accumulators.fill(BlendAccumulator::default());
                out.fill(JointGroup { rows: [[0.0; LANES]; 10] });
                for (operand, weights) in inputs {
                    method.kernels.gather(
                        operand.groups(method, &mut self.sampled),
                        weights,
                        &mut self.accumulators,
                        out,
                    );
                }
                method.kernels.normalize(&self.accumulators, &method.skeleton.rest_groups, out);
            }
        }
    }

    pub(crate) fn layer(
        &mut self,
        method: Method,
        mode: LayerMode,
        layer: Operand,
        weights: Weights,
        out: &mut [JointGroup],
    ) {
        let layer = layer.groups(method, &mut self.sampled);
        match mode {
            LayerMode::Override => method.overlay(layer, weights, out),
            LayerMode::Additive => method.kernels.add(layer, weights, out),
            LayerMode::ModelSpace => {
                overlay_in_model_space(method, layer, weights, &mut self.model_rotations, out)
            }
        }
    }
}

impl<'a> Operand<'a> {
    fn write(self, method: Method, out: &mut [JointGroup]) {
        match self {
            Self::Clip(clip) => method.kernels.sample(clip, out),
            Self::Posed(groups) => out.copy_from_slice(groups),
        }
    }

    fn groups<'b>(self, method: Method, scratch: &'b mut [JointGroup]) -> &'b [JointGroup]
    where
        'a: 'b,
    {
        match self {
            Self::Clip(clip) => {
                method.kernels.sample(clip, scratch);
                scratch
            }
            Self::Posed(groups) => groups,
        }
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

impl Workspace {
    /// Evaluates an operation list. `layer` is scratch memory for one pose.
    pub(crate) fn run(
        &mut self,
        method: Method,
        list: OpList,
        layer: &mut [JointGroup],
        out: &mut [JointGroup],
    ) {
        let has_rest = list.ops.first() == Some(&Op::Rest);
        if has_rest {
            out.copy_from_slice(&method.skeleton.rest_groups);
        }
        for (index, (samples, blend)) in list.inputs().enumerate() {
            let inputs = samples.iter().filter_map(Op::as_sample).map(|(clip, time, factor)| {
                let sample = Sample { skeleton: method.skeleton, binding: &list.clips[clip], time };
                (Operand::Clip(sample), Weights { factor, mask: None })
            });
            if index == 0 && !has_rest {
                self.blend(method, inputs, out);
            } else {
                let weights = Weights { factor: blend.weight, mask: blend.mask.map(Mask::rows) };
                self.blend(method, inputs, layer);
                self.layer(method, blend.mode, Operand::Posed(layer), weights, out);
            }
        }
        if let (Some(factors), Some(offsets)) = (list.inertial_factors(), list.offsets) {
            offsets.apply(method, factors, out);
        }
    }
}
