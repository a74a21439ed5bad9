//! What glTF and FBX share: both are a tree of nodes, some of which make a skeleton.

mod clips;
mod hierarchy;
mod joints;
mod rig;

#[allow(unused_imports, reason = "a build may have neither format")]
pub(super) use {
    clips::{NodeClip, ShapeSlot, shape_names},
    hierarchy::{Hierarchy, Node},
    joints::{Joints, NodeUsage, Skin},
};
