// Every format and every option of a load, on the arms in tests/fixtures.

#include "harness.h"

#define FIXTURE(name) source_path("tests/fixtures/" name)

static const char PACES[] = "#usda 1.0\n(\n timeCodesPerSecond = 10\n)\n"
                            "def \"A\" (variantSets = \"pace\") {\n variantSet \"pace\" = {\n"
                            "  \"slow\" (references = @arm.usda@ (scale = 3)) {\n}\n }\n}\n";
static const char LIFT[] =
    "#usda 1.0\ndef SkelAnimation \"Lift\" {\n"
    " uniform token[] joints = [\"rig:SHOULDER\"]\n float3[] translations = [(0, 7, 0)]\n}\n";

static char last_warning[512];

static void on_warning(void *user, uint32_t code, const char *subject, const char *message) {
    (void)user, (void)code, (void)subject;
    snprintf(last_warning, sizeof last_warning, "%s", message);
}

static ls_load_options defaults(void) {
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.on_warning = on_warning;
    last_warning[0] = 0;
    return options;
}

static ls_rig *load(const char *path, const ls_load_options *options) {
    ls_rig *rig;
    CHECK_OK(ls_rig_load(path, options, &rig));
    return rig;
}

static ls_vec3 hand(const ls_rig *rig, const char *clip, double time,
                    ls_vec3 (*read)(const ls_pose *, uint32_t)) {
    ls_pose *pose = rest_pose(rig);
    ls_playhead *playhead = playhead_at(rig, clip_named(rig, clip), time);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    const ls_vec3 position = read(pose, joint_named(rig, "Hand"));
    ls_playhead_destroy(playhead);
    ls_pose_destroy(pose);
    return position;
}

static void every_format_takes_clips_from_every_other(void) {
    const char *rigs[] = {FIXTURE("arm.usdc"), FIXTURE("arm.gltf"), FIXTURE("arm.glb"), FIXTURE("arm.fbx")};
    const char *clips[] = {FIXTURE("arm_binary.fbx"), FIXTURE("arm.glb"), FIXTURE("arm.usda")};
    const char *names[] = {"arm", "arm_binary", "arm_2", "arm_3"};
    ls_load_options options = defaults();
    options.clip_files = clips;
    options.clip_file_count = COUNT(clips);
    for (size_t i = 0; i < COUNT(rigs); ++i) {
        ls_rig *rig = load(rigs[i], &options);
        for (size_t clip = 0; clip < COUNT(names); ++clip) {
            CHECK_VEC3(hand(rig, names[clip], 0.5, placed_position), vec3(0, 3, 0), 1e-3);
        }
        ls_rig_release(rig);
    }
}

static void data_is_converted_and_influences_are_cut(void) {
    ls_load_options options = defaults();
    options.convert = 1;
    options.convert_metres_per_unit = 0.5;
    options.convert_up_axis = LS_UP_Z;
    options.convert_left_handed = 1;
    options.max_influences = 4;
    options.fbx_sample_rate = 30;
    ls_rig *rig = load(FIXTURE("arm.fbx"), &options);
    CHECK_VEC3(hand(rig, "arm", 0.5, model_position), vec3(0, 0, 6), 1e-3);
    const ls_mesh *mesh;
    ls_mesh_info info;
    ls_mesh_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_mesh(rig, 0, &mesh));
    CHECK_OK(ls_mesh_get_info(mesh, &info));
    CHECK_EQUAL(info.influences_per_vertex, 4);
    CHECK_VEC3(info.positions[2], vec3(4, 0, 4), 1e-5);
    CHECK_VEC3(info.normals[2], vec3(0, 1, 0), 1e-5);
    ls_rig_release(rig);

    options.skip_meshes = 1;
    rig = load(FIXTURE("arm.fbx"), &options);
    CHECK_EQUAL(ls_rig_mesh_count(rig), 0);
    ls_rig_release(rig);
}

static void a_variant_is_chosen_and_references_are_confined(void) {
    const char *name = FIXTURE("paces.usda");
    const char *variants[] = {"pace=slow", "pace=brisk"};
    const char *folders[] = {source_path("docs"), source_path("tests")};
    ls_load_options options = defaults();
    options.variants = variants;
    options.variant_count = 1;
    options.allowed_folders = folders;
    options.allowed_folder_count = 2;
    ls_rig *rig;
    CHECK_OK(ls_rig_load_memory(name, PACES, strlen(PACES), &options, &rig));
    CHECK_NEAR(ls_clip_duration(ls_rig_default_clip(rig)), 3, 1e-9);
    ls_rig_release(rig);

    options.allowed_folder_count = 1;
    CHECK_FAILS(ls_rig_load_memory(name, PACES, strlen(PACES), &options, &rig), LS_ERROR_NO_SKELETON,
                "outside the allowed folders");
    options.variants = variants + 1;
    CHECK_FAILS(ls_rig_load_memory(name, PACES, strlen(PACES), &options, &rig), LS_ERROR_NAME_NOT_FOUND,
                "has slow");
}

