//! Finds when in a clip each foot is on the ground.

use crate::asset::{Clip, Rig};
use crate::constraints::{Constraints, Footing, Setup};
use crate::error::{Result, require, require_finite, require_fraction};
use crate::pose::{PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use crate::sort;
use glam::Vec3;
use std::sync::Arc;

const SAMPLES_A_SECOND: f64 = 120.0;
const MAX_SAMPLES: f64 = 200_000.0;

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
    /// Detects contacts. A foot is down while it is low and moves with the ground, judged by the setup's
    /// height and speed thresholds.
    pub fn detect(rig: &Arc<Rig>, clip: &Arc<Clip>, setup: &Setup) -> Result<Arc<Self>> {
        setup.require_fit(rig.skeleton())?;
        let (rest_legs, footing) = (&setup.leg_setup.rest_legs, &setup.leg_setup.footing);
        require(!rest_legs.is_empty(), "the setup", "one with legs")?;
        let steps = (clip.duration() * SAMPLES_A_SECOND).ceil().clamp(1.0, MAX_SAMPLES);
        let time = |sample: usize| clip.duration() * sample as f64 / steps;
        let mut playhead =
            Playhead::new(rig, clip, PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() })?;
        let (mut pose, mut footprints) =
            (Pose::new(rig, PoseOptions::default())?, vec![Vec::new(); rest_legs.len()]);
        for sample in 0..=steps as usize {
            playhead.seek(time(sample))?;
            pose.sample(&playhead)?;
            for (rest_leg, footprints) in rest_legs.iter().zip(&mut footprints) {
                footprints
                    .push(rest_leg.step(&pose.in_character(Some(rest_leg.chain.end))).footprint.position);
            }
        }
        let rate = if clip.duration() > 0.0 { (steps / clip.duration()) as f32 } else { 0.0 };
        let motion =
            |&[from, to]: &[Vec3; 2]| (from.y.max(to.y) - footing.floor, (to - from).with_y(0.0) * rate);
        let motions: Vec<Vec<_>> =
            footprints.iter().map(|footprints| footprints.array_windows().map(motion).collect()).collect();

        // In a clip that plays in place, the ground's velocity is the median velocity of the low feet.
        let low = motions.iter().flatten().filter(|(height, _)| *height <= footing.plant_height);
        let median = |axis: usize| {
            let mut speeds: Vec<f32> = low.clone().map(|(_, velocity)| velocity[axis]).collect();
            sort::by(&mut speeds, f32::total_cmp);
            speeds.get(speeds.len() / 2).copied().unwrap_or(0.0)
        };
        let (ground, mut spans) = (Vec3::new(median(0), 0.0, median(2)), Vec::new());
        for (leg, motions) in motions.iter().enumerate() {
            let runs = down_runs(motions, ground, footing);
            spans.extend(runs.into_iter().map(|[start, end]| ContactSpan {
                leg,
                start: time(start),
                end: time(end),
            }));
        }
        Ok(Arc::new(Self { legs: rest_legs.len(), duration: clip.duration(), velocity: -ground, spans }))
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

/// The first and last sample of each contact. One that ends the clip is joined to one that starts it.
fn down_runs(motions: &[(f32, Vec3)], ground: Vec3, footing: &Footing) -> Vec<[usize; 2]> {
    let mut is_down = false;
    let mut follow = |&(height, velocity): &(f32, Vec3)| {
        is_down = footing.keeps_down(is_down, height, velocity.distance(ground));
        is_down
    };
    // The first pass only finds the contact state at the start of the loop.
    let states: Vec<bool> = motions.iter().chain(motions).map(&mut follow).skip(motions.len()).collect();
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in states.chunk_by(|a, b| a == b) {
        runs.extend(run[0].then_some([start, start + run.len()]));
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

impl Footing {
    /// Whether an animated foot at this height and speed is down. There is hysteresis: the thresholds for
    /// lifting are higher than those for landing.
    pub(super) fn keeps_down(&self, is_down: bool, height: f32, speed: f32) -> bool {
        if is_down {
            height <= self.release_height && speed <= 2.0 * self.plant_speed
        } else {
            height <= self.plant_height && speed <= self.plant_speed
        }
    }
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
