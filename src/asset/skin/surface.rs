//! Polygons with attributes at their corners, to triangles over vertices.

use super::builder::{MeshAttribute, MeshBuilder};
use super::{Checked, MAX_ENTRIES, require_finite, require_length, require_points};
use glam::{DVec3, Vec2, Vec3};
use std::collections::HashMap;
use std::ops::Range;

/// Ear clipping can take cubic time on a face that crosses itself, so a larger face is cut as a fan.
const MAX_CONCAVE_CORNERS: usize = 1024;

/// Vertex `i` is point `i`; the further vertices of split points come after them all.
pub(super) struct Surface {
    /// The point behind each vertex.
    pub(super) points: Vec<u32>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) normals: Vec<Vec3>,
    pub(super) uvs: Vec<Vec2>,
}

impl<T: Copy> MeshAttribute<T> {
    fn check(&self, mesh: &MeshBuilder, faces: usize, is_finite: fn(T) -> bool, what: &str) -> Checked<()> {
        let (values, needed, of) = match self {
            Self::None => return Ok(()),
            Self::PerPoint(values) => (values, mesh.points.len(), "points"),
            Self::PerCorner(values) => (values, mesh.corners.len(), "corners"),
            Self::PerFace(values) => (values, faces, "faces"),
        };
        require_length(values.len(), needed, &format!("{what}s"), of)?;
        require_finite(values, is_finite, what)
    }

    fn at_point(&self, point: usize) -> Option<T> {
        if let Self::PerPoint(values) = self { Some(values[point]) } else { None }
    }

    fn at_corner(&self, face: usize, corner: usize) -> Option<T> {
        match self {
            Self::PerCorner(values) => Some(values[corner]),
            Self::PerFace(values) => Some(values[face]),
            Self::None | Self::PerPoint(_) => None,
        }
    }
}

impl Surface {
    pub(super) fn new(mesh: &MeshBuilder) -> Checked<Self> {
        let count = mesh.points.len();
        if count == 0 {
            return Err("it has no points".into());
        }
        if count.max(mesh.corners.len()) > MAX_ENTRIES {
            return Err(format!("it has more than {MAX_ENTRIES} points or corners"));
        }
        require_finite(&mesh.points, Vec3::is_finite, "point")?;
        require_points(&mesh.corners, count, "corner")?;
        let faces = faces(mesh)?;
        mesh.normals.check(mesh, faces.len(), Vec3::is_finite, "normal")?;
        mesh.uvs.check(mesh, faces.len(), Vec2::is_finite, "UV")?;

        let mut normals = smooth_normals(mesh, &faces);
        for (point, normal) in normals.iter_mut().enumerate() {
            *normal = mesh.normals.at_point(point).and_then(unit).unwrap_or(*normal);
        }
        let uvs = (0..count).map(|point| mesh.uvs.at_point(point).unwrap_or_default()).collect();
        let mut surface = Self { points: (0..count as u32).collect(), triangles: Vec::new(), normals, uvs };
        let vertices = surface.split(mesh, &faces);
        if mesh.uvs == MeshAttribute::None {
            surface.uvs = Vec::new();
        }
        for face in faces.into_iter().filter(|face| face.len() >= 3) {
            triangulate(&mesh.points, &mesh.corners[face.clone()], |triangle| {
                let [a, b, c] = triangle.map(|corner| vertices[face.start + corner]);
                surface.triangles.push(if mesh.is_clockwise { [a, c, b] } else { [a, b, c] });
            });
        }
        Ok(surface)
    }

