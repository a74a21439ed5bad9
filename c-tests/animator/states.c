// State machines, transitions, blend spaces and sync groups.

#include "actor.h"

static void an_ancestor_wins_then_priority_then_order(void) {
    const char *text = "parameter level int\n"
                       "state ground/idle clip zero\nstate ground/a clip zero\nstate ground/b clip zero\n"
                       "state ground/c clip zero\nstate air/rise clip zero\nstate dead clip zero\n"
                       "transition ground/idle -> ground/a when level >= 1\n"
                       "transition ground/idle -> ground/b when level >= 1\n"
                       "transition ground/idle -> ground/c priority 1 when level >= 2\n"
                       "transition ground -> air priority -5 when level >= 3\n"
                       "transition any -> dead priority -9 when level >= 4\n";
    const char *const expected[] = {"ground/idle", "ground/a", "ground/c", "air/rise", "dead"};
    for (int level = 0; level < 5; level++) {
        const actor actor = create_actor(text);
        CHECK_OK(ls_animator_set_int(actor.animator, 0, level));
        for (int i = 1; i <= 2; i++) {
            tick(actor, 0.25);
            CHECK_TEXT(current(actor, 0).name, expected[level]);
            CHECK_NEAR(current(actor, 0).time, 0.25 * i, 0);
        }
        destroy_actor(actor);
    }
}

static void a_tick_takes_one_transition_in_each_layer_and_ends_its_triggers(void) {
    const actor actor =
        create_actor("parameter go trigger\n"
                     "layer low\nstate a clip zero\nstate b clip zero\nstate c clip zero\n"
                     "transition a -> b when go\ntransition b -> c\ntransition c -> a when go\n"
                     "layer high\nstate a empty\nstate b empty\ntransition a -> b when go\n");
    CHECK_FAILS(ls_animator_set_float(actor.animator, 0, 1), LS_ERROR_INVALID_ARGUMENT, "trigger");
    CHECK_FAILS(ls_animator_fire(actor.animator, 1), LS_ERROR_BAD_INDEX, "parameter 1");
    fire(actor, "go");
    const char *const expected[] = {"b", "c", "c"};
    for (size_t i = 0; i < COUNT(expected); i++) {
        tick(actor, 10);
        CHECK_TEXT(current(actor, 0).name, expected[i]);
        CHECK_TEXT(current(actor, 1).name, "b");
    }
    destroy_actor(actor);
}

static void a_fade_eases_and_may_forbid_interruption(void) {
    const actor actor = create_actor("parameter up bool\nstate low clip zero\nstate high clip sixty\n"
                                     "transition low -> high fade 1 uninterruptible when up\n"
                                     "transition high -> low when not up\n");
    set_bool(actor, "up", 1);
    tick(actor, 0.25);
    set_bool(actor, "up", 0);
    CHECK_EQUAL(ls_animator_active_state_count(actor.animator), 2);
    ls_active_state leaving = current(actor, 0);
    CHECK_OK(ls_animator_active_state(actor.animator, 0, &leaving));
    CHECK(!leaving.is_current);
    CHECK_NEAR(leaving.weight, 27.0 / 32, 1e-6);
    tick(actor, 0.25);
    CHECK_NEAR(elbow(actor), 30, 1e-4);
    tick(actor, 0.5);
    CHECK_EQUAL(ls_animator_active_state_count(actor.animator), 1);
    CHECK_NEAR(elbow(actor), 60, 1e-4);
    tick(actor, 0.25);
    CHECK_NEAR(elbow(actor), 0, 0);
    destroy_actor(actor);
}

