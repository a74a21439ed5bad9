//! What the host asks of a matched character.

use crate::animator::Animator;
use crate::animator::capture::Input;
use crate::asset::database::TagFilter;
use crate::error::{Error, Result, require, require_finite};
use crate::record::{self, Reader, Writer};
use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

/// The most points in a path.
pub const MAX_PATH_POINTS: usize = 16;
/// The most by which a level of detail thins out searches.
const MAX_THINNING: u32 = 8;

/// Where a character is to be at a time. It is in the space and the units of [`Animator::location`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PathPoint {
    /// Seconds from the call that gives it.
    pub time: f32,
    /// Its height is ignored.
    pub position: DVec3,
    /// The direction to face. Zero faces along the path.
    pub facing: Vec3,
}

impl PathPoint {
    /// A point at which the character faces along the path.
    pub const fn new(time: f32, position: DVec3) -> Self {
        Self { time, position, facing: Vec3::ZERO }
    }

    fn check(&self, earlier: Option<&Self>) -> Result<()> {
        require_finite(self.position.as_vec3().is_finite() && self.facing.is_finite(), "a path's point")?;
        let rises = earlier.is_none_or(|earlier| earlier.time < self.time);
        require(rises && (0.0..=1e6).contains(&self.time), "a path's times", "rising, from 0 to 1e6 seconds")
    }
}

/// How a matched character is to move. Vectors are in the space and the units of [`Animator::location`], and their
/// parts along the character's up axis are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Movement<'a> {
    /// The velocity that the stick asks for, in units a second.
    pub velocity: Vec3,
    /// The direction to face. Zero faces along the velocity, and keeps the last direction while that is zero.
    pub facing: Vec3,
    /// Where the foot of the host's own controller will be at the end of the next tick. The character takes its height,
    /// and is pulled along by it in any state. With `None` the animation moves the character.
    pub controller: Option<DVec3>,
    /// Takes the place of `velocity` and `facing`, unless it is empty. The character stops at its end.
    pub path: &'a [PathPoint],
    /// The frames that it may play, besides the state's own filter. It is an error if that leaves no match state a frame.
    pub tags: TagFilter,
}

impl Movement<'_> {
    /// A stick's velocity, and nothing else.
    pub fn at_velocity(velocity: Vec3) -> Self {
        Self { velocity, ..Self::default() }
    }
}

/// A [`Movement`] without its path.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::animator) struct Stick {
    pub(super) velocity: Vec3,
    pub(super) facing: Vec3,
    /// It holds for one tick.
    pub(super) controller: Option<DVec3>,
    pub(super) tags: TagFilter,
}

impl Stick {
    fn check(&self) -> Result<()> {
        let controller = self.controller.unwrap_or_default().as_vec3();
        require_finite(
            self.velocity.is_finite() && self.facing.is_finite() && controller.is_finite(),
            "a movement",
        )
    }
}

/// An input, as a capture holds it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::animator) enum MatchInput {
    /// It empties the path.
    Stick(Stick),
    PathPoint(PathPoint),
    /// The next tick searches only in one interval of so many, with a phase.
    Thinning(u8, u8),
}

/// The host's inputs as they stand.
#[derive(Debug)]
// What every tick reads comes first.
#[repr(C)]
pub(super) struct Orders {
    pub(super) stick: Stick,
    pub(super) thinning: [u8; 2],
    /// The seconds of the last tick, and since the path was given.
    pub(super) last_step: f32,
    pub(super) path_time: f64,
    pub(super) path: Vec<PathPoint>,
}

type Saved = (Stick, [u8; 2], f32, f64);

impl Orders {
    pub(super) fn new() -> Self {
        Self {
            stick: Stick::default(),
            thinning: [1, 0],
            last_step: 0.0,
            path_time: 0.0,
            path: Vec::with_capacity(MAX_PATH_POINTS),
        }
    }

    #[inline]
    pub(super) fn pass(&mut self, seconds: f64) {
        self.path_time = (self.path_time + seconds).min(2e6);
    }

    #[inline]
    pub(super) fn end_tick(&mut self, seconds: f64) {
        self.stick.controller = None;
        (self.thinning, self.last_step) = ([1, 0], seconds.min(1e6) as f32);
    }

