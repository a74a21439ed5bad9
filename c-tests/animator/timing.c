// What happens when, and how fast the root moves, whatever the tick rate.

#include "actor.h"

static const int RATES[] = {7, 10, 30, 60, 144};

static double travelled(actor actor) {
    return info(actor).location.translation.z;
}

// The least and the greatest speed along Z in any tick.
typedef struct speeds {
    double least;
    double most;
} speeds;

static speeds run(actor actor, int rate, double seconds) {
    speeds seen = {INFINITY, -INFINITY};
    for (long i = 0; i < lround(seconds * rate); i++) {
        tick(actor, 1.0 / rate);
        const double speed = root_motion(actor).translation.z * (double)rate;
        seen = (speeds){fmin(seen.least, speed), fmax(seen.most, speed)};
    }
    return seen;
}

static void check_speed(const char *text, double expected, double tolerance) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor actor = create_actor(text);
        const speeds seen = run(actor, RATES[i], 4);
        CHECK_NEAR(seen.least, expected, tolerance);
        CHECK_NEAR(seen.most, expected, tolerance);
        destroy_actor(actor);
    }
}

static void chained_one_shots_keep_their_speed_in_every_tick(void) {
    const char *const exits[] = {"cut when finished",      "cut when phase >= 1",
                                 "cut when plays >= 1",    "inertialize 0.2 when finished",
                                 "fade 0.2 when finished", "fade 0.2 when phase >= 0.9"};
    for (size_t i = 0; i < COUNT(exits); i++) {
        char text[256];
        (void)snprintf(
            text, sizeof text,
            "clip bend travel 0 0 1\nstate a clip bend once rate 3\nstate b clip bend once rate 3\n"
            "transition a -> b %s\ntransition b -> a %s",
            exits[i], exits[i]);
        check_speed(text, 3, 1e-4);
    }
}

static void a_one_shot_that_has_stood_at_its_end_does_not_move_the_root_again(void) {
    const actor actor = create_actor("clip bend travel 0 0 1\nstate a clip bend once\nstate b clip zero\n"
                                     "transition a -> b fade 0.5 when time >= 2");
    run(actor, 10, 3);
    CHECK_TEXT(current(actor, 0).name, "b");
    CHECK_NEAR(travelled(actor), 1, 1e-6);
    destroy_actor(actor);
}

static void one_long_tick_goes_through_a_chain_with_its_events_in_order(void) {
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.event_capacity = 6;
    ls_rig *rig = arm_with_clips();
    const actor actor =
        create_actor_on(rig,
                        "parameter go trigger\nclip bend\nevent hit 0.5\nstate idle clip zero\n"
                        "state a clip bend once on_exit out\nstate b clip bend once on_enter in\n"
                        "transition any -> a restart when go and time >= 0\n"
                        "transition a -> b when finished\ntransition b -> a when finished",
                        &options);
    fire(actor, "go");
    const checkpoint before = save(actor, NULL);
    CHECK_FAILS(ls_animator_tick(actor.animator, 3.25), LS_ERROR_EVENT_OVERFLOW, "7");
    const checkpoint after = save(actor, NULL);
    CHECK(are_equal(&before, &after));

    // The trigger is used once, although its transition is tested again at each end.
    tick(actor, 2.75);
    CHECK_TEXT(event_names(actor), "hit out in hit hit");
    ls_event events[5];
    CHECK_OK(ls_animator_events(actor.animator, events, COUNT(events)));
    const double offsets[] = {0.5, 1, 1, 1.5, 2.5};
    for (size_t i = 0; i < COUNT(events); i++) {
        CHECK_NEAR(events[i].offset, offsets[i], 1e-9);
    }
    CHECK_TEXT(current(actor, 0).name, "a");
    CHECK_NEAR(current(actor, 0).time, 0.75, 1e-9);
    destroy_actor(actor);
    ls_rig_release(rig);
}

