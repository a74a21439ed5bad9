//! The coordinate systems of a skeleton's and a clip's source files, and how a clip from one file is
//! converted to a skeleton from another.

use super::conversion::{Conversion, Similarity};
use super::names::Names;
use super::rig::UpAxis;
use super::skeleton::Skeleton;
use super::track::Track;
use crate::math::{Channel, affine};
use crate::sort;
use glam::{DMat4, DQuat, Vec3};

/// A USD file's up axis and unit. Between USD files that agree on them, a clip is in its skeleton's space.
pub(crate) type UsdFrame = Option<(UpAxis, f64)>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SkeletonOrigin {
    /// From the file's model space to Y-up metres.
    pub(crate) placement: DMat4,
    pub(crate) usd_frame: UsdFrame,
    /// Its meshes reach so far past its joints that the error of packing, which is measured near the joints,
    /// would show. Such a rig has few joints, so exact keys cost little.
    pub(crate) needs_exact_keys: bool,
    /// What was done to the file's data. Its clips need the same.
    pub(crate) conversion: Option<Conversion>,
}

/// The default is that of a clip which is in its skeleton's space already.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClipOrigin {
    /// For each clip joint, from its parent's space at rest to Y-up metres, where that is known.
    pub(crate) parents: Vec<Option<DMat4>>,
    pub(crate) usd_frame: UsdFrame,
}

impl ClipOrigin {
    /// Brings tracks from the clip's file into the skeleton's model space.
    pub(super) fn fit(
        &self,
        tracks: &mut [Track],
        joints: &Names,
        matches: &[Option<usize>],
        rig: &Skeleton,
        are_deltas: bool,
    ) {
        let Some(origin) = &rig.origin else { return };
        // Deltas have no place in a scene, and no bones to measure.
        if !are_deltas && (self.usd_frame.is_none() || self.usd_frame != origin.usd_frame) {
            self.align(tracks, joints, matches, rig, origin);
        }
        let Some(conversion) = &origin.conversion else { return };
        let conversion = if are_deltas { conversion.without_shift() } else { *conversion };
        for track in tracks {
            let is_root = matches[track.joint].is_some_and(|joint| rig.parent(joint).is_none());
            // A delta turns a joint in its own space.
            *track = conversion.track(track, is_root && !(are_deltas && track.channel == Channel::Rotation));
        }
    }

    /// Scales lengths to the rig's unit, and puts the topmost joints where the clip's own file has them.
    fn align(
        &self,
        tracks: &mut [Track],
        joints: &Names,
        matches: &[Option<usize>],
        rig: &Skeleton,
        origin: &SkeletonOrigin,
    ) {
        let has_matched_ancestor = |joint: usize| {
            let path = joints.get(joint).unwrap_or_default();
            let mut ancestors = path.rmatch_indices('/').filter_map(|(at, _)| joints.find(&path[..at]));
            ancestors.any(|ancestor| matches[ancestor].is_some())
        };
        let mut rest = Vec::new();
        rig.model_pose(&rig.rest_groups, &mut rest);
        let correction = |(joint, parent): (usize, &Option<DMat4>)| {
            let (rig_joint, parent) = (matches[joint]?, parent.filter(|_| !has_matched_ancestor(joint))?);
            let rig_parent = rig.parent(rig_joint).map_or(DMat4::IDENTITY, |parent| {
                let model = affine::widen(&rest[parent]);
                origin.conversion.map_or(model, |done| done.model().inverse() * model * done.joint())
            });
            Similarity::of(&(affine::inverse(&(origin.placement * rig_parent))? * parent))
        };
        let corrections: Vec<Option<Similarity>> = self.parents.iter().enumerate().map(correction).collect();
        let Some(declared) = corrections.iter().flatten().next().map(|first| first.scale.abs()) else {
            return;
        };
        let unit = origin.conversion.map_or(1.0, |done| done.scale());
        let ratios = (tracks.iter())
            .filter(|track| track.channel == Channel::Translation && corrections[track.joint].is_none())
            .filter_map(|track| {
                let bone = rig.rest_pose()[matches[track.joint]?].translation.length();
                Some(f64::from(bone / Vec3::from_slice(&track.keys.values[0]).length()) / unit)
            });
        let scale = plausible_scale(declared, ratios.filter(|ratio| ratio.is_normal()).collect());
        for track in tracks {
            if track.channel == Channel::Translation && scale != 1.0 {
                *track = track.mapped(|value| value.map(|length| length * scale), [0.0; 4]);
            }
            if let Some(correction) = corrections[track.joint].filter(|correction| !is_only_scale(correction))
            {
                *track = Similarity { scale: correction.scale.signum(), ..correction }.before(track);
            }
        }
    }
}

/// Files misstate their units, and rigs get resized as a whole. So the scale that the files declare counts
/// only if it fits the ratios of the bones' lengths better than none does.
fn plausible_scale(declared: f64, mut ratios: Vec<f64>) -> f64 {
    sort::by(&mut ratios, f64::total_cmp);
    let median = ratios.get(ratios.len() / 2).copied().unwrap_or(declared);
    let misfit = |scale: f64| (scale / median).max(median / scale);
    if (declared - 1.0).abs() > 1e-5 && misfit(declared) < misfit(1.0) { declared } else { 1.0 }
}

/// Whether it is a pure scale, up to rounding. The keys then keep their bits.
fn is_only_scale(correction: &Similarity) -> bool {
    let is_unturned = correction.rotation.xyz().abs_diff_eq(DQuat::IDENTITY.xyz(), 1e-7);
    correction.scale > 0.0 && is_unturned && correction.translation.length() < 1e-9
}