    pub(super) fn shift_origin(&mut self, origin: DVec3) {
        let points = self.path.iter_mut().map(|point| &mut point.position);
        points.chain(&mut self.stick.controller).for_each(|position| *position -= origin);
    }

    fn take(&mut self, input: MatchInput) -> Result<()> {
        match input {
            MatchInput::Stick(stick) => {
                stick.check()?;
                (self.stick, self.path_time) = (stick, 0.0);
                self.path.clear();
            }
            MatchInput::PathPoint(point) => {
                point.check(self.path.last())?;
                require_room(self.path.len() + 1)?;
                self.path.push(point);
            }
            MatchInput::Thinning(factor, phase) => self.thinning = [factor.max(1), phase],
        }
        Ok(())
    }

    fn saved(&self) -> Saved {
        (self.stick, self.thinning, self.last_step, self.path_time)
    }

    fn restore(&mut self, saved: Saved, path: &[PathPoint]) {
        (self.stick, self.thinning, self.last_step, self.path_time) = saved;
        self.path.clear();
        self.path.extend(path);
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.restore(other.saved(), &other.path);
    }

    pub(super) fn largest_size() -> usize {
        record::largest_size::<(Saved, [PathPoint; MAX_PATH_POINTS])>()
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.put(&self.saved());
        writer.put_list(self.path.iter());
    }

    pub(super) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let saved @ (stick, thinning, last_step, path_time): Saved = reader.take()?;
        let mut path = ArrayVec::<PathPoint, MAX_PATH_POINTS>::new();
        reader.take_list((MAX_PATH_POINTS, "point of a path"), |_, point: PathPoint| {
            point.check(path.last()).map(|()| path.push(point)).map_err(|_| Reader::DAMAGED)
        })?;
        let are_times = [last_step.into(), path_time].iter().all(|time| (0.0..=2e6).contains(time));
        if stick.check().is_err() || thinning[0] == 0 || !are_times {
            return Err(Reader::DAMAGED);
        }
        if !is_dry_run {
            self.restore(saved, &path);
        }
        Ok(())
    }
}

fn require_room(points: usize) -> Result<()> {
    require(points <= MAX_PATH_POINTS, "a path", "of at most 16 points")
}

pub(super) const NO_MATCH_STATE: Error =
    Error::InvalidArgument { what: "the animator's graph", expected: "one that has a match state" };

impl Animator {
    /// Tells the graph's match states how to move, until the next call.
    pub fn set_movement(&mut self, movement: &Movement) -> Result<()> {
        let &Movement { velocity, facing, controller, path, tags } = movement;
        require_room(path.len())?;
        path.iter().try_fold(None, |earlier, point| point.check(earlier).map(|()| Some(point)))?;
        self.submit(Input::Match(MatchInput::Stick(Stick { velocity, facing, controller, tags })))?;
        path.iter().try_for_each(|&point| self.submit(Input::Match(MatchInput::PathPoint(point))))
    }

    /// Thins out the next tick's searches for a character that is posed once in `interval` frames.
    #[inline]
    pub(crate) fn thin_searches(&mut self, interval: u32, phase: u32) -> Result<()> {
        let factor = interval.min(MAX_THINNING);
        match self.graph.features.matching && factor > 1 {
            true => self.submit(Input::Match(MatchInput::Thinning(factor as u8, (phase % factor) as u8))),
            false => Ok(()),
        }
    }

    #[inline(never)]
    pub(in crate::animator) fn submit_to_matching(&mut self, input: MatchInput) -> Result<()> {
        let orders =
            &mut self.logic.as_mut().and_then(|it| it.matching.as_mut()).ok_or(NO_MATCH_STATE)?.orders;
        if let MatchInput::Stick(Stick { tags, .. }) = input
            && tags != orders.stick.tags
        {
            require(
                self.graph.logic.match_states.iter().any(|state| state.tags_with(tags).is_some()),
                "a movement's required and forbidden tags",
                "ones that leave a frame to play, together with a match state's `with` and `without`",
            )?;
        }
        orders.take(input)
    }

    pub(in crate::animator) fn shift_matching(&mut self, origin: DVec3) {
        self.with_matching(|_, matching| {
            matching.orders.shift_origin(origin);
            matching.matchers.iter_mut().for_each(|matcher| matcher.searched.location.translation -= origin);
        });
    }
}
