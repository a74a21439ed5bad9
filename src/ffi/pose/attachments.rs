use crate::ffi::arguments::{enum_from_c, non_null, shared, write_out, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::slots::Handle;
use crate::{Anchor, Attachment, AttachmentId, Attachments, Result, Transform};
use std::mem::MaybeUninit;

/// Identifies a prop until it is removed. Never zero.
pub type ls_attachment_id = u64;

/// What a prop is attached to.
#[repr(u32)]
pub enum ls_anchor {
    /// The host's world: the character's movement does not move the prop.
    LS_ANCHOR_WORLD = 0,
    LS_ANCHOR_JOINT = 1,
    /// Another prop. Such chains are at most 32 long.
    LS_ANCHOR_ATTACHMENT = 2,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_attachments_options {
    pub struct_size: u32,
    /// The most props at one time, up to 4,096. Default: 16.
    pub capacity: u32,
}

growable!(ls_attachments_options { capacity: 16 });

/// Where a prop is attached.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_attachment_desc {
    pub struct_size: u32,
    /// An ls_anchor. Default: the world.
    pub anchor: u32,
    /// For LS_ANCHOR_ATTACHMENT.
    pub parent: ls_attachment_id,
    /// For LS_ANCHOR_JOINT.
    pub joint: u32,
    /// The prop's transform in the anchor's space. Default: the identity.
    pub offset: ls_transform,
    /// Whether the prop inherits the anchor's scale, shear and mirroring. If not, it follows only the
    /// anchor's world position and rotation, and its offset and size are in world units. Default: true.
    pub inherit_scale: ls_bool,
}

growable!(ls_attachment_desc { joint: LS_NO_JOINT, offset: Transform::IDENTITY.into(), inherit_scale: 1 });

fn id(bits: ls_attachment_id) -> AttachmentId {
    AttachmentId(Handle::from_bits(bits))
}

fn attachment(desc: ls_attachment_desc) -> Result<Attachment> {
    let anchors = [Anchor::World, Anchor::Joint(desc.joint as usize), Anchor::Attachment(id(desc.parent))];
    let anchor = enum_from_c(desc.anchor, &anchors, "anchor")?;
    Ok(Attachment { anchor, offset: desc.offset.into(), inherit_scale: desc.inherit_scale != 0 })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachments_options_init(options: *mut ls_attachments_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachment_desc_init(desc: *mut ls_attachment_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Creates an empty set of props, for any rig with the same joints as this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachments_create(
    rig: *const ls_rig,
    options: *const ls_attachments_options,
    out: Option<&mut MaybeUninit<*mut ls_attachments>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
        let (rig, options) = unsafe { (shared(rig, "the rig")?, sized::read_options(options)?) };
        write_out_boxed(out, || Attachments::new(&rig, options.capacity as usize))
    })
}

/// Frees a set of props.
#[unsafe(no_mangle)]
pub extern "C" fn ls_attachments_destroy(attachments: Option<Box<ls_attachments>>) {
    drop(attachments);
}

/// Attaches a prop to a joint, another prop or the world, and returns its id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachments_add(
    attachments: Option<&mut ls_attachments>,
    desc: *const ls_attachment_desc,
    out: Option<&mut MaybeUninit<ls_attachment_id>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `desc` is NULL or readable for its `struct_size`.
        let attachment = attachment(unsafe { sized::read(desc) }?)?;
        write_out(out, || Ok(non_null(attachments, "the attachments")?.add(&attachment)?.0.to_bits()))
    })
}

/// Moves a prop, with all that is attached to it, to another anchor or offset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachments_set(
    attachments: Option<&mut ls_attachments>,
    prop: ls_attachment_id,
    desc: *const ls_attachment_desc,
) -> ls_status {
    guard(|| {
        // SAFETY: `desc` is NULL or readable for its `struct_size`.
        let desc = unsafe { sized::read(desc) }?;
        non_null(attachments, "the attachments")?.set(id(prop), &attachment(desc)?)
    })
}

/// Removes a prop. It fails if other props are attached to it.
#[unsafe(no_mangle)]
pub extern "C" fn ls_attachments_remove(
    attachments: Option<&mut ls_attachments>,
    prop: ls_attachment_id,
) -> ls_status {
    guard(|| non_null(attachments, "the attachments")?.remove(id(prop)))
}

/// A prop's transform in the host's world. `world` is the host's transform of the character; NULL is the
/// identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_attachments_world_transform(
    attachments: Option<&ls_attachments>,
    prop: ls_attachment_id,
    pose: Option<&ls_pose>,
    world: *const ls_mat4,
    out: *mut ls_mat4,
) -> ls_status {
    guard(|| {
        let (attachments, pose) = (non_null(attachments, "the attachments")?, non_null(pose, "the pose")?);
        // SAFETY: `world` and `out` are NULL or valid.
        unsafe { write_out_in_world(world, out, |world| attachments.world_transform(id(prop), pose, &world)) }
    })
}
