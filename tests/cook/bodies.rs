//! Human skeletons of any build, and the mannequin.

use crate::synthetic::Random;
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::sync::Arc;

/// By default it has legs of 0.8 m, and stands in a T facing +Z, in Y-up metres.
#[derive(Clone, Copy)]
pub struct Body {
    pub leg: f32,
    pub foot: f32,
    pub hips_width: f32,
    /// How far its arms hang below the horizontal, in degrees.
    pub arm_drop: f32,
    /// About the vertical, in degrees.
    pub facing: f32,
    /// Its joints' axes point any way, its right side is mirrored, and it is in Z-up centimetres.
    pub is_odd: bool,
}

pub const PLAIN: Body =
    Body { leg: 0.8, foot: 0.14, hips_width: 0.2, arm_drop: 0.0, facing: 0.0, is_odd: false };

impl Body {
    pub fn rig(self) -> Arc<Rig> {
        let hips = Vec3::Y * (0.1 + self.leg);
        let mut joints: Vec<(String, Vec3)> = Vec::new();
        let mut add = |parent: &str, name: &str, offset: Vec3| {
            let parent = joints.iter().find(|(path, _)| path.rsplit('/').next() == Some(parent));
            joints.push(
                parent.map_or((name.into(), offset), |(path, at)| (format!("{path}/{name}"), at + offset)),
            );
        };
        add("", "Root", Vec3::ZERO);
        add("Root", "Hips", hips + Vec3::Y * 0.05);
        add("Hips", "Spine", Vec3::Y * 0.2);
        add("Spine", "Neck", Vec3::Y * 0.3);
        add("Neck", "Head", Vec3::Y * 0.1);
        for (side, x) in [("Left", 1.0), ("Right", -1.0)] {
            let name = |part: &str| format!("{side}{part}");
            let arm = Quat::from_rotation_z(-x * self.arm_drop.to_radians()) * Vec3::X * x * 0.3;
            add("Spine", &name("Arm"), Vec3::new(0.2 * x, 0.25, 0.0));
            add(&name("Arm"), &name("ForeArm"), arm);
            add(&name("ForeArm"), &name("Hand"), arm);
            add("Hips", &name("UpLeg"), Vec3::new(x * self.hips_width / 2.0, -0.05, 0.0));
            add(&name("UpLeg"), &name("Leg"), Vec3::new(0.0, -0.5, 0.02) * self.leg);
            add(&name("Leg"), &name("Foot"), Vec3::new(0.0, -0.5, -0.02) * self.leg);
            add(&name("Foot"), &name("Toe"), Vec3::new(0.0, -0.08, self.foot));
        }

        let (mut options, mut random) = (RigOptions::default(), Random(5));
        let (mut into_file, mut unit) = (Quat::from_rotation_y(self.facing.to_radians()), 1.0);
        if self.is_odd {
            (options.up_axis, options.metres_per_unit) = (UpAxis::Z, 0.01);
            (into_file, unit) = (Quat::from_rotation_x(90f32.to_radians()) * into_file, 100.0);
        }
        let mut model = |(path, at): &(String, Vec3)| {
            let axes = if self.is_odd { Quat::from_scaled_axis(random.vector(3.0)) } else { into_file };
            (into_file * *at * unit, axes, if self.is_odd && path.contains("Right") { -1.0 } else { 1.0 })
        };
        let models: Vec<(Vec3, Quat, f32)> = joints.iter().map(&mut model).collect();
        let local = |((path, _), &(at, axes, sign)): (&(String, Vec3), &(Vec3, Quat, f32))| {
            let parent =
                path.rsplit_once('/').and_then(|(above, _)| joints.iter().position(|it| it.0 == above));
            let (origin, frame, above) =
                parent.map_or((Vec3::ZERO, Quat::IDENTITY, 1.0), |parent| models[parent]);
            let translation = frame.inverse() * (at - origin) * above;
            Transform { translation, rotation: frame.inverse() * axes, scale: Vec3::splat(sign * above) }
        };
        let rest: Vec<_> = joints.iter().zip(&models).map(local).collect();
        let paths: Vec<_> = joints.iter().map(|joint| &joint.0).collect();
        Rig::new(Skeleton::new(&paths, &rest, None, Default::default()).unwrap(), options).unwrap()
    }
}

/// With exact keys and no mesh. `assets/README.md` says when its feet are down.
#[cfg(feature = "usd")]
pub fn mannequin() -> Arc<Rig> {
    static RIG: std::sync::LazyLock<Arc<Rig>> = std::sync::LazyLock::new(|| {
        let mut options = LoadOptions::default();
        (options.skip_meshes, options.keep_exact_keys) = (true, true);
        Rig::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/mannequin.usda"), &options, &mut drop).unwrap()
    });
    RIG.clone()
}

/// A rig from lines of `NAME PARENT X Y Z`, with positions in model space and `-` for no parent. A line with `?` stands
/// for both sides: first with the first mark at +X, then with the second at -X.
pub fn figure(marks: [&str; 2], lines: &str) -> Arc<Rig> {
    let (mut paths, mut places, mut rest) = (Vec::<String>::new(), Vec::<Vec3>::new(), Vec::new());
    for line in lines.split([';', '\n']).filter(|line| !line.trim().is_empty()) {
        for (mark, sign) in marks.into_iter().zip([1.0, -1.0]).take(if line.contains('?') { 2 } else { 1 }) {
            let line = line.replace('?', mark);
            let words: Vec<&str> = line.split_whitespace().collect();
            let place =
                Vec3::from_array([2, 3, 4].map(|at| words[at].parse().unwrap())) * Vec3::new(sign, 1.0, 1.0);
            let parent = paths.iter().position(|path| path.rsplit('/').next() == Some(words[1]));
            paths.push(parent.map_or(words[0].into(), |parent| format!("{}/{}", paths[parent], words[0])));
            rest.push(Transform::from_translation(
                place - parent.map_or(Vec3::ZERO, |parent| places[parent]),
            ));
            places.push(place);
        }
    }
    crate::synthetic::rig(&paths, &rest)
}

pub fn edit(pose: &mut Pose, joint: &str, change: impl FnOnce(&mut Transform)) {
    let joint = pose.rig().skeleton().find_joint(joint).unwrap();
    let mut local = pose.local_transform(joint).unwrap();
    change(&mut local);
    pose.set_local_transform(joint, &local).unwrap();
}

pub fn bone(pose: &Pose, from: &str, to: &str) -> Vec3 {
    crate::place(pose, to) - crate::place(pose, from)
}
