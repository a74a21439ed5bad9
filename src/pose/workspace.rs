//! One character's blends and layers, with joints in the lanes, for the mixer and the animator alike.
//!
//! Temporary poses are on the call stack, a few groups of joints at a time.

use super::Mask;
use super::arcs::ModelArcs;
use super::model_space::{self, ModelSpace};
use super::ops::{Op, OpList};
use super::sources::Sources;
use crate::asset::Skeleton;
use crate::kernel::{BlendAccumulator, Kernels, RotationBlend, Sample, Weights};
use crate::math::{Channel, JointGroup, LANES, quat};
use arrayvec::ArrayVec;

/// The groups in a temporary pose.
const CHUNK: usize = 8;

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
    /// As `Additive`, for a clip whose rotation deltas are in model space, as a graph's `model_space` clips are. An aim
    /// offset then turns the chest about the character's axes, however the pose beneath has bent it.
    ModelSpaceAdditive,
}

impl LayerMode {
    #[inline]
    pub(crate) fn is_additive(self) -> bool {
        matches!(self, Self::Additive | Self::ModelSpaceAdditive)
    }

    /// Whether a joint's result depends on its ancestors.
    #[inline]
    pub(crate) fn is_in_model_space(self) -> bool {
        matches!(self, Self::ModelSpace | Self::ModelSpaceAdditive)
    }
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

/// The inputs of a blend, each with its weights.
pub(crate) trait Inputs<'a>: Iterator<Item = (Operand<'a>, Weights<'a>)> + Clone {}

impl<'a, I: Iterator<Item = (Operand<'a>, Weights<'a>)> + Clone> Inputs<'a> for I {}

/// Gives `body` a temporary pose of up to [`CHUNK`] groups.
#[inline(always)]
fn with_temporary(groups: usize, body: impl FnOnce(&mut [JointGroup])) {
    let mut temporary = ArrayVec::<_, CHUNK>::new();
    (0..groups).for_each(|_| temporary.push(JointGroup::IDENTITY));
    body(&mut temporary);
}

impl Method<'_> {
    /// Sets `out`, which starts at the group `first`, to the inputs' mean by each joint's own weights, or to
    /// rest where those are all zero. The factors are above zero and add up to 1.
    #[inline]
    pub(crate) fn blend<'a>(self, inputs: impl Inputs<'a>, first: usize, out: &mut [JointGroup]) {
        let mut leading = inputs.clone().map(|(operand, weights)| (operand, weights.factor, weights.mask));
        match (leading.next(), leading.next(), leading.next()) {
            (Some((only, _, None)), None, _) => only.write(self, first, out),
            (Some((from, _, None)), Some((to, factor, None)), None) => match (from, to) {
                (Operand::Clip(from), Operand::Clip(to)) => {
                    self.kernels.blend([from, to], factor, self.rotations, first, out);
                }
                _ => self.blend_pair([from, to], factor, first, out),
            },
            _ => self.blend_many(inputs, first, out),
        }
    }

    fn blend_pair(self, [from, to]: [Operand; 2], factor: f32, first: usize, out: &mut [JointGroup]) {
        from.write(self, first, out);
        for (first, out) in (first..).step_by(CHUNK).zip(out.chunks_mut(CHUNK)) {
            with_temporary(out.len(), |layer| {
                to.write(self, first, layer);
                self.overlay(layer, Weights { factor, mask: None }, out);
            });
        }
    }

    #[inline(never)]
    fn blend_many<'a>(self, inputs: impl Inputs<'a>, first: usize, out: &mut [JointGroup]) {
        for (first, out) in (first..).step_by(CHUNK).zip(out.chunks_mut(CHUNK)) {
            let mut accumulators = [BlendAccumulator::default(); CHUNK];
            out.fill(JointGroup::ZERO);
            with_temporary(out.len(), |input| {
                for (operand, weights) in inputs.clone() {
                    operand.write(self, first, input);
                    self.kernels.gather(input, weights.skip_groups(first), &mut accumulators, out);
                }
            });
            self.kernels.normalize(&accumulators, &self.skeleton.rest_groups[first..], out);
        }
    }

    pub(crate) fn overlay(self, layer: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
        if self.rotations == RotationBlend::Nlerp {
            return self.kernels.overlay(layer, weights, out);
        }
        for (group, (out, layer)) in out.chunks_mut(1).zip(layer.chunks(1)).enumerate() {
            let (from, weights) = (out[0], weights.skip_groups(group));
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

impl Operand<'_> {
    #[inline]
    fn write(self, method: Method, first: usize, out: &mut [JointGroup]) {
        match self {
            Self::Clip(clip) => method.kernels.sample_from(clip, first, out),
            Self::Posed(groups) => out.copy_from_slice(&groups[first..][..out.len()]),
        }
    }
}

impl<'a> OpList<'a> {
    #[inline]
    fn sampled(self, op: &Op, skeleton: &'a Skeleton) -> Option<(Operand<'a>, f32)> {
        let (clip, time, weight) = op.as_sample()?;
        Some((Operand::Clip(Sample { skeleton, binding: &self.clips[clip], time }), weight))
    }

    #[inline]
    fn inertialize(self, method: Method, out: &mut [JointGroup]) {
        if let (Some(time), Some(offsets)) = (self.decay_time(), self.offsets) {
            offsets.apply(method, time, out);
        }
    }
}

/// Adds deltas whose rotations are in model space. `write_deltas` fills a run of groups, given the first's index.
#[inline(never)]
fn add_in_model_space(
    method: Method,
    write_deltas: &dyn Fn(usize, &mut [JointGroup]),
    weights: Weights,
    out: &mut [JointGroup],
) {
    // From the last joints up, so that each finds its ancestors as they were beneath the layer.
    for first in (0..out.len()).step_by(CHUNK).rev() {
        with_temporary((out.len() - first).min(CHUNK), |deltas| {
            write_deltas(first, deltas);
            model_space::localize(method.skeleton, out, first, deltas);
            method.kernels.add(deltas, weights.skip_groups(first), &mut out[first..][..deltas.len()]);
        });
    }
}

/// Applies layers. It holds memory only for model-space layers: on a large rig, or to remember their arcs.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    model_space: Option<Box<ModelSpace>>,
}

