//! Meshes with their skin and blend shapes. Vertices that were split along seams become one point again.

use super::ROOT;
use super::text::{Identifiers, array, matrix, number, quoted, tuple};
use crate::asset::{BlendShape, Mesh, SkinningMethod};
use crate::export::scene::SkinnedMesh;
use glam::Vec3;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

pub(super) fn write(out: &mut Formatter, skinned: &SkinnedMesh, name: &str, skeleton: &str) -> fmt::Result {
    let mesh = skinned.mesh;
    let count = (0..).zip(mesh.source_points()).take_while(|&(vertex, &point)| vertex == point).count();
    let is_welded = mesh.source_points().iter().all(|&point| (point as usize) < count);
    let points = &mesh.positions()[..if is_welded { count } else { mesh.positions().len() }];
    let corners = mesh.triangles().as_flattened().iter().map(|&vertex| vertex as usize);
    let point_of = |vertex: usize| if is_welded { mesh.source_points()[vertex] as usize } else { vertex };

    writeln!(
        out,
        "\n    def Mesh \"{name}\" (\n        prepend apiSchemas = [\"SkelBindingAPI\"]\n    )\n    {{"
    )?;
    let extent = [Vec3::min, Vec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap_or_default());
    writeln!(out, "        float3[] extent = {}", array(extent.into_iter().map(tuple)))?;
    writeln!(out, "        uniform token subdivisionScheme = \"none\"")?;
    writeln!(out, "        point3f[] points = {}", array(points.iter().copied().map(tuple)))?;
    writeln!(
        out,
        "        int[] faceVertexCounts = {}",
        array(std::iter::repeat_n(3, mesh.triangles().len()))
    )?;
    writeln!(out, "        int[] faceVertexIndices = {}", array(corners.clone().map(point_of)))?;
    // Without seams, there is one value for each point.
    let has_seams = points.len() < mesh.positions().len();
    let vertices: Vec<usize> = if has_seams { corners.collect() } else { (0..points.len()).collect() };
    let interpolation = if has_seams { "faceVarying" } else { "vertex" };
    let normals = array(vertices.iter().map(|&vertex| tuple(mesh.normals()[vertex])));
    primvar(out, "normal3f[] normals", normals, interpolation, None)?;
    if !mesh.uvs().is_empty() {
        let uvs = array(vertices.iter().map(|&vertex| tuple(mesh.uvs()[vertex])));
        primvar(out, "texCoord2f[] primvars:st", uvs, interpolation, None)?;
    }

    let width = mesh.influences_per_vertex();
    let joints =
        mesh.joint_indices()[..points.len() * width].iter().map(|&entry| skinned.joints[usize::from(entry)]);
    let weights = mesh.joint_weights()[..points.len() * width].iter().map(number);
    primvar(out, "int[] primvars:skel:jointIndices", array(joints), "vertex", Some(width))?;
    primvar(out, "float[] primvars:skel:jointWeights", array(weights), "vertex", Some(width))?;
    writeln!(out, "        matrix4d primvars:skel:geomBindTransform = {}", matrix(skinned.geometry_bind))?;
    if mesh.method() != SkinningMethod::Linear {
        writeln!(out, "        uniform token primvars:skel:skinningMethod = \"dualQuaternion\"")?;
    }
    writeln!(out, "        rel skel:skeleton = <{ROOT}/{skeleton}>")?;

    if !mesh.blend_shapes().is_empty() {
        let mut identifiers = Identifiers::default();
        let prims: Vec<String> =
            mesh.blend_shapes().iter().map(|shape| identifiers.add(&shape.name)).collect();
        let names = array(mesh.blend_shapes().iter().map(|shape| quoted(&shape.name)));
        writeln!(out, "        uniform token[] skel:blendShapes = {names}")?;
        let targets = array(prims.iter().map(|prim| format!("<{ROOT}/{name}/{prim}>")));
        writeln!(out, "        rel skel:blendShapeTargets = {targets}")?;
        for (shape, prim) in mesh.blend_shapes().iter().zip(&prims) {
            write_shape(out, mesh, shape, prim, points.len())?;
        }
    }
    writeln!(out, "    }}")
}

fn primvar(
    out: &mut Formatter,
    name: &str,
    values: impl Display,
    interpolation: &str,
    size: Option<usize>,
) -> fmt::Result {
    writeln!(out, "        {name} = {values} (\n            interpolation = \"{interpolation}\"")?;
    size.into_iter().try_for_each(|size| writeln!(out, "            elementSize = {size}"))?;
    writeln!(out, "        )")
}

/// USD's shape is the one at weight 1, and all of its in-betweens move the same points.
fn write_shape(
    out: &mut Formatter,
    mesh: &Mesh,
    shape: &BlendShape,
    prim: &str,
    point_count: usize,
) -> fmt::Result {
    let targets = &mesh.shape_targets()[shape.targets.clone()];
    let mut points: BTreeSet<u32> = targets.iter().flat_map(|target| &target.indices).copied().collect();
    points.retain(|&point| (point as usize) < point_count);
    let offsets_at = |weight: f32, are_normals: bool| {
        let offset = move |point: &u32| {
            let share = |(target, share): (usize, f32)| {
                let target = &mesh.shape_targets()[target];
                let offsets = if are_normals { &target.normal_offsets } else { &target.offsets };
                Some(*offsets.get(target.indices.binary_search(point).ok()?)? * share)
            };
            tuple(mesh.shapes.shares(shape, weight).filter_map(share).sum::<Vec3>())
        };
        array(points.iter().map(offset))
    };
    let turns_normals = targets.iter().any(|target| !target.normal_offsets.is_empty());

    writeln!(out, "\n        def BlendShape \"{prim}\"\n        {{")?;
    writeln!(out, "            uniform int[] pointIndices = {}", array(&points))?;
    writeln!(out, "            uniform vector3f[] offsets = {}", offsets_at(1.0, false))?;
    if turns_normals {
        writeln!(out, "            uniform vector3f[] normalOffsets = {}", offsets_at(1.0, true))?;
    }
    let weights =
        targets.iter().map(|target| target.weight).filter(|&weight| targets.len() > 1 && weight != 1.0);
    for (at, weight) in weights.enumerate() {
        let name = format!("uniform vector3f[] inbetweens:shape{at}");
        writeln!(
            out,
            "            {name} = {} (\n                weight = {weight}\n            )",
            offsets_at(weight, false)
        )?;
        if turns_normals {
            writeln!(out, "            {name}:normalOffsets = {}", offsets_at(weight, true))?;
        }
    }
    writeln!(out, "        }}")
}