static void loop_ping_pong_one_shot_pause_rate_and_reverse(void) {
    static const struct {
        const char *state;
        double at[3];
    } cases[] = {{"state s clip bend", {36, 72, 18}},
                 {"state s clip bend ping_pong rate 2", {72, 36, 36}},
                 {"state s clip bend once", {36, 72, 90}},
                 {"state s clip bend rate 0 start 0.5", {45, 45, 45}},
                 {"parameter r float 0.25\nstate s clip bend rate 2 rate_by r", {18, 36, 54}},
                 {"state s clip bend rate -1", {54, 18, 72}},
                 {"state s clip bend once rate -1", {54, 18, 0}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const actor actor = create_actor(cases[i].state);
        for (size_t step = 0; step < 3; step++) {
            tick(actor, 0.4);
            CHECK_NEAR(elbow(actor), cases[i].at[step], 1e-3);
        }
        CHECK_OK(ls_animator_set_rate(actor.animator, 0));
        tick(actor, 0.4);
        CHECK_NEAR(elbow(actor), cases[i].at[2], 1e-3);
        destroy_actor(actor);
    }
}

static void conditions_see_the_states_own_progress(void) {
    const actor actor =
        create_actor("state a clip slow once\nstate b clip slow\nstate c clip slow\nstate d clip slow\n"
                     "state e clip zero by_host\n"
                     "transition a -> b when finished\ntransition b -> c start 0.5 when plays >= 1.5\n"
                     "transition c -> d when phase > 0.7 or time >= 9\n");
    int ticks[4] = {0};
    for (int i = 0; i < 60; i++) {
        tick(actor, 0.1);
        ticks[current(actor, 0).state]++;
    }
    CHECK(ticks[0] == 20 && ticks[1] == 30 && ticks[2] == 5 && ticks[3] == 5);
    CHECK_OK(ls_animator_play(actor.animator, 4, LS_HANDOVER_FADE, 0.2, 0.25));
    tick(actor, 0.1);
    CHECK_TEXT(current(actor, 0).name, "e");
    CHECK_NEAR(current(actor, 0).weight, 0.5, 1e-6);
    CHECK_NEAR(current(actor, 0).phase, 0.35, 1e-9);
    destroy_actor(actor);
}

static void blend_spaces_weigh_their_neighbours_and_clamp(void) {
    const actor line =
        create_actor("parameter x float\nstate s blend1d x\npoint ninety 4\npoint zero 0\npoint sixty 2");
    const double cases[][3] = {{-1, 0, 1}, {1, 30, 2}, {2, 60, 1}, {3, 75, 2}, {9, 90, 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_float(line, "x", cases[i][0]);
        tick(line, 0);
        CHECK_NEAR(elbow(line), cases[i][1], 1e-4);
        CHECK_EQUAL(ls_animator_active_clip_count(line.animator), cases[i][2]);
    }
    destroy_actor(line);

    const actor plane = create_actor("parameter x float 1\nparameter y float 1\nstate s blend2d x y\n"
                                     "point zero 0 0\npoint thirty 2 0\npoint sixty 0 4");
    CHECK_VEC3(vec3(active_clip(plane, 0).weight, active_clip(plane, 1).weight, active_clip(plane, 2).weight),
               vec3(0.25, 0.5, 0.25), 1e-6);
    CHECK_NEAR(elbow(plane), 30, 1e-4);
    set_float(plane, "x", -7);
    set_float(plane, "y", 3);
    tick(plane, 0);
    CHECK_EQUAL(ls_animator_active_clip_count(plane.animator), 2);
    CHECK_TEXT(ls_clip_name(active_clip(plane, 1).clip), "sixty");
    CHECK_NEAR(active_clip(plane, 1).weight, 0.75, 1e-6);
    destroy_actor(plane);
}

static void layers_stack_and_those_without_a_say_are_not_sampled(void) {
    const actor actor = create_actor(
        "parameter cover float\nmask elbow\njoint Elbow 0.5\nclip more from thirty additive rest\n"
        "layer base\nstate s clip blink start 0.5\n"
        "layer cover weight_by cover\nstate s clip thirty\n"
        "layer half mask elbow\nstate s clip ninety\n"
        "layer more additive weight 0.5\nstate s clip more\n");
    float lid = 0;
    CHECK_NEAR(elbow(actor), 45 + 15, 1e-4);
    CHECK_OK(ls_curves_values(ls_animator_curves(actor.animator), &lid, 1));
    CHECK_NEAR(lid, 0.5, 1e-6);
    CHECK(ls_animator_active_clip_count(actor.animator) == 3 && active_clip(actor, 1).layer == 2);
    set_float(actor, "cover", 1);
    tick(actor, 0);
    CHECK_NEAR(elbow(actor), 60 + 15, 1e-4);
    CHECK(ls_animator_active_clip_count(actor.animator) == 3 && active_clip(actor, 0).layer == 1);
    destroy_actor(actor);
}

static actor in_step(const char *by) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "parameter go trigger\nclip bend\nmarker left 0\nmarker right 0.4\n"
                   "clip slow\nmarker right 0.5\nmarker left 1.5\nsync gait %s\n"
                   "state fast clip bend sync gait\nstate slow clip slow sync gait\n"
                   "transition fast -> slow fade 0.4 when go\n",
                   by);
    const actor actor = create_actor(text);
    tick(actor, 0.1);
    fire(actor, "go");
    return actor;
}