static void a_condition_on_progress_cannot_be_stepped_over(void) {
    static const struct {
        const char *playback;
        const char *condition;
        double due;
    } cases[] = {{"loop", "phase >= 0.999", 0.999},
                 {"loop", "phase >= 1", 1},
                 {"loop", "time == 0.37", 0.37},
                 {"loop", "time > 0.37 and time < 0.371", 0.37},
                 {"loop", "plays >= 1.23 and plays <= 1.231", 1.23},
                 {"loop", "time > 0.5 and phase < 0.001", 1},
                 {"loop rate -1", "phase < 0.33 and phase > 0.329", 0.67},
                 {"ping_pong", "time > 1 and phase == 0.33", 1.67},
                 {"once", "phase > 0.33 and phase < 0.331", 0.33}};
    for (size_t i = 0; i < COUNT(cases) * COUNT(RATES); i++) {
        char text[256];
        (void)snprintf(text, sizeof text,
                       "state a clip bend %s\nstate b clip zero\ntransition a -> b when %s",
                       cases[i % COUNT(cases)].playback, cases[i % COUNT(cases)].condition);
        const actor actor = create_actor(text);
        const int rate = RATES[i / COUNT(cases)];
        run(actor, rate, 2);
        CHECK_TEXT(current(actor, 0).name, "b");
        // Version 1 waits for the end of a tick if the condition still holds there.
        CHECK_NEAR(current(actor, 0).time, 2 - cases[i % COUNT(cases)].due, 1.001e-3);
        destroy_actor(actor);
    }
}

static void version_2_takes_a_timed_transition_at_its_exact_moment_in_every_layer(void) {
    const char *text = "version 2\nsync both phase\n"
                       "layer low\nstate a clip bend sync both\nstate b clip zero\n"
                       "transition a -> b when time > 0.35\n"
                       "layer high\nstate a clip slow sync both\nstate b empty\n"
                       "transition a -> b when phase >= 0.35";
    for (int version = 1; version <= 2; version++) {
        const actor actor = create_actor(version == 2 ? text : strchr(text, '\n'));
        run(actor, 10, 1);
        CHECK_NEAR(current(actor, 0).time, version == 2 ? 0.65 : 0.6, 1e-9);
        CHECK_NEAR(current(actor, 1).time, version == 2 ? 0.65 : 0.6, 1e-9);
        destroy_actor(actor);
    }
}

static void a_state_that_fades_out_holds_its_blend_and_its_rate(void) {
    const actor actor = create_actor("parameter x float 1\nclip ninety travel 0 0 2\n"
                                     "state move blend1d x rate_by x\npoint zero 0\npoint ninety 1\n"
                                     "state stand clip thirty\ntransition move -> stand fade 1 when x < 0.1");
    tick(actor, 0.1);
    set_float(actor, "x", 0);
    tick(actor, 1e-3);
    CHECK_NEAR(elbow(actor), 90, 1e-2);
    CHECK_NEAR(root_motion(actor).translation.z, 2e-3, 1e-6);
    tick(actor, 0.499);
    CHECK_NEAR(elbow(actor), 60, 1e-3);
    destroy_actor(actor);
}

#define UNEVEN_CLIPS                                                                                         \
    "clip slow travel 0 0 1\nmarker left 0\nmarker up 1.9\nclip bend travel 0 0 5\nmarker left 0.2\nmarker " \
    "up 0.3\n"

static void a_blend_travels_at_the_weighted_mean_of_its_clips_speeds(void) {
    check_speed(
        "parameter x float 0.25\nclip bend travel 0 0 2\nstate s blend1d x\npoint slow 0\npoint bend 1", 0.5,
        1e-5);
    check_speed("parameter x float 2\n" UNEVEN_CLIPS "state s blend1d x\npoint slow 1\npoint bend 5", 2,
                1e-5);
    check_speed("parameter x float 0.5\n" UNEVEN_CLIPS
                "state s blend1d x rate 2\npoint slow 0 rate 3\npoint bend 1",
                8, 1e-4);
    // Between two states of a sync group, whichever of them leads.
    const actor fading = create_actor(UNEVEN_CLIPS "sync gait\nstate a clip slow sync gait\n"
                                                   "state b clip bend sync gait\ntransition a -> b fade 4");
    const speeds seen = run(fading, 60, 4);
    CHECK(seen.least > 0.999 && seen.most < 5.001);
    CHECK_NEAR(travelled(fading), 4 * 3, 1e-3);
    destroy_actor(fading);

    const actor plane = create_actor("parameter x float 1\nparameter z float 0.5\nclip slow travel 0 0 1\n"
                                     "clip bend travel 4 0 0\nstate s blend2d x z\n"
                                     "point zero 0 0\npoint slow 0 1\npoint bend 4 0");
    run(plane, 30, 3);
    CHECK_VEC3(info(plane).location.translation, vec3(3, 0, 1.5), 1e-4);
    destroy_actor(plane);
}

