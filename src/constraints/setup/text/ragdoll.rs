//! The statements of a ragdoll.

use super::springs::{FADING, fading_option};
use super::{Parser, list};
use crate::words::{Parsed, Words, options};

fn mass(words: &mut Words) -> Parsed<f32> {
    Some(words.number("kilograms")?)
        .filter(|mass| (1e-6..=1e9).contains(mass))
        .ok_or_else(|| "a mass must be from 1e-6 to 1e9 kilograms".into())
}

impl Parser<'_> {
    pub(super) fn ragdoll(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let ragdoll = self.parts.stages.ragdoll.get_or_insert_default();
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

    pub(super) fn ragdoll_mass(&mut self, words: &mut Words) -> Parsed<()> {
        let (joint, mass) = (self.joint(words)?, mass(words)?);
        self.once("ragdoll-mass", self.rig.skeleton().joint_path(joint).unwrap_or_default())?;
        let masses = &mut self.parts.stages.ragdoll.get_or_insert_default().masses;
        masses.retain(|(inherited, _)| *inherited != joint);
        masses.push((joint, mass));
        Ok(())
    }
}
