use super::binding::Binding;
use super::curves::CurveSet;
use super::metadata::ClipNotes;
use super::name_rules::{Matcher, Matches, NameRules};
use super::names::Names;
use super::origin::{ClipOrigin, JointMatch};
use super::skeleton::Skeleton;
use super::track::{Timeline, Track};
use crate::error::{Error, Result, require_finite, room_for};
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, PoisonError};

/// Everything in a clip but its name and its joints' keys.
#[derive(Clone, Debug)]
pub(super) struct ClipMetadata {
    pub(super) joints: Arc<Names>,
    pub(super) duration: f64,
    pub(super) curve_names: Arc<Names>,
    pub(super) curves: CurveSet,
    pub(super) keep_exact_keys: bool,
    pub(super) notes: Arc<ClipNotes>,
}

/// An animation: keys for joints that it names by path, and named float curves.
///
/// Load clips from files, or make them with a [`ClipBuilder`](super::ClipBuilder).
#[derive(Debug)]
pub struct Clip {
    name: Arc<str>,
    c_name: CString,
    metadata: Arc<ClipMetadata>,
    /// The keys that `own_binding` does not hold.
    tracks: Vec<Track>,
    /// For a rig's own clip, the binding to that rig. It holds the only copy of the keys that it plays.
    own_binding: Option<Arc<Binding>>,
    other_bindings: Mutex<Vec<Arc<Binding>>>,
    bind_settings: BindSettings,
}

/// How a clip is matched and converted to a skeleton when it is bound.
#[derive(Clone, Debug)]
struct BindSettings {
    rules: Arc<NameRules>,
    /// `own_binding` was made under other rules, so it only holds keys.
    has_new_rules: bool,
    /// See [`Matcher::above`].
    above: Option<Arc<str>>,
    /// Set while `tracks` are as a file gave them.
    origin: Option<Arc<ClipOrigin>>,
}

impl Clip {
    pub(super) fn new(
        name: &str,
        metadata: Arc<ClipMetadata>,
        tracks: Vec<Track>,
        own_binding: Option<Arc<Binding>>,
    ) -> Self {
        Self::with_rules(name, metadata, tracks, own_binding, Arc::default())
    }

    pub(super) fn with_rules(
        name: &str,
        metadata: Arc<ClipMetadata>,
        tracks: Vec<Track>,
        own_binding: Option<Arc<Binding>>,
        rules: Arc<NameRules>,
    ) -> Self {
        let (c_name, other_bindings) = (CString::new(name).unwrap_or_default(), Mutex::default());
        let bind_settings = BindSettings { rules, has_new_rules: false, above: None, origin: None };
        Self { name: name.into(), c_name, metadata, tracks, own_binding, other_bindings, bind_settings }
    }

