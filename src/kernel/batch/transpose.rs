//! Between a register of joints in each character's pose and a register of characters at each joint.

use super::pose::{LanePose, ROWS};
use super::registers::{load, store};
use super::square::transposed;
use super::{WIDEST, each_lane};
use crate::kernel::wide::{Part, SCALE, each};
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::prelude::*;

/// Transposes the `wanted` joints. The others get the first character's values.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, poses: &[&[JointGroup]; WIDEST], wanted: &[u16], out: &mut LanePose) {
    let width = Part::<S>::WIDTH;
    for (group, &wanted) in wanted.iter().enumerate() {
        let (out, groups) = (out.group_mut(simd, group), each_lane!(lane => &poses[lane % width][group]));
        (out.header.uniform, out.header.varying) = (*groups[0], [wanted, wanted, 0]);
        for part in Part::in_group(simd, LANES).filter(|part| part.meets(wanted)) {
            // Looking for equal values costs as much as transposing them. It pays only for unit scales.
            let mut is_unscaled = true;
            for group in &groups[..width] {
                let [x, y, z] = each!(axis in [0, 1, 2] => part.load(&group.rows[SCALE + axis]).simd_eq(1.0));
                if !(x & y & z).all_true() {
                    is_unscaled = false;
                    out.header.varying[2] |= wanted & (u16::MAX >> (LANES - width) << part.lane);
                    break;
                }
            }
            let floats = &mut out.floats[part.lane * ROWS * width..][..width * ROWS * width];
            for row in 0..if is_unscaled { SCALE } else { ROWS } {
                let joints = transposed(simd, each_lane!(lane => part.load(&groups[lane].rows[row])));
                each_lane!(joint => if joint < width { store::<S, 1>([joints[joint]], floats, joint * ROWS + row) });
            }
        }
    }
}

/// Writes each character's pose. `out` has a register's width of groups for each group of joints.
#[inline(always)]
pub(super) fn separate<S: Simd>(simd: S, pose: &LanePose, out: &mut [JointGroup]) {
    let width = Part::<S>::WIDTH;
    for (group, out) in out.chunks_exact_mut(width).enumerate() {
        let joints = pose.group(simd, group);
        for part in Part::in_group(simd, LANES) {
            let floats = &joints.floats[part.lane * ROWS * width..][..width * ROWS * width];
            for channel in Channel::ALL {
                let varying = joints.header.varying[channel as usize];
                let mask = S::mask32s::from_bitmask(simd, u64::from(varying >> part.lane));
                for row in channel.rows().take_while(|&row| row < ROWS) {
                    let uniform = part.load(&joints.header.uniform.rows[row]);
                    let mut lanes = [uniform; WIDEST];
                    if part.meets(varying) {
                        lanes = transposed(
                            simd,
                            each_lane!(joint => load::<S, 1>(simd, floats, joint % width * ROWS + row)[0]),
                        );
                        each_lane!(lane => lanes[lane] = mask.select(lanes[lane], uniform));
                    }
                    each_lane!(lane => if lane < width { part.store([lanes[lane]], &mut out[lane], row) });
                }
            }
        }
    }
}
