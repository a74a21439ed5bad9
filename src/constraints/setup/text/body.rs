//! The statements that describe a body: all but tags.

use super::{Parser, angle, at_line, error_text, length, turn};
use crate::constraints::feet::LegSetup;
use crate::constraints::{Leg, Limb, Shape, Socket, Solid, Trajectory, TrajectoryKeys};
use crate::error::{Result, require_fraction};
use crate::ik::{Chain, EllipseProjection, JointLimit};
use crate::words::{Parsed, Words, options, vector};
use glam::{Vec2, Vec3};

type Read<T> = fn(&mut Words) -> Parsed<T>;

const SOLIDS: [(&str, Read<Solid>); 7] = [
    ("box", |words| Ok(Solid::Box { size: vector(words)? })),
    ("tapered-box", |words| {
        Ok(Solid::TaperedBox { size: vector(words)?, top_size: Vec2::new(length(words)?, length(words)?) })
    }),
    ("sphere", |words| Ok(Solid::Sphere { radius: length(words)? })),
    ("capsule", |words| Ok(Solid::Capsule { radius: length(words)?, length: length(words)? })),
    ("tapered-capsule", |words| {
        Ok(Solid::TaperedCapsule {
            radius: length(words)?,
            top_radius: length(words)?,
            length: length(words)?,
        })
    }),
    ("cylinder", |words| Ok(Solid::Cylinder { radius: length(words)?, length: length(words)? })),
    ("cone", |words| Ok(Solid::Cone { radius: length(words)?, length: length(words)? })),
];

pub(super) fn axis(words: &mut Words) -> Parsed<Vec3> {
    Some(vector(words)?)
        .filter(|axis| axis.try_normalize().is_some())
        .ok_or_else(|| "the axis has no length".into())
}

