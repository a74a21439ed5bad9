//! Keeps inertialization from taking a joint far beyond both of the motions that it joins.
//!
//! An offset overshoots in two ways: its velocity carries the joint on, or the incoming motion moves towards the
//! outgoing pose while the offset is still added to it. The limiter follows the joint through the decay, and
//! where it would leave the range that the two motions cover, it shortens the decay of the part that pushes it
//! out. So the joint keeps its velocity at the switch, and the other joints keep their timing.

use super::offsets::{Offsets, SPEED_UP_STEP, decay};
use crate::asset::Skeleton;
use crate::kernel::DecayTime;
use crate::math::{JointGroup, LANES, quat, rotation};
use glam::{Vec3, Vec3A};

/// How far a joint may turn beyond both motions, in radians about each axis.
const ROTATION_MARGIN: f32 = 0.1;
/// How far it may move beyond them, as a share of the longest rest translation.
const TRANSLATION_MARGIN: f32 = 0.04;
const MAX_SPEED_UP: f32 = 31.0;

/// A joint's translation and rotation vector, relative to the outgoing pose at the switch.
pub(crate) type Displacement = [Vec3; 2];

/// The box that the two motions have covered so far in one joint.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JointRange {
    low: Displacement,
    high: Displacement,
    /// Where the incoming motion was last seen, and how far it had moved since the sighting before.
    last: Displacement,
    step: Displacement,
    /// What is left of its offset is within the margins.
    is_settled: bool,
}

impl JointRange {
    #[inline]
    fn include(&mut self, point: Displacement) {
        self.low = [0, 1].map(|channel| self.low[channel].min(point[channel]));
        self.high = [0, 1].map(|channel| self.high[channel].max(point[channel]));
    }
}

/// A joint's displacement from one pose to another. The angle is within 1.2 degrees.
#[inline]
pub(crate) fn displacement(from: &[JointGroup], to: &[JointGroup], joint: usize) -> Displacement {
    let [from, to] = [from, to].map(|pose| pose[joint / LANES].get(joint % LANES));
    let turn = quat::mul(to.rotation, from.rotation.conjugate());
    // The tangent of a quarter of the angle, and a rational approximation of its arc tangent.
    let tangent = turn.xyz() / (1.0f32.copysign(turn.w) + turn.w);
    [to.translation - from.translation, tangent * (4.0 / (1.0 + 0.28 * tangent.length_squared()))]
}

/// Limits the offsets of one switch. It is shown the outgoing motion first, and then the incoming one.
pub(crate) struct Limiter<'a> {
    ranges: &'a mut [JointRange],
    margins: [f32; 2],
    duration: f32,
    /// The seconds up to which the incoming motion has been followed.
    followed: f32,
}

impl<'a> Limiter<'a> {
    /// `ranges` is scratch memory, with one element for each joint.
    pub(crate) fn new(skeleton: &Skeleton, ranges: &'a mut [JointRange], duration: f64) -> Self {
        let rest = (0..ranges.len()).map(|joint| skeleton.rest_groups[joint / LANES].get(joint % LANES));
        let longest = rest.map(|rest| rest.translation.length_squared()).fold(0.0, f32::max).sqrt();
        let margins =
            [if longest > 0.0 { longest * TRANSLATION_MARGIN } else { f32::INFINITY }, ROTATION_MARGIN];
        ranges.fill(JointRange::default());
        Self { ranges, margins, duration: duration as f32, followed: 0.0 }
    }

    /// Allows each joint to go where the outgoing motion would have taken it.
    pub(crate) fn allow(&mut self, outgoing: impl Fn(usize) -> Displacement) {
        self.ranges.iter_mut().enumerate().for_each(|(joint, range)| range.include(outgoing(joint)));
    }

