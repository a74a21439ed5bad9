//! Rigs: building them from arrays, and reading them.

use crate::ffi::arguments::{
    array, copy_out, enum_from_c, enum_to_c, indexed, non_null, release, retain, text, texts, write_out,
    write_out_shared,
};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{Rig, RigOptions, Skeleton, SkeletonOptions, Transform, UpAxis};
use glam::DMat4;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The axis that points up in a file.
#[repr(u32)]
pub enum ls_up_axis {
    LS_UP_Y = 0,
    LS_UP_Z = 1,
}

pub(in crate::ffi) const UP_AXES: [UpAxis; 2] = [UpAxis::Y, UpAxis::Z];

/// Describes a skeleton for ls_rig_build.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_rig_desc {
    pub struct_size: u32,
    /// Reject a joint whose direct parent is not listed, instead of using its nearest listed ancestor.
    pub strict_parents: ls_bool,
    /// Paths such as "Hips/Spine", which give the hierarchy. Parents come first. At most 65,535.
    pub joint_paths: *const *const c_char,
    pub joint_count: usize,
    /// The rest pose: a transform for each joint, relative to its parent.
    pub rest: *const ls_transform,
    pub rest_count: usize,
    /// The bind pose: a matrix for each joint in model space, not inverted. If there are none, the rest pose
    /// is used.
    pub bind: *const ls_mat4,
    pub bind_count: usize,
    /// From model space to the file's world. Default: the identity.
    pub node_transform: ls_mat4,
    /// From the meshes' space to that of the bind pose; folded into the palette. Default: the identity.
    pub geometry_bind: ls_mat4,
    /// An ls_up_axis. Default: Y.
    pub up_axis: u32,
    /// The length of one unit in metres. Default: 1.
    pub metres_per_unit: f64,
}

growable!(ls_rig_desc {
    node_transform: DMat4::IDENTITY.into(),
    geometry_bind: DMat4::IDENTITY.into(),
    metres_per_unit: 1.0,
});

/// The units, axes and transforms that the file gives a skeleton.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_rig_info {
    pub struct_size: u32,
    /// An ls_up_axis.
    pub up_axis: u32,
    pub metres_per_unit: f64,
    /// From model space to the file's world, in the file's units and axes.
    pub node_transform: ls_mat4,
    /// The transform from model space to Y-up metres. It combines the three fields above.
    pub placement: ls_mat4,
    /// The geometry bind transform that is in the palette; the identity if none is.
    pub geometry_bind: ls_mat4,
}

