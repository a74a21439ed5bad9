//! A mesh as a package holds it: finished, so that loading only copies and checks. `docs/package-format.md`
//! gives the layout, which must never change within a version.

use super::builder::SkinningMethod;
use super::extent::{Bounds, Extent, Overlap};
use super::influences::{InfluenceTable, MAX_INFLUENCES};
use super::mesh::{Mesh, NO_JOINT};
use super::shapes::{BlendShape, ShapeTarget, Shapes};
use crate::asset::Skeleton;
use crate::bytes::{Checked, Reader, Stored, Writer, ensure};
use crate::math::affine;
use glam::{DMat4, Vec2, Vec3};
use std::ffi::CString;

const METHODS: [SkinningMethod; 2] = [SkinningMethod::Linear, SkinningMethod::DualQuaternion];

impl Stored for Bounds {
    const SIZE: usize = 2 * Vec3::SIZE;

    fn write(self, out: &mut Vec<u8>) {
        [self.min, self.max].write(out);
    }

    fn read(bytes: &[u8]) -> Self {
        let [min, max] = Stored::read(bytes);
        Self { min, max }
    }
}

impl Mesh {
    pub(crate) fn write(&self, out: &mut Writer) {
        out.text(self.name()).put(u8::from(self.method == METHODS[1])).count(self.max_influences);
        out.put(self.geometry_bind).list(&self.joints).list(&self.inverse_binds);
        out.list(&self.positions).list(&self.normals).list(&self.uvs).list(&self.source_points);
        if has_narrow_indices(self.positions.len()) {
            out.list(&Vec::from_iter(self.triangles.iter().map(|triangle| triangle.map(|at| at as u16))));
        } else {
            out.list(&self.triangles);
        }
        out.count(self.influences.width).list(&self.influences.joints).list(&self.influences.weights);
        out.count(self.shapes.shapes.len());
        for shape in &self.shapes.shapes {
            out.text(&shape.name).put(shape.default_weight).count(shape.targets.len());
            for target in &self.shapes.targets[shape.targets.clone()] {
                out.put(target.weight)
                    .list(&target.indices)
                    .list(&target.offsets)
                    .list(&target.normal_offsets);
            }
        }
        self.extent.write(out);
    }

    /// They are in an optional section, after the mesh's own.
    pub(crate) fn read_dual_quaternion_weights(&mut self, from: &mut Reader) -> Checked<()> {
        self.dual_quaternion_weights = from.list()?.into();
        super::check_dual_quaternion_weights(&self.dual_quaternion_weights, self.positions.len())
    }

    /// Whatever the bytes, the result is an error or a mesh that is safe to skin and to draw.
    pub(crate) fn read(from: &mut Reader, skeleton: &Skeleton) -> Checked<Self> {
        let name = CString::new(from.text()?).unwrap_or_default();
        let (method, max_influences) = (from.choice(&METHODS)?, from.count()?);
        ensure(max_influences <= MAX_INFLUENCES, "its limit on influences is too large")?;

        let (geometry_bind, joints, inverse_binds) =
            (from.take::<DMat4>()?, from.list::<u32>()?, from.list::<DMat4>()?);
        let is_known = |&joint: &u32| joint == NO_JOINT || (joint as usize) < skeleton.joint_count();
        ensure(joints.iter().all(is_known), "its joint map names a joint that the rig lacks")?;
        ensure(joints.len() == inverse_binds.len(), "its counts of joints and inverse binds differ")?;
        ensure(joints.len() <= Skeleton::MAX_JOINTS + 1, "its joint map is too long")?;
        let binds: Box<[_]> =
            inverse_binds.iter().map(|&bind| affine::narrow(bind * geometry_bind)).collect();
        let is_valid = |matrix: &DMat4| matrix.as_mat4().is_finite() && affine::is_affine(matrix);
        let are_valid = inverse_binds.iter().chain([&geometry_bind]).all(is_valid);
        ensure(are_valid && binds.iter().all(|bind| bind.is_finite()), "a bind is not finite and affine")?;

        let (positions, normals) = (finite_list::<Vec3>(from)?, finite_list::<Vec3>(from)?);
        let (uvs, source_points) = (finite_list::<Vec2>(from)?, from.list::<u32>()?);
        let vertices = positions.len();
        let agree =
            [normals.len(), source_points.len()] == [vertices; 2] && [0, vertices].contains(&uvs.len());
        ensure(vertices > 0 && agree, "its lists of vertices are empty or differ in length")?;
        let triangles: Vec<[u32; 3]> = match has_narrow_indices(vertices) {
            true => from.values::<[u16; 3]>()?.map(|triangle| triangle.map(u32::from)).collect(),
            false => from.list()?,
        };
        ensure(are_below(triangles.as_flattened(), vertices), "a triangle names a vertex that it lacks")?;

        let influences = InfluenceTable {
            width: from.count()?,
            joints: from.list()?.into(),
            weights: finite_list(from)?.into(),
        };
        let size = influences.width.saturating_mul(vertices);
        let agree = [influences.joints.len(), influences.weights.len()] == [size; 2];
        ensure(size > 0 && agree, "its influences do not fit its vertices")?;
        ensure(are_below(&influences.joints, joints.len()), "an influence is outside its joint map")?;

        let shapes = Shapes::read(from, vertices)?;
        let extent = Extent::read(from, joints.len(), shapes.targets.len())?;
        Ok(Self {
            name,
            rig_paths: skeleton.paths.clone(),
            positions: positions.into(),
            normals: normals.into(),
            uvs: uvs.into(),
            triangles: triangles.into(),
            source_points: source_points.into(),
            joints: joints.into(),
            inverse_binds: inverse_binds.into(),
            geometry_bind,
            binds,
            influences,
            influence_runs: Default::default(),
            max_influences,
            method,
            dual_quaternion_weights: Box::default(),
            shapes,
            extent,
        })
    }
}

