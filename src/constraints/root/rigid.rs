//! Moves one rigid body to meet several goals, by damped least squares.
//!
//! Priority levels are solved from the lowest up, and each preserves the lower levels' results where that
//! does not worsen its own. Within a level, a goal's weight blends between solves with and without it, so
//! that a goal of low weight cannot take over a degree of freedom that the others leave free.

use super::Lens;
use crate::constraints::resolved_target::{self, ResolvedTarget};
use crate::constraints::{Goal, GoalKind};
use crate::ik::ray::Ray;
use crate::math::{Transform, affine, quat, rotation};
use crate::sort;
use glam::{Affine3A, BVec3, Mat3, Quat, Vec3};

/// A radian counts as this many metres.
const RADIUS: f32 = 0.5;
/// The weight of preserving a lower level, relative to meeting the current one.
const LOWER_LEVELS: f32 = 0.02;
const DAMPING: f64 = 1e-4;
const LARGEST_TURN: f32 = 0.7;
const STEEPEST: f32 = 1.55;
const MAX_ITERATIONS: u32 = 32;

/// One root goal, in character space.
pub(in crate::constraints) struct RootGoal<'a> {
    pub(in crate::constraints) goal: &'a Goal,
    pub(in crate::constraints) resolved: &'a ResolvedTarget,
    /// The transform that its effector is attached to, before the body moves.
    pub(in crate::constraints) end: Affine3A,
    pub(in crate::constraints) weight: f32,
}

/// The body's degrees of freedom.
pub(in crate::constraints) struct Axes {
    /// The translation axes. A locked axis is zero.
    moves: [Vec3; 3],
    turns: BVec3,
    up: Vec3,
}

impl Axes {
    pub(in crate::constraints) fn new(moves: BVec3, turns: BVec3, up: Vec3) -> Self {
        let side = rotation::perpendicular(up, Vec3::X);
        let axes = [side, up, side.cross(up)];
        Self {
            moves: std::array::from_fn(|at| if moves.test(at) { axes[at] } else { Vec3::ZERO }),
            turns,
            up,
        }
    }

    /// Clamps the pitch, so that a body that may not roll cannot turn upside down.
    fn upright(&self, pitch: f32) -> f32 {
        let level = libm::atan2f(self.up.z, self.up.y);
        if self.turns.z {
            pitch
        } else {
            pitch.max((level - STEEPEST).min(0.0)).min((level + STEEPEST).max(0.0))
        }
    }

    /// Projects a translation onto the free axes.
    fn allowed(&self, shift: Vec3) -> Vec3 {
        self.moves.iter().map(|axis| axis * axis.dot(shift)).sum()
    }
}

/// Roll, pitch and yaw, in that order, and then a translation. Unlike matrices, these can be blended without
/// leaving the allowed degrees of freedom.
#[derive(Clone, Copy, Default)]
struct Motion {
    shift: Vec3,
    angles: Vec3,
}

impl Motion {
    /// The rotation, and the axis about which each angle turns it further.
    fn turn(&self, axes: &Axes) -> (Quat, [Vec3; 3]) {
        let yaw = rotation::from_vector(axes.up * self.angles.y);
        let pitched = quat::mul(yaw, rotation::from_vector(Vec3::X * self.angles.x));
        let all = [quat::rotate(yaw, Vec3::X), axes.up, quat::rotate(pitched, Vec3::Z)];
        let free = std::array::from_fn(|at| if axes.turns.test(at) { all[at] } else { Vec3::ZERO });
        (quat::mul(pitched, rotation::from_vector(Vec3::Z * self.angles.z)), free)
    }

    fn transform(&self, axes: &Axes) -> Affine3A {
        Transform { translation: self.shift, rotation: self.turn(axes).0, scale: Vec3::ONE }.to_affine()
    }
}

/// A goal's remaining error: a translation of a point or, with no point, a rotation.
struct Residual {
    point: Option<Vec3>,
    error: Vec3,
    /// Projects onto the directions that the goal constrains.
    projection: Mat3,
}

fn along(vector: Vec3) -> Mat3 {
    let unit = vector.normalize_or_zero();
    Mat3::from_cols(unit * unit.x, unit * unit.y, unit * unit.z)
}

