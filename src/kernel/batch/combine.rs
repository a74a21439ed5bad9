//! Layers, blends and inertialization with one character to a lane. Each kernel changes only the `wanted`
//! joints, which are given as a bit set for each group.

use super::pose::LanePose;
use super::registers::{load, store};
use super::{LaneWeights, WIDEST};
use crate::kernel::operators::{
    self, BlendSum, lerp_rotation, lerp_vector, overlay_rotation, overlay_vector,
};
use crate::kernel::rows::{Joints, Register};
use crate::kernel::wide::{Part, Wide, each};
use crate::math::lanes::normalize;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::{f32x16, mask32x16, prelude::*};

/// The registers for each joint of a blend of three or more, beside its weighted sum.
pub(super) const SUM_ROWS: usize = 5;

impl LaneWeights<'_> {
    #[inline(always)]
    fn factors<S: Simd>(&self, simd: S) -> Wide<S> {
        Wide::<S>::from_slice(simd, &self.factors[..Part::<S>::WIDTH])
    }

    #[inline(always)]
    fn mask(&self, group: usize) -> &[f32; LANES] {
        self.mask.map_or(&[1.0; LANES], |mask| &mask[group])
    }
}

/// A bit for each joint in which two groups have the same values in some rows.
macro_rules! equal_joints {
    ($simd:expr, $a:expr, $b:expr, [$($row:literal),+]) => {
        ($(f32x16::load_array_ref($simd, &$a.rows[$row]).simd_eq(f32x16::load_array_ref($simd, &$b.rows[$row])))&+)
            .to_bitmask() as u16
    };
}
pub(super) use equal_joints;

/// Moves `out` towards `layer`.
#[inline(always)]
pub(super) fn overlay<S: Simd>(
    simd: S,
    layer: &LanePose,
    weights: LaneWeights,
    wanted: &[u16],
    out: &mut LanePose,
) {
    let factors = weights.factors(simd);
    let (least, most) = (factors.reduce_min(), factors.reduce_max());
    for (group, &wanted) in wanted.iter().enumerate().filter(|&(_, &wanted)| wanted != 0) {
        let (mut out, layer, mask) =
            (out.group_mut(simd, group), layer.group(simd, group), weights.mask(group));
        let masks = f32x16::load_array_ref(simd, mask);
        // The joints in which no character's weight is 0 or 1.
        let inside = ((masks * least).simd_gt(0.0) & (masks * most).simd_lt(1.0)).to_bitmask() as u16;
        macro_rules! channel {
            ($channel:expr, $rows:tt, $lerp:ident, $overlay:ident) => {
                let (at, is_rotation) = ($channel as usize, $channel == Channel::Rotation);
                let uniform = wanted & !(out.header.varying[at] | layer.header.varying[at]);
                let equal = uniform & equal_joints!(simd, out.header.uniform, layer.header.uniform, $rows);
                // Equal values give one result at any weight, but a rotation is normalised only between the ends.
                let stays_uniform =
                    if least == most { uniform } else if is_rotation { equal & inside } else { equal };
                let changed = if is_rotation { stays_uniform } else { stays_uniform & !equal };
                if changed != 0 {
                    let from = each!(row in $rows => f32x16::load_array_ref(simd, &out.header.uniform.rows[row]));
                    let to = each!(row in $rows => f32x16::load_array_ref(simd, &layer.header.uniform.rows[row]));
                    let t = mask32x16::from_bitmask(simd, changed.into()).select(masks * least, masks * 0.0);
                    let mixed = $overlay(from, to, t);
                    each!(row in $rows => mixed[row - $channel.rows().start].store_array(&mut out.header.uniform.rows[row]));
                }
                let varying = wanted & !stays_uniform;
                for joint in JointGroup::lanes(varying & inside) {
                    let (from, to) = (out.read(joint, $channel), layer.read(joint, $channel));
                    out.store(joint, $channel, $lerp(from, to, factors * mask[joint % LANES]));
                }
                // In a loop of their own, the slow square roots and divisions overlap.
                for joint in JointGroup::lanes(if is_rotation { varying & inside } else { 0 }) {
                    out.store(joint, $channel, normalize(out.load(joint, $channel)));
                }
                for joint in JointGroup::lanes(varying & !inside) {
                    let (from, to) = (out.read(joint, $channel), layer.read(joint, $channel));
                    out.store(joint, $channel, $overlay(from, to, factors * mask[joint % LANES]));
                }
                out.header.varying[at] |= wanted & !stays_uniform;
            };
        }
        channel!(Channel::Rotation, [3, 4, 5, 6], lerp_rotation, overlay_rotation);
        channel!(Channel::Translation, [0, 1, 2], lerp_vector, overlay_vector);
        channel!(Channel::Scale, [7, 8, 9], lerp_vector, overlay_vector);
    }
}

