//! Describes a chain, and checks it against a skeleton.

use super::chain::link_count;
use crate::asset::Skeleton;
use crate::error::{Error, Result, require, require_finite, require_fraction, require_index};
use crate::math::affine;
use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

/// How a chain moves its end to a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// `Translate` for one joint, `TwoBone` for three or with a middle joint given, otherwise `Fabrik`.
    #[default]
    Auto,
    /// Moves the root, as a pelvis is moved.
    Translate,
    /// Analytic: turns the root and the middle joint only.
    TwoBone,
    /// Cyclic coordinate descent: turns each joint in turn, from the end up.
    Ccd,
    /// Forward and backward reaching: moves the joints' positions, then turns the joints to match.
    Fabrik,
    /// For a stack's goals of any kind: solved together by the [full-body IK](super::FullBody) of its setup. Only
    /// the chain's end counts.
    FullBody,
}

/// The joints that a solve may move, and how.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chain {
    /// The joint that carries the effector.
    pub end: usize,
    /// The highest joint that moves. By default the parent of `mid` for a position, and `end` for an aim.
    pub root: Option<usize>,
    /// The elbow or knee of a two-bone limb; other joints on the way keep their transforms. By default the
    /// parent of `end`.
    pub mid: Option<usize>,
    /// How it is solved.
    pub method: Method,
    /// The most iterations of CCD or FABRIK, from 1 to 1,000.
    pub max_iterations: u32,
    /// Two-bone: the fraction of its length, from 0 to 1, over which a limb slows down as it straightens.
    pub softness: f32,
    /// Two-bone: how many times its length a limb may stretch to; 1 for not at all.
    pub max_stretch: f32,
    /// Two-bone: the axis in the middle joint's space about which a positive turn bends a straight limb.
    /// Zero takes it from the rest pose. A hinge limit overrides it.
    pub bend_axis: Vec3,
}

impl Chain {
    /// The default chain for an end joint.
    pub const fn new(end: usize) -> Self {
        Self {
            end,
            root: None,
            mid: None,
            method: Method::Auto,
            max_iterations: 16,
            softness: 0.0,
            max_stretch: 1.0,
            bend_axis: Vec3::ZERO,
        }
    }

    /// All joints from `root` to `end`.
    pub const fn between(root: usize, end: usize) -> Self {
        Self { root: Some(root), ..Self::new(end) }
    }

    /// A two-bone limb, which may have twist joints between the three.
    pub const fn limb(root: usize, mid: usize, end: usize) -> Self {
        Self { mid: Some(mid), ..Self::between(root, end) }
    }

    /// Checks the chain for a position target, and resolves its defaults.
    pub(crate) fn span(&self, skeleton: &Skeleton) -> Result<Span> {
        self.check_tuning()?;
        require(self.method != Method::FullBody, "the method of a single chain", "other than full-body")?;
        require_index(self.end.max(self.mid.unwrap_or(0)), skeleton.joint_count(), "joint")?;
        let mid = self.mid.or_else(|| skeleton.parent(self.end));
        let root = match (self.root, self.method) {
            (None, Method::Translate) => Some(self.end),
            (root, _) => root.or_else(|| skeleton.parent(mid?)),
        };
        let expected = "given a root, or two joints above its end";
        let root = root.ok_or_else(|| Error::InvalidArgument { what: "a chain", expected })?;
        let links = link_count(skeleton, root, self.end)?;
        let method = match self.method {
            Method::Auto if links == 1 => Method::Translate,
            Method::Auto if links == 3 || self.mid.is_some() => Method::TwoBone,
            Method::Auto => Method::Fabrik,
            chosen => chosen,
        };
        let mut span = Span { root, end: self.end, mid_link: 0, links, method };
        if method == Method::TwoBone {
            let above_end = skeleton.lineage(self.end).take(links - 1).position(|joint| Some(joint) == mid);
            require(
                above_end.is_some_and(|above| above > 0),
                "a limb's middle joint",
                "between its root and end",
            )?;
            span.mid_link = links - 1 - above_end.unwrap_or_default();
        }
        Ok(span)
    }

    /// Checks the chain for an aim.
    pub(crate) fn aim_span(&self, skeleton: &Skeleton) -> Result<Span> {
        self.check_tuning()?;
        let root = self.root.unwrap_or(self.end);
        let links = link_count(skeleton, root, self.end)?;
        Ok(Span { root, end: self.end, mid_link: 0, links, method: Method::Auto })
    }

    /// The same joints, with settings blended towards another chain's.
    pub(crate) fn mixed(&self, other: &Self, part: f32) -> Self {
        Self {
            max_iterations: self.max_iterations.max(other.max_iterations),
            softness: self.softness + (other.softness - self.softness) * part,
            max_stretch: self.max_stretch + (other.max_stretch - self.max_stretch) * part,
            bend_axis: self.bend_axis.lerp(other.bend_axis, part),
            ..*self
        }
    }

    #[inline(always)]
    pub(super) fn check_tuning(&self) -> Result<()> {
        require((1..=1000).contains(&self.max_iterations), "the iteration budget", "from 1 to 1000")?;
        require_fraction(self.softness, "the softness")?;
        require_finite(
            self.max_stretch.is_finite() && self.bend_axis.is_finite(),
            "the stretch and bend axis",
        )?;
        require(self.max_stretch >= 1.0, "the maximum stretch", "1 or more")
    }
}

/// A checked chain. Goals with equal spans are solved together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) root: usize,
    pub(crate) end: usize,
    /// For two bones, how many joints below the root the middle one is.
    pub(crate) mid_link: usize,
    pub(crate) links: usize,
    pub(crate) method: Method,
}

impl Span {
    pub(crate) fn of_joint(joint: usize) -> Self {
        Self { root: joint, end: joint, mid_link: 0, links: 1, method: Method::Auto }
    }
}

/// What an elbow or knee points at, or what is up for an aim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Pole {
    /// A place.
    Point(Vec3),
    /// A direction.
    Direction(Vec3),
}

impl Pole {
    pub(crate) fn vector(self) -> Vec3 {
        let (Self::Point(vector) | Self::Direction(vector)) = self;
        vector
    }

    #[inline]
    pub(crate) fn transformed(self, matrix: &Affine3A) -> Self {
        match self {
            Self::Point(point) => Self::Point(affine::point(matrix, point.into()).into()),
            Self::Direction(direction) => Self::Direction(affine::vector(matrix, direction.into()).into()),
        }
    }

    #[inline]
    pub(crate) fn seen_from(self, place: Vec3) -> Vec3 {
        match self {
            Self::Point(point) => point - place,
            Self::Direction(direction) => direction,
        }
    }
}