impl RootGoal<'_> {
    fn effector(&self, body: &Affine3A) -> Vec3 {
        affine::point(body, affine::point(&self.end, self.goal.offset.into())).into()
    }

    fn residual(&self, body: &Affine3A, axes: &Axes) -> Residual {
        let (Self { goal, resolved, .. }, end, effector) =
            (self, affine::mul(body, &self.end), self.effector(body));
        let projection = |error, is_region: bool| if is_region { along(error) } else { Mat3::IDENTITY };
        let sight = |ray: Ray, aim_point: Vec3, has_zone: bool, prefers_turning: bool| {
            let can_move = axes.moves != [Vec3::ZERO; 3];
            let (point, error) = if axes.turns.any() && (prefers_turning || !can_move) {
                (None, ray.turn_to(aim_point, axes.up) * RADIUS)
            } else {
                (Some(ray.origin), (aim_point - ray.origin).reject_from_normalized(ray.direction))
            };
            let projection = match () {
                () if has_zone && error.length() < 1e-6 => Mat3::ZERO,
                () => Mat3::IDENTITY - along(ray.direction),
            };
            Residual { point, error, projection }
        };
        match &goal.kind {
            GoalKind::Position { .. } | GoalKind::Distance { .. } => {
                let error = resolved.shift_from(&goal.kind, effector);
                // Only the faces of the box that the effector is outside of constrain it.
                let walls = Vec3::AXES
                    .map(|axis| quat::rotate(resolved.rotation, axis))
                    .into_iter()
                    .filter(|axis| axis.dot(error).abs() > 1e-6);
                let is_box = goal.is_region() && matches!(goal.kind, GoalKind::Position { .. });
                Residual {
                    point: Some(effector),
                    error,
                    projection: if is_box {
                        walls.map(along).sum()
                    } else {
                        projection(error, goal.is_region())
                    },
                }
            }
            &GoalKind::Orientation { tolerance } => {
                let error = resolved_target::beyond_tolerance(
                    rotation::difference(rotation::of_matrix(&end), resolved.rotation),
                    tolerance,
                ) * RADIUS;
                Residual { point: None, error, projection: projection(error, goal.is_region()) }
            }
            GoalKind::Aim(aim) => sight(
                resolved_target::sight_line(goal, aim, &end),
                resolved.aim_point(aim, effector),
                false,
                true,
            ),
            GoalKind::Framing(framing) => {
                let (has_zone, is_perspective) =
                    (framing.dead_zone != glam::Vec2::ZERO, matches!(framing.lens, Lens::Perspective(_)));
                sight(
                    framing.sight_line(&end, effector, resolved.position),
                    resolved.position,
                    has_zone,
                    is_perspective,
                )
            }
        }
    }
}

/// The normal equations for three translations and three rotations. Each row ends with its right-hand side.
#[derive(Clone, Copy)]
struct NormalEquations([[f64; 7]; 6]);

impl NormalEquations {
    fn add(&mut self, residual: &Residual, weight: f32, pivot: Vec3, moves: [Vec3; 3], turns: [Vec3; 3]) {
        let effects: [Vec3; 6] = std::array::from_fn(|at| match (residual.point, at) {
            (Some(_), ..3) => moves[at],
            (None, ..3) => Vec3::ZERO,
            (Some(point), _) => turns[at - 3].cross(point - pivot),
            (None, _) => turns[at - 3] * RADIUS,
        });
        for (at, (row, effect)) in self.0.iter_mut().zip(effects).enumerate() {
            let felt = residual.projection * effect * weight;
            row.iter_mut()
                .zip(effects.iter().chain([&residual.error]))
                .for_each(|(sum, other)| *sum += f64::from(felt.dot(*other)));
            if at >= 3 {
                // The remaining error damps rotation. Without this, unreachable goals oscillate.
                let resistance = residual
                    .point
                    .map_or(residual.error.length() * RADIUS, |point| residual.error.dot(point - pivot));
                row[at] += f64::from(weight * resistance.max(0.0));
            }
        }
    }

    /// Gauss-Jordan. The matrix is positive definite, so it needs no pivoting.
    fn solve(mut self) -> [f32; 6] {
        (0..6).for_each(|at| self.0[at][at] += DAMPING);
        for at in 0..6 {
            let unit = self.0[at].map(|value| value / self.0[at][at]);
            for row in &mut self.0 {
                let factor = row[at];
                row.iter_mut().zip(unit).for_each(|(value, unit)| *value -= factor * unit);
            }
            self.0[at] = unit;
        }
        self.0.map(|row| row[6] as f32)
    }
}