/// Applies a share of each delta. Those that are the identity in every character are skipped.
#[inline(always)]
pub(super) fn add<S: Simd>(
    simd: S,
    deltas: &LanePose,
    weights: LaneWeights,
    wanted: &[u16],
    out: &mut LanePose,
) {
    let factors = weights.factors(simd);
    for (group, &wanted) in wanted.iter().enumerate().filter(|&(_, &wanted)| wanted != 0) {
        let (mut out, deltas, mask) =
            (out.group_mut(simd, group), deltas.group(simd, group), weights.mask(group));
        macro_rules! channel {
            ($channel:expr, $rows:tt, $add:path $(, $lanes:expr)?) => {
                let identity = equal_joints!(simd, deltas.header.uniform, JointGroup::IDENTITY, $rows);
                let moved = wanted & (deltas.header.varying[$channel as usize] | !identity);
                for joint in JointGroup::lanes(moved) {
                    let (base, delta) = (out.read(joint, $channel), deltas.read(joint, $channel));
                    out.store(joint, $channel, $add($($lanes,)? base, delta, factors * mask[joint % LANES]));
                }
                out.header.varying[$channel as usize] |= moved;
            };
        }
        channel!(Channel::Rotation, [3, 4, 5], operators::add_rotation, Register(simd));
        channel!(Channel::Translation, [0, 1, 2], operators::add_translation);
        channel!(Channel::Scale, [7, 8, 9], operators::add_scale);
    }
}

/// One input of a blend of three or more.
pub(super) struct BlendInput<'a> {
    pub(super) pose: &'a LanePose,
    pub(super) weights: &'a [f32; WIDEST],
    pub(super) is_first: bool,
    pub(super) is_last: bool,
}

/// Adds an input to the weighted sum in `out`, which the last input turns into the mean.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(
    simd: S,
    input: BlendInput,
    wanted: &[u16],
    sums: &mut [f32],
    out: &mut LanePose,
) {
    let (lanes, zero) = (Register(simd), Wide::<S>::splat(simd, 0.0));
    let t = LaneWeights { factors: input.weights, mask: None }.factors(simd);
    for (group, &wanted) in wanted.iter().enumerate() {
        let (mut out, pose) = (out.group_mut(simd, group), input.pose.group(simd, group));
        if input.is_first {
            (out.header.uniform, out.header.varying) = (pose.header.uniform, [wanted; 3]);
        }
        for joint in JointGroup::lanes(wanted) {
            let first = (group * LANES + joint) * SUM_ROWS;
            let so_far = if input.is_first {
                let weighted = Joints { translation: [zero; 3], rotation: [zero; 4], scale: [zero; 3] };
                BlendSum { weighted, unweighted: [zero; 4], weight: zero }
            } else {
                let [weight] = load(simd, sums, first + 4);
                BlendSum { weighted: out.read_all(joint), unweighted: load(simd, sums, first), weight }
            };
            let sum = operators::accumulate(lanes, so_far, pose.read_all(joint), t);
            if input.is_last {
                // The weights add up to 1, so no joint takes the fallback.
                out.store_all(joint, operators::mean(lanes, sum, sum.weighted));
            } else {
                out.store_all(joint, sum.weighted);
                store::<S, 4>(sum.unweighted, sums, first);
                store::<S, 1>([sum.weight], sums, first + 4);
            }
        }
    }
}

/// Adds each character's inertialization offsets.
#[inline(always)]
pub(super) fn add_offsets<S: Simd>(simd: S, offsets: &LanePose, wanted: &[u16], out: &mut LanePose) {
    for (group, &wanted) in wanted.iter().enumerate() {
        let (mut out, offsets) = (out.group_mut(simd, group), offsets.group(simd, group));
        for joint in JointGroup::lanes(wanted) {
            let moved = operators::add_offset(Register(simd), out.read_all(joint), offsets.read_all(joint));
            out.store_all(joint, moved);
        }
        out.header.varying.iter_mut().for_each(|varying| *varying |= wanted);
    }
}
