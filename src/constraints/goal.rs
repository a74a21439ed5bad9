//! Goals, their targets and their frames.

use super::plan::{ChainKey, Freedom};
use super::{Framing, Name, SurfacePoint};
use crate::asset::Skeleton;
use crate::error::{Result, require, require_finite, require_fraction, require_index, require_non_negative};
use crate::ik::reach::Span;
use crate::ik::{Chain, Method, Pole, aim};
use crate::math::quat;
use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_PI_2, PI};

/// The space in which a target is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Frame {
    /// The host's world.
    #[default]
    World,
    /// Character space, which the host's transform places in the world: Y-up metres, whatever the file's
    /// units and axes.
    Character,
    /// The rig's model space, in the file's units and axes.
    Model,
    /// One of the character's joints, after the goals on other chains have been solved.
    Joint(usize),
    /// What the host has bound to a slot.
    Slot {
        /// The slot's name.
        slot: Name,
        /// A socket of the entity; [`Name::NONE`] for the entity itself.
        socket: Name,
    },
    /// A frame that the host provides again for each solve.
    Provided(Name),
    /// What the stack's [`FrameSource`](super::FrameSource) gives for this key.
    Callback(u64),
    /// A socket of the character's own [`Setup`](super::Setup), including any sliding by goals.
    Socket(Name),
    /// A point on a shape: X runs along `u`, Y along `v`, and Z out of the shape.
    Surface {
        /// The slot of the character or prop that has the shape; [`Name::NONE`] for this character.
        slot: Name,
        /// The shape, the face and the place on it.
        point: SurfacePoint,
    },
    /// A point along a limb: Y runs towards its end, and Z is what faces forwards at rest.
    Limb {
        /// As for a surface.
        slot: Name,
        /// The limb's name.
        limb: Name,
        /// The position along the limb, as a fraction of its length from 0 to 1.
        fraction: f32,
    },
}

/// What a goal moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Subject {
    /// The joints of its chain.
    #[default]
    Chain,
    /// The whole character as a rigid body; the result is a placement that is suggested to the host. The
    /// effector is on this joint or, with `None`, on the host's transform itself. The goal's chain is
    /// ignored.
    Root(Option<usize>),
    /// A socket, which slides. The effector is the prop's grip, in the socket's space. The chain is ignored.
    Socket(Name),
}

impl Frame {
    /// The entity in a slot.
    pub fn slot(slot: impl Into<Name>) -> Self {
        Self::Slot { slot: slot.into(), socket: Name::NONE }
    }

    /// A socket of the entity in a slot.
    pub fn socket(slot: impl Into<Name>, socket: impl Into<Name>) -> Self {
        Self::Slot { slot: slot.into(), socket: socket.into() }
    }
}

/// A position and an orientation in a [`Frame`]; for an additive goal, a translation and a rotation in its
/// axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// For position, distance and absolute aim goals.
    pub position: Vec3,
    /// For orientation and additive aim goals, and the axes of a region.
    pub rotation: Quat,
}

impl From<Vec3> for Target {
    fn from(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }
}

impl From<Quat> for Target {
    fn from(rotation: Quat) -> Self {
        Self { position: Vec3::ZERO, rotation }
    }
}

impl Target {
    #[inline]
    pub(super) fn checked(self) -> Result<Self> {
        require_finite(self.position.is_finite(), "the target's position")?;
        Ok(Self { rotation: quat::checked(self.rotation, "the target's rotation")?, ..self })
    }
}

/// The settings of an aim goal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sight {
    /// The axis that points, in the end joint's space.
    pub forward: Vec3,
    /// The axis, in the end joint's space, that is rolled towards the goal's pole.
    pub up: Vec3,
    /// The most that the axis may turn from its animated direction, in radians; π or more for no limit.
    pub max_angle: f32,
    /// Each joint's share of the turn, from the chain's root. All zero for equal shares.
    pub spread: [f32; Self::MOST_SHARES],
    /// An angular offset in radians, to the left of and above the target, as seen from `deviation_distance`.
    /// It defines a point beside the target, which is aimed at from any distance.
    pub deviation: Vec2,
    /// In metres after placement.
    pub deviation_distance: f32,
    /// The most that the axis may turn about the character's up axis from its animated direction, in radians; π
    /// or more for no limit.
    pub max_yaw: f32,
    /// The same, upwards and downwards.
    pub max_pitch: f32,
    /// While the target is further than this from the animated direction, the aim eases back to the animation. It
    /// resumes within nine tenths of the angle. With π or more it never gives up.
    pub give_up_angle: f32,
    /// The fastest that it turns from the animated direction, in radians a second; zero for no limit.
    pub turn_speed: f32,
}

impl Sight {
    /// The longest chain that can have uneven shares.
    pub const MOST_SHARES: usize = 8;

