//! The ground. Its height depends on Z alone and repeats, so a character meets it wherever it runs.

use lissom::constraints::GroundHit;
use lissom::glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// These are metres for a human.
const LANDING: f32 = 3.0;
const TREAD: f32 = 0.3;
const RISER: f32 = 0.17;
const STEPS: usize = 8;
const RAMP: Vec2 = Vec2::new(4.0, 1.45);

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    #[default]
    Flat,
    Slopes,
    Stairs,
}

#[derive(Clone, Default, Serialize)]
pub struct Terrain {
    /// Pairs of Z and height, from Z = 0 to the end of a period. Empty for a plane.
    profile: Vec<Vec2>,
    /// The plane's height at Z = 0, and its rise in a metre.
    plane: [f32; 2],
    /// What the character's origin follows: on stairs, a ramp through the middles of the treads.
    #[serde(skip)]
    path: Vec<Vec2>,
}

/// The height and the gradient of a profile.
fn sample(profile: &[Vec2], z: f32) -> (f32, f32) {
    let z = z.rem_euclid(profile.last().map_or(1.0, |end| end.x));
    profile.array_windows().find(|[from, to]| (from.x..to.x).contains(&z)).map_or((0.0, 0.0), |[from, to]| {
        let gradient = (to.y - from.y) / (to.x - from.x);
        (from.y + gradient * (z - from.x), gradient)
    })
}

/// Puts a climb between two landings, and adds the way down.
fn up_and_down(climb: &[Vec2], length: f32, scale: f32) -> Vec<Vec2> {
    let up = climb.iter().map(|point| *point + Vec2::X * LANDING);
    let down = up.clone().rev().map(|point| point.with_x(3.0 * LANDING + 2.0 * length - point.x));
    let end = Vec2::X * (4.0 * LANDING + 2.0 * length);
    [Vec2::ZERO].into_iter().chain(up).chain(down).chain([end]).map(|point| point * scale).collect()
}

impl Terrain {
    pub fn new(ground: Ground, scale: f32) -> Self {
        let (profile, path) = match ground {
            Ground::Flat => Default::default(),
            Ground::Slopes => {
                let ramp = up_and_down(&[Vec2::ZERO, RAMP], RAMP.x, scale);
                (ramp.clone(), ramp)
            }
            Ground::Stairs => {
                let corner =
                    |tread: usize, riser: usize| Vec2::new(tread as f32 * TREAD, riser as f32 * RISER);
                let steps: Vec<_> =
                    (0..STEPS).flat_map(|step| [corner(step, step), corner(step, step + 1)]).collect();
                let ramp = [corner(0, 0), corner(STEPS, STEPS)].map(|point| point - Vec2::X * TREAD / 2.0);
                let length = corner(STEPS, 0).x;
                (up_and_down(&steps, length, scale), up_and_down(&ramp, length, scale))
            }
        };
        Self { profile, plane: [0.0; 2], path }
    }

    /// Only to be drawn.
    pub fn plane(height: f32, gradient: f32) -> Self {
        Self { plane: [height, gradient], ..Self::default() }
    }

    pub fn path_height(&self, z: f32) -> f32 {
        sample(&self.path, z).0
    }

    /// What a ray straight down through a point hits.
    pub fn hit(&self, point: Vec3) -> GroundHit {
        let (height, gradient) = sample(&self.profile, point.z);
        GroundHit::new(point.with_y(height), Vec3::new(0.0, 1.0, -gradient).normalize())
    }
}
