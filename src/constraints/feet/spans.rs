//! Finds when in a clip each foot is on the ground.

use super::contact::{FootMotion, gait, slip};
use super::footprint::Footprint;
use super::leg_setup::{LegSetup, RestLeg};
use super::planar::Planar;
use crate::asset::{Clip, Rig, RootTrack};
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
    pub(crate) fn holds(&self, time: f64) -> bool {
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
        let paths = FootPaths::sample(rig, clip, setup, None)?;
        let samples = paths.samples(0.0);
        Ok(Arc::new(paths.track(&samples, ground_velocity(&samples, &setup.leg_setup, paths.rate()))))
    }

    /// The contacts of a clip whose root motion carries it over the ground, and the height at which its feet mostly
    /// stand. Heights count from there, because a capture's floor is seldom exactly that of the rig.
    #[cfg(feature = "cook")]
    pub(crate) fn detect_with_floor(rig: &Arc<Rig>, clip: &Arc<Clip>, setup: &Setup) -> Result<(Self, f32)> {
        let paths = FootPaths::sample(rig, clip, setup, clip.notes().root_motion.as_ref())?;
        let longest_step = setup.leg_setup.footing.plant_speed / paths.rate();
        let steps = paths.paths.iter().flat_map(|path| path.array_windows());
        let still = steps.filter(|[from, to]| from[0].distance(to[0]) < longest_step);
        let mut heights: Vec<f32> = still.map(|[from, _]| from[0].y).collect();
        sort::by(&mut heights, f32::total_cmp);
        let floor = heights.get(heights.len() / 2).copied().unwrap_or(0.0);
        Ok((paths.track(&paths.samples(floor), Vec3::ZERO), floor))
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

/// Each leg's footprint and hip, at evenly spaced times of a clip.
struct FootPaths<'a> {
    setup: &'a LegSetup,
    duration: f64,
    steps: f64,
    paths: Vec<Vec<[Vec3; 2]>>,
}

impl<'a> FootPaths<'a> {
    /// They are in character space, or with `root` where that carries them.
    fn sample(rig: &Arc<Rig>, clip: &Arc<Clip>, setup: &'a Setup, root: Option<&RootTrack>) -> Result<Self> {
        setup.require_fit(rig.skeleton())?;
        let (legs, footing) = (&setup.leg_setup.rest_legs, &setup.leg_setup.footing);
        require(!legs.is_empty(), "the setup", "one with legs")?;
        let steps = (clip.duration() * SAMPLES_A_SECOND).ceil().clamp(1.0, MAX_SAMPLES);
        let mut playhead =
            Playhead::new(rig, clip, PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() })?;
        let (mut pose, mut paths) = (Pose::new(rig, PoseOptions::default())?, vec![Vec::new(); legs.len()]);
        for time in (0..=steps as usize).map(|sample| clip.duration() * sample as f64 / steps) {
            playhead.seek(time)?;
            pose.sample(&playhead)?;
            let root = root.map(|track| track.at(time));
            let carried = |point: Vec3| {
                root.map_or(point, |it| (it.translation + it.rotation * point.as_dvec3()).as_vec3())
            };
            for (leg, path) in legs.iter().zip(&mut paths) {
                let foot = Footprint::of(leg, &leg.animated_ankle(&pose));
                let hip = Vec3::from(pose.in_character(Some(leg.hip)).translation);
                path.push([foot.place.at_height(foot.height - footing.floor).into(), hip].map(carried));
            }
        }
        Ok(Self { setup: &setup.leg_setup, duration: clip.duration(), steps, paths })
    }

    /// Samples a second.
    fn rate(&self) -> f32 {
        if self.duration > 0.0 { (self.steps / self.duration) as f32 } else { 0.0 }
    }

    fn samples(&self, floor: f32) -> Vec<Vec<Sample>> {
        let legs = self.setup.rest_legs.iter().zip(&self.paths);
        legs.map(|(leg, path)| Sample::along(path, floor, leg, self.rate())).collect()
    }

    fn track(&self, samples: &[Vec<Sample>], ground: Vec3) -> ContactTrack {
        let time = |sample: usize| self.duration * sample as f64 / self.steps;
        let runs = all_runs(samples, ground, self.setup, self.rate());
        let spans = runs.map(|(leg, [start, end])| ContactSpan { leg, start: time(start), end: time(end) });
        ContactTrack {
            legs: samples.len(),
            duration: self.duration,
            velocity: -ground,
            spans: spans.collect(),
        }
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
    fn along(path: &[[Vec3; 2]], floor: f32, leg: &RestLeg, rate: f32) -> Vec<Self> {
        let lowest = path.iter().map(|[foot, _]| foot.y).fold(f32::INFINITY, f32::min);
        let floor = if lowest - floor <= HIGHEST_FLOOR * leg.length { lowest.max(floor) } else { floor };
        let sample = |[from, to]: &[[Vec3; 2]; 2]| {
            let [velocity, hip_velocity] = [0, 1].map(|joint| (to[joint] - from[joint]).with_y(0.0) * rate);
            Self { lift: (from[0].y.max(to[0].y) - floor).max(0.0), velocity, hip_velocity }
        };
        path.array_windows().map(sample).collect()
    }
}

