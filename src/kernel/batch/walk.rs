//! From a lane group's local transforms down the hierarchy to its palettes.

use super::combine::equal_joints;
use super::pose::LanePose;
use super::registers::{Registers, load, store};
use super::scatter::Scatter;
use super::{LanePalettes, Reduction, WIDEST};
use crate::asset::Rig;
use crate::error::Result;
use crate::kernel::wide::{Wide, each};
use crate::math::lanes::{local_matrix, product};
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
const TEMPORARY_SLOT: u16 = 1;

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
        let mut models = Registers::new(12 * (joints + 2), width)?;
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
        let mut last_slot = TEMPORARY_SLOT;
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

#[inline(always)]
pub(super) fn walk<S: Simd>(
    simd: S,
    rig: &Rig,
    reduction: Option<&Reduction>,
    pose: &LanePose,
    palettes: &mut LanePalettes,
    scratch: &mut WalkScratch,
) {
    let joints = rig.skeleton().joint_count();
    let (steps, binds, models) =
        (&scratch.steps[..joints], &rig.skin_binds.rows[..joints], scratch.models.floats_mut());
    let mut scatter = Scatter::new(palettes, scratch.spare_palette.floats_mut(), joints);
    for group in 0..joints.div_ceil(LANES) {
        let locals = pose.group(simd, group);
        let unscaled = equal_joints!(simd, locals.header.uniform, JointGroup::IDENTITY, [7, 8, 9])
            & !locals.header.varying[Channel::Scale as usize];
        for lane in JointGroup::lanes(Reduction::kept_in(reduction, joints, group)) {
            let (joint, step) = (group * LANES + lane, steps[group * LANES + lane]);
            let (translation, rotation) =
                (locals.read(lane, Channel::Translation), locals.read(lane, Channel::Rotation));
            // The compiler removes the products with 1.
            let mut local = local_matrix(translation, rotation, [Wide::<S>::splat(simd, 1.0); 3]);
            if unscaled >> lane & 1 == 0 {
                let scale = locals.read::<3>(lane, Channel::Scale);
                each!(row in [0, 1, 2] => each!(at in [0, 1, 2] => local[row][at] *= scale[at]));
            }
            let parent =
                each!(row in [0, 1, 2] => load(simd, models, 12 * usize::from(step.parent) + 4 * row));
            let model = product(&parent, &local);
            each!(row in [0, 1, 2] => store::<S, 4>(model[row], models, 12 * usize::from(step.slot) + 4 * row));
            let bind = each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => Wide::<S>::splat(simd, binds[joint][row][at])));
            let (matrices, mut target) = (scatter.matrices(simd, product(&model, &bind)), joint);
            loop {
                scatter.write(simd, target, &matrices);
                target = reduction.map_or(0, |set| set.followers[target].into());
                if target == 0 {
                    break;
                }
            }
        }
    }
}
