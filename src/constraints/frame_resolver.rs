//! Resolves a goal's frame: among the host's frames, on the character's own body, or on another character's.

use super::entry::{Anchor, Entry, KnownTarget, Space};
use super::frames::HostFrames;
use super::hooks::FrameSource;
use super::labels::Labels;
use super::setup::Site;
use super::sockets::sliding_joint;
use super::{Frame, Name, Neighbours, Setup, Subject};
use crate::math::affine;
use crate::pose::Pose;
use glam::Affine3A;

pub(super) struct FrameResolver<'a> {
    pub(super) lod: u32,
    pub(super) labels: &'a Labels,
    pub(super) frames: &'a HostFrames,
    pub(super) source: &'a mut Option<Box<dyn FrameSource>>,
    pub(super) setup: Option<&'a Setup>,
    pub(super) has_stale_sites: bool,
    pub(super) neighbours: Option<&'a dyn Neighbours>,
    /// `None` only if no goal has a frame on the character's own body.
    pub(super) pose: Option<&'a mut Pose>,
}

fn in_world(transform: Affine3A, identity: (u64, bool)) -> Option<Anchor> {
    transform.is_finite().then_some(Anchor { transform, space: Space::World, identity })
}

impl FrameResolver<'_> {
    /// A goal's current target; `None` if its frame, trajectory or socket cannot be resolved.
    #[inline]
    pub(super) fn find(&mut self, entry: &Entry) -> Option<KnownTarget> {
        let goal = &entry.goal;
        let needs_no_lookup =
            matches!(goal.frame, Frame::World | Frame::Character | Frame::Model | Frame::Joint(_));
        if needs_no_lookup && goal.trajectory == Name::NONE && goal.subject == Subject::Chain {
            return Some(KnownTarget { target: goal.target, anchor: None });
        }
        self.look_up(entry)
    }

    #[inline(never)]
    fn look_up(&mut self, Entry { goal, state, known, glide, .. }: &Entry) -> Option<KnownTarget> {
        if matches!(goal.subject, Subject::Socket(_)) {
            sliding_joint(self.setup, goal)?;
        }
        let motion = match goal.trajectory {
            Name::NONE => None,
            name => Some((&**self.setup?.trajectory(name)?, goal.phase)),
        };
        let target =
            motion.map_or(goal.target, |(trajectory, phase)| trajectory.target_at(phase, goal.target));
        let (slot, site) = match goal.frame {
            Frame::World | Frame::Character | Frame::Model | Frame::Joint(_) => {
                return Some(KnownTarget { target, anchor: None });
            }
            Frame::Provided(name) => {
                return Some(KnownTarget {
                    target,
                    anchor: Some(in_world(self.frames.provided(name)?, (0, false))?),
                });
            }
            Frame::Callback(key) => {
                let source = self.source.as_mut()?;
                let transform = match &mut self.pose {
                    Some(pose) => pose.while_read_only(|| source.frame(key, goal.phase)),
                    None => source.frame(key, goal.phase),
                }?;
                return Some(KnownTarget { target, anchor: Some(in_world(transform, (0, false))?) });
            }
            Frame::Slot { slot, socket } => {
                return Some(KnownTarget { target, anchor: Some(self.bound(slot, Site::Socket(socket))?) });
            }
            Frame::Socket(socket) => (Name::NONE, Site::Socket(socket)),
            Frame::Surface { slot, point } => (slot, Site::Surface(point, motion)),
            Frame::Limb { slot, limb, fraction } => (slot, Site::Limb(limb, fraction)),
        };
        let is_unchanged = state.is_resolved && glide.is_over() && motion.is_none() && !self.has_stale_sites;
        let anchor = match known.and_then(|known| known.anchor) {
            _ if slot != Name::NONE => self.bound(slot, site)?,
            Some(anchor) if is_unchanged => anchor,
            _ => {
                let place = self.setup?.locate(site, self.lod)?;
                let space = Space::Own(place.joint.map(|joint| joint as u16));
                Anchor { transform: place.transform, space, identity: (0, place.is_stand_in) }
            }
        };
        Some(KnownTarget { target, anchor: Some(anchor) })
    }

    fn bound(&self, slot: Name, site: Site) -> Option<Anchor> {
        let (entity, transform) = self.frames.entity(slot)?;
        let published = if transform.is_none() { Some(self.neighbours?.published(entity)?) } else { None };
        let by_host = match site {
            Site::Socket(Name::NONE) => Some(Affine3A::IDENTITY),
            Site::Socket(socket) => self.frames.socket(slot, socket),
            _ => None,
        };
        let (local, is_stand_in) = match (by_host, published) {
            (Some(local), _) => (local, false),
            (None, Some(published)) => published.locate(site)?,
            (None, None) => {
                let setup = self.frames.setup(entity)?;
                let place = setup.locate(site, self.lod)?;
                (affine::mul(&setup.at_rest(place.joint), &place.transform), place.is_stand_in)
            }
        };
        let world = transform.or(published.map(|published| published.world))?;
        in_world(affine::mul(&world, &local), (entity, is_stand_in))
    }
}