/// The ground's velocity in character space. In a clip that plays in place, it moves as the feet on it mostly do.
fn ground_velocity(samples: &[Vec<Sample>], setup: &LegSetup, rate: f32) -> Vec3 {
    let (footing, all, count) = (&setup.footing, samples.iter().flatten(), samples[0].len());
    let hip_velocity =
        all.clone().map(|sample| sample.hip_velocity).sum::<Vec3>() / all.clone().count() as f32;
    if hip_velocity.length() > footing.plant_speed {
        return Vec3::ZERO;
    }
    // The first estimate weighs a low sample by how far the foot moves, because a run's stance is brief but long.
    let low = all.filter(|sample| sample.lift <= footing.plant_height);
    let estimate = median_velocity(low.map(|sample| {
        let speed = sample.velocity.distance(sample.hip_velocity) + footing.plant_speed;
        (sample.velocity, (speed + 1e-6) * (1.01 * footing.plant_height - sample.lift + 1e-6))
    }));
    let runs: Vec<_> = all_runs(samples, estimate, setup, rate).collect();
    median_velocity(
        runs.iter()
            .flat_map(|&(leg, run)| indices(run, count).map(move |at| (samples[leg][at].velocity, 1.0))),
    )
}

/// Each contact, with its leg.
fn all_runs(
    samples: &[Vec<Sample>],
    ground: Vec3,
    setup: &LegSetup,
    rate: f32,
) -> impl Iterator<Item = (usize, [usize; 2])> {
    (0..samples.len()).flat_map(move |leg| {
        let runs = down_runs(&samples[leg], ground, (&setup.rest_legs[leg], &setup.footing), rate);
        runs.into_iter().map(move |run| (leg, run))
    })
}

/// The weighted median on each horizontal axis, or zero if there are no velocities.
fn median_velocity(weighted: impl Iterator<Item = (Vec3, f32)> + Clone) -> Vec3 {
    let median = |axis: usize| {
        let mut speeds: Vec<_> =
            weighted.clone().map(|(velocity, weight)| (velocity[axis], weight)).collect();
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
        let [velocity, ground_velocity] =
            [sample.velocity - ground, ground - sample.hip_velocity].map(|vector| Planar::of(vector.into()));
        let body_speed = ground_velocity.length();
        let (slip, gait) = (slip(velocity, ground_velocity, footing), gait(body_speed, leg.length));
        let motion = FootMotion { lift: sample.lift, slip, body_speed, gait };
        is_down = motion.lift <= motion.height_limit(footing, is_down) && motion.is_slow(footing, is_down);
        is_down
    };
    // The first time round only tells how the loop arrives at its start.
    let mut states: Vec<bool> = samples.iter().chain(samples).map(&mut follow).skip(samples.len()).collect();
    let indices = |run| indices(run, samples.len());
    let seconds = |run| indices(run).count() as f32 / rate;

    // A foot that scuffs, bounces or slides without gaining on the body has not taken a step.
    for gap in runs_of(&states, false).into_iter().filter(|gap| *gap != [0, samples.len()]) {
        let travel = indices(gap).map(|at| samples[at].velocity - ground).sum::<Vec3>().length() / rate;
        let stays_low = indices(gap).all(|at| samples[at].lift <= 2.0 * footing.release_height);
        let body_travel =
            indices(gap).map(|at| samples[at].hip_velocity - ground).sum::<Vec3>().length() / rate;
        let is_brief = seconds(gap) < SHORTEST_SWING && travel < SHORTEST_STEP * leg.length;
        if stays_low && (is_brief || travel < 0.7 * body_travel) {
            indices(gap).for_each(|at| states[at] = true);
        }
    }
    // Nor has one landed that only brushes the floor, if it stands for much longer at other times.
    let mut runs = runs_of(&states, true);
    let longest = runs.iter().map(|&run| seconds(run)).fold(0.0, f32::max);
    runs.retain(|&run| seconds(run) >= SHORTEST_STANCE.min(0.4 * longest));
    runs
}

/// The samples of a run, in a list of `count` that loops.
fn indices([start, end]: [usize; 2], count: usize) -> impl Iterator<Item = usize> + Clone {
    (start..if end > start { end } else { end + count }).map(move |at| at % count)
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
