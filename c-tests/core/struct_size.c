// Programs built against older and newer headers.

#include "harness.h"

#include <stdlib.h>

static ls_rig *rig;
static ls_clip *clip;

static void older_options_take_defaults_for_what_they_lack(void) {
    // On the heap at just its size, so that the sanitizer sees any access beyond it.
    struct older {
        uint32_t struct_size;
        uint32_t mode;
    } *older = malloc(sizeof *older);
    CHECK(older != NULL);
    ls_playhead_options_init((void *)older, sizeof *older);
    CHECK_EQUAL(older->struct_size, sizeof *older);
    older->mode = LS_PLAY_ONCE;
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, (void *)older, &playhead));
    CHECK_NEAR(ls_playhead_rate(playhead), 1, 0);
    CHECK_OK(ls_playhead_advance(playhead, 5));
    CHECK(ls_playhead_is_finished(playhead));
    ls_playhead_destroy(playhead);
    free(older);
}

static void an_older_report_is_filled_only_as_far_as_it_goes(void) {
    ls_binding_info info;
    ls_binding_info_init(&info, offsetof(ls_binding_info, matches_nothing));
    info.matches_nothing = 77;
    CHECK_OK(ls_clip_binding_info(clip, rig, &info));
    CHECK_EQUAL(info.struct_size, offsetof(ls_binding_info, matches_nothing));
    CHECK_EQUAL(info.undriven_joint_count, 2);
    CHECK_EQUAL(info.matches_nothing, 77);
}

static void newer_options_work_until_they_set_an_unknown_field(void) {
    struct {
        ls_playhead_options known;
        uint64_t unknown;
    } newer;
    newer.unknown = 77;
    ls_playhead_options_init(&newer.known, sizeof newer);
    CHECK_EQUAL(newer.unknown, 0);
    newer.known.rate = 3;
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, &newer.known, &playhead));
    CHECK_NEAR(ls_playhead_rate(playhead), 3, 0);
    ls_playhead_destroy(playhead);
    newer.unknown = 1;
    CHECK_FAILS(ls_playhead_create(rig, clip, &newer.known, &playhead), LS_ERROR_UNSUPPORTED,
                "ls_playhead_options");
}

static void an_array_of_newer_structs_is_read_at_their_stride(void) {
    const double times[] = {0, 1, 4};
    const float values[] = {1, 1, 1, 2, 2, 2};
    struct {
        ls_track_desc known;
        uint64_t unknown;
    } newer[] = {{track(LS_CHANNEL_TRANSLATION, 0, times, 2, values), 0},
                 {track(LS_CHANNEL_SCALE, 0, times + 1, 2, values), 0}};
    newer[0].known.struct_size = newer[1].known.struct_size = sizeof newer[0];
    const char *const path = "Shoulder";
    ls_clip *built = build_clip("newer", &path, 1, &newer[0].known, COUNT(newer));
    CHECK_NEAR(ls_clip_duration(built), 4, 0);
    ls_clip_release(built);
}

static void a_struct_that_was_never_initialised_is_refused(void) {
    ls_pose_options options;
    ls_pose *pose = NULL;
    memset(&options, 0, sizeof options);
    CHECK_FAILS(ls_pose_create(rig, &options, &pose), LS_ERROR_INVALID_ARGUMENT, "_init");
    memset(&options, 0xcc, sizeof options);
    CHECK_FAILS(ls_pose_create(rig, &options, &pose), LS_ERROR_INVALID_ARGUMENT, "ls_pose_options");
}

static void a_size_that_ends_inside_a_field_is_refused(void) {
    ls_clip_desc desc;
    ls_clip *built = NULL;
    ls_clip_desc_init(&desc, sizeof desc);
    desc.name = "split";
    // Only a 64-bit pointer can be split at a multiple of 4.
    desc.struct_size = offsetof(ls_clip_desc, name) + 4;
    if (sizeof desc.name > 4) {
        CHECK_FAILS(ls_clip_build(&desc, &built), LS_ERROR_INVALID_ARGUMENT, "inside a field");
    }
    ls_playhead_options options;
    ls_playhead *playhead = NULL;
    ls_playhead_options_init(&options, offsetof(ls_playhead_options, rate) + 4);
    CHECK_FAILS(ls_playhead_create(rig, clip, &options, &playhead), LS_ERROR_INVALID_ARGUMENT, "_init");
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    info.struct_size = offsetof(ls_rig_info, placement) + 8;
    CHECK_FAILS(ls_rig_get_info(rig, &info), LS_ERROR_INVALID_ARGUMENT, "inside a field");
}

int main(void) {
    rig = build_arm();
    clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 90), 2);
    RUN(older_options_take_defaults_for_what_they_lack);
    RUN(an_older_report_is_filled_only_as_far_as_it_goes);
    RUN(newer_options_work_until_they_set_an_unknown_field);
    RUN(an_array_of_newer_structs_is_read_at_their_stride);
    RUN(a_struct_that_was_never_initialised_is_refused);
    RUN(a_size_that_ends_inside_a_field_is_refused);
    ls_clip_release(clip);
    ls_rig_release(rig);
    return 0;
}