    /// Points `forward` straight at the target, with no limit and +Y as the up axis.
    pub const fn new(forward: Vec3) -> Self {
        let (spread, deviation) = ([0.0; Self::MOST_SHARES], Vec2::ZERO);
        Self {
            forward,
            up: Vec3::Y,
            max_angle: PI,
            spread,
            deviation,
            deviation_distance: 1.0,
            max_yaw: PI,
            max_pitch: PI,
            give_up_angle: PI,
            turn_speed: 0.0,
        }
    }

    fn check(&self, has_pole: bool, links: usize) -> Result<()> {
        let limits = [self.max_angle, self.max_yaw, self.max_pitch, self.give_up_angle, self.turn_speed];
        aim::check(self.forward, has_pole.then_some(self.up), &limits, &self.spread)?;
        require_finite(self.up.is_finite() && self.deviation.is_finite(), "an aim's axes and deviation")?;
        let is_within = self.spread.iter().skip(links).all(|&share| share == 0.0);
        require(is_within, "an aim's spread", "zero beyond the joints of its chain")?;
        require(self.deviation.abs().max_element() < FRAC_PI_2, "an aim's deviation", "under a right angle")?;
        require_non_negative(self.deviation_distance.into(), "the distance of an aim's deviation")
    }
}

/// What a goal asks of its effector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GoalKind {
    /// To be at the target, or anywhere in a box around it.
    Position {
        /// Half of the box's size along the target's axes, in the frame's units. Zero for a point.
        region: Vec3,
    },
    /// To match the target's orientation. Only the chain's end joint is used.
    Orientation {
        /// The angle by which it may differ, in radians.
        tolerance: f32,
    },
    /// To point at the target.
    Aim(Sight),
    /// To keep a distance from the target, in metres after placement.
    Distance {
        /// The minimum distance.
        min: f32,
        /// The maximum distance.
        max: f32,
    },
    /// To see the target at a point of the screen. For the root of a camera.
    Framing(Framing),
}

/// The space in which a goal's pole is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PoleSpace {
    /// As [`Frame::Character`].
    #[default]
    Character,
    /// The host's world.
    World,
    /// The rig's model space.
    Model,
    /// The frame of the goal's target.
    Target,
}

/// One constraint on one chain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Goal {
    /// What it asks.
    pub kind: GoalKind,
    /// What it moves.
    pub subject: Subject,
    /// The joints that it may move.
    pub chain: Chain,
    /// The effector, or an aim's eye, in the end joint's space.
    pub offset: Vec3,
    /// The space of the target.
    pub frame: Frame,
    /// What to reach, or with `is_additive` what to add.
    pub target: Target,
    /// Removes the frame's scale, so that the target is in metres on a body of any size.
    pub is_metric: bool,
    /// A trajectory of the stack's setup, which moves the target with the phase.
    pub trajectory: Name,
    /// Adds the target on top of the animation and of the absolute goals, as a recoil does.
    pub is_additive: bool,
    /// The goal with the larger priority wins.
    pub priority: i32,
    /// Lets the host suppress and list it.
    pub label: Name,
    /// The finest LOD at which it acts.
    pub min_lod: u32,
    /// The coarsest LOD at which it acts.
    pub max_lod: u32,
    /// From 0 to 1: the blend from the animation to the target.
    pub weight: f32,
    /// From 0 to 1: caps its weight, and also its total with the other goals of the same priority.
    pub max_weight: f32,
    /// The pole that the bend should face, or the up reference for an aim.
    pub pole: Option<Pole>,
    /// The space of the pole.
    pub pole_space: PoleSpace,
    /// Seconds from no weight to full weight.
    pub ease_in: f32,
    /// Seconds from full weight to none.
    pub ease_out: f32,
    /// From 0 to 1: the progress of an interaction.
    pub phase: f32,
}

impl Goal {
    /// An absolute goal at full weight, for every LOD, that eases in over 0.15 s and out over 0.25 s.
    pub fn new(kind: GoalKind, chain: Chain, frame: Frame, target: impl Into<Target>) -> Self {
        Self {
            kind,
            subject: Subject::Chain,
            is_metric: false,
            trajectory: Name::NONE,
            chain,
            offset: Vec3::ZERO,
            frame,
            target: target.into(),
            is_additive: false,
            priority: 0,
            label: Name::NONE,
            min_lod: 0,
            max_lod: u32::MAX,
            weight: 1.0,
            max_weight: 1.0,
            pole: None,
            pole_space: PoleSpace::Character,
            ease_in: 0.15,
            ease_out: 0.25,
            phase: 0.0,
        }
    }

    /// Brings the end of a chain to a point.
    pub fn position(chain: Chain, frame: Frame, point: Vec3) -> Self {
        Self::new(GoalKind::Position { region: Vec3::ZERO }, chain, frame, point)
    }

    /// Gives a joint an orientation.
    pub fn orientation(joint: usize, frame: Frame, rotation: Quat) -> Self {
        Self::new(GoalKind::Orientation { tolerance: 0.0 }, Chain::new(joint), frame, rotation)
    }

    /// Points an axis of a chain's end at a point.
    pub fn aim(chain: Chain, forward: Vec3, frame: Frame, point: Vec3) -> Self {
        Self::new(GoalKind::Aim(Sight::new(forward)), chain, frame, point)
    }

