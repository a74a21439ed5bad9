// Events, root motion and warping.

#include "actor.h"

#define CUED "clip bend\nevent start 0\nevent middle 0.5 value 7\nevent end end\n"

static void each_crossing_fires_once_in_order_across_any_wraps(void) {
    const actor actor = create_actor(CUED "state s clip bend");
    tick(actor, 2.5);
    CHECK_TEXT(event_names(actor), "middle end start middle end start middle");
    ls_event events[7];
    CHECK_FAILS(ls_animator_events(actor.animator, events, 6), LS_ERROR_BUFFER_TOO_SMALL, "7 are needed");
    CHECK_OK(ls_animator_events(actor.animator, events, 7));
    CHECK(events[3].value == 7 && events[3].time == 0.5 && events[3].flags == 0 && events[3].weight == 1);
    CHECK_NEAR(events[3].offset, 1.5, 1e-9);
    tick(actor, -2.5);
    CHECK_TEXT(event_names(actor), "start end middle start end middle start end");
    tick(actor, 0);
    CHECK_TEXT(event_names(actor), "");
    tick(actor, -2.5);
    CHECK_TEXT(event_names(actor), "middle start end middle start end middle");
    CHECK_OK(ls_animator_events(actor.animator, events, 7));
    CHECK_EQUAL(events[0].flags, LS_EVENT_REVERSED);
    destroy_actor(actor);
}

static void a_ping_pong_fires_once_at_each_turn_and_a_one_shot_once_at_its_end(void) {
    const actor swinging = create_actor(CUED "state s clip bend ping_pong");
    tick(swinging, 2.5);
    CHECK_TEXT(event_names(swinging), "middle end middle start middle");
    destroy_actor(swinging);
    const actor once = create_actor(CUED "state s clip bend once");
    const char *const expected[] = {"", "", "middle", "", "", "end", "", ""};
    for (size_t i = 0; i < COUNT(expected); i++) {
        tick(once, 1.0 / 6);
        CHECK_TEXT(event_names(once), expected[i]);
    }
    tick(once, -5);
    CHECK_TEXT(event_names(once), "middle start");
    destroy_actor(once);
}

static void a_seek_is_silent(void) {
    const actor actor = create_actor("clip slide root_motion planar\nevent middle 0.5\nstate s clip slide");
    CHECK_OK(ls_animator_seek(actor.animator, 0, 3.5));
    CHECK_NEAR(active_clip(actor, 0).time, 0.5, 1e-9);
    tick(actor, 0.25);
    CHECK_TEXT(event_names(actor), "");
    CHECK_VEC3(info(actor).location.translation, vec3(0.5, 0, 0), 1e-6);
    destroy_actor(actor);
}

static void layers_merge_by_time_and_states_announce_themselves(void) {
    const actor actor =
        create_actor("parameter go trigger\n" CUED "clip slow\nevent early 0.2\nevent late 0.7\n"
                     "layer low\nstate a clip bend on_exit bye\nstate b clip zero on_enter hello\n"
                     "transition a -> b fade 2 when go\nlayer high\nstate s clip slow\n");
    fire(actor, "go");
    tick(actor, 0.8);
    CHECK_TEXT(event_names(actor), "bye hello early middle late");
    ls_event events[5];
    CHECK_OK(ls_animator_events(actor.animator, events, COUNT(events)));
    CHECK(events[1].clip == LS_NO_INDEX && events[2].layer == 1 && events[3].flags == LS_EVENT_FADING_OUT);
    uint32_t id = 0;
    CHECK_OK(ls_graph_find_event(ls_animator_graph(actor.animator), "late", &id));
    CHECK_EQUAL(events[4].id, id);
    destroy_actor(actor);
}

// The two clips step at 0.2 and 0.7 of their lengths, and at 0.3 and 0.6.
#define BEND_STEPS "parameter x float\nclip bend\nevent step 0.2\nevent step 0.7\n"
#define SLOW_STEPS "clip slow\nevent step 0.6\nevent step 1.2 cosmetic\n"

