// Cooking from C, and what the package then gives.

#include "temp_project.h"

static ls_cook_options defaults(void) {
    ls_cook_options options;
    ls_cook_options_init(&options, sizeof options);
    return options;
}

static void a_project_cooks_to_a_package_with_its_notes_setup_and_graph(void) {
    char project[512];
    const char *setup_file =
        write_text("body.setup", "leg left foot_l\nleg right foot_r\nsocket palm on hand_r\n");
    const char *graph_file = write_text("moves.graph", "layer base\n  state go clip run\n");
    CHECK(snprintf(project, sizeof project,
                   "setup %s as body\ngraph %s as moves\nskip\nclip run\n keep\n travel 0 0 3.5\n footfalls\n"
                   " point tip hand_r 0 -1 0\n",
                   setup_file, graph_file) > 0);
    ls_cook_options options = defaults();
    options.project_file = write_text("game.cook", project);
    options.profile = LS_COOK_PROFILE_CROWD;
    const char *output = scratch_path("mannequin.lsr");
    ls_cook_result *result = NULL;
    CHECK_OK(ls_cook(mannequin_path(), output, &options, &result));

    ls_rig *source = load_source(mannequin_path(), NULL, 0);
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(output, NULL, &rig));
    const ls_cooked_clip run = cooked_clip(result, 0);
    const double error = worst_error(source, rig, "run", 100);
    CHECK(error > 0.0001 && error <= run.max_error && run.max_error <= 0.001F);
    CHECK(run.decode_seconds > 0 && run.foot_slide >= 0 && run.seam >= 0);
    CHECK_TEXT(run.name, "run");
    CHECK_CONTAINS(ls_cook_result_table(result), "decode ns");
    CHECK_EQUAL(ls_cook_result_clip_count(result), 1);
    CHECK_EQUAL(ls_rig_mesh_count(rig), 1);

    ls_setup *setup = NULL;
    ls_graph *graph = NULL;
    const char *text = NULL;
    CHECK_OK(ls_rig_setup(rig, "body", &setup));
    CHECK_OK(ls_rig_graph(rig, NULL, &graph));
    CHECK_OK(ls_rig_document_text(rig, LS_DOCUMENT_SETUP, NULL, &text));
    CHECK_CONTAINS(text, "socket palm");
    CHECK_EQUAL(ls_graph_state_count(graph), 1);
    CHECK_EQUAL(ls_rig_document_count(rig, LS_DOCUMENT_GRAPH), 1);
    CHECK_TEXT(ls_rig_document_name(rig, LS_DOCUMENT_GRAPH, 0), "moves");
    CHECK(ls_rig_document_name(rig, LS_DOCUMENT_GRAPH, 1) == NULL);
    CHECK_FAILS(ls_rig_graph(rig, "body", &graph), LS_ERROR_NAME_NOT_FOUND, "no graph named 'body'");
    ls_graph_release(graph);
    ls_setup_release(setup);
    ls_rig_release(rig);
    ls_rig_release(source);
    ls_cook_result_destroy(result);
}

static ls_bool cancel_compressing(void *user, uint32_t stage, const char *subject, uint32_t done,
                                  uint32_t total) {
    CHECK(subject[0] != '\0' && done <= total);
    ++*(int *)user;
    return stage != LS_COOK_STAGE_COMPRESS;
}

static void a_cook_that_fails_writes_nothing(void) {
    const char *arm = source_path("tests/fixtures/arm.usda");
    const char *output = scratch_path("never.lsr");
    ls_cook_options options = defaults();
    int calls = 0;
    options.on_progress = cancel_compressing;
    options.progress_user = &calls;
    CHECK_FAILS(ls_cook(arm, output, &options, NULL), LS_ERROR_CANCELLED, "cancelled");
    CHECK_EQUAL(calls, 2);

    options = defaults();
    options.profile = 9;
    CHECK_FAILS(ls_cook(arm, output, &options, NULL), LS_ERROR_INVALID_ARGUMENT, "the profile");
    CHECK_FAILS(ls_cook(NULL, output, NULL, NULL), LS_ERROR_NULL_ARGUMENT, "the input");
    CHECK_FAILS(ls_cook("gone.glb", output, NULL, NULL), LS_ERROR_FILE_NOT_FOUND, "gone.glb");
    CHECK_FAILS(ls_cook(write_text("bad.cook", "\nloop -1"), output, NULL, NULL), LS_ERROR_INVALID_PROJECT,
                "line 2");
    CHECK_FAILS(ls_cook(arm, ".", NULL, NULL), LS_ERROR_UNWRITABLE_FILE, "not a regular file");
    ls_rig *rig = NULL;
    CHECK_FAILS(ls_rig_load(output, NULL, &rig), LS_ERROR_FILE_NOT_FOUND, "never.lsr");
}

static void damage_and_later_versions_are_told_apart(void) {
    ls_cook_result *result = NULL;
    CHECK_OK(ls_cook(source_path("tests/fixtures/arm.usda"), NULL, NULL, &result));
    unsigned char bytes[4096];
    const size_t size = ls_cook_result_package_size(result);
    CHECK(size <= sizeof bytes);
    memcpy(bytes, ls_cook_result_package(result), size);
    ls_rig *rig = NULL;
    bytes[size - 1] ^= 1U;
    CHECK_FAILS(ls_rig_load_memory("a.lsr", bytes, size, NULL, &rig), LS_ERROR_UNREADABLE_FILE, "checksum");
    bytes[8] = 3;
    CHECK_FAILS(ls_rig_load_memory("a.lsr", bytes, size, NULL, &rig), LS_ERROR_UNSUPPORTED, "version 3");
    ls_cook_result_destroy(result);
}

static void version_1_still_plays(void) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(source_path("tests/fixtures/version1.lsr"), NULL, &rig));
    ls_playhead *playhead = playhead_at(rig, clip_named(rig, "arm"), 0.5);
    ls_pose *pose = rest_pose(rig);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    CHECK_VEC3(model_position(pose, 1), vec3(0, 3, 0), 1e-4);
    ls_pose_destroy(pose);
    ls_playhead_destroy(playhead);
    ls_rig_release(rig);
}

int main(void) {
    RUN(a_project_cooks_to_a_package_with_its_notes_setup_and_graph);
    RUN(a_cook_that_fails_writes_nothing);
    RUN(damage_and_later_versions_are_told_apart);
    RUN(version_1_still_plays);
    return 0;
}
