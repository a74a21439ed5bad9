//! Makes a blend keep its way round while two rotations pass half a turn apart.
//!
//! The kernels always take the short arc, which changes sides at half a turn. For the few joints that come near
//! that, the tick remembers which of its two quaternions each clip had, and picks the nearer one next time. While
//! that gives the long arc, the tick blends the joint itself, and the list overwrites the kernels' result.

use super::graph::spread::Spread;
use crate::error::Result;
use crate::kernel::{RotationBlend, Sample};
use crate::math::{LANES, quat};
use crate::pose::LayerMode;
use crate::pose::arcs::{self, LONGEST_ARC, NEAR};
use crate::pose::ops::{Op, OpList};
use crate::pose::workspace::Method;
use crate::record::{Reader, Writer};
use arrayvec::ArrayVec;
use glam::{Quat, Vec4};
use serde::{Deserialize, Serialize};

/// The most rotations that are remembered. Joints beyond that take the short arc.
const MAX_SIGNS: usize = 128;
/// A list with a blend of more clips takes the short arc.
const MAX_INPUTS: usize = 32;
/// Towards a whole turn a weighted sum of quaternions shrinks to nothing, and its direction whips round. At equal
/// weights it has this length at 278 degrees.
const SHORTEST_SUM: f32 = 0.35;
/// Stands for the rest pose in place of a clip.
const REST: u16 = u16::MAX;

/// The quaternion that a clip last had in a joint, roughly.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sign {
    joint: u32,
    clip: u16,
    rotation: [i8; 4],
    is_delta: bool,
    /// The joint's blend is too near a whole turn to go on.
    #[serde(skip)]
    is_overwound: bool,
}

#[derive(Debug)]
pub(super) struct Winding {
    /// As the last tick left them, sorted by joint.
    signs: Vec<Sign>,
    /// As the last list has them.
    next: Vec<Sign>,
    /// The joints that go the long way in that list: beneath its first model-space layer, and at its end.
    pub(super) rotations: [Vec<(u32, Quat)>; 2],
}

impl Winding {
    /// The most bytes that [`Winding::write`] writes for so many rotations.
    pub(super) fn largest_size(spread: &Spread, samples: usize) -> usize {
        2 + Self::capacity(spread, samples) * (5 + 3 + 4 + 1)
    }

    fn capacity(spread: &Spread, samples: usize) -> usize {
        (spread.joint_count() * (samples + 1)).min(MAX_SIGNS)
    }

    /// For lists of up to so many samples.
    pub(super) fn new(spread: &Spread, samples: usize) -> Self {
        let signs = || Vec::with_capacity(Self::capacity(spread, samples));
        Self {
            signs: signs(),
            next: signs(),
            rotations: [(); 2].map(|()| Vec::with_capacity(spread.joint_count().min(MAX_SIGNS / 2))),
        }
    }

    /// Finds the joints that go the long way in a list. It remembers nothing until [`Winding::commit`].
    #[inline]
    pub(super) fn resolve(&mut self, spread: &Spread, method: Method, list: OpList) {
        self.next.clear();
        self.rotations.iter_mut().for_each(Vec::clear);
        let is_too_wide = || list.inputs().any(|(samples, _)| samples.len() > MAX_INPUTS);
        if list.ops.len() == 1 || list.ops.len() > MAX_INPUTS && is_too_wide() {
            return;
        }
        let Self { signs, next, rotations } = self;
        let mut resolve = |joint, known: &[Sign]| {
            let blend = JointBlend {
                method,
                joint,
                known,
                signs: ArrayVec::new(),
                least_dot: 1.0,
                is_overwound: false,
            };
            blend.resolve(list, next, rotations);
        };
        let mut remembered = signs.chunk_by(|a, b| a.joint == b.joint).peekable();
        spread.visit_wide_joints(list, |joint| {
            while let Some(known) = remembered.next_if(|known| known[0].joint < joint) {
                resolve(known[0].joint, known);
            }
            resolve(joint, remembered.next_if(|known| known[0].joint == joint).unwrap_or_default());
        });
        remembered.for_each(|known| resolve(known[0].joint, known));
    }

