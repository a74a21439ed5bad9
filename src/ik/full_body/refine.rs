//! Solves again from a pose that has been blended, to bring its effectors back.

use super::pull::{Pull, PullKind};
use super::tree::Tree;
use crate::math::spatial::{Quaternion, Vector};

/// A shift of the root by the body's size counts as so many radians.
pub(super) const ROOT_SHIFT: f32 = 2.0;

impl Tree<'_> {
    /// Turns no joint by more than `most` radians from its present angles. `allowed` gives the error that a goal is to be
    /// left with, from the goal in this pose and the error that it had before.
    #[cold]
    pub(super) fn refine(&mut self, most: f32, allowed: &dyn Fn(&Pull, Vector) -> Vector) {
        self.nodes.iter_mut().for_each(|node| node.preferred = node.angles);
        self.balance = None;
        self.centre_on_root();
        let solved = self.pulls.clone();
        self.update();

        for (pull, solved) in self.pulls.iter_mut().zip(&solved) {
            let excess = allowed(pull, solved.error);
            let anchor = pull.anchor.map(|anchor| &self.nodes[usize::from(anchor)]);
            let (origin, axes) = anchor
                .map_or((Vector::default(), Quaternion::identity(0.0)), |it| (it.position, it.rotation));
            let (back, eye) = (axes.unrotate(-excess), axes.unrotate(pull.point - origin));
            match pull.kind {
                PullKind::Position => pull.target = pull.target + back,
                PullKind::Orientation => pull.orientation = Quaternion::from_vector(back) * pull.orientation,
                PullKind::Aim => pull.target = eye + Quaternion::from_vector(back).rotate(pull.target - eye),
            }
        }
        self.measure();
        self.converge();

        let turns = self.nodes.iter().map(|node| (node.angles - node.preferred).length());
        let largest = turns.fold(self.nodes[0].offset.length() * ROOT_SHIFT, f32::max);
        let kept = if largest > most { most / largest } else { 1.0 };
        self.nodes[0].offset = self.nodes[0].offset * kept;
        for node in &mut self.nodes {
            node.angles = node.preferred.lerp(node.angles, kept);
        }
        self.pulls = solved;
        self.update();
    }
}
