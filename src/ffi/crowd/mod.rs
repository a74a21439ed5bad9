//! Batches and levels of detail.

mod batch;
mod character;
mod lod;
mod results;

pub use self::{batch::*, character::*, lod::*, results::*};
pub use crate::crowd::{JointSet as ls_joint_set, Lod as ls_lod};
