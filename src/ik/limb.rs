//! A fast two-bone solver for the common limb, at a third of the general solver's cost.
//!
//! It handles three consecutive joints that are bent, uniformly scaled, without limits and not swung through
//! a large angle. Everything else falls back to `two_bone`, which gives the same results up to rounding. It
//! computes no angles and normalises each quaternion once, so few steps wait for a square root.

use super::reach::{Chain, Method, Pole, Span};
use super::swivel::CLEAR_OF_AXIS;
use super::two_bone::{BENT, LARGE_SWING_COSINE, NO_LENGTH, shortfall, softened};
use super::{Limits, Outcome, SolverState};
use crate::math::affine::{self, dot};
use crate::math::{Transform, quat};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3A};

/// Scales that differ by this fraction between axes move an effector by micrometres.
const UNIFORM_TOLERANCE: f32 = 4e-6;

/// Vectors are in model space, except for the offset.
pub(crate) struct LimbRequest<'a> {
    pub(crate) span: Span,
    pub(crate) tuning: &'a Chain,
    pub(crate) offset: Vec3,
    pub(crate) target: Vec3A,
    pub(crate) weight: f32,
    pub(crate) pole: Option<Pole>,
}

pub(crate) struct LimbResult {
    /// From the solved effector to the target. In model space, as is `gap`.
    pub(crate) miss: Vec3A,
    /// From the solved effector to the weighted target.
    gap: Vec3A,
    /// The squares of the distance to the weighted target and of the two bone lengths.
    squares: [f32; 3],
}

impl LimbResult {
    /// `measure` transforms from model space to the space of the tolerance.
    #[inline(always)]
    pub(crate) fn outcome(&self, measure: &Affine3A, tolerance: f32) -> Outcome {
        let gap = affine::vector(measure, self.gap);
        if dot(gap, gap) <= tolerance * tolerance {
            return Outcome::Reached;
        }
        let [distance, upper, lower] = self.squares.map(f32::sqrt);
        shortfall(distance, upper, lower, 1.0)
    }
}

/// A transform whose scale is one positive number.
#[derive(Clone, Copy)]
struct UniformTransform {
    translation: Vec3A,
    rotation: Quat,
    scale: f32,
}

impl UniformTransform {
    #[inline(always)]
    fn of(Transform { translation, rotation, scale }: Transform) -> Option<Self> {
        let unevenness = (scale.y - scale.x).abs() + (scale.z - scale.x).abs();
        (unevenness < UNIFORM_TOLERANCE * scale.x).then_some(Self {
            translation: translation.into(),
            rotation,
            scale: scale.x,
        })
    }

    #[inline(always)]
    fn vector(&self, vector: Vec3A) -> Vec3A {
        quat::rotate_wide(self.rotation, vector * self.scale)
    }

    /// Converts this local transform of a joint to model space, except that the translation is expressed in
    /// the joint's own axes. That way the dependency from one ancestor to the next is only a quaternion
    /// product.
    #[inline(always)]
    fn in_model(self, pose: &Pose, mut joint: usize) -> Option<Self> {
        let Self { mut rotation, mut scale, .. } = self;
        let (skeleton, mut translation) =
            (pose.rig().skeleton(), quat::rotate_wide(rotation.conjugate(), self.translation));
        while let Some(parent) = skeleton.parent(joint) {
            let outer = Self::of(pose.local(parent))?;
            (rotation, scale, joint) = (quat::mul(outer.rotation, rotation), outer.scale * scale, parent);
            translation =
                translation * outer.scale + quat::rotate_wide(rotation.conjugate(), outer.translation);
        }
        Some(Self { translation, rotation, scale })
    }
}

