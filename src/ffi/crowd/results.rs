//! What can be read of a batch between its frames.

use super::batch::State;
use crate::Result;
use crate::error::require_index;
use crate::ffi::arguments::{copy_out, enum_to_c, non_null, write_out};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use std::mem::MaybeUninit;

/// What the last frame did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_batch_info {
    pub struct_size: u32,
    /// The ls_simd_level that it runs at.
    pub simd_level: u32,
    pub character_count: u32,
    /// The characters whose clips were sampled, or whose host-set pose was used.
    pub evaluated_count: u32,
    /// The characters that shared another's palette.
    pub shared_count: u32,
    pub failed_count: u32,
    /// The number of events that ls_batch_events writes.
    pub event_count: u32,
    /// Further events that did not fit in the batch. They can still be read from their animators.
    pub unmerged_event_count: u32,
}

growable!(ls_batch_info {});

/// An animator's event, with the index of its character.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_batch_event {
    pub event: ls_event,
    pub character: u32,
    /// Zero.
    pub reserved: u32,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_info_init(info: *mut ls_batch_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

fn read_batch(batch: Option<&ls_batch>, body: impl FnOnce(&State) -> Result<()>) -> ls_status {
    // SAFETY: the header gives the batch to one thread at a time, but for its ranges.
    guard(|| body(unsafe { non_null(batch, "the batch")?.idle_state() }?))
}

/// Reads the counts of characters, failures and events in the last frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_get_info(batch: Option<&ls_batch>, info: *mut ls_batch_info) -> ls_status {
    read_batch(batch, |State { batch, .. }| {
        let (report, merged) = (batch.report(), batch.events().count());
        // SAFETY: `info` is NULL or writable for its `struct_size`.
        unsafe { Report::new(info) }?.write(ls_batch_info {
            simd_level: enum_to_c(Some(batch.simd_level()), &SIMD_LEVELS),
            character_count: batch.character_count() as u32,
            evaluated_count: report.evaluated as u32,
            shared_count: report.shared as u32,
            failed_count: report.failed as u32,
            event_count: merged as u32,
            unmerged_event_count: u32::try_from(report.events - merged).unwrap_or(u32::MAX),
            ..ls_batch_info::defaults()
        });
        Ok(())
    })
}

/// Writes the indices of the characters that failed in the last frame, in order. ls_batch_info.failed_count
/// gives their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_failures(
    batch: Option<&ls_batch>,
    out: *mut u32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    read_batch(batch, |state| unsafe {
        copy_out(out, capacity, state.batch.failures().map(|(index, _)| index as u32), "indices")
    })
}

/// A character's status in the last frame. Its message goes to ls_last_error_message.
#[unsafe(no_mangle)]
pub extern "C" fn ls_batch_character_status(batch: Option<&ls_batch>, character: u32) -> ls_status {
    read_batch(batch, |State { batch, .. }| {
        require_index(character as usize, batch.character_count(), "character")?;
        batch.failure(character as usize).cloned().map_or(Ok(()), Err)
    })
}

/// Writes the last frame's event_count events, sorted by character and then by time, however the frame was
/// split. Their names are valid until the next frame begins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_events(
    batch: Option<&ls_batch>,
    out: *mut ls_batch_event,
    capacity: usize,
) -> ls_status {
    read_batch(batch, |State { batch, .. }| {
        let events = batch.events().map(|merged| ls_batch_event {
            event: ls_event::new(&merged.graph, &merged.event),
            character: merged.character as u32,
            reserved: 0,
        });
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, events, "events") }
    })
}

/// The index of the character whose palette this one used in the last frame: its own, unless sharing is on.
#[unsafe(no_mangle)]
pub extern "C" fn ls_batch_palette_of(
    batch: Option<&ls_batch>,
    character: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    read_batch(batch, |State { batch, .. }| {
        require_index(character as usize, batch.character_count(), "character")?;
        write_out(out, || Ok(batch.palette_of(character as usize) as u32))
    })
}
