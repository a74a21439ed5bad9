//! Skinned geometry, with its primvars and blend shapes.

use super::attribute::Prim;
use super::bindings::SkinnedMesh;
use super::properties::UV_NAMES;
use super::stage::Stage;
use super::value::{Numbers, Shape};
use super::{unreadable, xform};
use crate::asset::{
    BlendShapeKeys, Influences, MeshAttribute, MeshBuilder, MeshJoint, ShapeTarget, Skeleton, SkinningMethod,
};
use crate::error::Result;
use crate::import::limits::Limit;
use crate::warning::WarningCode;
use glam::{DMat4, DVec2, DVec3, Vec3};
use openusd::sdf::{Path, Value};

pub(super) struct MeshReader<'a> {
    pub(super) stage: &'a Stage,
    pub(super) skeleton: &'a Skeleton,
    pub(super) world_to_model: DMat4,
    /// The time code at which values are taken.
    pub(super) time: f64,
}

impl MeshReader<'_> {
    pub(super) fn read(&self, found: &SkinnedMesh) -> Result<MeshBuilder> {
        let prim = self.stage.prim(&found.path)?;
        let mut mesh = MeshBuilder::new(found.path.as_str(), self.vectors(&prim, "points")?);
        mesh.face_sizes = self.indices(&prim, "faceVertexCounts")?;
        mesh.corners = self.indices(&prim, "faceVertexIndices")?;
        mesh.is_clockwise = token(prim.default("orientation")?).as_deref() == Some("leftHanded");
        let normals = if prim.has_value("primvars:normals")? { "primvars:normals" } else { "normals" };
        mesh.normals =
            self.attribute(&prim, normals, Shape::Vector, &mesh, |item| DVec3::from_slice(item).as_vec3())?;
        if let Some(uvs) = uv_name(&prim)? {
            mesh.uvs =
                self.attribute(&prim, &uvs, Shape::Pair, &mesh, |item| DVec2::from_slice(item).as_vec2())?;
        }
        match found.geometry_bind {
            Some(geometry_bind) => {
                mesh.geometry_bind = geometry_bind;
                self.bind(&mut mesh, found)?;
            }
            None => {
                mesh.geometry_bind =
                    self.world_to_model * xform::to_world(self.stage, &found.path, self.time)?
            }
        }
        let relationship =
            self.stage.composed.prim(found.path.clone()).relationship("skel:blendShapeTargets");
        let targets = relationship.forwarded_targets().map_err(unreadable)?;
        for (name, target) in prim.names("skel:blendShapes")?.into_iter().zip(&targets) {
            mesh.blend_shapes.push(BlendShapeKeys::new(name, self.shape_targets(target)?));
        }
        Ok(mesh)
    }

    fn numbers(&self, prim: &Prim, name: &str, shape: Shape) -> Result<Vec<f64>> {
        let time_varying = prim.time_varying(name)?;
        if time_varying.changes() {
            let message =
                format!("'{}.{name}' is animated, but is held at time code {}", prim.path, self.time);
            self.stage.warn(WarningCode::ClipNotExact, &prim.path, message);
        }
        let values =
            time_varying.at(self.time).filter(|numbers| numbers.shape == shape).map(|numbers| numbers.values);
        let values = values.unwrap_or_default();
        self.stage.budget.spend(Limit::UnpackedBytes, 4 * values.len())?;
        Ok(values)
    }

    fn vectors(&self, prim: &Prim, name: &str) -> Result<Vec<Vec3>> {
        let values = self.numbers(prim, name, Shape::Vector)?;
        Ok(values.chunks_exact(3).map(|item| DVec3::from_slice(item).as_vec3()).collect())
    }

    fn indices(&self, prim: &Prim, name: &str) -> Result<Vec<u32>> {
        Ok(self.numbers(prim, name, Shape::Scalar)?.into_iter().map(index).collect())
    }

    /// A primvar's numbers with its indices resolved, where each index stands for `width` of them.
    fn flattened(&self, prim: &Prim, name: &str, shape: Shape, width: usize) -> Result<Vec<f64>> {
        let (values, indices) =
            (self.numbers(prim, name, shape)?, self.indices(prim, &format!("{name}:indices"))?);
        if indices.is_empty() {
            return Ok(values);
        }
        self.stage
            .budget
            .spend(Limit::UnpackedBytes, indices.len().saturating_mul(width).saturating_mul(8))?;
        // Maya gives a corner without a value an index that is out of range.
        let number =
            |index: u32, at| values.get((index as usize).checked_mul(width)?.checked_add(at)?).copied();
        Ok(indices
            .iter()
            .flat_map(|&index| (0..width).map(move |at| number(index, at).unwrap_or(0.0)))
            .collect())
    }

    /// One whose length does not fit its interpolation is left out, as renderers do.
    fn attribute<T: Clone>(
        &self,
        prim: &Prim,
        name: &str,
        shape: Shape,
        mesh: &MeshBuilder,
        convert: fn(&[f64]) -> T,
    ) -> Result<MeshAttribute<T>> {
        let numbers = self.flattened(prim, name, shape, shape.width())?;
        let values: Vec<T> = numbers.chunks_exact(shape.width()).map(convert).collect();
        Ok(match (token(prim.metadata(name, "interpolation")?).as_deref(), values.len()) {
            (_, 0) => MeshAttribute::None,
            (Some("faceVarying"), count) if count == mesh.corners.len() => MeshAttribute::PerCorner(values),
            (Some("uniform"), count) if count == mesh.face_sizes.len() => MeshAttribute::PerFace(values),
            (Some("vertex" | "varying") | None, count) if count == mesh.points.len() => {
                MeshAttribute::PerPoint(values)
            }
            (Some("constant") | None, 1) => {
                MeshAttribute::PerPoint(vec![values[0].clone(); mesh.points.len()])
            }
            _ => MeshAttribute::None,
        })
    }

    fn bind(&self, mesh: &mut MeshBuilder, found: &SkinnedMesh) -> Result<()> {
        const INDICES: &str = "primvars:skel:jointIndices";
        let owner = |owner: &Option<Path>| self.stage.prim(owner.as_ref().unwrap_or(&found.path));
        let [indices, weights, order, method] =
            [&found.sources.indices, &found.sources.weights, &found.sources.joints, &found.sources.method]
                .map(owner);
        let (indices, weights) = (indices?, weights?);
        let size = indices.metadata(INDICES, "elementSize")?.and_then(|size| Numbers::of(&size)?.scalar());
        let count = size.map_or(1, |size| size as usize).max(1);
        let joints =
            self.flattened(&indices, INDICES, Shape::Scalar, count)?.into_iter().map(index).collect();
        let weights = self.flattened(&weights, "primvars:skel:jointWeights", Shape::Scalar, count)?;
        let weights = weights.into_iter().map(|weight| weight as f32).collect();
        mesh.influences = match token(indices.metadata(INDICES, "interpolation")?).as_deref() {
            Some("constant") | None => Influences::Rigid { joints, weights },
            _ => Influences::PerPoint { count, joints, weights },
        };
        let entry = |path: &String| MeshJoint { joint: self.skeleton.paths.find(path), inverse_bind: None };
        mesh.joints = order?.names("skel:joints")?.iter().map(entry).collect();
        if token(method?.default("primvars:skel:skinningMethod")?).as_deref() == Some("dualQuaternion") {
            mesh.method = SkinningMethod::DualQuaternion;
        }
        Ok(())
    }

    /// A BlendShape prim's full shape and in-betweens.
    fn shape_targets(&self, path: &Path) -> Result<Vec<ShapeTarget>> {
        let prim = self.stage.prim(path)?;
        let target = |weight: f64, offsets: &str, normal_offsets: &str| {
            let offsets = self.vectors(&prim, offsets)?;
            let indices = if offsets.is_empty() { Vec::new() } else { self.indices(&prim, "pointIndices")? };
            let normal_offsets =
                Some(self.vectors(&prim, normal_offsets)?).filter(|all| all.len() == offsets.len());
            let normal_offsets = normal_offsets.unwrap_or_default();
            Ok(ShapeTarget { normal_offsets, ..ShapeTarget::new(weight as f32, indices, offsets) })
        };
        let mut targets = vec![target(1.0, "offsets", "normalOffsets")];
        for name in prim.property_names()?.iter().filter(|name| name.starts_with("inbetweens:")) {
            let weight = prim.metadata(name, "weight")?.and_then(|weight| Numbers::of(&weight)?.scalar());
            // Pixar's reader ignores an in-between that sits on either end.
            if let Some(weight) = weight.filter(|weight| weight.abs() > 1e-6 && (weight - 1.0).abs() > 1e-6) {
                targets.push(target(weight, name, &format!("{name}:normalOffsets")));
            }
        }
        targets.into_iter().collect()
    }
}

/// A negative one stays out of range.
fn index(number: f64) -> u32 {
    if number < 0.0 { u32::MAX } else { number as u32 }
}

fn token(value: Option<Value>) -> Option<String> {
    Some(value?.as_str()?.into())
}

fn uv_name(prim: &Prim) -> Result<Option<String>> {
    let names = prim.property_names()?;
    if let Some(usual) =
        UV_NAMES.iter().map(|name| format!("primvars:{name}")).find(|name| names.contains(name))
    {
        return Ok(Some(usual));
    }
    for name in names.into_iter().filter(|name| name.starts_with("primvars:")) {
        if token(prim.metadata(&name, "typeName")?)
            .is_some_and(|type_name| type_name.starts_with("texCoord2"))
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
