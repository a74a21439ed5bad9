//! What a database's features measure.

use crate::asset::Label;

/// The most channels in a schema.
pub const MAX_CHANNELS: usize = 16;
/// The most floats in all of them together.
pub const MAX_FEATURES: usize = 64;
/// How many seconds a trajectory may look back and ahead.
pub(crate) const LONGEST_PAST: f32 = 1.0;
pub(crate) const LONGEST_FUTURE: f32 = 5.0;
pub(crate) const MAX_WEIGHT: f32 = 100.0;

/// What a channel measures. All is in the character's space at that frame, which is Y-up metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Feature {
    /// A joint's X, Y and Z.
    Position(usize),
    /// Its velocity over the ground, along the same axes.
    Velocity(usize),
    /// The X and Z of the character at each of these times, in seconds from the frame. Negative is the past.
    Trajectory(Vec<f32>),
    /// The X and Z of the unit vector along which it faces then.
    Facing(Vec<f32>),
}

impl Feature {
    /// The number of its floats.
    pub fn size(&self) -> usize {
        if self.joint().is_some() { 3 } else { 2 * self.times().len() }
    }

    pub(crate) fn joint(&self) -> Option<usize> {
        if let Self::Position(joint) | Self::Velocity(joint) = *self { Some(joint) } else { None }
    }

    pub(crate) fn times(&self) -> &[f32] {
        if let Self::Trajectory(times) | Self::Facing(times) = self { times } else { &[] }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.size() > 0 && self.times().iter().all(|time| (-LONGEST_PAST..=LONGEST_FUTURE).contains(time))
    }
}

/// Floats that are normalised and weighted together. The channel's cost is the sum of their squared differences, times
/// the square of `weight / deviation`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeatureChannel {
    /// As a project file declares it, such as `velocity foot_l`.
    pub name: Label,
    /// What it measures.
    pub feature: Feature,
    /// Above zero.
    pub weight: f32,
    /// The standard deviation of its floats over all frames, with a lower bound.
    pub deviation: f32,
}

impl FeatureChannel {
    /// What its floats are multiplied by.
    pub fn scale(&self) -> f32 {
        self.weight / self.deviation
    }
}