impl Workspace {
    pub(crate) fn new(skeleton: &Skeleton, has_model_space: bool) -> Self {
        Self { model_space: has_model_space.then(|| ModelSpace::new(skeleton)).flatten() }
    }

    /// Makes room to remember which way round model-space layers go.
    pub(crate) fn remember_arcs(&mut self, skeleton: &Skeleton) {
        self.model_space.get_or_insert_default().arcs = ModelArcs::new(skeleton);
    }

    #[inline]
    pub(crate) fn arcs(&self) -> Option<&ModelArcs> {
        self.model_space.as_ref().map(|model_space| &model_space.arcs)
    }

    #[inline]
    pub(crate) fn arcs_mut(&mut self) -> Option<&mut ModelArcs> {
        self.model_space.as_mut().map(|model_space| &mut model_space.arcs)
    }

    /// Sets `out` to the pose that a list of operations gives.
    pub(crate) fn run(&mut self, method: Method, list: OpList, out: &mut [JointGroup]) {
        let has_base = self.start(method, list, out);
        self.run_layers(method, list, has_base, |op| list.sampled(op, method.skeleton), out);
        list.inertialize(method, out);
    }

    /// As [`Workspace::run`], for a list that may take more than clips. With `is_over`, the list has no base of its own,
    /// and its layers go over `out`.
    #[inline(never)]
    pub(crate) fn run_with(
        &mut self,
        method: Method,
        list: OpList,
        sources: &Sources,
        is_over: bool,
        out: &mut [JointGroup],
    ) {
        let has_base = is_over || self.start(method, list, out);
        let operand = |op: &Op| match *op {
            Op::HostPose { pose, is_ahead, weight } => {
                Some((Operand::Posed(sources.poses[usize::from(pose)].joints(is_ahead)), weight))
            }
            _ => list.sampled(op, method.skeleton),
        };
        self.run_layers(method, list, has_base, operand, out);
        if let ([.., Op::WarpLegs(warp)] | [.., Op::WarpLegs(warp), Op::Inertialize { .. }], Some(legs)) =
            (list.ops, &sources.legs)
        {
            legs.warp(method.skeleton, *warp, out);
        }
        list.inertialize(method, out);
    }