    /// Follows the incoming motion to where it is `seconds` after the switch. The times must rise.
    pub(crate) fn follow(
        &mut self,
        offsets: &mut Offsets,
        seconds: f32,
        incoming: impl Fn(usize) -> Displacement,
    ) {
        let (times, duration) = ([std::mem::replace(&mut self.followed, seconds), seconds], self.duration);
        let unhurried = Schedule::new(times, duration, [0.0; 2]);
        for (joint, range) in self.ranges.iter_mut().enumerate().filter(|(_, range)| !range.is_settled) {
            let mut speed_ups = offsets.speed_ups(joint);
            let mut schedule =
                if speed_ups == [0.0; 2] { unhurried } else { Schedule::new(times, duration, speed_ups) };
            let parts = [0, 1].map(|channel| offsets.get(joint, channel).map(Vec3A::from));
            let can_overshoot = [0, 1].map(|channel| schedule.reach(parts[channel]) > self.margins[channel]);
            range.is_settled = can_overshoot == [false; 2];
            if range.is_settled {
                continue;
            }
            let last =
                if times[0] == 0.0 { parts.map(|[offset, _]| Vec3::from(-offset)) } else { range.last };
            range.last = incoming(joint);
            range.last[1] = rotation::unwrap(range.last[1], last[1], rotation::LONGEST_TURN);
            range.include(last);
            range.include(range.last);
            for channel in (0..2).filter(|&channel| can_overshoot[channel]) {
                // It may have gone on as it was going, and turned back just before this sighting.
                let turning_point = (last[channel] + range.step[channel] * 0.8)
                    .max(range.low[channel])
                    .min(range.high[channel]);
                range.step[channel] = range.last[channel] - last[channel];
                let path = [last[channel], turning_point, range.last[channel]].map(Vec3A::from);
                let margin = self.margins[channel];
                let bounds = [range.low[channel] - margin, range.high[channel] + margin].map(Vec3A::from);
                while let Some(part) = schedule.overshooting_part(parts[channel], path, bounds)
                    && speed_ups[part] < MAX_SPEED_UP
                {
                    let steps = ((1.0 + speed_ups[part]) * 0.2 / SPEED_UP_STEP) as u8;
                    speed_ups[part] += f32::from(steps.max(1)) * SPEED_UP_STEP;
                    schedule = Schedule::new(times, duration, speed_ups);
                    offsets.set_speed_ups(joint, speed_ups);
                }
            }
        }
    }
}

/// How a joint's offset and its velocity decay between two sightings of the incoming motion.
#[derive(Clone, Copy)]
struct Schedule {
    /// Where it is checked: the share of the way between the sightings, and the two factors there.
    moments: [(f32, [f32; 2]); 3],
    /// The largest factors from the first sighting on.
    largest: [f32; 2],
}

impl Schedule {
    fn new([start, end]: [f32; 2], duration: f32, speed_ups: [f32; 2]) -> Self {
        let rates = speed_ups.map(|speed_up| (1.0 + speed_up) / duration);
        let factors = |elapsed: f32| {
            [0, 1].map(|part| decay(DecayTime { progress: elapsed * rates[part], elapsed })[part])
        };
        let velocity_peak = (1.0 / (3.0 * rates[1])).max(start);
        let moments = [velocity_peak.min(end), 0.5 * (start + end), end];
        Self {
            moments: moments.map(|elapsed| ((elapsed - start) / (end - start), factors(elapsed))),
            largest: [factors(start)[0], factors(velocity_peak)[1]],
        }
    }

    /// The most that an offset and its velocity can still add along any axis.
    #[inline]
    fn reach(&self, [offset, velocity]: [Vec3A; 2]) -> f32 {
        (offset.abs() * self.largest[0] + velocity.abs() * self.largest[1]).max_element()
    }

    /// Whether the offset (0) or the velocity (1) does more to push a path out of its bounds, if it leaves them.
    #[inline]
    fn overshooting_part(
        &self,
        parts: [Vec3A; 2],
        [from, turning_point, to]: [Vec3A; 3],
        [low, high]: [Vec3A; 2],
    ) -> Option<usize> {
        let straight = self.moments.iter().map(|&(along, factors)| (from + (to - from) * along, factors));
        straight.chain([(turning_point, self.moments[1].1)]).find_map(|(point, factors)| {
            let pushes = [parts[0] * factors[0], parts[1] * factors[1]];
            let shown = point + pushes[0] + pushes[1];
            (shown.cmplt(low) | shown.cmpgt(high)).any().then(|| {
                let excess = Vec3::from(shown - shown.max(low).min(high));
                usize::from(excess.dot(pushes[1].into()) > excess.dot(pushes[0].into()))
            })
        })
    }
}
