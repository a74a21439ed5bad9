//! The last solve's correction, which is applied on top of the live animation until the next solve.

use crate::math::{Transform, quat};
use crate::pose::Pose;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// In the space of the joint's parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct JointDelta {
    pub(super) joint: u32,
    pub(super) shift: Vec3,
    pub(super) turn: Quat,
}

#[derive(Debug)]
pub(super) struct HeldCorrection {
    pub(super) changes: Vec<JointDelta>,
}

impl HeldCorrection {
    pub(super) fn new(joints: usize) -> Self {
        Self { changes: Vec::with_capacity(joints) }
    }

    /// Records where modifiers and solvers have already put joints, so that only the goals' correction is
    /// held.
    #[inline]
    pub(super) fn start(&mut self, pose: &Pose) {
        self.changes.clear();
        self.changes.extend(pose.corrections().iter().map(|correction| {
            let local = pose.local(correction.joint());
            JointDelta { joint: correction.joint() as u32, shift: local.translation, turn: local.rotation }
        }));
    }

    #[inline]
    pub(super) fn finish(&mut self, pose: &Pose) {
        let (noted, mut kept) = (self.changes.len(), 0);
        for (place, correction) in pose.corrections().iter().enumerate() {
            let (translation, rotation) = if place < noted {
                (self.changes[place].shift, self.changes[place].turn)
            } else {
                (correction.animated().translation, correction.animated().rotation)
            };
            let now = pose.local(correction.joint());
            if now.translation == translation && now.rotation == rotation {
                continue;
            }
            let turn = quat::mul(now.rotation, rotation.conjugate());
            let change =
                JointDelta { joint: correction.joint() as u32, shift: now.translation - translation, turn };
            match self.changes.get_mut(kept) {
                Some(place) => *place = change,
                None => self.changes.push(change),
            }
            kept += 1;
        }
        self.changes.truncate(kept);
    }

    pub(super) fn apply(&self, pose: &mut Pose) {
        for &JointDelta { joint, shift, turn } in &self.changes {
            let local = pose.local(joint as usize);
            let rotation = quat::renormalize(quat::mul(turn, local.rotation));
            pose.correct(
                joint as usize,
                &Transform { translation: local.translation + shift, rotation, ..local },
            );
        }
    }
}
