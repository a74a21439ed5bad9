// Loading by path, from memory and through the host's file system; warnings; adding clips.

#include "harness.h"

#define LAYER "#usda 1.0\n(\n upAxis = \"Y\"\n metersPerUnit = 1\n timeCodesPerSecond = 10\n)\n"
#define AT_X(x) "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (" #x ", 0, 0, 1))"
#define SKELETON(name, tip)                                                                                  \
    "def Skeleton \"" name "\" {\n uniform token[] joints = [\"Base\", \"" tip "\"]\n"                       \
    " uniform matrix4d[] restTransforms = [" AT_X(0) ", " AT_X(                                              \
        1) "]\n"                                                                                             \
           " uniform matrix4d[] bindTransforms = [" AT_X(0) ", " AT_X(1) "]\n}\n"
// Lifts a joint by 4 in two seconds.
#define ANIMATION(joint)                                                                                     \
    "def SkelAnimation \"Anim\" {\n uniform token[] joints = [\"" joint "\"]\n"                              \
    " float3[] translations.timeSamples = {\n 0: [(0, 0, 0)],\n 20: [(0, 4, 0)],\n }\n}\n"

static const char STICK[] = LAYER "def SkelRoot \"Stick\" {\n" SKELETON("Skel", "Base/Tip") "}\n";
static const char LIFT[] = LAYER ANIMATION("Base");

static const struct {
    const char *name;
    const char *text;
} FILES[] = {
    {"pack/stick.usda", STICK},
    {"pack/lift.usda", LIFT},
    {"other/lift.usda", LIFT},
    {"pack/wag.usda", LAYER ANIMATION("Tail")},
    {"pack/pair.usda", LAYER SKELETON("One", "Base/Tip") SKELETON("Two", "Base/Unlisted/End")},
    {"pack/scene.usda", LAYER "def \"Hero\" (references = @./stick.usda@</Stick>) {\n}\n"},
    {"pack/broken.usda", LAYER "def Skeleton {{{"},
};

static struct host {
    size_t warning_count;
    uint32_t codes[8];
    char subjects[8][128];
    int reads;
} host;

static void on_warning(void *user, uint32_t code, const char *subject, const char *message) {
    CHECK(user == &host && host.warning_count < COUNT(host.codes));
    CHECK(strlen(message) > 0);
    host.codes[host.warning_count] = code;
    snprintf(host.subjects[host.warning_count++], sizeof host.subjects[0], "%s", subject);
}

static int32_t read_file(void *user, const char *name, ls_file_sink *sink) {
    ++*(int *)user;
    for (size_t i = 0; i < COUNT(FILES); ++i) {
        if (strcmp(name, FILES[i].name) == 0) {
            // In two pieces, as a stream would give it.
            CHECK_OK(ls_file_sink_write(sink, FILES[i].text, 3));
            return ls_file_sink_write(sink, FILES[i].text + 3, strlen(FILES[i].text) - 3);
        }
    }
    return strcmp(name, "pack/locked.usda") == 0 ? -13 : LS_ERROR_FILE_NOT_FOUND;
}

static ls_load_options host_options(void) {
    memset(&host, 0, sizeof host);
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.on_warning = on_warning;
    options.warning_user = &host;
    options.read = read_file;
    options.read_user = &host.reads;
    return options;
}

static int was_warned(uint32_t code, const char *subject) {
    for (size_t i = 0; i < host.warning_count; ++i) {
        if (host.codes[i] == code && strstr(host.subjects[i], subject)) {
            return 1;
        }
    }
    return 0;
}

static void check_lifts(const ls_rig *rig, const ls_clip *clip) {
    CHECK_NEAR(ls_clip_duration(clip), 2, 1e-12);
    ls_pose *pose = rest_pose(rig);
    ls_playhead *playhead = playhead_at(rig, clip, 0.5);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    CHECK_VEC3(placed_position(pose, joint_named(rig, "Tip")), vec3(1, 1, 0), 2e-4);
    ls_playhead_destroy(playhead);
    ls_pose_destroy(pose);
}

static void the_read_callback_serves_layers_and_clip_files(void) {
    const char *const clip_files[] = {"pack/lift.usda"};
    ls_load_options options = host_options();
    options.clip_files = clip_files;
    options.clip_file_count = 1;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load("pack/scene.usda", &options, &rig));
    CHECK(host.reads >= 3);
    CHECK_EQUAL(host.warning_count, 0);
    check_lifts(rig, clip_named(rig, "lift"));
    ls_rig_release(rig);
    CHECK_FAILS(ls_rig_load(mannequin_path(), &options, &rig), LS_ERROR_FILE_NOT_FOUND, "mannequin.usda");
}

static void memory_needs_no_terminator_and_is_not_kept(void) {
    char bytes[sizeof STICK - 1];
    memcpy(bytes, STICK, sizeof bytes);
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load_memory("stick.usda", bytes, sizeof bytes, NULL, &rig));
    memset(bytes, 0, sizeof bytes);
    CHECK_EQUAL(joint_named(rig, "Base/Tip"), 1);
    ls_rig_release(rig);
}

