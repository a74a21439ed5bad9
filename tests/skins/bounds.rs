use crate::meshes::{METHODS, scatter, with_mesh};
use crate::synthetic::{Random, arm};
use crate::*;

#[track_caller]
fn assert_box(skin: &mut Skin, min: [f32; 3], max: [f32; 3]) {
    let found = skin.bounds(0, SkinFrame::Current).unwrap();
    assert!(found.min.abs_diff_eq(min.into(), 1e-4) && found.max.abs_diff_eq(max.into(), 1e-4), "{found:?}");
}

#[test]
fn bounds_follow_the_joints_and_the_shapes_closely() {
    let mut mesh = bound(&[
        (Vec3::ZERO, [(0, 1.0)]),
        (vec3(1.0, 0.5, 0.0), [(1, 1.0)]),
        (vec3(3.0, 0.0, 1.0), [(1, 1.0)]),
    ]);
    mesh.blend_shapes = vec![BlendShapeKeys::new("long", vec![ShapeTarget::new(1.0, [2], [Vec3::X * 2.0])])];
    let mut pose = bent(&with_mesh(&arm(), &mesh), Vec3::Z, 90.0);
    for method in METHODS {
        assert_box(&mut posed(&mut pose, &[], method), [0.0; 3], [1.0, 2.0, 1.0]);
        assert_box(&mut posed(&mut pose, &[0.25], method), [0.0; 3], [1.0, 2.5, 1.0]);
    }
}

#[test]
fn bounds_hold_the_bulge_of_dual_quaternions() {
    // The two joints put the point at a height of 0.5, on either side; blended, it stays at 1.
    let point = vec3(1.0, 0.5, -0.75_f32.sqrt());
    let mut pose = bent(&with_mesh(&arm(), &bound(&[(point, [(0, 0.5), (1, 0.5)])])), Vec3::X, 120.0);
    assert_box(&mut posed(&mut pose, &[], SkinningMethod::Linear), point.into(), [1.0, 0.5, -point.z]);
    let mut skin = posed(&mut pose, &[], SkinningMethod::DualQuaternion);
    assert_near(&vertices(&mut skin, 0).0, &[[1.0, 1.0, 0.0]]);
    assert!(skin.bounds(0, SkinFrame::Current).unwrap().max.y >= 1.0);
}

/// Few points make the tightest boxes, and so the hardest cases.
#[test]
fn no_vertex_lies_outside_whatever_the_pose_and_weights() {
    for seed in 0..600 {
        let mut random = Random(seed);
        let [points, influences] = [[1, 1, 2, 30][seed as usize % 4], 1 + seed as usize % 5];
        let mut mesh = scatter(&mut random, 6, points, influences, if seed % 3 == 0 { -0.5 } else { 0.0 });
        mesh.normalize_weights = random.chance(0.5);
        let rig = with_mesh(&random.rig(6), &mesh);
        let mut pose = random_pose(&mut random, &rig);
        let (translation, scale) = (random.vector(if seed % 7 == 0 { 1e4 } else { 1.0 }), random.vector(3.0));
        pose.set_local_transform(seed as usize % 6, &Transform { translation, scale, ..random.transform() })
            .unwrap();
        let weights = [(); 2].map(|()| if random.chance(0.6) { 0.0 } else { random.between(-2.0, 2.0) });
        for method in METHODS {
            let mut skin = posed(&mut pose, &weights, method);
            let bounds = skin.bounds(0, SkinFrame::Current).unwrap();
            assert!(bounds.min.is_finite() && bounds.max.is_finite());
            for at in vertices(&mut skin, 0).0 {
                let is_inside = at.cmpge(bounds.min).all() && at.cmple(bounds.max).all();
                assert!(is_inside, "seed {seed}, {method:?}: {at} is outside {bounds:?}");
            }
        }
    }
}
