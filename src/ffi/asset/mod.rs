//! Immutable assets: rigs, clips, mirror tables and meshes.

mod clip;
mod edit;
mod mirror;
mod rig;
mod skin;

pub use self::{clip::*, edit::*, mirror::*, rig::*, skin::*};
pub use crate::{Clip as ls_clip, Mesh as ls_mesh, Mirror as ls_mirror, Rig as ls_rig};
