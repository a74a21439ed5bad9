//! Packs a clip as it is bound, where that keeps the motion. It spends bits to save time; the cooker
//! does the opposite, in the same format.

use super::end_frames::extended_to_frames;
use super::error_metric::{AdditiveBase, ErrorMetric, probe_times};
use super::layout::MAX_KEY_BITS;
use super::motion::Motion;
use super::resample::{Resampled, grids, has_jump, key_times, pack_nearest};
use super::skeleton::Skeleton;
use crate::math::{Channel, JointGroup};
use glam::{Affine3A, Vec3};

/// The promised error, as a share of the rig's size.
const TOLERANCE: f32 = 1e-4;
/// The share of the tolerance that probes may show; the rest covers the times between them.
const PROBE_MARGIN: f32 = 0.8;
const PROBES_PER_FRAME: usize = 4;
/// Error is measured this share of the rig's size away from each joint, where skin would be.
const SHELL: f32 = 0.03;
/// The keys' own spacing, then finer ones for fast turns, splines and uneven keys.
const DENSITIES: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0];
/// Exporters leave noise in constant channels. A range below this share of the value counts as noise.
const NOISE: f32 = 2e-6;

/// The packed form of exact keys, or `None` if no grid keeps within the tolerance.
pub(super) fn pack(skeleton: &Skeleton, source: &Motion, duration: f64, is_additive: bool) -> Option<Motion> {
    if source.raw.is_empty() || source.raw.iter().any(has_jump) {
        return None;
    }
    let pose = &source.packed.constant_pose();
    let extended = extended_to_frames(&source.raw, duration).map(|tracks| Motion::exact(pose, &tracks));
    let source = extended.as_ref().unwrap_or(source);
    let tracks = &source.raw;
    let rest = is_additive.then(|| Motion::exact(&skeleton.rest_groups, &[]));
    let posed = &rest.as_ref().unwrap_or(source).packed.constant_pose();
    let size = size(skeleton, posed);
    let mut metric =
        ErrorMetric::new(skeleton, Affine3A::IDENTITY, posed, SHELL * size, TOLERANCE * PROBE_MARGIN * size);
    metric.additive_base = rest.as_ref().map(|motion| AdditiveBase { motion, rate: 0.0 });
    let key_times = key_times(tracks);
    grids(tracks, &DENSITIES).into_iter().find_map(|grid| {
        let tracks: Vec<_> = tracks.iter().map(|track| Resampled::new(track, grid)).collect::<Option<_>>()?;
        let times = probe_times(&key_times, grid, PROBES_PER_FRAME);
        // A long chain magnifies small errors, so the second attempt keeps the noise and uses the most bits.
        [true, false]
            .into_iter()
            .map(|is_first| {
                move |track: &_| if is_first { default_widths(track, size) } else { [MAX_KEY_BITS; 3] }
            })
            .map(|widths| Motion { packed: pack_nearest(grid, pose, &tracks, widths), raw: Box::default() })
            .find(|packed| metric.holds(source, packed, &times, 1.0))
    })
}

fn default_widths(track: &Resampled, size: f32) -> [u8; 3] {
    let magnitude = track.high.abs().max_element();
    let (width, noise) = match track.channel {
        Channel::Translation => (20, NOISE * magnitude.max(size)),
        Channel::Rotation => (16, NOISE),
        Channel::Scale => (18, NOISE * magnitude),
    };
    (track.high - track.low).to_array().map(|range| if range > noise { width } else { 0 })
}

/// The diagonal of the box round the joints, at rest or in the clip's first pose, whichever is less.
fn size(skeleton: &Skeleton, first_pose: &[JointGroup]) -> f32 {
    let mut model = Vec::new();
    let diagonals = [&*skeleton.rest_groups, first_pose].map(|pose| {
        skeleton.model_pose(pose, &mut model);
        let places = model.iter().map(|joint| Vec3::from(joint.translation));
        let (low, high) = (places.clone().reduce(Vec3::min), places.reduce(Vec3::max));
        low.zip(high).map_or(0.0, |(low, high)| low.distance(high))
    });
    diagonals.into_iter().filter(|&size| size > 0.0).reduce(f32::min).unwrap_or(1.0)
}
