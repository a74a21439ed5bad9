//! Creating a batch, and running its frames.

use super::arrays::FrameArrays;
use super::character::HostCharacter;
use crate::crowd::{Batch, BatchOptions, Job, Palettes, Sharing, Streaming};
use crate::error::{require, require_index};
use crate::ffi::arguments::{buffer, enum_from_c, non_null, shared, write_out, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{Error, Result, memory};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// Pose sharing: how a character is handled when its inputs equal those of an earlier one in its range. Only
/// characters without a pose, at the full update rate, share.
#[repr(u32)]
pub enum ls_sharing {
    /// It is evaluated like any other.
    LS_SHARE_OFF = 0,
    /// It gets a copy of the earlier one's palette. This reads the buffer.
    LS_SHARE_COPY = 1,
    /// Its palette is not written, and ls_batch_palette_of gives the earlier character.
    LS_SHARE_REFER = 2,
}

/// Whether palettes are written with non-temporal stores, which bypass the CPU caches. That needs 4x4
/// matrices aligned to 64 bytes.
#[repr(u32)]
pub enum ls_streaming {
    /// When a frame's palettes take more than 1 MiB.
    LS_STREAM_AUTO = 0,
    /// For a buffer that only a GPU reads.
    LS_STREAM_ALWAYS = 1,
    /// For a buffer that the processor reads next.
    LS_STREAM_NEVER = 2,
}

/// The matrices of a batch's palettes.
#[repr(u32)]
pub enum ls_palette_format {
    LS_PALETTE_MAT4 = 0,
    LS_PALETTE_MAT3X4 = 1,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_batch_options {
    pub struct_size: u32,
    /// The most characters in a frame. Default: 1024.
    pub character_capacity: u32,
    /// The most joints in a rig. Each range has scratch memory of about 6 KB a joint. Default: 256.
    pub joint_capacity: u32,
    /// The most ranges (jobs for the host's threads) that a frame is split into, from 1 to 1024. Default: 1.
    pub range_capacity: u32,
    /// The most events that a frame merges. Any more can still be read from their animators. Default: 1024.
    pub event_capacity: u32,
    /// An ls_sharing. Default: off.
    pub sharing: u32,
    /// An ls_streaming. Default: auto.
    pub streaming: u32,
    /// An ls_simd_level. Default: auto.
    pub simd_level: u32,
}

growable!(ls_batch_options {
    character_capacity: BatchOptions::default().character_capacity as u32,
    joint_capacity: BatchOptions::default().joint_capacity as u32,
    range_capacity: BatchOptions::default().range_capacity as u32,
    event_capacity: BatchOptions::default().event_capacity as u32,
});

/// The host's parallel-for. It calls ls_batch_run_range for each range below range_count, on any threads, and
/// returns when all have finished.
pub type ls_parallel_for =
    Option<unsafe extern "C" fn(user: *mut c_void, batch: *mut ls_batch, range_count: u32)>;

/// The time step, output buffer and callbacks for one frame of a batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_batch_frame {
    pub struct_size: u32,
    /// An ls_palette_format. Default: 4x4.
    pub palette_format: u32,
    /// The time step of every playhead and animator.
    pub delta_seconds: f64,
    /// Character i's palette starts at i times the stride; what lies between palettes is left alone. The
    /// buffer is kept until the frame ends, and is not read unless palettes are shared by copying.
    pub palettes: *mut c_void,
    /// A multiple of 4, and fastest as a multiple of 64.
    pub palette_stride_bytes: usize,
    /// At least the stride times the number of characters.
    pub palette_capacity_bytes: usize,
    /// The host's job system, for ls_batch_run. NULL runs all on the calling thread.
    pub parallel_for: ls_parallel_for,
    pub user: *mut c_void,
    /// The most ranges to split the frame into. Zero takes the batch's capacity.
    pub range_count: usize,
    /// Inputs and outputs for all characters, or NULL. The struct is copied, and its arrays are used until
    /// the frame ends.
    pub arrays: *const ls_batch_arrays,
    /// Called with `user` between the stages, or NULL. Without it, ground hits can only come from the probes
    /// of the frame before.
    pub on_stage: ls_batch_callback,
}

growable!(ls_batch_frame {});

/// The scratch memory for evaluating many characters at once, and the results of the last frame.
pub struct ls_batch {
    /// Each is taken by the thread that runs it, and held meanwhile. No call waits for one.
    jobs: Box<[Mutex<Option<Job<'static, HostCharacter>>>]>,
    /// Touched only by the thread that owns the batch. While a frame is open, the jobs borrow its lists.
    state: UnsafeCell<State>,
}

pub(super) struct State {
    pub(super) batch: Batch,
    pub(super) characters: Vec<HostCharacter>,
    rigs: Vec<Arc<ls_rig>>,
    arrays: Option<FrameArrays>,
    /// The ranges of the frame that is open.
    open: Option<usize>,
}

const OPEN: Error =
    Error::InvalidArgument { what: "the batch's frame", expected: "ended first, by ls_batch_end_frame" };

impl ls_batch {
    /// The state between frames.
    ///
    /// # Safety
    /// The calling thread owns the batch, and holds no other reference to its state.
    #[expect(clippy::mut_from_ref, reason = "other threads hold the batch, for its jobs alone")]
    pub(super) unsafe fn idle_state(&self) -> Result<&mut State> {
        // SAFETY: the caller has sole use of the state; with no frame open, no job borrows from it.
        unsafe { if (*self.state.get()).open.is_none() { Ok(&mut *self.state.get()) } else { Err(OPEN) } }
    }

    fn job(&self, range: usize) -> Result<MutexGuard<'_, Option<Job<'static, HostCharacter>>>> {
        require_index(range, self.jobs.len(), "range")?;
        match self.jobs[range].try_lock() {
            Ok(job) => Ok(job),
            Err(TryLockError::Poisoned(job)) => Ok(job.into_inner()),
            Err(TryLockError::WouldBlock) => Err(Error::InvalidArgument {
                what: "a range",
                expected: "finished first: another thread is still running it",
            }),
        }
    }

    /// # Safety
    /// As for [`ls_batch::idle_state`]. The characters' objects and the palettes stay valid, and are not
    /// used elsewhere, until the frame ends.
    unsafe fn begin(
        &self,
        characters: *const ls_character,
        count: usize,
        frame: &ls_batch_frame,
    ) -> Result<usize> {
        // SAFETY: `end` and `drop` remove the jobs before the state that they borrow is touched again.
        let state = unsafe { &mut *std::ptr::from_mut(self.idle_state()?) };
        let entry = enum_from_c(frame.palette_format, &[16, 12], "palette_format")?;
        require(frame.palette_stride_bytes.is_multiple_of(4), "the stride", "a multiple of 4 bytes")?;
        state.batch.require_room(count)?;
        let (stride, capacity) = (frame.palette_stride_bytes / 4, frame.palette_capacity_bytes / 4);
        // SAFETY: the caller guarantees that `frame.palettes` is writable for `capacity` elements.
        let floats = unsafe {
            buffer(frame.palettes.cast(), capacity, capacity.min(stride.saturating_mul(count)), "floats")
        }?;
        // SAFETY: the caller guarantees that the frame's arrays have room for `count` characters.
        state.arrays = unsafe { FrameArrays::of(frame, count) }?;
        let arrays = state.arrays.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        state.characters.clear();
        // SAFETY: the caller guarantees that `characters` holds `count` initialised structs.
        let copied = unsafe { sized::read_each(characters, count) }.try_for_each(|character| {
            let character = character?;
            let is_retained = state.rigs.iter().rev().take(4).any(|rig| Arc::as_ptr(rig) == character.rig);
            if !is_retained && !character.rig.is_null() {
                // SAFETY: the caller meets this function's `# Safety` conditions.
                state.rigs.push(unsafe { shared(character.rig, "the rig") }?);
            }
            state.characters.push(HostCharacter {
                objects: character,
                index: state.characters.len(),
                arrays,
            });
            Ok(())
        });
        let ranges = if frame.range_count == 0 { self.jobs.len() } else { frame.range_count };
        let (batch, actors, palettes) =
            (&mut state.batch, &mut state.characters, Palettes::strided(floats, stride, entry));
        let jobs =
            copied.and_then(move |()| Batch::split(batch, actors, frame.delta_seconds, palettes, ranges));
        let jobs = jobs.inspect_err(|_| state.rigs.clear())?;
        let ranges = *state.open.insert(jobs.len());
        // A job that could not be placed counts as one that has not run.
        jobs.enumerate().for_each(|(range, job)| drop(self.job(range).map(|mut place| place.replace(job))));
        Ok(ranges)
    }

    /// # Safety
    /// As for [`ls_batch::idle_state`].
    unsafe fn end(&self) -> Result<()> {
        // SAFETY: other threads touch only the jobs, and no job borrows this field.
        let open = unsafe { &mut (*self.state.get()).open };
        let ranges = open.ok_or(Error::InvalidArgument {
            what: "a frame",
            expected: "begun with ls_batch_begin_frame before it is ended",
        })?;
        for range in 0..ranges {
            self.job(range)?.take().into_iter().for_each(Job::run);
        }
        *open = None;
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let state = unsafe { self.idle_state() }?;
        state.rigs.clear();
        state.batch.finish()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_options_init(options: *mut ls_batch_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_frame_init(frame: *mut ls_batch_frame, size: usize) {
    // SAFETY: `frame` is NULL or writable for `size` bytes.
    unsafe { sized::init(frame, size) }
}

/// Creates a batch, which evaluates many characters in one call with SIMD. They may have different rigs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_create(
    options: *const ls_batch_options,
    out: Option<&mut MaybeUninit<*mut ls_batch>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `options` is NULL or readable for its `struct_size`.
        let given = unsafe { sized::read_options(options) }?;
        let options = BatchOptions {
            character_capacity: given.character_capacity as usize,
            joint_capacity: given.joint_capacity as usize,
            range_capacity: given.range_capacity as usize,
            event_capacity: given.event_capacity as usize,
            sharing: enum_from_c(given.sharing, &[Sharing::Off, Sharing::Copy, Sharing::Refer], "sharing")?,
            streaming: enum_from_c(
                given.streaming,
                &[Streaming::Auto, Streaming::Always, Streaming::Never],
                "streaming",
            )?,
            simd: enum_from_c(given.simd_level, &SIMD_LEVELS, "simd_level")?,
        };
        write_out_boxed(out, || {
            let (batch, count) = (Batch::new(options)?, options.character_capacity);
            let state = State {
                batch,
                characters: memory::reserved(count)?,
                rigs: memory::reserved(count)?,
                arrays: None,
                open: None,
            };
            let jobs = memory::filled(options.range_capacity, Mutex::default)?;
            // Some systems allocate a mutex when it is first used.
            jobs.iter().for_each(|job| drop(job.try_lock()));
            Ok(ls_batch { jobs, state: state.into() })
        })
    })
}

/// Frees a batch, and drops any ranges that have not run. The call is ignored while a range is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_destroy(batch: *mut ls_batch) {
    // SAFETY: `batch` is NULL or from `ls_batch_create`, and is freed only if no call is using it.
    unsafe {
        if batch.as_ref().is_some_and(|batch| (0..batch.jobs.len()).all(|range| batch.job(range).is_ok())) {
            drop(Box::from_raw(batch));
        }
    }
}

/// Runs a whole frame: advances and poses every character, solves its constraints and writes its palette. The
/// results are bit-identical to those of the single-character calls.
///
/// LS_ERROR_BAD_CHARACTERS means that some characters failed; ls_batch_failures lists them. They and their
/// palettes are unchanged, but see ls_batch_arrays. All others were evaluated. After any other error nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_run(
    batch: *mut ls_batch,
    characters: *const ls_character,
    count: usize,
    frame: *const ls_batch_frame,
) -> ls_status {
    // SAFETY: `batch` is NULL or live; `frame` is NULL or initialised; `characters` holds `count` structs.
    // The host leaves their objects and the palette buffer untouched until the frame ends.
    guard(|| unsafe {
        let (this, mut frame) = (non_null(batch.as_ref(), "the batch")?, sized::read(frame)?);
        if frame.parallel_for.is_none() && frame.range_count == 0 {
            frame.range_count = 1;
        }
        let ranges = this.begin(characters, count, &frame)?;
        if let Some(parallel_for) = frame.parallel_for.filter(|_| ranges > 0) {
            parallel_for(frame.user, batch, ranges as u32);
        }
        this.end()
    })
}

