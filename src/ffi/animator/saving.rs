//! Checkpoints, captures and replays.

use super::{ls_animator, ls_replay, read_animator, with_animator, with_optional_stack};
use crate::animator::{Animator, Replay};
use crate::ffi::arguments::{array, buffer, non_null, shared, write_out, write_out_boxed};
use crate::ffi::*;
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

/// Writes all that is temporal: parameters, states, fades, offsets, root motion and warp, and with a stack
/// all of its own state too. The stack may be NULL. The bytes need no alignment.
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
            // SAFETY: the header's contract.
            let out =
                unsafe { buffer(out.cast(), capacity, animator.state_size(stack.as_deref()), "bytes") }?;
            write_out(out_size, || animator.save_state(stack.as_deref(), out))
        })
    })
}

/// Returns to a state that this version of Lissom saved from the same graph, with a stack if it was saved
/// with one. The events are then none, and the poses for interpolation are gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_restore_state(
    animator: *mut ls_animator,
    constraints: *mut ls_constraints,
    data: *const c_void,
    size: usize,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe {
        with_animator(animator, |animator| {
            let bytes = array(data.cast(), size, "the saved state")?;
            with_optional_stack(constraints.as_ref(), |stack| animator.restore_state(stack, bytes))
        })
    }
}

/// Starts recording the animator's inputs into so many bytes, which it allocates, in place of any earlier
/// capture. A tick takes about 14, and setting a parameter 6. The capture is cut short when it is full or the
/// graph is swapped. What is done to a constraint stack is not recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_start_capture(animator: *mut ls_animator, capacity: usize) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.start_capture(capacity)) }
}

/// Stops recording, and frees the capture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_stop_capture(animator: *mut ls_animator) -> ls_status {
    let stop = |animator: &mut Animator| {
        animator.stop_capture();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, stop) }
}

fn capture_bytes(animator: &Animator) -> Result<&[u8]> {
    let none = Error::InvalidArgument { what: "the animator", expected: "one that has started a capture" };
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

/// Writes all that has been recorded so far, with the graph's text and the state that it started from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_copy_capture(
    animator: Option<&ls_animator>,
    out: *mut c_void,
    capacity: usize,
) -> ls_status {
    read_animator(animator, |animator| {
        let bytes = capture_bytes(animator)?;
        // SAFETY: the header's contract.
        unsafe { buffer(out.cast(), capacity, bytes.len(), "bytes") }?.copy_from_slice(bytes);
        Ok(())
    })
}

/// Reads a capture, and compiles its graph for the rig that it was played on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_replay_create(
    rig: *const ls_rig,
    data: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut ls_replay>>,
) -> ls_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        write_out_boxed(out, || {
            Replay::new(&shared(rig, "the rig")?, array(data.cast(), size, "the capture")?)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ls_replay_destroy(replay: Option<Box<ls_replay>>) {
    drop(replay);
}

/// Goes back to the beginning, and creates an animator as the captured one was there. Destroy it with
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

/// Gives that animator the inputs up to and including the next tick, and says whether there was one. A tick
/// that gives other events, root motion or clips than it did is LS_ERROR_REPLAY_DIVERGED, and stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_replay_step(
    replay: Option<&mut ls_replay>,
    animator: *mut ls_animator,
    out_has_ticked: Option<&mut MaybeUninit<ls_bool>>,
) -> ls_status {
    let step = |animator: &mut Animator| {
        write_out(out_has_ticked, || Ok(non_null(replay, "the replay")?.step(animator)?.into()))
    };
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, step) }
}
