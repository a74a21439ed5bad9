// Time in a clip of two seconds.

#include "harness.h"

static ls_rig *rig;
static ls_clip *clip;

static void it_loops_by_default_in_both_directions(void) {
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, NULL, &playhead));
    CHECK(ls_playhead_clip(playhead) == clip);
    CHECK_NEAR(ls_playhead_rate(playhead), 1, 0);
    CHECK_OK(ls_playhead_advance(playhead, 4.5));
    CHECK_NEAR(ls_playhead_time(playhead), 0.5, 0);
    CHECK_OK(ls_playhead_set_rate(playhead, -3));
    CHECK_OK(ls_playhead_advance(playhead, 0.25));
    CHECK_NEAR(ls_playhead_time(playhead), 1.75, 0);
    CHECK_OK(ls_playhead_seek(playhead, -0.75));
    CHECK_NEAR(ls_playhead_time(playhead), 1.25, 0);
    CHECK(!ls_playhead_is_finished(playhead));
    ls_playhead_destroy(playhead);
}

static void played_once_it_clamps_and_finishes(void) {
    ls_playhead *playhead = playhead_at(rig, clip, 1.5);
    CHECK(!ls_playhead_is_finished(playhead));
    CHECK_OK(ls_playhead_advance(playhead, 1));
    CHECK_NEAR(ls_playhead_time(playhead), 2, 0);
    CHECK(ls_playhead_is_finished(playhead));
    CHECK_OK(ls_playhead_set_mode(playhead, LS_PLAY_LOOP));
    CHECK_OK(ls_playhead_advance(playhead, 0.5));
    CHECK_NEAR(ls_playhead_time(playhead), 0.5, 0);
    ls_playhead_destroy(playhead);
}

static void played_once_in_reverse_it_starts_at_the_end(void) {
    ls_playhead_options options;
    ls_playhead_options_init(&options, sizeof options);
    options.mode = LS_PLAY_ONCE;
    options.rate = -2;
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, &options, &playhead));
    CHECK_NEAR(ls_playhead_time(playhead), 2, 0);
    CHECK_OK(ls_playhead_advance(playhead, 1.5));
    CHECK_NEAR(ls_playhead_time(playhead), 0, 0);
    CHECK(ls_playhead_is_finished(playhead));
    ls_playhead_destroy(playhead);
}

static void a_frame_still_counts_after_a_month(void) {
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, NULL, &playhead));
    CHECK_OK(ls_playhead_advance(playhead, 30 * 86400.0));
    CHECK_OK(ls_playhead_advance(playhead, 1.0 / 60));
    CHECK_NEAR(ls_playhead_time(playhead), 1.0 / 60, 1e-12);
    ls_playhead_destroy(playhead);
}

static void bad_arguments_leave_it_as_it_was(void) {
    ls_playhead *playhead = playhead_at(rig, clip, 0.5);
    CHECK_FAILS(ls_playhead_advance(playhead, NAN), LS_ERROR_NOT_FINITE, "time step");
    CHECK_FAILS(ls_playhead_advance(playhead, INFINITY), LS_ERROR_NOT_FINITE, "time step");
    CHECK_FAILS(ls_playhead_seek(playhead, NAN), LS_ERROR_NOT_FINITE, "time");
    CHECK_FAILS(ls_playhead_set_rate(playhead, NAN), LS_ERROR_NOT_FINITE, "rate");
    CHECK_FAILS(ls_playhead_set_mode(playhead, 99), LS_ERROR_INVALID_ARGUMENT, "mode");
    CHECK_NEAR(ls_playhead_time(playhead), 0.5, 0);
    CHECK_NEAR(ls_playhead_rate(playhead), 1, 0);
    ls_playhead_destroy(playhead);
}

int main(void) {
    rig = build_arm();
    clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 90), 2);
    RUN(it_loops_by_default_in_both_directions);
    RUN(played_once_it_clamps_and_finishes);
    RUN(played_once_in_reverse_it_starts_at_the_end);
    RUN(a_frame_still_counts_after_a_month);
    RUN(bad_arguments_leave_it_as_it_was);
    ls_clip_release(clip);
    ls_rig_release(rig);
    return 0;
}
