//! Finds when in a clip each foot is on the ground.

use super::contact::{FootMotion, gait};
use super::footprint::Footprint;
use super::leg_setup::RestLeg;
use crate::asset::{Clip, Rig};
use crate::constraints::{Constraints, Footing, Setup};
use crate::error::{Result, require, require_finite, require_fraction};
use crate::pose::{PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use crate::sort;
use glam::Vec3;
use std::sync::Arc;

const SAMPLES_A_SECOND: f64 = 120.0;
const MAX_SAMPLES: f64 = 200_000.0;
/// A foot whose lowest point in a clip is higher than this many leg lengths never touches the ground.
const HIGHEST_FLOOR: f32 = 0.12;
/// The least seconds and leg lengths of a step, and the seconds for which a foot that is down has surely landed.
const SHORTEST_SWING: f32 = 0.15;
const SHORTEST_STEP: f32 = 0.3;
const SHORTEST_STANCE: f32 = 0.06;

/// A time span in which a foot is on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactSpan {
    /// The leg's index in the setup.
    pub leg: usize,
    /// Seconds from the clip's start.
    pub start: f64,
    /// Seconds from the clip's start. If it is before `start`, the span wraps around the end of the loop.
    pub end: f64,
}

impl ContactSpan {
    fn holds(&self, time: f64) -> bool {
        if self.start <= self.end {
            (self.start..=self.end).contains(&time)
        } else {
            time >= self.start || time <= self.end
        }
    }
}

/// The contacts of one clip. Immutable.
#[derive(Debug)]
pub struct ContactTrack {
    legs: usize,
    duration: f64,
    velocity: Vec3,
    spans: Vec<ContactSpan>,
}

impl ContactTrack {
    /// A foot is down while it is low and moves with the ground. The setup's heights count from the lowest that the
    /// foot comes in this clip, and they and its speed grow with the speed of the gait.
    pub fn detect(rig: &Arc<Rig>, clip: &Arc<Clip>, setup: &Setup) -> Result<Arc<Self>> {
        setup.require_fit(rig.skeleton())?;
        let (legs, footing) = (&setup.leg_setup.rest_legs, &setup.leg_setup.footing);
        require(!legs.is_empty(), "the setup", "one with legs")?;
        let steps = (clip.duration() * SAMPLES_A_SECOND).ceil().clamp(1.0, MAX_SAMPLES);
        let time = |sample: usize| clip.duration() * sample as f64 / steps;
        let mut playhead =
            Playhead::new(rig, clip, PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() })?;
        let (mut pose, mut paths) = (Pose::new(rig, PoseOptions::default())?, vec![Vec::new(); legs.len()]);
        for sample in 0..=steps as usize {
            playhead.seek(time(sample))?;
            pose.sample(&playhead)?;
            for (leg, path) in legs.iter().zip(&mut paths) {
                let foot = Footprint::of(leg, &leg.animated_ankle(&pose));
                let hip = Vec3::from(pose.in_character(Some(leg.hip)).translation);
                path.push([foot.place.at_height(foot.height - footing.floor).into(), hip]);
            }
        }
        let rate = if clip.duration() > 0.0 { (steps / clip.duration()) as f32 } else { 0.0 };
        let samples: Vec<_> =
            legs.iter().zip(&paths).map(|(leg, path)| Sample::along(path, leg, rate)).collect();
        let (ground, mut spans) = (ground_velocity(&samples, footing), Vec::new());
        for (leg, samples) in samples.iter().enumerate() {
            let runs = down_runs(samples, ground, (&legs[leg], footing), rate);
            spans.extend(runs.into_iter().map(|[start, end]| ContactSpan {
                leg,
                start: time(start),
                end: time(end),
            }));
        }
        Ok(Arc::new(Self { legs: legs.len(), duration: clip.duration(), velocity: -ground, spans }))
    }

    /// The contacts, sorted by leg and then by time.
    pub fn spans(&self) -> &[ContactSpan] {
        &self.spans
    }

    /// The character-space velocity at which the clip's planted feet do not slide. It is zero if the clip
    /// itself travels.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }
}

/// A foot between two sample times. Velocities are horizontal.
struct Sample {
    /// Above the floor, or above its lowest in the clip.
    lift: f32,
    velocity: Vec3,
    hip_velocity: Vec3,
}

impl Sample {
    /// `path` has the footprint and the hip at each time.
    fn along(path: &[[Vec3; 2]], leg: &RestLeg, rate: f32) -> Vec<Self> {
        let lowest = path.iter().map(|[foot, _]| foot.y).fold(f32::INFINITY, f32::min);
        let floor = if lowest <= HIGHEST_FLOOR * leg.length { lowest.max(0.0) } else { 0.0 };
        let sample = |[from, to]: &[[Vec3; 2]; 2]| {
            let [velocity, hip_velocity] = [0, 1].map(|joint| (to[joint] - from[joint]).with_y(0.0) * rate);
            Self { lift: (from[0].y.max(to[0].y) - floor).max(0.0), velocity, hip_velocity }
        };
        path.array_windows().map(sample).collect()
    }
}

