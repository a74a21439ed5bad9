//! The statements of spring bones.

use super::body::axis;
use super::{Parser, error_text, length, list};
use crate::constraints::post_solve::springs::{Extent, Link, Plane, Spring};
use crate::constraints::post_solve::{Fading, Line};
use crate::words::{Parsed, Words, options, vector};
use glam::Vec3;

pub(super) const FADING: [&str; 4] = ["weight", "label", "max-lod", "ease"];

/// Reads one of [`FADING`].
pub(super) fn fading_option(fading: &mut Fading, option: &str, words: &mut Words) -> Parsed<()> {
    match option {
        "weight" => fading.weight = words.number("a weight")?,
        "label" => fading.label = words.name("a label")?.as_str().into(),
        "max-lod" => fading.max_lod = words.number("a whole number")?,
        _ => fading.ease = words.number("seconds")?,
    }
    fading.check().map_err(error_text)
}

/// One number or more.
fn profile(words: &mut Words) -> Parsed<Vec<f32>> {
    let mut values = vec![words.number("a number")?];
    while words.is_at_number() {
        values.push(words.number("a number")?);
    }
    Ok(values)
}

impl Parser<'_> {
    pub(super) fn spring(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        const OPTIONS: [&str; 14] = [
            "to|tail",
            "tip",
            "stiffness",
            "damping",
            "drag",
            "gravity",
            "down",
            "wind",
            "inertia",
            "radius",
            "max-angle",
            "centre",
            "rate",
            "collide",
        ];
        let mut spring = Spring::new(self.joint(words)?, Line(line));
        self.once("spring", self.rig.skeleton().joint_path(spring.root).unwrap_or_default())?;
        options(words, &[&OPTIONS[..], &FADING].concat(), |option, words| {
            match option {
                "to" => spring.extent = Extent::To(self.joint(words)?),
                "tail" => spring.extent = Extent::Tail(vector(words)?),
                "tip" => spring.tip = length(words)?,
                "stiffness" => spring.stiffness = profile(words)?,
                "damping" => spring.damping = profile(words)?,
                "drag" => spring.drag = profile(words)?,
                "gravity" => spring.gravity = profile(words)?,
                "down" => spring.down = axis(words)?.normalize(),
                "wind" => spring.wind = profile(words)?,
                "inertia" => spring.inertia = profile(words)?,
                "radius" => spring.radius = profile(words)?,
                "max-angle" => spring.max_angle = profile(words)?,
                "centre" => spring.centre = Some(self.joint(words)?),
                "rate" => spring.rate = Some(words.number("steps a second")?),
                "collide" => {
                    spring.colliders = list(words, |words| {
                        let is_inside = words.accept("inside");
                        Ok((words.name("a shape, a tag or a plane")?, is_inside))
                    })?;
                }
                _ => fading_option(&mut spring.fading, option, words)?,
            }
            Ok(())
        })?;
        spring.check(self.rig.skeleton()).map_err(error_text)?;
        self.colliders.extend(spring.colliders.iter().map(|(name, _)| (line, name.clone())));
        self.parts.stages.springs.push(spring);
        Ok(())
    }

    pub(super) fn link(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let mut link = Link { line: Line(line), roots: Vec::new(), is_loop: false, stretch: 1.5 };
        options(words, &["loop", "stretch", "chains"], |option, words| {
            match option {
                "loop" => link.is_loop = true,
                "stretch" => link.stretch = words.number("a factor")?,
                _ => link.roots = list(words, |words| self.joint(words))?,
            }
            Ok(())
        })?;
        if !(2..=32).contains(&link.roots.len()) {
            return Err("a link needs 'chains', and after it the first joints of 2 to 32 chains".into());
        } else if !(0.1..=100.0).contains(&link.stretch) {
            return Err("a link's stretch must be from 0.1 to 100".into());
        }
        self.parts.stages.links.push(link);
        Ok(())
    }

    pub(super) fn plane(&mut self, words: &mut Words) -> Parsed<()> {
        let mut plane =
            Plane { name: self.define("plane", words)?, joint: None, position: Vec3::ZERO, normal: Vec3::Y };
        options(words, &["on", "at", "normal"], |option, words| {
            match option {
                "on" => plane.joint = Some(self.joint(words)?),
                "at" => plane.position = vector(words)?,
                _ => plane.normal = axis(words)?,
            }
            Ok(())
        })?;
        self.parts.stages.planes.push(plane);
        Ok(())
    }

    /// Shapes and planes may be defined after the lines that name them, or in the base.
    pub(super) fn check_colliders(&self) -> crate::Result<()> {
        let is_known = |name: &str| {
            self.parts.shapes.iter().any(|shape| shape.answers_to(name))
                || self.parts.stages.planes.iter().any(|it| it.name == name)
        };
        match self.colliders.iter().find(|(_, name)| !is_known(name)) {
            Some((line, name)) => {
                Err(super::at_line(*line)(format!("there is no shape, tag or plane named '{name}'")))
            }
            None => Ok(()),
        }
    }
}
