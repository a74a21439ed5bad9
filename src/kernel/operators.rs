//! The arithmetic of layers, blends and inertialization for one lane.
//!
//! `combine.rs` calls it with joints in the lanes and `batch/combine.rs` with characters in the lanes, so both
//! give the same bits.

use super::rows::{Joints, Rows};
use crate::math::lanes::{Lanes, dot3, dot4, each, lerp, nlerp, normalize, rotation_product, short_arc};

/// The smallest `w`, that of a quarter turn, for which the series in [`partial_rotation`] is within 2e-6.
const SERIES_LIMIT: f32 = 0.7;

#[inline(always)]
pub(super) fn lerp_vector<S, L: Lanes<S>>(from: [L; 3], to: [L; 3], t: L) -> [L; 3] {
    each!(axis in [0, 1, 2] => lerp(from[axis], to[axis], t))
}

/// An nlerp before its normalisation.
#[inline(always)]
pub(super) fn lerp_rotation<S, L: Lanes<S>>(from: [L; 4], to: [L; 4], t: L) -> [L; 4] {
    let to = short_arc(from, to);
    each!(axis in [0, 1, 2, 3] => lerp(from[axis], to[axis], t))
}

/// `mixed`, except that a weight of 0 gives exactly `from`, and 1 exactly `to`.
#[inline(always)]
fn exact_at_ends<S, L: Lanes<S>, const N: usize>(
    from: [L; N],
    to: [L; N],
    t: L,
    mut mixed: [L; N],
) -> [L; N] {
    each!(axis in [0, 1, 2, 3] => if axis < N {
        mixed[axis] = t.if_equal(0.0, from[axis], t.if_equal(1.0, to[axis], mixed[axis]));
    });
    mixed
}

#[inline(always)]
pub(super) fn overlay_vector<S, L: Lanes<S>>(from: [L; 3], to: [L; 3], t: L) -> [L; 3] {
    exact_at_ends(from, to, t, lerp_vector(from, to, t))
}

#[inline(always)]
pub(super) fn overlay_rotation<S, L: Lanes<S>>(from: [L; 4], to: [L; 4], t: L) -> [L; 4] {
    exact_at_ends(from, to, t, nlerp(from, to, t))
}

#[inline(always)]
pub(super) fn add_translation<S, L: Lanes<S>>(base: [L; 3], delta: [L; 3], t: L) -> [L; 3] {
    shifted(base, each!(axis in [0, 1, 2] => delta[axis] * t))
}

#[inline(always)]
pub(super) fn add_scale<S, L: Lanes<S>>(base: [L; 3], delta: [L; 3], t: L) -> [L; 3] {
    each!(axis in [0, 1, 2] => base[axis] * ((delta[axis] - 1.0) * t + 1.0))
}

/// Applies a share of a delta on the right.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn add_rotation<R: Rows>(
    lanes: R,
    base: [R::Value; 4],
    delta: [R::Value; 4],
    t: R::Value,
) -> [R::Value; 4] {
    let share @ [x, y, z, _] = partial_rotation(lanes, delta, t);
    let product = rotation_product(base, share);
    // Both factors have unit length, so one Newton step removes the rounding.
    let factor = dot4(product, product) * -0.5 + 1.5;
    let size = dot3([x, y, z], [x, y, z]);
    each!(axis in [0, 1, 2, 3] => size.if_equal(0.0, base[axis], product[axis] * factor))
}

/// The rotation about the axis of `q` by `t` times its angle, along the short arc.
#[cfg_attr(not(debug_assertions), inline(always))]
fn partial_rotation<R: Rows>(lanes: R, q: [R::Value; 4], t: R::Value) -> [R::Value; 4] {
    let [x, y, z, w] = lanes.flipped(q, q[3]);
    // sin(t a) / sin(a) as a series in cos(a) - 1, whose term n is the one before times
    // (t² - n²) / (n (2n + 1)) times that variable.
    let (versine, square, mut series) = (w - 1.0, t * t, lanes.splat(1.0));
    each!(n in [5, 4, 3, 2, 1] => {
        let ratio = (square - (n * n) as f32) * (1.0 / (n * (2 * n + 1)) as f32);
        series = (ratio * versine) * series + 1.0;
    });
    let vector = each!(axis in [0, 1, 2] => [x, y, z][axis] * (series * t));
    let cosine_squared = lanes.splat(1.0) - dot3(vector, vector);
    let small = [vector[0], vector[1], vector[2], cosine_squared.root()];
    if !lanes.any_below(w, SERIES_LIMIT) {
        return small;
    }
    let whole = lanes.logarithm(q);
    let large = lanes.exponential(each!(axis in [0, 1, 2] => whole[axis] * t));
    each!(axis in [0, 1, 2, 3] => w.if_below(SERIES_LIMIT, large[axis], small[axis]))
}

/// A shift of zero keeps the bits of `base`.
#[inline(always)]
fn shifted<S, L: Lanes<S>>(base: [L; 3], shift: [L; 3]) -> [L; 3] {
    each!(axis in [0, 1, 2] => shift[axis].if_equal(0.0, base[axis], base[axis] + shift[axis]))
}

