//! Batches, levels of detail, the scheduler and the governor.

mod arrays;
mod batch;
mod character;
mod governor;
mod lod;
mod results;
mod scheduler;

pub use self::{arrays::*, batch::*, character::*, governor::*, lod::*, results::*, scheduler::*};
pub use crate::crowd::{Governor as ls_governor, JointSet as ls_joint_set, Lod as ls_lod};
