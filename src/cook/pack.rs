//! Compresses one clip until what the runtime decodes passes every check.

use super::cache::{self, Cache};
use super::compress::{ShapeReach, compress_with_reach};
use super::footfalls::Legs;
use super::prepare::Prepared;
use super::project::ClipSettings;
use super::report::{ClipReport, Peak};
use super::sources::BareRig;
use super::verify::{Measurements, Verifier};
use super::{CompressReport, CompressSettings};
use crate::asset::Clip;
use crate::error::{Error, Result};
use crate::package::SECTION_OVERHEAD;
use std::sync::Arc;
use std::time::Duration;

/// Each attempt uses a tighter tolerance than the last.
const ATTEMPTS: usize = 8;

pub(super) struct Packer<'a> {
    pub(super) bare: &'a BareRig,
    pub(super) shape_reach: ShapeReach,
    pub(super) legs: Option<&'a Legs>,
    pub(super) cache: &'a Cache<'a>,
}

impl Packer<'_> {
    /// Returns the clip as decoded from its stored bytes.
    pub(super) fn pack(&self, prepared: &Prepared) -> Result<(Arc<Clip>, ClipReport)> {
        let (rig, Prepared { clip, settings, is_uneven_by_edits }) = (&self.bare.rig, prepared);
        let base =
            settings.compress.additive_base.as_ref().map(|base| base.to_bytes(rig)).unwrap_or_default();
        let without_base = CompressSettings { additive_base: None, ..settings.compress.clone() };
        let legs = self.legs.map(|legs| &legs.description);
        let reach = self.shape_reach.of_clip(clip);
        let asked = format!(
            "{:?} {is_uneven_by_edits}",
            (without_base, settings.max_jitter, settings.max_slide, settings.seam.is_some(), legs, &reach)
        );
        let key = cache::key(&[b"compress", &self.bare.digest, &clip.to_bytes(rig), &base, asked.as_bytes()]);
        let restore = |(report, bytes): (ClipReport, Vec<u8>)| {
            Some((Clip::from_bytes(&bytes, rig).ok()?, ClipReport { is_cached: true, ..report }))
        };
        if let Some(found) = self.cache.get(key).and_then(restore) {
            return Ok(found);
        }

        let verifier = Verifier::new(rig, clip, &settings.compress, self.legs.map(|legs| &*legs.setup))?;
        let (mut tightened, mut attempts) = (settings.compress.clone(), 1..ATTEMPTS);
        loop {
            let (packed, made) = compress_with_reach(clip, rig, &reach, &tightened, *is_uneven_by_edits)?;
            let bytes = packed.to_bytes(rig);
            let stored = Clip::from_bytes(&bytes, rig)?;
            let measurements = verifier.measure(&stored)?;
            match first_failed_check(&measurements, settings) {
                None => {
                    let report = self.report(prepared, made, measurements, bytes.len());
                    self.cache.put(key, &report, &bytes);
                    return Ok((stored, report));
                }
                Some((_, peak, allowed)) if attempts.next().is_some() => {
                    tightened.tolerance *= (0.9 * allowed / peak.distance).max(0.1);
                }
                Some((check, peak, allowed)) => {
                    let Peak { distance, joint, point, time } = peak.clone();
                    let (clip, point) = (clip.name().into(), point.map(Into::into));
                    return Err(match check {
                        Some(check) => Error::CheckNotMet { clip, check, joint, time, distance, allowed },
                        None => Error::BoundNotMet { clip, joint, point, time, distance, allowed },
                    });
                }
            }
        }
    }

    fn report(
        &self,
        prepared: &Prepared,
        made: CompressReport,
        measurements: Measurements,
        bytes: usize,
    ) -> ClipReport {
        // The compressor probed other times than the verifier, so report the worse of the two.
        let super::WorstError { distance, joint, point, time } = made.worst;
        let joint = self.bare.rig.skeleton().joint_path(joint).unwrap_or_default().into();
        let compressor_peak = Peak { distance, joint, point, time };
        ClipReport {
            name: prepared.clip.name().into(),
            bytes: bytes + SECTION_OVERHEAD,
            duration: prepared.clip.duration(),
            tolerance: prepared.settings.compress.tolerance,
            worst: if compressor_peak.distance > measurements.worst.distance {
                compressor_peak
            } else {
                measurements.worst
            },
            error_curve: measurements.curve,
            jitter: measurements.jitter,
            foot_slide: measurements.slide,
            seam: measurements.seam.map(|(peak, _)| peak),
            frames: made.frames,
            frame_rate: made.frame_rate,
            packed_tracks: made.packed_tracks,
            raw_tracks: made.raw_tracks,
            raw_track_cause: made.raw_track_cause,
            decode_time: Duration::ZERO,
            is_cached: false,
        }
    }
}

/// The first check that fails: its name (`None` for the error bound), its peak and its limit.
fn first_failed_check<'a>(
    measurements: &'a Measurements,
    settings: &ClipSettings,
) -> Option<(Option<&'static str>, &'a Peak, f32)> {
    let Measurements { tightest, jitter, slide, seam, .. } = measurements;
    let checks = [
        Some((None, &tightest.0, tightest.1)),
        seam.as_ref()
            .filter(|_| settings.seam.is_some())
            .map(|(peak, allowed)| (Some("seam"), peak, *allowed)),
        settings.max_jitter.map(|allowed| (Some("jitter"), jitter, allowed)),
        slide.as_ref().zip(settings.max_slide).map(|(peak, allowed)| (Some("foot slide"), peak, allowed)),
    ];
    checks.into_iter().flatten().find(|&(_, peak, allowed)| peak.distance > allowed)
}
