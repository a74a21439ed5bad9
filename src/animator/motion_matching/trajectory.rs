//! Where the character is asked to be: now, in the future and in the past. All is in its own space, in metres.

use super::movement::{MAX_PATH_POINTS, Orders};
use crate::animator::Animator;
use crate::animator::graph::match_states::MatchState;
use crate::matching::Predictor;
use crate::math::ground::{GroundPose, heading, wrapped};
use arrayvec::ArrayVec;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// How far the target may get ahead of a character of a person's size, in metres.
const LEASH: f32 = 1.5;
/// In metres a second: the most that a stick can ask for, and the least that gives a direction to face.
const FASTEST: f64 = 1e3;
const SLOWEST: f32 = 0.02;
/// How often in a second the target's offset is multiplied by the state's share of the root motion.
const RELEASE_RATE: f32 = 20.0;
/// A path's velocity is measured over so many seconds, and its goal lies so many ahead.
const PATH_STEP: f32 = 0.05;
const PATH_GOAL_SECONDS: f32 = 0.5;
/// The seconds between the poses of the history.
const HISTORY_STEP: f32 = 0.1;

/// The host's inputs in the character's space.
pub(super) struct Goal<'a> {
    pub(super) orders: &'a Orders,
    pub(super) velocity: Vec2,
    pub(super) heading: f32,
    /// Each point's seconds from now, and its pose. The first is not in the future.
    path: ArrayVec<(f32, GroundPose), { MAX_PATH_POINTS + 1 }>,
}

impl Animator {
    /// A point of the host's world on the character's ground.
    #[inline]
    pub(super) fn in_character(&self, position: DVec3) -> Vec2 {
        self.along_ground((position - self.root.location.translation) / self.options.units_per_metre, 1e6)
    }

    #[inline]
    fn along_ground(&self, vector: DVec3, longest: f64) -> Vec2 {
        (self.root.location.rotation.conjugate() * vector).xz().clamp_length_max(longest).as_vec2()
    }

    /// The turn after which a rig that faces `forward` faces a direction of the world, if that is one.
    #[inline]
    fn turn_to(&self, facing: Vec3, forward: f32) -> Option<f32> {
        let along = (facing != Vec3::ZERO).then(|| self.along_ground(facing.as_dvec3().normalize(), 1.0))?;
        (along.length_squared() > 1e-8).then(|| wrapped(heading(along) - forward))
    }
}

impl<'a> Goal<'a> {
    /// `held` is the heading for as long as nothing gives one.
    #[inline]
    pub(super) fn new(animator: &Animator, desc: &MatchState, orders: &'a Orders, held: f32) -> Self {
        let forward = desc.database.contents.body.forward;
        let along =
            |velocity: Vec2| (velocity.length() > SLOWEST).then(|| wrapped(heading(velocity) - forward));
        let mut goal = Self { orders, velocity: Vec2::ZERO, heading: held, path: ArrayVec::new() };
        if orders.path.is_empty() {
            let velocity = orders.stick.velocity.as_dvec3() / animator.options.units_per_metre;
            goal.velocity = animator.along_ground(velocity, FASTEST);
            goal.heading = animator
                .turn_to(orders.stick.facing, forward)
                .or_else(|| along(goal.velocity))
                .unwrap_or(held);
            return goal;
        }
        let mut points = orders.path.iter().map(|point| {
            let time = (f64::from(point.time) - orders.path_time) as f32;
            (time, animator.in_character(point.position), animator.turn_to(point.facing, forward))
        });
        let first = points.clone().next().filter(|&(time, ..)| time > 0.0).map(|_| (0.0, Vec2::ZERO, None));
        let (mut point, mut last) = (first.or_else(|| points.next()), (None, held));
        while let Some((time, position, facing)) = point {
            point = points.next();
            // Without a facing, it heads from the point before to the point after.
            let [from, to] = [last.0, point.map(|it| (it.0, it.1))].map(|it| it.unwrap_or((time, position)));
            let heading =
                facing.or_else(|| along((to.1 - from.1) / (to.0 - from.0).max(1e-6))).unwrap_or(last.1);
            goal.path.push((time, GroundPose { position, heading }));
            last = (Some((time, position)), heading);
        }
        (goal.velocity, goal.heading) =
            (goal.path_velocity(PATH_GOAL_SECONDS), goal.on_path(PATH_GOAL_SECONDS).heading);
        goal
    }

    fn on_path(&self, time: f32) -> GroundPose {
        let next = self.path.partition_point(|point| point.0 <= time).max(1);
        let (start, from) = self.path[next - 1];
        self.path.get(next).map_or(from, |&(end, to)| from.lerp(to, (time - start) / (end - start).max(1e-6)))
    }

