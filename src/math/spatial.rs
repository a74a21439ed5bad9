//! Vectors, quaternions and similarity transforms in [`Real`] lanes.

use super::fields::lane_struct;
use super::real::{Choose, Mask, Real};
use super::{Transform, affine, rotation};
use glam::{Affine3A, Quat, Vec3};
use std::f32::consts::TAU;
use std::ops::{Add, Mul, Neg, Sub};

lane_struct! {
    pub(crate) struct Vector<L> {
        pub(crate) x: L,
        pub(crate) y: L,
        pub(crate) z: L,
    }
}

lane_struct! {
    /// Its default is all zero, not the identity.
    pub(crate) struct Quaternion<L> {
        pub(crate) xyz: Vector<L>,
        pub(crate) w: L,
    }
}

lane_struct! {
    /// A joint's local transform.
    pub(crate) struct Trs<L> {
        pub(crate) translation: Vector<L>,
        pub(crate) rotation: Quaternion<L>,
        pub(crate) scale: Vector<L>,
    }
}

lane_struct! {
    /// A uniform scale, then a rotation, then a translation. A mirror has a negative scale.
    pub(crate) struct Similarity<L> {
        pub(crate) translation: Vector<L>,
        pub(crate) rotation: Quaternion<L>,
        pub(crate) scale: L,
    }
}

lane_struct! {
    /// Any affine transform, by its columns.
    pub(crate) struct Affine<L> {
        pub(crate) x: Vector<L>,
        pub(crate) y: Vector<L>,
        pub(crate) z: Vector<L>,
        pub(crate) translation: Vector<L>,
    }
}

/// Scales that differ by this share between axes move an effector by micrometres.
const UNIFORM: f32 = 4e-6;

impl<L: Real> Vector<L> {
    #[inline(always)]
    pub(crate) fn new(x: L, y: L, z: L) -> Self {
        Self { x, y, z }
    }

    /// The same vector in every lane. `like` only tells the SIMD level.
    #[inline(always)]
    pub(crate) fn splat(like: L, vector: Vec3) -> Self {
        Self::new(like.all(vector.x), like.all(vector.y), like.all(vector.z))
    }

    #[inline(always)]
    pub(crate) fn zero(like: L) -> Self {
        Self::splat(like, Vec3::ZERO)
    }

    #[inline(always)]
    pub(crate) fn with_y(self, y: L) -> Self {
        Self { y, ..self }
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> L {
        (self.x * other.x + self.y * other.y) + self.z * other.z
    }

    #[inline(always)]
    pub(crate) fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// Component by component.
    #[inline(always)]
    pub(crate) fn times(self, other: Self) -> Self {
        Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
    }

    #[inline(always)]
    pub(crate) fn length_squared(self) -> L {
        self.dot(self)
    }

    #[inline(always)]
    pub(crate) fn length(self) -> L {
        self.length_squared().root()
    }

    /// At unit length, or zero if it has none.
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        self * self.length_squared().at_least(1e-30).root().reciprocal()
    }

    /// Without its part along a unit vector.
    #[inline(always)]
    pub(crate) fn rejected_from(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    #[inline(always)]
    pub(crate) fn lerp(self, to: Self, share: L) -> Self {
        self + (to - self) * share
    }

    #[inline(always)]
    pub(crate) fn negated_where(self, mask: L::Mask) -> Self {
        (-self).when(mask, self)
    }

    #[inline(always)]
    pub(crate) fn is_zero(self) -> L::Mask {
        self.x.equals(0.0) & self.y.equals(0.0) & self.z.equals(0.0)
    }

    /// Whether this scale is the same along all axes but for its signs, and not zero.
    #[inline(always)]
    pub(crate) fn is_uniform(self) -> L::Mask {
        let size = self.x.abs();
        ((self.y.abs() - size).abs() + (self.z.abs() - size).abs()).lt(size * UNIFORM)
    }

    /// No longer than `most`.
    #[inline(always)]
    pub(crate) fn clamped_length(self, most: L) -> Self {
        let length = self.length();
        (self * (most / length)).when(length.gt(most), self)
    }

    /// The unit vector normal to this unit one that is nearest to `preferred`, or a fixed one if all are as near.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn perpendicular(self, preferred: Self) -> Self {
        let rejected = preferred.rejected_from(self);
        let fixed = Self::splat(self.x, Vec3::Z).when(self.z.abs().lt(0.9), Self::splat(self.x, Vec3::X));
        let has_side = rejected.length_squared().gt(preferred.length_squared() * 1e-8);
        rejected.when(has_side, fixed.rejected_from(self)).normalized()
    }

