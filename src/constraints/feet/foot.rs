//! One foot: the ground under it, its contact, and where it should be.
//!
//! The foot's print is its anchor while it has contact, and otherwise the animated print laid on the ground.
//! Any change of contact or ground goes into an offset from that, which dies away, so nothing jumps.

use super::leg_setup::{FootPose, Footprint};
use crate::constraints::Footing;
use crate::constraints::fade::Glide;
use crate::constraints::resolved_target::World;
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A fed contact weight plants a foot above the first, and lets it go below the second.
const FED_CONTACT: [f32; 2] = [0.6, 0.4];
/// The metres by which the ground under a planted foot may differ from its anchor.
const LEVEL: f32 = 0.02;

/// Where a foot is in its step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Contact {
    /// It follows the animation, over the ground.
    #[default]
    Free,
    /// It is on its way to its anchor.
    Planting,
    /// It stands still on its platform, and rolls over its heel or ball as animated.
    Planted,
    /// It is on its way back to the animation.
    Releasing,
}

/// A plane on a platform.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ground {
    pub(super) platform: u64,
    /// The platform in the world.
    pub(super) transform: Affine3A,
    /// In the platform's space, as is the normal.
    pub(super) point: Vec3,
    pub(super) normal: Vec3,
}

/// A ground in character space.
struct Plane {
    from_platform: Affine3A,
    to_platform: Affine3A,
    point: Vec3,
    normal: Vec3,
}

impl Plane {
    fn of(ground: &Ground, world: &World) -> Self {
        let from_platform = affine::mul(&world.inverse, &ground.transform);
        let to_platform = affine::invert(&from_platform).unwrap_or_default();
        let normal = transposed(&to_platform, ground.normal).normalize_or(Vec3::Y);
        // A wall has no height to stand at.
        let normal = normal.with_y(normal.y.max(0.1)).normalize();
        Self {
            from_platform,
            to_platform,
            point: affine::point(&from_platform, ground.point.into()).into(),
            normal,
        }
    }

    fn under(&self, place: Vec3) -> Vec3 {
        place.with_y(place.y - (place - self.point).dot(self.normal) / self.normal.y)
    }

    /// An animated print laid on the plane, with this much of its height.
    fn lay(&self, footprint: Footprint, lift: f32, footing: &Footing) -> Footprint {
        let mut tilt = rotation::arc(Vec3::Y, self.normal, Vec3::X);
        if self.normal.y < libm::cosf(footing.max_tilt.min(std::f32::consts::PI)) {
            tilt = rotation::from_vector(rotation::to_vector(tilt).clamp_length_max(footing.max_tilt));
        }
        Footprint {
            position: self.under(footprint.position) + Vec3::Y * lift,
            rotation: quat::mul(tilt, footprint.rotation),
        }
    }
}

/// What takes a normal the other way than `matrix` takes points.
pub(super) fn transposed(matrix: &Affine3A, normal: Vec3) -> Vec3 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| normal.dot(axis.into())).into()
}

impl Footprint {
    fn transformed(self, matrix: &Affine3A) -> Self {
        Self {
            position: affine::point(matrix, self.position.into()).into(),
            rotation: quat::mul(rotation::of_matrix(matrix), self.rotation),
        }
    }
}

/// A value that returns to zero without overshooting from rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Spring {
    pub(super) value: Vec3,
    velocity: Vec3,
}

impl Spring {
    /// After `time`, 2% of a step is left.
    pub(super) fn relax(&mut self, seconds: f32, time: f32) {
        let (rate, steps) = (6.0 / time, 6.0 * seconds / time);
        if steps < 20.0 && self.value.abs().max(self.velocity.abs()).max_element() > 1e-7 {
            let (push, left) = ((self.velocity + self.value * rate) * seconds, libm::expf(-steps));
            *self =
                Self { value: (self.value + push) * left, velocity: (self.velocity - push * rate) * left };
        } else {
            *self = Self::default();
        }
    }