/// Returns `None`, with nothing changed, if the limb needs the general solver.
#[inline(always)]
pub(crate) fn solve(
    pose: &mut Pose,
    request: &LimbRequest,
    limits: Option<&Limits>,
    state: Option<&mut SolverState>,
) -> Option<LimbResult> {
    let LimbRequest { span, tuning, weight, .. } = *request;
    let mid_joint = pose.rig().skeleton().parent(span.end)?;
    let is_limited = match limits {
        Some(limits) => {
            limits.has_speed_limits() || limits.range(span.root).or(limits.range(mid_joint)).is_some()
        }
        None => false,
    };
    let is_plain = span.links == 3 && span.method == Method::TwoBone && tuning.max_stretch == 1.0;
    if !is_plain || is_limited || weight == 0.0 || weight < 1.0 && request.pole.is_some() {
        return None;
    }
    let (root, mid, end) = (
        UniformTransform::of(pose.unsolved(span.root))?,
        UniformTransform::of(pose.unsolved(mid_joint))?,
        pose.unsolved(span.end),
    );
    let UniformTransform { translation: origin, rotation: frame, scale } = root.in_model(pose, span.root)?;
    let mut tip = Vec3A::from(end.translation);
    if request.offset != Vec3::ZERO {
        tip += quat::rotate_wide(end.rotation, (request.offset * end.scale).into());
    }

    // From here on, everything is in the root's own animated space.
    let (upper, lower) = (mid.translation, mid.vector(tip));
    let normal = upper.cross(lower);
    let (upper_squared, lower_squared) = (dot(upper, upper), dot(lower, lower));
    let (product_squared, normal_squared) = (upper_squared * lower_squared, dot(normal, normal));
    let whole_way = (quat::rotate_wide(frame.conjugate(), request.target) - origin) * (1.0 / scale);
    let mut target = whole_way;
    if weight < 1.0 {
        if dot(upper + lower, whole_way) < 0.0 {
            return None;
        }
        target = (upper + lower) + (target - (upper + lower)) * weight;
    }
    let distance_squared = dot(target, target);

    // Sines and cosines of the bend, now and as wanted, each times the product of the bones' lengths.
    let (product, sine, cosine) = (product_squared.sqrt(), normal_squared.sqrt(), dot(upper, lower));
    let (distance, mut extension_squared) = (distance_squared.sqrt(), distance_squared);
    if tuning.softness > 0.0 {
        let extension =
            softened(distance, upper_squared.sqrt() + lower_squared.sqrt(), tuning.softness, weight);
        extension_squared = extension * extension;
    }
    let squares = upper_squared + lower_squared;
    let new_cosine = clamp(0.5 * (extension_squared - squares), product);
    let new_sine = ((product - new_cosine) * (product + new_cosine)).sqrt();
    let reach_squared = squares + 2.0 * new_cosine;
    let per_upper = 1.0 / upper_squared;
    let reach = upper * (1.0 + new_cosine * per_upper) + normal.cross(upper) * (per_upper / sine * new_sine);
    let bend = turn(
        normal,
        new_sine * cosine - new_cosine * sine,
        sine * (product_squared + new_cosine * cosine + new_sine * sine),
    );

    let lengths = reach_squared.sqrt() * distance;
    let half_swing = lengths + dot(reach, target);
    let mut swing = turn(reach.cross(target), 1.0 / lengths, half_swing / lengths);
    // Written so that NaN falls back too. A tightly folded limb has too little precision in its direction.
    let mut is_ordinary = (normal_squared > BENT * BENT * product_squared)
        & (product > NO_LENGTH * squares)
        & (reach_squared.min(distance_squared) > 1e-3 * squares)
        & (half_swing > (1.0 + LARGE_SWING_COSINE) * lengths);

    let mut swivel = None;
    if let Some(pole) = request.pole {
        let pole = quat::rotate_wide(frame.conjugate(), pole.vector().into())
            - if matches!(pole, Pole::Point(_)) { origin } else { Vec3A::ZERO };
        let wanted = pole.cross(target);
        let wanted_squared = dot(wanted, wanted);
        is_ordinary &= wanted_squared > CLEAR_OF_AXIS * dot(pole, pole) * distance_squared;
        // The normal after the swing, ignoring its component along the target.
        let swung = normal - reach * (dot(normal, target) / half_swing);
        let (axis, unit) = (target * (1.0 / distance), 1.0 / (sine * wanted_squared.sqrt()));
        let (sine, cosine) = (dot(swung, wanted.cross(axis)) * unit, dot(swung, wanted) * unit);
        let half = if cosine >= 0.0 { Vec2::new(sine, 1.0 + cosine) } else { Vec2::new(1.0 - cosine, sine) };
        swing = quat::mul(turn(axis, half.x, half.y), swing);
        swivel = Some(half);
    }
    let (swing, bend) = (quat::normalize(swing), quat::normalize(bend * (1.0 / (sine * product_squared))));
    if !(is_ordinary && quat::dot(swing, swing) + quat::dot(bend, bend) > 1.9) {
        return None;
    }
    if let Some(state) = state {
        state.joint(span.root).plane.is_none().then_some(())?;
        let (last, normal) = (&mut state.joint(mid_joint).bend_axis, Vec3::from(normal * (1.0 / sine)));
        if last.is_some_and(|last| last.dot(normal) < 0.0) {
            return None;
        }
        *last = Some(normal);
        if let Some(half) = swivel {
            state.joint(span.root).swivel = Some(half.normalize() * half.y.signum());
        }
    }
    pose.turn(span.root, quat::mul(root.rotation, swing));
    pose.turn(mid_joint, quat::mul(bend, mid.rotation));
    pose.undo_correction(span.end);

    let effector = quat::rotate_wide(swing, upper + quat::rotate_wide(bend, lower));
    let miss = quat::rotate_wide(frame, (whole_way - effector) * scale);
    let gap = if weight < 1.0 { quat::rotate_wide(frame, (target - effector) * scale) } else { miss };
    Some(LimbResult { miss, gap, squares: [distance_squared, upper_squared, lower_squared] })
}

/// Clamps to ±`bound`. Unlike `f32::clamp`, it has no branch.
#[inline(always)]
fn clamp(value: f32, bound: f32) -> f32 {
    let below = if value < bound { value } else { bound };
    if below > -bound { below } else { -bound }
}

/// Builds a quaternion that is not normalised.
#[inline(always)]
fn turn(axis: Vec3A, factor: f32, w: f32) -> Quat {
    Quat::from_vec4((axis * factor).extend(w))
}
