//! The usual standalone two-bone solve, in a quarter of the general solver's time.
//!
//! It takes three joints in a row that are bent and scaled uniformly, with no limits, no state and a moderate swing.
//! `two_bone` takes all else, and agrees with it up to rounding. It forms no angle and normalises each quaternion
//! once, so few steps wait for a square root.

use super::two_bone::{BENT, LARGE_SWING_COSINE, NO_LENGTH};
use super::{Method, Outcome, Pole, Reach, Solution, SolveOptions};
use crate::math::real::Real;
use crate::math::spatial::Vector;
use crate::math::{Transform, affine, quat};
use crate::pose::Pose;
use glam::{Quat, Vec2, Vec3, Vec3A};

/// Below this squared sine between the pole and the limb, the general solver fades the pole out.
const CLEAR_OF_AXIS: f32 = 1e-2;

/// The options must be valid, and have no state. It returns `None` with nothing changed if the general solver is
/// needed, which also reports bad arguments.
#[inline(always)]
pub(super) fn solve(reach: &Reach, pose: &mut Pose, options: &SolveOptions) -> Option<Solution> {
    let Reach { ref chain, mut target, offset, mut pole, .. } = *reach;
    let skeleton = pose.rig().skeleton();
    let mid = skeleton.parent(chain.end)?;
    let root = skeleton.parent(mid)?;
    let is_usual = chain.root.unwrap_or(root) == root
        && chain.mid.unwrap_or(mid) == mid
        && matches!(chain.method, Method::Auto | Method::TwoBone)
        && (chain.softness, chain.max_stretch, reach.weight) == (0.0, 1.0, 1.0)
        && chain.check_tuning().is_ok()
        && reach.orientation.is_none()
        && (0.0..=1.0).contains(&reach.orientation_weight)
        && options.limits.is_none();
    if !is_usual {
        return None;
    }
    let (mut to_residuals, mut tolerance) = (pose.rig().placement(), options.tolerance);
    if let Some(world) = &options.world {
        (to_residuals, tolerance) =
            (affine::mul(world, &to_residuals), tolerance * affine::largest_scale(world));
        let to_model = affine::invert(&to_residuals)?;
        target = affine::point(&to_model, target.into()).into();
        pole = pole.map(|pole| pole.transformed(&to_model));
    }

    let locals = [pose.unsolved(root), pose.unsolved(mid), pose.unsolved(chain.end)];
    let (frame, origin, scale) = in_model_space(pose, root, &locals[0])?;
    let mut tip = Vec3A::from(locals[2].translation);
    if offset != Vec3::ZERO {
        tip += quat::rotate_wide(locals[2].rotation, (offset * locals[2].scale).into());
    }
    // From here on, all is in the root's own space as animated.
    let upper = Vec3A::from(locals[1].translation);
    let lower = quat::rotate_wide(locals[1].rotation, tip * uniform_scale(&locals[1])?);
    let target = (quat::rotate_wide(frame.conjugate(), target.into()) - origin) * (1.0 / scale);
    let pole = pole.map(|pole| {
        let vector = quat::rotate_wide(frame.conjugate(), pole.vector().into());
        if matches!(pole, Pole::Point(_)) { vector - origin } else { vector }
    });
    let [swing, bend] = rotations([upper, lower], target, pole)?;
    pose.correct(root, &Transform { rotation: quat::mul(locals[0].rotation, swing), ..locals[0] });
    pose.correct(mid, &Transform { rotation: quat::mul(bend, locals[1].rotation), ..locals[1] });
    pose.correct(chain.end, &locals[2]);

    let effector = quat::rotate_wide(swing, upper + quat::rotate_wide(bend, lower));
    let miss = affine::vector(&to_residuals, quat::rotate_wide(frame, (target - effector) * scale));
    let (position_residual, mut outcome) = (dot(miss, miss).sqrt(), Outcome::Reached);
    if position_residual > tolerance {
        let [distance, upper, lower] = [target, upper, lower].map(|vector| dot(vector, vector).sqrt());
        let is_in_reach = ((upper - lower).abs()..=upper + lower).contains(&distance);
        outcome = if is_in_reach { Outcome::Limited } else { Outcome::Unreachable };
    }
    Some(Solution { outcome, position_residual, orientation_residual: 0.0, iterations: 1 })
}