    /// Remembers the last list. Returns whether a joint has come too near a whole turn.
    #[inline]
    pub(super) fn commit(&mut self) -> bool {
        std::mem::swap(&mut self.signs, &mut self.next);
        self.signs.iter().any(|sign| sign.is_overwound)
    }

    /// Lets the joints that have come too near a whole turn take the short arc again. The pose jumps.
    pub(super) fn unwind(&mut self) {
        self.signs.retain(|sign| !sign.is_overwound);
    }

    pub(super) fn reset(&mut self) {
        self.signs.clear();
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.put_list(self.signs.iter());
    }

    pub(super) fn read(&mut self, reader: &mut Reader, joints: usize, is_dry_run: bool) -> Result<()> {
        let limit = (self.signs.capacity(), "blended rotation");
        reader.take_vec(&mut self.signs, limit, is_dry_run, |sign: &Sign| (sign.joint as usize) < joints)
    }
}

/// One joint's way through a list, with no quaternion flipped to shorten an arc.
struct JointBlend<'a> {
    method: Method<'a>,
    joint: u32,
    known: &'a [Sign],
    signs: ArrayVec<Sign, MAX_SIGNS>,
    /// Of any two quaternions that are blended.
    least_dot: f32,
    is_overwound: bool,
}

/// A rotation, and whether its sign follows from a remembered one.
type Signed = (Quat, bool);

