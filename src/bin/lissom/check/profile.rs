//! Measures each clip alone, so that what it does by itself is not blamed on the graph or the runtime.

use super::body::{Body, ClipSampler, to_affine};
use super::fault::{Kind, Thresholds};
use super::measure::slide::slip;
use super::measure::{Sample, largest, turn};
use lissom::animator::Playback;
use lissom::constraints::ContactTrack;
use lissom::glam::{Affine3A, Vec3, Vec3A};
use lissom::{Clip, Result};
use std::sync::Arc;

/// Samples a second.
const RATE: f64 = 120.0;
/// A root's speed spikes if it is more than twice what it is this many samples before and after.
const SPIKE_SAMPLES: usize = 9;
/// The feet of a clip count as down up to this many times the usual height, since foot placement may lower them.
const HEIGHT_MARGIN: f32 = 4.0;

/// For each joint, its angular velocity and its linear velocity in its parent's space, in metres.
type Velocities = Vec<[Vec3A; 2]>;
/// For each joint, the sizes of the changes in those two.
pub type VelocityChanges = Vec<[f32; 2]>;

fn changes(before: &Velocities, after: &Velocities) -> VelocityChanges {
    before.iter().zip(after).map(|(a, b)| [a[0].distance(b[0]), a[1].distance(b[1])]).collect()
}

/// A fault that shows in the clip's keys alone.
pub struct Glitch {
    pub kind: Kind,
    pub time: f64,
    pub joint: usize,
    pub size: f32,
}

pub struct Profile {
    pub clip: Arc<Clip>,
    /// The seconds between samples.
    spacing: f64,
    /// At each sample but the last. The first is across the loop's seam.
    velocity_changes: Vec<VelocityChanges>,
    /// Where it stops at its start and at its end.
    stops: [VelocityChanges; 2],
    /// At each sample: each hinge's backward angle, and how far each foot has slid so far.
    bends: Vec<Vec<f32>>,
    slides: Vec<Vec<f32>>,
    /// The velocity at which its feet say that it travels, if it has no root motion of its own.
    pub stride_velocity: Vec3,
    pub top_root_speed: f32,
    pub glitches: Vec<Glitch>,
}

impl Profile {
    pub fn new(body: &Body, clip: &Arc<Clip>, has_travel: bool, thresholds: &Thresholds) -> Result<Self> {
        let steps = ((clip.duration() * RATE).round() as usize).max(1);
        let is_in_place = has_travel || clip.notes().root_motion.is_none();
        let stride_velocity = match &body.setup {
            Some(setup) if is_in_place && !body.soles.is_empty() && !clip.is_additive() => {
                ContactTrack::detect(&body.rig, clip, setup)?.velocity()
            }
            _ => Vec3::ZERO,
        };
        let mut profile = Self {
            clip: clip.clone(),
            spacing: (clip.duration() / steps as f64).max(1e-6),
            velocity_changes: Vec::new(),
            stops: Default::default(),
            bends: Vec::new(),
            slides: Vec::new(),
            stride_velocity,
            top_root_speed: 0.0,
            glitches: Vec::new(),
        };
        profile.measure_poses(body, steps, is_in_place, thresholds)?;
        profile.measure_root(steps, thresholds);
        Ok(profile)
    }

