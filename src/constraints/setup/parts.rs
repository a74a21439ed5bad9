//! What a setup is made of, besides shapes and trajectories.

use super::{Shape, Trajectory};
use crate::constraints::post_solve::StageParts;
use crate::constraints::{Name, TagTrack};
use crate::error::{Result, require, require_finite, require_non_negative};
use crate::ik::{Chain, FullBodySettings, JointLimit};
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Everything that is authored for one body or prop. Names are unique within each list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetupParts {
    /// At most one for each joint.
    pub limits: Vec<JointLimit>,
    /// The fine set.
    pub shapes: Vec<Shape>,
    /// The finest LOD at which the coarse set of shapes is used.
    pub coarse_lod: u32,
    /// Attachment points for props, and targets for other characters.
    pub sockets: Vec<Socket>,
    /// Chains of bones along which frames can be placed.
    pub limbs: Vec<Limb>,
    /// Motions that goals can follow.
    pub trajectories: Vec<Arc<Trajectory>>,
    /// The legs that foot placement moves.
    pub legs: Vec<Leg>,
    /// The foot placement settings.
    pub footing: Footing,
    /// At most one for each clip.
    pub tag_tracks: Vec<Arc<TagTrack>>,
    /// With these, goals may use full-body IK.
    pub full_body: Option<FullBodySettings>,
    /// Springs, driven joints and a ragdoll, which only the text describes.
    pub(crate) stages: StageParts,
}

impl Default for SetupParts {
    fn default() -> Self {
        let (limits, shapes, sockets, limbs, trajectories, legs, footing, tag_tracks) = Default::default();
        Self {
            limits,
            shapes,
            coarse_lod: 2,
            sockets,
            limbs,
            trajectories,
            legs,
            footing,
            tag_tracks,
            full_body: None,
            stages: StageParts::default(),
        }
    }
}

/// Puts the items of `base` first, but each is replaced by an own one that is the same.
pub(in crate::constraints) fn merge<T: Clone>(
    own: &mut Vec<T>,
    base: &[T],
    is_same: impl Fn(&T, &T) -> bool,
) {
    let pick = |old: &T| {
        own.iter().position(|new| is_same(new, old)).map_or_else(|| old.clone(), |at| own.remove(at))
    };
    let inherited: Vec<T> = base.iter().map(pick).collect();
    own.splice(..0, inherited);
}

impl SetupParts {
    /// Merges `base` into these parts. Its parts come first, but each is replaced by one of these with the
    /// same name, joint or clip. The footing and the coarse LOD are not inherited.
    pub fn inherit(&mut self, base: &Self) {
        merge(&mut self.limits, &base.limits, |a, b| a.joint == b.joint);
        merge(&mut self.shapes, &base.shapes, |a, b| a.name == b.name);
        merge(&mut self.sockets, &base.sockets, |a, b| a.name == b.name);
        merge(&mut self.limbs, &base.limbs, |a, b| a.name == b.name);
        merge(&mut self.trajectories, &base.trajectories, |a, b| a.name() == b.name());
        merge(&mut self.legs, &base.legs, |a, b| a.name == b.name);
        merge(&mut self.tag_tracks, &base.tag_tracks, |a, b| a.clip_name() == b.clip_name());
        self.full_body = self.full_body.take().or_else(|| base.full_body.clone());
        self.stages.inherit(&base.stages);
    }
}

/// A named place where a prop attaches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Socket {
    /// Its name.
    pub name: String,
    /// The joint that carries it, whose space and units it is in. `None` is the host's transform.
    pub joint: Option<usize>,
    /// Its origin.
    pub position: Vec3,
    /// Its axes.
    pub rotation: Quat,
    /// The lower bound of sliding along its own axes: zero or less. Only a socket on a joint slides.
    pub slide_min: Vec3,
    /// The upper bound of sliding: zero or more.
    pub slide_max: Vec3,
}

impl Socket {
    /// A socket that does not slide.
    pub fn new(name: impl Into<String>, joint: Option<usize>, position: Vec3) -> Self {
        let (rotation, slide_min, slide_max) = Default::default();
        Self { name: name.into(), joint, position, rotation, slide_min, slide_max }
    }