growable!(ls_rig_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_desc_init(desc: *mut ls_rig_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_info_init(info: *mut ls_rig_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// Builds a rig from your own skeleton data, with no clips. Release it with ls_rig_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_build(
    desc: *const ls_rig_desc,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    let build = || {
        // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
        let (desc, paths, rest, bind) = unsafe {
            let desc = sized::read(desc)?;
            let paths = texts(desc.joint_paths, desc.joint_count, "joint_paths")?;
            (
                desc,
                paths,
                array(desc.rest, desc.rest_count, "rest")?,
                array(desc.bind, desc.bind_count, "bind")?,
            )
        };
        let rest: Vec<Transform> = rest.iter().map(|&rest| rest.into()).collect();
        let bind: Vec<DMat4> = bind.iter().map(|&bind| bind.into()).collect();
        let options = SkeletonOptions { strict_parents: desc.strict_parents != 0 };
        let skeleton = Skeleton::new(&paths, &rest, (!bind.is_empty()).then_some(&bind), options)?;
        let options = RigOptions {
            node_transform: desc.node_transform.into(),
            up_axis: enum_from_c(desc.up_axis, &UP_AXES, "up_axis")?,
            metres_per_unit: desc.metres_per_unit,
            geometry_bind: desc.geometry_bind.into(),
        };
        Rig::new(skeleton, options)
    };
    guard(|| write_out_shared(out, build))
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_retain(rig: *const ls_rig) -> *mut ls_rig {
    // SAFETY: `rig` is NULL or a live handle.
    unsafe { retain(rig) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_release(rig: *mut ls_rig) {
    // SAFETY: `rig` is NULL or a reference that the host owns and gives up.
    unsafe { release(rig) }
}

/// Reads the rig's placement, and the up axis, unit and node transform that it is computed from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_get_info(rig: Option<&ls_rig>, out: *mut ls_rig_info) -> ls_status {
    guard(|| {
        let rig = non_null(rig, "the rig")?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_rig_info {
            up_axis: enum_to_c(rig.up_axis(), &UP_AXES),
            metres_per_unit: rig.metres_per_unit(),
            node_transform: rig.node_transform().into(),
            placement: rig.placement().into(),
            geometry_bind: rig.geometry_bind().into(),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// The number of joints. Parents precede their children.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_joint_count(rig: Option<&ls_rig>) -> u32 {
    rig.map_or(0, |rig| rig.skeleton().joint_count() as u32)
}

/// Finds the joint with this path, or else the only one with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_find_joint(
    rig: Option<&ls_rig>,
    path_or_name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `path_or_name` is NULL or a C string.
        let name = unsafe { text(path_or_name, "the joint's name") }?;
        write_out(out, || Ok(non_null(rig, "the rig")?.skeleton().find_joint(name)? as u32))
    })
}

fn joint_path(rig: Option<&Rig>, joint: u32) -> crate::Result<&CStr> {
    let paths = &non_null(rig, "the rig")?.skeleton().paths;
    indexed(paths.get_c(joint as usize), joint, paths.len(), "joint")
}

/// A joint's whole path, borrowed from the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_joint_path(
    rig: Option<&ls_rig>,
    joint: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| write_out(out, || Ok(joint_path(rig, joint)?.as_ptr())))
}

/// The last part of a joint's path, borrowed from the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_joint_name(
    rig: Option<&ls_rig>,
    joint: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    let name = |path: &CStr| {
        let slash = path.to_bytes().iter().rposition(|&byte| byte == b'/');
        path[slash.map_or(0, |at| at + 1)..].as_ptr()
    };
    guard(|| write_out(out, || joint_path(rig, joint).map(name)))
}

/// A joint's parent; LS_NO_JOINT for a root.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_joint_parent(
    rig: Option<&ls_rig>,
    joint: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        joint_path(rig, joint)?;
        write_out(out, || Ok(joint_or_none(non_null(rig, "the rig")?.skeleton().parent(joint as usize))))
    })
}

/// Writes each joint's rest transform, relative to its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_rest_pose(
    rig: Option<&ls_rig>,
    out: *mut ls_transform,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let rest = non_null(rig, "the rig")?.skeleton().rest_pose().iter().map(|&rest| rest.into());
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, rest, "transforms") }
    })
}

/// Writes each joint's inverse bind matrix, without the geometry bind transform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_inverse_binds(
    rig: Option<&ls_rig>,
    out: *mut ls_mat4,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let binds = non_null(rig, "the rig")?.skeleton().inverse_binds().iter().map(|&bind| bind.into());
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, binds, "matrices") }
    })
}

/// The number of clips.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_clip_count(rig: Option<&ls_rig>) -> u32 {
    rig.map_or(0, |rig| rig.clips().len() as u32)
}

/// A clip by index, borrowed from the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_clip(
    rig: Option<&ls_rig>,
    index: u32,
    out: Option<&mut MaybeUninit<*const ls_clip>>,
) -> ls_status {
    guard(|| {
        let clips = non_null(rig, "the rig")?.clips();
        write_out(out, || indexed(clips.get(index as usize), index, clips.len(), "clip").map(Arc::as_ptr))
    })
}

/// A clip by name, borrowed from the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_find_clip(
    rig: Option<&ls_rig>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const ls_clip>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { text(name, "the clip's name") }?;
        write_out(out, || non_null(rig, "the rig")?.find_clip(name).map(Arc::as_ptr))
    })
}

/// The clip that the file marks as the one to play, borrowed from the rig; NULL if there is none. In glTF and
/// FBX it is the first.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_default_clip(rig: Option<&ls_rig>) -> *const ls_clip {
    rig.and_then(Rig::default_clip).map_or(std::ptr::null(), Arc::as_ptr)
}