    /// This rotation vector the long way round, if that is nearer to `previous` and under `longest` radians.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn unwrapped(self, previous: Self, longest: f32) -> Self {
        let is_opposed = self.dot(previous).lt(0.0);
        if !is_opposed.any() {
            return self;
        }
        let angle = self.length();
        let long = self * ((angle - TAU) / angle);
        let is_nearer = (long - previous).length_squared().lt((self - previous).length_squared());
        long.when(is_opposed & is_nearer & angle.gt(TAU - longest), self)
    }
}

impl<L: Real> Add for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<L: Real> Sub for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<L: Real> Neg for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<L: Real> Mul<L> for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<L: Real> Quaternion<L> {
    #[inline(always)]
    pub(crate) fn new(xyz: Vector<L>, w: L) -> Self {
        Self { xyz, w }
    }

    #[inline(always)]
    pub(crate) fn splat(like: L, rotation: Quat) -> Self {
        Self::new(Vector::splat(like, rotation.xyz()), like.all(rotation.w))
    }

    #[inline(always)]
    pub(crate) fn identity(like: L) -> Self {
        Self::splat(like, Quat::IDENTITY)
    }

    #[inline(always)]
    pub(crate) fn conjugate(self) -> Self {
        Self::new(-self.xyz, self.w)
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> L {
        self.xyz.dot(other.xyz) + self.w * other.w
    }

    #[inline(always)]
    pub(crate) fn scaled(self, factor: L) -> Self {
        Self::new(self.xyz * factor, self.w * factor)
    }

    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        self.scaled(self.dot(self).root().reciprocal())
    }

    /// Takes the rounding out of a product of unit quaternions, without a square root.
    #[inline(always)]
    pub(crate) fn renormalized(self) -> Self {
        self.scaled(self.dot(self) * -0.5 + 1.5)
    }

    /// The same rotation with a `w` that is not negative.
    #[inline(always)]
    pub(crate) fn shortest(self) -> Self {
        self.scaled(self.w.all(1.0).negated_where(self.w.lt(0.0)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rotate(self, vector: Vector<L>) -> Vector<L> {
        let cross = self.xyz.cross(vector);
        let twice = cross + cross;
        vector + (twice * self.w + self.xyz.cross(twice))
    }

    /// Undoes [`Quaternion::rotate`].
    #[inline(always)]
    pub(crate) fn unrotate(self, vector: Vector<L>) -> Vector<L> {
        Self::new(self.xyz, -self.w).rotate(vector)
    }

    /// Normalised linear interpolation along the short arc.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn nlerp(self, to: Self, share: L) -> Self {
        let (kept, taken) = (-share + 1.0, share.negated_where(self.dot(to).lt(0.0)));
        Self::new(self.xyz * kept + to.xyz * taken, self.w * kept + to.w * taken).normalized()
    }

    /// From an axis times an angle of up to a whole turn.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn from_vector(turn: Vector<L>) -> Self {
        // The series take a quarter of the angle, and the double-angle formulas give half of it.
        let square = (turn.length_squared() * (1.0 / 16.0)).at_most(4.0);
        let (sinc, cosine) = square.sinc_cosine_of_root();
        Self::new(turn * (sinc * cosine * 0.5), square * (sinc * sinc) * -2.0 + 1.0)
    }

    /// The axis times the angle, which is over half a turn if `w` is negative.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn to_vector(self) -> Vector<L> {
        let sine = self.xyz.length().at_least(1e-12);
        self.xyz * (sine.arctangent(self.w) * 2.0 / sine)
    }

    /// The shortest rotation vector that leads from here to `to` when applied after this.
    #[inline(always)]
    pub(crate) fn turn_to(self, to: Self) -> Vector<L> {
        (to * self.conjugate()).shortest().to_vector()
    }

    /// The shortest rotation that turns one direction into another; the identity if either is zero. Opposite
    /// directions turn about the axis nearest to `tie`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn arc(from: Vector<L>, to: Vector<L>, tie: Vector<L>) -> Self {
        let (cosine, lengths) = (from.dot(to), (from.length_squared() * to.length_squared()).root());
        let mut arc = Self::new(from.cross(to), lengths + cosine);
        let is_wide = cosine.lt(lengths * -0.9);
        if is_wide.any() {
            // Both the sum and the cross product lose their digits towards half a turn.
            let unit = from.normalized();
            let axis = arc.xyz.rejected_from(unit);
            let wide = Self::new(axis, axis.length_squared() / (lengths - cosine));
            let opposite = Self::new(unit.perpendicular(tie), cosine.all(0.0));
            arc = opposite.when(wide.w.lt(lengths * 1e-12), wide).when(is_wide, arc);
        }
        arc.normalized().when(lengths.gt(1e-18) & lengths.lt(1e18), Self::identity(cosine))
    }
}