    fn scale(&mut self, factor: f32) {
        (self.value, self.velocity) = (self.value * factor, self.velocity * factor);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Foot {
    /// The host's latest hit, and its age.
    pub(super) hit: Option<(Ground, f32)>,
    /// What it stands on, or last followed.
    pub(super) support: Option<Ground>,
    pub(super) contact: Contact,
    /// Runs while it plants or lets go.
    transition: Glide,
    /// In the support's space, as is `last_place`.
    anchor: Footprint,
    /// The animated print in the last solve.
    last_place: Vec3,
    shift: Spring,
    turn: Spring,
    /// The contact weight that has been fed for this call, and for the next.
    pub(super) fed: [Option<f32>; 2],
}

impl Foot {
    pub(super) fn has_contact(&self) -> bool {
        matches!(self.contact, Contact::Planting | Contact::Planted)
    }

    /// In the world, while it has contact.
    pub(super) fn anchor(&self) -> Option<Footprint> {
        Some(self.anchor.transformed(&self.support.filter(|_| self.has_contact())?.transform))
    }

    pub(super) fn is_valid(&self) -> bool {
        let mut grounds = self.support.iter().chain(self.hit.iter().map(|(ground, _)| ground));
        let vectors = [
            self.anchor.position,
            self.last_place,
            self.shift.value,
            self.shift.velocity,
            self.turn.value,
            self.turn.velocity,
        ];
        grounds.all(|ground| ground.transform.is_finite() && (ground.point + ground.normal).is_finite())
            && vectors.iter().all(|vector| vector.is_finite())
            && self.anchor.rotation.is_finite()
    }

    /// The print before the offset.
    fn base(&self, plane: &Plane, animated: Footprint, footing: &Footing) -> Footprint {
        if self.has_contact() {
            self.anchor.transformed(&plane.from_platform)
        } else {
            plane.lay(animated, animated.position.y - footing.floor, footing)
        }
    }

    /// The ankle's place and rotation in character space. `weight` is that of its goals.
    pub(super) fn advance(
        &mut self,
        step: &FootPose,
        world: &World,
        footing: &Footing,
        weight: f32,
        seconds: f32,
    ) -> (Vec3, Quat) {
        let (animated, hit) = (step.footprint, self.hit.map(|(ground, _)| ground));
        // With no say in the pose, it has nothing to be continuous with.
        let Some(support) = self.support.filter(|_| weight > 0.0).or(hit) else {
            *self = Self { fed: self.fed, ..Self::default() };
            return step.on(animated);
        };
        let mut plane = Plane::of(&support, world);
        let last_place = affine::point(&plane.from_platform, self.last_place.into());
        let moved = if self.support == Some(support) {
            (animated.position - Vec3::from(last_place)).with_y(0.0).length()
        } else {
            f32::INFINITY
        };
        if weight == 0.0 {
            *self = Self { hit: self.hit, fed: self.fed, ..Self::default() };
        }
        let before = self.base(&plane, animated, footing);
        let below = hit.map(|hit| Plane::of(&hit, world));
        let had_contact = self.has_contact();
        let wants_contact = self.wants_contact(animated, moved, footing, seconds);
        self.support = Some(support);
        if had_contact
            && !(wants_contact && below.as_ref().is_some_and(|below| holds(before, animated, below, footing)))
        {
            (self.contact, self.transition) = (Contact::Releasing, Glide::START);
        }
        if let Some(below) = below.filter(|_| !self.has_contact()) {
            (self.support, plane) = (hit, below);
            if self.contact == Contact::Free && wants_contact {
                self.anchor = plane.lay(animated, 0.0, footing).transformed(&plane.to_platform);
                (self.contact, self.transition) = (Contact::Planting, Glide::START);
            }
        }
        self.last_place = affine::point(&plane.to_platform, animated.position.into()).into();

        let base =
            if had_contact && self.has_contact() { before } else { self.base(&plane, animated, footing) };
        if base != before {
            self.shift.value += before.position - base.position;
            self.turn.value = rotation::difference(
                base.rotation,
                quat::mul(rotation::from_vector(self.turn.value), before.rotation),
            );
        }
        self.settle(footing, weight, seconds);
        let rotation = quat::mul(rotation::from_vector(self.turn.value), base.rotation);
        step.on(Footprint { position: base.position + self.shift.value, rotation })
    }

    fn wants_contact(&self, animated: Footprint, moved: f32, footing: &Footing, seconds: f32) -> bool {
        let holds_on = self.has_contact();
        if let Some(weight) = self.fed[0] {
            return weight > FED_CONTACT[usize::from(holds_on)];
        }
        // With no time passed there is no speed to tell, and the foot stays as it is.
        let speed = if seconds > 0.0 {
            moved / seconds
        } else if holds_on {
            0.0
        } else {
            f32::INFINITY
        };
        footing.keeps_down(holds_on, animated.position.y - footing.floor, speed)
    }

    /// Lets the offset die away.
    fn settle(&mut self, footing: &Footing, weight: f32, seconds: f32) {
        let time =
            if self.contact == Contact::Releasing { footing.release_time } else { footing.follow_time };
        let share = self
            .transition
            .advance(seconds, if self.has_contact() { footing.plant_time } else { footing.release_time });
        for spring in [&mut self.shift, &mut self.turn] {
            spring.relax(seconds, time);
            if matches!(self.contact, Contact::Planting | Contact::Planted) {
                spring.scale(1.0 - share);
            }
        }
        if share == 1.0 {
            self.contact = match self.contact {
                Contact::Planting | Contact::Planted if weight < 1.0 => Contact::Planting,
                Contact::Planting | Contact::Planted => Contact::Planted,
                Contact::Free | Contact::Releasing => Contact::Free,
            };
        }
    }
}

/// Whether an anchor is still on the ground, and near enough to the animation.
fn holds(anchor: Footprint, animated: Footprint, ground: &Plane, footing: &Footing) -> bool {
    (anchor.position - animated.position).with_y(0.0).length() <= footing.max_drift
        && rotation::difference(animated.rotation, anchor.rotation).y.abs() <= footing.max_twist
        && (ground.under(anchor.position).y - anchor.position.y).abs() <= LEVEL
}
