//! The poses that an animator keeps for interpolation.

use super::graph::Graph;
use crate::math::JointGroup;
use crate::pose::Curves;

/// A pose with its curves.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub(super) joints: Box<[JointGroup]>,
    pub(super) curves: Curves,
}

impl Snapshot {
    fn new(graph: &Graph) -> Self {
        Self { joints: graph.rig.skeleton().rest_groups.clone(), curves: graph.curves.clone() }
    }
}

/// The last two poses that were evaluated.
#[derive(Debug)]
pub(super) struct History {
    /// The earlier first.
    pub(super) poses: [Snapshot; 2],
    /// How many of them there are. With one, both are the same.
    pub(super) count: u8,
}

impl History {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        Box::new(Self { poses: [Snapshot::new(graph), Snapshot::new(graph)], count: 0 })
    }

    pub(super) fn keep(&mut self, joints: &[JointGroup], curves: &Curves, is_new: bool) {
        if is_new || self.count == 0 {
            self.poses.swap(0, 1);
            self.count = (self.count + 1).min(2);
        }
        for kept in &mut self.poses[usize::from(self.count) - 1..] {
            kept.joints.copy_from_slice(joints);
            kept.curves.values_mut().copy_from_slice(curves.values());
        }
    }
}
