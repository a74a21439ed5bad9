//! From a register of joints in each character's pose to a register of characters at each joint.

use super::square::transposed;
use super::{Rows, WIDEST, each_lane};
use crate::kernel::wide::{Part, each};
use crate::math::{Channel, JointGroup};
use fearless_simd::prelude::*;

/// For each [`Channel`], a bit for each of a part's joints in which the characters may differ. A channel
/// with any bit has its rows filled for all joints that are kept.
pub(super) type VaryingJoints = [u16; 3];

/// Transposes the channels in which the characters differ. Most channels of a real rig never move, and finding
/// that out costs less than transposing them.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn gather<S: Simd>(
    part: Part<S>,
    groups: [&JointGroup; WIDEST],
    kept: u16,
    rows: &mut Rows,
) -> VaryingJoints {
    let first =
        each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => part.load(&groups[0].rows[row]).bitcast::<S::u32s>());
    let mut changes = [S::u32s::splat(part.simd, 0); 3];
    for group in &groups[1..Part::<S>::WIDTH] {
        each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => {
            let channel = usize::from(row >= 3) + usize::from(row >= 7);
            changes[channel] |= first[row] ^ part.load(&group.rows[row]).bitcast::<S::u32s>();
        });
    }
    let differing = each!(channel in [0, 1, 2] => !changes[channel].simd_eq(0).to_bitmask() as u16 & kept);
    for channel in Channel::ALL {
        for row in if differing[channel as usize] == 0 { 0..0 } else { channel.rows() } {
            let joints = transposed(part.simd, each_lane!(lane => part.load(&groups[lane].rows[row])));
            each_lane!(joint => if joint < Part::<S>::WIDTH { rows[joint][row].store::<S>(joints[joint]) });
        }
    }
    differing
}
