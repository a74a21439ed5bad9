//! Retargeting.

use super::arguments::{
    enum_from_c, non_null, optional_text, shared, writable, write_out_boxed, write_out_shared,
};
use super::import::send_warning;
use super::sized::{self, growable};
use super::*;
use crate::{BoneLengths, JointMap, Label, RetargetOptions, Retargeter};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

const BONE_LENGTHS: [BoneLengths; 3] = [BoneLengths::Keep, BoneLengths::Stretch, BoneLengths::Source];

/// How long the target's bones are while it plays the source's motion.
#[repr(u32)]
pub enum ls_bone_lengths {
    /// As they are at rest.
    LS_BONES_KEEP = 0,
    /// They stretch and shrink by the same ratio as the source's.
    LS_BONES_STRETCH = 1,
    /// In the source's proportions, at the target's size.
    LS_BONES_SOURCE = 2,
}

/// Retargets poses and clips from one rig to another.
pub struct ls_retargeter {
    inner: Retargeter,
    map: Label,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_retarget_options {
    pub struct_size: u32,
    /// An ls_bone_lengths.
    pub bone_lengths: u32,
    /// The text of a joint map. NULL guesses one from the skeletons' names and shapes.
    pub joint_map: *const c_char,
    /// Use leg IK so that the feet land where the source's do. Default: true.
    pub keep_feet: ls_bool,
    /// Zero.
    pub reserved: u32,
    /// Receives a warning, during creation, for each limb, neck, head or tail that the source's clips animate
    /// but that has no match on the target. May be NULL.
    pub on_warning: ls_warning_callback,
    pub warning_user: *mut c_void,
}

growable!(ls_retarget_options { keep_feet: 1 });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_retarget_options_init(options: *mut ls_retarget_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Creates a retargeter, which transfers poses and clips from the source rig to the target rig. Both should
/// stand on the ground in their rest poses, with the arms and legs in any pose. If a biped does not, a
/// standing pose is derived from its clips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_retargeter_create(
    source: *const ls_rig,
    target: *const ls_rig,
    options: *const ls_retarget_options,
    out: Option<&mut MaybeUninit<*mut ls_retargeter>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `options` is NULL or readable for its `struct_size`; `options.joint_map` is NULL or a C
        // string; `source` and `target` are NULL or live handles.
        let (source, target, text, options) = unsafe {
            let options = sized::read_options(options)?;
            let text = optional_text(options.joint_map, "joint_map")?;
            (shared(source, "the source")?, shared(target, "the target")?, text, options)
        };
        crate::error::require(options.reserved == 0, "reserved", "zero")?;
        let bone_lengths = enum_from_c(options.bone_lengths, &BONE_LENGTHS, "bone_lengths")?;
        let (on_warning, user) = (options.on_warning, options.warning_user);
        let options = RetargetOptions { bone_lengths, keep_feet: options.keep_feet != 0 };
        write_out_boxed(out, || {
            let map = JointMap::parse(&source, &target, text.unwrap_or("guess"))?;
            let inner = Retargeter::new(&source, &target, &map, options)?;
            inner.warnings().iter().for_each(|warning| send_warning(on_warning, user, warning.clone()));
            Ok(ls_retargeter { inner, map: map.to_text(&source, &target).into() })
        })
    })
}

/// Frees a retargeter.
#[unsafe(no_mangle)]
pub extern "C" fn ls_retargeter_destroy(retargeter: Option<Box<ls_retargeter>>) {
    drop(retargeter);
}

/// The joint map in use, as text that can be edited and passed as joint_map. It is borrowed from the
/// retargeter.
#[unsafe(no_mangle)]
pub extern "C" fn ls_retargeter_joint_map(retargeter: Option<&ls_retargeter>) -> *const c_char {
    retargeter.map_or(std::ptr::null(), |retargeter| retargeter.map.as_c_str().as_ptr())
}

/// The ratio of the target's leg length to the source's, which scales all travel.
#[unsafe(no_mangle)]
pub extern "C" fn ls_retargeter_scale(retargeter: Option<&ls_retargeter>) -> f32 {
    retargeter.map_or(0.0, |retargeter| retargeter.inner.scale())
}

/// Retargets one pose. `source` and `target` must be different poses. It allocates nothing and keeps no
/// state, so one retargeter serves any number of characters in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_retargeter_pose(
    retargeter: Option<&mut ls_retargeter>,
    source: *const ls_pose,
    target: *mut ls_pose,
) -> ls_status {
    guard(|| {
        crate::error::require(
            source.is_null() || source != target,
            "the source",
            "another pose than the target",
        )?;
        // SAFETY: `source` and `target` are NULL or live, and were checked to differ.
        let (source, target) = unsafe { (source.as_ref(), target.as_mut()) };
        non_null(retargeter, "the retargeter")?
            .inner
            .pose(non_null(source, "the source")?, writable(target, "the target")?)
    })
}

/// Retargets a clip. The result has the source's name, curves, events and markers, and its root motion
/// scaled. Release it with ls_clip_release.
#[unsafe(no_mangle)]
pub extern "C" fn ls_retargeter_clip(
    retargeter: Option<&mut ls_retargeter>,
    clip: Option<&ls_clip>,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    guard(|| {
        write_out_shared(out, || {
            non_null(retargeter, "the retargeter")?.inner.clip(non_null(clip, "the clip")?)
        })
    })
}