/// The rotation `other`, then `self`.
impl<L: Real> Mul for Quaternion<L> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        let xyz = (other.xyz * self.w + self.xyz * other.w) + self.xyz.cross(other.xyz);
        Self::new(xyz, self.w * other.w - self.xyz.dot(other.xyz))
    }
}

impl<L: Real> Similarity<L> {
    #[inline(always)]
    pub(crate) fn splat(like: L, Similarity { translation, rotation, scale }: Similarity) -> Self {
        let (translation, rotation) = (translation.into(), rotation.into());
        Self {
            translation: Vector::splat(like, translation),
            rotation: Quaternion::splat(like, rotation),
            scale: like.all(scale),
        }
    }

    /// A joint's local transform, and where that is a similarity. The signs of a scale move into the rotation,
    /// but for a mirror's, which goes to all three axes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of_parts(
        translation: Vector<L>,
        rotation: Quaternion<L>,
        scale: Vector<L>,
    ) -> (Self, L::Mask) {
        let mut parts = Self { translation, rotation, scale: scale.x };
        let mut is_uniform = ((scale.y - scale.x).abs() + (scale.z - scale.x).abs()).lt(scale.x * UNIFORM);
        if (!is_uniform).any() {
            let (size, one) = (scale.x.abs(), scale.x.all(1.0));
            let [x, y, z] = [scale.x.lt(0.0), scale.y.lt(0.0), scale.z.lt(0.0)];
            let signs = Vector::new(one.negated_where(x), one.negated_where(y), one.negated_where(z));
            let mirror = signs.x * signs.y * signs.z;
            let kept = (signs * mirror + Vector::new(one, one, one)) * one.all(0.5);
            let turned = (rotation * Quaternion::new(kept, one.all(0.0)))
                .when(kept.length_squared().lt(2.0), rotation);
            parts = parts.when(is_uniform, Self { translation, rotation: turned, scale: size * mirror });
            is_uniform = scale.is_uniform();
        }
        (parts, is_uniform)
    }

    #[inline(always)]
    pub(crate) fn vector(&self, vector: Vector<L>) -> Vector<L> {
        self.rotation.rotate(vector * self.scale)
    }

    #[inline(always)]
    pub(crate) fn point(&self, point: Vector<L>) -> Vector<L> {
        self.translation + self.vector(point)
    }

    /// Undoes [`Similarity::vector`].
    #[inline(always)]
    pub(crate) fn vector_inside(&self, vector: Vector<L>) -> Vector<L> {
        self.rotation.unrotate(vector) * self.scale.reciprocal()
    }

    /// A share of the way to another. The share may be more than 1, and at 1 it is exactly the other.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn towards(&self, other: &Self, share: f32) -> Self {
        if share == 1.0 {
            return *other;
        }
        let share = self.scale.all(share);
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: self.rotation.nlerp(other.rotation, share),
            scale: self.scale.lerp(other.scale, share),
        }
    }

    /// The transform `local`, then this.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn child(&self, local: &Self) -> Self {
        Self {
            translation: self.point(local.translation),
            rotation: self.rotation * local.rotation,
            scale: self.scale * local.scale,
        }
    }
}

impl Similarity {
    /// A joint's local transform. Of an uneven scale it keeps the size along X.
    #[inline(always)]
    pub(crate) fn of_local(local: &Transform) -> Self {
        Self::of_parts(local.translation.into(), local.rotation.into(), local.scale.into()).0
    }

    /// As [`Similarity::nearest_to`], but quicker, and only near for a matrix that is sheared or scaled unevenly.
    #[inline]
    pub(crate) fn of_rigid(matrix: &Affine3A) -> Self {
        let is_mirror = Vec3::from(matrix.x_axis.cross(matrix.y_axis)).dot(matrix.z_axis.into()) < 0.0;
        let scale = affine::largest_scale(matrix).negated_where(is_mirror);
        let rotation = Quaternion::from(Quat::from_mat3a(&(matrix.matrix3 * (1.0 / scale)))).normalized();
        Self { translation: Vec3::from(matrix.translation).into(), rotation, scale }
    }

