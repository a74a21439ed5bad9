// A mesh built from arrays, read back and posed.

#include "harness.h"

// A strip along the arm: one quad over the upper arm and one over the forearm, with a seam in the UVs
// between.
static const ls_vec3 POINTS[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {0, 0, -1}, {1, 0, -1}, {2, 0, -1}};
static const uint32_t CORNERS[] = {0, 1, 4, 3, 1, 2, 5, 4};
static const uint32_t FACE_SIZES[] = {4, 4};
static const ls_vec2 UVS[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 1}, {0, 1}};
static const uint32_t JOINT_MAP[] = {ARM_ELBOW, ARM_SHOULDER};
static const uint32_t JOINT_INDICES[] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
static const float JOINT_WEIGHTS[] = {0, 1, 0.5F, 0.5F, 1, 0, 0, 1, 0.5F, 0.5F, 1, 0};
enum { VERTICES = 8 };

static ls_mesh_desc strip(void) {
    ls_mesh_desc desc;
    ls_mesh_desc_init(&desc, sizeof desc);
    desc.name = "/Arm/Strip";
    desc.points = POINTS;
    desc.point_count = COUNT(POINTS);
    desc.corners = CORNERS;
    desc.corner_count = COUNT(CORNERS);
    desc.face_sizes = FACE_SIZES;
    desc.face_count = COUNT(FACE_SIZES);
    desc.uvs = UVS;
    desc.uv_count = COUNT(UVS);
    desc.uv_rate = LS_PER_CORNER;
    desc.joint_map = JOINT_MAP;
    desc.joint_count = COUNT(JOINT_MAP);
    desc.joint_indices = JOINT_INDICES;
    desc.joint_weights = JOINT_WEIGHTS;
    desc.influence_count = COUNT(JOINT_INDICES);
    desc.influences_per_point = 2;
    desc.geometry_bind = translation(0, 1, 0);
    return desc;
}

// Takes over the reference to `bare`.
static ls_rig *with_mesh(ls_rig *bare, ls_mesh_desc desc) {
    ls_mesh *mesh = NULL;
    ls_rig *rig = NULL;
    CHECK_OK(ls_mesh_build(bare, &desc, &mesh));
    const ls_mesh *const meshes[] = {mesh};
    CHECK_OK(ls_rig_with_meshes(bare, meshes, 1, &rig));
    ls_mesh_release(mesh);
    ls_rig_release(bare);
    return rig;
}

static ls_mesh_info info_of(const ls_rig *rig) {
    const ls_mesh *mesh = NULL;
    ls_mesh_info info;
    ls_mesh_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_mesh(rig, 0, &mesh));
    CHECK_OK(ls_mesh_get_info(mesh, &info));
    return info;
}

// A skin that was at rest in its previous frame, and now has the elbow turned. It takes over the rig.
static ls_skin *turned(ls_rig *rig, uint32_t method, ls_quat rotation) {
    ls_skin_options options;
    ls_skin_options_init(&options, sizeof options);
    options.method = method;
    ls_skin *skin = NULL;
    CHECK_OK(ls_skin_create(rig, &options, &skin));
    ls_pose *pose = rest_pose(rig);
    ls_rig_release(rig);
    CHECK_OK(ls_skin_update(skin, pose, NULL, 0));
    const ls_transform elbow = transform(vec3(1, 0, 0), rotation);
    CHECK_OK(ls_pose_set_local_transform(pose, ARM_ELBOW, &elbow));
    CHECK_OK(ls_skin_update(skin, pose, NULL, 0));
    ls_pose_destroy(pose);
    return skin;
}

