//! A motion matching database: the frames of some of a rig's clips, each described by a vector of features.

mod index;
mod schema;
mod space;
mod span;
mod stored;

pub(crate) use index::{FANOUT, Index, IntRow, Level};
pub use schema::{Feature, FeatureChannel, MAX_CHANNELS, MAX_FEATURES};
#[cfg(feature = "cook")]
pub(crate) use schema::{LONGEST_FUTURE, LONGEST_PAST, MAX_WEIGHT};
pub(crate) use space::{FeatureSpace, Point};
pub(crate) use span::Span;
#[cfg(feature = "cook")]
pub(crate) use stored::MAX_FRAMES;

use super::{Clip, Label, Rig};
use crate::error::{Error, Result, require_index};
use std::sync::Arc;

pub(crate) const MAX_TAGS: usize = u32::BITS as usize;
pub(crate) const MAX_FEET: usize = u8::BITS as usize;
/// The largest size of a cost bias.
pub(crate) const MAX_BIAS: f32 = 1000.0;
/// What a frame costs besides its features if nothing follows it. This fades out over the seconds before that.
const END_BIAS: f32 = 1.0;
const END_SECONDS: f32 = 1.0;

/// The frames that a search may return, by their tags. Each bit is an index in [`Database::tags`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct TagFilter {
    /// A frame must have all of these.
    pub required: u32,
    /// It must have none of these.
    pub forbidden: u32,
}

impl TagFilter {
    /// A filter from its two sets of bits.
    pub const fn new(required: u32, forbidden: u32) -> Self {
        Self { required, forbidden }
    }

    pub(crate) fn accepts(self, tags: u32) -> bool {
        tags & self.required == self.required && tags & self.forbidden == 0
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self::new(self.required | other.required, self.forbidden | other.forbidden)
    }
}

/// The tags and the bias of the frames from `first` up to the next run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    pub(crate) first: u32,
    pub(crate) tags: u32,
    pub(crate) bias: f32,
}

/// What playback needs to know about the rig's body.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    /// The heading that the rig faces in character space.
    pub(crate) forward: f32,
    /// Its size as a multiple of a person's.
    pub(crate) size: f32,
    /// The ankle of each bit of a frame's contacts.
    pub(crate) feet: Vec<u32>,
    /// Each is a hip, a knee and an ankle, for warping.
    pub(crate) legs: Vec<[u32; 3]>,
    pub(crate) chest: Option<u32>,
}

/// All that a database is assembled from, apart from its frames' features and their order.
#[derive(Debug)]
pub(crate) struct Contents {
    pub(crate) name: Label,
    pub(crate) body: Body,
    pub(crate) channels: Vec<FeatureChannel>,
    pub(crate) space: FeatureSpace,
    pub(crate) tags: Vec<Label>,
    /// Both lists start at frame 0, and rise.
    pub(crate) spans: Vec<Span>,
    pub(crate) runs: Vec<Run>,
    /// For each frame, a bit for each foot that is down.
    pub(crate) contacts: Vec<u8>,
    /// The frame at which a character starts.
    pub(crate) start: u32,
}

impl Contents {
    #[inline]
    pub(crate) fn span_of(&self, frame: u32) -> usize {
        self.spans.partition_point(|span| span.first <= frame) - 1
    }

    #[inline]
    pub(crate) fn run_of(&self, frame: u32) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.first <= frame) - 1]
    }

    /// The frames to which a search can lead, in rising order.
    pub(crate) fn searched_frames(&self) -> impl Iterator<Item = u32> + Clone {
        self.spans.iter().flat_map(|span| span.first..span.first + span.searched)
    }

    /// Whether a search with this filter finds anything.
    pub(crate) fn has_frames(&self, tags: TagFilter) -> bool {
        let ends = self.runs.iter().skip(1).map(|run| run.first).chain([self.contacts.len() as u32]);
        self.runs.iter().zip(ends).filter(|(run, _)| tags.accepts(run.tags)).any(|(run, end)| {
            let spans = self.spans[self.span_of(run.first)..].iter();
            spans
                .take_while(|span| span.first < end)
                .any(|span| run.first.max(span.first) < span.first + span.searched)
        })
    }

    fn bias(&self, frame: u32) -> i32 {
        let span = &self.spans[self.span_of(frame)];
        let left = span.seconds_left(span.time_of(frame)) as f32;
        self.space.to_steps(self.run_of(frame).bias + END_BIAS * (1.0 - left / END_SECONDS).max(0.0))
    }
}

