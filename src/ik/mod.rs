//! Inverse kinematics and joint limits, usable alone on a [`Pose`](crate::Pose).
//!
//! [`Reach`] moves an end effector to a target, by two-bone IK, CCD or FABRIK, and [`Aim`] points a joint at
//! one. A solve starts from the animated transforms of the joints on its chain, so repeating it does not
//! accumulate. Solves of different chains add up. For goals that fade in and out, see
//! [`constraints`](crate::constraints).
//!
//! ```
//! use lissom::ik::{Chain, Outcome, Reach, SolveOptions};
//! use lissom::{Pose, glam::Vec3};
//!
//! # let rig = lissom::Rig::load("assets/mannequin.usda", &Default::default(), &mut |_| {})?;
//! let mut pose = Pose::new(&rig, Default::default())?;
//! let leg = Chain::new(rig.skeleton().find_joint("foot_l")?); // With its parent and grandparent.
//!
//! let on_a_step = Reach::new(leg, Vec3::new(0.1, 0.3, 0.25));
//! assert_eq!(on_a_step.solve(&mut pose, SolveOptions::default())?.outcome, Outcome::Reached);
//!
//! let too_far = Reach::new(leg, Vec3::new(0.1, 0.3, 2.0));
//! assert_eq!(too_far.solve(&mut pose, SolveOptions::default())?.outcome, Outcome::Unreachable);
//! # Ok::<(), lissom::Error>(())
//! ```

pub(crate) mod aim;
pub(crate) mod chain;
mod crossing;
pub(crate) mod effector;
pub(crate) mod full_body;
mod iterative;
mod limit;
mod limits;
pub(crate) mod links;
mod range;
pub(crate) mod ray;
pub(crate) mod reach;
mod solve;
pub(crate) mod state;
mod swivel;
pub(crate) mod two_bone;
mod two_bone_fast_path;

pub use full_body::{Effector, FullBody, FullBodyJoint, FullBodySettings, RootBehaviour};
pub use limit::{EllipseProjection, JointLimit, LimitShape};
pub use limits::Limits;
pub(crate) use range::Range;
pub use reach::{Chain, Method, Pole};
pub use solve::{Aim, Reach, SolveOptions};
pub use state::SolverState;

/// How a solve ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// The effector is within the tolerance of the weighted target.
    #[default]
    Reached,
    /// A joint limit, a speed limit, an aim's limit or soft extension held it back.
    Limited,
    /// The target is too far for the chain, or too near its root.
    Unreachable,
    /// The iterations ran out first.
    BudgetExhausted,
    /// A bone or direction has zero length, or the chain's parent has zero scale on an axis.
    Degenerate,
    /// A joint on the chain has a non-uniform scale. The pose was left unchanged.
    UnsupportedScale,
}

impl Outcome {
    /// The number that stands for it in a lane.
    #[inline(always)]
    pub(crate) fn in_lanes<L: crate::math::real::Real>(self, like: L) -> L {
        like.all(f32::from(self as u8))
    }

    #[inline]
    pub(crate) fn from_lane(number: f32) -> Self {
        use Outcome::*;
        [Reached, Limited, Unreachable, BudgetExhausted, Degenerate, UnsupportedScale]
            [(number as usize).min(5)]
    }
}

/// What a solve achieved, measured after limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Solution {
    /// How it ended.
    pub outcome: Outcome,
    /// The distance from the effector to the target itself, whatever the weight, in world units. For an aim,
    /// the distance by which its ray misses.
    pub position_residual: f32,
    /// The angle still to turn, in radians.
    pub orientation_residual: f32,
    /// The iterations used; 1 for an analytic solve.
    pub iterations: u32,
}

/// The default tolerance, in metres after placement.
pub(crate) const TOLERANCE: f32 = 1e-4;
/// Orientations and aims within this many radians count as reached.
pub(crate) const ANGULAR_TOLERANCE: f32 = 1e-3;
