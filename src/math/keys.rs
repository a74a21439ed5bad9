//! Decodes the keys of a packed clip to values, in any [`Lanes`].
//!
//! A rotation is stored as the three coordinates of its stereographic projection, `xyz / (1 + w)`, after one
//! component, the pole, has been swapped with `w`. Unlike dropping a component, this covers whole turns, is
//! equally precise in all directions, and is inverted without a square root.

use super::lanes::{Lanes, dot3, each, lerp};
use fearless_simd::{f32x4, prelude::*};

/// The largest squared distance between neighbouring rotation keys, a turn of 91 degrees. Up to it,
/// [`Between::rotation`] is within 5e-6 of slerp.
pub(crate) const LONGEST_CHORD: f32 = 0.6;
/// Up to this squared distance, a turn of 36 degrees, [`Between::slerp_weights`] has only rounding errors.
pub(crate) const LONGEST_EXACT_CHORD: f32 = 0.1;

/// The coordinates that stand for a unit quaternion.
#[inline(always)]
pub(crate) fn project<S, L: Lanes<S>>(mut rotation: [L; 4], pole: usize) -> [L; 3] {
    rotation.swap(pole, 3);
    each!(axis in [0, 1, 2] => rotation[axis] / (rotation[3] + 1.0))
}

/// The interpolation weights for a time between two frames.
#[derive(Clone, Copy)]
pub(crate) struct Between<L> {
    t: L,
    /// For either frame, slerp's weight `sin(t a) / sin(a)` as a series in the keys' squared distance.
    series: [[L; 5]; 2],
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn series<S, L: Lanes<S>>(share: L) -> [L; 5] {
    let square = share * share;
    let first = share * ((square - 1.0) * (-1.0 / 6.0));
    let second = first * ((square - 4.0) * (-1.0 / 20.0));
    let third = second * ((square - 9.0) * (-1.0 / 42.0));
    // The last term is enlarged to stand in for those that would follow.
    [share, first, second, third, third * ((square - 16.0) * (-1.14 / 72.0))]
}

impl<L> Between<L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new<S>(t: L) -> Self
    where
        L: Lanes<S>,
    {
        Self { t, series: [series(t.all(1.0) - t), series(t)] }
    }

    /// As [`Between::new`] with one time in every lane, but it computes both frames' series in one vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn splat<S: Simd>(simd: S, t: f32) -> Self
    where
        L: SimdFloat<S, Element = f32>,
    {
        let terms = series(f32x4::load_array(simd, [1.0 - t, t, 1.0 - t, t]));
        let series =
            each!(frame in [0, 1] => each!(term in [0, 1, 2, 3, 4] => L::splat(simd, terms[term][frame])));
        Self { t: L::splat(simd, t), series }
    }

    /// A translation or a scale. `keys` are those of either frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn vector<S>(&self, origin: [L; 3], step: [L; 3], keys: [[L; 3]; 2]) -> [L; 3]
    where
        L: Lanes<S>,
    {
        each!(axis in [0, 1, 2] => origin[axis] + lerp(keys[0][axis], keys[1][axis], self.t) * step[axis])
    }

    /// A rotation. `pole` is a whole number from 0 to 3.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rotation<S>(&self, origin: [L; 3], step: [L; 3], keys: [[L; 3]; 2], pole: L) -> [L; 4]
    where
        L: Lanes<S>,
    {
        let [x, y, z, w] = self.swapped(origin, step, keys);
        let last = pole.if_equal(0.0, x, pole.if_equal(1.0, y, pole.if_equal(2.0, z, w)));
        [pole.if_equal(0.0, w, x), pole.if_equal(1.0, w, y), pole.if_equal(2.0, w, z), last]
    }

    /// A rotation whose pole is still in the place of `w`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn swapped<S>(&self, origin: [L; 3], step: [L; 3], keys: [[L; 3]; 2]) -> [L; 4]
    where
        L: Lanes<S>,
    {
        let points = each!(frame in [0, 1] => each!(axis in [0, 1, 2] => origin[axis] + keys[frame][axis] * step[axis]));
        // A point's quaternion is (point * spread, spread - 1).
        let spreads = each!(frame in [0, 1] => self.t.all(2.0) / (dot3(points[frame], points[frame]) + 1.0));
        let change = each!(axis in [0, 1, 2] => points[1][axis] - points[0][axis]);
        let chord = dot3(change, change) * (spreads[0] * spreads[1]);
        let weights = self.slerp_weights(chord);
        let [from, to] = each!(frame in [0, 1] => weights[frame] * spreads[frame]);
        let [x, y, z] = each!(axis in [0, 1, 2] => points[0][axis] * from + points[1][axis] * to);
        [x, y, z, (from - weights[0]) + (to - weights[1])]
    }

    /// The weights of two unit quaternions whose squared distance is `chord`.
    #[inline(always)]
    pub(crate) fn slerp_weights<S>(&self, chord: L) -> [L; 2]
    where
        L: Lanes<S>,
    {
        let square = chord * chord;
        each!(frame in [0, 1] => {
            let [a, b, c, d, e] = self.series[frame];
            (a + b * chord) + ((c + d * chord) + e * square) * square
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slerp_weights_have_only_rounding_errors_up_to_the_longest_exact_chord() {
        let widest = 2.0 * (f64::from(LONGEST_EXACT_CHORD).sqrt() / 2.0).asin();
        for angle in (1..=20).map(|step| widest * f64::from(step) / 20.0) {
            for t in (0..=16).map(|step| f64::from(step) / 16.0) {
                let found = Between::new(t as f32).slerp_weights((2.0 - 2.0 * angle.cos()) as f32);
                for (found, share) in found.into_iter().zip([1.0 - t, t]) {
                    let expected = (share * angle).sin() / angle.sin();
                    assert!((f64::from(found) - expected).abs() < 1e-7, "{found} at {angle}, {t}");
                }
            }
        }
    }

    #[test]
    fn rotations_follow_slerp_up_to_the_longest_chord_from_every_pole() {
        let about_axis = |half: f64| [0.6 * half.sin(), 0.0, 0.8 * half.sin(), half.cos()];
        let longest = 2.0 * (f64::from(LONGEST_CHORD).sqrt() / 2.0).asin();
        for pole in 0..4 {
            for (turn, t) in (0..=20).flat_map(|turn| (0..=10).map(move |t| (f64::from(turn), f64::from(t))))
            {
                let (turn, t) = (longest * turn / 20.0, t / 10.0);
                let keys = [0.3, 0.3 + turn].map(|half| project(about_axis(half).map(|x| x as f32), pole));
                let found = Between::new(t as f32).rotation([0.0; 3], [1.0; 3], keys, pole as f32);
                for (found, expected) in found.into_iter().zip(about_axis(0.3 + turn * t)) {
                    assert!((f64::from(found) - expected).abs() < 5e-6, "{found} at {turn}, {t}");
                }
            }
        }
    }
}
