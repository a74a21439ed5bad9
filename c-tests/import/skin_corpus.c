// On real characters in motion, the arrays and palettes that a GPU would get agree with CPU skinning, and the
// bounds hold the vertices closely.

#include "harness.h"

#include <stdlib.h>

enum { MOST_JOINTS = 256, MOST_TARGETS = 64 };

typedef struct character {
    ls_rig *rig;
    ls_skin *skin;
} character;

static character posed(const char *file, uint32_t method) {
    character it = {NULL, NULL};
    CHECK_OK(ls_rig_load(corpus_path(file), NULL, &it.rig));
    CHECK(ls_rig_mesh_count(it.rig) > 0);
    ls_skin_options options;
    ls_skin_options_init(&options, sizeof options);
    options.method = method;
    CHECK_OK(ls_skin_create(it.rig, &options, &it.skin));
    const ls_clip *clip = ls_rig_default_clip(it.rig);
    ls_playhead *playhead = playhead_at(it.rig, clip, 0.4 * ls_clip_duration(clip));
    ls_pose *pose = rest_pose(it.rig);
    float weights[MOST_TARGETS];
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    CHECK_OK(ls_rig_sample_blend_shapes(it.rig, playhead, weights, COUNT(weights)));
    CHECK_OK(ls_skin_update(it.skin, pose, weights, ls_rig_blend_shape_count(it.rig)));
    ls_pose_destroy(pose);
    ls_playhead_destroy(playhead);
    return it;
}

// The caller frees them.
static ls_vec3 *skinned(character it, uint32_t index, ls_mesh_info *info) {
    const ls_mesh *mesh = NULL;
    ls_mesh_info_init(info, sizeof *info);
    CHECK_OK(ls_rig_mesh(it.rig, index, &mesh));
    CHECK_OK(ls_mesh_get_info(mesh, info));
    ls_vec3 *positions = malloc(info->vertex_count * sizeof *positions);
    CHECK_OK(ls_skin_vertices(it.skin, index, LS_SKIN_CURRENT, positions, NULL, info->vertex_count));
    return positions;
}

static ls_vec3 plus(ls_vec3 a, ls_vec3 b, double share) {
    return vec3(a.x + b.x * share, a.y + b.y * share, a.z + b.z * share);
}

static void check_as_a_shader_would(const char *file) {
    const character it = posed(file, LS_SKINNING_LINEAR);
    for (uint32_t mesh = 0; mesh < ls_rig_mesh_count(it.rig); ++mesh) {
        ls_mesh_info info;
        ls_vec3 *expected = skinned(it, mesh, &info);
        ls_vec3 *morphed = malloc(info.vertex_count * sizeof *morphed);
        memcpy(morphed, info.positions, info.vertex_count * sizeof *morphed);
        float shares[MOST_TARGETS];
        CHECK_OK(ls_skin_target_weights(it.skin, mesh, LS_SKIN_CURRENT, shares, COUNT(shares)));
        for (uint32_t index = 0; index < info.shape_target_count; ++index) {
            ls_shape_target_info target;
            ls_shape_target_info_init(&target, sizeof target);
            CHECK_OK(ls_rig_shape_target(it.rig, mesh, index, &target));
            for (uint32_t at = 0; at < target.offset_count; ++at) {
                morphed[target.vertices[at]] =
                    plus(morphed[target.vertices[at]], target.offsets[at], shares[index]);
            }
        }
        ls_mat4 palette[MOST_JOINTS];
        CHECK_OK(ls_skin_matrices(it.skin, mesh, LS_SKIN_CURRENT, palette, COUNT(palette)));
        for (size_t vertex = 0; vertex < info.vertex_count; ++vertex) {
            ls_vec3 sum = vec3(0, 0, 0);
            for (size_t i = 0; i < info.influences_per_vertex; ++i) {
                const size_t at = vertex * info.influences_per_vertex + i;
                sum = plus(sum, transform_point(palette[info.joint_indices[at]], morphed[vertex]),
                           info.joint_weights[at]);
            }
            CHECK_VEC3(sum, expected[vertex], 1e-5 * (1 + distance(sum, vec3(0, 0, 0))));
        }
        free(morphed);
        free(expected);
    }
    ls_skin_destroy(it.skin);
    ls_rig_release(it.rig);
}

static void check_bounds(const char *file, uint32_t method, double loosest) {
    const character it = posed(file, method);
    for (uint32_t mesh = 0; mesh < ls_rig_mesh_count(it.rig); ++mesh) {
        ls_mesh_info info;
        ls_vec3 *positions = skinned(it, mesh, &info);
        ls_vec3 low = positions[0];
        ls_vec3 high = low;
        for (const ls_vec3 *at = positions; at < positions + info.vertex_count; ++at) {
            low = vec3(fminf(low.x, at->x), fminf(low.y, at->y), fminf(low.z, at->z));
            high = vec3(fmaxf(high.x, at->x), fmaxf(high.y, at->y), fmaxf(high.z, at->z));
        }
        ls_bounds bounds;
        CHECK_OK(ls_skin_bounds(it.skin, mesh, LS_SKIN_CURRENT, &bounds));
        CHECK(bounds.low.x <= low.x && bounds.low.y <= low.y && bounds.low.z <= low.z);
        CHECK(bounds.high.x >= high.x && bounds.high.y >= high.y && bounds.high.z >= high.z);
        const double looseness = distance(bounds.low, bounds.high) / distance(low, high);
        printf("  %s, method %u: %.2f times the tightest box's diagonal\n", info.name, method, looseness);
        CHECK(looseness < loosest);
        free(positions);
    }
    ls_skin_destroy(it.skin);
    ls_rig_release(it.rig);
}

static const char *const FILES[] = {"usd/human/character.usda", "usd/usdwg/CesiumMan.usdz",
                                    "usd/pixar/bake_blendshapes.usda"};

static void a_shader_gets_the_vertices_that_the_cpu_does(void) {
    for (size_t i = 0; i < COUNT(FILES); ++i) {
        check_as_a_shader_would(FILES[i]);
    }
}

static void bounds_hold_a_walking_human_closely(void) {
    for (size_t i = 0; i < 2; ++i) {
        check_bounds(FILES[i], LS_SKINNING_LINEAR, 1.3);
        check_bounds(FILES[i], LS_SKINNING_DUAL_QUATERNION, 2);
    }
}

int main(void) {
    RUN(a_shader_gets_the_vertices_that_the_cpu_does);
    RUN(bounds_hold_a_walking_human_closely);
    return 0;
}
