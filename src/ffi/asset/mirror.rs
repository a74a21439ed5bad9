//! Mirroring poses and clips.

use super::edit::make_clip;
use crate::Mirror;
use crate::ffi::arguments::{
    array, non_null, optional_text, release, retain, text, writable, write_out_shared,
};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use glam::Vec3;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Describes a mirror table. An unpaired joint mirrors itself, or is unchanged if it descends from a joint on
/// one side.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_mirror_desc {
    pub struct_size: u32,
    /// The mirror plane's normal, after the rig's placement. Default: +X.
    pub normal: ls_vec3,
    /// Two joints for each pair.
    pub pairs: *const u32,
    pub pair_count: usize,
    /// If set, also pairs the joints whose names differ only by these strings, such as "_l" and "_r".
    pub left: *const c_char,
    pub right: *const c_char,
}

growable!(ls_mirror_desc { normal: Vec3::X.into() });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mirror_desc_init(desc: *mut ls_mirror_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Builds a mirror table, which pairs left and right joints. The rig's rest pose must be symmetric. Release
/// it with ls_mirror_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mirror_build(
    rig: Option<&ls_rig>,
    desc: *const ls_mirror_desc,
    out: Option<&mut MaybeUninit<*mut ls_mirror>>,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
    guard(|| unsafe {
        let (rig, desc) = (non_null(rig, "the rig")?, sized::read(desc)?);
        let listed = array(desc.pairs.cast::<[u32; 2]>(), desc.pair_count, "pairs")?;
        let mut pairs: Vec<_> = listed.iter().map(|&[left, right]| (left as usize, right as usize)).collect();
        if let Some(left) = optional_text(desc.left, "left")? {
            pairs.extend(Mirror::pairs_by_name(rig.skeleton(), left, text(desc.right, "right")?)?);
        }
        write_out_shared(out, || Mirror::new(rig, &pairs, desc.normal.into()))
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mirror_retain(mirror: *const ls_mirror) -> *mut ls_mirror {
    // SAFETY: `mirror` is NULL or a live handle.
    unsafe { retain(mirror) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mirror_release(mirror: *mut ls_mirror) {
    // SAFETY: `mirror` is NULL or a reference that the host owns and gives up.
    unsafe { release(mirror) }
}

/// The joint that mirrors this one; LS_NO_JOINT if there is no such joint.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mirror_partner(mirror: Option<&ls_mirror>, joint: u32) -> u32 {
    joint_or_none(mirror.and_then(|mirror| mirror.partner(joint as usize)))
}

/// Mirrors a pose in place, swapping left and right.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_mirror(pose: Option<&mut ls_pose>, mirror: Option<&ls_mirror>) -> ls_status {
    guard(|| writable(pose, "the pose")?.mirror(non_null(mirror, "the mirror")?))
}

/// Makes a mirrored copy of a clip, root motion included. Its curves, events and markers keep their names.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_make_mirrored(
    clip: Option<&ls_clip>,
    mirror: Option<&ls_mirror>,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    make_clip(clip, out, |clip| clip.mirrored(non_null(mirror, "the mirror")?))
}
