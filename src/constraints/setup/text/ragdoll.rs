//! The statements of a ragdoll.

use super::springs::{FADING, fading_option};
use super::{Parser, list};
use crate::constraints::post_solve::Line;
use crate::words::{Parsed, Words, options};

fn mass(words: &mut Words) -> Parsed<f32> {
    Some(words.number("kilograms")?)
        .filter(|mass| (1e-6..=1e9).contains(mass))
        .ok_or_else(|| "a mass must be from 1e-6 to 1e9 kilograms".into())
}

impl Parser<'_> {
    pub(super) fn ragdoll(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let ragdoll = self.parts.stages.ragdoll.get_or_insert_default();
        ragdoll.line = Line(line);
        options(words, &[&["mass", "shapes"][..], &FADING].concat(), |option, words| {
            match option {
                "mass" => ragdoll.mass = Some(mass(words)?),
                "shapes" => {
                    ragdoll.shapes = list(words, |words| words.name("a shape or a tag"))?;
                    self.colliders.extend(ragdoll.shapes.iter().map(|name| (line, name.clone())));
                }
                _ => fading_option(&mut ragdoll.fading, option, words)?,
            }
            Ok(())
        })
    }

    pub(super) fn ragdoll_mass(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let (joint, mass) = (self.joint(words)?, mass(words)?);
        self.once("ragdoll-mass", self.rig.skeleton().joint_path(joint).unwrap_or_default())?;
        let ragdoll = self.parts.stages.ragdoll.get_or_insert_default();
        if ragdoll.line.0 == 0 {
            ragdoll.line = Line(line);
        }
        ragdoll.masses.retain(|(inherited, ..)| *inherited != joint);
        ragdoll.masses.push((joint, mass, Line(line)));
        Ok(())
    }
}
