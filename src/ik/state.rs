use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result};
use crate::math::rotation::SwingTwist;
use crate::pose::Pose;
use glam::{Quat, Vec2, Vec3};
use std::sync::Arc;

/// What solvers remember of one joint between frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct JointMemory {
    /// For the middle joint of a limb: what it bends about, in its parent's space.
    pub(crate) bend_axis: Option<Vec3>,
    /// The sine and cosine of half of the turn to a pole or an up direction.
    pub(crate) swivel: Option<Vec2>,
    /// For the root of a limb that has swung through a large angle: the normal of its bend plane, in its
    /// parent's space.
    pub(crate) plane: Option<Vec3>,
    /// The whole turn that an aim or orientation asked for.
    pub(crate) turn: Vec3,
    pub(crate) clamp_side: Option<SwingTwist>,
    /// For a limited chain: one for the position pass, and one for the pass that holds the effector while the
    /// end rotates.
    pub(crate) last_solves: [Option<LastSolve>; 2],
    pub(crate) last_rotation: Option<Quat>,
}

/// How a joint was last solved, so that a limit cannot flip it.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct LastSolve {
    /// A rotation that follows the target smoothly, as the joint's would without limits.
    pub(crate) free: [f32; 4],
    pub(crate) given: [f32; 4],
}

impl JointMemory {
    /// Clears everything but the last rotation, for a joint that no goal moves any more.
    pub(crate) fn forget_sides(&mut self) {
        *self = Self { last_rotation: self.last_rotation, ..Self::default() };
    }
}

/// Keeps one character's bend sides, twists and clamp sides from flipping between frames, and stores the
/// history that speed limits need. It resets itself when a playhead of the pose jumps.
#[derive(Clone, Debug)]
pub struct SolverState {
    skeleton: Arc<Skeleton>,
    pub(crate) joints: Box<[JointMemory]>,
    /// The pose's count of cuts when it was last solved.
    pub(crate) cuts: Option<u32>,
}

impl SolverState {
    /// An empty state, for any rig with the joints of `rig`.
    pub fn new(rig: &Rig) -> Self {
        let joints = vec![JointMemory::default(); rig.skeleton().joint_count()].into();
        Self { skeleton: rig.skeleton().clone(), joints, cuts: None }
    }

    /// Forgets everything, for a teleport, a cut or a change of LOD.
    pub fn reset(&mut self) {
        self.joints.fill(JointMemory::default());
    }

    /// Resets if the pose has jumped since the last call, and says whether it had.
    #[inline]
    pub(crate) fn follow(&mut self, pose: &Pose) -> bool {
        let has_jumped = self.cuts.replace(pose.cuts()).is_some_and(|cuts| cuts != pose.cuts());
        if has_jumped {
            self.reset();
        }
        has_jumped
    }

    #[inline]
    pub(crate) fn joint(&mut self, joint: usize) -> &mut JointMemory {
        &mut self.joints[joint]
    }

    pub(crate) fn require_fit(&self, rig: &Rig) -> Result<()> {
        if self.skeleton.has_same_joints(rig.skeleton()) {
            Ok(())
        } else {
            Err(Error::WrongRig { what: "solver state" })
        }
    }
}