    pub(super) fn check_slide(&self) -> Result<()> {
        require_finite(self.slide_min.is_finite() && self.slide_max.is_finite(), "a socket's slide")?;
        let holds_zero = self.slide_min.max_element() <= 0.0 && self.slide_max.min_element() >= 0.0;
        require(holds_zero, "a socket's slide", "from zero or less to zero or more")?;
        require(
            self.joint.is_some() || self.slide_min == self.slide_max,
            "a socket that slides",
            "on a joint",
        )
    }
}

/// The bones from one joint down to another.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limb {
    /// Its name.
    pub name: String,
    /// The joint at the fraction 0.
    pub root: usize,
    /// The joint at the fraction 1.
    pub end: usize,
}

impl Limb {
    /// `root` is an ancestor of `end`.
    pub fn new(name: impl Into<String>, root: usize, end: usize) -> Self {
        Self { name: name.into(), root, end }
    }
}

/// A leg whose foot stands flat in the rest pose. Lengths are in metres after placement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leg {
    /// Its name.
    pub name: String,
    /// The leg's chain, which ends at the ankle.
    pub chain: Chain,
    /// How far behind the ankle the heel touches the ground.
    pub heel: f32,
    /// How far ahead of the ankle the ball of the foot touches the ground. By default it is under the ankle's
    /// first child.
    pub ball: Option<f32>,
}

impl Leg {
    /// The heel is under the ankle, and the ball under the toe joint.
    pub fn new(name: impl Into<String>, chain: Chain) -> Self {
        Self { name: name.into(), chain, heel: 0.0, ball: None }
    }
}

/// How feet are placed. Lengths are in metres after placement, angles in radians, and times in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Footing {
    /// The joint that drops so that the legs reach. By default the lowest one above all legs.
    pub pelvis: Option<usize>,
    /// The maximum pelvis drop.
    pub max_drop: f32,
    /// The steepest slope that a long body on three legs or more leans to.
    pub max_lean: f32,
    /// The steepest slope that an ankle rolls to.
    pub max_tilt: f32,
    /// The height of the floor that the clips and the rest pose stand on.
    pub floor: f32,
    /// An animated foot plants when it is lower than this, and slower than `plant_speed`.
    pub plant_height: f32,
    /// A foot releases when it is higher than this, or faster than twice `plant_speed`.
    pub release_height: f32,
    /// The speed below which a foot plants, relative to its platform, in metres per second.
    pub plant_speed: f32,
    /// A planted foot releases when the animated foot is this far from it.
    pub max_drift: f32,
    /// A planted foot also releases when the animated foot has turned this far from it.
    pub max_twist: f32,
    /// The time from touching down to standing still.
    pub plant_time: f32,
    /// The time from release to following the animation.
    pub release_time: f32,
    /// The time in which a foot in the air, and the pelvis, adapt to a step in the ground.
    pub follow_time: f32,
    /// A ground hit older than this is dropped.
    pub max_age: f32,
    /// The priority of the foot goals.
    pub priority: i32,
    /// The coarsest LOD at which the foot goals act.
    pub max_lod: u32,
    /// The label of the foot goals.
    pub label: Name,
}

impl Default for Footing {
    fn default() -> Self {
        Self {
            pelvis: None,
            max_drop: 0.4,
            max_lean: 35f32.to_radians(),
            max_tilt: 40f32.to_radians(),
            floor: 0.0,
            plant_height: 0.03,
            release_height: 0.05,
            plant_speed: 0.5,
            max_drift: 0.2,
            max_twist: 45f32.to_radians(),
            plant_time: 0.08,
            release_time: 0.2,
            follow_time: 0.15,
            max_age: 0.25,
            priority: 0,
            max_lod: u32::MAX,
            label: Name::new("feet"),
        }
    }
}

impl Footing {
    pub(in crate::constraints) fn check(&self) -> Result<()> {
        require_finite(self.floor.is_finite(), "the floor's height")?;
        let Self { max_drop, max_tilt, plant_height, plant_speed, max_drift, max_twist, max_age, .. } = *self;
        let bounds = [
            max_drop,
            self.max_lean,
            max_tilt,
            plant_height,
            self.release_height,
            plant_speed,
            max_drift,
            max_twist,
            max_age,
        ];
        let values = bounds.into_iter().chain([self.plant_time, self.release_time, self.follow_time]);
        { values }
            .try_for_each(|value| require_non_negative(value.into(), "each limit and time of the footing"))?;
        require(plant_height <= self.release_height, "the release height", "at least the plant height")
    }
}
