// A matched character goes where a stick, a path or a controller says.

#include "figure.h"
#include "runner.h"

static ls_rig *rig;

static actor create_runner(void) {
    return create_actor_on(rig, MATCH_GRAPH, NULL);
}

// A critically damped velocity lags a step by its smoothing time, and makes that up when it stops.
static void it_arrives_where_the_stick_asks_at_any_rate(void) {
    static const int rates[] = {30, 60, 144, 240};
    for (size_t at = 0; at < COUNT(rates); at++) {
        const actor runner = create_runner();
        hold(runner, stick(0, 0), 0.5, rates[at]);
        CHECK_TEXT(playing(runner).clip, "idle");
        hold(runner, stick(0, 1.3), 3, rates[at]);
        CHECK_TEXT(playing(runner).clip, "walk");
        CHECK_VEC3(whereabouts(runner), vec3(0, 0, 1.3 * (3 - 0.3)), 0.05);
        hold(runner, stick(3.5, 0), 3, rates[at]);
        CHECK_TEXT(playing(runner).clip, "run");
        CHECK_NEAR(heading_degrees(runner), 90, 2);
        hold(runner, stick(0, 0), 3, rates[at]);
        CHECK_TEXT(playing(runner).clip, "idle");
        CHECK_VEC3(whereabouts(runner), vec3(3.5 * 3, 0, 1.3 * 3), 0.1);
        CHECK(match_info(runner).jump_count <= 8);
        destroy_actor(runner);
    }
}

// At these speeds the idle's trajectory is nearer than the walk's.
static void it_is_stuck_neither_standing_nor_walking(void) {
    static const double speeds[] = {0.35, 0.6};
    for (size_t at = 0; at < COUNT(speeds); at++) {
        const actor runner = create_runner();
        hold(runner, stick(0, speeds[at]), 1.2, 60);
        CHECK_TEXT(playing(runner).clip, "walk");
        hold(runner, stick(0, speeds[at]), 5, 60);
        CHECK_EQUAL(match_info(runner).jump_count, 1);
        hold(runner, stick(0, 0), 1.2, 60);
        CHECK_TEXT(playing(runner).clip, "idle");
        destroy_actor(runner);
    }
}

static void it_faces_one_way_and_goes_another(void) {
    const actor runner = create_runner();
    ls_movement strafe = stick(0.9, 0.9);
    strafe.facing = vec3(0, 0, 1);
    hold(runner, strafe, 4, 60);
    CHECK_NEAR(heading_degrees(runner), 0, 3);
    CHECK_VEC3(whereabouts(runner), vec3(0.9 * 3.7, 0, 0.9 * 3.7), 0.15);
    destroy_actor(runner);
}

static void it_follows_a_path_and_stops_at_its_end(void) {
    const actor runner = create_runner();
    const ls_path_point path[] = {
        {2, {0, 0, 2}, {0, 0, 0}}, {4, {1.8F, 0, 3.8F}, {0, 0, 0}}, {6, {4, 0, 4}, {1, 0, 0}}};
    ls_movement movement = stick(9, 9);
    movement.path = path;
    movement.path_count = COUNT(path);
    hold(runner, movement, 3, 60);
    CHECK_VEC3(whereabouts(runner), vec3(0.9, 0, 2.9), 0.1);
    for (int frame = 0; frame < 300; frame++) {
        tick(runner, 1.0 / 60);
    }
    CHECK_VEC3(whereabouts(runner), vec3(4, 0, 4), 0.1);
    CHECK_NEAR(heading_degrees(runner), 90, 10);
    CHECK_TEXT(playing(runner).clip, "idle");
    destroy_actor(runner);
}

// The controller starts and turns at once, which no animation can follow.
static void a_controller_pulls_it_along(void) {
    const actor runner = create_actor_on(rig, MATCH_GRAPH " max_distance 0.1", NULL);
    ls_vec3 controller = vec3(0, 0, 0);
    double furthest = 0;
    for (uint32_t frame = 0; frame < 600; frame++) {
        ls_movement movement = random_stick(3, frame);
        controller = plus(controller, scaled(movement.velocity, 1.0 / 60));
        movement.has_controller = 1;
        movement.controller = controller;
        hold(runner, movement, 1.0 / 60, 60);
        furthest = fmax(furthest, distance(whereabouts(runner), controller));
    }
    CHECK_NEAR(furthest, 0.1, 1e-3);
    destroy_actor(runner);
}

