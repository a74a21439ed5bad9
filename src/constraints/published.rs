//! The poses that characters publish to each other, and a scheduler's claim on a stack.

use super::setup::{Index, Site};
use super::sockets::Slides;
use super::{Constraints, Setup};
use crate::error::Result;
use crate::math::affine;
use crate::pose::{Pose, PoseOptions};
use glam::Affine3A;
use std::sync::Arc;

/// A scheduler's claim on a stack. Both hold a reference, and the claim ends when either drops it.
#[derive(Debug)]
pub(crate) struct SchedulerClaim {
    pub(crate) entity: u64,
    pub(crate) owner: usize,
}

pub(crate) trait Neighbours {
    fn published(&self, entity: u64) -> Option<&Published>;
}

/// A snapshot of a character, so that no pointer to the host's objects has to be kept.
#[derive(Debug)]
pub(crate) struct Published {
    pub(crate) world: Affine3A,
    placement: Affine3A,
    pose: Pose,
    joints: Index,
    setup: Option<Arc<Setup>>,
    slides: Slides,
    lod: u32,
}

impl Published {
    pub(crate) fn new(stack: &Constraints) -> Result<Self> {
        let skeleton = stack.rig.skeleton();
        let names = (0..skeleton.joint_count()).filter_map(|joint| skeleton.joint_name(joint));
        Ok(Self {
            world: Affine3A::IDENTITY,
            placement: Affine3A::IDENTITY,
            pose: Pose::new(&stack.rig, PoseOptions::default())?,
            joints: Index::default().with_aliases(skeleton.joint_paths().zip(0..).chain(names.zip(0..))),
            setup: None,
            slides: Slides::new(stack.goal_capacity()),
            lod: 0,
        })
    }

    /// Updates the snapshot, and returns whether the character has moved by more than rounding error.
    pub(crate) fn copy(&mut self, stack: &Constraints, pose: &Pose) -> Result<bool> {
        let world = stack.placement();
        let [old, new] =
            [&self.pose, pose].map(|pose| pose.groups().iter().flat_map(|group| group.rows.as_flattened()));
        let has_moved = old.zip(new).any(|(old, new)| (old - new).abs() > 1e-5 * old.abs().max(1.0))
            || !self.world.abs_diff_eq(world, 1e-5)
            || self.slides.list != stack.slides.list;
        self.pose.copy_from(pose)?;
        (self.world, self.placement, self.lod) = (world, pose.rig().placement(), stack.lod());
        if self.setup.as_ref().map(Arc::as_ptr) != stack.setup.as_ref().map(Arc::as_ptr) {
            self.setup.clone_from(&stack.setup);
        }
        self.slides.list.clone_from(&stack.slides.list);
        Ok(has_moved)
    }

    /// A site's transform in character space, and whether it is on a coarse shape. A joint also serves as a
    /// socket of the same name.
    pub(super) fn locate(&self, site: Site) -> Option<(Affine3A, bool)> {
        let joint = |joint: Option<usize>| {
            joint.map_or(Affine3A::IDENTITY, |joint| affine::mul(&self.placement, &self.pose.model(joint)))
        };
        let Some(place) = self.setup.as_ref().and_then(|setup| setup.locate(site, self.lod)) else {
            let Site::Socket(name) = site else { return None };
            return Some((joint(Some(self.joints.find(name)?)), false));
        };
        let placed = affine::mul(&joint(place.joint), &place.transform);
        Some((
            if let Site::Socket(name) = site { self.slides.applied(name, placed) } else { placed },
            place.is_stand_in,
        ))
    }

    /// A socket or joint in the world.
    pub(crate) fn socket(&self, name: super::Name) -> Option<Affine3A> {
        self.locate(Site::Socket(name)).map(|(local, _)| affine::mul(&self.world, &local))
    }
}

impl Constraints {
    /// Whether a scheduler has claimed it, so that only that scheduler solves it.
    #[inline]
    pub fn is_scheduled(&self) -> bool {
        self.scheduler_claim.as_ref().is_some_and(|scheduler_claim| Arc::strong_count(scheduler_claim) > 1)
    }

    /// The owner value of the scheduler that has claimed it.
    pub fn owner(&self) -> Option<usize> {
        self.scheduler_claim
            .as_ref()
            .filter(|_| self.is_scheduled())
            .map(|scheduler_claim| scheduler_claim.owner)
    }

    /// The entities in its slots that are characters.
    pub(crate) fn bound_characters(&self) -> impl Iterator<Item = u64> {
        self.frames.characters()
    }

    pub(crate) fn frame_capacity(&self) -> usize {
        self.frames.capacity
    }
}
