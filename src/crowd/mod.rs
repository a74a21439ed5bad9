//! Evaluates many characters at once.
//!
//! A [`Batch`] splits a frame into [`Job`]s that keep each group whole (`groups`). A job ticks its characters in
//! order (`worker`) and sorts them into lane groups (`lane_buckets`). Each lane group, once it is full, goes
//! through the pose, solve and palette stages with a character in each SIMD lane (`stages`).

mod batch;
mod character;
mod claims;
mod governor;
mod groups;
mod job;
mod joint_set;
mod lane_buckets;
mod lane_solver;
mod lod;
mod order;
mod palettes;
mod pose_inputs;
mod scheduler;
mod sharing;
mod solve_stage;
mod stage_group;
mod stages;
mod worker;

pub use batch::{Batch, BatchEvent, BatchOptions, BatchReport, Streaming};
pub(crate) use character::NO_SCHEDULER;
pub use character::{Actor, Character, Motion};
pub use governor::{Governor, GovernorOptions, GovernorReport};
pub use groups::Group;
pub use job::Job;
pub use joint_set::{JointSet, JointSetOptions};
pub use lod::{Between, Lod, PoseRate};
pub use palettes::Palettes;
pub(crate) use scheduler::MemberList;
pub use scheduler::{ScheduleReport, Scheduler, SchedulerOptions};
pub use sharing::Sharing;
pub use stage_group::StageGroup;