static void a_follower_keeps_the_leaders_place_and_a_new_leader_goes_on_from_it(void) {
    // The first tick is led by the old state, and the second by the new.
    static const struct {
        const char *by;
        double times[2][2];
    } cases[] = {{"markers", {{0.3, 0.25}, {0.34, 0.35}}}, {"phase", {{0.3, 0.6}, {0.35, 0.7}}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const actor actor = in_step(cases[i].by);
        for (size_t step = 0; step < 2; step++) {
            tick(actor, step ? 0.1 : 0.2);
            CHECK_NEAR(active_clip(actor, 0).time, cases[i].times[step][0], 1e-9);
            CHECK_NEAR(active_clip(actor, 1).time, cases[i].times[step][1], 1e-9);
        }
        destroy_actor(actor);
    }
    // With equal weights, the mean of 1 and 0.5 loops a second.
    const actor blended = in_step("phase blend_pace");
    tick(blended, 0.4);
    CHECK_NEAR(current(blended, 0).phase, 0.1 + 0.4 * 0.75, 1e-6);
    destroy_actor(blended);
}

static void a_clip_of_two_strides_follows_one_of_one_in_another_layer(void) {
    const actor actor =
        create_actor("clip bend\nmarker left 0\nmarker right 0.5\nevent step 0.5\n"
                     "clip slow\nmarker right 0.2\nmarker left 0.6\nmarker right 1\nmarker left 1.8\n"
                     "sync gait\nlayer legs weight 0.5\nstate a clip bend sync gait\n"
                     "state b clip bend sync gait\ntransition a -> b fade 9\n"
                     "layer arms weight 0.9\nstate s clip slow sync gait\n");
    const double midways[] = {0.8, 1.4, 0, 0.4, 0.8};
    for (size_t i = 0; i < COUNT(midways); i++) {
        tick(actor, i ? 0.5 : 0.25);
        CHECK_NEAR(remainder(active_clip(actor, 2).time - midways[i], 2), 0, 1e-9);
        CHECK_TEXT(event_names(actor), i % 2 ? "step" : "");
    }
    destroy_actor(actor);
}

static void curves_are_inertialized_with_the_pose(void) {
    const actor actor = create_actor(
        "state a clip blink rate 0 start 0.8\nstate b clip zero\ntransition a -> b inertialize 1");
    const double expected[] = {0.4, 0, 0};
    for (size_t i = 0; i < COUNT(expected); i++) {
        float lid = -1;
        tick(actor, 0.5);
        posed(actor);
        CHECK_OK(ls_curves_values(ls_animator_curves(actor.animator), &lid, 1));
        CHECK_NEAR(lid, expected[i], 1e-6);
    }
    destroy_actor(actor);
}

// The largest change of the elbow's speed and of the root's in one step, with a new transition in every
// third frame of 60 Hz. Ten steps to the frame tell a jump from an acceleration.
static ls_vec3 roughness(const char *handover) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "parameter flip bool\nclip slow travel 0 0 3\n"
                   "state a clip slow once start 0.1\nstate b clip bend once rate -1\n"
                   "transition a -> b %s when flip\ntransition b -> a %s when not flip\n",
                   handover, handover);
    const actor actor = create_actor(text);
    const double step = 1.0 / 600;
    double angle = elbow(actor);
    double speed = 45;
    double pace = 3;
    ls_vec3 largest = vec3(0, 0, 0);
    for (int i = 0; i < 2400; i++) {
        // After a while, b is held for long enough to fade in.
        set_bool(actor, "flip", i / 30 % 2 || (i >= 1200 && i < 1500));
        tick(actor, step);
        CHECK(ls_animator_active_state_count(actor.animator) <= 4);
        const double new_speed = (elbow(actor) - angle) / step;
        const double new_pace = root_motion(actor).translation.z / step;
        largest = vec3(fmax(largest.x, fabs(new_speed - speed)), fmax(largest.y, fabs(new_pace - pace)), 0);
        angle += new_speed * step;
        speed = new_speed;
        pace = new_pace;
    }
    printf("%s: %.1f degrees/s and %.3f m/s in a step\n", handover, largest.x, largest.y);
    destroy_actor(actor);
    return largest;
}

static void interrupting_every_third_frame_makes_no_jump(void) {
    // One fade over 80 degrees in 0.3 s changes the speed by 9 degrees/s in a step, and a few add up. The
    // clips' speeds differ by 135, and a jump of a tenth of a degree would count as 60.
    const ls_vec3 fading = roughness("fade 0.3");
    CHECK(fading.x < 30 && fading.y < 0.05);
    const ls_vec3 inertializing = roughness("inertialize 0.3");
    CHECK(inertializing.x < 30 && inertializing.y < 0.05);
    CHECK(roughness("cut").x > 10000);
}

int main(void) {
    RUN(an_ancestor_wins_then_priority_then_order);
    RUN(a_tick_takes_one_transition_in_each_layer_and_ends_its_triggers);
    RUN(a_fade_eases_and_may_forbid_interruption);
    RUN(loop_ping_pong_one_shot_pause_rate_and_reverse);
    RUN(conditions_see_the_states_own_progress);
    RUN(blend_spaces_weigh_their_neighbours_and_clamp);
    RUN(layers_stack_and_those_without_a_say_are_not_sampled);
    RUN(a_follower_keeps_the_leaders_place_and_a_new_leader_goes_on_from_it);
    RUN(a_clip_of_two_strides_follows_one_of_one_in_another_layer);
    RUN(curves_are_inertialized_with_the_pose);
    RUN(interrupting_every_third_frame_makes_no_jump);
    return 0;
}