    /// Unique among a rig's clips.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Seconds from the first key to the last, over all channels and curves.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.metadata.duration
    }

    /// Its events, markers and root motion.
    #[inline]
    pub fn notes(&self) -> &ClipNotes {
        &self.metadata().notes
    }

    /// Whether its keys are deltas, to be added to a pose.
    pub fn is_additive(&self) -> bool {
        self.notes().is_additive
    }

    /// The clip's own joint paths, which need not be those of any rig.
    pub fn joint_paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.metadata.joints.iter()
    }

    /// The names of its curves, in order.
    pub fn curve_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.metadata.curve_names.iter()
    }

    /// The index of the curve with this name.
    pub fn find_curve(&self, name: &str) -> Result<usize> {
        self.metadata
            .curve_names
            .find(name)
            .ok_or_else(|| Error::NameNotFound { what: "curve", name: name.into() })
    }

    /// Writes every curve's value at a time in seconds, which is clamped to the clip.
    pub fn sample_curves(&self, time: f64, out: &mut [f32]) -> Result<()> {
        require_finite(time.is_finite(), "time")?;
        let out = room_for(out, self.metadata.curve_names.len(), "curve values")?;
        self.visit_curves(time.clamp(0.0, self.duration()), |curve, value| out[curve] = value);
        Ok(())
    }

    /// Each curve's keys.
    pub(crate) fn curve_timelines(&self) -> Vec<Timeline<f32>> {
        self.metadata.curves.timelines(self.duration())
    }

    /// The clip with other keys for its curves.
    pub(crate) fn with_curves(&self, curves: CurveSet) -> Self {
        self.with_metadata(Arc::new(ClipMetadata { curves, ..self.metadata().clone() }))
    }

    pub(crate) fn has_packed_curves(&self) -> bool {
        self.metadata.curves.packed().is_some()
    }

    pub(crate) fn curve_name(&self, curve: usize) -> Option<&str> {
        self.metadata.curve_names.get(curve)
    }

    /// Calls `visit` with each curve's index and its value at a time within the clip, in no particular order.
    #[inline]
    pub(crate) fn visit_curves(&self, time: f64, visit: impl FnMut(usize, f32)) {
        self.metadata().curves.sample(time, visit);
    }

    pub(crate) fn curve_value(&self, curve: usize, time: f64) -> f32 {
        self.metadata.curves.value(curve, time)
    }

    /// The value of the curve with this name, if there is one.
    pub(crate) fn curve_at(&self, name: &str, time: f64) -> Option<f32> {
        Some(self.metadata.curves.value(self.metadata.curve_names.find(name)?, time))
    }

    /// The clip's binding to a skeleton. It is made on first use, which takes a lock and packs the keys.
    ///
    /// A clip from a file is brought into the unit and axes of a skeleton from a file.
    pub fn bind(&self, skeleton: &Arc<Skeleton>) -> Arc<Binding> {
        if let Some(own_binding) = self
            .own_binding
            .as_ref()
            .filter(|own_binding| own_binding.fits(skeleton) && !self.bind_settings.has_new_rules)
        {
            return own_binding.clone();
        }
        let mut bindings = self.other_bindings.lock().unwrap_or_else(PoisonError::into_inner);
        bindings.retain(|binding| binding.skeleton_is_alive());
        if let Some(binding) = bindings.iter().find(|binding| binding.was_made_for(skeleton)) {
            return binding.clone();
        }
        let (matches, tracks) = self.fitted_tracks(skeleton);
        let exact =
            self.metadata.keep_exact_keys || skeleton.origin.is_some_and(|origin| origin.needs_exact_keys);
        let binding =
            Arc::new(Binding::new(skeleton, &matches, tracks, self.duration(), exact, self.is_additive()));
        bindings.push(binding.clone());
        binding
    }

    /// Each clip joint's rig joint, and the keys in the skeleton's unit and axes, still by clip joint.
    pub(super) fn fitted_tracks(&self, skeleton: &Skeleton) -> (Matches, Vec<Track>) {
        let (matches, mut tracks) = (self.matcher(skeleton).matches(), self.tracks.clone());
        if let Some(origin) = self.origin() {
            let joints = JointMatch::new(&self.metadata.joints, &matches, skeleton);
            origin.fit(&mut tracks, &joints, self.is_additive(), self.own_binding.is_none());
        }
        tracks.extend(self.own_binding.iter().flat_map(|binding| binding.clip_tracks(self.duration())));
        (matches, tracks)
    }

    /// Where its keys come from, while they are as a file gave them.
    pub(super) fn origin(&self) -> Option<&ClipOrigin> {
        self.bind_settings.origin.as_deref()
    }

    pub(super) fn name_rules(&self) -> &NameRules {
        &self.bind_settings.rules
    }

    /// For each clip joint, whether a binding has its motion baked into the joints below it.
    pub(super) fn baked_locators(&self, binding: &Binding) -> Vec<bool> {
        let bakes = self.origin().is_some_and(|origin| origin.is_from_clip_file)
            && self.own_binding.is_none()
            && !self.is_additive();
        let paths = &self.metadata.joints;
        let mut is_baked = vec![false; paths.len()];
        for (_, path) in
            paths.iter().enumerate().filter(|&(joint, _)| bakes && binding.rig_joint(joint).is_some())
        {
            let ancestors = || path.rmatch_indices('/').filter_map(|(at, _)| paths.find(&path[..at]));
            if ancestors().all(|above| binding.rig_joint(above).is_none()) {
                ancestors().for_each(|above| is_baked[above] = true);
            }
        }
        is_baked
    }

    /// How the skeleton of its file differs from this one, if that would deform a rig.
    pub(crate) fn describe_mismatch(&self, skeleton: &Skeleton) -> Option<String> {
        let is_comparable = self.own_binding.is_none() && !self.is_additive();
        let origin = self.origin().filter(|origin| origin.is_from_clip_file && is_comparable)?;
        let matches = self.matcher(skeleton).matches();
        origin.describe_mismatch(&self.tracks, &JointMatch::new(&self.metadata.joints, &matches, skeleton))
    }

    /// A clip of the skeleton `own` as if it came from a clip file, so that binding fits it to another.
    pub(crate) fn as_clip_file(&self, own: &Skeleton, rotations_only: bool) -> Self {
        let metadata = ClipMetadata { joints: own.paths.clone(), ..self.metadata().clone() };
        let tracks = self.tracks_on(own).into_iter().flatten().flatten().collect();
        let mut clip = Self::new(&self.name, Arc::new(metadata), tracks, None);
        let rest_pose = own.rest_pose().iter().copied().map(Some).collect();
        clip.set_origin(
            ClipOrigin { rest_pose, rotations_only, is_from_clip_file: true, ..Default::default() },
            None,
        );
        clip
    }

    /// The same clip, which binds under these rules.
    pub fn with_name_rules(&self, rules: &NameRules) -> Arc<Self> {
        let has_new_rules = self.bind_settings.has_new_rules || *self.bind_settings.rules != *rules;
        let bind_settings =
            BindSettings { rules: Arc::new(rules.clone()), has_new_rules, ..self.bind_settings.clone() };
        Arc::new(Self { bind_settings, ..self.renamed(&self.name) })
    }

    /// The fewest rules under which more of the clip's joints would match, if there are any.
    pub fn suggest_name_rules(&self, skeleton: &Skeleton) -> Option<NameRules> {
        self.matcher(skeleton).suggestion().map(|(rules, _)| rules)
    }

    /// Suggests name rules, to end a warning about unmatched joints. Empty if no rule would help.
    pub(super) fn name_rule_hint(&self, skeleton: &Skeleton) -> String {
        let advise = |(rules, count)| format!("; {count} would match under the name rules: {rules}");
        self.matcher(skeleton).suggestion().map(advise).unwrap_or_default()
    }

    fn matcher<'a>(&'a self, rig: &'a Skeleton) -> Matcher<'a> {
        let BindSettings { rules, above, .. } = &self.bind_settings;
        Matcher { clip: &self.metadata.joints, above: above.as_deref(), rig, rules }
    }

    /// Marks the keys as a file's. `above` is the path of the node that the joints hang from, if any does.
    pub(crate) fn set_origin(&mut self, origin: ClipOrigin, above: Option<&str>) {
        (self.bind_settings.origin, self.bind_settings.above) =
            (Some(Arc::new(origin)), above.map(Into::into));
    }

    /// This clip as a rig holds it, without the source keys that `binding` replaces.
    pub(super) fn with_own_binding(&self, name: &str, binding: Arc<Binding>) -> Self {
        let mut unmatched = self.all_tracks();
        let is_baked = self.baked_locators(&binding);
        unmatched.retain(|track| binding.rig_joint(track.joint).is_none() && !is_baked[track.joint]);
        let origin = self.bind_settings.origin.clone().filter(|_| !unmatched.is_empty());
        let bind_settings = BindSettings { origin, has_new_rules: false, ..self.bind_settings.clone() };
        Self { bind_settings, ..Self::new(name, self.metadata.clone(), unmatched, Some(binding)) }
    }

    /// The keys that it has for a skeleton, none of them packed.
    #[cfg(feature = "cook")]
    pub(crate) fn exact_binding(&self, skeleton: &Arc<Skeleton>) -> Binding {
        let (matches, tracks) = self.fitted_tracks(skeleton);
        Binding::new(skeleton, &matches, tracks, self.duration(), true, self.is_additive())
    }

    /// The clip with another motion in the place of its exact binding's.
    #[cfg(feature = "cook")]
    pub(crate) fn with_motion(&self, mut binding: Binding, motion: super::motion::Motion) -> Self {
        binding.motion = motion;
        self.with_own_binding(self.name(), Arc::new(binding))
    }

    /// The same clip under another name, which must not be empty or hold a NUL.
    pub(crate) fn renamed(&self, name: &str) -> Self {
        let clip = Self::new(name, self.metadata.clone(), self.tracks.clone(), self.own_binding.clone());
        Self { bind_settings: self.bind_settings.clone(), ..clip }
    }

    #[inline]
    pub(super) fn metadata(&self) -> &ClipMetadata {
        &self.metadata
    }

    pub(super) fn with_metadata(&self, metadata: Arc<ClipMetadata>) -> Self {
        Self { metadata, ..self.renamed(&self.name) }
    }

    /// As [`Clip::with_metadata`], for metadata under which a rig's own binding no longer holds.
    pub(super) fn unbound(&self, metadata: Arc<ClipMetadata>) -> Self {
        let origin = self.bind_settings.origin.clone().filter(|_| self.own_binding.is_none());
        let bind_settings = BindSettings { origin, ..self.bind_settings.clone() };
        Self { bind_settings, ..Self::new(&self.name, metadata, self.all_tracks(), None) }
    }

    pub(super) fn all_tracks(&self) -> Vec<Track> {
        self.tracks
            .iter()
            .cloned()
            .chain(self.own_binding.iter().flat_map(|own_binding| own_binding.clip_tracks(self.duration())))
            .collect()
    }

    pub(crate) fn shared_name(&self) -> Arc<str> {
        self.name.clone()
    }

    pub(crate) fn c_name(&self) -> &CStr {
        &self.c_name
    }

    pub(crate) fn c_joint_path(&self, joint: usize) -> Option<&CStr> {
        self.metadata.joints.get_c(joint)
    }

    pub(crate) fn c_curve_name(&self, curve: usize) -> Option<&CStr> {
        self.metadata.curve_names.get_c(curve)
    }
}
