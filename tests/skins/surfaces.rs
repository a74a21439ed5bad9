use crate::meshes::scatter;
use crate::synthetic::Random;
use crate::*;
use lissom::glam::{Vec2, vec2};

/// Each triangle's normal, times its area.
fn areas(mesh: &Mesh) -> Vec<Vec3> {
    let corners =
        mesh.triangles().iter().map(|triangle| triangle.map(|vertex| mesh.positions()[vertex as usize]));
    corners.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
}

/// Two unit squares that meet at a right angle along points 1 and 2: one faces +Z, the other +X.
fn fold() -> MeshBuilder {
    let mut mesh = square();
    mesh.points.extend([vec3(1.0, 0.0, -1.0), vec3(1.0, 1.0, -1.0)]);
    (mesh.corners, mesh.face_sizes) = (vec![0, 1, 2, 3, 1, 4, 5, 2], vec![4, 4]);
    mesh
}

#[test]
fn a_convex_face_is_a_fan_and_a_clockwise_one_is_turned_round() {
    let mut mesh = square();
    assert_eq!(built(&mesh).triangles(), [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(built(&mesh).normals(), [Vec3::Z; 4]);
    assert!(built(&mesh).uvs().is_empty());
    mesh.is_clockwise = true;
    assert_eq!(built(&mesh).triangles(), [[0, 2, 1], [0, 3, 2]]);
    assert_eq!(built(&mesh).normals(), [-Vec3::Z; 4]);
}

#[test]
fn a_concave_face_is_covered_once_from_any_first_corner_in_either_direction() {
    let outline = [[0, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]];
    let mut mesh = MeshBuilder::new("u", outline.map(|[y, z]| vec3(7.0, y as f32, z as f32)));
    mesh.face_sizes = vec![8];
    for (first, (step, side)) in (0..8).flat_map(|first| [(first, (1, 1.0)), (first, (7, -1.0))]) {
        mesh.corners = (0..8).map(|corner| (first + step * corner) % 8).collect();
        let areas = areas(&built(&mesh));
        assert!(areas.iter().all(|area| area.x * side >= 0.0), "from corner {first}");
        assert_near(&[areas.iter().sum()], &[[5.0 * side, 0.0, 0.0]]);
    }
}

#[test]
fn faces_of_fewer_than_three_corners_are_left_out() {
    let mut mesh = square();
    (mesh.corners, mesh.face_sizes) = (vec![0, 1, 3, 0, 1, 2], vec![2, 0, 1, 3]);
    assert_eq!(built(&mesh).triangles(), [[0, 1, 2]]);
}

#[test]
fn missing_and_zero_normals_are_smooth_and_others_get_unit_length() {
    let (mut mesh, half) = (fold(), 0.5_f32.sqrt());
    let smooth = [[0.0, 0.0, 1.0], [half, 0.0, half], [half, 0.0, half], [0.0, 0.0, 1.0]];
    assert_near(&built(&mesh).normals()[..4], &smooth);
    mesh.normals = MeshAttribute::PerPoint([vec3(3e30, 4e30, 0.0), Vec3::ZERO].repeat(3));
    assert_near(&built(&mesh).normals()[..2], &[[0.6, 0.8, 0.0], smooth[1]]);
}

#[test]
fn a_hard_edge_splits_its_points_and_the_copies_keep_their_influences_and_offsets() {
    let mut mesh = fold();
    mesh.normals = MeshAttribute::PerFace(vec![Vec3::Z, Vec3::X]);
    mesh.influences =
        Influences::PerPoint { count: 1, joints: vec![0, 1, 2, 0, 0, 0], weights: vec![1.0; 6] };
    mesh.blend_shapes = vec![BlendShapeKeys::new("up", vec![ShapeTarget::new(1.0, [2], [Vec3::Y])])];
    let mesh = built(&mesh);
    assert_eq!(mesh.source_points(), [0, 1, 2, 3, 4, 5, 1, 2]);
    assert_eq!(mesh.triangles(), [[0, 1, 2], [0, 2, 3], [6, 4, 5], [6, 5, 7]]);
    assert_eq!(mesh.normals(), [[Vec3::Z; 4], [Vec3::X; 4]].concat());
    assert_eq!(mesh.positions()[6..], mesh.positions()[1..3]);
    assert_eq!(mesh.joint_indices(), [0, 1, 2, 0, 0, 0, 1, 2]);
    assert_eq!(mesh.shape_targets(), [ShapeTarget::new(1.0, [2, 7], [Vec3::Y; 2])]);
}

#[test]
fn a_seam_splits_a_point_once_for_each_distinct_value() {
    let mut mesh = MeshBuilder::new("fan", square().points);
    mesh.corners = [0, 1, 2].repeat(3);
    let [a, b, c] = [Vec2::ZERO, Vec2::X, Vec2::Y];
    mesh.uvs = MeshAttribute::PerCorner(vec![a, b, c, c, b, c, vec2(-0.0, 1.0), b, c]);
    let mesh = built(&mesh);
    assert_eq!(mesh.triangles(), [[0, 1, 2], [4, 1, 2], [4, 1, 2]]);
    assert_eq!(mesh.uvs(), [a, b, c, Vec2::ZERO, c]);
}

#[test]
fn a_mesh_is_rebuilt_from_its_builder_to_the_bit() {
    for (max_influences, normalizes) in [(0, false), (0, true), (2, false), (8, false)] {
        let mut random = Random(4);
        let mut source = scatter(&mut random, 3, 60, 5, -0.2);
        (source.max_influences, source.normalize_weights) = (max_influences, normalizes);
        source.corners = (0..90).map(|_| random.between(0.0, 59.0) as u32).collect();
        source.uvs = MeshAttribute::PerCorner((0..90).map(|_| random.vector(1.0).truncate()).collect());
        let mesh = built(&source);
        assert!(mesh.positions().len() > 60);
        assert_eq!(built(&mesh.to_builder()).to_builder(), mesh.to_builder());
    }
}