// It climbs at 2 m/s, through a full-body slot, then another state, and then a pause.
static void a_controller_takes_it_along_whatever_plays(void) {
    const actor runner = create_actor_on(rig,
                                         "version 2\nparameter rests bool\nlayer body\n"
                                         "state move match locomotion\nstate rest clip idle\n"
                                         "transition move -> rest fade 0.2 when rests\n"
                                         "transition rest -> move inertialize 0.2 when !rests\nslot action",
                                         NULL);
    ls_movement movement = stick(0, 2);
    movement.has_controller = 1;
    for (int frame = 1; frame <= 600; frame++) {
        if (frame == 60) {
            CHECK_OK(ls_animator_play_slot(runner.animator, 1, "idle", NULL, NULL));
        }
        set_bool(runner, "rests", frame > 330 && frame < 420);
        CHECK_OK(ls_animator_set_rate(runner.animator, frame > 480 && frame < 510 ? 0 : 1));
        movement.controller = vec3(0, frame / 120.0, frame / 30.0);
        const ls_vec3 before = whereabouts(runner);
        hold(runner, movement, 1.0 / 60, 60);
        CHECK_NEAR(whereabouts(runner).y, movement.controller.y, 1e-4);
        CHECK(distance(whereabouts(runner), movement.controller) < 0.151);
        CHECK(distance(whereabouts(runner), before) < 4.0 / 60);
        CHECK(frame != 120 || info(runner).location.translation.z < movement.controller.z - 0.149);
    }
    CHECK_VEC3(whereabouts(runner), movement.controller, 0.05);
    destroy_actor(runner);
}

// The mannequin's clips only go forwards.
static void it_keeps_up_in_a_direction_that_the_data_lacks(void) {
    const ls_vec3 velocities[] = {{0, 0, -1.5F}, {1.2F, 0, 0}};
    for (size_t at = 0; at < COUNT(velocities); at++) {
        const actor runner = create_runner();
        ls_movement movement = stick(velocities[at].x, velocities[at].z);
        movement.facing = vec3(0, 0, 1);
        hold(runner, movement, 4, 60);
        CHECK_VEC3(whereabouts(runner), scaled(velocities[at], 3.7), 0.2);
        if (movement.velocity.x > 0) {
            CHECK_TEXT(playing(runner).clip, "walk");
            CHECK_EQUAL(match_info(runner).jump_count, 1);
        }
        movement.velocity = vec3(0, 0, 0);
        hold(runner, movement, 2, 60);
        CHECK_VEC3(whereabouts(runner), scaled(velocities[at], 4), 0.03);
        CHECK_NEAR(heading_degrees(runner), 0, 3);
        destroy_actor(runner);
    }
}

static void without_steering_only_the_clips_move_it(void) {
    const actor runner = create_actor_on(
        rig, MATCH_GRAPH " steer 0 max_turn 0 rate_range 1 1 stride_range 1 1 max_angle 0 without fast",
        NULL);
    hold(runner, stick(0.3, 1.5), 2, 60);
    const ls_vec3 before = whereabouts(runner);
    hold(runner, stick(0.3, 1.5), 1, 60);
    CHECK_VEC3(minus(whereabouts(runner), before), vec3(0, 0, 1.3), 0.01);
    destroy_actor(runner);
}

static void it_does_not_chase_the_way_that_a_wall_has_cost_it(void) {
    const actor runner = create_runner();
    const ls_root_transform blocked = {{0, 0, 0}, {0, 0, 0, 1}};
    for (int frame = 0; frame < 180; frame++) {
        hold(runner, stick(0, 1.3), 1.0 / 60, 60);
        CHECK_OK(ls_animator_accept_root_motion(runner.animator, &blocked));
    }
    CHECK_VEC3(match_info(runner).target.translation, vec3(0, 0, 0), 0.05);
    destroy_actor(runner);
}

static void it_works_in_centimetres(void) {
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.units_per_metre = 100;
    const actor runner = create_actor_on(rig, MATCH_GRAPH, &options);
    hold(runner, stick(0, 130), 3, 60);
    CHECK_TEXT(playing(runner).clip, "walk");
    CHECK_VEC3(whereabouts(runner), vec3(0, 0, 130 * 2.7), 5);
    destroy_actor(runner);
}

static void it_searches_at_its_interval_and_at_once_on_a_sharp_change(void) {
    const actor runner = create_actor_on(rig, MATCH_GRAPH " interval 0.5", NULL);
    hold(runner, stick(0, 1.3), 1, 60);
    const ls_match_info before = match_info(runner);
    hold(runner, stick(0, 1.35), 5, 60);
    CHECK_EQUAL(match_info(runner).search_count - before.search_count, 10);
    CHECK_EQUAL(match_info(runner).jump_count, before.jump_count);
    for (int change = 1; change <= 3; change++) {
        hold(runner, stick(0, change % 2 ? 3.5 : 1.3), 1.0 / 60, 60);
        CHECK_EQUAL(match_info(runner).search_count - before.search_count, 10 + change);
    }
    destroy_actor(runner);
}

