//! The verify stage: plays a stored clip as a game would, beside its source, and measures how they differ.

use super::CompressSettings;
use super::report::Peak;
use crate::asset::error_metric::{Shell, probe_times};
use crate::asset::resample::key_times;
use crate::asset::{Clip, Rig};
use crate::constraints::{ContactSpan, ContactTrack, Setup};
use crate::error::Result;
use crate::math::lanes::{Plain, TopRows};
use crate::pose::{BlendInput, LayerMode, Mixer, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use glam::{Mat3, Vec3};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Thirds, so that the times between keys are not those that the compressor tried.
const PROBES_PER_FRAME: usize = 3;
/// The spans of time for which the report keeps the worst error.
const CURVE_POINTS: usize = 96;
/// A source whose last pose is within this many metres of its first is a loop.
const LOOP_GAP: f32 = 0.01;

/// Lengths are in metres after placement.
#[derive(Default)]
pub(super) struct Measurements {
    pub(super) worst: Peak,
    /// The shell that is nearest to its own tolerance, or furthest past it, and that tolerance.
    pub(super) tightest: (Peak, f32),
    pub(super) curve: Vec<f32>,
    pub(super) jitter: Peak,
    pub(super) slide: Option<Peak>,
    /// With the tolerance of its shell.
    pub(super) seam: Option<(Peak, f32)>,
}

/// One character that plays a clip, over its base if it is additive.
pub(super) struct Player {
    playhead: Playhead,
    additive: Option<(Mixer, Option<Playhead>)>,
    pose: Pose,
}

impl Player {
    pub(super) fn new(rig: &Arc<Rig>, clip: &Arc<Clip>, base: Option<&Arc<Clip>>) -> Result<Self> {
        let play =
            |clip| Playhead::new(rig, clip, PlayheadOptions { mode: PlayMode::Once, ..Default::default() });
        let additive = match clip.is_additive() {
            true => Some((Mixer::new(rig)?, base.map(play).transpose()?)),
            false => None,
        };
        Ok(Self { playhead: play(clip)?, additive, pose: Pose::new(rig, PoseOptions::default())? })
    }

    fn pose_at(&mut self, time: f64) -> Result<()> {
        self.playhead.seek(time)?;
        let Some((mixer, base)) = &mut self.additive else { return self.pose.sample(&self.playhead) };
        self.pose.set_rest();
        if let Some(base) = base {
            let rate = base.clip().duration() / self.playhead.clip().duration();
            base.seek(if rate.is_finite() { time * rate } else { 0.0 })?;
            self.pose.sample(base)?;
        }
        mixer.layer(&mut self.pose, BlendInput::new(&self.playhead, 1.0), LayerMode::Additive)
    }

    fn models_at(&mut self, time: f64) -> Result<Vec<[f32; 16]>> {
        let mut models = vec![[0.0; 16]; self.pose.joint_count()];
        self.pose_at(time).and_then(|()| self.pose.model_matrices(&mut models)).map(|()| models)
    }

    /// For one pose at a scattered time: the least of several rounds.
    pub(super) fn decode_time(&mut self) -> Result<Duration> {
        const POSES: u32 = 16;
        let duration = self.playhead.clip().duration();
        (0..5).try_fold(Duration::MAX, |least, _| {
            let start = Instant::now();
            (0..POSES).try_for_each(|pose| self.pose_at(duration * (f64::from(pose) * 0.618).fract()))?;
            Ok(least.min(start.elapsed() / POSES))
        })
    }
}

/// For each joint, the difference between two model transforms, after placement.
type Differences = Vec<TopRows<f32>>;

fn differences(placement: &Mat3, from: &[[f32; 16]], to: &[[f32; 16]]) -> Differences {
    let differ = |(from, to): (&[f32; 16], &[f32; 16])| {
        let columns = [0, 4, 8, 12]
            .map(|at| *placement * (Vec3::from_slice(&to[at..]) - Vec3::from_slice(&from[at..])));
        [0, 1, 2].map(|row| columns.map(|column| column[row]))
    };
    from.iter().zip(to).map(differ).collect()
}

fn shift(difference: &TopRows<f32>) -> Vec3 {
    difference.map(|row| row[3]).into()
}

/// The furthest that a point of the shell moves from one transform to the other.
fn distance(shell: &Shell, from: &TopRows<f32>, to: &TopRows<f32>) -> f32 {
    shell.squared_error::<Plain, f32>(from, to).sqrt() * shell.tolerance
}

const NO_DIFFERENCE: TopRows<f32> = [[0.0; 4]; 3];

/// The shell, distance and time of the worst error so far.
#[derive(Clone, Copy, Default)]
struct WorstSample(usize, f32, f64);

impl WorstSample {
    fn update(&mut self, shell: usize, distance: f32, time: f64) {
        if distance > self.1 {
            *self = Self(shell, distance, time);
        }
    }
}

pub(super) struct Verifier<'a> {
    rig: &'a Arc<Rig>,
    source: &'a Arc<Clip>,
    settings: &'a CompressSettings,
    /// One for each joint, then one for each important point.
    shells: Vec<Shell>,
    key_times: Vec<f64>,
    /// Each time that a foot is down, for its ankle and for each toe.
    contacts: Option<Vec<(usize, ContactSpan)>>,
}

