//! Turns a VRM file's spring bones, colliders and node constraints into the statements of a setup.
//!
//! VRM's springs are defined for one step of a frame, so they are converted to the rates that give the same step at
//! 60 Hz.

use super::document::Document;
use super::vrm::{entries, index, items};
use crate::import::scene_graph::{Hierarchy, Joints};
use crate::import::setup_draft::{Piece, SetupDraft};
use crate::math::{affine, quat};
use glam::{Affine3A, DMat4, Vec3};
use serde_json::Value;
use std::collections::BTreeSet;
use std::f32::consts::TAU;

const RATE: f32 = 60.0;
/// The length that VRM 0.x gives the bone of a node without children.
const LEAF_LENGTH: f32 = 0.07;
/// A setup takes no more colliders than this, and no rate above that.
const MAX_COLLIDERS: usize = 128;
const LARGEST: f32 = 1e4;

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number as f32)
}

/// A list of three numbers, or in VRM 0.x an object of them.
fn vector(value: &Value, default: Vec3) -> Vec3 {
    let component = |(at, name): (usize, &str)| number(value.get(at).unwrap_or(&value[name]), default[at]);
    [(0, "x"), (1, "y"), (2, "z")].map(component).into()
}

fn text(text: impl Into<String>) -> Piece {
    Piece::Text(text.into())
}

struct Converter<'a> {
    document: &'a Document,
    hierarchy: &'a Hierarchy,
    joints: &'a Joints<'a>,
    /// From the file's world to character space, and the metres in its unit.
    placement: DMat4,
    unit: f32,
    /// Each collider's entry in a spring's list; `None` for one that was left out.
    colliders: Vec<Option<String>>,
    has_spring: Vec<bool>,
    draft: SetupDraft,
}

/// What a spring's joints share.
struct SpringGroup {
    colliders: String,
    centre: Option<usize>,
}

pub(super) fn draft(
    document: &Document,
    hierarchy: &Hierarchy,
    joints: &Joints,
    (node_transform, unit): (DMat4, f64),
) -> SetupDraft {
    let mut converter = Converter {
        document,
        hierarchy,
        joints,
        placement: DMat4::from_scale(glam::DVec3::splat(unit)) * node_transform,
        unit: unit as f32,
        colliders: Vec::new(),
        has_spring: vec![false; document.nodes.len()],
        draft: SetupDraft::default(),
    };
    match document.extensions.get("VRMC_springBone") {
        Some(springs) => converter.springs_of_version_1(springs),
        None => converter.springs_of_version_0(&document.extensions["VRM"]["secondaryAnimation"]),
    }
    if !converter.has_spring.contains(&true) {
        converter.draft.lines.clear();
    }
    for (node, own) in document.nodes.iter().enumerate() {
        for (kind, constraint) in entries(&own.extensions["VRMC_node_constraint"]["constraint"]) {
            converter.draft.lines.extend(converter.constraint(node, kind, constraint));
        }
    }
    converter.draft
}

