//! Goals over spans of a clip's time.

use super::entry::{Entry, Origin, TagFeed};
use super::{ChainKey, Constraints, Goal, fade};
use crate::asset::{Clip, Rig, Skeleton};
use crate::error::{Error, Result, require, require_finite, require_fraction, require_non_negative};
use crate::pose::Playhead;
use serde::Serialize;
use std::sync::Arc;

/// A goal over a span of a clip's time. Its phase runs from 0 to 1 over the span.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tag {
    /// The goal.
    pub goal: Goal,
    /// Seconds from the clip's start.
    pub start: f64,
    /// Seconds from the clip's start. If it is before `start`, the span wraps around the end of the loop.
    pub end: f64,
    /// Seconds after `start` over which the weight rises.
    pub ramp_in: f32,
    /// Seconds before `end` over which it falls.
    pub ramp_out: f32,
}

impl Tag {
    /// A span with no ramps: the goal's ease times soften its ends.
    pub fn new(goal: Goal, start: f64, end: f64) -> Self {
        Self { goal, start, end, ramp_in: 0.0, ramp_out: 0.0 }
    }

    /// The weight and phase at a time, if that is within the span.
    fn at(&self, time: f64, duration: f64) -> Option<(f32, f32)> {
        let seam = if self.end < self.start { duration } else { 0.0 };
        let length = self.end + seam - self.start;
        let since = if time < self.start { time + seam - self.start } else { time - self.start };
        (0.0..=length).contains(&since).then(|| {
            let ramp = |seconds: f64, ramp: f32| fade::eased(fade::steps(seconds as f32, ramp));
            let phase = if length > 0.0 { since / length } else { 0.0 };
            (ramp(since, self.ramp_in).min(ramp(length - since, self.ramp_out)), phase as f32)
        })
    }

    pub(super) fn check_span(&self, duration: f64) -> Result<()> {
        require_finite(self.start.is_finite() && self.end.is_finite(), "a tag's span")?;
        // Authors write rounded durations.
        let is_within = |time: f64| (0.0..=duration + 1e-3).contains(&time);
        require(is_within(self.start) && is_within(self.end), "a tag's span", "within its clip")?;
        require_non_negative(self.ramp_in.into(), "a tag's ramp")?;
        require_non_negative(self.ramp_out.into(), "a tag's ramp")
    }
}

/// The tags of one clip. Immutable, and shared by all characters with the joints of its rig.
#[derive(Debug)]
pub struct TagTrack {
    id: u64,
    clip_name: Arc<str>,
    duration: f64,
    skeleton: Arc<Skeleton>,
    tags: Box<[Tag]>,
    keys: Box<[ChainKey]>,
}

impl TagTrack {
    /// Checks the tags against the rig and the clip.
    pub fn new(rig: &Rig, clip: &Clip, tags: &[Tag]) -> Result<Arc<Self>> {
        let (skeleton, duration) = (rig.skeleton().clone(), clip.duration());
        let check = |tag: &Tag| {
            tag.check_span(duration)?;
            let (goal, key) = tag.goal.checked(&skeleton)?;
            Ok((Tag { goal, start: tag.start.min(duration), end: tag.end.min(duration), ..*tag }, key))
        };
        let (tags, keys): (Vec<_>, Vec<_>) = tags.iter().map(check).collect::<Result<_>>()?;
        let content = postcard::to_extend(&(clip.name(), duration, &tags), Vec::new()).unwrap_or_default();
        let (id, clip_name) = (crate::record::hash(&content).max(1), clip.shared_name());
        Ok(Arc::new(Self { id, clip_name, duration, skeleton, tags: tags.into(), keys: keys.into() }))
    }

    /// Identifies the track in reports and checkpoints. It is a hash of the content, and is never zero.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The name of the clip that it was made for.
    pub fn clip_name(&self) -> &str {
        &self.clip_name
    }

    pub(crate) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        if self.skeleton.has_same_joints(skeleton) {
            Ok(())
        } else {
            Err(Error::WrongRig { what: "tag track" })
        }
    }

    /// The tags, in the order given.
    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }
}

