//! The geometry of proxy shapes: points on their faces, and the faces' nearest points.
//!
//! A solid is centred on its origin and stands along Y. On round faces `u` runs once round from +Z towards
//! +X, and `v` upwards along the outline. On a box's faces `u` runs right and `v` up, seen from outside.

use crate::error::{Result, require, require_finite};
use crate::math::affine;
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_PI_2, TAU};

/// The form and size of a shape. A `length` runs along Y; a capsule's is between the centres of its caps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the sizes are named for what they are")]
pub enum Solid {
    Box {
        size: Vec3,
    },
    /// `size` is that of the bottom, and `top_size` is along X and Z.
    TaperedBox {
        size: Vec3,
        top_size: Vec2,
    },
    Sphere {
        radius: f32,
    },
    Capsule {
        radius: f32,
        length: f32,
    },
    TaperedCapsule {
        radius: f32,
        top_radius: f32,
        length: f32,
    },
    Cylinder {
        radius: f32,
        length: f32,
    },
    /// Its tip is at the top.
    Cone {
        radius: f32,
        length: f32,
    },
}

/// A part of a solid's surface. Boxes have all but `Side`; a sphere has only that, and a cone no `Top`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Face {
    /// The round face.
    #[default]
    Side,
    /// +Y.
    Top,
    /// -Y.
    Bottom,
    /// +Z.
    Front,
    /// -Z.
    Back,
    /// +X.
    Left,
    /// -X.
    Right,
}

/// A point of a solid's surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub(crate) position: Vec3,
    pub(crate) normal: Vec3,
    /// The direction in which `u` increases.
    tangent: Vec3,
}

impl Patch {
    pub(super) fn transformed(self, matrix: &Affine3A) -> Self {
        let [tangent, along] = [self.tangent, self.normal.cross(self.tangent)]
            .map(|axis| Vec3::from(affine::vector(matrix, axis.into())));
        let outward = tangent.cross(along).dot(affine::vector(matrix, self.normal.into()).into()).signum();
        let (normal, tangent) =
            ((tangent.cross(along) * outward).normalize_or_zero(), tangent.normalize_or_zero());
        Self { position: affine::point(matrix, self.position.into()).into(), normal, tangent }
    }

    /// X along `u`, Y along `v`, and Z out of the solid.
    pub(crate) fn frame(&self) -> Affine3A {
        let Self { position, normal, tangent } = *self;
        Affine3A::from_cols(tangent.into(), normal.cross(tangent).into(), normal.into(), position.into())
    }
}

/// A face of a box: flat, and symmetric about the line between the middles of its two parallel edges.
struct Trapezium {
    middles: [Vec3; 2],
    half_widths: [f32; 2],
    across: Vec3,
}

/// A round face as its outline, in distance from the axis and height.
enum Outline {
    Line([Vec2; 2]),
    /// Between two latitudes.
    Arc {
        height: f32,
        radius: f32,
        angles: [f32; 2],
    },
}

fn direction(angle: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(angle);
    Vec2::new(cosine, sine)
}

