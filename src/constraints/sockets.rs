//! The offsets by which goals have slid a character's sockets.

use super::setup::Site;
use super::{Constraints, Goal, Name, Setup, Subject};
use crate::error::{Error, Result};
use crate::math::affine;
use crate::pose::Pose;
use glam::{Affine3A, Vec3};

/// A socket as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SocketReport {
    /// In the world, with the adjustment in it.
    pub transform: Affine3A,
    /// How far goals have slid it, along its own axes and in its joint's units.
    pub adjustment: Vec3,
}

/// The last solve's adjustments, which held frames keep.
#[derive(Debug)]
pub(super) struct Slides {
    pub(super) list: Vec<(Name, Vec3)>,
}

impl Slides {
    pub(super) fn new(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity) }
    }

    /// It keeps the adjustments that it has.
    pub(super) fn set_capacity(&mut self, capacity: usize) {
        self.list.shrink_to(capacity);
        self.list.reserve_exact(capacity.saturating_sub(self.list.len()));
    }

    fn of(&self, socket: Name) -> Vec3 {
        self.list.iter().find(|(name, _)| *name == socket).map_or(Vec3::ZERO, |&(_, slide)| slide)
    }

    pub(super) fn set(&mut self, socket: Name, slide: Vec3) {
        self.list.retain(|(name, _)| *name != socket);
        self.list.push((socket, slide));
    }

    /// A socket's transform, in any space, once it has slid.
    pub(super) fn applied(&self, socket: Name, transform: Affine3A) -> Affine3A {
        Affine3A { translation: affine::point(&transform, self.of(socket).into()), ..transform }
    }
}

/// The joint of the socket that a goal slides, if it slides one that the setup has.
pub(super) fn sliding_joint(setup: Option<&Setup>, goal: &Goal) -> Option<usize> {
    let Subject::Socket(name) = goal.subject else { return None };
    setup?.socket(name)?.joint
}

impl Constraints {
    /// A socket of the stack's setup on the pose as it is now, so also on a held frame.
    pub fn socket_report(&self, pose: &Pose, socket: impl Into<Name>) -> Result<SocketReport> {
        self.require_fit(pose)?;
        let (name, missing) = (
            socket.into(),
            Error::InvalidArgument { what: "a socket", expected: "one that the stack's setup has" },
        );
        let place =
            self.setup.as_ref().and_then(|setup| setup.locate(Site::Socket(name), 0)).ok_or(missing)?;
        let joint = affine::mul(&self.placement(), &pose.in_character(place.joint));
        Ok(SocketReport {
            transform: self.slides.applied(name, affine::mul(&joint, &place.transform)),
            adjustment: self.slides.of(name),
        })
    }
}
