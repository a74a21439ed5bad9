//! A crowd in one batch, called as an engine calls it: through the C ABI.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use super::character::{check, defaults, output};
use super::workload::{FRAME, Workload};
use lissom::ffi::*;
use lissom::{Clip, Playhead, PlayheadOptions, Rig, SimdLevel};
use std::hint::black_box;
use std::sync::Arc;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Matrix(pub [f32; 16]);

/// It owns what its characters point to.
pub struct BatchedCrowd {
    pub characters: Vec<ls_character>,
    pub batch: *mut ls_batch,
    pub frame: ls_batch_frame,
    pub palettes: Vec<Matrix>,
    /// The memory of the batch and the characters, without their palettes.
    pub bytes: usize,
    _rig: Arc<Rig>,
}

pub fn playhead(rig: &Rig, clip: &Arc<Clip>, time: f64) -> *mut ls_playhead {
    let mut options = PlayheadOptions::default();
    options.start_time = time;
    Box::into_raw(Box::new(Playhead::new(rig, clip, options).unwrap()))
}

impl BatchedCrowd {
    /// `describe` fills in each character, by its index.
    pub fn new(
        rig: &Arc<Rig>,
        count: usize,
        simd: Option<SimdLevel>,
        ranges: u32,
        mut describe: impl FnMut(usize, &mut ls_character),
    ) -> Self {
        let joints = rig.skeleton().joint_count();
        let mut palettes = vec![Matrix([0.0; 16]); count * joints];
        let before = Heap::live_bytes();
        let mut characters =
            vec![ls_character { rig: Arc::as_ptr(rig), ..defaults(ls_character_init) }; count];
        characters.iter_mut().enumerate().for_each(|(index, character)| describe(index, character));
        let options = ls_batch_options {
            character_capacity: count as u32,
            joint_capacity: joints as u32,
            range_capacity: ranges,
            event_capacity: 0,
            // The C enum counts the levels in this order, after the automatic one.
            simd_level: simd.map_or(0, |level| level as u32 + 1),
            ..defaults(ls_batch_options_init)
        };
        // SAFETY: the options are initialised.
        let batch = output(|out| unsafe { ls_batch_create(&options, out) });
        let frame = ls_batch_frame {
            delta_seconds: FRAME,
            palettes: palettes.as_mut_ptr().cast(),
            palette_stride_bytes: joints * size_of::<Matrix>(),
            palette_capacity_bytes: size_of_val(&*palettes),
            ..defaults(ls_batch_frame_init)
        };
        Self { characters, batch, frame, palettes, bytes: Heap::live_bytes() - before, _rig: rig.clone() }
    }

    /// The chain's workload.
    pub fn walking(workload: &Workload, count: usize, simd: Option<SimdLevel>, ranges: u32) -> Self {
        let (rig, mut starts) = (&workload.rig, workload.starts());
        Self::new(rig, count, simd, ranges, |_, character| {
            let start = starts.next().unwrap();
            [character.from, character.to] =
                [0, 1].map(|clip| playhead(rig, &rig.clips()[clip], start.times[clip]));
            character.weight = start.weight;
        })
    }

    #[inline]
    pub fn frame(&mut self) {
        let run = black_box(ls_batch_run as unsafe extern "C" fn(_, _, _, _) -> _);
        // SAFETY: the crowd owns all that the characters and the frame point to.
        check(unsafe {
            run(self.batch, self.characters.as_ptr(), self.characters.len(), &raw const self.frame)
        });
    }

    pub fn palette(&self, character: usize) -> impl Iterator<Item = f32> {
        let joints = self.palettes.len() / self.characters.len();
        self.palettes[character * joints..][..joints].iter().flat_map(|matrix| matrix.0)
    }
}

impl Drop for BatchedCrowd {
    fn drop(&mut self) {
        /// # Safety
        /// It is NULL, or an object that nothing else has.
        unsafe fn free<T>(object: *mut T) {
            // SAFETY: the caller guarantees that nothing else has the object.
            drop((!object.is_null()).then(|| unsafe { Box::from_raw(object) }));
        }
        // SAFETY: the crowd is their only owner.
        unsafe {
            ls_batch_destroy(self.batch);
            for character in &self.characters {
                free(character.from);
                free(character.to);
                free(character.pose);
                free(character.lod);
                ls_animator_destroy(character.animator);
                ls_constraints_destroy(character.constraints);
            }
        }
    }
}