    /// Keeps the end of a chain between two distances from another joint.
    pub fn distance(chain: Chain, other_joint: usize, min: f32, max: f32) -> Self {
        Self::new(GoalKind::Distance { min, max }, chain, Frame::Joint(other_joint), Vec3::ZERO)
    }

    /// Moves the whole character until the host's transform, or a point `offset` from it, is at a point.
    pub fn root(kind: GoalKind, frame: Frame, target: impl Into<Target>) -> Self {
        Self { subject: Subject::Root(None), ..Self::new(kind, Chain::new(0), frame, target) }
    }

    /// Whether the target is a region, so that the goal acts only while the effector is outside it.
    #[inline]
    pub(super) fn is_region(&self) -> bool {
        match self.kind {
            GoalKind::Position { region } => region != Vec3::ZERO,
            GoalKind::Orientation { tolerance } => tolerance > 0.0,
            GoalKind::Aim(_) => false,
            GoalKind::Distance { .. } | GoalKind::Framing(_) => true,
        }
    }

    #[inline]
    pub(super) fn acts_at(&self, lod: u32) -> bool {
        (self.min_lod..=self.max_lod).contains(&lod)
    }

    /// Checks the goal. Returns it with its rotation normalised, and the chain that it is solved on.
    pub(super) fn checked(&self, skeleton: &Skeleton) -> Result<(Self, ChainKey)> {
        let key = self.chain_key(skeleton)?;
        self.check_kind(key.span.links)?;
        match self.frame {
            Frame::Joint(joint) => require_index(joint, skeleton.joint_count(), "joint")?,
            Frame::Surface { point, .. } => require_finite(point.uv.is_finite(), "a surface point")?,
            Frame::Limb { fraction, .. } => require_fraction(fraction, "the fraction of a limb")?,
            _ => {}
        }
        require_finite(self.offset.is_finite(), "the offset")?;
        check_pole(self.pole)?;
        require(!(self.is_additive && self.is_region()), "an additive goal", "without a region or distance")?;
        require(self.min_lod <= self.max_lod, "a LOD range", "from the lesser level to the greater")?;
        require_fraction(self.weight, "the weight")?;
        require_fraction(self.max_weight, "the maximum weight")?;
        require_fraction(self.phase, "the phase")?;
        require_non_negative(self.ease_in.into(), "the time to ease in")?;
        require_non_negative(self.ease_out.into(), "the time to ease out")?;
        Ok((Self { target: self.target.checked()?, ..*self }, key))
    }

    fn chain_key(&self, skeleton: &Skeleton) -> Result<ChainKey> {
        let freedom = match self.kind {
            GoalKind::Aim(_) | GoalKind::Framing(_) => Freedom::Aim,
            GoalKind::Orientation { .. } => Freedom::Orientation,
            GoalKind::Position { .. } | GoalKind::Distance { .. } => Freedom::Position,
        };
        let span = match (self.subject, freedom) {
            (Subject::Chain, _) if self.chain.method == Method::FullBody => {
                Span { method: Method::FullBody, ..Chain { root: None, ..self.chain }.aim_span(skeleton)? }
            }
            (Subject::Chain, Freedom::Aim) => self.chain.aim_span(skeleton)?,
            (Subject::Chain, Freedom::Orientation) => {
                Chain { root: None, ..self.chain }.aim_span(skeleton)?
            }
            (Subject::Chain, Freedom::Position) => self.chain.span(skeleton)?,
            (Subject::Root(Some(joint)), _) => Chain::new(joint).aim_span(skeleton)?,
            // A socket's joint is known only once the stack has looked it up.
            (Subject::Root(None) | Subject::Socket(_), _) => Span::of_joint(0),
        };
        let can_slide = freedom == Freedom::Position || !matches!(self.subject, Subject::Socket(_));
        require(can_slide, "a goal on a socket", "a position or a distance")?;
        Ok(ChainKey { span, freedom, subject: self.subject })
    }

    fn check_kind(&self, links: usize) -> Result<()> {
        match self.kind {
            GoalKind::Position { region } => region
                .to_array()
                .into_iter()
                .try_for_each(|half| require_non_negative(half.into(), "a region")),
            GoalKind::Orientation { tolerance } => require_non_negative(tolerance.into(), "a tolerance"),
            GoalKind::Aim(sight) => sight.check(self.pole.is_some(), links),
            GoalKind::Framing(framing) => {
                require(matches!(self.subject, Subject::Root(_)), "a framing goal", "on the root")?;
                framing.check()
            }
            GoalKind::Distance { min, max } => {
                require_non_negative(min.into(), "the minimum distance")?;
                require_finite(max.is_finite(), "the maximum distance")?;
                require(min <= max, "the maximum distance", "at least the minimum distance")
            }
        }
    }
}

fn check_pole(pole: Option<Pole>) -> Result<()> {
    require_finite(pole.is_none_or(|pole| pole.vector().is_finite()), "the pole")
}
