//! Fits a box, a sphere or a capsule to the mesh of each part of the body.

use super::body::{Body, text};
use lissom::authoring::{self, Piece};
use lissom::glam::{Mat3, Vec3};
use lissom::{Pose, PoseOptions, Result, Rig, Skin, SkinFrame, SkinOptions};
use std::sync::Arc;

/// The share of a part's area that may lie beyond each end of its shape, such as ears and fingertips.
const OUTLIERS: f32 = 0.02;
/// The share of a part's area that lies within a capsule's or a sphere's radius.
const COVERED: f32 = 0.65;
/// A rig whose parts are not known gets a shape on at most so many joints.
const MOST_UNNAMED: usize = 16;
/// Words in the names of joints that hang from the body, and are not part of it.
const ACCESSORIES: [&str; 14] = [
    "hair", "skirt", "cape", "cloak", "coat", "cloth", "scarf", "ear", "tail", "ponytail", "wing", "weapon",
    "prop", "sec",
];

/// A piece of the mesh.
#[derive(Clone, Copy)]
pub struct Point {
    pub position: Vec3,
    area: f32,
}

/// The meshes at rest in character space, by the joint that moves each piece most.
pub struct Surface(Vec<Vec<Point>>);

impl Surface {
    /// Triangles count by their area, so that a detailed face does not outweigh a plain skull.
    pub fn at_rest(rig: &Arc<Rig>) -> Result<Self> {
        let mut joints = vec![Vec::new(); rig.skeleton().joint_count()];
        let mut skin = Skin::new(rig, SkinOptions::default())?;
        skin.update(&mut Pose::new(rig, PoseOptions::default())?, rig.default_blend_shape_weights())?;
        for (index, mesh) in rig.meshes().iter().enumerate() {
            let mut positions = vec![Vec3::ZERO; mesh.positions().len()];
            skin.vertices(index, SkinFrame::Current, Some(&mut positions), None)?;
            positions.iter_mut().for_each(|position| *position = rig.placement().transform_point3(*position));
            let map: Vec<_> = mesh.joint_map().collect();
            // A vertex's strongest influence comes first.
            let joint_of = |vertex: u32| {
                let influence = mesh.joint_indices().get(vertex as usize * mesh.influences_per_vertex())?;
                *map.get(usize::from(*influence))?
            };
            for triangle in mesh.triangles() {
                let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
                let (centre, area) = ((a + b + c) / 3.0, (b - a).cross(c - a).length());
                for (&vertex, corner) in triangle.iter().zip([a, b, c]).filter(|_| area.is_normal()) {
                    let points = [0.3, 0.9].map(|share| Point { position: centre.lerp(corner, share), area });
                    joint_of(vertex).into_iter().for_each(|joint| joints[joint].extend(points));
                }
            }
        }
        Ok(Self(joints))
    }

