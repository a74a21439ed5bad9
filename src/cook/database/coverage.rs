//! Measures which speeds, directions and turn rates a database has, and names those that it lacks.

use crate::asset::RootTrack;
use crate::asset::database::{Body, Span};
use crate::math::ground::{heading, turned, wrapped};
use crate::sort;
use glam::Vec2;
use std::f32::consts::TAU;

/// From forward round to the left.
pub(super) const DIRECTIONS: [&str; 8] =
    ["forward", "forward left", "left", "back left", "back", "back right", "right", "forward right"];
/// The borders between the columns of turn rates, in degrees a second to the left.
pub(super) const TURN_RATES: [f32; 6] = [150.0, 75.0, 25.0, -25.0, -75.0, -150.0];
/// The speed that a row spans at a person's size, in metres a second, and the most rows.
const SPEED_STEP: f32 = 0.5;
const MOST_ROWS: usize = 20;
/// A velocity is measured over so many seconds.
const WINDOW: f64 = 0.2;
/// Less than so many seconds of a kind of motion is a gap.
const ENOUGH: f32 = 0.3;
/// A start or a stop passes between standing and moving within so many seconds.
const CHANGE_SECONDS: f64 = 1.5;
/// The shares of the moving frames that are slower than the usual slow and fast speeds.
const USUAL_SHARES: [f32; 2] = [0.25, 0.85];

/// The root's velocity at a time, in the character's space, and its turn rate.
pub(super) fn root_velocity(span: &Span, track: &RootTrack, time: f64) -> (Vec2, f32) {
    let [before, after] = [-0.5, 0.5].map(|side| span.travel(track, time, side * WINDOW));
    ((after.position - before.position) / WINDOW as f32, (after.heading - before.heading) / WINDOW as f32)
}

pub(super) struct Coverage {
    pub(super) speed_step: f32,
    /// The seconds at each speed, by direction and by turn rate.
    pub(super) directions: Vec<[f32; 8]>,
    pub(super) turns: Vec<[f32; 7]>,
    moving_speeds: Vec<f32>,
    has_start: bool,
    has_stop: bool,
}

impl Coverage {
    pub(super) fn new<'a>(body: &Body, spans: impl Iterator<Item = (&'a Span, &'a RootTrack)>) -> Self {
        let (speed_step, (directions, turns, moving_speeds)) = (SPEED_STEP * body.size, Default::default());
        let mut all =
            Self { speed_step, directions, turns, moving_speeds, has_start: false, has_stop: false };
        for (span, track) in spans {
            let mut last = [f64::NEG_INFINITY; 2];
            for time in (span.first..span.first + span.count).map(|frame| span.time_of(frame)) {
                let (velocity, turn_rate) = root_velocity(span, track, time);
                let row = ((velocity.length() / speed_step + 0.5) as usize).min(MOST_ROWS - 1);
                all.directions.resize(all.directions.len().max(row + 1), Default::default());
                all.turns.resize(all.directions.len(), Default::default());
                let bearing = if row == 0 { 0.0 } else { wrapped(heading(turned(velocity, -body.forward))) };
                all.directions[row][((bearing / TAU * 8.0).round() as i32).rem_euclid(8) as usize] +=
                    span.interval as f32;
                all.turns[row][TURN_RATES.partition_point(|&it| it > turn_rate.to_degrees())] +=
                    span.interval as f32;
                all.moving_speeds.extend((row > 0).then(|| velocity.length()));
                if row != 1 {
                    let has_changed = time - last[usize::from(row == 0)] < CHANGE_SECONDS;
                    *if row == 0 { &mut all.has_stop } else { &mut all.has_start } |= has_changed;
                    last[usize::from(row != 0)] = time;
                }
            }
        }
        sort::by(&mut all.moving_speeds, f32::total_cmp);
        all
    }

    /// `None` if nothing moves.
    pub(super) fn usual_speeds(&self) -> Option<[f32; 2]> {
        let speeds = &self.moving_speeds;
        (!speeds.is_empty()).then(|| USUAL_SHARES.map(|share| speeds[(speeds.len() as f32 * share) as usize]))
    }

    pub(super) fn gaps(&self) -> Vec<String> {
        let (standing, moving) =
            self.turns.split_first().map_or(([0.0; 7], &[][..]), |(first, rest)| (*first, rest));
        let lacks = |rows: &[[f32; 7]], columns: std::ops::Range<usize>| {
            rows.iter().flat_map(|row| &row[columns.clone()]).sum::<f32>() < ENOUGH
        };
        let kinds = [
            (lacks(&[standing], 3..4), "standing still"),
            (lacks(moving, 0..7), "travel at any speed"),
            (!self.has_start, "starts"),
            (!self.has_stop, "stops"),
            (lacks(&[standing], 0..3), "turning left on the spot"),
            (lacks(&[standing], 4..7), "turning right on the spot"),
            (lacks(moving, 0..3), "turning left on the move"),
            (lacks(moving, 4..7), "turning right on the move"),
        ];
        let mut gaps: Vec<String> =
            kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1.into()).collect();
        let rows: Vec<(usize, bool)> =
            self.directions.iter().map(|row| row[0] < ENOUGH).enumerate().skip(1).collect();
        for run in
            rows.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 && run[run.len() - 1].0 < rows.len())
        {
            let [from, to] =
                [run[0].0 as f32 - 0.5, run[run.len() - 1].0 as f32 + 0.5].map(|row| row * self.speed_step);
            gaps.push(format!("going forward at {from:.2} to {to:.2} m/s"));
        }
        let is_lacking = |&(at, _): &(usize, &str)| {
            self.directions.iter().skip(1).map(|row| row[at]).sum::<f32>() < ENOUGH
        };
        gaps.extend(
            DIRECTIONS.into_iter().enumerate().filter(is_lacking).map(|(_, name)| format!("going {name}")),
        );
        gaps
    }
}
