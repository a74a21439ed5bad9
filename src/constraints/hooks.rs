//! The callbacks that a host can install in the stack.

use super::{ChainKey, Claim};
use crate::ik::{Chain, Outcome};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec3};

/// Resolves [`Frame::Callback`](super::Frame::Callback).
pub trait FrameSource: Send {
    /// The frame's transform in the world, or `None` if it has none now. `phase` is the goal's.
    fn frame(&mut self, key: u64, phase: f32) -> Option<Affine3A>;
}

impl<F: FnMut(u64, f32) -> Option<Affine3A> + Send> FrameSource for F {
    fn frame(&mut self, key: u64, phase: f32) -> Option<Affine3A> {
        self(key, phase)
    }
}

/// Decides between the goals of one chain, in place of the stack's own rule.
pub trait Arbiter: Send {
    /// Sets each claim's `share`, which starts at zero, and returns true; or returns false to let the stack
    /// decide. The chain's correction is the sum of each share times its pull. Claims are sorted by
    /// descending priority.
    fn arbitrate(&mut self, chain: ChainKey, claims: &mut [Claim]) -> bool;

    /// Chains of a lower rank are solved first, and chains of equal rank in the stack's own order. It is
    /// called only when goals are added or removed.
    fn rank(&mut self, _chain: ChainKey) -> i32 {
        0
    }
}

/// One chain's merged goals. Vectors are in model space, unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChainRequest {
    /// The joints that may move, and what is asked of them.
    pub key: ChainKey,
    /// The chain with the goals' merged settings.
    pub chain: Chain,
    /// The effector or eye, in the end joint's space.
    pub offset: Vec3,
    /// Where the effector should be, or what it should point at. The weights are already in it.
    pub position: Vec3,
    /// The orientation that the end joint should have. The weights are already in it.
    pub orientation: Quat,
    /// The axis that points, in the end joint's space.
    pub forward: Vec3,
    /// The direction that the bend should face, or that is up. Its length is its weight.
    pub pole: Vec3,
    /// From 0 to 1: what the goals' shares add up to.
    pub weight: f32,
}

/// Solves chains in place of the stack's own solvers.
pub trait ChainSolver: Send {
    /// Writes the chain's local transforms, or returns `None` and leaves the chain to the stack.
    fn solve(&mut self, request: &ChainRequest, pose: &mut Pose) -> Option<Outcome>;
}

/// Changes the pose in every call of the stack, including held frames. The next call undoes what it wrote.
pub trait PoseModifier: Send {
    /// `delta_seconds` is what the stack was given.
    fn modify(&mut self, pose: &mut Pose, delta_seconds: f64);
}

impl<F: FnMut(&mut Pose, f64) + Send> PoseModifier for F {
    fn modify(&mut self, pose: &mut Pose, delta_seconds: f64) {
        self(pose, delta_seconds);
    }
}

/// When a modifier runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Before the goals, which start from its result.
    #[default]
    BeforeGoals,
    /// After the goals, so its result is final.
    AfterGoals,
}

/// A [`PoseModifier`] with its stage.
pub struct Modifier {
    stage: Stage,
    body: Box<dyn PoseModifier>,
}

impl Modifier {
    /// Runs `body` at `stage`.
    pub fn new(stage: Stage, body: impl PoseModifier + 'static) -> Self {
        Self { stage, body: Box::new(body) }
    }
}

#[derive(Default)]
pub(super) struct Hooks {
    pub(super) frames: Option<Box<dyn FrameSource>>,
    pub(super) arbiter: Option<Box<dyn Arbiter>>,
    pub(super) solver: Option<Box<dyn ChainSolver>>,
    pub(super) judge: Option<Box<dyn super::RootJudge>>,
    pub(super) modifiers: Vec<Modifier>,
}

impl Hooks {
    #[inline]
    pub(super) fn modify(&mut self, stage: Stage, pose: &mut Pose, delta_seconds: f64) {
        for modifier in self.modifiers.iter_mut().filter(|modifier| modifier.stage == stage) {
            modifier.body.modify(pose, delta_seconds);
        }
    }
}

impl std::fmt::Debug for Hooks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Hooks").finish_non_exhaustive()
    }
}
