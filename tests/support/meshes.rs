//! Meshes made from a seed, for tests and benchmarks.

#![allow(dead_code, reason = "each binary uses a part")]

use super::synthetic::Random;
use lissom::glam::Mat4;
use lissom::*;
use std::sync::Arc;

/// Scattered points with up to `influences` weights from `least_weight` to 1, which do not sum to 1, under a
/// geometry bind that scales. Its shapes "a" and "b" have in-betweens.
pub fn scatter(
    random: &mut Random,
    joints: usize,
    points: usize,
    influences: usize,
    least_weight: f32,
) -> MeshBuilder {
    let vectors = |random: &mut Random, reach| (0..points).map(|_| random.vector(reach)).collect::<Vec<_>>();
    let mut mesh = MeshBuilder::new("scatter", vectors(random, 1.0));
    mesh.normals = MeshAttribute::PerPoint(vectors(random, 1.0));
    mesh.geometry_bind = Mat4::from(random.transform().to_affine()).as_dmat4();
    let all = || 0..points * influences;
    mesh.influences = Influences::PerPoint {
        count: influences,
        joints: all().map(|_| (random.between(0.0, joints as f32) as u32).min(joints as u32 - 1)).collect(),
        weights: all()
            .map(|_| if random.chance(0.2) { 0.0 } else { random.between(least_weight, 1.0) })
            .collect(),
    };
    for name in ["a", "b"] {
        let targets = [1.0, 0.4, -0.5].map(|weight| {
            let mut target = ShapeTarget::new(weight, [], vectors(random, 0.2));
            target.normal_offsets = vectors(random, 0.2);
            target
        });
        mesh.blend_shapes.push(BlendShapeKeys::new(name, targets.into()));
    }
    mesh
}

pub fn with_mesh(rig: &Rig, mesh: &MeshBuilder) -> Arc<Rig> {
    rig.with_meshes(&[mesh.build(rig.skeleton()).unwrap()]).unwrap()
}

pub fn skin_with(rig: &Arc<Rig>, simd: Option<SimdLevel>, method: SkinningMethod) -> Skin {
    let mut options = SkinOptions::default();
    (options.simd, options.method) = (simd, Some(method));
    Skin::new(rig, options).unwrap()
}

pub const METHODS: [SkinningMethod; 2] = [SkinningMethod::Linear, SkinningMethod::DualQuaternion];