static void a_change_of_the_heaviest_clip_neither_loses_nor_doubles_an_event(void) {
    static const struct {
        double from, phase;
        const char *before, *after;
    } cases[] = {{0, 0.25, "step", "step"},
                 {1, 0.25, "", "step step"},
                 {0, 0.65, "step", "step"},
                 {1, 0.65, "step step", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const actor actor =
            create_actor(BEND_STEPS SLOW_STEPS "state s blend1d x once\npoint bend 0\npoint slow 1 rate 2");
        set_float(actor, "x", cases[i].from);
        tick(actor, cases[i].phase);
        CHECK_TEXT(event_names(actor), cases[i].before);
        set_float(actor, "x", 1 - cases[i].from);
        tick(actor, 0.9 - cases[i].phase);
        CHECK_TEXT(event_names(actor), cases[i].after);
        destroy_actor(actor);
    }
}

static void each_loop_has_its_events_however_often_the_lead_changes(void) {
    const char *const states[] = {
        "state s blend1d x\npoint bend 0\npoint slow 1 rate 2",
        ("sync gait phase\nstate a clip bend sync gait\nstate b clip slow rate 2 sync gait\n"
         "transition a -> b fade 0.05 when x > 0.5\ntransition b -> a inertialize 0.1 when x < 0.5")};
    for (size_t i = 0; i < 2 * COUNT(states); i++) {
        // The two clips have a third event on either side of the seam.
        char text[512];
        (void)snprintf(text, sizeof text, BEND_STEPS "event lap 0\n" SLOW_STEPS "event lap end\n%s",
                       states[i / 2]);
        const actor actor = create_actor(text);
        uint32_t count = 0;
        for (int frame = 0; frame < 1000; frame++) {
            set_float(actor, "x", sin(frame * frame) > 0);
            tick(actor, i % 2 ? -0.02 : 0.02);
            count += ls_animator_event_count(actor.animator);
        }
        CHECK_EQUAL(count, 20 * 3);
        destroy_actor(actor);
    }
}

static void gameplay_overflow_refuses_the_tick_and_cosmetic_overflow_is_counted(void) {
    ls_rig *rig = arm_with_clips();
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.event_capacity = 3;
    const actor actor =
        create_actor_on(rig,
                        "parameter go trigger\nclip slide root_motion planar\n"
                        "event dust 0.1 cosmetic\nevent hit 0.9\nstate a clip slide\nstate b clip slide\n"
                        "transition a -> b inertialize 9 when go",
                        &options);
    tick(actor, 1);
    fire(actor, "go");
    const checkpoint before = save(actor, NULL);
    CHECK_FAILS(ls_animator_tick(actor.animator, 4), LS_ERROR_EVENT_OVERFLOW, "4 gameplay events");
    const checkpoint after = save(actor, NULL);
    CHECK(are_equal(&before, &after));
    CHECK_TEXT(event_names(actor), "dust hit");
    tick(actor, 2.5);
    CHECK_TEXT(current(actor, 0).name, "b");
    CHECK_TEXT(event_names(actor), "dust hit hit");
    CHECK_EQUAL(info(actor).dropped_event_count, 2);
    destroy_actor(actor);
    ls_rig_release(rig);
}

static void a_one_shot_turn_is_ninety_degrees_at_any_rate(void) {
    const int rates[] = {7, 30, 144};
    for (size_t i = 0; i < COUNT(rates); i++) {
        const actor actor = create_actor("clip veer root_motion planar\nstate s clip veer once rate 1.1");
        double heading = 0;
        double x = 0;
        double z = 0;
        for (int frame = 0; frame < 2 * rates[i]; frame++) {
            tick(actor, 1.0 / rates[i]);
            const ls_root_transform step = root_motion(actor);
            x += cos(heading) * step.translation.x + sin(heading) * step.translation.z;
            z += cos(heading) * step.translation.z - sin(heading) * step.translation.x;
            heading += 2 * atan2((double)step.rotation.y, (double)step.rotation.w);
            CHECK_VEC3(model_position(posed(actor), ARM_HAND), vec3(2, 1, 0), 1e-5);
        }
        CHECK_NEAR(heading * 180 / PI, 90, 1e-3);
        CHECK_VEC3(vec3(x, 0, z), vec3(1, 0, 0), 1e-5);
        destroy_actor(actor);
    }
}

static void steps_compose_across_loops_and_reversal(void) {
    // Each loop goes along one side of a square.
    const actor actor = create_actor("clip veer root_motion planar\nstate s clip veer");
    tick(actor, 2.5);
    CHECK_VEC3(root_motion(actor).translation, vec3(0.5, 0, -1), 1e-5);
    CHECK_QUAT(root_motion(actor).rotation, turn(0, 1, 0, 225), 1e-5);
    tick(actor, -3.5);
    CHECK_VEC3(info(actor).location.translation, vec3(0, 0, -1), 1e-5);
    CHECK_QUAT(info(actor).location.rotation, turn(0, 1, 0, -90), 1e-5);
    const ls_clip *clip = active_clip(actor, 0).clip;
    ls_root_transform step;
    CHECK_OK(ls_clip_root_motion(clip, 0, 0.5, 2, &step));
    CHECK_VEC3(step.translation, vec3(0.5, 0, -1), 1e-5);
    destroy_actor(actor);
}

static void blends_and_layers_share_the_step(void) {
    static const struct {
        const char *rest;
        double x, y, z;
    } cases[] = {{"state s clip slide", 1, 0, 0},
                 {"state s clip whole", 1, 0.5, 0},
                 {"state s blend1d x\npoint slide 0\npoint zero 1", 0.75, 0, 0.5},
                 {"state s clip slide\nlayer l weight 0.5\nstate s clip zero", 0.5, 0, 1},
                 {"state s clip slide\nlayer l mask m\nstate s clip zero", 1, 0, 0},
                 {"state s clip slide\nlayer l mask m root_motion true\nstate s clip zero", 0, 0, 2},
                 {"state s clip slide\nlayer l additive\nstate s clip delta", 1, 0, 0},
                 {"state s clip slide\nlayer l additive root_motion true\nstate s clip delta", 1, 0, 2},
                 {"state s clip slide\nstate t clip zero\ntransition s -> t fade 0.5", 0.5, 0, 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[512];
        (void)snprintf(text, sizeof text,
                       "parameter x float 0.25\nmask m\nsubtree Shoulder\nclip slide root_motion planar\n"
                       "clip whole from slide root_motion full\nclip zero travel 0 0 4\n"
                       "clip delta from zero travel 0 0 4 additive rest\n%s",
                       cases[i].rest);
        const actor actor = create_actor(text);
        for (int frame = 0; frame < 5; frame++) {
            tick(actor, 0.1);
        }
        CHECK_VEC3(info(actor).location.translation, vec3(cases[i].x, cases[i].y, cases[i].z), 1e-5);
        if (i < 2) {
            CHECK_VEC3(model_position(posed(actor), ARM_SHOULDER), vec3(0, 1.5 - cases[i].y, 0), 1e-5);
        }
        destroy_actor(actor);
    }
}

static void an_inertialized_switch_eases_the_roots_speed_and_keeps_its_heading(void) {
    static const struct {
        const char *rest;
        double z, degrees;
    } cases[] = {
        // A gap of 3 m/s that dies away as a square adds a third of 0.3 s of it.
        {"state a clip zero\nstate b clip bend\ntransition a -> b inertialize 0.3 when time >= 1", 3.3, 0},
        {"state a clip bend\nstate b clip zero\ntransition a -> b inertialize 0.3 when time >= 1", 5.7, 0},
        {"state a clip zero\nstate b clip bend\ntransition a -> b cut when time >= 1", 3, 0},
        {"state a clip zero once\nstate b clip zero\ntransition a -> b inertialize 0.3 when finished", 9, 0},
        {"state a clip zero once\nstate b clip bend\ntransition a -> b inertialize 0.3 when time >= 2", 3, 0},
        {"state a clip bend\nstate b clip veer once\ntransition a -> b inertialize 0.3 when time >= 1", NAN,
         90}};
    const int rates[] = {7, 144};
    for (size_t i = 0; i < COUNT(cases) * COUNT(rates); i++) {
        char text[256];
        (void)snprintf(text, sizeof text, "clip zero travel 0 0 3\nclip veer root_motion planar\n%s",
                       cases[i / 2].rest);
        const actor actor = create_actor(text);
        for (int frame = 0; frame < 3 * rates[i % 2]; frame++) {
            tick(actor, 1.0 / rates[i % 2]);
        }
        if (!isnan(cases[i / 2].z)) {
            CHECK_VEC3(info(actor).location.translation, vec3(0, 0, cases[i / 2].z), 1e-4);
        }
        CHECK_QUAT(info(actor).location.rotation, turn(0, 1, 0, cases[i / 2].degrees), 1e-5);
        destroy_actor(actor);
    }
}

static void a_warp_foresees_the_speed_that_an_inertialized_switch_leaves(void) {
    const actor actor =
        create_actor("clip zero travel 0 0 3\nclip slide root_motion planar\nstate a clip zero\n"
                     "state b clip slide once\ntransition a -> b inertialize 0.3 when time >= 1");
    tick(actor, 1);
    tick(actor, 0.01);
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.end = 1;
    warp.target.translation = vec3(2 - 0.2, 0, 3 + 0.3);
    CHECK_OK(ls_animator_start_warp(actor.animator, &warp));
    CHECK_EQUAL(info(actor).warp_status, LS_WARP_ON_COURSE);
    tick(actor, 1);
    CHECK_EQUAL(info(actor).warp_status, LS_WARP_REACHED);
    destroy_actor(actor);
}

static void a_reported_step_replaces_the_ticks_own_even_without_root_motion(void) {
    const actor actor = create_actor("state s clip zero");
    const ls_root_transform step = {vec3(1, 0, 0), turn(0, 1, 0, 90)};
    for (int frame = 0; frame < 2; frame++) {
        tick(actor, 0.1);
        CHECK_OK(ls_animator_accept_root_motion(actor.animator, &step));
        CHECK_OK(ls_animator_accept_root_motion(actor.animator, &step));
    }
    CHECK_VEC3(info(actor).location.translation, vec3(1, 0, -1), 1e-6);
    destroy_actor(actor);
}

// In centimetres, from (500, 0, 0): the clip alone ends at (700, 0, 0), without turning.
static actor warping(ls_vec3 target, double turn_degrees, float max_shift) {
    ls_rig *rig = arm_with_clips();
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.units_per_metre = 100;
    const actor actor =
        create_actor_on(rig, "clip slide root_motion planar\nstate s clip slide once", &options);
    ls_rig_release(rig);
    const ls_root_transform start = {vec3(500, 0, 0), no_turn()};
    CHECK_OK(ls_animator_set_location(actor.animator, &start));
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.start = 0.25;
    warp.end = 1;
    warp.target.translation = target;
    warp.target.rotation = turn(0, 1, 0, turn_degrees);
    warp.max_shift = max_shift;
    warp.max_turn = 1;
    CHECK_OK(ls_animator_start_warp(actor.animator, &warp));
    return actor;
}

static void a_warp_reaches_its_target_at_any_rate_and_makes_up_for_a_refused_step(void) {
    const int rates[] = {7, 30, 144};
    for (size_t i = 0; i < COUNT(rates); i++) {
        const actor actor = warping(vec3(720, 10, -60), 45, 120);
        CHECK_EQUAL(info(actor).warp_status, LS_WARP_ON_COURSE);
        for (int frame = 1; frame <= rates[i] + 1; frame++) {
            tick(actor, 1.0 / rates[i]);
            if (frame == 1) {
                CHECK_VEC3(root_motion(actor).translation, vec3(200.0 / rates[i], 0, 0), 1e-4);
                const ls_root_transform none = {vec3(0, 0, 0), no_turn()};
                CHECK_OK(ls_animator_accept_root_motion(actor.animator, &none));
                CHECK_VEC3(info(actor).location.translation, vec3(500, 0, 0), 1e-4);
            }
        }
        CHECK_EQUAL(info(actor).warp_status, LS_WARP_REACHED);
        CHECK_VEC3(info(actor).location.translation, vec3(720, 10, -60), 1e-2);
        CHECK_QUAT(info(actor).location.rotation, turn(0, 1, 0, 45), 1e-5);
        destroy_actor(actor);
    }
}

static void in_a_loop_a_warp_takes_the_next_window(void) {
    const actor actor = create_actor("clip slide root_motion planar\nstate s clip slide start 0.75");
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.start = 0.25;
    warp.end = 0.5;
    warp.target.translation = vec3(1.5, 0, 1);
    warp.max_shift = 2;
    CHECK_OK(ls_animator_start_warp(actor.animator, &warp));
    const double sideways[] = {0, 0, 0.4, 1, 1};
    for (size_t i = 0; i < COUNT(sideways); i++) {
        tick(actor, 0.2);
        CHECK_VEC3(info(actor).location.translation, vec3(0.4 * (double)(i + 1), 0, sideways[i]), 1e-5);
    }
    CHECK_EQUAL(info(actor).warp_status, LS_WARP_REACHED);
    destroy_actor(actor);
}

static void a_warp_keeps_to_its_bound_and_says_what_is_missing(void) {
    const actor actor = warping(vec3(700, 0, 100), 0, 30);
    CHECK_EQUAL(info(actor).warp_status, LS_WARP_OUT_OF_REACH);
    CHECK_NEAR(info(actor).warp_distance, 70, 1e-3);
    for (int frame = 0; frame < 20; frame++) {
        tick(actor, 0.05);
        CHECK_NEAR(root_motion(actor).translation.z, frame < 5 ? 0 : 2, 1e-3);
    }
    CHECK_EQUAL(info(actor).warp_status, LS_WARP_MISSED);
    CHECK_NEAR(info(actor).warp_distance, 70, 1e-3);
    destroy_actor(actor);

    const struct actor left = warping(vec3(700, 0, 10), 0, 30);
    CHECK_OK(ls_animator_play(left.animator, 0, LS_HANDOVER_FADE, 0, -1));
    tick(left, 0.5);
    CHECK_EQUAL(info(left).warp_status, LS_WARP_CANCELLED);
    CHECK_VEC3(root_motion(left).translation, vec3(100, 0, 0), 1e-4);
    destroy_actor(left);
}

int main(void) {
    RUN(each_crossing_fires_once_in_order_across_any_wraps);
    RUN(a_ping_pong_fires_once_at_each_turn_and_a_one_shot_once_at_its_end);
    RUN(a_seek_is_silent);
    RUN(layers_merge_by_time_and_states_announce_themselves);
    RUN(a_change_of_the_heaviest_clip_neither_loses_nor_doubles_an_event);
    RUN(each_loop_has_its_events_however_often_the_lead_changes);
    RUN(gameplay_overflow_refuses_the_tick_and_cosmetic_overflow_is_counted);
    RUN(a_one_shot_turn_is_ninety_degrees_at_any_rate);
    RUN(steps_compose_across_loops_and_reversal);
    RUN(blends_and_layers_share_the_step);
    RUN(an_inertialized_switch_eases_the_roots_speed_and_keeps_its_heading);
    RUN(a_warp_foresees_the_speed_that_an_inertialized_switch_leaves);
    RUN(a_reported_step_replaces_the_ticks_own_even_without_root_motion);
    RUN(a_warp_reaches_its_target_at_any_rate_and_makes_up_for_a_refused_step);
    RUN(in_a_loop_a_warp_takes_the_next_window);
    RUN(a_warp_keeps_to_its_bound_and_says_what_is_missing);
    return 0;
}
