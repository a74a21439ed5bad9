//! Settles a character that stands into an idle loop.
//!
//! An idle loop seldom has the stance in which a capture stops, so by cost alone it would never be chosen.

use super::trajectory::Goal;
use super::{Matcher, Playhead};
use crate::asset::database::{Point, TagFilter};
use crate::math::ground::wrapped;

/// The character has arrived if its target is slower and nearer than this, in metres at a person's size, and is turned
/// by less than so many radians.
const ARRIVED_SPEED: f32 = 0.03;
const ARRIVED_DISTANCE: f32 = 0.2;
const ARRIVED_TURN: f32 = 0.4;

impl Matcher {
    #[inline]
    pub(super) fn has_arrived(&self, goal: &Goal, size: f32) -> bool {
        let (target, speed) = (&self.target.now, ARRIVED_SPEED * size);
        goal.velocity.length_squared().max(target.velocity.length_squared()) < speed * speed
            && target.position.length() < ARRIVED_DISTANCE * size
            && wrapped(goal.heading).abs() < ARRIVED_TURN
    }
}

impl Playhead<'_> {
    /// The frame that is playing if that is in an idle loop, or else the cheapest that is. It has no tags but those that
    /// are playing or required, so that the stance stays the same.
    #[cold]
    pub(super) fn idle_frame(&self, query: &Point, tags: TagFilter) -> Option<u32> {
        let (contents, playing) = (&self.desc.database.contents, self.frame());
        if self.desc.idles.contains(&contents.span_of(playing)) {
            return Some(playing);
        }
        let tags = tags.and(TagFilter::new(0, !(tags.required | contents.run_of(playing).tags)));
        let spans = self.desc.idles.iter().map(|&span| &contents.spans[span]);
        let frames = spans.flat_map(|span| span.first..span.first + span.searched);
        frames.filter(|&frame| tags.accepts(contents.run_of(frame).tags)).min_by_key(|&frame| {
            let (point, bias) = self.desc.database.index.frame(frame);
            query.distance_squared(&point) + bias
        })
    }
}
