//! What the stick does.

use lissom::glam::{Vec2, Vec3};
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// The seconds of a whole circle, and of a slalom's swing to both sides, and the radians of that swing.
const CIRCLE_SECONDS: f32 = 8.0;
const SLALOM_SECONDS: f32 = 3.0;
const SLALOM_ANGLE: f32 = 0.6;

#[derive(Clone, Copy)]
enum Course {
    /// After a sudden turn by so many radians.
    Straight(f32),
    /// To the left for 1, and to the right for -1.
    Circle(f32),
    Slalom,
}

/// Each leg's seconds, its speed as an index into standing, slow and fast, and its course.
const LEGS: [(f32, usize, Course); 15] = [
    (1.0, 0, Course::Straight(0.0)),
    (3.0, 1, Course::Straight(0.0)),
    (2.5, 0, Course::Straight(0.0)),
    (3.0, 2, Course::Straight(0.0)),
    (2.5, 0, Course::Straight(0.0)),
    (3.0, 1, Course::Straight(FRAC_PI_2)),
    (3.0, 1, Course::Straight(PI - 0.01)),
    (CIRCLE_SECONDS, 1, Course::Circle(1.0)),
    (2.0 * SLALOM_SECONDS, 1, Course::Slalom),
    (2.5, 2, Course::Straight(0.0)),
    (3.0, 2, Course::Straight(PI - 0.01)),
    (CIRCLE_SECONDS, 2, Course::Circle(-1.0)),
    (2.0 * SLALOM_SECONDS, 2, Course::Slalom),
    (2.0, 2, Course::Straight(-FRAC_PI_2)),
    (2.5, 0, Course::Straight(0.0)),
];

pub struct Script {
    /// The velocity that is asked for in each frame, as X and Z.
    pub sticks: Vec<Vec2>,
    /// The frames at which it changes suddenly.
    pub changes: Vec<usize>,
}

impl Script {
    /// It plays the legs twice, the second time in a mirror. `forward` is the way that the character faces at first.
    pub fn new([slow, fast]: [f32; 2], forward: Vec3, rate: f64) -> Self {
        let (mut script, mut heading) =
            (Self { sticks: Vec::new(), changes: Vec::new() }, libm::atan2f(forward.x, forward.z));
        for (side, (seconds, speed, course)) in
            [1.0, -1.0].into_iter().flat_map(|side| LEGS.map(|leg| (side, leg)))
        {
            let (first, speed) = (script.sticks.len(), [0.0, slow, fast][speed]);
            let turn = |time: f32| match course {
                Course::Straight(angle) => angle,
                Course::Circle(way) => way * TAU * time / CIRCLE_SECONDS,
                Course::Slalom => SLALOM_ANGLE * libm::sinf(TAU * time / SLALOM_SECONDS),
            };
            let times = (0..(f64::from(seconds) * rate) as usize).map(|frame| (frame as f64 / rate) as f32);
            script
                .sticks
                .extend(times.map(|time| Vec2::from(libm::sincosf(heading + side * turn(time))) * speed));
            heading += side * turn(seconds);
            let is_sudden = first > 0 && script.sticks[first].distance(script.sticks[first - 1]) > 0.5 * slow;
            script.changes.extend(is_sudden.then_some(first));
        }
        script
    }
}