impl Parser<'_> {
    pub(super) fn statement(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        const KEYWORDS: [&str; 22] = [
            "limit",
            "shape",
            "coarse-lod",
            "socket",
            "limb",
            "leg",
            "footing",
            "trajectory",
            "key",
            "tag",
            "full-body",
            "full-body-joint",
            "spring",
            "link",
            "plane",
            "twist",
            "copy",
            "aim",
            "pose-driver",
            "drivers",
            "ragdoll",
            "ragdoll-mass",
        ];
        match words.one_of(&KEYWORDS.map(|keyword| (keyword, keyword)))? {
            "limit" => self.limit(words)?,
            "shape" => self.shape(words)?,
            "coarse-lod" => self.parts.coarse_lod = words.number("a whole number")?,
            "socket" => self.socket(words)?,
            "limb" => {
                let limb = Limb::new(self.define("limb", words)?, self.joint(words)?, self.joint(words)?);
                limb.bones(self.rig.skeleton(), &self.rest).map_err(error_text)?;
                self.parts.limbs.push(limb);
            }
            "leg" => self.leg(words)?,
            "footing" => self.footing(words)?,
            "full-body" => self.full_body(words)?,
            "full-body-joint" => self.full_body_joint(words)?,
            "spring" => self.spring(words, line)?,
            "link" => self.link(words, line)?,
            "plane" => self.plane(words)?,
            "twist" => self.twist(words, line)?,
            "copy" => self.copy(words, line)?,
            "aim" => self.aim(words, line)?,
            "pose-driver" => self.pose_driver(words, line)?,
            "drivers" => self.driver_fading(words)?,
            "ragdoll" => self.ragdoll(words, line)?,
            "ragdoll-mass" => self.ragdoll_mass(words, line)?,
            _ => self.trajectory(words, line)?,
        }
        if words.is_empty() { Ok(()) } else { Err(words.expected("the end of the line")) }
    }

    fn limit(&mut self, words: &mut Words) -> Parsed<()> {
        let joint = self.joint(words)?;
        self.once("limit on", self.rig.skeleton().joint_path(joint).unwrap_or_default())?;
        let mut limit = match words.one_of(&["hinge", "cone", "euler"].map(|keyword| (keyword, keyword)))? {
            "hinge" => JointLimit::hinge(joint, axis(words)?, angle(words)?, angle(words)?),
            "cone" => JointLimit::cone(joint, axis(words)?, angle(words)?, 0.0, 0.0),
            _ => {
                let twist_axis = words.one_of(&[("x", 0), ("y", 1), ("z", 2)])?;
                let [min, max] = [vector(words)?, vector(words)?].map(|degrees| degrees.map(f32::to_radians));
                JointLimit::from_euler_ranges(joint, min, max, twist_axis).map_err(error_text)?
            }
        };
        options(words, &["twist", "ellipse", "centre", "frame", "nearest", "speed"], |option, words| {
            match option {
                "twist" => (limit.twist_min, limit.twist_max) = (angle(words)?, angle(words)?),
                "ellipse" => limit.swing = Vec2::new(angle(words)?, angle(words)?),
                "centre" => limit.swing_centre = Vec2::new(angle(words)?, angle(words)?),
                "frame" => limit.frame = turn(words)?,
                "nearest" => limit.projection = EllipseProjection::Nearest,
                _ => limit.max_speed = angle(words)?,
            }
            Ok(())
        })?;
        let in_degrees = |error| {
            error_text(error).replace("±π radians", "±180 degrees").replace("π radians", "180 degrees")
        };
        self.parts.limits.push(limit.checked().map_err(in_degrees)?);
        Ok(())
    }

    fn shape(&mut self, words: &mut Words) -> Parsed<()> {
        let mut shape = Shape::new(self.define("shape", words)?, None, words.one_of(&SOLIDS)?(words)?);
        options(words, &["on", "at", "turn", "tags"], |option, words| {
            match option {
                "on" => shape.joint = Some(self.joint(words)?),
                "at" => shape.position = vector(words)?,
                "turn" => shape.rotation = turn(words)?,
                _ => shape.tags = super::list(words, |words| words.name("a tag"))?,
            }
            Ok(())
        })?;
        shape.check(self.rig.skeleton()).map_err(error_text)?;
        self.parts.shapes.push(shape);
        Ok(())
    }

    fn socket(&mut self, words: &mut Words) -> Parsed<()> {
        let mut socket = Socket::new(self.define("socket", words)?, None, Vec3::ZERO);
        options(words, &["on", "at", "turn", "slide"], |option, words| {
            match option {
                "on" => socket.joint = Some(self.joint(words)?),
                "at" => socket.position = vector(words)?,
                "turn" => socket.rotation = turn(words)?,
                _ => (socket.slide_min, socket.slide_max) = (vector(words)?, vector(words)?),
            }
            Ok(())
        })?;
        socket.check(self.rig.skeleton()).map_err(error_text)?;
        self.parts.sockets.push(socket);
        Ok(())
    }

    fn leg(&mut self, words: &mut Words) -> Parsed<()> {
        let mut leg = Leg::new(self.define("leg", words)?, Chain::new(self.joint(words)?));
        options(words, &["from", "through", "heel", "ball"], |option, words| {
            match option {
                "from" => leg.chain.root = Some(self.joint(words)?),
                "through" => leg.chain.mid = Some(self.joint(words)?),
                "heel" => leg.heel = length(words)?,
                _ => leg.ball = Some(length(words)?),
            }
            Ok(())
        })?;
        self.parts.legs.push(leg);
        self.check_legs()
    }

    fn footing(&mut self, words: &mut Words) -> Parsed<()> {
        const OPTIONS: [&str; 17] = [
            "pelvis",
            "max-drop",
            "max-lean",
            "max-tilt",
            "floor",
            "plant-height",
            "release-height",
            "plant-speed",
            "max-drift",
            "max-twist",
            "plant-time",
            "release-time",
            "follow-time",
            "max-age",
            "priority",
            "max-lod",
            "label",
        ];
        let mut footing = self.parts.footing;
        options(words, &OPTIONS, |option, words| {
            match option {
                "pelvis" => footing.pelvis = Some(self.joint(words)?),
                "max-drop" => footing.max_drop = length(words)?,
                "max-lean" => footing.max_lean = angle(words)?,
                "max-tilt" => footing.max_tilt = angle(words)?,
                "floor" => footing.floor = length(words)?,
                "plant-height" => footing.plant_height = length(words)?,
                "release-height" => footing.release_height = length(words)?,
                "plant-speed" => footing.plant_speed = words.number("a speed")?,
                "max-drift" => footing.max_drift = length(words)?,
                "max-twist" => footing.max_twist = angle(words)?,
                "plant-time" => footing.plant_time = words.number("seconds")?,
                "release-time" => footing.release_time = words.number("seconds")?,
                "follow-time" => footing.follow_time = words.number("seconds")?,
                "max-age" => footing.max_age = words.number("seconds")?,
                "priority" => footing.priority = words.number("a whole number")?,
                "max-lod" => footing.max_lod = words.number("a whole number")?,
                _ => footing.label = words.name("a label")?.as_str().into(),
            }
            Ok(())
        })?;
        self.parts.footing = footing;
        self.check_legs()
    }

    fn check_legs(&self) -> Parsed<()> {
        LegSetup::new(&self.parts.legs, &self.parts.footing, self.rig.skeleton(), &self.rest)
            .map(drop)
            .map_err(error_text)
    }

    fn trajectory(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let (name, mut keys) = (self.define("trajectory", words)?, TrajectoryKeys::default());
        if words.accept("within") {
            (keys.offset_tolerance, keys.angle_tolerance) = (length(words)?, angle(words)?);
        }
        self.keyed = Some((name, keys, line));
        Ok(())
    }

    pub(super) fn key(&mut self, words: &mut Words) -> Parsed<()> {
        let (_, keys, _) = self.keyed.as_mut().ok_or("a key belongs under a trajectory")?;
        let phase = words.number("a phase from 0 to 1")?;
        require_fraction(phase, "a key's phase").map_err(error_text)?;
        fn push<T>(keys: &mut Vec<(f32, T)>, phase: f32, value: T) -> Parsed<()> {
            if keys.last().is_some_and(|last| last.0 >= phase) {
                return Err("a key's phase must be greater than the last one's".into());
            }
            keys.push((phase, value));
            Ok(())
        }
        options(words, &["at", "turn", "uv"], |option, words| match option {
            "at" => push(&mut keys.offsets, phase, vector(words)?),
            "turn" => push(&mut keys.rotations, phase, turn(words)?),
            _ => push(&mut keys.surface_points, phase, Vec2::new(words.number("u")?, words.number("v")?)),
        })
    }

    pub(super) fn finish_trajectory(&mut self) -> Result<()> {
        if let Some((name, keys, line)) = self.keyed.take() {
            self.parts
                .trajectories
                .push(Trajectory::new(name, &keys).map_err(error_text).map_err(at_line(line))?);
        }
        Ok(())
    }
}
