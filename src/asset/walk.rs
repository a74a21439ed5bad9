//! The order in which the SIMD kernels go through a hierarchy.

use crate::math::LANES;
use crate::sort;

/// One joint in the traversal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) joint: u16,
    /// Its parent plus one; zero for a root.
    pub(crate) parent_slot: u16,
    /// Where the first row of its local matrix is among the rig's, counted in rows. Each group has
    /// [`LANES`] first rows, then the second and the third, in the order that transposing 4x4 blocks leaves.
    pub(crate) local: u32,
}

/// Every joint once, after its parent. The kernels rely on that for memory safety.
///
/// It goes level by level, so that a joint seldom waits for the one before.
#[derive(Debug)]
pub(crate) struct Walk(Box<[Step]>);

impl Walk {
    /// It panics unless parents precede their children.
    pub(super) fn new(parent_slots: &[u16]) -> Self {
        let (mut depths, mut steps) = (vec![0u32], Vec::new());
        for (joint, &parent_slot) in parent_slots.iter().enumerate() {
            depths.push(depths[usize::from(parent_slot)] + 1);
            let (group, lane) = (joint / LANES, joint % LANES);
            let local = (group * 3 * LANES + lane % 4 * 4 + lane / 4) as u32;
            steps.push(Step {
                joint: joint.try_into().expect("a skeleton is not that large"),
                parent_slot,
                local,
            });
        }
        sort::by_key(&mut steps, |step| depths[usize::from(step.joint) + 1]);
        Self(steps.into())
    }

    #[inline(always)]
    pub(crate) fn steps(&self) -> &[Step] {
        &self.0
    }
}
