//! What is authored for driven joints.

use crate::math::Transform;
use glam::Vec3;

/// Axes are unit vectors, and a source's rotation counts from its rest.
#[derive(Clone, Debug)]
pub(in crate::constraints) enum Driver {
    /// Spreads the source's turn about an axis of its space over joints, which are in rising order.
    Twist {
        source: usize,
        axis: Vec3,
        joints: Vec<TwistJoint>,
    },
    Copy {
        joint: usize,
        source: usize,
        share: f32,
    },
    /// Points an axis of the joint at a point of the target's space.
    Aim {
        joint: usize,
        target: usize,
        offset: Vec3,
        axis: Vec3,
        share: f32,
    },
    Pose {
        source: usize,
        reader: PoseReader,
        output: Output,
        weight: f32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(in crate::constraints) struct TwistJoint {
    pub(in crate::constraints) joint: usize,
    pub(in crate::constraints) share: f32,
    /// In its own space.
    pub(in crate::constraints) axis: Vec3,
    /// If it lies above the source, the child that leads there. That child stays where it is.
    pub(in crate::constraints) carried: Option<usize>,
}

/// Turns a rotation into a number from 0 to 1. Angles are in radians.
#[derive(Clone, Copy, Debug)]
pub(in crate::constraints) enum PoseReader {
    /// Rises evenly between two angles about an axis.
    Angle { axis: Vec3, from: f32, to: f32 },
    /// Is 1 where an axis points in a direction of the joint's space at rest, and falls to 0 at an angle from it.
    Cone { axis: Vec3, direction: Vec3, within: f32 },
}

#[derive(Clone, Copy, Debug)]
pub(in crate::constraints) enum Output {
    /// Adds to a joint's transform.
    Joint {
        joint: usize,
        offset: Transform,
    },
    BlendShape(usize),
}

impl Driver {
    pub(super) fn source(&self) -> usize {
        let (Self::Twist { source, .. }
        | Self::Copy { source, .. }
        | Self::Aim { target: source, .. }
        | Self::Pose { source, .. }) = *self;
        source
    }

    /// The joints that it drives.
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> {
        let (one, several) = match self {
            Self::Twist { joints, .. } => (None, &joints[..]),
            Self::Copy { joint, .. }
            | Self::Aim { joint, .. }
            | Self::Pose { output: Output::Joint { joint, .. }, .. } => (Some(*joint), &[][..]),
            Self::Pose { .. } => (None, &[][..]),
        };
        one.into_iter().chain(several.iter().map(|twist| twist.joint))
    }

    /// Whether it takes the place of a base setup's driver.
    pub(in crate::constraints) fn replaces(&self, old: &Self) -> bool {
        match (self, old) {
            (
                Self::Pose { output: Output::BlendShape(own), .. },
                Self::Pose { output: Output::BlendShape(other), .. },
            ) => own == other && self.source() == old.source(),
            (Self::Pose { .. }, Self::Pose { .. }) => {
                self.source() == old.source() && self.joints().eq(old.joints())
            }
            (Self::Pose { .. }, _) | (_, Self::Pose { .. }) => false,
            _ => self.joints().any(|joint| old.joints().any(|other| other == joint)),
        }
    }
}