#[inline(always)]
fn uniform_scale(local: &Transform) -> Option<f32> {
    (local.scale.min_element() > 0.0 && Vector::from(local.scale).is_uniform()).then_some(local.scale.x)
}

/// A joint's rotation, translation and scale in model space. The translation is along the joint's own axes, so that
/// one ancestor waits for the next only for a product of quaternions.
#[inline(always)]
fn in_model_space(pose: &Pose, mut joint: usize, local: &Transform) -> Option<(Quat, Vec3A, f32)> {
    let (mut rotation, mut scale) = (local.rotation, uniform_scale(local)?);
    let mut translation = quat::rotate_wide(rotation.conjugate(), local.translation.into());
    while let Some(parent) = pose.rig().skeleton().parent(joint) {
        let outer = pose.local(parent);
        let outer_scale = uniform_scale(&outer)?;
        (rotation, scale, joint) = (quat::mul(outer.rotation, rotation), outer_scale * scale, parent);
        translation =
            translation * outer_scale + quat::rotate_wide(rotation.conjugate(), outer.translation.into());
    }
    Some((rotation, translation, scale))
}

/// The swing of the root and the bend of the middle joint.
#[inline(always)]
fn rotations([upper, lower]: [Vec3A; 2], target: Vec3A, pole: Option<Vec3A>) -> Option<[Quat; 2]> {
    let (normal, upper_squared, lower_squared) = (upper.cross(lower), dot(upper, upper), dot(lower, lower));
    let (product_squared, normal_squared) = (upper_squared * lower_squared, dot(normal, normal));
    let (distance_squared, squares) = (dot(target, target), upper_squared + lower_squared);

    // Sines and cosines of the bend, now and as wanted, each times the product of the bones' lengths.
    let (product, sine, cosine) = (product_squared.sqrt(), normal_squared.sqrt(), dot(upper, lower));
    let new_cosine = (0.5 * (distance_squared - squares)).clamped(-product, product);
    let new_sine = ((product - new_cosine) * (product + new_cosine)).sqrt();
    let (reach_squared, per_upper) = (squares + 2.0 * new_cosine, 1.0 / upper_squared);
    let reach = upper * (1.0 + new_cosine * per_upper) + normal.cross(upper) * (per_upper / sine * new_sine);
    let bend = unnormalized(
        normal * (new_sine * cosine - new_cosine * sine),
        sine * (product_squared + new_cosine * cosine + new_sine * sine),
    );

    let distance = distance_squared.sqrt();
    let lengths = reach_squared.sqrt() * distance;
    let half_swing = lengths + dot(reach, target);
    let mut swing = unnormalized(reach.cross(target) * (1.0 / lengths), half_swing / lengths);
    // NaN fails these too. A limb that is folded tightly has lost the digits of its direction.
    let mut is_usual = (normal_squared > BENT * BENT * product_squared)
        & (product > NO_LENGTH * squares)
        & (reach_squared.min(distance_squared) > 1e-3 * squares)
        & (half_swing > (1.0 + LARGE_SWING_COSINE) * lengths);

    if let Some(pole) = pole {
        let wanted = pole.cross(target);
        let wanted_squared = dot(wanted, wanted);
        is_usual &= wanted_squared > CLEAR_OF_AXIS * dot(pole, pole) * distance_squared;
        // The normal after the swing, but for a part along the target.
        let swung = normal - reach * (dot(normal, target) / half_swing);
        let (axis, unit) = (target * (1.0 / distance), 1.0 / (sine * wanted_squared.sqrt()));
        let (sine, cosine) = (dot(swung, wanted.cross(axis)) * unit, dot(swung, wanted) * unit);
        let half = if cosine >= 0.0 { Vec2::new(sine, 1.0 + cosine) } else { Vec2::new(1.0 - cosine, sine) };
        swing = quat::mul(unnormalized(axis * half.x, half.y), swing);
    }
    let (swing, bend) = (quat::normalize(swing), quat::normalize(bend * (1.0 / (sine * product_squared))));
    (is_usual && quat::dot(swing, swing) + quat::dot(bend, bend) > 1.9).then_some([swing, bend])
}

/// In one order of additions on every platform.
#[inline(always)]
fn dot(a: Vec3A, b: Vec3A) -> f32 {
    let products = a * b;
    (products.x + products.y) + products.z
}

#[inline(always)]
fn unnormalized(axis: Vec3A, w: f32) -> Quat {
    Quat::from_vec4(axis.extend(w))
}