impl Constraints {
    /// Puts the tags at a playhead's time into the stack's tag buffer, for its next call. `weight` is the
    /// clip's weight in the blend. A tag that is no longer fed fades out.
    pub fn feed_tags(&mut self, track: &TagTrack, playhead: &Playhead, weight: f32) -> Result<()> {
        let is_its_clip = playhead.clip().duration() == track.duration;
        require(is_its_clip, "a tag track", "fed by a playhead of the clip that it was made for")?;
        self.feed_tags_at(track, playhead.time(), weight)
    }

    /// As [`Constraints::feed_tags`], at a time in seconds.
    pub fn feed_tags_at(&mut self, track: &TagTrack, time: f64, weight: f32) -> Result<()> {
        require_fraction(weight, "the clip's weight")?;
        require_finite(time.is_finite(), "the time")?;
        self.feed_tag_tracks(std::iter::once((track, time, |_| weight)))
    }

    /// Feeds several tracks, or on failure none. Each comes with a time and with its weight in a joint.
    pub(crate) fn feed_tag_tracks<'a>(
        &mut self,
        feeds: impl Iterator<Item = (&'a TagTrack, f64, impl Fn(usize) -> f32 + Clone)> + Clone,
    ) -> Result<()> {
        feeds.clone().try_for_each(|(track, ..)| track.require_fit(self.rig.skeleton()))?;
        let active = feeds.flat_map(|(track, time, weight_at)| {
            track.tags.iter().enumerate().filter_map(move |(index, tag)| {
                let (ramp, phase) = tag.at(time.clamp(0.0, track.duration), track.duration)?;
                let weight = weight_at(tag.goal.chain.end);
                (weight > 0.0).then_some((track, index, ramp * weight, phase))
            })
        });
        let missing = (active.clone().filter(|&(track, index, ..)| self.tag_entry(track, index).is_none()))
            .map(|(track, index, ..)| (track.id, index));
        // A clip that plays twice needs one entry for each tag.
        let is_first =
            |&(place, tag): &(usize, _)| !missing.clone().take(place).any(|earlier| earlier == tag);
        self.goals.entries.require_room(missing.clone().enumerate().filter(is_first).count())?;
        for (track, index, fed, phase) in active {
            let entry = match self.tag_entry(track, index) {
                Some(entry) => entry,
                None => self.insert(new_entry(track, index, &track.tags[index]))?.index as usize,
            };
            let Entry { origin: Origin::Tag(feed), goal, .. } = &mut self.goals.entries[entry] else {
                continue;
            };
            let before = feed.pending.unwrap_or(0.0);
            // If two playheads feed one tag, the one with the higher weight sets the phase.
            if fed >= before {
                goal.phase = phase;
            }
            feed.pending = Some(before + fed);
        }
        Ok(())
    }

    pub(super) fn tag_entry(&self, track: &TagTrack, index: usize) -> Option<usize> {
        let is_it = |origin| matches!(origin, Origin::Tag(feed) if feed.track == track.id && feed.index as usize == index);
        self.goals
            .entries
            .iter()
            .find(|(_, entry)| is_it(entry.origin))
            .map(|(handle, _)| handle.index as usize)
    }
}

fn new_entry(track: &TagTrack, index: usize, tag: &Tag) -> Entry {
    let quicker = |ease: f32, ramp: f32| if ramp > 0.0 { ease.min(ramp) } else { ease };
    let ease = [quicker(tag.goal.ease_in, tag.ramp_in), quicker(tag.goal.ease_out, tag.ramp_out)];
    let length = (tag.end - tag.start + if tag.end < tag.start { track.duration } else { 0.0 }) as f32;
    let feed = TagFeed {
        track: track.id,
        index: index as u32,
        ease,
        length,
        last_phase: 0.0,
        pending: None,
        weight: None,
    };
    Entry::new((tag.goal, track.keys[index]), Origin::Tag(feed))
}
