//! Evaluates many characters at once.
//!
//! A [`Batch`] splits a frame into [`Job`]s that keep each group whole (`groups`). A job runs its characters
//! through control, level of detail and constraints one by one (`worker`), and collects compatible ones
//! (`lane_buckets`) for the kernel that has one character per SIMD lane.

mod batch;
mod character;
mod governor;
mod groups;
mod job;
mod joint_set;
mod lane_buckets;
mod lod;
mod order;
mod palettes;
mod scheduler;
mod sharing;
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