impl Converter<'_> {
    fn node(&self, value: &Value) -> Option<usize> {
        index(value).filter(|&node| node < self.document.nodes.len())
    }

    fn placed(&self, node: usize) -> Affine3A {
        affine::narrow(self.placement * self.hierarchy.world[node])
    }

    fn point(&self, node: usize, point: Vec3) -> Vec3 {
        affine::point(&self.placed(node), point.into()).into()
    }

    fn direction(&self, node: usize, direction: Vec3) -> Vec3 {
        affine::vector(&self.placed(node), direction.into()).into()
    }

    /// Returns the collider's entry in a spring's list.
    fn collider(&mut self, node: usize, (kind, shape): (&str, &Value), offset: Vec3) -> Option<String> {
        let (joint, name) = (self.joints.attach_joints[node], format!("collider{}", self.colliders.len()));
        let (start, end) = (self.point(node, offset), self.point(node, vector(&shape["tail"], Vec3::ZERO)));
        let radius = Piece::Length(joint, (number(&shape["radius"], 0.0) * self.unit).max(1e-5));
        let mut line = match kind {
            "plane" => {
                let normal = self.direction(node, vector(&shape["normal"], Vec3::Z));
                vec![
                    text(format!("plane {name} at")),
                    Piece::Point(joint, start),
                    text("normal"),
                    Piece::Direction(joint, normal),
                ]
            }
            "capsule" if start.distance(end) > 1e-5 => vec![
                text(format!("shape {name} capsule")),
                radius,
                Piece::Length(joint, start.distance(end)),
                text("at"),
                Piece::Point(joint, start.midpoint(end)),
                text("turn"),
                Piece::Turn(joint, end - start),
            ],
            "sphere" | "capsule" => {
                vec![text(format!("shape {name} sphere")), radius, text("at"), Piece::Point(joint, start)]
            }
            _ => return None,
        };
        line.extend(joint.into_iter().flat_map(|joint| [text("on"), Piece::Joint(joint)]));
        self.draft.lines.push(line);
        Some(if shape["inside"] == true { format!("inside {name}") } else { name })
    }

    /// `groups` holds the indices of each collider group's colliders.
    fn group(&self, spring: &Value, groups: &[Vec<usize>]) -> SpringGroup {
        let own = items(&spring["colliderGroups"])
            .take(MAX_COLLIDERS)
            .filter_map(|group| groups.get(index(group)?));
        let own: BTreeSet<usize> = own.flat_map(|group| group.iter().copied().take(MAX_COLLIDERS)).collect();
        let names = own.into_iter().filter_map(|at| self.colliders.get(at)?.as_deref()).take(MAX_COLLIDERS);
        SpringGroup { colliders: names.collect::<Vec<_>>().join(" "), centre: self.node(&spring["center"]) }
    }

    fn springs_of_version_1(&mut self, extension: &Value) {
        for collider in items(&extension["colliders"]) {
            let extended = &collider["extensions"]["VRMC_springBone_extended_collider"]["shape"];
            let shape = entries(extended).chain(entries(&collider["shape"])).find(|(_, shape)| {
                shape.get("radius").or(shape.get("normal")).or(shape.get("offset")).is_some()
            });
            let entry = self.node(&collider["node"]).zip(shape).and_then(|(node, (kind, shape))| {
                self.collider(node, (kind, shape), vector(&shape["offset"], Vec3::ZERO))
            });
            self.colliders.push(entry);
        }
        let groups: Vec<Vec<usize>> = items(&extension["colliderGroups"])
            .map(|group| items(&group["colliders"]).filter_map(index).collect())
            .collect();
        for spring in items(&extension["springs"]) {
            let group = self.group(spring, &groups);
            for (own, next) in items(&spring["joints"]).zip(items(&spring["joints"]).skip(1)) {
                if let Some((node, next)) = self.node(&own["node"]).zip(self.node(&next["node"])) {
                    self.spring(node, self.point(next, Vec3::ZERO), (own, &own["stiffness"]), &group);
                }
            }
        }
    }

    fn springs_of_version_0(&mut self, extension: &Value) {
        let mut groups = Vec::new();
        for group in items(&extension["colliderGroups"]) {
            let first = self.colliders.len();
            for (collider, node) in
                items(&group["colliders"]).zip(self.node(&group["node"]).into_iter().cycle())
            {
                // Its offsets are in Unity's left-handed axes.
                let offset = vector(&collider["offset"], Vec3::ZERO) * Vec3::new(1.0, 1.0, -1.0);
                let entry = self.collider(node, ("sphere", collider), offset);
                self.colliders.push(entry);
            }
            groups.push((first..self.colliders.len()).collect());
        }
        let mut is_visited = vec![false; self.document.nodes.len()];
        for spring in items(&extension["boneGroups"]) {
            let (group, mut waiting): (_, Vec<_>) = (
                self.group(spring, &groups),
                items(&spring["bones"]).filter_map(|root| self.node(root)).collect(),
            );
            while let Some(node) = waiting.pop() {
                if std::mem::replace(&mut is_visited[node], true) {
                    continue;
                }
                let children = self.document.nodes[node].children.iter().flatten().map(|child| child.value());
                let leaf = || {
                    self.point(
                        node,
                        self.hierarchy.nodes[node].rest.translation.normalize_or_zero() * LEAF_LENGTH,
                    )
                };
                let tail = children.clone().next().map_or_else(leaf, |child| self.point(child, Vec3::ZERO));
                // The specification spells it so.
                self.spring(node, tail, (spring, &spring["stiffiness"]), &group);
                waiting.extend(children);
            }
        }
    }

    /// A node that is no joint moves no vertex, and is left out.
    fn spring(
        &mut self,
        node: usize,
        tail: Vec3,
        (settings, stiffness): (&Value, &Value),
        group: &SpringGroup,
    ) {
        let length = tail.distance(self.point(node, Vec3::ZERO)) / self.unit;
        let Some(joint) = self.joints.joints[node].filter(|_| length > 1e-6 && !self.has_spring[node]) else {
            return;
        };
        self.has_spring[node] = true;
        let down = vector(&settings["gravityDir"], Vec3::NEG_Y) * number(&settings["gravityPower"], 0.0);
        let down = Vec3::from(affine::vector(&affine::narrow(self.placement), down.into()));
        let [stiffness, drag, gravity, radius] = [
            (RATE * number(stiffness, 1.0).max(0.0) / length).sqrt() / TAU,
            -RATE * libm::logf(1.0 - number(&settings["dragForce"], 0.5).clamp(0.0, 1.0)),
            RATE * down.length(),
            number(&settings["hitRadius"], 0.0) * self.unit,
        ]
        .map(|value| value.clamp(0.0, LARGEST) + 0.0);
        let mut line = vec![
            text("spring"),
            Piece::Joint(joint),
            text("tail"),
            Piece::Point(Some(joint), tail),
            text(format!(
                "stiffness {stiffness} damping 0 drag {drag} radius {radius} gravity {gravity} down"
            )),
            Piece::Direction(None, down.normalize_or(Vec3::NEG_Y)),
        ];
        if let Some(centre) = group.centre {
            line.push(text("inertia 0"));
            line.extend(
                self.joints.attach_joints[centre]
                    .into_iter()
                    .flat_map(|centre| [text("centre"), Piece::Joint(centre)]),
            );
        }
        line.extend((!group.colliders.is_empty()).then(|| text(format!("collide {}", group.colliders))));
        self.draft.lines.push(line);
    }

    fn constraint(&self, node: usize, kind: &str, constraint: &Value) -> Option<Vec<Piece>> {
        let (joint, source) = (self.joints.joints[node]?, self.node(&constraint["source"])?);
        let weight = number(&constraint["weight"], 1.0).clamp(0.0, 1.0);
        let axis = |name: &str| {
            let name = constraint[name].as_str()?;
            let axis = Vec3::AXES["XYZ".find(name.chars().next_back()?)?];
            Some(if name.starts_with("Negative") { -axis } else { axis })
        };
        let (share, own) = (text(format!("share {weight}")), |axis| {
            Piece::Direction(Some(joint), self.direction(node, axis))
        });
        Some(match kind {
            "rotation" => {
                vec![text("copy"), Piece::Joint(joint), Piece::Joint(self.joints.joints[source]?), share]
            }
            "aim" => {
                let target = self.joints.attach_joints[source]?;
                let at = Piece::Point(Some(target), self.point(source, Vec3::ZERO));
                vec![
                    text("aim"),
                    Piece::Joint(joint),
                    Piece::Joint(target),
                    text("axis"),
                    own(axis("aimAxis")?),
                    text("at"),
                    at,
                    share,
                ]
            }
            "roll" => {
                // VRM takes the axis over to the source through their local rests, whatever their parents are.
                let (axis, from) = (axis("rollAxis")?, self.joints.joints[source]?);
                let [own_rest, source_rest] =
                    [node, source].map(|node| self.hierarchy.nodes[node].rest.rotation);
                let in_source = quat::rotate(quat::mul(source_rest.conjugate(), own_rest), axis);
                let in_source = Piece::Direction(Some(from), self.direction(source, in_source));
                let onto = [text("onto"), Piece::Joint(joint), text(weight.to_string())];
                [text("twist"), Piece::Joint(from), text("axis"), in_source, text("about"), own(axis)]
                    .into_iter()
                    .chain(onto)
                    .collect()
            }
            _ => return None,
        })
    }
}
