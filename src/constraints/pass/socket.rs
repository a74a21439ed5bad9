//! Slides a socket, so that the grip of its prop meets its goals.

use super::{Deciding, Pass};
use crate::constraints::setup::Site;
use crate::constraints::{ChainKey, Name, Subject};
use crate::ik::{Outcome, TOLERANCE};
use crate::math::affine;
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// In character space, before it slides.
    fn socket_at_home(&mut self, socket: Name) -> Option<Affine3A> {
        let place = self.setup?.locate(Site::Socket(socket), 0)?;
        Some(affine::mul(&self.models.get(self.pose, place.joint?), &place.transform))
    }

    /// What carries a task's effector, in character space.
    pub(super) fn end_of(&mut self, key: ChainKey) -> Option<Affine3A> {
        match key.subject {
            Subject::Socket(socket) => {
                self.socket_at_home(socket).map(|home| self.slides.applied(socket, home))
            }
            Subject::Root(None) => Some(Affine3A::IDENTITY),
            Subject::Chain | Subject::Root(Some(_)) => Some(self.models.get(self.pose, key.end())),
        }
    }

    pub(super) fn slide(&mut self, at: usize, name: Name) {
        let (Some(home), Some(socket)) =
            (self.socket_at_home(name), self.setup.and_then(|setup| setup.socket(name)))
        else {
            return;
        };
        let task = &mut self.plan.tasks[at];
        let deciding = Deciding {
            key: task.key,
            members: &self.plan.order[task.members.clone()],
            demand: &mut task.demand,
            entries: self.entries,
            claims: self.claims,
            hooks: self.hooks,
            seconds: self.seconds,
        };
        if Self::arbitrate(deciding, home.translation.into(), &home) {
            task.outcome = match affine::invert(&home) {
                None => (Outcome::Degenerate, 0),
                Some(inward) => {
                    let wanted = Vec3::from(affine::vector(&inward, task.demand.correction.into()));
                    let allowed = wanted.max(socket.slide_min).min(socket.slide_max);
                    self.slides.set(name, allowed);
                    let short = Vec3::from(affine::vector(&home, (wanted - allowed).into())).length();
                    (if short <= TOLERANCE { Outcome::Reached } else { Outcome::Limited }, 1)
                }
            };
        }
        task.end = Some(self.slides.applied(name, home));
    }
}
