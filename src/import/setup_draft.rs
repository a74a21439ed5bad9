//! The text of a setup from places in character space: for one that a file describes, and for a guessed one.

use crate::asset::{Document, DocumentKind, Rig};
use crate::constraints::Setup;
use crate::math::affine;
use crate::warning::{Warning, WarningCode};
use crate::words::Quoted;
use glam::{Affine3A, Vec3};
use std::sync::Arc;

/// A part of a statement. Places are in character space at rest, and are written in the space of their joints.
#[doc(hidden)]
pub enum Piece {
    Text(String),
    Joint(usize),
    Length(Option<usize>, f32),
    Point(Option<usize>, Vec3),
    Direction(Option<usize>, Vec3),
    /// The `turn` that stands a shape along a direction.
    Turn(Option<usize>, Vec3),
    /// The `turn` that gives a shape or a socket these Y and Z axes, which are perpendicular.
    #[cfg_attr(not(all(feature = "cook", feature = "cli")), allow(dead_code))]
    Axes(Option<usize>, [Vec3; 2]),
}

/// Writes statements for one rig.
#[doc(hidden)]
pub struct SetupWriter<'a> {
    rig: &'a Rig,
    rest: Vec<Affine3A>,
    mirror: Affine3A,
    /// Whether numbers are short, for a person to edit: lengths to a millimetre, and angles to a degree.
    pub is_rounded: bool,
}

impl<'a> SetupWriter<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        Self { rig, rest: rig.placed_rest(), mirror: Affine3A::IDENTITY, is_rounded: false }
    }

    pub fn line(&self, pieces: Vec<Piece>) -> String {
        pieces.into_iter().map(|piece| self.piece(piece)).collect::<Vec<_>>().join(" ")
    }

    /// From character space to a joint's.
    fn inward(&self, joint: Option<usize>) -> Affine3A {
        let inverse = joint.and_then(|joint| affine::invert(&self.rest[joint]));
        affine::mul(&inverse.unwrap_or_default(), &self.mirror)
    }

    fn direction(&self, joint: Option<usize>, vector: Vec3) -> Vec3 {
        Vec3::from(affine::vector(&self.inward(joint), vector.into())).normalize_or(Vec3::Y)
    }

    /// If they are rounded, it is to the power of ten that is nearest to `step`.
    fn numbers(&self, values: &[f32], step: f32) -> String {
        let scale = libm::exp10(-libm::log10(step.into()).round());
        let rounded = |value: f32| ((f64::from(value) * scale).round() / scale + 0.0) as f32;
        let shown = values.iter().map(|&value| if self.is_rounded { rounded(value) } else { value });
        shown.map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
    }

    fn piece(&self, piece: Piece) -> String {
        let metre = |joint| affine::largest_scale(&self.inward(joint));
        let degrees = |angles: [f32; 3]| self.numbers(&angles.map(f32::to_degrees), 1.0);
        match piece {
            Piece::Text(text) => text,
            Piece::Joint(joint) => Quoted(self.rig.skeleton().short_name(joint)).to_string(),
            Piece::Length(joint, length) => self.numbers(&[length * metre(joint)], 1e-3 * metre(joint)),
            Piece::Point(joint, point) => self
                .numbers(&affine::point(&self.inward(joint), point.into()).to_array(), 1e-3 * metre(joint)),
            Piece::Direction(joint, vector) => self.numbers(&self.direction(joint, vector).to_array(), 1e-3),
            Piece::Turn(joint, vector) => {
                let Vec3 { x, y, z } = self.direction(joint, vector);
                degrees([libm::atan2f(libm::hypotf(x, z), y), libm::atan2f(x, z), 0.0])
            }
            Piece::Axes(joint, axes) => {
                let [y, z] = axes.map(|axis| self.direction(joint, axis));
                let x = y.cross(z);
                let level = libm::hypotf(x.x, x.y);
                // With X along Z, the turns about X and Z are the same, so the first takes both.
                let [about_x, about_z] = match level > 1e-3 {
                    true => [libm::atan2f(y.z, z.z), libm::atan2f(x.y, x.x)],
                    false => [libm::atan2f(-z.y, y.y), 0.0],
                };
                degrees([about_x, libm::atan2f(-x.z, level), about_z])
            }
        }
    }
}

#[derive(Default)]
pub(super) struct SetupDraft {
    pub(super) lines: Vec<Vec<Piece>>,
}

impl SetupDraft {
    /// Gives the rig the setup as a document, unless it is empty or invalid. `is_mirrored` says that the rig has been
    /// converted to a left-handed one.
    pub(super) fn add_to(self, rig: Arc<Rig>, is_mirrored: bool, warn: &mut dyn FnMut(Warning)) -> Arc<Rig> {
        if self.lines.is_empty() {
            return rig;
        }
        let mut writer = SetupWriter::new(&rig);
        writer.mirror = Affine3A::from_scale(Vec3::new(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 }));
        let text: String = self.lines.into_iter().map(|line| writer.line(line) + "\n").collect();
        if let Err(cause) = Setup::parse(Some(&rig), None, &text) {
            warn(Warning::new(
                WarningCode::FileRepaired,
                "vrm",
                format!("The spring bones and node constraints of the setup 'vrm' were left out: {cause}."),
            ));
            return rig;
        }
        let document = Document { kind: DocumentKind::Setup, name: "vrm".into(), text: text.into() };
        Arc::new(rig.with_own_clips(Vec::new(), None).with_documents(vec![document]))
    }
}
