//! Inertialization.

use crate::Inertializer;
use crate::ffi::arguments::{non_null, writable, write_out_boxed};
use crate::ffi::*;
use std::mem::MaybeUninit;

/// Creates an inertializer, which smooths a cut between two animations for one character.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_create(
    rig: Option<&ls_rig>,
    out: Option<&mut MaybeUninit<*mut ls_inertializer>>,
) -> ls_status {
    guard(|| write_out_boxed(out, || non_null(rig, "the rig").map(Inertializer::new)))
}

/// Frees an inertializer.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_destroy(inertializer: Option<Box<ls_inertializer>>) {
    drop(inertializer);
}

/// Starts an inertialized transition: the next pose comes from another animation, and its offset from the old
/// one decays over `seconds`. A transition in progress is replaced by one that starts from its current
/// result.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_start(
    inertializer: Option<&mut ls_inertializer>,
    seconds: f64,
) -> ls_status {
    guard(|| non_null(inertializer, "the inertializer")?.start(seconds))
}

/// Adds the remaining offset to a pose. Call it every frame on the freshly blended pose, before the
/// constraints.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_apply(
    inertializer: Option<&mut ls_inertializer>,
    pose: Option<&mut ls_pose>,
    delta_seconds: f64,
) -> ls_status {
    guard(|| non_null(inertializer, "the inertializer")?.apply(writable(pose, "the pose")?, delta_seconds))
}

/// Whether an offset is still decaying.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_is_active(inertializer: Option<&ls_inertializer>) -> ls_bool {
    inertializer.is_some_and(Inertializer::is_active).into()
}

/// Clears the offset and the pose history, for a teleport or a cut.
#[unsafe(no_mangle)]
pub extern "C" fn ls_inertializer_reset(inertializer: Option<&mut ls_inertializer>) -> ls_status {
    guard(|| non_null(inertializer, "the inertializer").map(Inertializer::reset))
}