/// The smallest motion from `start` that meets `root_goals`, and preserves the `lower` goals' results if it
/// can.
fn fit(
    start: Motion,
    root_goals: &[RootGoal],
    lower: &[RootGoal],
    axes: &Axes,
    iterations: &mut u32,
) -> Motion {
    let (mut motion, at_start, heaviest) = (start, start.transform(axes), root_goals[0].weight);
    // Rotating about the effectors' centroid means that a single point is met by translation alone.
    let points = root_goals.iter().filter(|root_goal| root_goal.residual(&at_start, axes).point.is_some());
    let roams = axes.moves[0] != Vec3::ZERO && axes.moves[2] != Vec3::ZERO;
    let (sum, count) = points.filter(|_| roams).fold((Vec3::ZERO, 0.0), |(sum, count), root_goal| {
        (sum + root_goal.effector(&Affine3A::IDENTITY), count + 1.0)
    });
    let middle = if count > 0.0 { sum / count } else { Vec3::ZERO };
    for lower in [lower, &[]].into_iter().skip(lower.is_empty().into()) {
        for _ in 0..MAX_ITERATIONS {
            let (body, (rotation, turns)) = (motion.transform(axes), motion.turn(axes));
            let (pivot, mut system) =
                (affine::point(&body, middle.into()).into(), NormalEquations([[0.0; 7]; 6]));
            root_goals.iter().for_each(|root_goal| {
                system.add(
                    &root_goal.residual(&body, axes),
                    root_goal.weight / heaviest,
                    pivot,
                    axes.moves,
                    turns,
                )
            });
            for root_goal in lower.iter().filter(|root_goal| !root_goal.goal.is_additive) {
                let mut residual = root_goal.residual(&body, axes);
                residual.error -= root_goal.residual(&at_start, axes).error;
                system.add(
                    &residual,
                    LOWER_LEVELS * root_goal.weight * root_goal.weight,
                    pivot,
                    axes.moves,
                    turns,
                );
            }
            let mut step = system.solve();
            if step[3] != 0.0 && axes.upright(motion.angles.x + step[3]) == motion.angles.x {
                // The pitch is at its limit, so lock it and solve with the other degrees of freedom.
                system.0[3][3] = f64::from(f32::MAX);
                step = system.solve();
            }
            let (shift, turn) =
                (Vec3::from_slice(&step), Vec3::from_slice(&step[3..]).clamp_length_max(LARGEST_TURN));
            motion.angles += turn;
            motion.angles.x = axes.upright(motion.angles.x);
            let swing = quat::rotate(rotation, middle) - quat::rotate(motion.turn(axes).0, middle);
            motion.shift += axes.allowed(swing)
                + (axes.moves[0] * shift.x + axes.moves[1] * shift.y + axes.moves[2] * shift.z);
            *iterations += 1;
            if shift.abs().max(turn.abs()).max_element() < 2e-6 {
                break;
            }
        }
    }
    motion
}

/// The motion of the body, and the iterations that it took.
pub(in crate::constraints) fn solve_rigidly(root_goals: &mut [RootGoal], axes: &Axes) -> (Affine3A, u32) {
    let order = |root_goal: &RootGoal| (root_goal.goal.is_additive, root_goal.goal.priority);
    sort::insertion_by(root_goals, |a, b| order(a).cmp(&order(b)).then(b.weight.total_cmp(&a.weight)));
    let (absolute, additive) =
        root_goals.split_at(root_goals.partition_point(|root_goal| !root_goal.goal.is_additive));
    let (mut motion, mut iterations, mut done) = (Motion::default(), 0, 0);
    for level in absolute.chunk_by(|a, b| a.goal.priority == b.goal.priority) {
        let start = motion;
        for count in 1..=level.len() {
            let share = level[count - 1].weight - level.get(count).map_or(0.0, |next| next.weight);
            if share > 0.0 {
                let fitted = fit(start, &level[..count], &absolute[..done], axes, &mut iterations);
                motion.shift += (fitted.shift - start.shift) * share;
                motion.angles += (fitted.angles - start.angles) * share;
            }
        }
        done += level.len();
    }
    let mut rotation = motion.turn(axes).0;
    for RootGoal { goal, resolved, weight, .. } in additive {
        match goal.kind {
            GoalKind::Position { .. } => motion.shift += resolved.position * weight,
            _ => rotation = quat::mul(rotation::from_vector(resolved.position * weight), rotation),
        }
    }
    (Transform { translation: motion.shift, rotation, scale: Vec3::ONE }.to_affine(), iterations)
}