static void the_strides_of_a_blend_cover_the_ground_that_the_root_does(void) {
    // A quarter of a stride of 2 m, at 0.5 m/s, is one loop a second. The plain mean of the paces is 0.625.
    const actor actor = create_actor("parameter x float 0.25\nclip bend travel 0 0 2\n"
                                     "state s blend1d x\npoint slow 0\npoint bend 1");
    run(actor, 30, 4);
    CHECK_NEAR(current(actor, 0).plays * 0.25 * 2, travelled(actor), 0.03 * 2);
    destroy_actor(actor);
}

static void a_point_plays_in_reverse(void) {
    const char *text = "parameter x float -1\nclip bend travel 0 0 1\nmarker left 0.1\nmarker right 0.6\n"
                       "event early 0.25\nevent late 0.75\n"
                       "state s blend1d x\npoint bend -1 rate -1\npoint zero 0\npoint bend 1";
    check_speed(text, -1, 1e-5);
    const actor actor = create_actor(text);
    tick(actor, 0.4);
    CHECK_NEAR(elbow(actor), 54, 1e-3);
    CHECK_TEXT(event_names(actor), "late");
    ls_event event;
    CHECK_OK(ls_animator_events(actor.animator, &event, 1));
    CHECK(event.flags == LS_EVENT_REVERSED && event.time == 0.75);
    CHECK_NEAR(event.offset, 0.25, 1e-9);
    CHECK_OK(ls_animator_seek(actor.animator, 0, 0.3));
    CHECK_NEAR(elbow(actor), 27, 1e-3);
    set_float(actor, "x", -0.5);
    CHECK_NEAR(run(actor, 30, 2).most, -0.5, 1e-5);
    destroy_actor(actor);
}

static void a_warp_is_for_the_state_that_the_next_tick_enters(void) {
    enum { PLAYED, TRIGGERED, REPLACED, CASE_COUNT };
    for (int how = 0; how < CASE_COUNT; how++) {
        const actor actor =
            create_actor("parameter go trigger\nclip bend travel 0 0 2\nstate idle clip zero\n"
                         "state lunge clip bend once\ntransition idle -> lunge fade 0.1 when go");
        tick(actor, 0.7);
        CHECK_OK(how == TRIGGERED ? ls_animator_fire(actor.animator, 0)
                                  : ls_animator_play(actor.animator, 1, LS_HANDOVER_FADE, 0.1, -1));
        ls_warp_desc warp;
        ls_warp_desc_init(&warp, sizeof warp);
        warp.target.translation = vec3(0.5, 0, 1);
        warp.max_shift = 1;
        warp.end = 0.5;
        CHECK_OK(ls_animator_start_warp(actor.animator, &warp));
        CHECK_EQUAL(info(actor).warp_status, LS_WARP_ON_COURSE);
        CHECK_OK(how == REPLACED ? ls_animator_play(actor.animator, 0, LS_HANDOVER_FADE, 0, -1) : LS_OK);
        run(actor, 30, 0.5);
        CHECK_EQUAL(info(actor).warp_status, how == REPLACED ? LS_WARP_CANCELLED : LS_WARP_REACHED);
        CHECK_VEC3(info(actor).location.translation, how == REPLACED ? vec3(0, 0, 0) : vec3(0.5, 0, 1), 1e-3);
        destroy_actor(actor);
    }
}

int main(void) {
    RUN(chained_one_shots_keep_their_speed_in_every_tick);
    RUN(a_one_shot_that_has_stood_at_its_end_does_not_move_the_root_again);
    RUN(one_long_tick_goes_through_a_chain_with_its_events_in_order);
    RUN(a_condition_on_progress_cannot_be_stepped_over);
    RUN(version_2_takes_a_timed_transition_at_its_exact_moment_in_every_layer);
    RUN(a_state_that_fades_out_holds_its_blend_and_its_rate);
    RUN(a_blend_travels_at_the_weighted_mean_of_its_clips_speeds);
    RUN(the_strides_of_a_blend_cover_the_ground_that_the_root_does);
    RUN(a_point_plays_in_reverse);
    RUN(a_warp_is_for_the_state_that_the_next_tick_enters);
    return 0;
}
