//! What solvers remember between frames, so that they do not flip. In each struct, zeros mean "nothing yet".

use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result};
use crate::math::fields::lane_struct;
use crate::math::spatial::{Quaternion, Vector};
use crate::pose::Pose;
use std::sync::Arc;

lane_struct! {
    /// The sine and cosine of half of an angle.
    pub(crate) struct HalfAngle<L> {
        pub(crate) sine: L,
        pub(crate) cosine: L,
    }
}

lane_struct! {
    /// How far a limb was bent and extended in the last solve.
    pub(crate) struct Extension<L> {
        /// The sine of half of the bend that it was given, and of the animated one.
        pub(super) bend: L,
        pub(super) animated_bend: L,
        /// The distance to the target, as a share of the limb's length.
        pub(super) reach: L,
    }
}

lane_struct! {
    /// The memory of one chain.
    pub(crate) struct ChainMemory<L> {
        /// What the middle joint of a limb bends about, in its parent's space.
        pub(super) bend_axis: Vector<L>,
        /// The turn to a pole or an up direction.
        pub(crate) swivel: HalfAngle<L>,
        /// While a limb's plane could spin: the normal of its bend, in chain space.
        pub(super) plane: Vector<L>,
        pub(super) extension: Extension<L>,
    }
}

lane_struct! {
    /// The angles last asked of a limited joint. An angle that has left by one bound stays at that bound.
    pub(crate) struct ClampSide<L> {
        pub(super) angles: Vector<L>,
        pub(super) is_known: L,
    }
}

lane_struct! {
    /// How a joint was last solved.
    pub(crate) struct LastSolve<L> {
        /// A rotation that follows the target smoothly, as the joint's would without limits.
        pub(super) free: Quaternion<L>,
        pub(super) given: Quaternion<L>,
    }
}

lane_struct! {
    /// Keeps the limit of a limb's root from flipping the limb.
    pub(crate) struct FlipMemory<L> {
        pub(super) root: LastSolve<L>,
        pub(super) mid: LastSolve<L>,
        /// The same for the pass that holds the effector while the end joint turns.
        pub(super) held_root: LastSolve<L>,
        pub(super) held_mid: LastSolve<L>,
    }
}

lane_struct! {
    /// Keeps a limited joint of a long chain from snapping.
    pub(crate) struct CrossingMemory<L> {
        /// One more than the end joint of the chain that it belongs to. Chains that share a joint do not share this.
        pub(super) owner: L,
        pub(super) moved: LastSolve<L>,
        /// For the pass that holds the effector while the end joint turns.
        pub(super) held: LastSolve<L>,
    }
}

lane_struct! {
    /// The memory of one limited joint.
    pub(crate) struct LimitMemory<L> {
        pub(crate) side: ClampSide<L>,
        pub(crate) flip: FlipMemory<L>,
        /// For its speed limit.
        pub(crate) last_rotation: Quaternion<L>,
        pub(super) crossing: CrossingMemory<L>,
    }
}

impl LimitMemory {
    /// For a joint that no goal moves any more.
    pub(crate) fn forget_sides(&mut self) {
        *self = Self { last_rotation: self.last_rotation, ..Self::default() };
    }
}

/// The [`LimitMemory`] of a character's joints.
pub(crate) enum LimitMemories<'a> {
    None,
    ByJoint(&'a mut [LimitMemory]),
    /// In the order of the limits.
    ByLimit(&'a mut [LimitMemory]),
}

impl LimitMemories<'_> {
    #[inline]
    pub(super) fn get(&mut self, range: &super::Range) -> Option<&mut LimitMemory> {
        match self {
            Self::None => None,
            Self::ByJoint(list) => list.get_mut(range.limit.joint),
            Self::ByLimit(list) => list.get_mut(range.index),
        }
    }
}

/// Keeps one character's bend sides, twists and clamp sides from flipping between frames, and feeds speed
/// limits. It empties itself when a playhead of the pose jumps.
#[derive(Clone, Debug)]
pub struct SolverState {
    skeleton: Arc<Skeleton>,
    /// By the joint that a reach bends first, or that aims. The vector is the turn last asked of an end joint.
    pub(super) chains: Box<[(ChainMemory, Vector)]>,
    pub(super) limits: Box<[LimitMemory]>,
    /// The pose's count of cuts when it was last solved.
    cuts: Option<u32>,
}

impl SolverState {
    /// An empty state, for any rig with the joints of `rig`.
    pub fn new(rig: &Rig) -> Self {
        let (skeleton, joints) = (rig.skeleton().clone(), rig.skeleton().joint_count());
        let (chains, limits) = (vec![Default::default(); joints], vec![Default::default(); joints]);
        Self { skeleton, chains: chains.into(), limits: limits.into(), cuts: None }
    }

    /// Forgets everything, for a teleport, a cut or a change of LOD.
    pub fn reset(&mut self) {
        self.chains.fill(Default::default());
        self.limits.fill(Default::default());
    }

    /// Checks that the pose fits, and resets if it has jumped since the last call.
    #[inline]
    pub(super) fn follow(&mut self, pose: &Pose) -> Result<()> {
        if !self.skeleton.has_same_joints(pose.rig().skeleton()) {
            return Err(Error::WrongRig { what: "solver state" });
        }
        if self.cuts.replace(pose.cuts()).is_some_and(|cuts| cuts != pose.cuts()) {
            self.reset();
        }
        Ok(())
    }
}