static void faults_of_clip_files_are_warnings_and_the_rest_loads(void) {
    const char *const clip_files[] = {"pack/absent.usda", "pack/broken.usda", "pack/stick.usda",
                                      "pack/wag.usda",    "pack/lift.usda",   "other/lift.usda"};
    ls_load_options options = host_options();
    options.clip_files = clip_files;
    options.clip_file_count = COUNT(clip_files);
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load("pack/stick.usda", &options, &rig));
    CHECK_EQUAL(ls_rig_clip_count(rig), 2);
    const ls_clip *renamed = NULL;
    CHECK_OK(ls_rig_clip(rig, 1, &renamed));
    CHECK(renamed != clip_named(rig, "lift"));
    check_lifts(rig, renamed);
    CHECK(was_warned(LS_WARNING_CLIP_FILE_UNREADABLE, "absent.usda"));
    CHECK(was_warned(LS_WARNING_CLIP_FILE_UNREADABLE, "broken.usda"));
    CHECK(was_warned(LS_WARNING_CLIP_FILE_WITHOUT_ANIMATION, "stick.usda"));
    CHECK(was_warned(LS_WARNING_CLIP_DRIVES_NOTHING, "wag"));
    CHECK(was_warned(LS_WARNING_CLIP_RENAMED, ls_clip_name(renamed)));
    CHECK_EQUAL(host.warning_count, 5);
    ls_rig_release(rig);
}

static void faults_of_the_base_file_fail_the_load_and_name_it(void) {
    const ls_load_options options = host_options();
    ls_rig *rig = NULL;
    CHECK_FAILS(ls_rig_load(source_path("absent.usda"), NULL, &rig), LS_ERROR_FILE_NOT_FOUND, "absent.usda");
    CHECK_FAILS(ls_rig_load(source_path("Cargo.toml"), NULL, &rig), LS_ERROR_UNREADABLE_FILE, "Cargo.toml");
    CHECK_FAILS(ls_rig_load("pack/locked.usda", &options, &rig), LS_ERROR_UNREADABLE_FILE, "-13");
    CHECK_FAILS(ls_rig_load("pack/broken.usda", &options, &rig), LS_ERROR_UNREADABLE_FILE, "broken.usda");
    CHECK_FAILS(ls_rig_load("pack/lift.usda", &options, &rig), LS_ERROR_NO_SKELETON, "lift.usda");
    CHECK(rig == NULL);
}

static void options_pick_a_skeleton_and_make_parents_strict(void) {
    ls_load_options options = host_options();
    ls_rig *rig = NULL;
    options.skeleton_path = "/Two";
    CHECK_OK(ls_rig_load("pack/pair.usda", &options, &rig));
    CHECK_EQUAL(joint_named(rig, "End"), 1);
    ls_rig_release(rig);
    options.strict_parents = 1;
    CHECK_FAILS(ls_rig_load("pack/pair.usda", &options, &rig), LS_ERROR_MISSING_PARENT, "Base/Unlisted");
    options.skeleton_path = "/Three";
    CHECK_FAILS(ls_rig_load("pack/pair.usda", &options, &rig), LS_ERROR_NO_SKELETON, "/Three");
}

static void adding_clips_gives_a_new_rig_and_the_old_one_carries_on(void) {
    const ls_load_options options = host_options();
    ls_rig *bare = NULL;
    ls_rig *rich = NULL;
    ls_clip_list *from_file = NULL;
    ls_clip_list *from_memory = NULL;
    CHECK_OK(ls_rig_load("pack/stick.usda", &options, &bare));
    CHECK_FAILS(ls_clip_list_load("pack/stick.usda", &options, &from_file), LS_ERROR_NO_ANIMATION,
                "stick.usda");
    CHECK_OK(ls_clip_list_load("pack/lift.usda", &options, &from_file));
    CHECK_OK(ls_clip_list_load_memory("rise.usda", LIFT, strlen(LIFT), NULL, &from_memory));
    CHECK_EQUAL(ls_clip_list_count(from_file), 1);
    const ls_clip *const clips[] = {ls_clip_list_clips(from_file)[0], ls_clip_list_clips(from_memory)[0]};
    CHECK_OK(ls_rig_with_clips(bare, clips, COUNT(clips), &options, &rich));
    ls_clip_list_destroy(from_file);
    ls_clip_list_destroy(from_memory);

    CHECK_EQUAL(ls_rig_clip_count(bare), 0);
    CHECK_EQUAL(ls_rig_clip_count(rich), 2);
    check_lifts(bare, clip_named(rich, "lift"));
    ls_rig_release(bare);
    check_lifts(rich, clip_named(rich, "rise"));
    ls_rig_release(rich);
}

int main(void) {
    RUN(the_read_callback_serves_layers_and_clip_files);
    RUN(memory_needs_no_terminator_and_is_not_kept);
    RUN(faults_of_clip_files_are_warnings_and_the_rest_loads);
    RUN(faults_of_the_base_file_fail_the_load_and_name_it);
    RUN(options_pick_a_skeleton_and_make_parents_strict);
    RUN(adding_clips_gives_a_new_rig_and_the_old_one_carries_on);
    return 0;
}
