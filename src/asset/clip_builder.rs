//! Makes a clip from arrays, and checks them.

use super::clip::{Clip, ClipMetadata};
use super::names::{NameError, Names};
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Error, Result};
use crate::math::{Channel, quat};
use crate::sort;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// The keys of one channel or curve.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys<T> {
    times: Arc<[f64]>,
    values: Vec<T>,
    interpolation: Interpolation,
    tangents: Vec<[T; 2]>,
}

impl<T> Keys<T> {
    /// Linear keys: one value for each time. Times are in seconds from any origin, and never fall;
    /// two keys at one time make a jump. Pass clones of one `Arc` to share times between channels.
    pub fn new(times: impl Into<Arc<[f64]>>, values: impl Into<Vec<T>>) -> Self {
        let (times, values) = (times.into(), values.into());
        Self { times, values, interpolation: Interpolation::Linear, tangents: Vec::new() }
    }

    /// Cubic keys. Each has two tangents: the change per second into it, and out of it.
    pub fn cubic(
        times: impl Into<Arc<[f64]>>,
        values: impl Into<Vec<T>>,
        tangents: impl Into<Vec<[T; 2]>>,
    ) -> Self {
        Self { interpolation: Interpolation::Cubic, tangents: tangents.into(), ..Self::new(times, values) }
    }

    /// One value for all time, which does not count for the clip's duration.
    pub fn constant(value: T) -> Self {
        Self::new([], vec![value])
    }

    /// The same keys with another interpolation.
    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        let tangents = if interpolation == Interpolation::Cubic { self.tangents } else { Vec::new() };
        Self { interpolation, tangents, ..self }
    }

    #[cfg(feature = "gltf")]
    pub(crate) fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    pub(crate) fn map<U>(self, convert: impl Fn(T) -> U) -> Keys<U> {
        let Self { times, values, interpolation, tangents } = self;
        let tangents = tangents.into_iter().map(|pair| pair.map(&convert)).collect();
        Keys { times, values: values.into_iter().map(convert).collect(), interpolation, tangents }
    }

    /// Whether some value is not at rest, or some tangent is not flat.
    #[cfg(feature = "gltf")]
    pub(crate) fn is_animated(&self, is_rest: impl Fn(&T) -> bool, is_flat: impl Fn(&T) -> bool) -> bool {
        !(self.values.iter().all(is_rest) && self.tangents.as_flattened().iter().all(is_flat))
    }

    fn check(&self, is_finite: impl Fn(&T) -> bool) -> Result<(), String> {
        let (times, values) = (self.times.len(), self.values.len());
        if values != times.max(1) {
            return Err(format!("has {values} values for {times} times"));
        }
        if self.interpolation == Interpolation::Cubic && self.tangents.len() != values {
            return Err(format!("has {} pairs of tangents for {values} cubic keys", self.tangents.len()));
        }
        if let Some(key) = self.tangents.iter().position(|pair| !pair.iter().all(&is_finite)) {
            return Err(format!("has a tangent that is not finite at key {key}"));
        }
        if let Some(key) = self.times.iter().position(|time| !time.is_finite()) {
            return Err(format!("has a time that is not finite at key {key}"));
        }
        if let Some(key) = self.times.windows(2).position(|pair| pair[1] < pair[0]) {
            let (from, to) = (self.times[key], self.times[key + 1]);
            return Err(format!("has times that fall from {from} to {to} at key {}", key + 1));
        }
        match self.values.iter().position(|value| !is_finite(value)) {
            Some(key) => Err(format!("has a value that is not finite at key {key}")),
            None => Ok(()),
        }
    }
}

/// Gathers a clip's keys. [`ClipBuilder::build`] reports any fault in them.
#[derive(Clone, Debug)]
pub struct ClipBuilder {
    name: String,
    joints: Vec<String>,
    tracks: Vec<(usize, Channel, Keys<[f32; 4]>)>,
    curves: Vec<(String, Keys<f32>)>,
    span: Option<(f64, f64)>,
    keep_exact_keys: bool,
}

impl ClipBuilder {
    /// Starts a clip for these joint paths. The keys name a joint by its index in them.
    pub fn new(name: impl Into<String>, joints: &[impl AsRef<str>]) -> Self {
        Self {
            name: name.into(),
            joints: joints.iter().map(|joint| joint.as_ref().into()).collect(),
            tracks: Vec::new(),
            curves: Vec::new(),
            span: None,
            keep_exact_keys: false,
        }
    }

    /// Adds a joint's translation keys.
    pub fn translations(&mut self, joint: usize, keys: Keys<Vec3>) -> &mut Self {
        self.tracks.push((joint, Channel::Translation, keys.map(|value| value.extend(0.0).into())));
        self
    }

    /// Adds a joint's rotation keys, of any length but zero.
    pub fn rotations(&mut self, joint: usize, keys: Keys<Quat>) -> &mut Self {
        self.tracks.push((joint, Channel::Rotation, keys.map(Into::into)));
        self
    }

    /// Adds a joint's scale keys.
    pub fn scales(&mut self, joint: usize, keys: Keys<Vec3>) -> &mut Self {
        self.tracks.push((joint, Channel::Scale, keys.map(|value| value.extend(0.0).into())));
        self
    }

    /// Adds a named float curve.
    pub fn curve(&mut self, name: impl Into<String>, keys: Keys<f32>) -> &mut Self {
        self.curves.push((name.into(), keys));
        self
    }

    /// Makes the clip reach to this time as a key there would, for a source key that has no value.
    pub(crate) fn include_time(&mut self, seconds: f64) -> &mut Self {
        let (first, last) = self.span.unwrap_or((seconds, seconds));
        self.span = Some((first.min(seconds), last.max(seconds)));
        self
    }

