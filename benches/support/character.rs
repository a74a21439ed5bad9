//! The chain in Lissom, called as an engine calls it: through the C ABI.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use super::workload::{Start, Workload};
use lissom::ffi::*;
use lissom::{Playhead, PlayheadOptions, Pose, PoseOptions, SimdLevel};
use std::hint::black_box;
use std::mem::MaybeUninit;

/// Two playheads, a pose and a palette, each allocated alone as the C ABI's handles are.
pub struct Character {
    pub playheads: [Box<Playhead>; 2],
    weight: f32,
    pub pose: Box<Pose>,
    /// The result of the last frame.
    pub palette: Vec<ls_mat4>,
}

/// Fails unless a call succeeded.
#[inline]
pub fn check(status: ls_status) {
    assert_eq!(status, ls_status::LS_OK);
}

/// A struct as its `_init` function fills it.
pub fn defaults<T>(init: unsafe extern "C" fn(*mut T, usize)) -> T {
    let mut value = MaybeUninit::uninit();
    // SAFETY: it writes the whole struct.
    unsafe {
        init(value.as_mut_ptr(), size_of::<T>());
        value.assume_init()
    }
}

/// What a call writes to its output.
pub fn output<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> ls_status) -> T {
    let mut value = MaybeUninit::uninit();
    check(call(Some(&mut value)));
    // SAFETY: the call succeeded.
    unsafe { value.assume_init() }
}

impl Character {
    /// `None` takes the level that `LISSOM_SIMD` names, or else the fastest.
    pub fn new(workload: &Workload, start: Start, simd: Option<SimdLevel>) -> Self {
        let playheads = [0, 1].map(|clip| {
            let mut options = PlayheadOptions::default();
            options.start_time = start.times[clip];
            Box::new(Playhead::new(&workload.rig, &workload.rig.clips()[clip], options).unwrap())
        });
        let mut options = PoseOptions::default();
        options.simd = simd;
        let pose = Box::new(Pose::new(&workload.rig, options).unwrap());
        let palette = vec![ls_mat4 { m: [0.0; 16] }; pose.joint_count()];
        Self { playheads, weight: start.weight, pose, palette }
    }

    /// Advances both playheads and blends them. Calls go through opaque pointers, so that none is inlined.
    #[inline]
    pub fn animate(&mut self, seconds: f64) {
        for playhead in &mut self.playheads {
            check(black_box(ls_playhead_advance as extern "C" fn(_, _) -> _)(Some(&mut **playhead), seconds));
        }
        let ([from, to], blend) = (&self.playheads, ls_pose_set_blend as extern "C" fn(_, _, _, _) -> _);
        check(black_box(blend)(Some(&mut *self.pose), Some(&**from), Some(&**to), self.weight));
    }

    #[inline]
    pub fn write_palette(&mut self) {
        let write = black_box(ls_pose_skinning_matrices as unsafe extern "C" fn(_, _, _) -> _);
        // SAFETY: the pointer and the capacity are those of one vector.
        check(unsafe { write(Some(&mut *self.pose), self.palette.as_mut_ptr(), self.palette.len()) });
    }

    /// The whole chain.
    #[inline]
    pub fn frame(&mut self, seconds: f64) {
        self.animate(seconds);
        self.write_palette();
    }
}
