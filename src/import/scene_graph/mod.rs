//! What glTF, FBX and BVH share: each is a tree of nodes, some of which make a skeleton.

mod clips;
mod hierarchy;
mod joints;
mod rig;

#[allow(unused_imports, reason = "a build may have none of the formats")]
pub(super) use {
    clips::{NodeClip, ShapeSlot, shape_names},
    hierarchy::{Hierarchy, Node},
    joints::{Joints, NodeUsage, Skin},
};
