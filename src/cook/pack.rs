//! Compresses one clip until what the runtime decodes passes every check.

use super::cache::{self, Cache};
use super::prepare::Prepared;
use super::project::Recipe;
use super::report::{ClipReport, Peak};
use super::sources::Bare;
use super::verify::{Findings, Verifier};
use super::{CompressReport, CompressSettings, compress};
use crate::asset::Clip;
use crate::constraints::Setup;
use crate::error::{Error, Result};
use crate::package::SECTION_OVERHEAD;
use std::sync::Arc;
use std::time::Duration;

/// Each is made with a tighter tolerance than the last.
const ATTEMPTS: usize = 8;

pub(super) struct Packer<'a> {
    pub(super) bare: &'a Bare,
    pub(super) legs: Option<&'a Setup>,
    pub(super) cache: &'a Cache<'a>,
}

impl Packer<'_> {
    /// The clip as it is read from its bytes.
    pub(super) fn pack(&self, prepared: &Prepared) -> Result<(Arc<Clip>, ClipReport)> {
        let (rig, Prepared { clip, recipe }) = (&self.bare.rig, prepared);
        let base = recipe.settings.additive_base.as_ref().map(|base| base.to_bytes(rig)).unwrap_or_default();
        let settings = CompressSettings { additive_base: None, ..recipe.settings.clone() };
        let legs = self.legs.map(|setup| (&setup.parts().legs, setup.parts().footing));
        let asked =
            format!("{:?}", (settings, recipe.max_jitter, recipe.max_slide, recipe.seam.is_some(), legs));
        let key = cache::key(&[b"compress", &self.bare.digest, &clip.to_bytes(rig), &base, asked.as_bytes()]);
        let restore = |(report, bytes): (ClipReport, Vec<u8>)| {
            Some((Clip::from_bytes(&bytes, rig).ok()?, ClipReport { is_cached: true, ..report }))
        };
        if let Some(found) = self.cache.get(key).and_then(restore) {
            return Ok(found);
        }

        let verifier = Verifier::new(rig, clip, &recipe.settings, self.legs)?;
        let (mut settings, mut attempts) = (recipe.settings.clone(), 1..ATTEMPTS);
        loop {
            let (packed, made) = compress(clip, rig, &settings)?;
            let bytes = packed.to_bytes(rig);
            let stored = Clip::from_bytes(&bytes, rig)?;
            let findings = verifier.measure(&stored)?;
            match first_fault(&findings, recipe) {
                None => {
                    let report = self.report(prepared, made, findings, bytes.len());
                    self.cache.put(key, &report, &bytes);
                    return Ok((stored, report));
                }
                Some((_, peak, allowed)) if attempts.next().is_some() => {
                    settings.tolerance *= (0.9 * allowed / peak.distance).max(0.1);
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
        findings: Findings,
        bytes: usize,
    ) -> ClipReport {
        // The compressor has looked at other times.
        let super::WorstError { distance, joint, point, time } = made.worst;
        let joint = self.bare.rig.skeleton().joint_path(joint).unwrap_or_default().into();
        let theirs = Peak { distance, joint, point, time };
        ClipReport {
            name: prepared.clip.name().into(),
            bytes: bytes + SECTION_OVERHEAD,
            duration: prepared.clip.duration(),
            tolerance: prepared.recipe.settings.tolerance,
            worst: if theirs.distance > findings.worst.distance { theirs } else { findings.worst },
            error_curve: findings.curve,
            jitter: findings.jitter,
            foot_slide: findings.slide,
            seam: findings.seam.map(|(peak, _)| peak),
            frames: made.frames,
            frame_rate: made.frame_rate,
            packed_tracks: made.packed_tracks,
            raw_tracks: made.raw_tracks,
            decode_time: Duration::ZERO,
            is_cached: false,
        }
    }
}

/// The name of a check over time, if that is what failed; the peak; and what is allowed.
fn first_fault<'a>(findings: &'a Findings, recipe: &Recipe) -> Option<(Option<&'static str>, &'a Peak, f32)> {
    let Findings { tightest, jitter, slide, seam, .. } = findings;
    let checks = [
        Some((None, &tightest.0, tightest.1)),
        seam.as_ref().filter(|_| recipe.seam.is_some()).map(|(peak, allowed)| (Some("seam"), peak, *allowed)),
        recipe.max_jitter.map(|allowed| (Some("jitter"), jitter, allowed)),
        slide.as_ref().zip(recipe.max_slide).map(|(peak, allowed)| (Some("foot slide"), peak, allowed)),
    ];
    checks.into_iter().flatten().find(|&(_, peak, allowed)| peak.distance > allowed)
}