    /// Keeps the clip from being packed when it is bound: exact, but larger and slower.
    pub fn keep_exact_keys(&mut self, keep: bool) -> &mut Self {
        self.keep_exact_keys = keep;
        self
    }

    /// Checks the keys and makes the clip. Its time 0 is its first key, and it ends at its last.
    pub fn build(&self) -> Result<Arc<Clip>> {
        self.build_unshared().map(Arc::new)
    }

    pub(crate) fn build_unshared(&self) -> Result<Clip> {
        self.checked().map_err(|reason| Error::MalformedClip { clip: self.name.clone(), reason })
    }

    fn checked(&self) -> Result<Clip, String> {
        check_name(&self.name)?;
        let (metadata, tracks) = self.checked_parts(Arc::new(distinct(&self.joints, "joint")?))?;
        Ok(Clip::new(&self.name, Arc::new(metadata), tracks, None))
    }

    /// Checks the keys for these joints, in place of the builder's own.
    pub(super) fn checked_parts(&self, joints: Arc<Names>) -> Result<(ClipMetadata, Vec<Track>), String> {
        let curve_names = distinct(&self.curves.iter().map(|(name, _)| name).collect::<Vec<_>>(), "curve")?;
        let (start, end) = self.key_span();
        let mut shift = TimeShift { start, known: Vec::new() };
        let mut tracks = Vec::with_capacity(self.tracks.len());
        for &(joint, channel, ref keys) in &self.tracks {
            let what = channel.name();
            let path = (joints.get(joint))
                .ok_or_else(|| format!("it has {what} keys for joint {joint} of {}", joints.len()))?;
            let values = track_values(channel, keys)
                .map_err(|fault| format!("the {what} of joint '{path}' {fault}"))?;
            tracks.push(Track { joint, channel, keys: shift.timeline(keys, values) });
        }
        sort::by_key(&mut tracks, |track| (track.joint, track.channel));
        if let Some([track, _]) =
            tracks.array_windows().find(|[a, b]| (a.joint, a.channel) == (b.joint, b.channel))
        {
            return Err(format!(
                "joint '{}' has {} keys twice",
                joints.get(track.joint).unwrap_or_default(),
                track.channel.name()
            ));
        }
        let mut curves = Vec::with_capacity(self.curves.len());
        for (name, keys) in &self.curves {
            keys.check(|value| value.is_finite()).map_err(|fault| format!("curve '{name}' {fault}"))?;
            curves.push(shift.timeline(keys, keys.values.as_slice().into()));
        }
        let duration = end - start;
        if !duration.is_finite() {
            return Err("its duration is not finite".into());
        }
        let (keep_exact_keys, notes) = (self.keep_exact_keys, Default::default());
        Ok((
            ClipMetadata {
                joints,
                duration,
                curve_names: curve_names.into(),
                curves: curves.into_iter().collect(),
                keep_exact_keys,
                notes,
            },
            tracks,
        ))
    }

    fn key_span(&self) -> (f64, f64) {
        let tracks = self.tracks.iter().map(|(_, _, keys)| &keys.times);
        (tracks.chain(self.curves.iter().map(|(_, keys)| &keys.times)))
            .filter_map(|times| Some((*times.first()?, *times.last()?)))
            .chain(self.span)
            .reduce(|(first, last), (from, to)| (first.min(from), last.max(to)))
            .unwrap_or_default()
    }
}

/// Moves key times to start at zero, and lets channels share equal ones.
struct TimeShift<'a> {
    start: f64,
    /// The source's times, with the shifted ones.
    known: Vec<(&'a [f64], Arc<[f64]>)>,
}

impl<'a> TimeShift<'a> {
    /// An exporter uses a few lists of times, or else one for each channel.
    const SEARCH_DEPTH: usize = 8;

    fn timeline<T: Copy>(&mut self, keys: &'a Keys<T>, values: Arc<[T]>) -> Timeline<T> {
        let mut recent = self.known.iter().rev().take(Self::SEARCH_DEPTH);
        let times = recent.find(|(source, _)| *source == &*keys.times).map(|(_, shifted)| shifted.clone());
        let times = times.unwrap_or_else(|| {
            let shifted: Arc<[f64]> = keys.times.iter().map(|time| time - self.start).collect();
            self.known.push((&keys.times, shifted.clone()));
            shifted
        });
        Timeline {
            times,
            values,
            interpolation: keys.interpolation,
            tangents: keys.tangents.as_slice().into(),
        }
    }
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains('\0') {
        Err("its name is empty or holds a NUL".into())
    } else {
        Ok(())
    }
}

fn distinct(list: &[impl AsRef<str>], what: &str) -> Result<Names, String> {
    Names::new(list).map_err(|fault| match fault {
        NameError::Repeated(index) => format!("{what} '{}' is listed twice", list[index].as_ref()),
        NameError::EmptyOrWithNul(index) => format!("the name of {what} {index} is empty or holds a NUL"),
    })
}

fn track_values(channel: Channel, keys: &Keys<[f32; 4]>) -> Result<Arc<[[f32; 4]]>, String> {
    keys.check(|value| value.iter().all(|component| component.is_finite()))?;
    if channel != Channel::Rotation {
        return Ok(keys.values.as_slice().into());
    }
    let unit = |(key, &value)| {
        quat::unit(Quat::from_array(value)).map(Into::into).ok_or_else(|| format!("is zero at key {key}"))
    };
    keys.values.iter().enumerate().map(unit).collect()
}