static void a_mesh_reads_back_as_a_gpu_takes_it(void) {
    ls_rig *rig = with_mesh(build_arm(), strip());
    uint32_t index = 9;
    CHECK_OK(ls_rig_find_mesh(rig, "Strip", &index));
    CHECK(index == 0 && ls_rig_mesh_count(rig) == 1);
    const ls_mesh_info info = info_of(rig);
    const ls_mesh *borrowed = NULL;
    CHECK_OK(ls_rig_mesh(rig, 0, &borrowed));
    ls_mesh *mesh = ls_mesh_retain(borrowed);
    ls_rig_release(rig);

    CHECK_TEXT(info.name, "/Arm/Strip");
    CHECK(info.vertex_count == VERTICES && info.triangle_count == 4 && info.influences_per_vertex == 2);
    CHECK(info.method == LS_SKINNING_LINEAR && !info.is_rigid && info.shape_target_count == 0);
    const uint32_t triangles[] = {0, 1, 4, 0, 4, 3, 6, 2, 5, 6, 5, 7};
    CHECK(memcmp(info.triangles, triangles, sizeof triangles) == 0);
    CHECK(info.source_points[6] == 1 && info.source_points[7] == 4);
    CHECK(info.uvs[4].x == 1 && info.uvs[7].x == 0 && info.uvs[7].y == 1);
    CHECK_VEC3(info.positions[7], POINTS[4], 0);
    CHECK_VEC3(info.normals[7], vec3(0, 1, 0), 0);
    CHECK(info.joint_count == 2 && info.joint_map[0] == ARM_ELBOW && info.joint_map[1] == ARM_SHOULDER);
    CHECK(info.joint_indices[0] == 1 && info.joint_weights[0] == 1 && info.joint_weights[1] == 0);
    CHECK_MAT4(info.geometry_bind, translation(0, 1, 0), 0);
    ls_mat4 binds[2];
    CHECK_OK(ls_mesh_inverse_binds(mesh, binds, COUNT(binds)));
    CHECK_MAT4(binds[0], translation(-1, -1, 0), 0);
    ls_mesh_release(mesh);
}

static void influences_are_cut_or_padded_on_request(void) {
    ls_rig *rig = with_mesh(build_arm(), strip());
    for (uint32_t count = 1; count <= 8; count *= 2) {
        ls_rig *cut = NULL;
        CHECK_OK(ls_rig_with_max_influences(rig, count, &cut));
        const ls_mesh_info info = info_of(cut);
        CHECK_EQUAL(info.influences_per_vertex, count);
        CHECK_NEAR(info.joint_weights[count], count == 1 ? 1 : 0.5, 0);
        ls_rig_release(cut);
    }
    ls_rig_release(rig);
}

static void palettes_and_bounds_have_the_geometry_bind_once_in_both_frames(void) {
    ls_skin *skin = turned(with_mesh(build_arm(), strip()), LS_SKINNING_DEFAULT, turn(0, 0, 1, 90));
    ls_mat4 palette[ARM_JOINT_COUNT];
    CHECK_OK(ls_skin_matrices(skin, 0, LS_SKIN_CURRENT, palette, 2));
    CHECK_MAT4(palette[0], from_columns(vec3(0, 1, 0), vec3(-1, 0, 0), vec3(0, 0, 1), vec3(1, 0, 0)), 1e-6);
    CHECK_MAT4(palette[1], translation(0, 1, 0), 0);
    CHECK_OK(ls_skin_matrices(skin, 0, LS_SKIN_PREVIOUS, palette, 2));
    CHECK_MAT4(palette[0], translation(0, 1, 0), 0);
    CHECK_OK(ls_skin_matrices(skin, LS_RIG_PALETTE, LS_SKIN_CURRENT, palette, COUNT(palette)));
    CHECK_VEC3(transform_point(palette[ARM_HAND], vec3(2, 1, 0)), vec3(1, 2, 0), 1e-6);

    ls_mat3x4 rows[2];
    CHECK_OK(ls_skin_matrices_3x4(skin, 0, LS_SKIN_CURRENT, rows, 2));
    CHECK_VEC3(vec3(rows[0].m[1], rows[0].m[3], rows[1].m[7]), vec3(-1, 1, 1), 1e-6);
    ls_dual_quat duals[2];
    CHECK_OK(ls_skin_dual_quaternions(skin, 0, LS_SKIN_CURRENT, duals, rows, 2));
    CHECK_QUAT(duals[0].real, turn(0, 0, 1, 90), 1e-6);
    CHECK_VEC3(vec3(duals[0].dual.x, duals[0].dual.y, duals[1].dual.y), vec3(sqrt(0.125), -sqrt(0.125), 0.5),
               1e-6);
    CHECK_VEC3(vec3(rows[0].m[0], rows[0].m[1], rows[0].m[7]), vec3(1, 0, 0), 1e-6);
    CHECK_OK(ls_skin_dual_quaternions(skin, 0, LS_SKIN_PREVIOUS, duals, NULL, 2));
    CHECK_QUAT(duals[0].real, no_turn(), 0);

    ls_bounds bounds;
    CHECK_OK(ls_skin_bounds(skin, 0, LS_SKIN_CURRENT, &bounds));
    CHECK_VEC3(bounds.low, vec3(0, 1, -1), 1e-4);
    CHECK_VEC3(bounds.high, vec3(1, 2, 0), 1e-4);
    CHECK_OK(ls_skin_bounds(skin, 0, LS_SKIN_PREVIOUS, &bounds));
    CHECK_VEC3(bounds.high, vec3(2, 1, 0), 1e-4);
    ls_skin_destroy(skin);
}

