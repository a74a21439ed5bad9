//! Props attached to joints, to each other or to the world.

use super::Pose;
use crate::asset::Rig;
use crate::error::{Error, Result, require, require_finite, require_index};
use crate::math::{Transform, affine};
use crate::slots::{Handle, Slots};
use glam::Affine3A;
use std::sync::Arc;

/// Identifies an attachment until it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentId(pub(crate) Handle);

/// What a prop is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Anchor {
    /// The host's world: the character's movement does not move the prop.
    World,
    /// A joint, by index.
    Joint(usize),
    /// Another prop.
    Attachment(AttachmentId),
}

/// Where a prop is attached.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attachment {
    /// What it is attached to.
    pub anchor: Anchor,
    /// Its transform in the anchor's space.
    pub offset: Transform,
    /// Whether the prop inherits the anchor's scale, shear and mirroring. If not, it follows only the
    /// anchor's world position and rotation, and its offset and size are in world units.
    pub inherit_scale: bool,
}

impl Attachment {
    /// A prop at its anchor, scaled with it.
    pub fn new(anchor: Anchor) -> Self {
        Self { anchor, offset: Transform::IDENTITY, inherit_scale: true }
    }
}

/// One character's props. It does not allocate after creation.
#[derive(Clone, Debug)]
pub struct Attachments {
    rig: Arc<Rig>,
    props: Slots<Attachment>,
}

impl Attachments {
    /// The longest chain of props that are attached to each other.
    pub const MAX_DEPTH: usize = 32;

    /// Room for `capacity` props on any rig with the joints of `rig`.
    pub fn new(rig: &Arc<Rig>, capacity: usize) -> Result<Self> {
        Ok(Self { rig: rig.clone(), props: Slots::new(capacity, "attachment")? })
    }

    /// Attaches a prop.
    pub fn add(&mut self, attachment: &Attachment) -> Result<AttachmentId> {
        let attachment = self.checked(attachment, None)?;
        self.props.insert(attachment).map(AttachmentId)
    }

    /// Moves a prop, with everything attached to it, to another anchor or offset.
    pub fn set(&mut self, id: AttachmentId, attachment: &Attachment) -> Result<()> {
        *self.props.get_mut(id.0)? = self.checked(attachment, Some(id))?;
        Ok(())
    }

    /// Where a prop is attached.
    pub fn get(&self, id: AttachmentId) -> Result<Attachment> {
        self.props.get(id.0).copied()
    }

    /// Removes a prop that has nothing attached to it.
    pub fn remove(&mut self, id: AttachmentId) -> Result<()> {
        self.props.get(id.0)?;
        let is_bare = self.props.iter().all(|(_, prop)| prop.anchor != Anchor::Attachment(id));
        require(is_bare, "an attachment", "free of other attachments before it is removed")?;
        self.props.remove(id.0);
        Ok(())
    }

    /// A prop's transform in the host's world, where `world` is the character's own.
    pub fn world_transform(&self, id: AttachmentId, pose: &Pose, world: &Affine3A) -> Result<Affine3A> {
        if !self.rig.skeleton().has_same_joints(pose.rig().skeleton()) {
            return Err(Error::WrongRig { what: "set of attachments" });
        }
        require_finite(world.is_finite(), "the world transform")?;
        self.resolve(id, pose, world)
    }

    fn resolve(&self, id: AttachmentId, pose: &Pose, world: &Affine3A) -> Result<Affine3A> {
        let prop = self.props.get(id.0)?;
        let anchor = match prop.anchor {
            Anchor::World => Affine3A::IDENTITY,
            Anchor::Joint(joint) => {
                affine::mul(&affine::mul(world, &pose.rig().placement()), &pose.model(joint))
            }
            Anchor::Attachment(parent) => self.resolve(parent, pose, world)?,
        };
        let anchor = if prop.inherit_scale { anchor } else { affine::without_scale(&anchor) };
        Ok(affine::mul(&anchor, &prop.offset.to_affine()))
    }

    /// A prop, followed by its ancestors.
    fn lineage(&self, id: AttachmentId) -> impl Iterator<Item = AttachmentId> {
        std::iter::successors(Some(id), |id| match self.props.get(id.0).ok()?.anchor {
            Anchor::Attachment(parent) => Some(parent),
            _ => None,
        })
    }

    fn checked(&self, attachment: &Attachment, moved: Option<AttachmentId>) -> Result<Attachment> {
        match attachment.anchor {
            Anchor::World => {}
            Anchor::Joint(joint) => require_index(joint, self.rig.skeleton().joint_count(), "joint")?,
            Anchor::Attachment(parent) => {
                self.props.get(parent.0)?;
                let is_loop = self.lineage(parent).any(|above| Some(above) == moved);
                require(!is_loop, "an attachment's anchor", "a prop that is not attached to it")?;
                let below =
                    |(handle, _)| self.lineage(AttachmentId(handle)).position(|above| Some(above) == moved);
                let depth =
                    self.lineage(parent).count() + 1 + self.props.iter().filter_map(below).max().unwrap_or(0);
                require(depth <= Self::MAX_DEPTH, "a chain of attachments", "at most 32 long")?;
            }
        }
        Ok(Attachment { offset: attachment.offset.checked("an attachment's offset")?, ..*attachment })
    }
}
