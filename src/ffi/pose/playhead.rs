use crate::ffi::arguments::{enum_from_c, non_null, shared, write_out, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{PlayMode, Playhead, PlayheadOptions};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// What a playhead does at the ends of its clip.
#[repr(u32)]
pub enum ls_play_mode {
    /// It wraps round.
    LS_PLAY_LOOP = 0,
    /// It stops, and reports that it has finished.
    LS_PLAY_ONCE = 1,
}

const PLAY_MODES: [PlayMode; 2] = [PlayMode::Loop, PlayMode::Once];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_playhead_options {
    pub struct_size: u32,
    /// An ls_play_mode. Default: loop.
    pub mode: u32,
    /// The playback rate. Negative plays in reverse; zero pauses. Default: 1.
    pub rate: f64,
    /// Seconds, wrapped or clamped. A clip played once in reverse starts this far from its end.
    pub start_time: f64,
}

growable!(ls_playhead_options { rate: 1.0 });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_playhead_options_init(options: *mut ls_playhead_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Creates a playhead, which holds a playback time in a clip. It can pose any rig with the same joints as
/// this one, and the clip need not belong to the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_playhead_create(
    rig: Option<&ls_rig>,
    clip: *const ls_clip,
    options: *const ls_playhead_options,
    out: Option<&mut MaybeUninit<*mut ls_playhead>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `clip` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
        let (clip, options) = unsafe { (shared(clip, "the clip")?, sized::read_options(options)?) };
        let mode = enum_from_c(options.mode, &PLAY_MODES, "the play mode")?;
        let options = PlayheadOptions { mode, rate: options.rate, start_time: options.start_time };
        write_out_boxed(out, || Playhead::new(non_null(rig, "the rig")?, &clip, options))
    })
}

/// Frees a playhead.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_destroy(playhead: Option<Box<ls_playhead>>) {
    drop(playhead);
}

/// Advances by seconds times the rate. Negative seconds move back.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_advance(playhead: Option<&mut ls_playhead>, seconds: f64) -> ls_status {
    guard(|| non_null(playhead, "the playhead")?.advance(seconds))
}

/// Jumps to a time in seconds, wrapped or clamped as the mode says. It is as fast as advancing.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_seek(playhead: Option<&mut ls_playhead>, time: f64) -> ls_status {
    guard(|| non_null(playhead, "the playhead")?.seek(time))
}

/// Sets the playback rate; 1 is normal speed. Negative plays in reverse; zero pauses.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_set_rate(playhead: Option<&mut ls_playhead>, rate: f64) -> ls_status {
    guard(|| non_null(playhead, "the playhead")?.set_rate(rate))
}

/// Changes the ls_play_mode.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_set_mode(playhead: Option<&mut ls_playhead>, mode: u32) -> ls_status {
    guard(|| {
        non_null(playhead, "the playhead")?.set_mode(enum_from_c(mode, &PLAY_MODES, "the play mode")?);
        Ok(())
    })
}

/// The current time in seconds from the clip's start. When looping, it stays below the clip's duration.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_time(playhead: Option<&ls_playhead>) -> f64 {
    playhead.map_or(0.0, Playhead::time)
}

/// The playback rate.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_rate(playhead: Option<&ls_playhead>) -> f64 {
    playhead.map_or(0.0, Playhead::rate)
}

/// Whether it is in LS_PLAY_ONCE mode and has reached the end in its direction of play.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_is_finished(playhead: Option<&ls_playhead>) -> ls_bool {
    playhead.is_some_and(Playhead::is_finished).into()
}

/// Samples one joint's local transform at the playhead's time, as a pose of the rig would have it. No other
/// joint is decoded.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_local_transform(
    playhead: Option<&ls_playhead>,
    rig: Option<&ls_rig>,
    joint: u32,
    out: Option<&mut MaybeUninit<ls_transform>>,
) -> ls_status {
    guard(|| {
        let (playhead, rig) = (non_null(playhead, "the playhead")?, non_null(rig, "the rig")?);
        write_out(out, || Ok(playhead.local_transform(rig, joint as usize)?.into()))
    })
}

/// The clip that it plays, borrowed from the playhead.
#[unsafe(no_mangle)]
pub extern "C" fn ls_playhead_clip(playhead: Option<&ls_playhead>) -> *const ls_clip {
    playhead.map_or(std::ptr::null(), |playhead| Arc::as_ptr(playhead.clip()))
}
