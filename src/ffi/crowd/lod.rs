//! Levels of detail, and reduced joint sets.

use crate::crowd::{Between, JointSet, JointSetOptions, Lod, PoseRate};
use crate::ffi::arguments::{
    array, buffer, enum_from_c, non_null, release, retain, shared, write_out, write_out_boxed,
    write_out_shared,
};
use crate::ffi::joint_or_none;
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// What a character shows in the frames in which it is not evaluated.
#[repr(u32)]
pub enum ls_between {
    /// It interpolates linearly towards its last evaluated pose, and so lags by the interval minus one frame.
    LS_BETWEEN_INTERPOLATE = 0,
    /// Its last evaluated pose is written again.
    LS_BETWEEN_HOLD = 1,
    /// Its palette and pose are left alone. The cheapest, for a buffer that keeps its contents.
    LS_BETWEEN_LEAVE = 2,
}

/// Which joints a skeletal LOD drops.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_joint_set_desc {
    pub struct_size: u32,
    /// Drops each joint that, with its descendants, stays within this many metres of its parent at rest.
    pub smallest_reach: f32,
    /// Each of these is dropped, with its descendants.
    pub dropped: *const u32,
    pub dropped_count: usize,
    /// Joints that gameplay or a constraint uses. They and their ancestors are always kept.
    pub pinned: *const u32,
    pub pinned_count: usize,
}

growable!(ls_joint_set_desc {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_joint_set_desc_init(desc: *mut ls_joint_set_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Builds a skeletal LOD (a reduced set of joints), for any rig with the same joints as this one. A dropped
/// joint gets the palette entry of its nearest kept ancestor; its transform in a pose is unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_joint_set_build(
    rig: Option<&ls_rig>,
    desc: *const ls_joint_set_desc,
    out: Option<&mut MaybeUninit<*mut ls_joint_set>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
        let (desc, lists) = unsafe {
            let desc = sized::read(desc)?;
            (
                desc,
                [
                    array(desc.dropped, desc.dropped_count, "dropped")?,
                    array(desc.pinned, desc.pinned_count, "pinned")?,
                ],
            )
        };
        write_out_shared(out, || {
            let [dropped, pinned] =
                &lists.map(|list| list.iter().map(|&joint| joint as usize).collect::<Vec<_>>());
            JointSet::new(
                non_null(rig, "the rig")?,
                JointSetOptions { dropped, smallest_reach: desc.smallest_reach, pinned },
            )
        })
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_joint_set_retain(set: *const ls_joint_set) -> *mut ls_joint_set {
    // SAFETY: `set` is NULL or a live handle.
    unsafe { retain(set) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_joint_set_release(set: *mut ls_joint_set) {
    // SAFETY: `set` is NULL or a reference that the host owns and gives up.
    unsafe { release(set) }
}

/// The number of joints that the set keeps.
#[unsafe(no_mangle)]
pub extern "C" fn ls_joint_set_kept_count(set: Option<&ls_joint_set>) -> u32 {
    set.map_or(0, |set| set.kept_count() as u32)
}

/// The kept joint whose palette entry a dropped joint uses, or the joint itself if it is kept. LS_NO_JOINT if
/// there is no such joint.
#[unsafe(no_mangle)]
pub extern "C" fn ls_joint_set_stand_in(set: Option<&ls_joint_set>, joint: u32) -> u32 {
    joint_or_none(set.and_then(|set| set.stand_in(joint as usize)))
}

/// Creates one character's level of detail, at full detail. Playheads and animators advance in every
/// frame at any level, with the same events and root motion.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_create(
    rig: Option<&ls_rig>,
    out: Option<&mut MaybeUninit<*mut ls_lod>>,
) -> ls_status {
    guard(|| write_out_boxed(out, || Lod::new(non_null(rig, "the rig")?)))
}

/// Frees a level of detail.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_destroy(lod: Option<Box<ls_lod>>) {
    drop(lod);
}

/// Sets the update rate: the character is evaluated, constraints included, once every `interval` frames, from
/// 1 to 65,535. Give characters consecutive phases to stagger them. `between` is an ls_between. A scheduler's
/// members, and characters that the host poses, keep the full rate.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_set_rate(
    lod: Option<&mut ls_lod>,
    interval: u32,
    phase: u32,
    between: u32,
) -> ls_status {
    guard(|| {
        let between =
            enum_from_c(between, &[Between::Interpolate, Between::Hold, Between::Leave], "between")?;
        non_null(lod, "the LOD")?.set_rate(PoseRate { interval, phase, between })
    })
}

/// Sets the joints that the character keeps; NULL for all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_lod_set_joints(lod: Option<&mut ls_lod>, set: *const ls_joint_set) -> ls_status {
    // SAFETY: `set` is NULL or a live handle.
    guard(|| non_null(lod, "the LOD")?.set_joints(unsafe { shared(set, "the joint set") }.ok()))
}

/// Forces the next frame to evaluate the character and show the result at once, as after a cut. Seeking a
/// playhead or an animator does this automatically.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_reset(lod: Option<&mut ls_lod>) -> ls_status {
    guard(|| non_null(lod, "the LOD").map(Lod::reset))
}

/// Whether the last frame evaluated the character.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_was_evaluated(lod: Option<&ls_lod>) -> ls_bool {
    lod.is_some_and(Lod::was_evaluated).into()
}

/// The bytes that ls_lod_save_state needs, which depend only on the rig. 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ls_lod_largest_state_size(lod: Option<&ls_lod>) -> usize {
    lod.map_or(0, Lod::largest_state_size)
}

/// Saves the rate, the place in its interval and the kept poses, but not the joint set. For rollback below the
/// full rate, save this beside the character's animator and stack. The buffer needs no alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_lod_save_state(
    lod: Option<&ls_lod>,
    out: *mut c_void,
    capacity: usize,
    out_size: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    guard(|| {
        let lod = non_null(lod, "the LOD")?;
        // SAFETY: `out` is writable for `capacity` bytes.
        let out = unsafe { buffer(out.cast(), capacity, lod.largest_state_size(), "bytes") }?;
        write_out(out_size, || lod.save_state(out))
    })
}

/// Restores a state that this version of Lissom saved from a level of detail with the same joints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_lod_restore_state(
    lod: Option<&mut ls_lod>,
    data: *const c_void,
    size: usize,
) -> ls_status {
    // SAFETY: `data` is readable for `size` bytes.
    guard(|| non_null(lod, "the LOD")?.restore_state(unsafe { array(data.cast(), size, "the saved state") }?))
}