    fn measure_poses(
        &mut self,
        body: &Body,
        steps: usize,
        is_in_place: bool,
        thresholds: &Thresholds,
    ) -> Result<()> {
        let (mut sampler, rate) = (ClipSampler::new(&body.rig, &self.clip)?, (1.0 / self.spacing) as f32);
        let skeleton = body.rig.skeleton();
        let metres: Vec<f32> = (0..skeleton.joint_count())
            .map(|joint| {
                skeleton.parent(joint).map_or(body.rig.placement(), |parent| body.rest.transform(parent))
            })
            .map(|parent| parent.x_axis.length())
            .collect();
        let (mut last, mut ends) = (None::<(Sample, Vec<_>, Affine3A)>, None::<[Velocities; 2]>);
        let (mut slid, mut moves) = (vec![0.0; body.soles.len()], Vec::<Vec<Vec3A>>::new());
        for index in 0..=steps {
            let time = index as f64 * self.spacing;
            let (sample, locals) = (sampler.at(time)?, sampler.pose.local_transforms().collect::<Vec<_>>());
            let world = match self.clip.notes().root_motion.as_ref().filter(|_| !is_in_place) {
                Some(track) => to_affine(track.at(time)),
                None => Affine3A::from_translation(self.stride_velocity * time as f32),
            };
            if let Some((before, old_locals, old_world)) = &last {
                let velocity = |((old, new), metres): ((&lissom::Transform, &lissom::Transform), &f32)| {
                    // A change of scale moves the joints below by as much as a turn of that many radians.
                    let growth = (new.scale - old.scale) / new.scale.abs().max(Vec3::splat(1e-3));
                    let shift = (new.translation - old.translation) * *metres;
                    [
                        (turn(old.rotation, new.rotation) + Vec3A::from(growth)) * rate,
                        Vec3A::from(shift) * rate,
                    ]
                };
                let mut velocities: Velocities =
                    old_locals.iter().zip(&locals).zip(&metres).map(velocity).collect();
                // A planted foot stays behind in character space, so the root's keys show in it.
                let travel = (world.translation - old_world.translation) * rate;
                velocities
                    .iter_mut()
                    .take(usize::from(!body.soles.is_empty()))
                    .for_each(|root| root[1] += travel);
                let [_, latest] = ends.get_or_insert_with(|| [velocities.clone(), velocities.clone()]);
                self.velocity_changes.push(changes(latest, &velocities));
                *latest = velocities;

                moves.drain(..moves.len().saturating_sub(2));
                moves.push(
                    before.positions.iter().zip(&sample.positions).map(|(old, new)| new - old).collect(),
                );
                if let [earlier, _, later] = &moves[..] {
                    let jumps = earlier.iter().zip(later).map(|(a, b)| a.distance(*b) * rate).enumerate();
                    let jump = largest(jumps).filter(|&(_, size)| size > thresholds.max_key_jump);
                    let (kind, time) = (Kind::VelocityJump, time - 1.5 * self.spacing);
                    self.glitches.extend(jump.map(|(joint, size)| Glitch { kind, time, joint, size }));
                }
                let height = body.floor + HEIGHT_MARGIN * thresholds.contact_height();
                for (slid, sole) in slid.iter_mut().zip(&body.soles) {
                    let moved =
                        slip(sole.footprint(before, *old_world), sole.footprint(&sample, world), height);
                    *slid += moved.map_or(0.0, Vec3A::length);
                }
            }
            self.bends.push(body.hinges.iter().map(|hinge| hinge.backward_angle(&sample)).collect());
            self.slides.push(slid.clone());
            last = Some((sample, locals, world));
        }
        let ([first, last], still) = (ends.unwrap_or_default(), vec![[Vec3A::ZERO; 2]; metres.len()]);
        self.velocity_changes[0] = changes(&last, &first);
        self.stops = [first, last].map(|end| changes(&end, &still));
        Ok(())
    }

    fn measure_root(&mut self, steps: usize, thresholds: &Thresholds) {
        let Some(track) = &self.clip.notes().root_motion else { return };
        let place = |index: usize| track.at(index as f64 * self.spacing).translation;
        let speeds: Vec<f32> =
            (0..steps).map(|index| (place(index).distance(place(index + 1)) / self.spacing) as f32).collect();
        self.top_root_speed = speeds.iter().copied().fold(0.0, f32::max);
        for (index, &size) in speeds.iter().enumerate() {
            let sides = [index.checked_sub(SPIKE_SAMPLES), Some(index + SPIKE_SAMPLES)];
            let around = sides.into_iter().filter_map(|side| speeds.get(side?).copied()).reduce(f32::max);
            if around.is_some_and(|around| size > 2.0 * around + thresholds.max_root_spike) {
                let time = (index as f64 + 0.5) * self.spacing;
                self.glitches.push(Glitch { kind: Kind::RootSpeedSpike, time, joint: 0, size });
            }
        }
    }

    /// The changes of velocity within `reach` seconds of a time, for a clip that plays at the rate 1 in a direction.
    pub fn velocity_changes(
        &self,
        (time, reach): (f64, f64),
        playback: Playback,
        is_reversed: bool,
    ) -> impl Iterator<Item = &VelocityChanges> {
        let count = self.velocity_changes.len() as i64;
        let first = ((time - reach.min(self.clip.duration())) / self.spacing).floor() as i64 - 1;
        let last = ((time + reach.min(self.clip.duration())) / self.spacing).ceil() as i64 + 1;
        let keys =
            (first..=last).filter(move |index| playback == Playback::Loop || (1..count).contains(index));
        let stops = [first <= 0, last >= count].into_iter().enumerate().flat_map(move |(end, is_near)| {
            let times = match playback {
                Playback::Once => usize::from(is_reversed == (end == 0)),
                Playback::PingPong => 2,
                _ => 0,
            };
            std::iter::repeat_n(&self.stops[end], if is_near { times } else { 0 })
        });
        keys.map(move |index| &self.velocity_changes[index.rem_euclid(count) as usize]).chain(stops)
    }

    fn nearest(&self, time: f64) -> usize {
        ((time / self.spacing).round() as usize).min(self.bends.len() - 1)
    }

    /// The larger of the samples on either side.
    pub fn backward_angle(&self, hinge: usize, time: f64) -> f32 {
        let at = |side: f64| self.bends[self.nearest(time + side * self.spacing)][hinge];
        at(-0.5).max(at(0.5))
    }

    /// How far a foot slides between two times, which may lie outside a clip that loops.
    pub fn slide(&self, leg: usize, [from, to]: [f64; 2]) -> f32 {
        let duration = self.clip.duration().max(self.spacing);
        let so_far = |time: f64| {
            let laps = (time / duration).floor();
            laps as f32 * self.slides[self.slides.len() - 1][leg]
                + self.slides[self.nearest(time - laps * duration)][leg]
        };
        (so_far(to) - so_far(from)).abs()
    }
}