impl JointBlend<'_> {
    #[inline(never)]
    fn resolve(mut self, list: OpList, signs: &mut Vec<Sign>, tables: &mut [Vec<(u32, Quat)>; 2]) {
        let rotations = self.run(list);
        let is_near = self.least_dot < NEAR || rotations[0].is_some();
        let has_room = !self.signs.is_full()
            && signs.len() + self.signs.len() <= signs.capacity()
            && tables.iter().all(|table| table.len() < table.capacity());
        if is_near && has_room {
            signs.extend(self.signs.iter().map(|&sign| Sign { is_overwound: self.is_overwound, ..sign }));
            for (table, rotation) in tables.iter_mut().zip(rotations) {
                table.extend(rotation.map(|rotation| (self.joint, rotation)));
            }
        }
    }

    /// The joint's rotation beneath the first model-space layer and at the end, where it goes the long way. It
    /// cannot be followed through a model-space layer that moves it.
    fn run(&mut self, list: OpList) -> [Option<Quat>; 2] {
        let joint = self.joint as usize;
        let mut beneath =
            self.signed(REST, self.method.skeleton.rest_groups[joint / LANES].get(joint % LANES).rotation);
        self.remember(REST, beneath.0, false);
        let (mut beneath_model_space, mut is_past_model_space) = (None, false);
        for (samples, layer) in list.inputs() {
            let (weight, is_delta) = (layer.weight_at(joint), layer.mode == LayerMode::Additive);
            if layer.mode.is_in_model_space() {
                if !std::mem::replace(&mut is_past_model_space, true) {
                    beneath_model_space = self.if_long(beneath.0);
                }
                if weight > 0.0 {
                    return [beneath_model_space, None];
                }
            }
            if weight == 0.0 {
                continue;
            }
            if weight == 1.0 && !is_delta && beneath_model_space.is_none() {
                self.signs.clear();
                (self.least_dot, self.is_overwound) = (1.0, false);
            }
            let first = self.signs.len();
            let (mut above, is_known) = self.mean(list, samples, is_delta);
            let other = if is_delta { Quat::IDENTITY } else { beneath.0 };
            // A side that has just appeared starts on the short arc.
            if quat::dot(above, other) < 0.0 && (!is_known || !is_delta && !beneath.1) {
                let (flipped, signs) = match is_known {
                    true => (&mut beneath.0, &mut self.signs[..first]),
                    false => (&mut above, &mut self.signs[first..]),
                };
                *flipped = -*flipped;
                let signs = signs.iter_mut().filter(|sign| sign.is_delta == is_delta);
                signs.for_each(|sign| sign.rotation = sign.rotation.map(i8::saturating_neg));
            }
            beneath = match (is_delta, weight == 1.0) {
                (true, true) => (quat::mul(beneath.0, if above.w < 0.0 { -above } else { above }), beneath.1),
                (true, false) => {
                    (quat::mul(beneath.0, self.along_arc(Quat::IDENTITY, above, weight)), beneath.1)
                }
                (false, true) => (above, is_known),
                (false, false) => {
                    (self.blend(&[(beneath.0, 1.0 - weight), (above, weight)]), is_known || beneath.1)
                }
            };
        }
        [beneath_model_space, self.if_long(beneath.0)]
    }

    fn if_long(&self, rotation: Quat) -> Option<Quat> {
        (self.least_dot < 0.0).then(|| quat::normalize(rotation))
    }

    /// The quaternion of a clip's rotation that is nearer to the remembered one. A clip that plays twice goes by
    /// the nearest of those.
    fn signed(&self, clip: u16, rotation: Quat) -> Signed {
        let remembered = self.known.iter().filter(|sign| sign.clip == clip);
        let dots = remembered.map(|sign| arcs::agreement(sign.rotation, rotation));
        let nearest = dots.max_by(|a, b| a.abs().total_cmp(&b.abs()));
        (if nearest.is_some_and(|dot| dot < 0.0) { -rotation } else { rotation }, nearest.is_some())
    }

    fn remember(&mut self, clip: u16, rotation: Quat, is_delta: bool) {
        let rotation = arcs::coarse(rotation);
        // A full list is dropped as a whole by `resolve`.
        let _ =
            self.signs.try_push(Sign { joint: self.joint, clip, rotation, is_delta, is_overwound: false });
    }

    /// The blend of one layer's samples.
    fn mean(&mut self, list: OpList, samples: &[Op], is_delta: bool) -> Signed {
        let mut inputs = ArrayVec::<_, MAX_INPUTS>::new();
        let mut are_known = ArrayVec::<_, MAX_INPUTS>::new();
        for (clip, time, weight) in samples.iter().filter_map(Op::as_sample) {
            let sample = Sample { skeleton: self.method.skeleton, binding: &list.clips[clip], time };
            let (rotation, is_known) = self.signed(clip as u16, sample.joint(self.joint as usize).rotation);
            inputs.push((rotation, weight));
            are_known.push(is_known);
        }
        // A clip that has just appeared sides with those that were there, or else with the heaviest.
        let is_known = are_known.contains(&true);
        let heaviest =
            inputs.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Quat::IDENTITY, |input| input.0);
        let known = inputs.iter().zip(&are_known).filter(|(_, is_known)| **is_known).map(|(input, _)| input);
        let side = if is_known { weighted_sum(known) } else { heaviest };
        for ((input, is_known), (clip, ..)) in
            inputs.iter_mut().zip(are_known).zip(samples.iter().filter_map(Op::as_sample))
        {
            input.0 = if !is_known && quat::dot(input.0, side) < 0.0 { -input.0 } else { input.0 };
            self.remember(clip as u16, input.0, is_delta);
        }
        (self.blend(&inputs), is_known)
    }

    fn blend(&mut self, inputs: &[(Quat, f32)]) -> Quat {
        match *inputs {
            [(only, _)] => return only,
            [(from, _), (to, weight)] if self.method.rotations == RotationBlend::Slerp => {
                return self.along_arc(from, to, weight);
            }
            _ => {}
        }
        for (place, &(a, _)) in inputs.iter().enumerate() {
            self.least_dot =
                inputs[..place].iter().map(|&(b, _)| quat::dot(a, b)).fold(self.least_dot, f32::min);
        }
        let sum = weighted_sum(inputs.iter());
        self.is_overwound |= quat::dot(sum, sum) < SHORTEST_SUM * SHORTEST_SUM;
        quat::normalize(sum)
    }

    /// A slerp that may take the long arc.
    fn along_arc(&mut self, from: Quat, to: Quat, weight: f32) -> Quat {
        let dot = quat::dot(from, to);
        self.least_dot = self.least_dot.min(dot);
        self.is_overwound |= dot < LONGEST_ARC;
        arcs::slerp_unflipped(from, to, weight)
    }
}

fn weighted_sum<'a>(inputs: impl Iterator<Item = &'a (Quat, f32)>) -> Quat {
    Quat::from_vec4(inputs.map(|&(rotation, weight)| Vec4::from(rotation) * weight).sum())
}