static void tags_keep_it_from_some_frames(void) {
    const actor runner = create_runner();
    ls_movement movement = stick(0, 3.5);
    hold(runner, movement, 1, 60);
    CHECK_TEXT(playing(runner).clip, "run");
    CHECK_OK(ls_database_find_tag(match_info(runner).database, "fast", &movement.forbidden_tags));
    hold(runner, movement, 1.0 / 60, 60);
    CHECK_TEXT(playing(runner).clip, "walk");
    hold(runner, movement, 2, 60);
    CHECK_TEXT(playing(runner).clip, "walk");
    destroy_actor(runner);
}

static void tags_that_leave_no_state_a_frame_are_refused(void) {
    const actor walker = create_actor_on(rig, MATCH_GRAPH " without fast", NULL);
    const actor either =
        create_actor_on(rig, MATCH_GRAPH " without fast\nstate hurry match locomotion by_host", NULL);
    ls_movement movement = stick(0, 1.3);
    CHECK_OK(ls_database_find_tag(match_info(walker).database, "fast", &movement.required_tags));
    CHECK_FAILS(ls_animator_set_movement(walker.animator, &movement), LS_ERROR_INVALID_ARGUMENT, "`without`");
    // They suit the other state, so the one that plays goes by its own.
    hold(either, movement, 1, 60);
    CHECK_TEXT(playing(either).clip, "walk");
    destroy_actor(walker);
    destroy_actor(either);
}

static void a_bad_movement_changes_nothing(void) {
    const actor runner = create_runner();
    const actor other = create_actor("state s clip bend");
    hold(runner, stick(0, 1.3), 1, 60);
    const checkpoint before = save(runner, NULL);
    const ls_path_point path[17] = {{1, {0, 0, 1}, {0, 0, 0}}};
    ls_movement movement = stick(NAN, 0);
    CHECK_FAILS(ls_animator_set_movement(runner.animator, &movement), LS_ERROR_NOT_FINITE, "movement");
    movement = stick(1, 0);
    CHECK_FAILS(ls_animator_set_movement(other.animator, &movement), LS_ERROR_INVALID_ARGUMENT,
                "match state");
    CHECK_FAILS(ls_animator_set_movement(runner.animator, NULL), LS_ERROR_NULL_ARGUMENT, "ls_movement");
    movement.path_count = 2;
    CHECK_FAILS(ls_animator_set_movement(runner.animator, &movement), LS_ERROR_NULL_ARGUMENT, "path");
    movement.path = path;
    CHECK_FAILS(ls_animator_set_movement(runner.animator, &movement), LS_ERROR_INVALID_ARGUMENT, "rising");
    movement.path_count = 17;
    CHECK_FAILS(ls_animator_set_movement(runner.animator, &movement), LS_ERROR_INVALID_ARGUMENT,
                "at most 16");
    const checkpoint after = save(runner, NULL);
    CHECK(are_equal(&before, &after));
    destroy_actor(other);
    destroy_actor(runner);
}

static void it_recovers_from_absurd_inputs_and_steps(void) {
    const actor runner = create_runner();
    static const double steps[] = {0, 1e-9, 5, 1.0 / 60, 0};
    for (size_t at = 0; at < COUNT(steps); at++) {
        const ls_movement movement = stick(3e38, -3e38);
        CHECK_OK(ls_animator_set_movement(runner.animator, &movement));
        tick(runner, steps[at]);
        CHECK(distance(placed_position(posed(runner), JOINTS - 1), vec3(0, 0, 0)) < 2);
    }
    hold(runner, stick(0, 0), 8, 30);
    CHECK_TEXT(playing(runner).clip, "idle");
    CHECK_VEC3(root_motion(runner).translation, vec3(0, 0, 0), 1e-3);
    destroy_actor(runner);
}

int main(void) {
    rig = cook_mannequin();
    RUN(it_arrives_where_the_stick_asks_at_any_rate);
    RUN(it_is_stuck_neither_standing_nor_walking);
    RUN(it_faces_one_way_and_goes_another);
    RUN(it_follows_a_path_and_stops_at_its_end);
    RUN(a_controller_pulls_it_along);
    RUN(a_controller_takes_it_along_whatever_plays);
    RUN(it_keeps_up_in_a_direction_that_the_data_lacks);
    RUN(without_steering_only_the_clips_move_it);
    RUN(it_does_not_chase_the_way_that_a_wall_has_cost_it);
    RUN(it_works_in_centimetres);
    RUN(it_searches_at_its_interval_and_at_once_on_a_sharp_change);
    RUN(tags_keep_it_from_some_frames);
    RUN(tags_that_leave_no_state_a_frame_are_refused);
    RUN(a_bad_movement_changes_nothing);
    RUN(it_recovers_from_absurd_inputs_and_steps);
    ls_rig_release(rig);
    return 0;
}