/// In a clip that plays in place, the ground moves as the low feet mostly do. This is a weighted median, in which a
/// sample counts by how low the foot is and how far it moves under the hip: a run's stance is brief, but long.
fn ground_velocity(samples: &[Vec<Sample>], footing: &Footing) -> Vec3 {
    let low = samples.iter().flatten().filter(|sample| sample.lift <= footing.plant_height);
    let weight = |sample: &Sample| {
        (1.01 * footing.plant_height - sample.lift + 1e-6)
            * (sample.velocity.distance(sample.hip_velocity) + footing.plant_speed + 1e-6)
    };
    let median = |axis: usize| {
        let mut speeds: Vec<_> = low.clone().map(|sample| (sample.velocity[axis], weight(sample))).collect();
        sort::by(&mut speeds, |a, b| a.0.total_cmp(&b.0));
        let mut left = 0.5 * speeds.iter().map(|speed| f64::from(speed.1)).sum::<f64>();
        let is_middle = |speed: &(f32, f32)| {
            left -= f64::from(speed.1);
            left < 0.0
        };
        speeds.into_iter().find(is_middle).map_or(0.0, |speed| speed.0)
    };
    Vec3::new(median(0), 0.0, median(2))
}

/// The first and last sample of each contact. One that ends the clip is joined to one that starts it.
fn down_runs(
    samples: &[Sample],
    ground: Vec3,
    (leg, footing): (&RestLeg, &Footing),
    rate: f32,
) -> Vec<[usize; 2]> {
    let mut is_down = false;
    let mut follow = |sample: &Sample| {
        let body_speed = sample.hip_velocity.distance(ground);
        let (slip, gait) = (sample.velocity.distance(ground), gait(body_speed, leg.length));
        let motion = FootMotion { lift: sample.lift, slip, body_speed, gait };
        is_down = motion.lift <= motion.height_limit(footing, is_down) && motion.is_slow(footing, is_down);
        is_down
    };
    // The first time round only tells how the loop arrives at its start.
    let mut states: Vec<bool> = samples.iter().chain(samples).map(&mut follow).skip(samples.len()).collect();
    let indices = |[start, end]: [usize; 2]| {
        (start..if end > start { end } else { end + samples.len() }).map(|at| at % samples.len())
    };
    let seconds = |run| indices(run).count() as f32 / rate;

    // A foot that scuffs or bounces without going anywhere has not taken a step.
    for gap in runs_of(&states, false).into_iter().filter(|gap| *gap != [0, samples.len()]) {
        let travel = indices(gap).map(|at| samples[at].velocity - ground).sum::<Vec3>().length() / rate;
        let stays_low = indices(gap).all(|at| samples[at].lift <= 2.0 * footing.release_height);
        if seconds(gap) < SHORTEST_SWING && stays_low && travel < SHORTEST_STEP * leg.length {
            indices(gap).for_each(|at| states[at] = true);
        }
    }
    // Nor has one landed that only brushes the floor, if it stands for much longer at other times.
    let mut runs = runs_of(&states, true);
    let longest = runs.iter().map(|&run| seconds(run)).fold(0.0, f32::max);
    runs.retain(|&run| seconds(run) >= SHORTEST_STANCE.min(0.4 * longest));
    runs
}

/// The start and end of each run of a state, in a list that loops.
fn runs_of(states: &[bool], state: bool) -> Vec<[usize; 2]> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in states.chunk_by(|a, b| a == b) {
        runs.extend((run[0] == state).then_some([start, start + run.len()]));
        start += run.len();
    }
    if let [[0, end], .., last] = &mut runs[..]
        && last[1] == states.len()
    {
        last[1] = *end;
        runs.remove(0);
    }
    runs
}

impl Constraints {
    /// Feeds every foot its contact at a playhead's time, for the next call. `weight` is the clip's in the blend.
    pub fn feed_contacts(&mut self, track: &ContactTrack, playhead: &Playhead, weight: f32) -> Result<()> {
        let is_its_clip = playhead.clip().duration() == track.duration;
        require(is_its_clip, "a contact track", "fed by a playhead of the clip that it was made for")?;
        self.feed_contacts_at(track, playhead.time(), weight)
    }

    /// As [`Constraints::feed_contacts`], at a time in seconds.
    pub fn feed_contacts_at(&mut self, track: &ContactTrack, time: f64, weight: f32) -> Result<()> {
        require(
            track.legs == self.leg_count(),
            "a contact track",
            "made for a setup with the same number of legs",
        )?;
        require_finite(time.is_finite(), "the time")?;
        require_fraction(weight, "the clip's weight")?;
        let time = time.clamp(0.0, track.duration);
        (0..track.legs).try_for_each(|leg| {
            let is_down = track.spans.iter().any(|span| span.leg == leg && span.holds(time));
            self.feed_contact(leg, if is_down { weight } else { 0.0 })
        })
    }
}
