//! Makes a clip fit for matching: without calibration, on the floor, with a smooth root, and with its contacts.

use super::MIRRORED;
use super::body::{Figure, place};
use super::calibration::usable_parts;
use super::root::{self, Posture};
use super::symmetry::Symmetry;
use crate::asset::resample::even_rate;
use crate::asset::{Clip, ClipNotes, RootTrack};
use crate::constraints::ContactTrack;
use crate::error::Result;
use crate::math::ground::{GroundPose, direction};
use crate::math::{Transform, rotation};
use crate::pose::Pose;
use glam::Vec3;
use std::ops::Range;
use std::sync::Arc;

const FRAME_RATE: f64 = 30.0;
/// A clip may have so many frames, which is 18 hours.
const MAX_INTERVALS: f64 = 2e6;
/// A clip loops if no joint ends further from its start than so many radians, and its hips so many leg lengths.
const LOOP_GAP: [f32; 2] = [0.1, 0.03];
/// The seconds over which such a gap is closed, unless it is this share of the largest.
const SEAM_SECONDS: f64 = 0.5;
const CLOSED_SHARE: f32 = 0.01;
/// A clip plays in place if its hips stay within so many leg lengths while its feet pass so many in a second.
const IN_PLACE: f32 = 0.35;
const TREADING: f32 = 0.2;
/// A floor that is off by less than so many leg lengths is left where it is.
const LEVEL: f32 = 0.003;

/// A clip on a grid of frames, of which the last is at its end.
#[derive(Clone)]
pub(super) struct Take {
    pub(super) clip: Arc<Clip>,
    /// The name by which the project knows it, or the clip that it mirrors.
    pub(super) source: String,
    /// The seconds that were trimmed from its start.
    pub(super) offset: f64,
    pub(super) interval: f64,
    pub(super) parts: Vec<Range<usize>>,
    pub(super) loops: bool,
    /// For each frame, a bit for each foot that is down.
    pub(super) contacts: Vec<u8>,
    pub(super) notes: Vec<String>,
}

fn intervals_in(clip: &Clip) -> usize {
    (clip.duration() * FRAME_RATE).round().clamp(1.0, MAX_INTERVALS) as usize
}

fn with_root(clip: &Clip, track: RootTrack) -> Result<Arc<Clip>> {
    clip.with_notes(ClipNotes { root_motion: Some(track), ..clip.notes().clone() })
}

impl Take {
    /// It has no parts if nothing of the clip can be used. A raw capture with many more keys than frames is thinned.
    pub(super) fn new(figure: &Figure, clip: &Arc<Clip>, is_raw: bool) -> Result<Self> {
        let (source, (parts, contacts, notes)) = (clip.name().into(), Default::default());
        let mut take = Self {
            clip: clip.clone(),
            source,
            offset: 0.0,
            interval: 0.0,
            parts,
            loops: false,
            contacts,
            notes,
        };
        let mut frames = take.survey(figure)?;
        if let Some((first, last)) = take.parts.first().zip(take.parts.last())
            && (first.start > 0 || last.end < frames.len())
        {
            take.trim(figure, [frames[first.start].time, frames[last.end - 1].time])?;
            frames = take.survey(figure)?;
        }
        let name = clip.name();
        if take.parts.is_empty() {
            take.notes = vec![format!("'{name}' is left out: it is a T-pose, or shorter than 0.3 s")];
            return Ok(take);
        }
        let cuts = take.parts[1..].iter().map(|part| frames[part.start].time + take.offset);
        take.notes.extend(
            cuts.map(|time| format!("'{name}' has a cut at {time:.2} s, which is never played across")),
        );

        let keys = take
            .clip
            .tracks_on(figure.rig.skeleton())
            .iter()
            .flatten()
            .flatten()
            .map(|it| it.keys.times.len())
            .max();
        if is_raw && keys.is_some_and(|keys| 2 * keys > 3 * frames.len()) {
            take.clip = take.clip.thinned(figure.rig.skeleton(), frames.len() - 1)?;
        }
        let gap = take.loop_gap(figure)?;
        take.loops = gap < 1.0 && take.parts.len() == 1;
        if let Some(velocity) = take.velocity_in_place(figure, &frames)? {
            take.clip = with_root(&take.clip, RootTrack::steady(velocity, take.clip.duration())?)?;
            take.notes.push(format!(
                "'{name}' plays in place, and its feet travel at {:.2} m/s",
                velocity.length()
            ));
            frames = Posture::all(figure, &take.clip, frames.len() - 1)?;
        }
        let floor = take.find_contacts(figure, &frames)?;
        let lift = if floor.abs() < LEVEL * figure.leg_length { 0.0 } else { -floor };
        let track = root::choose(figure, &take.clip, (&frames, &take.parts), take.loops)?;
        take.clip = take.clip.with_new_root(figure.rig, figure.hips, track, lift)?;
        if take.loops && gap > CLOSED_SHARE {
            // Some other joint may travel, and then the clip is no loop after all.
            let closed = take.clip.looped(figure.rig, SEAM_SECONDS);
            (take.loops, take.clip) = (closed.is_ok(), closed.unwrap_or(take.clip));
        }
        Ok(take)
    }

