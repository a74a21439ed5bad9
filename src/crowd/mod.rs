//! Evaluates many characters at once, with one character in each SIMD lane.
//!
//! Implement [`Actor`] for your own character type, and pass a slice of it to [`Batch::run`]. The palettes are
//! bit-identical to those of the single-character calls. [`Batch::split`] returns [`Job`]s for your own threads
//! instead, and a [`Lod`] lowers a character's update rate or joint count.
//!
//! ```
//! use lissom::crowd::{Actor, Batch, Character, Motion, Palettes};
//! use lissom::{Playhead, Pose, Result, Rig};
//! use std::sync::Arc;
//!
//! struct Walker {
//!     rig: Arc<Rig>,
//!     playhead: Playhead,
//! }
//!
//! impl Actor for Walker {
//!     fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
//!         body(Character::new(&self.rig, Motion::Clip(&mut self.playhead)))
//!     }
//! }
//!
//! # let rig = lissom::Rig::load("assets/mannequin.usda", &Default::default(), &mut |_| {})?;
//! let mut walkers = Vec::new();
//! for index in 0..100 {
//!     let mut playhead = Playhead::new(&rig, rig.find_clip("walk")?, Default::default())?;
//!     playhead.seek(f64::from(index) * 0.01)?;
//!     walkers.push(Walker { rig: rig.clone(), playhead });
//! }
//!
//! let joints = rig.skeleton().joint_count();
//! let mut palettes = vec![[0.0; 16]; walkers.len() * joints];
//! let mut batch = Batch::new(Default::default())?;
//! batch.run(&mut walkers, 1.0 / 60.0, Palettes::new(&mut palettes, joints))?;
//!
//! let (mut pose, mut alone) = (Pose::new(&rig, Default::default())?, vec![[0.0; 16]; joints]);
//! pose.sample(&walkers[0].playhead)?;
//! pose.skinning_matrices(&mut alone)?;
//! assert_eq!(palettes[..joints], alone);
//! # Ok::<(), lissom::Error>(())
//! ```

// A `Batch` splits a frame into `Job`s that keep each group whole (`groups`). A job ticks its characters in
// order (`worker`) and sorts them into lane groups (`lane_buckets`). Each lane group, once it is full, goes
// through the pose, solve and palette stages with a character in each SIMD lane (`stages`).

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