static void a_suggested_rule_or_a_map_mends_a_binding(void) {
    ls_rig *rig = load(FIXTURE("arm.glb"), NULL);
    ls_clip_list *list;
    CHECK_OK(ls_clip_list_load_memory("lift.usda", LIFT, strlen(LIFT), NULL, &list));
    const ls_name_pair pair = {"rig:SHOULDER", "Shoulder"};
    ls_load_options ways[] = {defaults(), defaults(), defaults()};
    CHECK_OK(ls_clip_suggest_name_rules(ls_clip_list_clips(list)[0], rig, &ways[1].name_rules));
    CHECK_EQUAL(ways[1].name_rules, LS_NAMES_IGNORE_NAMESPACES | LS_NAMES_IGNORE_CASE);
    ways[2].name_map = &pair;
    ways[2].name_map_count = 1;
    for (size_t i = 0; i < COUNT(ways); ++i) {
        ls_rig *grown;
        CHECK_OK(ls_rig_with_clips(rig, ls_clip_list_clips(list), 1, &ways[i], &grown));
        if (i == 0) {
            CHECK_CONTAINS(last_warning, "ignore namespaces, ignore case");
        } else {
            CHECK_VEC3(hand(grown, "lift", 0, placed_position), vec3(2, 7, 0), 1e-5);
        }
        ls_rig_release(grown);
    }
    ls_clip_list_destroy(list);
    ls_rig_release(rig);
}

static int32_t read_without_end(void *user, const char *name, ls_file_sink *sink) {
    (void)user, (void)name;
    while (ls_file_sink_write(sink, "#usda 1.0\n", 10) == LS_OK) {
    }
    return LS_OK;
}

static void limits_and_bad_options_are_refused(void) {
    const char *path = FIXTURE("arm.glb");
    ls_load_options bad[8];
    for (size_t i = 0; i < COUNT(bad); ++i) {
        bad[i] = defaults();
    }
    bad[0].limit_joints = 1;
    bad[1].limit_keys = 5;
    bad[2].limit_file_bytes = 1000;
    bad[2].read = read_without_end;
    bad[3].name_rules = 16;
    bad[4].convert = 1;
    bad[4].convert_metres_per_unit = NAN;
    bad[5].convert_up_axis = 2;
    bad[6].max_influences = 257;
    bad[7].fbx_sample_rate = -1;
    const char *words[] = {"`joints`", "`keys`",  "`file_bytes`", "name_rules",
                           "unit",     "up_axis", "256",          "rate"};
    ls_rig *rig = NULL;
    for (size_t i = 0; i < COUNT(bad); ++i) {
        CHECK_FAILS(ls_rig_load(path, &bad[i], &rig),
                    i < 3 ? LS_ERROR_LIMIT_EXCEEDED : LS_ERROR_INVALID_ARGUMENT, words[i]);
    }
    CHECK(rig == NULL);
}

static void a_guessed_unit_is_reported_and_can_be_set(void) {
    ls_load_options options = defaults();
    ls_rig *rig = load(FIXTURE("arm.bvh"), &options);
    CHECK(strstr(last_warning, "centimetres"));
    CHECK_VEC3(hand(rig, "arm", 0.5, placed_position), vec3(0, 3, 0), 1e-3);
    ls_rig_release(rig);

    options = defaults();
    options.metres_per_unit = 0.02;
    rig = load(FIXTURE("arm.bvh"), &options);
    CHECK(last_warning[0] == 0);
    CHECK_VEC3(hand(rig, "arm", 0.5, placed_position), vec3(0, 6, 0), 1e-3);
    ls_rig_release(rig);
}

// The clip's arm is twice as long as the rig's, and its shoulder twice as high.
static void rotations_only_keeps_the_rigs_bones(void) {
    static const char LONG_ARM[] = "#usda 1.0\ndef SkelAnimation \"Long\" {\n"
                                   " uniform token[] joints = [\"Shoulder\", \"Shoulder/Hand\"]\n"
                                   " float3[] translations = [(0, 2, 0), (4, 0, 0)]\n}\n";
    ls_rig *base = load(FIXTURE("arm.usda"), NULL);
    for (int rotations_only = 0; rotations_only < 2; ++rotations_only) {
        ls_load_options options = defaults();
        options.rotations_only = (ls_bool)rotations_only;
        ls_clip_list *list;
        ls_rig *rig;
        CHECK_OK(ls_clip_list_load_memory("long.usda", LONG_ARM, strlen(LONG_ARM), &options, &list));
        CHECK_OK(ls_rig_with_clips(base, ls_clip_list_clips(list), 1, &options, &rig));
        CHECK_VEC3(hand(rig, "long", 0, placed_position), rotations_only ? vec3(2, 1, 0) : vec3(4, 2, 0),
                   1e-3);
        CHECK((strstr(last_warning, "retarget") == NULL) == rotations_only);
        ls_rig_release(rig);
        ls_clip_list_destroy(list);
    }
    ls_rig_release(base);
}

int main(void) {
    RUN(a_guessed_unit_is_reported_and_can_be_set);
    RUN(rotations_only_keeps_the_rigs_bones);
    RUN(every_format_takes_clips_from_every_other);
    RUN(data_is_converted_and_influences_are_cut);
    RUN(a_variant_is_chosen_and_references_are_confined);
    RUN(a_suggested_rule_or_a_map_mends_a_binding);
    RUN(limits_and_bad_options_are_refused);
    return 0;
}
