//! The error bounds of compression.

use crate::asset::error_metric::{ErrorMetric, Shell};
use crate::asset::{Clip, Rig};
use crate::error::{Error, Result, require, require_finite, require_index, require_non_negative};
use crate::math::JointGroup;
use glam::Vec3;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// A named tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// 0.01 mm.
    Hero,
    /// 0.1 mm.
    #[default]
    Standard,
    /// 1 mm.
    Crowd,
}

impl Profile {
    /// Every profile, widest first.
    pub const ALL: &[Self] = &[Self::Hero, Self::Standard, Self::Crowd];

    /// In metres.
    pub const fn tolerance(self) -> f32 {
        match self {
            Self::Hero => 1e-5,
            Self::Standard => 1e-4,
            Self::Crowd => 1e-3,
        }
    }

    /// The name that it is parsed from.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Hero => "hero",
            Self::Standard => "standard",
            Self::Crowd => "crowd",
        }
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|profile| profile.name() == name);
        found.ok_or(Error::InvalidArgument { what: "a profile", expected: "hero, standard or crowd" })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Makes the bound tighter or looser for a joint, or for its descendants too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// A joint of the rig.
    pub joint: usize,
    /// The tolerance is divided by it. Positive.
    pub factor: f32,
    /// Whether it also holds for the joint's descendants.
    pub with_descendants: bool,
}

impl Importance {
    /// For one joint.
    pub fn of_joint(joint: usize, factor: f32) -> Self {
        Self { joint, factor, with_descendants: false }
    }

    /// For a joint and its descendants.
    pub fn of_branch(joint: usize, factor: f32) -> Self {
        Self { joint, factor, with_descendants: true }
    }
}

/// A point that moves with a joint and must keep the bound too, such as the tip of a sword.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImportantPoint {
    /// What reports and errors call it.
    pub name: String,
    /// A joint of the rig.
    pub joint: usize,
    /// In the joint's space, as a child's translation would be.
    pub offset: Vec3,
    /// The tolerance is divided by it. Positive. The joint's own importance does not count.
    pub importance: f32,
}

impl ImportantPoint {
    /// A point of importance 1.
    pub fn new(name: impl Into<String>, joint: usize, offset: Vec3) -> Self {
        Self { name: name.into(), joint, offset, importance: 1.0 }
    }
}

/// How [`compress`](super::compress) treats a clip. Lengths are in metres, after the rig's placement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompressSettings {
    /// How far any measured point may stray from the source, in model space, at any time.
    pub tolerance: f32,
    /// Every point this far from a joint is measured.
    pub shell: f32,
    /// Where several reach one joint, the last counts.
    pub importance: Vec<Importance>,
    /// More points to measure.
    pub points: Vec<ImportantPoint>,
    /// The clip that an additive clip is measured over, scaled to its duration. `None` is the rest pose.
    pub additive_base: Option<Arc<Clip>>,
    /// Whether tracks that frames cannot follow may keep their source's keys. If not, they are an error.
    pub allow_raw_tracks: bool,
    /// Whether a joint's keys compensate for the error of its parents. That saves bits, but keeps the bound only
    /// under those parents: turn it off for a clip that plays on a part of the body. Additive clips never do.
    pub compensate_parents: bool,
    /// Whether curves are quantized, within the tolerance at the vertices that their blend shapes move.
    pub compress_curves: bool,
}

impl Default for CompressSettings {
    fn default() -> Self {
        Profile::default().into()
    }
}

impl From<Profile> for CompressSettings {
    fn from(profile: Profile) -> Self {
        Self {
            tolerance: profile.tolerance(),
            shell: 0.03,
            importance: Vec::new(),
            points: Vec::new(),
            additive_base: None,
            allow_raw_tracks: true,
            compensate_parents: true,
            compress_curves: true,
        }
    }
}

impl CompressSettings {
    /// A shell for each joint, then one for each point.
    pub(in crate::cook) fn metric<'a>(&self, rig: &'a Rig, pose: &[JointGroup]) -> Result<ErrorMetric<'a>> {
        require_positive(self.tolerance, "the tolerance")?;
        require_non_negative(self.shell.into(), "the shell")?;
        let (skeleton, joints) = (rig.skeleton(), rig.skeleton().joint_count());
        let mut metric = ErrorMetric::new(skeleton, rig.placement(), pose, self.shell, self.tolerance);
        let tolerance_at = |factor: f32| {
            require_positive(factor, "an importance")?;
            require_positive(self.tolerance / factor, "the tolerance over an importance")
        };
        for &Importance { joint, factor, with_descendants } in &self.importance {
            require_index(joint, joints, "joint")?;
            let tolerance = tolerance_at(factor)?;
            for joint in if with_descendants { super::subtree(skeleton, joint) } else { vec![joint] } {
                metric.shells[joint].tolerance = tolerance;
            }
        }
        for &ImportantPoint { joint, offset, importance, .. } in &self.points {
            require_index(joint, joints, "joint")?;
            require_finite(offset.is_finite(), "an important point's offset")?;
            metric.shells.push(Shell {
                joint,
                centre: offset,
                radius: 0.0,
                tolerance: tolerance_at(importance)?,
            });
        }
        Ok(metric)
    }
}

fn require_positive(value: f32, what: &'static str) -> Result<f32> {
    require_finite(value.is_finite(), what)?;
    require(value >= f32::MIN_POSITIVE, what, "positive").map(|()| value)
}