static void vertices_are_skinned_by_either_method(void) {
    const double half = sqrt(0.5);
    for (uint32_t method = LS_SKINNING_LINEAR; method <= LS_SKINNING_DUAL_QUATERNION; ++method) {
        ls_skin *skin = turned(with_mesh(build_arm(), strip()), method, turn(1, 0, 0, 90));
        ls_vec3 positions[VERTICES];
        ls_vec3 normals[VERTICES];
        CHECK_OK(ls_skin_vertices(skin, 0, LS_SKIN_CURRENT, positions, NULL, VERTICES));
        CHECK_OK(ls_skin_vertices(skin, 0, LS_SKIN_CURRENT, NULL, normals, VERTICES));
        const double reach = method == LS_SKINNING_LINEAR ? 0.5 : half;
        CHECK_VEC3(positions[3], vec3(0, 1, -1), 1e-6);
        CHECK_VEC3(positions[7], vec3(1, 1 + reach, -reach), 1e-6);
        CHECK_VEC3(positions[5], vec3(2, 2, 0), 1e-6);
        CHECK_VEC3(normals[7], vec3(0, half, half), 1e-6);
        ls_skin_destroy(skin);
    }
}

static void a_rigid_mesh_follows_one_joint_with_an_inverse_bind_of_its_own(void) {
    const ls_mat4 bind = translation(3, -1, 0);
    ls_mesh_desc desc = strip();
    desc.influences_per_point = 0;
    desc.influence_count = desc.joint_count = 1;
    desc.joint_weights = &JOINT_WEIGHTS[1];
    desc.inverse_binds = &bind;
    ls_rig *rig = with_mesh(build_arm(), desc);
    CHECK(info_of(rig).is_rigid);
    ls_skin *skin = turned(rig, LS_SKINNING_DEFAULT, turn(0, 0, 1, 90));
    ls_vec3 positions[VERTICES];
    CHECK_OK(ls_skin_vertices(skin, 0, LS_SKIN_CURRENT, positions, NULL, VERTICES));
    CHECK_VEC3(positions[5], vec3(1, 6, -1), 1e-6);
    ls_skin_destroy(skin);
}

