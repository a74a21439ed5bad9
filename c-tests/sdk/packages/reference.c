// The main job in C: reference ASSETS_FOLDER OUTPUT_FOLDER
// It writes the bytes that the Python and C# packages must give for the same calls.

#include <lissom.h>

#include <stdio.h>
#include <stdlib.h>

enum { MAX_JOINTS = 128, TIME_COUNT = 5, FRAME_COUNT = 90, PATH_SIZE = 4096 };

static const char *assets, *results;

static void require(int condition, const char *message) {
    if (!condition) {
        printf("%s\n", message);
        exit(1);
    }
}

static void check(ls_status status) {
    require(status == LS_OK, ls_last_error_message());
}

static const char *join(char *path, const char *folder, const char *name) {
    require(snprintf(path, PATH_SIZE, "%s/%s", folder, name) < PATH_SIZE, "the path is too long");
    return path;
}

static FILE *create(const char *name) {
    char path[PATH_SIZE];
    FILE *file = fopen(join(path, results, name), "wb");
    require(file != NULL, "cannot create a result");
    return file;
}

static void append(FILE *file, const void *items, size_t size, size_t count) {
    require(fwrite(items, size, count, file) == count, "cannot write a result");
}

static void finish(FILE *file) {
    require(fclose(file) == 0, "cannot write a result");
}

// Model matrices at times 0.3 s apart, of which the last is past the end of the walk.
static void sample(const ls_rig *rig, const ls_clip *clip, const char *name, ls_pose *pose) {
    ls_playhead *playhead;
    ls_mat4 matrices[MAX_JOINTS];
    FILE *file = create(name);
    check(ls_playhead_create(rig, clip, NULL, &playhead));
    check(ls_playhead_set_mode(playhead, LS_PLAY_ONCE));
    for (int index = 0; index < TIME_COUNT; ++index) {
        check(ls_playhead_seek(playhead, index * 0.3));
        check(ls_pose_set_sample(pose, playhead));
        check(ls_pose_model_transforms(pose, matrices, MAX_JOINTS));
        append(file, matrices, sizeof *matrices, ls_rig_joint_count(rig));
    }
    finish(file);
    ls_playhead_destroy(playhead);
}

static void skin(const ls_rig *rig, ls_pose *pose) {
    const ls_mesh *mesh;
    ls_mesh_info info;
    ls_skin *skin;
    ls_mesh_info_init(&info, sizeof info);
    check(ls_rig_mesh(rig, 0, &mesh));
    check(ls_mesh_get_info(mesh, &info));
    const size_t count = info.vertex_count;
    ls_vec3 *vertices = malloc(2 * count * sizeof *vertices);
    require(vertices != NULL, "out of memory");
    check(ls_skin_create(rig, NULL, &skin));
    check(ls_skin_update(skin, pose, NULL, 0));
    check(ls_skin_vertices(skin, 0, LS_SKIN_CURRENT, vertices, vertices + count, count));
    FILE *file = create("skin.bin");
    append(file, vertices, sizeof *vertices, 2 * count);
    finish(file);
    free(vertices);
    ls_skin_destroy(skin);
}

static void retarget(const ls_rig *source, const ls_clip *clip) {
    char path[PATH_SIZE];
    ls_rig *target;
    ls_retargeter *retargeter;
    ls_clip *retargeted;
    ls_pose *pose;
    check(ls_rig_load(join(path, assets, "hero.usda"), NULL, &target));
    check(ls_retargeter_create(source, target, NULL, &retargeter));
    check(ls_retargeter_clip(retargeter, clip, &retargeted));
    check(ls_pose_create(target, NULL, &pose));
    sample(target, retargeted, "retarget.bin", pose);
    ls_pose_destroy(pose);
    ls_clip_release(retargeted);
    ls_retargeter_destroy(retargeter);
    ls_rig_release(target);
}

// The ground rises by an eighth along +Z.
static ls_vec3 on_ground(ls_vec3 point) {
    return (ls_vec3){point.x, point.z / 8, point.z};
}

