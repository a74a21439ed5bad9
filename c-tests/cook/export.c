// Export from C, and what else the cooker and the retargeter tell a host.

#include "temp_project.h"

#include <stdio.h>

static void check_hand(const char *path, double time, ls_vec3 expected) {
    ls_rig *rig = load_source(path, NULL, 0);
    const ls_clip *clip = NULL;
    CHECK_OK(ls_rig_clip(rig, 0, &clip));
    ls_playhead *playhead = playhead_at(rig, clip, time);
    ls_pose *pose = rest_pose(rig);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    CHECK_VEC3(placed_position(pose, joint_named(rig, "Hand")), expected, 2e-4);
    ls_pose_destroy(pose);
    ls_playhead_destroy(playhead);
    ls_rig_release(rig);
}

static void a_file_is_exported_under_its_project(void) {
    ls_cook_options sources;
    ls_cook_options_init(&sources, sizeof sources);
    sources.project_file = write_text("trim.cook", "trim 0.5 end");
    ls_export_options options;
    ls_export_options_init(&options, sizeof options);
    options.sources = &sources;
    const char *output = scratch_path("arm.glb");
    CHECK_OK(ls_export(source_path("tests/fixtures/arm.usda"), output, &options));
    check_hand(output, 0, vec3(0, 3, 0));

    options.clip = "walk";
    CHECK_FAILS(ls_export(source_path("tests/fixtures/arm.usda"), output, &options), LS_ERROR_NAME_NOT_FOUND,
                "walk");
    check_hand(output, 0.5, vec3(-2, 1, 0));
}

static void a_loaded_rig_is_exported(void) {
    ls_export_options options;
    ls_export_options_init(&options, sizeof options);
    const char *output = scratch_path("arm.usda");
    CHECK_FAILS(ls_export(NULL, output, &options), LS_ERROR_INVALID_ARGUMENT, "either a file or a rig");
    ls_rig *rig = load_source(source_path("tests/fixtures/arm.glb"), NULL, 0);
    options.rig = rig;
    CHECK_OK(ls_export(NULL, output, &options));
    check_hand(output, 0.5, vec3(0, 3, 0));
    ls_rig_release(rig);
}

static void a_project_names_its_own_output(void) {
    const char *output = scratch_path("own.lsr");
    char text[512];
    CHECK(snprintf(text, sizeof text, "output \"%s\"", output) > 0);
    ls_cook_options options;
    ls_cook_options_init(&options, sizeof options);
    options.project_file = write_text("own.cook", text);
    CHECK_OK(ls_cook(source_path("tests/fixtures/arm.usda"), "", &options, NULL));
    check_hand(output, 0.5, vec3(0, 3, 0));
}

static void count_leg_warnings(void *user, uint32_t code, const char *subject, const char *message) {
    CHECK_EQUAL(code, LS_WARNING_UNMATCHED_JOINTS);
    CHECK_CONTAINS(message, subject);
    CHECK_CONTAINS(message, "left leg");
    ++*(int *)user;
}

static void a_limb_that_is_left_at_rest_is_reported(void) {
    ls_rig *rig = load_source(mannequin_path(), NULL, 0);
    int count = 0;
    ls_retarget_options options;
    ls_retarget_options_init(&options, sizeof options);
    options.on_warning = count_leg_warnings;
    options.warning_user = &count;
    options.joint_map = "guess\nunmap foot_l";
    ls_retargeter *retargeter = NULL;
    CHECK_OK(ls_retargeter_create(rig, rig, &options, &retargeter));
    CHECK_EQUAL(count, 1);
    ls_retargeter_destroy(retargeter);
    ls_rig_release(rig);
}

int main(void) {
    RUN(a_file_is_exported_under_its_project);
    RUN(a_loaded_rig_is_exported);
    RUN(a_project_names_its_own_output);
    RUN(a_limb_that_is_left_at_rest_is_reported);
    return 0;
}
