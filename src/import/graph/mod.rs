//! What glTF and FBX share: both are a tree of nodes, some of which make a skeleton.

mod hierarchy;
mod joints;
mod rig;
mod takes;

#[allow(unused_imports, reason = "a build may have neither format")]
pub(super) use {
    hierarchy::{Hierarchy, Node},
    joints::{Joints, Roles, Skin},
    takes::{ShapeSlot, Take, shape_names},
};