    /// Returns whether it has put the rest pose in `out`, as the list's base.
    #[inline]
    fn start(&mut self, method: Method, list: OpList, out: &mut [JointGroup]) -> bool {
        let has_rest = list.ops.first() == Some(&Op::Rest);
        if has_rest {
            out.copy_from_slice(&method.skeleton.rest_groups);
        }
        self.arcs_mut().into_iter().for_each(ModelArcs::start_observing);
        has_rest
    }

    /// `operand` gives the pose and the weight of an operation that pushes one.
    #[inline]
    fn run_layers<'a>(
        &mut self,
        method: Method,
        list: OpList<'a>,
        has_base: bool,
        operand: impl Fn(&Op) -> Option<(Operand<'a>, f32)> + Copy,
        out: &mut [JointGroup],
    ) {
        let (mut remaining, mut is_base) = (list.inputs(), !has_base);
        while let Some((samples, layer)) = remaining.next() {
            let inputs = samples
                .iter()
                .filter_map(operand)
                .map(|(operand, factor)| (operand, Weights { factor, mask: None }));
            if std::mem::take(&mut is_base) {
                method.blend(inputs, 0, out);
            } else {
                let weights = Weights { factor: layer.weight, mask: layer.mask.map(Mask::rows) };
                if let Some(model_space) = &mut self.model_space {
                    let is_its_mask = |mask: &Mask| layer.mask.is_some_and(|own| std::ptr::eq(own, mask));
                    model_space.layer_key =
                        list.masks.iter().position(is_its_mask).map_or(u8::MAX, |mask| mask as u8);
                }
                self.layer(method, layer.mode, inputs, weights, out);
            }
            if !list.rotations.is_empty()
                && let Some(table) = remaining.rotations_next()
            {
                for &(joint, rotation) in &list.rotations[table] {
                    out[joint as usize / LANES].set_channel(
                        joint as usize % LANES,
                        Channel::Rotation,
                        rotation.into(),
                    );
                }
            }
        }
    }

    /// Lays a blend over `out`. Groups of joints that are outside the mask are neither sampled nor changed.
    pub(crate) fn layer<'a>(
        &mut self,
        method: Method,
        mode: LayerMode,
        inputs: impl Inputs<'a>,
        weights: Weights,
        out: &mut [JointGroup],
    ) {
        if mode == LayerMode::ModelSpaceAdditive {
            return add_in_model_space(
                method,
                &|first, deltas| method.blend(inputs.clone(), first, deltas),
                weights,
                out,
            );
        } else if mode == LayerMode::ModelSpace {
            let write_layer = |layer: &mut [JointGroup]| method.blend(inputs.clone(), 0, layer);
            return self.model_space.as_deref_mut().unwrap_or(&mut ModelSpace::default()).overlay(
                method,
                &write_layer,
                weights,
                out,
            );
        }
        let is_touched = |&group: &usize| weights.touches(group);
        let mut next = 0;
        while let Some(first) = (next..out.len()).find(is_touched) {
            next = first + 1 + (first + 1..out.len()).take(CHUNK - 1).take_while(is_touched).count();
            let (out, weights) = (&mut out[first..next], weights.skip_groups(first));
            with_temporary(out.len(), |layer| {
                method.blend(inputs.clone(), first, layer);
                match mode {
                    LayerMode::Additive => method.kernels.add(layer, weights, out),
                    _ => method.overlay(layer, weights, out),
                }
            });
        }
    }
}
