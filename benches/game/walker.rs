//! The host's side of a character, which walks a circle on a slope of its own and looks ahead and aside.

use crate::synthetic::Random;
use glam::{Mat4, Vec2, Vec3};
use lissom::ffi::*;

pub struct Walker {
    pub speed: f32,
    pub look: ls_goal_id,
    heading: Vec2,
    slope: Vec3,
    side: f32,
}

impl Walker {
    pub fn new(random: &mut Random) -> Self {
        Self {
            speed: random.between(0.2, 0.8),
            look: 0,
            heading: Vec2::from_angle(random.between(0.0, std::f32::consts::TAU)),
            slope: random.vector(0.15).with_y(0.0),
            side: random.between(-2.0, 2.0),
        }
    }

    /// Its world transform in the next frame, and what it looks at.
    #[inline]
    pub fn step(&mut self) -> (ls_mat4, ls_vec3) {
        self.heading = self.heading.rotate(Vec2::new(0.999_994_44, 0.003_333_33));
        let Vec2 { x: cosine, y: sine } = self.heading;
        let (left, ahead) = (Vec3::new(cosine, 0.0, -sine), Vec3::new(sine, 0.0, cosine));
        let place = self.on_ground(left * -(5.0 + 9.0 * self.speed));
        let world =
            Mat4::from_cols(left.extend(0.0), Vec3::Y.extend(0.0), ahead.extend(0.0), place.extend(1.0));
        let target = place + 4.0 * ahead + self.side * left + Vec3::Y * (1.6 + 0.3 * sine);
        (ls_mat4 { m: world.to_cols_array() }, target.into())
    }

    #[inline]
    pub fn cast_ray(&self, probe: ls_vec3, hit: &mut ls_ground_hit) {
        (hit.position, hit.normal) =
            (self.on_ground(probe.into()).into(), (Vec3::Y - self.slope).normalize().into());
    }

    fn on_ground(&self, point: Vec3) -> Vec3 {
        point.with_y(self.slope.dot(point))
    }
}