/// Begins a frame whose ranges the host schedules itself, and gives their number. Groups, or too few
/// characters, can make it lower than requested. The character structs are copied and their rigs retained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_begin_frame(
    batch: *mut ls_batch,
    characters: *const ls_character,
    count: usize,
    frame: *const ls_batch_frame,
    out_range_count: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `batch` is NULL or live; `frame` is NULL or initialised; `characters` holds `count` structs.
    // The host leaves their objects and the palette buffer untouched until the frame ends.
    guard(|| unsafe {
        let (batch, frame) = (non_null(batch.as_ref(), "the batch")?, sized::read(frame)?);
        write_out(out_range_count, || Ok(batch.begin(characters, count, &frame)? as u32))
    })
}

/// Runs one range of the frame that has begun, once. Any thread may call it, while others run other ranges.
/// Bad characters are reported when the frame ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_run_range(batch: *mut ls_batch, range: u32) -> ls_status {
    guard(|| {
        // SAFETY: `batch` is NULL or live. Only its jobs are touched, which are safe to share between
        // threads.
        let mut job = non_null(unsafe { batch.as_ref() }, "the batch")?.job(range as usize)?;
        let spent =
            Error::InvalidArgument { what: "the range", expected: "a range of this frame that has not run" };
        job.take().ok_or(spent).map(Job::run)
    })
}

/// Ends the frame, with the status that ls_batch_run gives. It runs the ranges that no thread has taken.
/// While one is still running it fails, and may be called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_end_frame(batch: *mut ls_batch) -> ls_status {
    // SAFETY: `batch` is NULL or live, and other threads use it only to run ranges.
    guard(|| unsafe { non_null(batch.as_ref(), "the batch")?.end() })
}
