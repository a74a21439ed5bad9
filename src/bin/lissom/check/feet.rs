//! Follows one foot through a run, and reports each contact in which it slides.

use super::fault::{Fault, Kind, Thresholds};
use super::measure::continuity::Moment;
use super::measure::largest;
use super::measure::slide::{rolls_over, slip};
use super::player::{Context, Subject};
use lissom::constraints::Contact;
use lissom::glam::Vec3A;

/// One unbroken contact with the ground.
#[derive(Default)]
struct GroundContact {
    slid: f32,
    /// How far the clips would have slid by themselves.
    own: f32,
    /// The frame in which it slid most, and how far.
    worst: (u64, f32),
    /// The clip that slid most in one frame, the time in it, and how far.
    worst_clip: Option<((usize, f64), f32)>,
}

pub struct FootWatcher {
    leg: usize,
    contact: GroundContact,
    is_in_transition: bool,
    /// How far it has moved since it was planted.
    drift: Vec3A,
}

impl FootWatcher {
    pub fn new(leg: usize) -> Self {
        Self { leg, contact: GroundContact::default(), is_in_transition: false, drift: Vec3A::ZERO }
    }

    /// Takes the step to a frame, which lasted `seconds`.
    pub fn step(
        &mut self,
        (subject, thresholds): (&Subject, &Thresholds),
        (frame, seconds, is_in_transition): (u64, f64, bool),
        moments: [&Moment<Context>; 2],
        faults: &mut Vec<Fault>,
    ) {
        if is_in_transition != self.is_in_transition {
            self.lift(subject, thresholds, faults);
            self.is_in_transition = is_in_transition;
        }
        let sole = &subject.body.soles[self.leg];
        let [before, after] = moments.map(|moment| sole.footprint(&moment.sample, moment.context.world));
        let is_planted = moments.iter().all(|moment| moment.context.contacts[self.leg] == Contact::Planted);
        let moved = slip(before, after, f32::INFINITY).filter(|_| !rolls_over(before, after));
        self.drift = if is_planted { self.drift + moved.unwrap_or_default() } else { Vec3A::ZERO };
        if self.drift.length() > thresholds.planted_slide() {
            let (kind, size) = (Kind::PlantedFootSlide, self.drift.length());
            faults.push(Fault { kind, frame, joint: sole.ankle, size, angle: None, own: None });
        }

        let Some(slid) =
            slip(before, after, subject.body.floor + thresholds.contact_height()).map(Vec3A::length)
        else {
            return self.lift(subject, thresholds, faults);
        };
        let own = moments[1].context.sources.iter().map(|source| {
            let span = [source.time - source.pace * seconds, source.time];
            ((source.clip, source.time), source.weight * subject.profiles[source.clip].slide(self.leg, span))
        });
        let contact = &mut self.contact;
        contact.slid += slid;
        contact.own += own.clone().map(|(_, slid)| slid).sum::<f32>();
        contact.worst = largest([contact.worst, (frame, slid)]).unwrap_or_default();
        contact.worst_clip = largest(own.chain(contact.worst_clip));
    }

    /// Ends the contact.
    pub fn lift(&mut self, subject: &Subject, thresholds: &Thresholds, faults: &mut Vec<Fault>) {
        let GroundContact { slid, own, worst: (frame, _), worst_clip } = std::mem::take(&mut self.contact);
        let most = if self.is_in_transition { thresholds.transition_slide() } else { thresholds.slide() };
        let is_added = slid - own > most;
        if is_added || slid.min(own) > most {
            let (joint, own) =
                (subject.body.soles[self.leg].ankle, worst_clip.filter(|_| !is_added).map(|(clip, _)| clip));
            faults.push(Fault { kind: Kind::FootSlide, frame, joint, size: slid, angle: None, own });
        }
    }
}
