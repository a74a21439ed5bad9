//! Packed curves as bytes, which come before the header in version 2 of a stored clip. The layout is frozen.

use super::curves::{MAX_CURVE_BITS, PackedCurves};
use super::layout::Field;
use super::resample::MAX_COORDINATE;
use super::stored_error::{check, damaged};
use super::stored_format::StoredGrid;
use crate::error::Result;
use serde::{Deserialize, Serialize};

pub(super) const VERSION_WITH_CURVES: u8 = 2;

#[derive(Serialize, Deserialize)]
struct StoredCurves<'a> {
    grid: StoredGrid,
    /// Each one's index among the header's curves, which rises, and its origin, step and width.
    columns: Vec<(u32, f32, f32, u8)>,
    /// Row by row and end to end, least significant bit first.
    keys: &'a [u8],
}

/// The start of a stored clip, up to its header.
pub(super) fn write(packed: &PackedCurves) -> Vec<u8> {
    let (mut keys, mut place) = (Vec::new(), 0);
    for frame in 0..packed.grid.frames() {
        for (column, (_, field)) in packed.columns.iter().enumerate() {
            let (word, end) =
                (u32::from(packed.key(frame, column)) << (place % 8), place + usize::from(field.width));
            keys.resize(end.div_ceil(8), 0);
            keys[place / 8..].iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
            place = end;
        }
    }
    let columns =
        packed.columns.iter().map(|&(curve, it)| (curve as u32, it.origin, it.step, it.width)).collect();
    let stored = StoredCurves { grid: packed.grid.into(), columns, keys: &keys };
    postcard::to_extend(&stored, vec![VERSION_WITH_CURVES]).expect("every list knows its length")
}

/// Reads from after the version. Also returns what follows.
pub(super) fn read(bytes: &[u8]) -> Result<(PackedCurves, &[u8])> {
    let (StoredCurves { grid, columns, keys }, rest) = postcard::take_from_bytes(bytes).map_err(damaged)?;
    let grid = grid.checked()?;
    check(
        !columns.is_empty() && columns.is_sorted_by(|a, b| a.0 < b.0),
        "its packed curves are not in order",
    )?;
    let column = |&(curve, origin, step, width): &(u32, f32, f32, u8)| {
        check((1..=MAX_CURVE_BITS).contains(&width), "a curve's keys have no valid width")?;
        check(
            origin.abs() + step.abs() * f32::from(u16::MAX) <= MAX_COORDINATE,
            "a curve's range is too large",
        )?;
        Ok((curve as usize, Field { origin, step, width }))
    };
    let columns = columns.iter().map(column).collect::<Result<Vec<_>>>()?;
    let widths: Vec<usize> = columns.iter().map(|(_, field)| field.width.into()).collect();
    let bits = widths.iter().sum::<usize>().checked_mul(grid.frames());
    check(bits.map(|bits| bits.div_ceil(8)) == Some(keys.len()), "its curves have too few or too many keys")?;

    let mut place = 0;
    let key = |_, column: usize| {
        let word = keys[place / 8..].iter().take(3).rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let key = word >> (place % 8) & ((1 << widths[column]) - 1);
        place += widths[column];
        key as u16
    };
    Ok((PackedCurves::new(grid, columns, key), rest))
}