    pub fn points(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Point> {
        let wanted =
            self.0.iter().enumerate().filter(|(joint, points)| !points.is_empty() && is_wanted(*joint));
        wanted.flat_map(|(_, points)| points).copied().collect()
    }
}

#[derive(Clone, Copy)]
enum Form {
    Sphere,
    /// With its Y along a direction.
    Box(Vec3),
    Capsule(Vec3),
}

struct Part {
    name: String,
    joint: usize,
    form: Form,
    tag: &'static str,
}

/// The value below which a share of the points' area lies.
fn quantile(points: &[Point], share: f32, value: impl Fn(Vec3) -> f32) -> f32 {
    let mut values: Vec<_> = points.iter().map(|point| (value(point.position), point.area)).collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = f64::from(share) * values.iter().map(|it| f64::from(it.1)).sum::<f64>();
    let reaches = |it: &&(f32, f32)| {
        left -= f64::from(it.1);
        left <= 0.0
    };
    values.iter().find(reaches).or(values.last()).map_or(0.0, |it| it.0)
}

/// The centre of the points' box, and its size along the axes.
fn bounds(points: &[Point], axes: Mat3) -> (Vec3, Vec3) {
    let corner =
        |share| Vec3::from([0, 1, 2].map(|axis| quantile(points, share, |it| it.dot(axes.col(axis)))));
    let (low, high) = (corner(OUTLIERS), corner(1.0 - OUTLIERS));
    (axes * low.midpoint(high), high - low)
}

fn known_parts(body: &Body) -> Vec<Part> {
    let (anatomy, mut parts) = (&body.anatomy, Vec::<Part>::new());
    let bone = |from: usize, to: usize| body.positions[to] - body.positions[from];
    let mut add = |name: &str, joint: Option<usize>, form, tag| {
        let joint = joint.filter(|&joint| parts.iter().all(|part| part.joint != joint));
        parts.extend(joint.map(|joint| Part { name: name.into(), joint, form, tag }));
    };
    let (upright, is_animal) = (Form::Box(Vec3::Y), anatomy.is_quadruped);
    let trunk = if is_animal { Form::Box(body.forward) } else { upright };
    add("hips", anatomy.hips.map(|[_, lowest]| lowest), trunk, "trunk");
    add("belly", anatomy.spine.first().copied().filter(|&it| Some(it) != anatomy.chest), trunk, "trunk");
    add("chest", anatomy.chest, trunk, "trunk");
    if let Some((&neck, head)) = anatomy.neck.first().zip(anatomy.head) {
        add("neck", Some(neck), Form::Capsule(bone(neck, head)), "head");
    }
    add("head", anatomy.head, if is_animal { Form::Capsule(body.forward) } else { Form::Sphere }, "head");
    if let [first, .., last] = anatomy.tail[..] {
        add("tail", Some(first), Form::Capsule(bone(first, last)), "tail");
    }
    let arm = if is_animal {
        ["upper_arm", "forearm", "fore_paw", "leg"]
    } else {
        ["upper_arm", "forearm", "hand", "arm"]
    };
    for (side, suffix) in anatomy.sides.iter().zip(["l", "r"]) {
        for (limb, [upper, lower, last, tag]) in
            [(&side.arm, arm), (&side.leg, ["thigh", "shin", "foot", "leg"])]
        {
            let Some([top, middle, end]) = limb.whole() else { continue };
            let end_form = if last == "hand" { Form::Box(bone(middle, end)) } else { upright };
            add(&format!("{upper}_{suffix}"), Some(top), Form::Capsule(bone(top, middle)), tag);
            add(&format!("{lower}_{suffix}"), Some(middle), Form::Capsule(bone(middle, end)), tag);
            add(&format!("{last}_{suffix}"), Some(end), end_form, tag);
        }
    }
    parts
}

/// A capsule on each of the joints that move the most of the mesh.
fn unnamed_parts(body: &Body) -> Vec<Part> {
    let area = |joint: &usize| body.surface.0[*joint].iter().map(|point| point.area).sum::<f32>();
    let mut joints: Vec<_> =
        (0..body.positions.len()).map(|joint| (joint, area(&joint))).filter(|it| it.1 > 0.0).collect();
    joints.sort_by(|a, b| b.1.total_cmp(&a.1));
    joints.truncate(MOST_UNNAMED);
    joints.sort_by_key(|it| it.0);
    let part = |(joint, _): (usize, f32)| {
        let neighbour = body.children(joint).next().or(body.rig.skeleton().parent(joint)).unwrap_or(joint);
        let form = Form::Capsule(body.positions[neighbour] - body.positions[joint]);
        Part { name: format!("joint_{joint}"), joint, form, tag: "body" }
    };
    joints.into_iter().map(part).collect()
}

/// The points of a part's joint, and of those below it that are no other part's and no accessory.
fn points_of(body: &Body, parts: &[Part], part: &Part) -> Vec<Point> {
    let is_accessory = |joint: usize| {
        let words = authoring::words(body.rig.skeleton().joint_name(joint).unwrap_or_default());
        words.iter().any(|word| ACCESSORIES.contains(&word.as_str())) && !body.anatomy.tail.contains(&joint)
    };
    let is_owner = |&joint: &usize| parts.iter().any(|part| part.joint == joint) || is_accessory(joint);
    body.surface.points(|joint| body.lineage(joint).find(is_owner) == Some(part.joint))
}

fn line(body: &Body, part: &Part, points: &[Point]) -> Vec<Piece> {
    let (joint, thinnest) = (Some(part.joint), 0.01 * body.size);
    let length = |length: f32| Piece::Length(joint, length.max(thinnest));
    let y = match part.form {
        Form::Box(along) | Form::Capsule(along) => along.normalize_or(Vec3::Y),
        Form::Sphere => Vec3::Y,
    };
    let across = [body.forward, Vec3::NEG_Y].map(|way| way.reject_from_normalized(y));
    let z =
        across.into_iter().find(|way| way.length() > 0.5).unwrap_or(y.any_orthonormal_vector()).normalize();
    let (centre, size) = bounds(points, Mat3::from_cols(y.cross(z), y, z));
    let (mut pieces, mut middle) = (vec![text("shape"), text(&part.name)], centre);
    let turn = match part.form {
        Form::Sphere => {
            pieces.extend([text("sphere"), length(quantile(points, COVERED, |it| it.distance(centre)))]);
            None
        }
        Form::Box(_) => {
            pieces.push(text("box"));
            pieces.extend(size.to_array().map(length));
            Some(Piece::Axes(joint, [y, z]))
        }
        Form::Capsule(_) => {
            let (upper, lower): (Vec<Point>, Vec<Point>) =
                points.iter().partition(|it| (it.position - centre).dot(y) > 0.0);
            let radius = |half: Vec<Point>| {
                quantile(&half, COVERED, |it| (it - centre).reject_from_normalized(y).length())
            };
            let [bottom, top] = [lower, upper].map(radius);
            // Each cap reaches half of its radius into the next part, so that a bent joint shows no gap.
            let between = (size.y - 0.5 * (bottom + top)).max(1.5 * (bottom - top).abs() + thinnest);
            middle += y * 0.25 * (bottom - top);
            pieces.extend([text("tapered-capsule"), length(bottom), length(top), length(between)]);
            Some(Piece::Turn(joint, y))
        }
    };
    pieces.extend([text("on"), Piece::Joint(part.joint), text("at"), Piece::Point(joint, middle)]);
    let turn = turn.map(|turn| body.writer().line(vec![turn])).filter(|turn| turn != "0 0 0");
    pieces.extend(turn.map(|turn| text(format!("turn {turn}"))));
    pieces.push(text(format!("tags {}", part.tag)));
    pieces
}

/// A `shape` line for each part that has some of the mesh.
pub fn fit(body: &Body) -> Vec<Vec<Piece>> {
    let parts = if body.anatomy.hips.is_some() { known_parts(body) } else { unnamed_parts(body) };
    let fitted = parts.iter().map(|part| (part, points_of(body, &parts, part)));
    fitted.filter(|(_, points)| !points.is_empty()).map(|(part, points)| line(body, part, &points)).collect()
}

pub fn centre_of_head(body: &Body) -> Option<Vec3> {
    let parts = known_parts(body);
    let points = points_of(body, &parts, parts.iter().find(|part| part.name == "head")?);
    (!points.is_empty()).then(|| bounds(&points, Mat3::IDENTITY).0)
}
