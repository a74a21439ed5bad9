//! Measures a clip, and finds the project's settings that make it fit for the graph.

use super::body::Body;
use super::text::{rounded, shown};
use crate::check::body::ClipSampler;
use crate::check::measure::{Sample, turn};
use crate::check::verdict::first_fault;
use lissom::animator::Graph;
use lissom::constraints::ContactTrack;
use lissom::glam::{Vec3, Vec3A};
use lissom::{Clip, Result, RootMode, authoring};
use std::sync::Arc;

// Lengths are shares of the body's size, and angles are in radians.

/// Hips that end this far from their start travel.
const LEAST_TRAVEL: f32 = 0.25;
/// A clip whose hips start this far from their place at rest needs recentring.
const FURTHEST_START: f32 = 0.5;
/// So does one that starts turned by this much.
const LARGEST_HEADING: f32 = 1.2;
/// A loop whose ends differ by less than this is closed already.
const CLOSED_SEAM: f32 = 1e-3;
/// A gait whose legs end further than this from their first pose is not a loop.
const OPEN_SEAM: f32 = 0.25;
/// A gait that travels for more seconds than this is a capture of many strides.
const LONGEST_CYCLE: f64 = 3.0;
/// In sizes a second.
const SLOWEST_GAIT: f32 = 0.15;
/// The cosine of the largest angle between a forward gait and the body's facing.
const FORWARD: f32 = 0.8;
/// An ankle that is this far above its height at rest is off the ground.
const AIRBORNE: f32 = 0.12;
/// A clip of more seconds than this would take too long to check.
const LONGEST_CHECKED: f64 = 10.0;
/// How many poses show whether a clip moves, and which is most like standing.
const POSES: u32 = 24;

/// A clip with the project's settings that were applied to it.
#[derive(Clone)]
pub struct Motion<'a> {
    body: &'a Body,
    pub clip: Arc<Clip>,
    pub settings: Vec<String>,
    /// The time in its source at which it starts.
    pub start: f64,
}

/// What the feet of a looping clip do.
pub struct Stride {
    /// In character space, and metres a second.
    pub velocity: Vec3,
    /// Each footfall's time and leg, in order.
    pub footfalls: Vec<(f64, usize)>,
}

impl<'a> Motion<'a> {
    pub fn new(body: &'a Body, clip: &Arc<Clip>) -> Self {
        Self { body, clip: clip.clone(), settings: Vec::new(), start: 0.0 }
    }

    fn with(mut self, clip: Arc<Clip>, setting: impl ToString) -> Self {
        self.clip = clip;
        self.settings.push(setting.to_string());
        self
    }

    fn poses(&self, times: impl IntoIterator<Item = f64>) -> Result<Vec<Sample>> {
        let mut sampler = ClipSampler::new(&self.body.rig, &self.clip)?;
        times.into_iter().map(|time| sampler.at(time)).collect()
    }

    fn ends(&self) -> Result<Vec<Sample>> {
        self.poses([0.0, self.clip.duration()])
    }

    fn spread_times(&self) -> impl Iterator<Item = f64> + Clone {
        (0..POSES).map(|index| self.clip.duration() * f64::from(index) / f64::from(POSES))
    }

    fn place(&self, pose: &Sample) -> Vec3A {
        pose.positions.get(self.body.hips()).map_or(Vec3A::ZERO, |hips| hips.with_y(0.0))
    }

    /// The way that the hips face.
    fn facing(&self, pose: &Sample) -> Vec3A {
        let Some([left, right]) = self.body.anatomy.pair(|side| side.leg.joints[0]) else {
            return self.body.forward.into();
        };
        let across =
            |positions: [Vec3A; 2]| (positions[0] - positions[1]).cross(Vec3A::Y).normalize_or(Vec3A::Z);
        let at_rest = across([left, right].map(|joint| self.body.positions[joint].into()));
        across([left, right].map(|joint| pose.positions[joint]))
            * at_rest.dot(self.body.forward.into()).signum()
    }

    /// The furthest that a joint is from its place in another pose, both seen from the hips.
    fn gap(&self, from: &Sample, to: &Sample) -> f32 {
        let shift = self.place(to) - self.place(from);
        let gaps = from.positions.iter().zip(&to.positions).map(|(from, to)| to.distance(from + shift));
        let below_hips =
            gaps.enumerate().filter(|&(joint, _)| self.body.lineage(joint).any(|it| it == self.body.hips()));
        below_hips.map(|(_, gap)| gap).fold(0.0, f32::max) / self.body.size
    }