impl<'a> Verifier<'a> {
    /// `source` and the base in `settings` have exact keys.
    pub(super) fn new(
        rig: &'a Arc<Rig>,
        source: &'a Arc<Clip>,
        settings: &'a CompressSettings,
        legs: Option<&Setup>,
    ) -> Result<Self> {
        let skeleton = rig.skeleton();
        let posed = if source.is_additive() { settings.additive_base.as_ref() } else { Some(source) };
        let posed = posed.map(|clip| clip.bind(skeleton).motion.packed.constant_pose());
        let shells = settings.metric(rig, posed.as_deref().unwrap_or(&skeleton.rest_groups))?.shells;
        let mut key_times = key_times(&source.bind(skeleton).motion.raw);
        key_times.extend([0.0, source.duration()]);
        let contacts = legs.filter(|_| !source.is_additive()).map(|legs| {
            let joints = |&span: &ContactSpan| {
                let ankle = legs.parts().legs[span.leg].chain.end;
                let is_foot = move |&joint: &usize| joint == ankle || skeleton.parent(joint) == Some(ankle);
                (ankle..skeleton.joint_count()).filter(is_foot).map(move |joint| (joint, span))
            };
            ContactTrack::detect(rig, source, legs)
                .map(|track| track.spans().iter().flat_map(joints).collect())
        });
        Ok(Self { rig, source, settings, shells, key_times, contacts: contacts.transpose()? })
    }

    fn peak(&self, WorstSample(shell, distance, time): WorstSample) -> Peak {
        let skeleton = self.rig.skeleton();
        let joint =
            self.shells.get(shell).and_then(|shell| skeleton.joint_path(shell.joint)).unwrap_or_default();
        let point =
            shell.checked_sub(skeleton.joint_count()).and_then(|point| self.settings.points.get(point));
        Peak { distance, joint: joint.into(), point: point.map(|point| point.name.clone()), time }
    }

    /// Given one sample for each shell, the one that uses the largest share of its tolerance.
    fn tightest(&self, records: &[WorstSample]) -> (Peak, f32) {
        let share = |(record, shell): &(&WorstSample, &Shell)| record.1 / shell.tolerance;
        let found = records.iter().zip(&self.shells).max_by(|a, b| share(a).total_cmp(&share(b)));
        found.map_or((Peak::default(), self.settings.tolerance), |(&record, shell)| {
            (self.peak(record), shell.tolerance)
        })
    }

