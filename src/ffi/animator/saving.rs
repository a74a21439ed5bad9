//! Checkpoints, captures and replays.

use super::{ls_animator, ls_replay, read_animator, with_animator, with_optional_stack};
use crate::animator::{Animator, Replay};
use crate::ffi::arguments::{array, buffer, non_null, shared, write_out, write_out_boxed};
use crate::ffi::*;
use crate::record::Writer;
use crate::{Error, Result};
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The bytes that ls_animator_save_state would write now. The stack may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_state_size(
    animator: Option<&ls_animator>,
    constraints: Option<&ls_constraints>,
    out: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_animator(animator, |animator| {
        write_out(out, || with_optional_stack(constraints, |stack| Ok(animator.state_size(stack.as_deref()))))
    })
}

/// Saves the runtime state, for rollback or a saved game: parameters, states, fades, inertialization offsets,
/// root motion and warp. If a constraint stack is given, its state is saved too; it may be NULL. The buffer
/// needs no alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_save_state(
    animator: Option<&ls_animator>,
    constraints: Option<&ls_constraints>,
    out: *mut c_void,
    capacity: usize,
    out_size: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_animator(animator, |animator| {
        with_optional_stack(constraints, |stack| {
            // SAFETY: `out` is writable for `capacity` elements.
            let room_for = |size| unsafe { buffer(out.cast(), capacity, size, "bytes") };
            write_out(out_size, || {
                Writer::save_with(room_for, |writer| animator.write_state(writer, stack.as_deref()))
            })
        })
    })
}

/// Restores a state that this version of Lissom saved from the same graph. Pass a constraint stack if it was
/// saved with one. The event list and the poses kept for interpolation are cleared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_restore_state(
    animator: *mut ls_animator,
    constraints: *mut ls_constraints,
    data: *const c_void,
    size: usize,
) -> ls_status {
    // SAFETY: `animator` and `constraints` are NULL or live handles; `data` is readable for `size` elements.
    unsafe {
        with_animator(animator, |animator| {
            let bytes = array(data.cast(), size, "the saved state")?;
            with_optional_stack(constraints.as_ref(), |stack| animator.restore_state(stack, bytes))
        })
    }
}

/// Starts recording the animator's inputs for replay, into a buffer of the given size that it allocates. It
/// replaces any earlier capture. A tick takes about 14 bytes, and setting a parameter 6. Recording stops when
/// the buffer is full or the graph is swapped. Calls on a constraint stack are not recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_start_capture(animator: *mut ls_animator, capacity: usize) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.start_capture(capacity)) }
}

/// Stops recording, and frees the capture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_stop_capture(animator: *mut ls_animator) -> ls_status {
    let stop = |animator: &mut Animator| {
        animator.stop_capture();
        Ok(())
    };
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, stop) }
}

fn capture_bytes(animator: &Animator) -> Result<&[u8]> {
    let none = Error::InvalidArgument {
        what: "the animator",
        expected: "capturing: call ls_animator_start_capture first",
    };
    Ok(animator.capture().ok_or(none)?.bytes())
}

/// The bytes that have been recorded so far.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_capture_size(
    animator: Option<&ls_animator>,
    out: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_animator(animator, |animator| write_out(out, || Ok(capture_bytes(animator)?.len())))
}

/// Writes the capture so far: the recorded inputs, the graph's text and the initial state. ls_replay_create
/// reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_copy_capture(
    animator: Option<&ls_animator>,
    out: *mut c_void,
    capacity: usize,
) -> ls_status {
    read_animator(animator, |animator| {
        let bytes = capture_bytes(animator)?;
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { buffer(out.cast(), capacity, bytes.len(), "bytes") }?.copy_from_slice(bytes);
        Ok(())
    })
}

/// Creates a replay from a capture's bytes. Pass the rig that the capture was recorded with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_replay_create(
    rig: *const ls_rig,
    data: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut ls_replay>>,
) -> ls_status {
    // SAFETY: `rig` is NULL or a live handle; `data` is readable for `size` elements.
    guard(|| unsafe {
        write_out_boxed(out, || {
            Replay::new(&shared(rig, "the rig")?, array(data.cast(), size, "the capture")?)
        })
    })
}

/// Frees a replay.
#[unsafe(no_mangle)]
pub extern "C" fn ls_replay_destroy(replay: Option<Box<ls_replay>>) {
    drop(replay);
}

/// Rewinds the replay, and creates an animator in the capture's initial state. Destroy it with
/// ls_animator_destroy.
#[unsafe(no_mangle)]
pub extern "C" fn ls_replay_start(
    replay: Option<&mut ls_replay>,
    out: Option<&mut MaybeUninit<*mut ls_animator>>,
) -> ls_status {
    guard(|| {
        write_out_boxed(out, || Ok(ls_animator { animator: non_null(replay, "the replay")?.start()?.into() }))
    })
}

/// Applies the recorded inputs to that animator up to and including the next tick, and reports whether there
/// was one. If the tick's events, root motion or clips differ from the recording, it returns
/// LS_ERROR_REPLAY_DIVERGED and the tick is not undone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_replay_step(
    replay: Option<&mut ls_replay>,
    animator: *mut ls_animator,
    out_has_ticked: Option<&mut MaybeUninit<ls_bool>>,
) -> ls_status {
    let step = |animator: &mut Animator| {
        write_out(out_has_ticked, || Ok(non_null(replay, "the replay")?.step(animator)?.into()))
    };
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, step) }
}
