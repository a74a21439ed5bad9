//! What a skin costs, at each SIMD level: `cargo bench --bench skin`.

#[path = "../../tests/support/meshes.rs"]
mod meshes;
#[path = "../support/rounds.rs"]
#[allow(dead_code, reason = "the printed table is all that is needed")]
mod rounds;
#[path = "../../tests/support/synthetic.rs"]
mod synthetic;

use lissom::SkinFrame::Current;
use lissom::glam::Vec3;
use lissom::*;
use rounds::{Contender, compare};
use std::hint::black_box;

const JOINTS: usize = 64;
const VERTICES: usize = 10_000;

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let mut random = synthetic::Random(1);
    let mut mesh = meshes::scatter(&mut random, JOINTS, VERTICES, 4, 0.1);
    // Four influences on every vertex, from joints near one another, as on a body.
    let joints =
        (0..4 * VERTICES).map(|at| ((at * JOINTS / (4 * VERTICES) + at % 4) % JOINTS) as u32).collect();
    let weights = (0..4 * VERTICES).map(|_| random.between(0.1, 1.0)).collect();
    (mesh.influences, mesh.normalize_weights) = (Influences::PerPoint { count: 4, joints, weights }, true);
    let paths: Vec<_> = (0..JOINTS).map(|joint| joint.to_string()).collect();
    let rig = meshes::with_mesh(&synthetic::rig(&paths, &[Transform::IDENTITY; JOINTS]), &mesh);
    let scaled: Vec<_> = (0..JOINTS).map(|_| random.transform()).collect();
    let rigid: Vec<_> = scaled.iter().map(|&joint| Transform { scale: Vec3::ONE, ..joint }).collect();
    let posed_as = |transforms, level, method| {
        let (mut skin, mut pose) = (meshes::skin_with(&rig, level, method), synthetic::rest_pose(&rig));
        pose.set_local_transforms(transforms).unwrap();
        skin.update(&mut pose, &[]).unwrap();
        skin
    };
    let posed = |level, method| posed_as(&rigid, level, method);

    for (method, has_normals) in
        meshes::METHODS.into_iter().flat_map(|method| [(method, false), (method, true)])
    {
        let contender = |level: SimdLevel| {
            let mut skin = posed(Some(level), method);
            let [mut positions, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; VERTICES]);
            Contender::new(level.name(), move || {
                let normals = has_normals.then_some(&mut normals[..]);
                skin.vertices(0, Current, Some(black_box(&mut positions)), black_box(normals)).unwrap();
            })
        };
        let title = format!("{method:?}{}, 1,000 vertices", if has_normals { " and normals" } else { "" });
        compare(&title, VERTICES / 1000, &mut SimdLevel::available().map(contender).collect::<Vec<_>>());
    }

    let [mut linear, mut dual] = meshes::METHODS.map(|method| posed(None, method));
    let (skin, mesh) = (posed(None, SkinningMethod::Linear), Palette::Mesh(0));
    let (mut matrices, mut duals) = ([[0.0; 16]; JOINTS], [[0.0; 8]; JOINTS]);
    let (uneven, mut uneven_duals) = (posed_as(&scaled, None, SkinningMethod::Linear), duals);
    let contenders = &mut [
        Contender::new("matrices", || skin.matrices(mesh, Current, black_box(&mut matrices)).unwrap()),
        Contender::new("dual quaternions", || {
            skin.dual_quaternions(mesh, Current, black_box(&mut duals), None).unwrap()
        }),
        Contender::new("the same, unevenly scaled", || {
            uneven.dual_quaternions(mesh, Current, black_box(&mut uneven_duals), None).unwrap()
        }),
        Contender::new("linear bounds", || _ = black_box(linear.bounds(0, Current))),
        Contender::new("dual quaternion bounds", || _ = black_box(dual.bounds(0, Current))),
    ];
    compare("One mesh of 64 joints", 1, contenders);
}
