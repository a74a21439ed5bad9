//! Drops the pelvis so that every leg reaches, and leans a long body to the ground.

use super::foot::Spring;
use super::leg_setup::LegSetup;
use crate::constraints::Target;
use crate::math::{quat, rotation};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// It drops before a leg is straighter than this share of its length, or than animated.
const STRAIGHTEST: f32 = 0.99;

/// One leg now, in character space.
pub(super) struct LegPose {
    pub(super) hip: Vec3,
    /// The ankle, as animated and as it should be.
    pub(super) animated: Vec3,
    pub(super) target: Vec3,
    pub(super) length: f32,
}

/// A number that follows another smoothly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct SmoothedValue {
    wanted: f32,
    lag: Spring,
}

impl SmoothedValue {
    fn follow(&mut self, wanted: f32, seconds: f32, time: f32) -> f32 {
        self.lag.value.x += std::mem::replace(&mut self.wanted, wanted) - wanted;
        self.lag.relax(seconds, time);
        wanted + self.lag.value.x
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pelvis {
    sag: SmoothedValue,
    lean: SmoothedValue,
    pub(super) drop: f32,
}

impl Pelvis {
    pub(super) fn is_valid(&self) -> bool {
        [self.sag, self.lean].iter().all(|smoothed| (smoothed.wanted + smoothed.lag.value.x).is_finite())
    }

    /// Its shift and its turn.
    pub(super) fn advance(
        &mut self,
        place: Vec3,
        legs: &[LegPose],
        leg_setup: &LegSetup,
        seconds: f32,
    ) -> Target {
        let (footing, mut rotation) = (&leg_setup.footing, Quat::IDENTITY);
        if let Some(length) = &leg_setup.length {
            let slope = legs
                .iter()
                .zip(&length.factors)
                .map(|(leg, factor)| (leg.target.y - leg.animated.y) * factor);
            let angle = libm::atanf(slope.sum()).min(footing.max_lean).max(-footing.max_lean);
            rotation =
                rotation::from_vector(length.axis * self.lean.follow(angle, seconds, footing.follow_time));
        }
        // Leaning downhill about its hind end, a long body has to rise.
        let least = if leg_setup.length.is_some() { -footing.max_drop } else { 0.0 };
        let (mut sag, mut needed) = (least, least);
        for &LegPose { hip, animated, target, length } in legs {
            let leaned = place + quat::rotate(rotation, hip - place);
            let (leg, longest) = (leaned - target, hip.distance(animated).max(STRAIGHTEST * length));
            needed =
                needed.max(leg.y - (longest * longest - leg.with_y(0.0).length_squared()).max(0.0).sqrt());
            sag = sag.max(leg.y - (hip.y - animated.y));
        }
        let sag = self.sag.follow(sag.min(footing.max_drop), seconds, footing.follow_time);
        self.drop = sag.max(needed).min(footing.max_drop);
        Target { position: Vec3::NEG_Y * self.drop, rotation }
    }
}