fn share_along([from, to]: [Vec2; 2], point: Vec2) -> f32 {
    ((point - from).dot(to - from) / (to - from).length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

impl Trapezium {
    fn at(&self, uv: Vec2) -> Patch {
        let ([bottom, top], [low, high]) = (self.middles, self.half_widths);
        let position =
            bottom.lerp(top, uv.y) + self.across * ((2.0 * uv.x - 1.0) * (low + (high - low) * uv.y));
        Patch { position, normal: self.across.cross(top - bottom).normalize(), tangent: self.across }
    }

    fn nearest(&self, point: Vec3) -> Vec2 {
        let ([bottom, top], [low, high]) = (self.middles, self.half_widths);
        let (height, sideways) = (top.distance(bottom), (point - bottom).dot(self.across));
        let mut flat = Vec2::new(sideways.abs(), (point - bottom).dot(top - bottom) / height);
        let half_width = |flat: Vec2| low + (high - low) * flat.y / height;
        if !(0.0..=height).contains(&flat.y) || flat.x > half_width(flat) {
            let corners = [Vec2::ZERO, Vec2::new(low, 0.0), Vec2::new(high, height), Vec2::new(0.0, height)];
            let on_edges =
                corners.array_windows().map(|&edge| edge[0].lerp(edge[1], share_along(edge, flat)));
            flat = on_edges.min_by(|a, b| a.distance(flat).total_cmp(&b.distance(flat))).unwrap_or(flat);
        }
        Vec2::new(0.5 + 0.5 * (flat.x / half_width(flat)).copysign(sideways), flat.y / height)
    }
}

impl Outline {
    fn at(&self, uv: Vec2) -> Patch {
        let (point, normal) = match *self {
            Self::Line([from, to]) => (from.lerp(to, uv.y), -(to - from).perp().normalize()),
            Self::Arc { height, radius, angles: [from, to] } => {
                let normal = direction(from + (to - from) * uv.y);
                (Vec2::new(0.0, height) + normal * radius, normal)
            }
        };
        let round = direction(TAU * uv.x);
        let revolved = |flat: Vec2| Vec3::new(flat.x * round.y, flat.y, flat.x * round.x);
        Patch {
            position: revolved(point),
            normal: revolved(normal),
            tangent: Vec3::new(round.x, 0.0, -round.y),
        }
    }

    fn nearest(&self, point: Vec3) -> Vec2 {
        let (flat, turns) = (Vec2::new(point.xz().length(), point.y), libm::atan2f(point.x, point.z) / TAU);
        let v = match *self {
            Self::Line(ends) => share_along(ends, flat),
            Self::Arc { height, angles: [from, to], .. } => {
                (libm::atan2f(flat.y - height, flat.x) - from) / (to - from)
            }
        };
        Vec2::new(turns - libm::floorf(turns), v)
    }
}

impl Solid {
    /// The faces that it has.
    pub fn faces(&self) -> &'static [Face] {
        use Face::*;
        match self {
            Self::Box { .. } | Self::TaperedBox { .. } => &[Front, Back, Left, Right, Top, Bottom],
            Self::Sphere { .. } => &[Side],
            Self::Cone { .. } => &[Side, Bottom],
            _ => &[Side, Top, Bottom],
        }
    }

    /// Whether `u` has a seam, where 1 meets 0.
    pub fn is_round(&self) -> bool {
        self.faces()[0] == Face::Side
    }

    /// The same solid, this many times as wide and deep.
    #[must_use]
    pub fn widened(mut self, factor: f32) -> Self {
        match &mut self {
            Self::Box { size } => *size *= Vec3::new(factor, 1.0, factor),
            Self::TaperedBox { size, top_size } => {
                (*size, *top_size) = (*size * Vec3::new(factor, 1.0, factor), *top_size * factor)
            }
            Self::TaperedCapsule { radius, top_radius, .. } => {
                (*radius, *top_radius) = (*radius * factor, *top_radius * factor)
            }
            Self::Sphere { radius }
            | Self::Capsule { radius, .. }
            | Self::Cylinder { radius, .. }
            | Self::Cone { radius, .. } => *radius *= factor,
        }
        self
    }

    /// The same solid, this many times as large.
    pub(in crate::constraints) fn scaled(self, factor: f32) -> Self {
        let mut scaled = self.widened(factor);
        match &mut scaled {
            Self::Box { size } | Self::TaperedBox { size, .. } => size.y *= factor,
            Self::Sphere { .. } => {}
            Self::Capsule { length, .. }
            | Self::TaperedCapsule { length, .. }
            | Self::Cylinder { length, .. }
            | Self::Cone { length, .. } => *length *= factor,
        }
        scaled
    }

    /// Half of its size along X and Z at the bottom and at the top, and half of its length.
    pub(in crate::constraints) fn halves(&self) -> ([Vec2; 2], f32) {
        let round = |bottom, top, length: f32| ([bottom, top].map(Vec2::splat), 0.5 * length);
        match *self {
            Self::Box { size } => ([size.xz() * 0.5; 2], size.y * 0.5),
            Self::TaperedBox { size, top_size } => ([size.xz() * 0.5, top_size * 0.5], size.y * 0.5),
            Self::Sphere { radius } => round(radius, radius, 0.0),
            Self::Capsule { radius, length } | Self::Cylinder { radius, length } => {
                round(radius, radius, length)
            }
            Self::TaperedCapsule { radius, top_radius, length } => round(radius, top_radius, length),
            Self::Cone { radius, length } => round(radius, 0.0, length),
        }
    }

    pub(in crate::constraints) fn has_round_ends(&self) -> bool {
        matches!(self, Self::Sphere { .. } | Self::Capsule { .. } | Self::TaperedCapsule { .. })
    }

    pub(super) fn check(&self) -> Result<()> {
        let ([bottom, top], half) = self.halves();
        require_finite(
            (bottom.length_squared() + top.length_squared() + half * half).is_finite(),
            "a shape's size",
        )?;
        let (is_sphere, is_cone) = (matches!(self, Self::Sphere { .. }), matches!(self, Self::Cone { .. }));
        let is_size = |size: f32| size > 1e-9;
        let has_size = is_size(bottom.min_element())
            && (is_cone || is_size(top.min_element()))
            && (is_sphere || is_size(half));
        require(has_size, "a shape's size", "positive")?;
        let is_degenerate = self.has_round_ends() && !is_sphere && (bottom.x - top.x).abs() >= 2.0 * half;
        require(!is_degenerate, "a tapered capsule", "longer than the difference of its radii")
    }

    fn trapezium(&self, face: Face) -> Trapezium {
        let ([bottom, top], half) = self.halves();
        let wall = |out: Vec3| {
            let (across, reach) = (Vec3::Y.cross(out), |axis: Vec3, size: Vec2| axis.xz().abs().dot(size));
            let middles = [out * reach(out, bottom) - Vec3::Y * half, out * reach(out, top) + Vec3::Y * half];
            Trapezium { middles, half_widths: [reach(across, bottom), reach(across, top)], across }
        };
        let lid = |side: f32, size: Vec2| Trapezium {
            middles: [size.y, -size.y].map(|z| Vec3::new(0.0, half, z) * side),
            half_widths: [size.x; 2],
            across: Vec3::X,
        };
        match face {
            Face::Top => lid(1.0, top),
            Face::Bottom => lid(-1.0, bottom),
            Face::Back => wall(Vec3::NEG_Z),
            Face::Left => wall(Vec3::X),
            Face::Right => wall(Vec3::NEG_X),
            Face::Front | Face::Side => wall(Vec3::Z),
        }
    }

    fn outline(&self, face: Face) -> Outline {
        let ([Vec2 { x: bottom, .. }, Vec2 { x: top, .. }], half) = self.halves();
        if half == 0.0 {
            return Outline::Arc { height: 0.0, radius: top, angles: [-FRAC_PI_2, FRAC_PI_2] };
        }
        // The latitude at which the side touches the caps.
        let has_caps = self.has_round_ends();
        let touch = if has_caps && top != bottom { libm::asinf((bottom - top) / (2.0 * half)) } else { 0.0 };
        let (low, high, out) = (Vec2::new(0.0, -half), Vec2::new(0.0, half), direction(touch));
        match face {
            Face::Top if has_caps => Outline::Arc { height: half, radius: top, angles: [touch, FRAC_PI_2] },
            Face::Bottom if has_caps => {
                Outline::Arc { height: -half, radius: bottom, angles: [-FRAC_PI_2, touch] }
            }
            Face::Top => Outline::Line([high + out * top, high]),
            Face::Bottom => Outline::Line([low, low + out * bottom]),
            _ => Outline::Line([low + out * bottom, high + out * top]),
        }
    }

    /// The surface point at `uv`. The solid must have this face. A round face's `u` wraps, and all other
    /// coordinates are clamped.
    pub(crate) fn patch(&self, face: Face, uv: Vec2) -> Patch {
        let within = uv.clamp(Vec2::ZERO, Vec2::ONE);
        if self.is_round() {
            self.outline(face).at(Vec2::new(uv.x, within.y))
        } else {
            self.trapezium(face).at(within)
        }
    }

    /// The nearest point of the surface, from inside or outside, and whether `point` is inside.
    pub(crate) fn project(&self, point: Vec3) -> (Face, Vec2, Patch, bool) {
        let on = |face: Face| {
            let uv = if self.is_round() {
                self.outline(face).nearest(point)
            } else {
                self.trapezium(face).nearest(point)
            };
            let uv = uv.max(Vec2::ZERO).min(Vec2::ONE);
            let patch = self.patch(face, uv);
            (face, uv, patch, (point - patch.position).dot(patch.normal) < 0.0)
        };
        self.faces()[1..].iter().map(|&face| on(face)).fold(on(self.faces()[0]), |best, other| {
            let is_nearer =
                other.2.position.distance_squared(point) < best.2.position.distance_squared(point);
            let (face, uv, patch, _) = if is_nearer { other } else { best };
            // The solid is convex, so a point outside it is in front of at least one face.
            (face, uv, patch, best.3 && other.3)
        })
    }

    /// How far it extends along a vector, times the vector's length.
    pub(crate) fn extent(&self, along: Vec3) -> f32 {
        let ([bottom, top], half) = self.halves();
        let end = |size: Vec2| match () {
            () if self.has_round_ends() => size.x * along.length(),
            () if self.is_round() => size.x * along.xz().length(),
            () => size.dot(along.xz().abs()),
        };
        (end(bottom) - half * along.y).max(end(top) + half * along.y)
    }
}
