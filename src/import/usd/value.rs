//! Attribute values as plain numbers, whatever their precision in the file.

use crate::math::quat;
use glam::{DMat4, DQuat, DVec3};
use openusd::gf::f16;
use openusd::sdf::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Scalar,
    Pair,
    Vector,
    /// As x, y, z, w.
    Rotation,
    /// USD's rows are our columns, so the order of the numbers is the same.
    Matrix,
    /// Anything else. It has no numbers.
    Other,
}

impl Shape {
    pub(super) fn width(self) -> usize {
        match self {
            Self::Scalar | Self::Other => 1,
            Self::Pair => 2,
            Self::Vector => 3,
            Self::Rotation => 4,
            Self::Matrix => 16,
        }
    }
}

/// One value or an array of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Numbers {
    pub(super) shape: Shape,
    pub(super) values: Vec<f64>,
}

impl Numbers {
    /// `None` for a blocked value.
    pub(super) fn of(value: &Value) -> Option<Self> {
        use {Shape::*, std::slice::from_ref};
        fn flat<T, U: Into<f64>, const N: usize>(items: &[T], parts: impl Fn(&T) -> [U; N]) -> Vec<f64> {
            items.iter().flat_map(parts).map(Into::into).collect()
        }
        macro_rules! convert {
            ($($one:ident $many:ident => $shape:ident, $parts:expr;)*) => {
                match value {
                    Value::ValueBlock | Value::None => return None,
                    $(Value::$one(one) => ($shape, flat(from_ref(one), $parts)),
                    Value::$many(many) => ($shape, flat(many, $parts)),)*
                    // An empty array or a whole number in a time sample is parsed without its type.
                    Value::Int64(whole) => (Scalar, vec![*whole as f64]),
                    Value::StringVec(none) if none.is_empty() => (Scalar, Vec::new()),
                    _ => (Other, Vec::new()),
                }
            };
        }
        let (shape, values) = convert! {
            Half HalfVec => Scalar, |&x: &f16| [x];
            Float FloatVec => Scalar, |&x| [x];
            Double DoubleVec => Scalar, |&x| [x];
            Int IntVec => Scalar, |&x| [x];
            Uint UintVec => Scalar, |&x| [x];
            Vec2h Vec2hVec => Pair, |v| [v.x, v.y];
            Vec2f Vec2fVec => Pair, |v| [v.x, v.y];
            Vec2d Vec2dVec => Pair, |v| [v.x, v.y];
            Vec3h Vec3hVec => Vector, |v| [v.x, v.y, v.z];
            Vec3f Vec3fVec => Vector, |v| [v.x, v.y, v.z];
            Vec3d Vec3dVec => Vector, |v| [v.x, v.y, v.z];
            Quath QuathVec => Rotation, |q| [q.x, q.y, q.z, q.w];
            Quatf QuatfVec => Rotation, |q| [q.x, q.y, q.z, q.w];
            Quatd QuatdVec => Rotation, |q| [q.x, q.y, q.z, q.w];
            Matrix4d Matrix4dVec => Matrix, |m| m.0;
        };
        Some(Self { shape, values })
    }

    pub(super) fn is_empty_array(&self) -> bool {
        self.values.is_empty() && self.shape != Shape::Other
    }

    pub(super) fn scalar(&self) -> Option<f64> {
        self.items(Shape::Scalar).next().map(|item| item[0])
    }

    pub(super) fn vector(&self) -> Option<DVec3> {
        self.items(Shape::Vector).next().map(DVec3::from_slice)
    }

    pub(super) fn rotation(&self) -> Option<DQuat> {
        self.items(Shape::Rotation).next().map(DQuat::from_slice)
    }

    pub(super) fn matrices(&self) -> impl Iterator<Item = DMat4> {
        self.items(Shape::Matrix).map(DMat4::from_cols_slice)
    }

    fn items(&self, shape: Shape) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(shape.width()).filter(move |_| self.shape == shape)
    }

    /// Values that differ in shape or length are held instead, as in Pixar's reader.
    fn interpolate(&self, to: &Self, t: f64) -> Self {
        let values = if (self.shape, self.values.len()) != (to.shape, to.values.len()) {
            self.values.clone()
        } else if self.shape == Shape::Rotation {
            let unit = |item| quat::unit(DQuat::from_slice(item).as_quat()).unwrap_or_default();
            (self.items(Shape::Rotation).zip(to.items(Shape::Rotation)))
                .flat_map(|(from, to)| quat::slerp(unit(from), unit(to), t as f32).as_dquat().to_array())
                .collect()
        } else {
            self.values.iter().zip(&to.values).map(|(from, to)| from + (to - from) * t).collect()
        };
        Self { shape: self.shape, values }
    }
}

/// Rising time codes, each with a value or a block.
pub(super) type Samples = Vec<(f64, Option<Numbers>)>;

/// The first and last samples hold outside their span, and so does a sample up to a block.
pub(super) fn value_at(samples: &Samples, time: f64) -> Option<Numbers> {
    let next = samples.partition_point(|sample| sample.0 <= time);
    match (samples.get(next.saturating_sub(1))?, samples.get(next)) {
        ((start, Some(from)), Some((end, Some(to)))) if *start < time => {
            Some(from.interpolate(to, (time - start) / (end - start)))
        }
        ((_, held), _) => held.clone(),
    }
}
