//! A clip's float curves: each with its own keys, or quantized on frames that it shares with others.

use super::layout::Field;
use super::packed::Grid;
use super::track::Timeline;
use crate::math::LANES;
use crate::math::lanes::{Lanes, lerp};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use std::sync::Arc;

/// The most bits in a packed curve's key.
pub(crate) const MAX_CURVE_BITS: u8 = 16;

#[derive(Clone, Debug)]
enum Curve {
    Keys(Timeline<f32>),
    /// A column of the packed curves.
    Packed(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct CurveSet {
    curves: Vec<Curve>,
    packed: Option<Arc<PackedCurves>>,
}

/// A table with a row for each frame and a column for each curve. A value is `origin + step * key`.
#[derive(Debug)]
pub(crate) struct PackedCurves {
    pub(super) grid: Grid,
    /// Each column's curve and encoding.
    pub(super) columns: Box<[(usize, Field)]>,
    /// The origins and the steps of each group of columns.
    groups: Box<[[[f32; LANES]; 2]]>,
    /// The rows, then zeros, so that a whole group can be read at any place.
    keys: Box<[u16]>,
}

impl PackedCurves {
    /// `key` is called with each frame and column, row by row.
    pub(crate) fn new(
        grid: Grid,
        columns: Vec<(usize, Field)>,
        mut key: impl FnMut(usize, usize) -> u16,
    ) -> Self {
        let count = columns.len();
        let keys =
            (0..grid.frames() * count).map(|at| key(at / count, at % count)).chain([0; LANES]).collect();
        let group = |columns: &[(usize, Field)]| {
            let row = |part: fn(&Field) -> f32| {
                std::array::from_fn(|lane| columns.get(lane).map_or(0.0, |it| part(&it.1)))
            };
            [row(|field| field.origin), row(|field| field.step)]
        };
        Self { grid, groups: columns.chunks(LANES).map(group).collect(), columns: columns.into(), keys }
    }

    pub(super) fn key(&self, frame: usize, column: usize) -> u16 {
        self.keys[frame * self.columns.len() + column]
    }

    fn value(&self, column: usize, (frame, t): (usize, f32)) -> f32 {
        let Field { origin, step, .. } = self.columns[column].1;
        decode(origin, step, [frame, frame + 1].map(|frame| self.key(frame, column).into()), t)
    }

    #[inline(always)]
    fn sample<S: Simd>(&self, simd: S, time: f64, visit: &mut impl FnMut(usize, f32)) {
        let ((frame, t), count) = (self.grid.locate(time), self.columns.len());
        for (at, ([origins, steps], columns)) in
            self.groups.iter().zip(self.columns.chunks(LANES)).enumerate()
        {
            let mut keys = [[0.0; LANES]; 2];
            for (next, row) in keys.iter_mut().enumerate() {
                let stored = &self.keys[(frame + next) * count + at * LANES..][..LANES];
                row.iter_mut().zip(stored).for_each(|(key, &stored)| *key = stored.into());
            }
            let (origins, steps) =
                (f32x16::load_array_ref(simd, origins), f32x16::load_array_ref(simd, steps));
            let keys = [f32x16::load_array_ref(simd, &keys[0]), f32x16::load_array_ref(simd, &keys[1])];
            let values = decode(origins, steps, keys, f32x16::splat(simd, t)).to_array();
            columns.iter().zip(values).for_each(|(&(curve, _), value)| visit(curve, value));
        }
    }
}

#[inline(always)]
fn decode<S, L: Lanes<S>>(origin: L, step: L, [from, to]: [L; 2], t: L) -> L {
    origin + lerp(from, to, t) * step
}

impl FromIterator<Timeline<f32>> for CurveSet {
    fn from_iter<I: IntoIterator<Item = Timeline<f32>>>(curves: I) -> Self {
        Self { curves: curves.into_iter().map(Curve::Keys).collect(), packed: None }
    }
}

impl CurveSet {
    /// The packed curves replace the keys of those that their columns name. The set has no packed curves yet.
    pub(crate) fn with_packed(mut self, packed: PackedCurves) -> Self {
        for (column, &(curve, _)) in packed.columns.iter().enumerate() {
            self.curves[curve] = Curve::Packed(column);
        }
        Self { packed: (!packed.columns.is_empty()).then(|| Arc::new(packed)), ..self }
    }

    pub(super) fn packed(&self) -> Option<&PackedCurves> {
        self.packed.as_deref()
    }

    /// Each curve's own keys, or `None` if it is packed.
    pub(super) fn own_keys(&self) -> impl Iterator<Item = Option<&Timeline<f32>>> {
        self.curves.iter().map(|curve| if let Curve::Keys(keys) = curve { Some(keys) } else { None })
    }

    pub(super) fn value(&self, curve: usize, time: f64) -> f32 {
        match &self.curves[curve] {
            Curve::Keys(keys) => keys.value_at(time),
            Curve::Packed(column) => self.packed().map_or(0.0, |it| it.value(*column, it.grid.locate(time))),
        }
    }

    /// Calls `visit` with each curve's index and value, in no particular order. The bits are those of [`Self::value`].
    #[inline]
    pub(super) fn sample(&self, time: f64, mut visit: impl FnMut(usize, f32)) {
        if let Some(packed) = self.packed() {
            dispatch!(Level::new(), simd => packed.sample(simd, time, &mut visit));
            if packed.columns.len() == self.curves.len() {
                return;
            }
        }
        for (curve, keys) in self.own_keys().enumerate() {
            keys.into_iter().for_each(|keys| visit(curve, keys.value_at(time)));
        }
    }

    /// Every curve as ordinary keys, none of them after `duration`.
    pub(super) fn timelines(&self, duration: f64) -> Vec<Timeline<f32>> {
        let frames = self.packed().map_or(0, |packed| packed.grid.frames());
        let time = |frame: usize| {
            self.packed().map_or(0.0, |packed| packed.grid.time_of(frame as f64).clamp(0.0, duration))
        };
        let mut times: Vec<f64> = (0..frames).map(time).collect();
        times.dedup();
        let times: Arc<[f64]> = times.into();
        let unpack = |(curve, keys): (usize, Option<&Timeline<f32>>)| {
            keys.cloned().unwrap_or_else(|| {
                Timeline::linear(times.clone(), times.iter().map(|&it| self.value(curve, it)).collect())
            })
        };
        self.own_keys().enumerate().map(unpack).collect()
    }
}