    fn path_velocity(&self, time: f32) -> Vec2 {
        let step = self.on_path(time + PATH_STEP).position - self.on_path(time).position;
        (step / PATH_STEP).clamp_length_max(FASTEST as f32)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Target {
    pub(super) now: Predictor,
    /// What it heads for in this tick.
    velocity: Vec2,
    pub(super) held_heading: f32,
    /// It is where a controller was after the last tick, so the controller's next position gives its velocity.
    pub(super) is_at_controller: bool,
}

impl Target {
    pub(super) fn moving_at(velocity: GroundPose) -> Self {
        let now =
            Predictor { velocity: velocity.position, turn_rate: velocity.heading, ..Predictor::default() };
        Self { now, ..Self::default() }
    }

    /// Takes the goal of the tick that begins.
    #[inline]
    pub(super) fn follow(&mut self, goal: &Goal) {
        (self.velocity, self.held_heading) = (goal.velocity, goal.heading);
        if !goal.path.is_empty() {
            let GroundPose { position, heading } = goal.on_path(0.0);
            self.velocity = goal.path_velocity(0.0);
            self.now = Predictor { position, heading, velocity: self.velocity, ..Predictor::default() };
        }
    }

    /// Where it will be after so many seconds.
    #[inline]
    pub(super) fn at(&self, desc: &MatchState, goal: &Goal, seconds: f32) -> GroundPose {
        let mut pose = match goal.path.is_empty() {
            true => self.now.after(goal.velocity, goal.heading, desc.damping, seconds).pose(),
            false => goal.on_path(seconds),
        };
        pose.position -= excess(self.now.position, leash(desc));
        pose
    }

    /// Moves on by a tick in which the character has taken two steps. `controller` is seen from the end of the first.
    /// Returns what the second must gain to stay near the controller.
    #[inline]
    pub(super) fn advance(
        &mut self,
        desc: &MatchState,
        seconds: f32,
        [animated, correction]: [GroundPose; 2],
        controller: Option<Vec2>,
    ) -> Vec2 {
        let mut next = self.now.after(self.velocity, self.held_heading, desc.damping, seconds);
        if let Some(position) = controller {
            next.position = animated.then(GroundPose { position, heading: 0.0 }).position;
            if self.is_at_controller {
                next.velocity =
                    ((next.position - self.now.position) / seconds).clamp_length_max(FASTEST as f32);
            }
        }
        let pull = controller
            .map_or(Vec2::ZERO, |position| excess(position - correction.position, desc.max_distance));
        let step = animated.then(GroundPose { position: correction.position + pull, ..correction });
        (self.now, self.is_at_controller) = (next.seen_after(step), controller.is_some());
        self.now.position -= excess(self.now.position, leash(desc).max(desc.max_distance));
        self.held_heading = wrapped(self.held_heading - step.heading);
        pull
    }

    /// Lets the target go with the character, as far as something else moves that.
    #[inline]
    pub(super) fn release(&mut self, share: f32, seconds: f32) {
        if share < 0.999 {
            let kept = libm::powf(share.max(0.0), RELEASE_RATE * seconds);
            self.now.position *= if self.is_at_controller { 1.0 } else { kept };
            self.now.heading *= kept;
            self.held_heading *= kept;
        }
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        let Predictor { position, velocity, acceleration, heading, turn_rate } = self.now;
        ((position + velocity + acceleration + self.velocity) * (heading + turn_rate + self.held_heading))
            .is_finite()
    }
}

fn leash(desc: &MatchState) -> f32 {
    LEASH * desc.database.contents.body.size
}

/// The part of a vector that is beyond a length.
#[inline]
pub(super) fn excess(vector: Vec2, length: f32) -> Vec2 {
    vector - vector.clamp_length_max(length)
}

/// Where the character has been, for a schema that looks into the past.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    /// The newest first.
    poses: [GroundPose; 11],
    /// The seconds since the newest.
    age: f32,
}

impl History {
    pub(super) fn moving_at(velocity: GroundPose) -> Self {
        let pose = |at: usize| GroundPose {
            position: velocity.position * (-HISTORY_STEP * at as f32),
            heading: 0.0,
        };
        Self { poses: std::array::from_fn(pose), age: 0.0 }
    }

    pub(super) fn pass(&mut self, seconds: f32, step: GroundPose) {
        self.poses = self.poses.map(|pose| step.to(pose));
        self.age = (self.age + seconds).min(HISTORY_STEP * self.poses.len() as f32);
        while self.age >= HISTORY_STEP {
            self.age -= HISTORY_STEP;
            self.poses.rotate_right(1);
            self.poses[0] =
                GroundPose::default().lerp(step.to(GroundPose::default()), (self.age / seconds).min(1.0));
        }
    }

    /// The pose of so many seconds ago.
    pub(super) fn at(&self, seconds: f32) -> GroundPose {
        if seconds < self.age {
            return GroundPose::default().lerp(self.poses[0], seconds / self.age);
        }
        let place = (seconds - self.age) / HISTORY_STEP;
        let newer = (place as usize).min(self.poses.len() - 2);
        self.poses[newer].lerp(self.poses[newer + 1], place - newer as f32)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.poses.iter().all(|pose| pose.is_finite()) && (0.0..=HISTORY_STEP).contains(&self.age)
    }
}