    fn survey(&mut self, figure: &Figure) -> Result<Vec<Posture>> {
        let intervals = intervals_in(&self.clip);
        let frames = Posture::all(figure, &self.clip, intervals)?;
        (self.interval, self.parts) =
            (self.clip.duration() / intervals as f64, usable_parts(figure, &frames));
        Ok(frames)
    }

    /// It trims at keys, so that evenly spaced keys stay so.
    fn trim(&mut self, figure: &Figure, [start, end]: [f64; 2]) -> Result<()> {
        let (duration, rate) =
            (self.clip.duration(), even_rate(&self.clip.exact_binding(figure.rig.skeleton()).motion.raw));
        let start = rate.filter(|_| start > 0.0).map_or(start, |rate| (start * rate - 0.05).ceil() / rate);
        let end = rate.filter(|_| end < duration).map_or(end, |rate| (end * rate + 0.05).floor() / rate);
        (self.clip, self.offset) = (self.clip.trimmed(figure.rig, start, end)?, start);
        let dropped =
            [(start, "first"), (duration - end, "last")].into_iter().filter(|(seconds, _)| *seconds > 1e-3);
        let note =
            |(seconds, end)| format!("'{}' loses its {end} {seconds:.2} s, as calibration", self.source);
        self.notes.extend(dropped.map(note));
        Ok(())
    }

    /// How far its last pose is from its first, as a share of what a loop may have.
    fn loop_gap(&self, figure: &Figure) -> Result<f32> {
        let measure = |pose: &Pose, _| {
            let hips = pose.in_character(Some(figure.hips));
            let up = rotation::of_matrix(&hips).conjugate() * Vec3::Y;
            (pose.local_transforms().collect::<Vec<Transform>>(), up, place(pose, figure.hips).y)
        };
        let ends = figure.sample(&self.clip, [0.0, self.clip.duration()].into_iter(), measure)?;
        let ((first, first_up, first_height), (last, last_up, last_height)) = (&ends[0], &ends[1]);
        let above: Vec<usize> = figure.rig.skeleton().lineage(figure.hips).collect();
        let turns = (0..first.len()).filter(|joint| !above.contains(joint));
        let turns =
            turns.map(|joint| rotation::difference(first[joint].rotation, last[joint].rotation).length());
        let turn = turns.fold(first_up.distance(*last_up), f32::max);
        Ok((turn / LOOP_GAP[0]).max((first_height - last_height).abs() / (LOOP_GAP[1] * figure.leg_length)))
    }

    fn velocity_in_place(&self, figure: &Figure, frames: &[Posture]) -> Result<Option<Vec3>> {
        let is_near =
            |it: &Posture| it.body.position.distance(frames[0].body.position) < IN_PLACE * figure.leg_length;
        if !frames.iter().all(is_near) {
            return Ok(None);
        }
        let velocity = ContactTrack::detect(figure.rig, &self.clip, figure.setup)?.velocity();
        Ok((velocity.length() > TREADING * figure.leg_length).then_some(velocity))
    }

    /// Returns the height of the floor.
    fn find_contacts(&mut self, figure: &Figure, frames: &[Posture]) -> Result<f32> {
        let (track, floor) = ContactTrack::detect_with_floor(figure.rig, &self.clip, figure.setup)?;
        self.contacts = vec![0; frames.len()];
        let first_after = |time: f64| frames.partition_point(|frame| frame.time < time - 1e-6);
        for span in track.spans().iter().filter(|span| span.leg < figure.body.feet.len()) {
            let [start, end] = [span.start, span.end + 2e-6].map(first_after);
            let runs = if span.start < span.end { [start..end, 0..0] } else { [start..frames.len(), 0..end] };
            runs.into_iter().flatten().for_each(|frame| self.contacts[frame] |= 1 << span.leg);
        }
        Ok(floor)
    }

    /// `None` for a loop that goes straight ahead or back. Its image would be the same gait, half a cycle on.
    pub(super) fn mirrored(&self, figure: &Figure, symmetry: &Symmetry) -> Result<Option<Self>> {
        let (track, duration) = (self.clip.notes().root_motion.as_ref(), self.clip.duration());
        let lap =
            track.map(|track| GroundPose::of(&track.between(0.0, duration, 0, duration))).unwrap_or_default();
        let aside = lap.position.perp_dot(direction(figure.body.forward)).abs();
        let is_straight =
            aside < 0.1 * lap.position.length().max(figure.leg_length) && lap.heading.abs() < 0.1;
        if self.parts.is_empty() || self.loops && is_straight {
            return Ok(None);
        }
        let clip = self.clip.mirrored(&symmetry.mirror)?.with_name(&format!("{}{MIRRORED}", self.source))?;
        let (mut notes, legs) = (clip.notes().clone(), &figure.setup.parts().legs);
        for marker in &mut notes.markers {
            if let Some((_, &partner)) =
                legs.iter().zip(&symmetry.feet).find(|(leg, _)| *leg.name == *marker.name)
            {
                marker.name = (*legs[partner].name).into();
            }
        }
        let swap = |bits: &u8| {
            symmetry.feet.iter().enumerate().map(|(foot, partner)| (bits >> partner & 1) << foot).sum()
        };
        Ok(Some(Self {
            clip: clip.with_notes(notes)?,
            contacts: self.contacts.iter().map(swap).collect(),
            ..self.clone()
        }))
    }
}