/// Adds an inertialization offset, whose rotation is a rotation vector that is applied on the left.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn add_offset<R: Rows>(
    lanes: R,
    base: Joints<R::Value>,
    offset: Joints<R::Value>,
) -> Joints<R::Value> {
    let half = each!(axis in [0, 1, 2] => offset.rotation[axis] * 0.5);
    let (size, turned) =
        (dot3(half, half), normalize(rotation_product(lanes.exponential(half), base.rotation)));
    Joints {
        translation: shifted(base.translation, offset.translation),
        rotation: each!(axis in [0, 1, 2, 3] => size.if_equal(0.0, base.rotation[axis], turned[axis])),
        scale: shifted(base.scale, offset.scale),
    }
}

/// The running sums of a blend of any number of inputs. They start at zero.
#[derive(Clone, Copy)]
pub(super) struct BlendSum<V> {
    pub(super) weighted: Joints<V>,
    /// The rotations summed without their weights. Each new one takes the sign that agrees with this sum, so
    /// no sign flips as the weights change.
    pub(super) unweighted: [V; 4],
    pub(super) weight: V,
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn accumulate<R: Rows>(
    lanes: R,
    BlendSum { weighted, unweighted, weight }: BlendSum<R::Value>,
    input: Joints<R::Value>,
    t: R::Value,
) -> BlendSum<R::Value> {
    // In a tie the first component that is not zero decides, so a negated input gives the same.
    let [x, y, z, w] = input.rotation;
    let tie = w.if_equal(0.0, x.if_equal(0.0, y.if_equal(0.0, z, y), x), w);
    let side = dot4(unweighted, input.rotation);
    let near = lanes.flipped(input.rotation, side.if_equal(0.0, tie, side));
    BlendSum {
        weighted: Joints {
            translation: each!(axis in [0, 1, 2] => weighted.translation[axis] + input.translation[axis] * t),
            rotation: each!(axis in [0, 1, 2, 3] => weighted.rotation[axis] + near[axis] * t),
            scale: each!(axis in [0, 1, 2] => weighted.scale[axis] + input.scale[axis] * t),
        },
        unweighted: each!(axis in [0, 1, 2, 3] => t.if_equal(0.0, unweighted[axis], unweighted[axis] + near[axis])),
        weight: weight + t,
    }
}

/// The blend's result, or `fallback` where it got no weight.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn mean<R: Rows>(
    lanes: R,
    BlendSum { weighted, unweighted, weight }: BlendSum<R::Value>,
    fallback: Joints<R::Value>,
) -> Joints<R::Value> {
    // Less than this has no reciprocal.
    let weight = weight.if_below(1e-30, lanes.splat(0.0), weight);
    let share = lanes.splat(1.0) / weight;
    let mean = each!(axis in [0, 1, 2, 3] => weighted.rotation[axis] * share);
    // Where the weighted rotations cancel, the unweighted ones cannot.
    let size = dot4(mean, mean);
    let blended = Joints {
        translation: each!(axis in [0, 1, 2] => weighted.translation[axis] * share),
        rotation: normalize(each!(axis in [0, 1, 2, 3] => size.if_below(1e-8, unweighted[axis], mean[axis]))),
        scale: each!(axis in [0, 1, 2] => weighted.scale[axis] * share),
    };
    lanes.joints_if_zero(weight, fallback, blended)
}

#[cfg(test)]
mod tests {
    use super::super::rows::Single;
    use super::*;

    #[test]
    fn the_series_match_the_sine_and_cosine_up_to_half_a_turn() {
        for degrees in 0..=180 {
            let half = f64::from(degrees).to_radians() / 2.0;
            let [x, _, _, w] = Single.exponential([half as f32, 0.0, 0.0]);
            assert!((f64::from(x) - half.sin()).abs() < 3e-7 && (f64::from(w) - half.cos()).abs() < 3e-7);
            let [_, y, _] = Single.logarithm([0.0, -half.sin() as f32, 0.0, -half.cos() as f32]);
            assert!((f64::from(y) - half).abs() < 5e-7, "{degrees}");
        }
    }

    #[test]
    fn a_partial_rotation_has_its_share_of_any_angle_and_either_sign() {
        for (degrees, tenths) in (0..180).flat_map(|degrees| (0..=10).map(move |tenths| (degrees, tenths))) {
            let (half, t) = (f64::from(degrees).to_radians() / 2.0, f64::from(tenths) / 10.0);
            let about_axis = |half: f64| [0.6 * half.sin(), 0.0, 0.8 * half.sin(), half.cos()];
            for sign in [1.0, -1.0] {
                let found = partial_rotation(Single, about_axis(half).map(|x| (sign * x) as f32), t as f32);
                for (found, expected) in found.into_iter().zip(about_axis(half * t)) {
                    assert!((f64::from(found) - expected).abs() < 2e-6, "{degrees} degrees at {t}");
                }
            }
        }
    }

    #[test]
    fn weighted_rotations_that_cancel_give_way_to_the_unweighted_ones() {
        let zero = Joints { translation: [0.0; 3], rotation: [0.0; 4], scale: [0.0; 3] };
        let sum = BlendSum { weighted: zero, unweighted: [0.0, 3.0, 0.0, 4.0], weight: 2.0 };
        let rotation = glam::Quat::from_array(mean(Single, sum, zero).rotation);
        assert!(rotation.abs_diff_eq(glam::Quat::from_xyzw(0.0, 0.6, 0.0, 0.8), 1e-6));
    }
}
