//! The one buffer that holds every character's palette.

use crate::error::{Error, Result};

/// A batch's output buffer. Character `i` starts at `i` times the stride. Padding between palettes is not
/// written.
#[derive(Debug)]
pub struct Palettes<'a> {
    pub(super) floats: &'a mut [f32],
    /// In floats.
    pub(super) stride: usize,
    /// The floats in one matrix.
    pub(super) entry: usize,
}

impl<'a> Palettes<'a> {
    /// Column-major 4x4 matrices, `stride` of them for each character.
    pub fn new(matrices: &'a mut [[f32; 16]], stride: usize) -> Self {
        Self::strided(matrices.as_flattened_mut(), stride.saturating_mul(16), 16)
    }

    /// The top three rows of each matrix, row by row, `stride` of them for each character.
    pub fn new_3x4(matrices: &'a mut [[f32; 12]], stride: usize) -> Self {
        Self::strided(matrices.as_flattened_mut(), stride.saturating_mul(12), 12)
    }

    pub(crate) fn strided(floats: &'a mut [f32], stride: usize, entry: usize) -> Self {
        Self { floats, stride, entry }
    }

    pub(super) fn require_room(&self, characters: usize) -> Result<()> {
        let [needed, capacity] = [self.stride.saturating_mul(characters), self.floats.len()]
            .map(|floats| floats.saturating_mul(4));
        if needed <= capacity {
            Ok(())
        } else {
            Err(Error::BufferTooSmall { what: "bytes of palettes", needed, capacity })
        }
    }

    #[inline]
    pub(super) fn require_stride(&self, joints: usize) -> Result<()> {
        match joints * self.entry <= self.stride {
            true => Ok(()),
            false => Err(Error::BufferTooSmall {
                what: "matrices in a stride",
                needed: joints,
                capacity: self.stride / self.entry,
            }),
        }
    }

    pub(super) fn of(&mut self, character: usize, joints: usize) -> &mut [f32] {
        &mut self.floats[character * self.stride..][..joints * self.entry]
    }

    /// The whole stride of each of `characters`, which must be in ascending order.
    pub(super) fn of_each(
        &mut self,
        characters: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = &mut [f32]> {
        let (mut rest, mut passed, stride) = (&mut *self.floats, 0, self.stride);
        characters.map(move |character| {
            let skipped = character as usize - std::mem::replace(&mut passed, character as usize + 1);
            let palette;
            (palette, rest) = std::mem::take(&mut rest)[skipped * stride..].split_at_mut(stride);
            palette
        })
    }

    /// Splits off the palettes of the first `characters`.
    pub(super) fn split_off(&mut self, characters: usize) -> Self {
        let (first, rest) = std::mem::take(&mut self.floats).split_at_mut(characters * self.stride);
        self.floats = rest;
        Self { floats: first, ..*self }
    }
}

/// Where and how a range's palettes are written.
#[derive(Debug)]
pub(super) struct PaletteSink<'a> {
    pub(super) palettes: Palettes<'a>,
    pub(super) streams: bool,
}
