//! The joints that the search measures.
//!
//! Most joints of a face or a costume do not move against their parent. The error of such a rigid group is largest
//! at its outermost joints, so the search measures only those, and adds any other that turns out to exceed its bound.

use super::plan::{Compressor, Plan};
use crate::asset::Skeleton;

/// The joints measured in each rigid group.
const OUTERMOST: usize = 4;

pub(super) struct JointSet<'a> {
    skeleton: &'a Skeleton,
    /// With each joint, its ancestors are in the set.
    contains: Vec<bool>,
    /// Those of each joint's children that are in the set.
    children: Vec<Vec<usize>>,
    /// For each joint, the most generations that lie below it.
    pub(super) heights: Vec<usize>,
}

impl<'a> JointSet<'a> {
    pub(super) fn new(compressor: &Compressor<'a>, plan: &Plan) -> Self {
        let (metric, positions) = (&compressor.metric, &compressor.sensitivity.positions);
        let (skeleton, count) = (metric.skeleton, metric.skeleton.joint_count());
        let mut set = Self {
            skeleton,
            contains: vec![false; count],
            children: vec![Vec::new(); count],
            heights: vec![0; count],
        };
        // Under an additive clip, the base may move any joint.
        let mut moves = vec![metric.additive_base.is_some(); count];
        let tracks =
            plan.tracks.iter().map(|track| track.joint).chain(plan.rest.raw.iter().map(|track| track.joint));
        tracks.for_each(|joint| moves[joint] = true);

        // For each moving joint, the others that move only with it.
        let (mut carriers, mut groups) = (vec![None; count], vec![Vec::new(); count]);
        for joint in 0..count {
            carriers[joint] =
                if moves[joint] { Some(joint) } else { skeleton.parent(joint).and_then(|it| carriers[it]) };
            match carriers[joint] {
                Some(carrier)
                    if carrier == joint
                        || metric.shells[joint].tolerance < 0.9 * metric.shells[carrier].tolerance =>
                {
                    _ = set.insert(joint)
                }
                Some(carrier) => groups[carrier].push((joint, positions[joint].distance(positions[carrier]))),
                None => {}
            }
        }
        metric.shells[count..].iter().for_each(|point| _ = set.insert(point.joint));
        for group in &mut groups {
            // Farthest point sampling.
            for _ in 0..OUTERMOST.min(group.len()) {
                let (next, _) =
                    *group.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("the group is not empty");
                set.insert(next);
                group
                    .iter_mut()
                    .for_each(|(joint, gap)| *gap = gap.min(positions[*joint].distance(positions[next])));
            }
        }
        for (joint, parent) in (0..count).rev().filter_map(|joint| Some((joint, skeleton.parent(joint)?))) {
            set.heights[parent] = set.heights[parent].max(set.heights[joint] + 1);
        }
        set
    }

    /// Returns whether the joint is new.
    pub(super) fn insert(&mut self, joint: usize) -> bool {
        let is_new = !self.contains[joint];
        for joint in self.skeleton.lineage(joint) {
            if std::mem::replace(&mut self.contains[joint], true) {
                break;
            }
            self.skeleton.parent(joint).into_iter().for_each(|parent| self.children[parent].push(joint));
        }
        is_new
    }

    /// Parents first.
    pub(super) fn all(&self) -> Vec<usize> {
        (0..self.contains.len()).filter(|&joint| self.contains[joint]).collect()
    }

    /// Fills `joints` with a joint and its descendants, parents first.
    pub(super) fn subtree(&self, top: usize, joints: &mut Vec<usize>) {
        joints.clear();
        joints.push(top);
        let mut done = 0;
        while let Some(&joint) = joints.get(done) {
            joints.extend(&self.children[joint]);
            done += 1;
        }
    }
}
