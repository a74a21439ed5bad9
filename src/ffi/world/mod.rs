//! Characters in a world: setups, feet, the root and the camera, schedulers, the governor and gizmos.

mod feet;
mod gizmos;
mod governor;
mod parts;
mod root;
mod scheduler;
mod setup;
mod shapes;

pub use self::{feet::*, gizmos::*, governor::*, parts::*, root::*, scheduler::*, setup::*, shapes::*};
pub use crate::constraints::{ContactTrack as ls_contact_track, Setup as ls_setup};
pub use crate::crowd::Governor as ls_governor;

use crate::ffi::{LS_NO_JOINT, ls_mat4};
use glam::Affine3A;

fn optional_joint(joint: u32) -> Option<usize> {
    (joint != LS_NO_JOINT).then_some(joint as usize)
}

/// NULL is the identity.
fn optional_world(world: Option<&ls_mat4>) -> crate::Result<Affine3A> {
    world.map_or(Ok(Affine3A::IDENTITY), |world| world.affine("the world transform"))
}
