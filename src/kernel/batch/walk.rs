//! From a lane group's local transforms down the hierarchy to its palettes.

use super::combine::equal_joints;
use super::pose::LanePose;
use super::registers::{Registers, load, store};
use super::scatter::Scatter;
use super::{LanePalettes, Reduction, WIDEST};
use crate::asset::Rig;
use crate::error::Result;
use crate::kernel::wide::{Wide, align_stack, each};
use crate::math::lanes::{column, dot3, local_matrix};
use crate::math::{Channel, JointGroup, LANES};
use crate::memory;
use fearless_simd::{f32x16, prelude::*};

/// What the walk does at one joint.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    /// The slot that holds its parent's model transform.
    parent: u16,
    /// The slot for its own. Most joints share one, which keeps the walk in the first-level cache.
    slot: u16,
}

const ROOT_SLOT: u16 = 0;
/// Joints whose only child is the next joint take turns in these two.
const TEMPORARY_SLOT: u16 = 1;
const OTHER_TEMPORARY_SLOT: u16 = 2;

/// The scratch memory of [`walk`].
#[derive(Debug)]
pub(super) struct WalkScratch {
    steps: Box<[Step]>,
    /// The hierarchy that the steps are for.
    parent_slots: Vec<u16>,
    /// The top rows of a model transform in each slot.
    models: Registers,
    /// The palette of the lanes that hold no character.
    spare_palette: Registers,
}

impl WalkScratch {
    pub(super) fn new(joints: usize, width: usize) -> Result<Self> {
        let mut models = Registers::new(12 * (joints + 3), width)?;
        // The root's slot holds the identity.
        for diagonal in [0, 5, 10] {
            models.floats_mut()[diagonal * width..][..width].fill(1.0);
        }
        Ok(Self {
            parent_slots: memory::reserved(joints)?,
            steps: memory::filled(joints, Step::default)?,
            models,
            spare_palette: Registers::new(joints, WIDEST)?,
        })
    }

    pub(super) fn plan(&mut self, parent_slots: &[u16]) {
        if self.parent_slots == parent_slots {
            return;
        }
        parent_slots.clone_into(&mut self.parent_slots);
        let steps = &mut self.steps[..parent_slots.len()];
        steps.fill(Step { parent: ROOT_SLOT, slot: TEMPORARY_SLOT });
        let mut last_slot = OTHER_TEMPORARY_SLOT;
        for (joint, &parent) in parent_slots.iter().enumerate() {
            let Some(parent) = usize::from(parent).checked_sub(1) else { continue };
            if parent + 1 != joint && steps[parent].slot == TEMPORARY_SLOT {
                last_slot += 1;
                steps[parent].slot = last_slot;
                if steps[parent + 1].parent == TEMPORARY_SLOT {
                    steps[parent + 1].parent = last_slot;
                }
            }
            steps[joint].parent = steps[parent].slot;
        }
    }
}

/// A joint's entry is written after the next joint's model transform is computed. The two are independent, so
/// the processor overlaps them.
#[inline(always)]
pub(super) fn walk<S: Simd>(
    simd: S,
    rig: &Rig,
    reduction: Option<&Reduction>,
    pose: &LanePose,
    palettes: &mut LanePalettes,
    scratch: &mut WalkScratch,
) {
    align_stack();
    let (joints, slot_floats) = (rig.skeleton().joint_count(), 12 * Wide::<S>::LEN);
    let (steps, binds, models) =
        (&scratch.steps[..joints], &rig.skin_binds.rows[..joints], scratch.models.floats_mut());
    let mut scatter = Scatter::new(palettes, scratch.spare_palette.floats_mut(), joints);
    let slot = |slot: u16| usize::from(slot) * slot_floats..(usize::from(slot) + 1) * slot_floats;
    let (mut previous, mut previous_slot, mut temporary) = (None, ROOT_SLOT, TEMPORARY_SLOT);
    let groups = joints.div_ceil(LANES);
    // The last pass has no joint of its own, and only writes the entry that is left.
    for pass in 0..groups + groups.min(1) {
        let group = pass.min(groups - 1);
        let locals = pose.group(simd, group);
        let unscaled = equal_joints!(simd, locals.header.uniform, JointGroup::IDENTITY, [7, 8, 9])
            & !locals.header.varying[Channel::Scale as usize];
        for lane in
            JointGroup::lanes(if pass < groups { Reduction::kept_in(reduction, joints, group) } else { 1 })
        {
            let (joint, step) = (group * LANES + lane, steps[group * LANES + lane]);
            temporary ^= TEMPORARY_SLOT ^ OTHER_TEMPORARY_SLOT;
            let parent = slot(if step.parent == TEMPORARY_SLOT { previous_slot } else { step.parent });
            let own_slot = if step.slot == TEMPORARY_SLOT { temporary } else { step.slot };
            let own = slot(own_slot);
            if pass < groups {
                // One check here keeps the arithmetic below free of branches.
                assert!(parent.end <= models.len() && own.end <= models.len());
                // The translation comes apart from the axes, so that neither needs more than 16 registers.
                let translation = locals.read(lane, Channel::Translation);
                each!(row in [0, 1, 2] => {
                    let [x, y, z, w] = load(simd, &models[parent.clone()], 4 * row);
                    store::<S, 1>([dot3([x, y, z], translation) + w], &mut models[own.clone()], 4 * row + 3);
                });
                // The compiler removes the products with 1.
                let ones = [Wide::<S>::splat(simd, 1.0); 3];
                let mut local = local_matrix(translation, locals.read(lane, Channel::Rotation), ones);
                if unscaled >> lane & 1 == 0 {
                    let scale = locals.read::<3>(lane, Channel::Scale);
                    each!(row in [0, 1, 2] => each!(at in [0, 1, 2] => local[row][at] *= scale[at]));
                }
                each!(row in [0, 1, 2] => {
                    let above = load(simd, &models[parent.clone()], 4 * row);
                    each!(at in [0, 1, 2] => {
                        store::<S, 1>([dot3(above, column(&local, at))], &mut models[own.clone()], 4 * row + at)
                    });
                });
            }
            if let Some(source) = previous.replace(joint) {
                let mut target = Some(source);
                while let Some(joint) = target {
                    scatter.write(simd, joint, &models[slot(previous_slot)], &binds[source]);
                    target = reduction.map(|set| set.followers[joint].into()).filter(|&next| next != 0);
                }
            }
            previous_slot = own_slot;
        }
    }
}
