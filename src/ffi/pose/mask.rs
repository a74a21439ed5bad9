//! Per-joint blend weights.

use crate::Mask;
use crate::ffi::arguments::{array, copy_out, non_null, write_out_boxed};
use crate::ffi::*;
use std::mem::MaybeUninit;

/// Creates a mask in which every joint has the weight 0. Many threads may read it at once.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mask_create(
    rig: Option<&ls_rig>,
    out: Option<&mut MaybeUninit<*mut ls_mask>>,
) -> ls_status {
    guard(|| write_out_boxed(out, || non_null(rig, "the rig").map(Mask::new)))
}

/// Frees a mask.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mask_destroy(mask: Option<Box<ls_mask>>) {
    drop(mask);
}

/// Sets one joint's weight, from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mask_set_joint(mask: Option<&mut ls_mask>, joint: u32, weight: f32) -> ls_status {
    guard(|| non_null(mask, "the mask")?.set_joint(joint as usize, weight).map(drop))
}

/// Sets the weight of a joint and its descendants. To soften the edge, the first `feather` joints down each
/// branch move only part of the way from their old weight, in even steps: with 2, a third and then two
/// thirds.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mask_set_subtree(
    mask: Option<&mut ls_mask>,
    root: u32,
    weight: f32,
    feather: u32,
) -> ls_status {
    guard(|| non_null(mask, "the mask")?.set_subtree(root as usize, weight, feather).map(drop))
}

/// Sets every joint's weight. The count must be the rig's joint count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mask_set_weights(
    mask: Option<&mut ls_mask>,
    weights: *const f32,
    count: usize,
) -> ls_status {
    guard(|| {
        // SAFETY: `weights` is readable for `count` elements.
        non_null(mask, "the mask")?.set_weights(unsafe { array(weights, count, "the weights") }?).map(drop)
    })
}

/// Writes every joint's weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mask_weights(
    mask: Option<&ls_mask>,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    guard(|| unsafe {
        copy_out(out, capacity, non_null(mask, "the mask")?.weights().iter().copied(), "weights")
    })
}
