//! The governor, which divides a per-frame IK budget among characters.

use crate::crowd::{Governor, GovernorOptions};
use crate::ffi::arguments::{array, non_null, write_out_boxed};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use std::mem::MaybeUninit;

/// How far a governor may lower the characters' IK update rate and LOD.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_governor_options {
    pub struct_size: u32,
    /// The most characters. Default: 1,024.
    pub capacity: u32,
    /// Every character is solved at least once in this many frames: a power of two, up to 64. Default: 8.
    pub max_interval: u32,
    /// The coarsest LOD that it sets, up to 7. With 0, it leaves LODs to the host. Default: 2.
    pub max_lod: u32,
    /// A character keeps its service level until another is more important by this fraction. Default: 0.25.
    pub hysteresis: f32,
}

growable!(ls_governor_options {
    capacity: GovernorOptions::default().capacity as u32,
    max_interval: GovernorOptions::default().max_interval,
    max_lod: GovernorOptions::default().max_lod,
    hysteresis: GovernorOptions::default().hysteresis,
});

/// The IK service level that a governor has given a character.
#[repr(u32)]
pub enum ls_service {
    /// Every frame, at the finest LOD.
    LS_SERVICE_FULL = 0,
    LS_SERVICE_REDUCED = 1,
    /// The lowest level allowed.
    LS_SERVICE_FLOOR = 2,
}

/// The result of ls_governor_update. Costs are in the units of ls_constraints_info.estimated_cost.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_governor_report {
    pub struct_size: u32,
    /// These three count the characters at each ls_service.
    pub full_count: u32,
    pub reduced_count: u32,
    pub floor_count: u32,
    /// The cost of this frame's solves.
    pub cost: u32,
    /// By how much the lowest service level exceeds the budget, in the costliest of the next max_interval
    /// frames.
    pub shortfall: u32,
}

growable!(ls_governor_report {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_governor_options_init(options: *mut ls_governor_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_governor_report_init(report: *mut ls_governor_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

/// Creates a governor, which keeps the IK cost of many characters within a per-frame budget by lowering the
/// update rate and LOD of the less important ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_governor_create(
    options: *const ls_governor_options,
    out: Option<&mut MaybeUninit<*mut ls_governor>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `options` is NULL or readable for its `struct_size`.
        let ls_governor_options { capacity, max_interval, max_lod, hysteresis, .. } =
            unsafe { sized::read_options(options) }?;
        write_out_boxed(out, || {
            Governor::new(GovernorOptions { capacity: capacity as usize, max_interval, max_lod, hysteresis })
        })
    })
}

/// Frees a governor. The stacks keep their last interval and LOD.
#[unsafe(no_mangle)]
pub extern "C" fn ls_governor_destroy(governor: Option<Box<ls_governor>>) {
    drop(governor);
}

/// Fits the stacks to a budget: gives each an update interval and a LOD by its importance, and decides which
/// solve in this frame and which hold. Call it once a frame, before solving them. The list may change between
/// frames. The report may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_governor_update(
    governor: Option<&mut ls_governor>,
    stacks: *const *mut ls_constraints,
    count: usize,
    budget: u32,
    out: *mut ls_governor_report,
) -> ls_status {
    // SAFETY: `stacks` holds `count` handles, each NULL or live; `out` is NULL or writable for its
    // `struct_size`.
    guard(|| unsafe {
        let (stacks, out) =
            (array(stacks, count, "the stacks")?, (!out.is_null()).then(|| Report::new(out)).transpose()?);
        let done = non_null(governor, "the governor")?
            .update_by(count, budget, |index, body| body(&mut *borrow_stack(stacks[index])?))?;
        if let Some(out) = out {
            out.write(ls_governor_report {
                full_count: done.full as u32,
                reduced_count: done.reduced as u32,
                floor_count: done.at_floor as u32,
                cost: done.cost,
                shortfall: done.shortfall,
                ..Growable::defaults()
            });
        }
        Ok(())
    })
}
