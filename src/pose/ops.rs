//! The flat list of operations that gives a pose. Control writes it, and evaluation only reads it.
//!
//! The list is in postfix order, for a stack of poses that is at most two deep between blends:
//!
//! ```text
//! list  = base (input Layer | SetRotations)* WarpLegs? Inertialize?
//! base  = Rest | input
//! input = push | push push+ Blend
//! push  = Sample | HostPose
//! ```
//!
//! Layers that go after the constraint stack are a second list, of `(input Layer)*`.

use super::leg_warp::LegWarp;
use super::offsets::Offsets;
use super::{LayerMode, Mask};
use crate::asset::Binding;
use crate::kernel::DecayTime;
use glam::Quat;
use std::sync::Arc;

/// One step of an [`OpList`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    /// Pushes the rest pose.
    Rest,
    /// Pushes a clip's pose. `weight` is its share of the `Blend` that follows, and is ignored without one.
    Sample { clip: u16, time: f64, weight: f32 },
    /// Pushes a pose from the host, or with `is_ahead` its prediction. `weight` is as a sample's.
    HostPose { pose: u8, is_ahead: bool, weight: f32 },
    /// Replaces the `count` samples just before it, at least two, with their mean. Their weights are above
    /// zero and add up to 1. Two are blended at the second one's weight, and either 0 or 1 means no blend.
    Blend { count: u16 },
    /// Pops a pose and applies it to the one beneath. A joint's weight is `weight`, above zero, times the mask's.
    Layer { mode: LayerMode, mask: Option<u8>, weight: f32 },
    /// Overwrites the rotations of the joints in one of [`OpList::rotations`].
    SetRotations { table: u8 },
    /// Scales and turns the steps.
    WarpLegs(LegWarp),
    /// Adds what is left of the inertial offsets.
    Inertialize { time: DecayTime },
}

/// A list of operations, with the tables that they index.
#[derive(Clone, Copy)]
pub(crate) struct OpList<'a> {
    pub(crate) ops: &'a [Op],
    pub(crate) clips: &'a [Arc<Binding>],
    pub(crate) masks: &'a [Mask],
    /// Present if the list has an [`Op::Inertialize`].
    pub(crate) offsets: Option<&'a Offsets>,
    /// Tables of joints in which a blend goes the long way round, with their rotations.
    pub(crate) rotations: &'a [Vec<(u32, Quat)>],
}

/// How a layer is applied to the pose beneath it.
#[derive(Clone, Copy)]
pub(crate) struct LayerBlend<'a> {
    pub(crate) mode: LayerMode,
    pub(crate) mask: Option<&'a Mask>,
    pub(crate) weight: f32,
}

impl LayerBlend<'_> {
    /// The first input of a list, which has nothing beneath it.
    const BASE: Self = Self { mode: LayerMode::Override, mask: None, weight: 1.0 };

    /// Whether nothing beneath it shows in any joint.
    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.weight == 1.0 && self.mask.is_none() && !self.mode.is_additive()
    }

    pub(crate) fn weight_at(&self, joint: usize) -> f32 {
        self.mask.map_or(self.weight, |mask| mask.weights()[joint] * self.weight)
    }

    /// How much of the pose beneath it still shows in a joint.
    pub(crate) fn transparency_at(&self, joint: usize) -> f32 {
        if self.mode.is_additive() { 1.0 } else { 1.0 - self.weight_at(joint) }
    }
}

/// A clip's part in the pose.
#[derive(Clone)]
pub(crate) struct Contribution<'a> {
    pub(crate) clip: usize,
    pub(crate) time: f64,
    /// Its share of its layer.
    pub(crate) share: f32,
    pub(crate) layer: LayerBlend<'a>,
    above: Inputs<'a>,
}

impl Contribution<'_> {
    /// How much of its layer the layers above leave visible in a joint.
    pub(crate) fn visibility_at(&self, joint: usize) -> f32 {
        self.above.clone().map(|(_, layer)| layer.transparency_at(joint)).product()
    }
}

/// A list's inputs from the bottom up: the samples of each, and how it is applied.
#[derive(Clone)]
pub(crate) struct Inputs<'a> {
    rest: &'a [Op],
    masks: &'a [Mask],
}

impl Inputs<'_> {
    /// The table of an [`Op::SetRotations`] that comes before the next input.
    pub(crate) fn rotations_next(&self) -> Option<usize> {
        let mut between = self.rest.iter().take_while(|op| op.as_sample().is_none());
        between.find_map(|op| if let Op::SetRotations { table } = *op { Some(table.into()) } else { None })
    }
}

impl<'a> Iterator for Inputs<'a> {
    type Item = (&'a [Op], LayerBlend<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let is_sample = |op: &Op| matches!(op, Op::Sample { .. } | Op::HostPose { .. });
        let ops = &self.rest[self.rest.iter().position(is_sample)?..];
        let run = ops.iter().take_while(|op| is_sample(op)).count();
        // A base of one clip runs straight into the samples of the next input.
        let count = match ops.get(run) {
            Some(&Op::Blend { count }) if usize::from(count) == run => run,
            _ => 1,
        };
        self.rest = &ops[count + usize::from(count > 1)..];
        let layer = match self.rest.first() {
            Some(&Op::Layer { mode, mask, weight }) => {
                LayerBlend { mode, mask: mask.map(|mask| &self.masks[usize::from(mask)]), weight }
            }
            _ => LayerBlend::BASE,
        };
        Some((&ops[..count], layer))
    }
}

impl Op {
    /// Whether it needs more than the list's own tables.
    #[inline]
    pub(crate) fn needs_sources(&self) -> bool {
        matches!(self, Self::HostPose { .. } | Self::WarpLegs(_))
    }

    /// A sample's clip, time and weight.
    #[inline]
    pub(crate) fn as_sample(&self) -> Option<(usize, f64, f32)> {
        if let Self::Sample { clip, time, weight } = *self { Some((clip.into(), time, weight)) } else { None }
    }
}

impl<'a> OpList<'a> {
    #[inline]
    pub(crate) fn inputs(&self) -> Inputs<'a> {
        Inputs { rest: self.ops, masks: self.masks }
    }

    /// Every sampled clip, from the bottom layer up.
    pub(crate) fn contributions(&self) -> impl Iterator<Item = Contribution<'a>> + Clone + use<'a> {
        let mut inputs = self.inputs();
        let with_above = std::iter::from_fn(move || Some((inputs.next()?, inputs.clone())));
        with_above.flat_map(|((samples, layer), above)| {
            let samples = samples.iter().filter_map(Op::as_sample);
            samples.map(move |(clip, time, share)| Contribution {
                clip,
                time,
                share,
                layer,
                above: above.clone(),
            })
        })
    }

    /// How far the inertial offsets have decayed, while there are any.
    #[inline]
    pub(crate) fn decay_time(&self) -> Option<DecayTime> {
        if let Some(&Op::Inertialize { time }) = self.ops.last() { Some(time) } else { None }
    }
}