    /// Gives each corner a vertex with its attributes, and returns them.
    fn split(&mut self, mesh: &MeshBuilder, faces: &[Range<usize>]) -> Vec<u32> {
        let point_normals = self.normals.clone();
        let mut is_taken = vec![false; mesh.points.len()];
        let mut copies = HashMap::new();
        let mut vertices = mesh.corners.clone();
        for (face, corners) in faces.iter().enumerate().filter(|(_, corners)| corners.len() >= 3) {
            for corner in corners.clone() {
                let point = mesh.corners[corner] as usize;
                let normal =
                    mesh.normals.at_corner(face, corner).and_then(unit).unwrap_or(point_normals[point]);
                let uv = mesh.uvs.at_corner(face, corner).unwrap_or(self.uvs[point]);
                if !std::mem::replace(&mut is_taken[point], true) {
                    (self.normals[point], self.uvs[point]) = (normal, uv);
                } else if (normal, uv) != (self.normals[point], self.uvs[point]) {
                    // Adding zero turns -0 into 0.
                    let bits =
                        [normal.x, normal.y, normal.z, uv.x, uv.y].map(|value| (value + 0.0).to_bits());
                    vertices[corner] = *copies.entry((point, bits)).or_insert_with(|| {
                        self.points.push(point as u32);
                        self.normals.push(normal);
                        self.uvs.push(uv);
                        self.points.len() as u32 - 1
                    });
                }
            }
        }
        vertices
    }
}

/// Each face's corners.
fn faces(mesh: &MeshBuilder) -> Checked<Vec<Range<usize>>> {
    let corners = mesh.corners.len();
    if mesh.face_sizes.is_empty() {
        if !corners.is_multiple_of(3) {
            return Err(format!("its {corners} corners are not whole triangles"));
        }
        return Ok((0..corners).step_by(3).map(|first| first..first + 3).collect());
    }
    let total: u64 = mesh.face_sizes.iter().map(|&size| u64::from(size)).sum();
    if total != corners as u64 {
        return Err(format!("its face sizes add up to {total}, but it has {corners} corners"));
    }
    let mut end = 0;
    let next = |&size: &u32| {
        end += size as usize;
        end - size as usize..end
    };
    Ok(mesh.face_sizes.iter().map(next).collect())
}

/// `normal` at unit length, with its bits kept if it already is.
fn unit(normal: Vec3) -> Option<Vec3> {
    if (normal.length_squared() - 1.0).abs() <= 4.0 * f32::EPSILON {
        return Some(normal);
    }
    normal.as_dvec3().try_normalize().map(|normal| normal.as_vec3())
}

/// The triangles of a fan from a face's first corner, each as its normal times twice its area.
fn fan_areas<'a>(points: &'a [Vec3], face: &'a [u32]) -> impl Iterator<Item = DVec3> + Clone + 'a {
    let at = |point: u32| points[point as usize].as_dvec3();
    face.windows(2).skip(1).map(move |edge| (at(edge[0]) - at(face[0])).cross(at(edge[1]) - at(face[0])))
}

/// For each point, the mean of its faces' normals by area.
fn smooth_normals(mesh: &MeshBuilder, faces: &[Range<usize>]) -> Vec<Vec3> {
    let mut sums = vec![DVec3::ZERO; mesh.points.len()];
    for face in faces.iter().map(|face| &mesh.corners[face.clone()]) {
        let area: DVec3 = fan_areas(&mesh.points, face).sum();
        for &point in face {
            sums[point as usize] += if mesh.is_clockwise { -area } else { area };
        }
    }
    sums.into_iter().map(|sum| sum.normalize_or(DVec3::Y).as_vec3()).collect()
}

/// Gives triangles of corners, counted within the face, that wind as it does.
fn triangulate(points: &[Vec3], face: &[u32], mut add: impl FnMut([usize; 3])) {
    let areas = fan_areas(points, face);
    let normal: DVec3 = areas.clone().sum();
    if face.len() > MAX_CONCAVE_CORNERS || areas.into_iter().all(|area| area.dot(normal) >= 0.0) {
        return (2..face.len()).for_each(|corner| add([0, corner - 1, corner]));
    }
    let (u, v) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
    let at = |corner: usize| points[face[corner] as usize].as_dvec3();
    let flat = (0..face.len()).map(|corner| [at(corner).dot(u), at(corner).dot(v)]);
    let mut corners: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    for &[a, b, c] in corners.as_chunks().0 {
        add(if (at(b) - at(a)).cross(at(c) - at(a)).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
}