    /// With the place and rotation of [`affine::without_scale`], and the largest of its scales.
    pub(crate) fn nearest_to(matrix: &Affine3A) -> Self {
        let is_mirror = Vec3::from(matrix.x_axis.cross(matrix.y_axis)).dot(matrix.z_axis.into()) < 0.0;
        Self {
            translation: Vec3::from(matrix.translation).into(),
            rotation: rotation::of_matrix(matrix).into(),
            scale: affine::largest_scale(matrix).negated_where(is_mirror),
        }
    }

    /// `None` if the matrix is flat, sheared or scaled unevenly.
    pub(crate) fn of_matrix(matrix: &Affine3A) -> Option<Self> {
        let nearest = Self::nearest_to(matrix);
        let is_same = nearest.to_affine().matrix3.abs_diff_eq(matrix.matrix3, UNIFORM * nearest.scale.abs());
        (is_same && nearest.scale.is_normal()).then_some(nearest)
    }

    pub(crate) fn to_affine(self) -> Affine3A {
        let (translation, rotation) = (self.translation.into(), self.rotation.into());
        Transform { translation, rotation, scale: Vec3::splat(self.scale) }.to_affine()
    }
}

impl<L: Real> Affine<L> {
    #[inline(always)]
    pub(crate) fn vector(&self, vector: Vector<L>) -> Vector<L> {
        (self.x * vector.x + self.y * vector.y) + self.z * vector.z
    }

    #[inline(always)]
    pub(crate) fn point(&self, point: Vector<L>) -> Vector<L> {
        self.vector(point) + self.translation
    }

    /// Takes a normal the other way than [`Affine::point`] takes points.
    #[inline(always)]
    pub(crate) fn transposed(&self, normal: Vector<L>) -> Vector<L> {
        Vector::new(self.x.dot(normal), self.y.dot(normal), self.z.dot(normal))
    }
}

impl From<Vec3> for Vector {
    #[inline(always)]
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Vector> for Vec3 {
    #[inline(always)]
    fn from(Vector { x, y, z }: Vector) -> Self {
        Self { x, y, z }
    }
}

impl From<Quat> for Quaternion {
    #[inline(always)]
    fn from(rotation: Quat) -> Self {
        Self { xyz: rotation.xyz().into(), w: rotation.w }
    }
}

impl From<Quaternion> for Quat {
    #[inline(always)]
    fn from(Quaternion { xyz, w }: Quaternion) -> Self {
        Self::from_xyzw(xyz.x, xyz.y, xyz.z, w)
    }
}

impl From<Transform> for Trs {
    #[inline(always)]
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<Trs> for Transform {
    #[inline(always)]
    fn from(Trs { translation, rotation, scale }: Trs) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<Affine3A> for Affine {
    #[inline(always)]
    fn from(matrix: Affine3A) -> Self {
        let [x, y, z, translation] = [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.translation]
            .map(|column| Vec3::from(column).into());
        Self { x, y, z, translation }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_transform(local: Transform) -> Option<Similarity> {
        let (parts, is_uniform) =
            Similarity::of_parts(local.translation.into(), local.rotation.into(), local.scale.into());
        is_uniform.then_some(parts)
    }

    #[test]
    fn rotation_vectors_round_trip_past_half_a_turn() {
        let axis = Vec3::new(0.6, 0.0, 0.8);
        for degrees in (0..=340).step_by(10) {
            let angle = (degrees as f32).to_radians();
            let rotation = Quaternion::from_vector(Vector::from(axis * angle));
            assert!(Quat::from(rotation).abs_diff_eq(Quat::from_axis_angle(axis, angle), 1e-6), "{degrees}");
            assert!(Vec3::from(rotation.to_vector()).abs_diff_eq(axis * angle, 4e-6), "{degrees}");
        }
    }

    #[test]
    fn a_scale_of_any_signs_gives_the_similarity_with_the_same_matrix() {
        for signs in 0..8 {
            let scale = Vec3::from_array([1, 2, 4].map(|bit| if signs & bit == 0 { 2.0 } else { -2.0 }));
            let transform = Transform { translation: Vec3::X, rotation: Quat::from_rotation_y(0.7), scale };
            let matrix = Affine3A::from_scale_rotation_translation(scale, transform.rotation, Vec3::X);
            for parts in [of_transform(transform), Similarity::of_matrix(&matrix)] {
                assert!(parts.unwrap().to_affine().abs_diff_eq(matrix, 1e-5), "{scale}");
            }
        }
        let uneven = Transform { scale: Vec3::new(1.0, 1.01, 1.0), ..Transform::IDENTITY };
        assert!(of_transform(uneven).or(Similarity::of_matrix(&uneven.to_affine())).is_none());
    }
}