/// The frames that motion matching chooses from. The cooker builds it, and a rig brings it from its package.
/// Immutable, and shared by all characters.
#[derive(Debug)]
pub struct Database {
    pub(crate) contents: Contents,
    pub(crate) index: Index,
}

impl Database {
    /// `points` has each frame's coordinates. `order` lists the searched frames as the leaves of the tree hold them.
    pub(crate) fn assemble(contents: Contents, points: &[i16], order: &[u32]) -> Self {
        let describe = |frame| (contents.bias(frame), contents.run_of(frame).tags);
        Self { index: Index::new(points, contents.space.width(), order, &describe), contents }
    }

    /// Unique among a rig's databases.
    pub fn name(&self) -> &str {
        &self.contents.name
    }

    /// The number of frames, of all its clips together.
    pub fn frame_count(&self) -> usize {
        self.contents.contacts.len()
    }

    /// The floats that describe a frame: those of each channel in turn.
    pub fn feature_count(&self) -> usize {
        self.contents.space.means.len()
    }

    /// Its schema.
    pub fn channels(&self) -> &[FeatureChannel] {
        &self.contents.channels
    }

    /// The names of its tags, in the order of their bits.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &str> {
        self.contents.tags.iter().map(Label::as_str)
    }

    /// The bit of the tag with this name.
    pub fn find_tag(&self, name: &str) -> Result<u32> {
        let place = self.tags().position(|tag| tag == name);
        place.map(|place| 1 << place).ok_or_else(|| Error::NameNotFound { what: "tag", name: name.into() })
    }

    /// The direction that the rig faces in character space.
    pub fn forward(&self) -> glam::Vec3 {
        let along = crate::math::ground::direction(self.contents.body.forward);
        glam::Vec3::new(along.x, 0.0, along.y)
    }

    /// The ankles whose contacts it holds.
    pub fn feet(&self) -> impl ExactSizeIterator<Item = usize> {
        self.contents.body.feet.iter().map(|&ankle| ankle as usize)
    }

    /// The name of a frame's clip, and its time there.
    pub fn locate(&self, frame: usize) -> Result<(&str, f64)> {
        require_index(frame, self.frame_count(), "frame")?;
        let span = &self.contents.spans[self.contents.span_of(frame as u32)];
        Ok((&span.clip, span.time_of(frame as u32)))
    }

    /// The memory of its features, its search tree and its contacts, without its clips.
    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.frame_count()
    }

    /// Whether a rig has what it plays. The error is worded to end a longer message.
    pub(crate) fn require_fit(&self, joint_count: usize, clips: &[Arc<Clip>]) -> Result<(), String> {
        let Contents { body, channels, spans, .. } = &self.contents;
        let joints = body.feet.iter().chain(body.legs.as_flattened()).chain(&body.chest);
        let of_channels = channels.iter().filter_map(|channel| channel.feature.joint());
        if joints.map(|&joint| joint as usize).chain(of_channels).any(|joint| joint >= joint_count) {
            return Err("it names a joint that the rig lacks".into());
        }
        let clips: std::collections::HashMap<_, _> = clips.iter().map(|clip| (clip.name(), clip)).collect();
        let is_lacking = |span: &&Span| !clips.get(&*span.clip).is_some_and(|clip| span.fits(clip));
        spans.iter().find(is_lacking).map_or(Ok(()), |span| {
            Err(format!("its clip '{}' is missing, or has another length or no root motion", span.clip))
        })
    }
}

impl Rig {
    /// The motion matching databases of its package, in the project's order.
    pub fn databases(&self) -> &[Arc<Database>] {
        &self.databases
    }

    /// The database with this name. `None` gives the first.
    pub fn find_database(&self, name: Option<&str>) -> Result<&Arc<Database>> {
        let found = self.databases.iter().find(|own| name.is_none_or(|name| own.name() == name));
        found.ok_or_else(|| match name {
            Some(name) => Error::NameNotFound { what: "database", name: name.into() },
            None => Error::BadIndex { what: "database", index: 0, count: 0 },
        })
    }
}
