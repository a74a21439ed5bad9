//! The stateful stack that corrects a pose between blending and skinning.
//!
//! A solve follows each goal's frame and fade (`entry`), groups the goals by chain and orders the chains
//! (`plan`), merges each chain's goals into one correction (`arbiter`) and solves it (`task`).

mod arbiter;
mod checkpoint;
mod entry;
mod fade;
mod frames;
mod goal;
mod held;
mod hooks;
mod labels;
mod models;
mod name;
mod pass;
mod plan;
mod report;
mod solve;
mod stack;
mod tags;
mod task;
mod turn;
mod wish;

pub use arbiter::Claim;
pub use goal::{Frame, Goal, GoalKind, PoleSpace, Sight, Target};
pub use hooks::{Arbiter, ChainRequest, ChainSolver, FrameSource, Modifier, PoseModifier, Stage};
pub use name::Name;
pub use plan::{ChainKey, Freedom};
pub use report::{GoalReport, GoalSource};
pub use solve::StackSolveOptions;
pub use stack::{Constraints, ConstraintsOptions, GoalId};
pub use tags::{Tag, TagTrack};