    fn is_same_pose(&self, a: &Sample, b: &Sample) -> bool {
        let turns = a.rotations.iter().zip(&b.rotations).map(|(a, b)| turn(*a, *b).length());
        let shifts = a.positions.iter().zip(&b.positions).map(|(a, b)| a.distance(*b) / self.body.size);
        turns.chain(shifts).all(|change| change < CLOSED_SEAM)
    }

    /// Exporters often leave clips of one pose beside the real ones.
    pub fn is_still(&self) -> Result<bool> {
        let poses = self.poses(self.spread_times())?;
        Ok(poses.iter().all(|pose| self.is_same_pose(pose, &poses[0])))
    }

    fn travels(&self) -> Result<bool> {
        let ends = self.ends()?;
        Ok(self.place(&ends[0]).distance(self.place(&ends[1])) > LEAST_TRAVEL * self.body.size)
    }

    /// The times are moved to keys, so that the part compresses as well as the whole.
    fn trimmed(self, times: [f64; 2]) -> Result<Self> {
        let rate = authoring::frame_rate(&self.body.rig, &self.clip);
        let on_key =
            |time: f64| rate.map_or(time, |rate| (time * rate).round() / rate).min(self.clip.duration());
        let [start, end] = times.map(|time| rounded(on_key(time), 4));
        let clip = self.clip.trimmed(&self.body.rig, start.min(self.clip.duration()), end)?;
        Ok(Self { start, ..self }.with(clip, format!("trim {start} {end}")))
    }

    fn recentred(self) -> Result<Self> {
        let clip =
            authoring::recentred(&self.clip, [&self.body.rig, self.body.standing()], &self.body.anatomy)?;
        Ok(self.with(clip, "recentre"))
    }

    /// Starts where the rest pose stands, and leaves its travel to root motion.
    pub fn in_place(mut self) -> Result<Self> {
        let (body, first) = (self.body, self.poses([0.0])?.remove(0));
        let is_away = self.place(&first).distance(self.place(&body.watched.rest))
            > FURTHEST_START * body.size
            || self.facing(&first).angle_between(body.forward.into()) > LARGEST_HEADING;
        let is_part = !self.settings.is_empty();
        if body.anatomy.hips.is_some() && (is_away || is_part) {
            self = self.recentred()?;
        }
        if self.clip.notes().root_motion.is_some() || !self.travels()? {
            return Ok(self);
        }
        // Hips that are the first joint keep their sway.
        let is_hips = body.anatomy.hips.is_some() && body.hips() == 0;
        let (mode, word) =
            if is_hips { (RootMode::Hips, "hips") } else { (RootMode::PlanarTranslation, "translation") };
        let clip = self.clip.extract_root_motion(&body.rig, None, mode)?;
        Ok(self.with(clip, format!("root_motion {word}")))
    }

    /// Ends in its first pose. `None` if it cannot, because a joint travels.
    pub fn looped(self) -> Result<Option<Self>> {
        let ends = self.ends()?;
        if self.is_same_pose(&ends[0], &ends[1]) {
            return Ok(Some(self));
        }
        Ok(self.clip.looped(&self.body.rig, f64::INFINITY).ok().map(|clip| self.with(clip, "loop")))
    }