static void find_ground(ls_constraints *constraints, const ls_pose *pose, uint32_t leg) {
    ls_vec3 heel, ball, ahead;
    ls_ground_hit hit;
    check(ls_constraints_foot_probe_ahead(constraints, pose, leg, &heel, &ball, &ahead));
    ls_ground_hit_init(&hit, sizeof hit);
    hit.position = on_ground(heel.z > ball.z ? heel : ball);
    hit.normal = (ls_vec3){0, 1, -0.125F};
    hit.ahead = on_ground(ahead);
    hit.has_ahead = 1;
    check(ls_constraints_set_ground(constraints, leg, &hit));
}

// It walks up the slope with its left hand held out, and waves.
static void animate(const ls_rig *rig, ls_pose *pose) {
    char path[PATH_SIZE];
    ls_graph *graph;
    ls_setup *setup;
    ls_animator *animator;
    ls_constraints *constraints;
    uint32_t speed, wave;
    check(ls_graph_load(rig, join(path, assets, "mannequin.graph"), NULL, &graph));
    check(ls_setup_load(rig, NULL, join(path, assets, "mannequin.setup"), &setup));
    check(ls_animator_create(graph, NULL, &animator));
    check(ls_constraints_create(rig, NULL, &constraints));
    check(ls_constraints_set_setup(constraints, setup));
    check(ls_graph_find_parameter(graph, "speed", &speed));
    check(ls_graph_find_parameter(graph, "wave", &wave));
    check(ls_animator_set_float(animator, speed, 1.3F));

    ls_goal_desc reach;
    ls_goal_id goal;
    ls_goal_desc_init(&reach, sizeof reach);
    check(ls_rig_find_joint(rig, "hand_l", &reach.chain.end));
    reach.frame = LS_FRAME_CHARACTER;
    reach.position = (ls_vec3){0.25F, 1.2F, 0.3F};
    check(ls_constraints_add_goal(constraints, &reach, &goal));

    FILE *file = create("animator.bin");
    for (int frame = 0; frame < FRAME_COUNT; ++frame) {
        const float z = (float)frame / 48;
        const ls_mat4 world = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, z / 8, z, 1}};
        ls_mat4 palette[MAX_JOINTS];
        if (frame == 30) {
            check(ls_animator_fire(animator, wave));
        }
        check(ls_animator_tick(animator, 1 / 60.0));
        check(ls_constraints_set_world(constraints, &world));
        check(ls_animator_evaluate(animator, pose, NULL));
        find_ground(constraints, pose, 0);
        find_ground(constraints, pose, 1);
        check(ls_animator_solve(animator, pose, constraints));
        check(ls_pose_skinning_matrices(pose, palette, MAX_JOINTS));
        append(file, palette, sizeof *palette, ls_rig_joint_count(rig));
    }
    finish(file);
    ls_constraints_destroy(constraints);
    ls_animator_destroy(animator);
    ls_setup_release(setup);
    ls_graph_release(graph);
}

int main(int count, char **arguments) {
    require(count == 3, "usage: reference ASSETS_FOLDER OUTPUT_FOLDER");
    assets = arguments[1];
    results = arguments[2];
    char mannequin[PATH_SIZE], output[PATH_SIZE];
    ls_rig *rig;
    const ls_clip *walk;
    ls_pose *pose;
    check(ls_rig_load(join(mannequin, assets, "mannequin.usda"), NULL, &rig));
    check(ls_rig_find_clip(rig, "walk", &walk));
    check(ls_pose_create(rig, NULL, &pose));
    sample(rig, walk, "sample.bin", pose);
    skin(rig, pose);
    retarget(rig, walk);
    animate(rig, pose);
    check(ls_cook(mannequin, join(output, results, "cooked.lsr"), NULL, NULL));
    check(ls_export(mannequin, join(output, results, "exported.glb"), NULL));
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return 0;
}