    pub(super) fn measure(&self, cooked: &Arc<Clip>) -> Result<Measurements> {
        let (base, duration) = (self.settings.additive_base.as_ref(), self.source.duration());
        let (mut source, mut found) =
            (Player::new(self.rig, self.source, base)?, Player::new(self.rig, cooked, base)?);
        let mut times = probe_times(
            &self.key_times,
            cooked.bind(self.rig.skeleton()).motion.packed.grid,
            PROBES_PER_FRAME,
        );
        times.retain(|time| (0.0..=duration).contains(time));
        let placement = Mat3::from(self.rig.placement().matrix3);
        let mut errors_at = |time| -> Result<_> {
            let wanted = source.models_at(time)?;
            Ok((differences(&placement, &wanted, &found.models_at(time)?), wanted))
        };

        let (mut records, mut curve) =
            (vec![WorstSample::default(); self.shells.len()], vec![0.0; CURVE_POINTS.min(times.len())]);
        let (mut jitter, mut recent) =
            (WorstSample::default(), VecDeque::<(Differences, Vec<[f32; 16]>)>::new());
        let mut feet: Vec<(usize, Vec<Vec3>)> =
            self.contacts.iter().flatten().map(|&(joint, _)| (joint, Vec::new())).collect();
        feet.sort_by_key(|foot| foot.0);
        feet.dedup_by_key(|foot| foot.0);
        for &time in &times {
            let (errors, wanted) = errors_at(time)?;
            let span = (time / duration * (curve.len() - 1) as f64).round() as usize;
            for (at, (shell, record)) in self.shells.iter().zip(&mut records).enumerate() {
                let distance = distance(shell, &NO_DIFFERENCE, &errors[shell.joint]);
                record.update(at, distance, time);
                curve[span] = distance.max(curve[span]);
            }
            // Slow motion shows a change of error where the source's own motion is too small to hide it.
            if let Some((old_errors, old_wanted)) = recent.front() {
                for (joint, (now, then)) in wanted.iter().zip(old_wanted).enumerate() {
                    let motion = placement * (Vec3::from_slice(&now[12..]) - Vec3::from_slice(&then[12..]));
                    jitter.update(
                        joint,
                        shift(&errors[joint]).distance(shift(&old_errors[joint])) - motion.length(),
                        time,
                    );
                }
            }
            feet.iter_mut().for_each(|(joint, path)| path.push(shift(&errors[*joint]).with_y(0.0)));
            recent.push_back((errors, wanted));
            recent.drain(..recent.len().saturating_sub(PROBES_PER_FRAME));
        }

        let ((first_errors, first), (last_errors, last)) = (errors_at(0.0)?, errors_at(duration)?);
        let gaps = differences(&placement, &first, &last);
        let is_loop =
            self.shells.iter().all(|shell| distance(shell, &NO_DIFFERENCE, &gaps[shell.joint]) <= LOOP_GAP);
        let jump = |(at, shell): (usize, &Shell)| {
            WorstSample(at, distance(shell, &first_errors[shell.joint], &last_errors[shell.joint]), duration)
        };
        let worst = records.iter().copied().reduce(|worst, next| if next.1 > worst.1 { next } else { worst });
        Ok(Measurements {
            worst: self.peak(worst.unwrap_or_default()),
            tightest: self.tightest(&records),
            curve,
            jitter: self.peak(jitter),
            slide: self.slide(&times, &feet),
            seam: is_loop
                .then(|| self.tightest(&self.shells.iter().enumerate().map(jump).collect::<Vec<_>>())),
        })
    }

    /// How far the error carries a foot along the ground from where it was planted.
    fn slide(&self, times: &[f64], feet: &[(usize, Vec<Vec3>)]) -> Option<Peak> {
        let mut slide = WorstSample::default();
        for &(joint, span) in self.contacts.as_ref().filter(|contacts| !contacts.is_empty())? {
            let (_, path) = feet.iter().find(|foot| foot.0 == joint)?;
            let first = times.partition_point(|&time| time < span.start);
            let end = times.partition_point(|&time| time <= span.end)
                + if span.end < span.start { times.len() } else { 0 };
            for at in (first..end).map(|at| at % times.len()) {
                slide.update(joint, path[at].distance(path[first % times.len()]), times[at]);
            }
        }
        Some(self.peak(slide))
    }
}