static void a_curve_drives_in_betweens_on_a_rig_without_joints(void) {
    const uint32_t point = 4;
    const ls_vec3 offsets[] = {{4, 0, 0}, {0, 2, 0}};
    ls_shape_target_desc targets[2];
    for (size_t i = 0; i < 2; ++i) {
        ls_shape_target_desc_init(&targets[i], sizeof targets[i]);
        targets[i].points = &point;
        targets[i].offsets = &offsets[i];
        targets[i].offset_count = 1;
    }
    targets[1].weight = 0.5F;
    ls_blend_shape_desc shapes[2];
    ls_blend_shape_desc_init(&shapes[0], sizeof shapes[0]);
    shapes[0].name = "idle";
    shapes[0].default_weight = 0.25F;
    shapes[1] = shapes[0];
    shapes[1].name = "smile";
    shapes[1].targets = targets;
    shapes[1].target_count = 2;
    ls_mesh_desc desc = strip();
    desc.influence_count = desc.joint_count = desc.influences_per_point = 0;
    desc.blend_shapes = shapes;
    desc.blend_shape_count = 2;
    ls_rig *rig = with_mesh(build_rig(NULL, NULL, 0), desc);
    CHECK(info_of(rig).joint_map[0] == LS_NO_JOINT && ls_rig_blend_shape_count(rig) == 2);

    const char *name = NULL;
    uint32_t smile = 0;
    CHECK_OK(ls_rig_find_blend_shape(rig, "smile", &smile));
    CHECK_OK(ls_rig_blend_shape_name(rig, 1, &name));
    CHECK_TEXT(name, "smile");
    ls_shape_target_info target;
    ls_shape_target_info_init(&target, sizeof target);
    CHECK_OK(ls_rig_shape_target(rig, 0, 0, &target));
    CHECK(smile == 1 && target.blend_shape == 1 && target.weight == 0.5F && target.normal_offsets == NULL);
    CHECK(target.offset_count == 2 && target.vertices[1] == 7 && target.offsets[1].y == 2);

    const double times[] = {0, 4};
    const float values[] = {0, 1};
    ls_track_desc curve = track(LS_CHANNEL_CURVE, 0, times, 2, values);
    curve.curve_name = "smile";
    ls_clip *clip = build_clip("grin", NULL, 0, &curve, 1);
    ls_playhead *early = playhead_at(rig, clip, 1);
    ls_playhead *late = playhead_at(rig, clip, 3);
    float weights[2];
    CHECK_OK(ls_rig_default_blend_shape_weights(rig, weights, 2));
    CHECK(weights[1] == 0.25F);
    CHECK_OK(ls_rig_mix_blend_shapes(rig, early, late, 0.25F, weights, 2));
    CHECK(weights[0] == 0.25F && weights[1] == 0.375F);
    CHECK_OK(ls_rig_sample_blend_shapes(rig, late, weights, 2));

    ls_pose *pose = rest_pose(rig);
    ls_skin *skin = NULL;
    CHECK_OK(ls_skin_create(rig, NULL, &skin));
    CHECK_OK(ls_skin_update(skin, pose, NULL, 0));
    CHECK_OK(ls_skin_cut(skin));
    CHECK_OK(ls_skin_update(skin, pose, weights, 2));
    ls_vec3 positions[VERTICES];
    CHECK_OK(ls_skin_vertices(skin, 0, LS_SKIN_PREVIOUS, positions, NULL, VERTICES));
    CHECK_VEC3(positions[7], vec3(3, 2, -1), 0);
    CHECK_OK(ls_skin_target_weights(skin, 0, LS_SKIN_CURRENT, weights, 2));
    CHECK(weights[0] == 0.5F && weights[1] == 0.5F);
    weights[0] = NAN;
    CHECK_FAILS(ls_skin_update(skin, pose, weights, 2), LS_ERROR_NOT_FINITE, "blend shape weight");
    CHECK_FAILS(ls_rig_sample_blend_shapes(rig, late, weights, 1), LS_ERROR_BUFFER_TOO_SMALL, "2 are needed");
    CHECK_FAILS(ls_rig_mix_blend_shapes(rig, late, NULL, 0, weights, 2), LS_ERROR_NULL_ARGUMENT, "playhead");
    CHECK_FAILS(ls_rig_shape_target(rig, 0, 2, &target), LS_ERROR_BAD_INDEX, "shape target 2");
    ls_skin_destroy(skin);
    ls_pose_destroy(pose);
    ls_playhead_destroy(early);
    ls_playhead_destroy(late);
    ls_clip_release(clip);
    ls_rig_release(rig);
}

