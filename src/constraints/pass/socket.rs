//! Slides a socket, so that the grip of its prop meets its goals.

use super::{MergeInputs, Pass};
use crate::constraints::setup::Site;
use crate::constraints::{ChainKey, Name, Subject};
use crate::ik::{Outcome, TOLERANCE};
use crate::math::affine;
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// In character space, before it slides.
    fn socket_before_slide(&mut self, socket: Name) -> Option<Affine3A> {
        let place = self.setup?.locate(Site::Socket(socket), 0)?;
        Some(affine::mul(&self.models.matrix(self.pose, place.joint?), &place.transform))
    }

    /// The transform that a task's effector is attached to, in character space.
    pub(super) fn end_of(&mut self, key: ChainKey) -> Option<Affine3A> {
        match key.subject {
            Subject::Socket(socket) => {
                self.socket_before_slide(socket).map(|before_slide| self.slides.applied(socket, before_slide))
            }
            Subject::Root(None) => Some(Affine3A::IDENTITY),
            Subject::Chain | Subject::Root(Some(_)) => Some(self.models.matrix(self.pose, key.end())),
        }
    }

    pub(super) fn slide(&mut self, at: usize, name: Name) {
        let (Some(before_slide), Some(socket)) =
            (self.socket_before_slide(name), self.setup.and_then(|setup| setup.socket(name)))
        else {
            return;
        };
        let task = &mut self.tasks[at];
        let inputs = MergeInputs::new(task, self.entries, self.claims, self.hooks, self.seconds);
        let root = before_slide.translation.into();
        if self.pose.while_read_only(|| super::merge::arbitrate(inputs, root, &before_slide)) {
            task.outcome = match affine::invert(&before_slide) {
                None => (Outcome::Degenerate, 0),
                Some(inward) => {
                    let wanted = Vec3::from(affine::vector(&inward, task.merged.correction.into()));
                    let allowed = wanted.max(socket.slide_min).min(socket.slide_max);
                    self.slides.set(name, allowed);
                    let short = Vec3::from(affine::vector(&before_slide, (wanted - allowed).into())).length();
                    (if short <= TOLERANCE { Outcome::Reached } else { Outcome::Limited }, 1)
                }
            };
        }
        task.end = Some(self.slides.applied(name, before_slide));
    }
}