impl Shapes {
    fn read(from: &mut Reader, vertices: usize) -> Checked<Self> {
        let mut targets = Vec::new();
        let shapes = from.records(|from| {
            let (name, default_weight) = (from.text()?.to_owned(), from.take::<f32>()?);
            ensure(!name.is_empty() && default_weight.is_finite(), "a blend shape has no name or weight")?;
            let own = from.records(|from| ShapeTarget::read(from, vertices))?;
            ensure(own.is_sorted_by(|a, b| b.weight - a.weight >= 1e-6), "a shape's weights do not rise")?;
            let first = targets.len();
            targets.extend(own);
            Ok(BlendShape { name, default_weight, targets: first..targets.len() })
        })?;
        Ok(Self { shapes, targets })
    }
}

impl ShapeTarget {
    fn read(from: &mut Reader, vertices: usize) -> Checked<Self> {
        let (weight, indices) = (from.take::<f32>()?, from.list::<u32>()?);
        let (offsets, normal_offsets) = (finite_list(from)?, finite_list(from)?);
        ensure(weight.is_finite() && weight.abs() >= 1e-6, "a shape target's weight is zero or not finite")?;
        let agree = offsets.len() == indices.len() && [0, indices.len()].contains(&normal_offsets.len());
        let rise = indices.is_sorted_by(|a, b| a < b) && are_below(&indices, vertices);
        ensure(agree && rise, "a shape target's offsets do not fit its vertices")?;
        Ok(Self { weight, indices, offsets, normal_offsets })
    }
}

impl Extent {
    fn write(&self, out: &mut Writer) {
        out.put(self.positive_weight).put(self.negative_weight).list(&self.targets).count(self.joints.len());
        for &(joint, bounds) in &self.joints {
            out.put(joint).put(bounds);
        }
        out.count(self.overlaps.len());
        for overlap in &self.overlaps {
            out.put([overlap.pivot, overlap.joint]).put(overlap.bounds).put(overlap.share);
        }
    }

    fn read(from: &mut Reader, entries: usize, target_count: usize) -> Checked<Self> {
        let entry = |from: &mut Reader| {
            let entry = from.take::<u16>()?;
            ensure(usize::from(entry) < entries, "a box is outside its joint map").map(|()| entry)
        };
        let (positive_weight, negative_weight) = (from.take()?, from.take()?);
        let targets: Box<[Bounds]> = finite_list(from)?.into();
        ensure(targets.len() == target_count, "its counts of boxes and shape targets differ")?;
        let joints = from.records(|from| Ok((entry(from)?, finite(from)?)))?.into();
        let overlap = |from: &mut Reader| {
            Ok(Overlap {
                pivot: entry(from)?,
                joint: entry(from)?,
                bounds: finite(from)?,
                share: from.take()?,
            })
        };
        Ok(Self {
            joints,
            overlaps: from.records(overlap)?.into(),
            positive_weight,
            negative_weight,
            targets,
        })
    }
}

fn has_narrow_indices(vertices: usize) -> bool {
    vertices <= 1 << 16
}

/// This and [`require_finite`] have no early exit, so that the compiler can vectorise them.
fn are_below<T: Copy + Ord + Into<u32>>(indices: &[T], count: usize) -> bool {
    indices.iter().copied().reduce(T::max).is_none_or(|largest| (largest.into() as usize) < count)
}

fn require_finite(floats: &[u8]) -> Checked<()> {
    let is_finite = |all: bool, bytes: &[u8; 4]| all & f32::from_le_bytes(*bytes).is_finite();
    ensure(floats.as_chunks().0.iter().fold(true, is_finite), "a value is not finite")
}

/// For values that are made of floats.
fn finite<T: Stored>(from: &mut Reader) -> Checked<T> {
    let bytes = from.bytes(T::SIZE)?;
    require_finite(bytes).map(|()| T::read(bytes))
}

fn finite_list<T: Stored>(from: &mut Reader) -> Checked<Vec<T>> {
    let start = from.0;
    let values = from.list()?;
    require_finite(&start[u32::SIZE..start.len() - from.0.len()]).map(|()| values)
}
