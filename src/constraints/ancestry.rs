//! Joint transforms in character space, computed when asked for. Only the ancestors of the last joint are kept,
//! which is all that chains solved from the root outwards have in common.

use crate::asset::Skeleton;
use crate::math::affine;
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::Affine3A;

const DEPTH: usize = 16;

pub(super) struct Ancestry<T> {
    /// From the root down. In a deeper skeleton some are left out.
    path: ArrayVec<(usize, T), DEPTH>,
}

impl<T: Copy> Ancestry<T> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { path: ArrayVec::new() }
    }

    /// A joint's transform, if it was the last to be asked for.
    #[inline(always)]
    pub(super) fn last_if(&self, joint: usize) -> Option<&T> {
        self.path.last().filter(|(last, _)| *last == joint).map(|(_, model)| model)
    }

    /// A joint's transform, or `placement` for no joint. `child` gives a joint's from its parent's.
    #[inline(always)]
    pub(super) fn get(
        &mut self,
        skeleton: &Skeleton,
        joint: Option<usize>,
        placement: &T,
        mut child: impl FnMut(&T, usize) -> T,
    ) -> T {
        let Some(joint) = joint else { return *placement };
        loop {
            // The joints that are not known, or the topmost of them if there are many.
            let (mut missing, mut above) = (ArrayVec::<usize, 64>::new(), Some(joint));
            while let Some(ancestor) = above {
                self.forget_from(ancestor + 1);
                if self.path.last().is_some_and(|(known, _)| *known == ancestor) {
                    break;
                } else if missing.is_full() {
                    missing.clear();
                }
                missing.push(ancestor);
                above = skeleton.parent(ancestor);
            }
            if above.is_none() {
                self.path.clear();
            }
            while let Some(below) = missing.pop() {
                let model = child(self.path.last().map_or(placement, |(_, model)| model), below);
                self.path.truncate(DEPTH - 1);
                self.path.push((below, model));
            }
            match self.path.last() {
                Some(&(last, model)) if last == joint => return model,
                _ => {}
            }
        }
    }

    /// Forgets a joint that has moved, and all below it.
    #[inline(always)]
    pub(super) fn forget_from(&mut self, moved: usize) {
        while self.path.last().is_some_and(|(joint, _)| *joint >= moved) {
            self.path.pop();
        }
    }
}

impl Ancestry<Affine3A> {
    pub(super) fn matrix(&mut self, pose: &Pose, joint: impl Into<Option<usize>>) -> Affine3A {
        let (skeleton, placement) = (pose.rig().skeleton(), pose.rig().placement());
        self.get(skeleton, joint.into(), &placement, |parent, joint| {
            affine::mul(parent, &pose.local(joint).to_affine())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Transform;

    #[test]
    fn a_deep_skeleton_gives_each_joint_its_own_ancestors_in_any_order() {
        // Two lines of 150 joints, side by side.
        let paths: Vec<_> =
            (0..300).map(|joint| vec![["a", "b"][joint % 2]; joint / 2 + 1].join("/")).collect();
        let skeleton = Skeleton::new(&paths, &[Transform::IDENTITY; 300], None, Default::default()).unwrap();
        let mut ancestry = Ancestry::new();
        for joint in [299, 298, 200, 3, 260, 261, 20, 299, 0] {
            let sum = ancestry.get(&skeleton, Some(joint), &0, |above, joint| above + joint);
            assert_eq!(sum, (joint % 2..=joint).step_by(2).sum::<usize>());
        }
    }
}
