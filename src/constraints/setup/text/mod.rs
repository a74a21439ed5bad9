//! A setup as text: one statement a line. Angles are in degrees.

mod body;
mod drivers;
mod full_body;
mod ragdoll;
mod springs;
mod tags;

use super::{RestPose, Setup, SetupParts};
use crate::asset::Rig;
use crate::error::{Error, Result};
use crate::math::{quat, rotation};
use crate::words::{self, Parsed, Words};
use glam::{Quat, Vec3};
use std::path::Path;
use std::sync::Arc;

/// Far larger than any authored or exported setup.
const MAX_BYTES: u64 = 16 << 20;

struct Parser<'a> {
    rig: &'a Rig,
    rest: RestPose,
    parts: SetupParts,
    /// The trajectory whose keys are being read, and its line.
    keyed: Option<(String, super::TrajectoryKeys, usize)>,
    /// The shapes and planes that lines refer to.
    colliders: Vec<(usize, String)>,
    /// What has been defined, by kind and name.
    defined: std::collections::HashSet<(&'static str, String)>,
}

fn at_line(line: usize) -> impl Fn(String) -> Error {
    move |reason| Error::InvalidSetup(format!("line {line}: {reason}"))
}

fn error_text(error: Error) -> String {
    error.to_string()
}

fn angle(words: &mut Words) -> Parsed<f32> {
    words.number::<f32>("an angle in degrees").map(f32::to_radians)
}

fn length(words: &mut Words) -> Parsed<f32> {
    words.number("a length")
}

/// Degrees about X, then Y, then Z.
fn turn(words: &mut Words) -> Parsed<Quat> {
    Vec3::AXES.into_iter().try_fold(Quat::IDENTITY, |so_far, axis| {
        Ok(quat::mul(rotation::from_vector(axis * angle(words)?), so_far))
    })
}

/// One item or more, up to the end of the line.
fn list<T>(words: &mut Words, mut item: impl FnMut(&mut Words) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = vec![item(words)?];
    while !words.is_empty() {
        items.push(item(words)?);
    }
    Ok(items)
}

impl Parser<'_> {
    fn joint(&self, words: &mut Words) -> Parsed<usize> {
        self.rig.skeleton().find_joint(&words.name("a joint")?).map_err(error_text)
    }

    fn define(&mut self, kind: &'static str, words: &mut Words) -> Parsed<String> {
        let name = words.name(&format!("the {kind}'s name"))?;
        self.once(kind, &name).map(|()| name)
    }

    fn once(&mut self, kind: &'static str, name: &str) -> Parsed<()> {
        if self.defined.insert((kind, name.into())) {
            Ok(())
        } else {
            Err(format!("there already is a {kind} '{name}'"))
        }
    }
}

impl Setup {
    /// Parses a setup from text, on top of `base` as [`SetupParts::inherit`] describes. An error gives the
    /// line number.
    pub fn parse(rig: Option<&Rig>, base: Option<&Self>, text: impl AsRef<[u8]>) -> Result<Arc<Self>> {
        let (jointless, text) = (Rig::without_joints()?, words::decode(text.as_ref()));
        let (rig, empty) = (rig.unwrap_or(&jointless), SetupParts::default());
        base.map(|base| base.require_fit(rig.skeleton())).transpose()?;
        let base = base.map_or(&empty, Self::parts);
        let mut parts = SetupParts {
            footing: base.footing,
            coarse_lod: base.coarse_lod,
            full_body: base.full_body.clone(),
            ..SetupParts::default()
        };
        (parts.stages.ragdoll, parts.stages.driver_fading) =
            (base.stages.without_lines().ragdoll, base.stages.driver_fading);
        let mut parser = Parser {
            rig,
            rest: RestPose::new(rig),
            parts,
            keyed: None,
            colliders: Vec::new(),
            defined: Default::default(),
        };
        // Tags refer to the other parts, so they are parsed last.
        let mut tags = Vec::new();
        for (line, text) in words::lines(&text) {
            let mut words = Words::new(text).map_err(at_line(line))?;
            if words.accept("key") {
                parser.key(&mut words).map_err(at_line(line))?;
            } else if !words.is_empty() {
                parser.finish_trajectory()?;
                if words.accept("tag") {
                    tags.push((line, words));
                } else {
                    parser.statement(&mut words, line).map_err(at_line(line))?;
                }
            }
        }
        parser.finish_trajectory()?;
        parser.parts.inherit(base);
        parser.check_colliders()?;
        parser.parts.stages.skeleton = (!parser.parts.stages.is_empty()).then(|| rig.skeleton().clone());
        let mut tracks = SetupParts { tag_tracks: parser.tag_tracks(tags)?, ..SetupParts::default() };
        tracks.inherit(base);
        Self::new(Some(rig), SetupParts { tag_tracks: tracks.tag_tracks, ..parser.parts })
    }

    /// As [`Setup::parse`], from a file.
    pub fn load(rig: Option<&Rig>, base: Option<&Self>, path: impl AsRef<Path>) -> Result<Arc<Self>> {
        let read = |path: &Path| {
            let unreadable = |cause: std::io::Error| match cause.kind() {
                std::io::ErrorKind::NotFound => Error::FileNotFound,
                _ => Error::Unreadable(cause.to_string()),
            };
            let file = std::fs::metadata(path).map_err(unreadable)?;
            if !file.is_file() || file.len() > MAX_BYTES {
                return Err(Error::Unreadable("a setup is a text file of at most 16 MB".into()));
            }
            Self::parse(rig, base, std::fs::read(path).map_err(unreadable)?)
        };
        read(path.as_ref()).map_err(|cause| cause.in_file(path.as_ref().display()))
    }
}