static void bad_meshes_are_refused(void) {
    ls_rig *rig = build_arm();
    ls_mesh *mesh = NULL;
    ls_mesh_desc desc = strip();
    desc.point_count = 5;
    CHECK_FAILS(ls_mesh_build(rig, &desc, &mesh), LS_ERROR_INVALID_MESH, "'/Arm/Strip' is invalid: corner 6");
    desc = strip();
    desc.joint_weights = NULL;
    CHECK_FAILS(ls_mesh_build(rig, &desc, &mesh), LS_ERROR_NULL_ARGUMENT, "joint_weights");
    desc = strip();
    desc.uv_rate = 3;
    CHECK_FAILS(ls_mesh_build(rig, &desc, &mesh), LS_ERROR_INVALID_ARGUMENT, "uv_rate");
    CHECK(mesh == NULL && ls_rig_mesh_count(NULL) == 0 && ls_rig_blend_shape_count(NULL) == 0);
    ls_mesh_release(NULL);
    ls_skin_destroy(NULL);
    ls_rig_release(rig);
}

static void refused_calls_change_neither_the_skin_nor_the_buffers(void) {
    ls_skin *skin = turned(with_mesh(build_arm(), strip()), LS_SKINNING_DEFAULT, turn(0, 0, 1, 90));
    ls_rig *other = build_rig(NULL, NULL, 0);
    ls_pose *stranger = rest_pose(other);
    ls_vec3 out[2 * VERTICES] = {{7, 7, 7}};
    ls_mat4 palette[2];
    const uint32_t now = LS_SKIN_CURRENT;
    CHECK_FAILS(ls_skin_update(skin, stranger, NULL, 0), LS_ERROR_WRONG_RIG, "skin");
    CHECK_FAILS(ls_skin_update(skin, NULL, NULL, 0), LS_ERROR_NULL_ARGUMENT, "pose");
    CHECK_FAILS(ls_skin_matrices(NULL, 0, now, palette, 2), LS_ERROR_NULL_ARGUMENT, "skin");
    CHECK_FAILS(ls_skin_matrices(skin, 1, now, palette, 2), LS_ERROR_BAD_INDEX, "mesh 1");
    CHECK_FAILS(ls_skin_matrices(skin, 0, 2, palette, 2), LS_ERROR_INVALID_ARGUMENT, "frame");
    CHECK_FAILS(ls_skin_matrices(skin, 0, now, palette, 1), LS_ERROR_BUFFER_TOO_SMALL, "2 are needed");
    CHECK_FAILS(ls_skin_bounds(skin, 0, now, NULL), LS_ERROR_NULL_ARGUMENT, "output");
    CHECK_FAILS(ls_skin_vertices(skin, 0, now, out, NULL, 7), LS_ERROR_BUFFER_TOO_SMALL, "8 are needed");
    CHECK_FAILS(ls_skin_vertices(skin, 0, now, NULL, NULL, 8), LS_ERROR_NULL_ARGUMENT, "buffers");
    CHECK_FAILS(ls_skin_vertices(skin, 0, now, out, out + 7, 8), LS_ERROR_INVALID_ARGUMENT, "apart");
    CHECK_FAILS(ls_skin_vertices(skin, LS_RIG_PALETTE, now, out, NULL, 8), LS_ERROR_BAD_INDEX, "mesh");
    CHECK_VEC3(out[0], vec3(7, 7, 7), 0);
    CHECK_OK(ls_skin_vertices(skin, 0, now, out, out + VERTICES, VERTICES));
    CHECK_VEC3(out[2], vec3(1, 2, 0), 1e-6);
    ls_pose_destroy(stranger);
    ls_rig_release(other);
    ls_skin_destroy(skin);
}

int main(void) {
    RUN(a_mesh_reads_back_as_a_gpu_takes_it);
    RUN(influences_are_cut_or_padded_on_request);
    RUN(palettes_and_bounds_have_the_geometry_bind_once_in_both_frames);
    RUN(vertices_are_skinned_by_either_method);
    RUN(a_rigid_mesh_follows_one_joint_with_an_inverse_bind_of_its_own);
    RUN(a_curve_drives_in_betweens_on_a_rig_without_joints);
    RUN(bad_meshes_are_refused);
    RUN(refused_calls_change_neither_the_skin_nor_the_buffers);
    return 0;
}