    /// The velocity of its feet in stance, and its footfalls.
    fn contacts(&self) -> Result<Stride> {
        let Some(feet) = &self.body.feet else {
            return Ok(Stride { velocity: Vec3::ZERO, footfalls: Vec::new() });
        };
        let contacts = ContactTrack::detect(&self.body.rig, &self.clip, feet)?;
        let landings = contacts.spans().iter().filter(|span| span.end - span.start < self.clip.duration());
        let mut footfalls: Vec<_> = landings.map(|span| (span.start, span.leg)).collect();
        footfalls.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Stride { velocity: contacts.velocity(), footfalls })
    }

    /// In a capture, the stride that goes straight ahead at the usual speed and comes nearest to closing.
    fn best_cycle(&self) -> Result<Option<[f64; 2]>> {
        let footfalls = self.contacts()?.footfalls;
        let times: Vec<f64> =
            footfalls.iter().filter(|&&(time, leg)| leg == 0 && time > 0.0).map(|it| it.0).collect();
        let (poses, mut cycles) = (self.poses(times.iter().copied())?, Vec::new());
        for (&span, [from, to]) in times.array_windows::<2>().zip(poses.array_windows()) {
            let velocity = (self.place(to) - self.place(from)) / (span[1] - span[0]) as f32;
            let has_other_step =
                footfalls.iter().any(|&(time, leg)| leg == 1 && (span[0]..span[1]).contains(&time));
            let is_forward = velocity.normalize_or_zero().dot(self.facing(from)) > FORWARD;
            if has_other_step && is_forward && span[1] - span[0] < LONGEST_CYCLE {
                cycles.push((span, velocity.length(), self.gap(from, to)));
            }
        }
        cycles.sort_by(|a, b| a.1.total_cmp(&b.1));
        let usual = cycles.get(cycles.len() / 2).map_or(0.0, |cycle| cycle.1);
        let cost = |&(_, speed, gap): &([f64; 2], f32, f32)| gap + 0.5 * (speed / usual - 1.0).abs();
        let closing = cycles.iter().filter(|cycle| cycle.2 < 2.0 * OPEN_SEAM);
        Ok(closing.min_by(|a, b| cost(a).total_cmp(&cost(b))).map(|cycle| cycle.0))
    }

    /// The clip, or one stride of it, as a loop that goes forwards. `None` if it has none, or its speed does not show.
    pub fn into_gait(mut self) -> Result<Option<(Self, Stride)>> {
        let ends = self.ends()?;
        let is_open = self.gap(&ends[0], &ends[1]) > OPEN_SEAM;
        if self.body.feet.is_some() && (is_open || self.clip.duration() > LONGEST_CYCLE && self.travels()?) {
            match self.best_cycle()? {
                Some(cycle) => self = self.trimmed(cycle)?,
                None if self.clip.duration() > LONGEST_CYCLE || self.travels()? && is_open => {
                    return Ok(None);
                }
                None => {}
            }
        }
        let Some(gait) = self.in_place()?.looped()? else { return Ok(None) };
        let mut stride = gait.contacts()?;
        if let Some(track) = &gait.clip.notes().root_motion {
            stride.velocity =
                (track.at(gait.clip.duration()).translation / gait.clip.duration()).as_vec3().with_y(0.0);
        }
        let (body, speed) = (gait.body, stride.velocity.length());
        let is_forward = body.legs.is_empty() || stride.velocity.dot(body.forward) > FORWARD * speed;
        Ok((speed > SLOWEST_GAIT * body.size && is_forward).then_some((gait, stride)))
    }

    /// The time at which the feet are lowest and closest together.
    pub fn passing_time(&self) -> Result<f64> {
        let cost = |pose: &Sample| {
            let pairs = self.body.legs.as_chunks::<2>().0.iter();
            let pairs = pairs.map(|pair| pair.each_ref().map(|leg| pose.positions[leg.ankle]));
            pairs.map(|[left, right]| left.distance(right) + 2.0 * (left.y + right.y)).sum::<f32>()
        };
        let poses = self.poses(self.spread_times())?;
        let costs = self.spread_times().zip(poses.iter().map(cost));
        Ok(costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0))
    }

    /// Its pose at one time.
    pub fn into_pose(self, time: f64) -> Result<Self> {
        self.trimmed([time; 2])?.in_place()
    }

    /// A take-off from where its feet have left the ground, since a game's jump starts at once.
    pub fn after_take_off(self) -> Result<Self> {
        let (body, duration) = (self.body, self.clip.duration());
        let is_airborne = |pose: &Sample| {
            let mut lifts =
                body.legs.iter().map(|leg| pose.positions[leg.ankle].y - body.positions[leg.ankle].y);
            lifts.all(|lift| lift > AIRBORNE * body.size)
        };
        let first = self.poses(self.spread_times())?.iter().position(is_airborne);
        let time = self.spread_times().nth(first.unwrap_or(0));
        match time.filter(|&time| time > 0.0 && body.stands()) {
            Some(time) if time < 0.6 * duration => self.trimmed([time, duration]),
            _ => Ok(self),
        }
    }

    /// What `lissom check` finds wrong with the clip alone, as it loops or plays once. `travel` is the velocity of
    /// one that plays in place.
    pub fn fault(&self, loops: bool, travel: Vec3) -> Result<Option<String>> {
        if self.clip.duration() > LONGEST_CHECKED {
            return Ok(None);
        }
        let rig = self.body.rig.with_clips(&[self.clip.with_name("checked")?], &mut drop);
        let (name, Vec3 { x, z, .. }) = (rig.clips().last().map_or("", |clip| clip.name()), travel);
        let mut text = format!("state alone clip {} {}", shown(name), if loops { "loop" } else { "once" });
        if travel != Vec3::ZERO && self.clip.notes().root_motion.is_none() {
            text += &format!("\nclip {} travel {x} 0 {z}", shown(name));
        }
        first_fault(&self.body.watched, &Graph::parse(&rig, &text, &Default::default())?)
    }
}
