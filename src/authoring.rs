//! What `lissom new` needs of the library's guesses and text formats. It is not a stable interface.

pub use crate::anatomy::{Anatomy, Limb, Side, words};
pub use crate::import::setup_draft::{Piece, SetupWriter};

use crate::asset::resample::even_rate;
use crate::cook::CookOptions;
use crate::ik::{FullBody, JointLimit};
use crate::words::{Quoted, Words};
use crate::{Clip, Result, Rig, Source, Warning};
use glam::{Affine3A, Vec3};
use std::sync::Arc;

/// A name as one word of a project, a graph or a setup, unless no word can stand for it.
pub fn word(name: &str) -> Option<String> {
    let word = Quoted(name).to_string();
    (Words::new(&word).ok()?.name("a name").ok()? == name).then_some(word)
}

/// The rig that a project would be cooked to, before compression.
pub fn assemble(project: Source, options: &CookOptions, warn: &mut dyn FnMut(Warning)) -> Result<Arc<Rig>> {
    Ok(Arc::new(crate::cook::assemble(project, options, warn)?.0))
}

/// Each joint at rest, in character space.
pub fn placed_rest(rig: &Rig) -> Vec<Affine3A> {
    rig.placed_rest()
}

/// For a biped that does not stand on the floor at rest, a rig whose rest pose does.
pub fn standing_rig(rig: &Arc<Rig>) -> Option<Arc<Rig>> {
    crate::retarget::standing_rig(rig)
}

/// The way that a body faces at rest, and the limits that full-body IK guesses for it.
pub fn facing_and_limits(rig: &Rig) -> Result<(Vec3, Vec<JointLimit>)> {
    let solver = FullBody::new(rig, &Default::default())?;
    let limits = (0..rig.skeleton().joint_count()).filter_map(|joint| Some(solver.range(joint)?.limit));
    Ok((solver.forward(), limits.collect()))
}

/// The rate at which a clip has a key on every frame, if it has one.
pub fn frame_rate(rig: &Rig, clip: &Clip) -> Option<f64> {
    even_rate(&clip.exact_binding(rig.skeleton()).motion.raw)
}

/// What a project's `recentre` does.
pub fn recentred(clip: &Clip, [rig, standing]: [&Rig; 2], anatomy: &Anatomy) -> Result<Arc<Clip>> {
    let (hips, thighs) = (anatomy.hips.map(|hips| hips[0]), anatomy.pair(|side| side.leg.joints[0]));
    clip.recentred([rig, standing], hips, thighs, false)
}
