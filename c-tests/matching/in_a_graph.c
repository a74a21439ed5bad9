// A match state among layers, transitions and slots, in checkpoints, captures and batches.

#include "runner.h"

static const double STEP = 1.0 / 60;
static const char *const GRAPH = "version 2\n"
                                 "parameter rests bool\n"
                                 "mask arm\n  subtree clavicle_r\n"
                                 "layer body\n"
                                 "  state move match locomotion\n"
                                 "  state rest clip idle\n"
                                 "  transition move -> rest fade 0.2 when rests\n"
                                 "  transition rest -> move inertialize 0.2 when !rests\n"
                                 "layer upper mask arm\n"
                                 "slot gesture\n";
static ls_rig *rig;

static void play_frame(actor runner, uint32_t seed, uint32_t frame) {
    const ls_movement movement = random_stick(seed, frame);
    CHECK_OK(ls_animator_set_movement(runner.animator, &movement));
    set_bool(runner, "rests", frame % 200 > 170);
    tick(runner, STEP);
}

static void it_fires_the_events_of_its_clips(void) {
    const actor runner = create_actor_on(rig, GRAPH, NULL);
    hold(runner, stick(0, 1.3), 2, 60);
    int footsteps = 0;
    // Five cycles of 32 frames at 30 Hz.
    for (int frame = 0; frame < 320; frame++) {
        tick(runner, STEP);
        footsteps += strcmp(event_names(runner), "footstep") == 0;
    }
    CHECK_EQUAL(footsteps, 10);
    destroy_actor(runner);
}

static void it_is_left_and_entered_like_any_state(void) {
    const actor runner = create_actor_on(rig, GRAPH, NULL);
    hold(runner, stick(0, 3.5), 2, 60);
    set_bool(runner, "rests", 1);
    hold(runner, stick(0, 3.5), 1, 60);
    const ls_match_info resting = match_info(runner);
    const ls_vec3 spot = whereabouts(runner);
    CHECK_EQUAL(resting.frame, LS_NO_INDEX);
    hold(runner, stick(0, 3.5), 1, 60);
    CHECK_EQUAL(match_info(runner).search_count, resting.search_count);
    CHECK_VEC3(whereabouts(runner), spot, 1e-6);

    // It starts from a standstill, and does not run after the seconds that it has missed.
    set_bool(runner, "rests", 0);
    hold(runner, stick(0, 1.3), 3, 60);
    CHECK_TEXT(current(runner, 0).name, "move");
    CHECK_NEAR(whereabouts(runner).z - spot.z, 1.3 * 2.7, 0.1);
    destroy_actor(runner);
}

static void it_takes_over_at_the_frame_that_is_shown(void) {
    for (int tenths = 11; tenths < 20; tenths += 2) {
        const actor runner = create_actor_on(
            rig,
            "version 2\nparameter go bool\nstate stroll clip walk\nstate move match locomotion\n"
            "transition stroll -> move inertialize 0.2 when go",
            NULL);
        hold(runner, stick(0, 1.3), 0.1 * tenths, 60);
        set_bool(runner, "go", 1);
        hold(runner, stick(0, 1.3), 0.1, 60);
        CHECK_TEXT(playing(runner).clip, "walk");
        CHECK_NEAR(remainder(playing(runner).time - 0.1 * (tenths + 1), 32.0 / 30), 0, 0.07);
        destroy_actor(runner);
    }
}

static void a_slot_plays_on_top(void) {
    const actor plain = create_actor_on(rig, GRAPH, NULL);
    const actor waving = create_actor_on(rig, GRAPH, NULL);
    CHECK_OK(ls_animator_play_slot(waving.animator, 2, "wave", NULL, NULL));
    hold(plain, stick(1, 1), 0.9, 60);
    hold(waving, stick(1, 1), 0.9, 60);
    const uint32_t hand = joint_named(rig, "hand_r");
    const uint32_t foot = joint_named(rig, "foot_r");
    CHECK(placed_position(posed(waving), hand).y > placed_position(posed(plain), hand).y + 0.4);
    CHECK_VEC3(placed_position(posed(waving), foot), placed_position(posed(plain), foot), 1e-5);
    CHECK_VEC3(whereabouts(waving), whereabouts(plain), 1e-5);
    destroy_actor(plain);
    destroy_actor(waving);
}

static void a_rollback_leaves_no_trace(void) {
    const actor sure = create_actor_on(rig, GRAPH, NULL);
    const actor guessing = create_actor_on(rig, GRAPH, NULL);
    for (uint32_t frame = 0; frame < 500; frame++) {
        if (frame % 7 == 0) {
            const checkpoint saved = save(guessing, NULL);
            for (uint32_t wrong = 0; wrong < 5; wrong++) {
                play_frame(guessing, frame, 169 + wrong);
            }
            CHECK_OK(ls_animator_restore_state(guessing.animator, NULL, saved.bytes, saved.size));
        }
        play_frame(sure, 1, frame);
        play_frame(guessing, 1, frame);
        const checkpoint states[2] = {save(sure, NULL), save(guessing, NULL)};
        CHECK(are_equal(&states[0], &states[1]) && pose_hash(posed(sure)) == pose_hash(posed(guessing)));
    }
    CHECK(match_info(sure).jump_count > 2);
    destroy_actor(sure);
    destroy_actor(guessing);
}

static void a_capture_replays_with_its_paths(void) {
    const actor runner = create_actor_on(rig, GRAPH, NULL);
    const ls_path_point path[] = {{1, {1, 0, 0}, {0, 0, 0}}, {2, {1, 0, 3}, {0, 0, 0}}};
    ls_movement along = stick(0, 0);
    along.path = path;
    along.path_count = 2;
    hold(runner, along, 0.5, 60);
    CHECK_OK(ls_animator_start_capture(runner.animator, 1 << 16));
    hold(runner, along, 1, 60);
    for (uint32_t frame = 0; frame < 250; frame++) {
        play_frame(runner, 2, frame);
    }
    static unsigned char bytes[1 << 16];
    size_t size = 0;
    ls_replay *replay = NULL;
    actor replayed = {NULL, rest_pose(rig)};
    CHECK_OK(ls_animator_capture_size(runner.animator, &size));
    CHECK_OK(ls_animator_copy_capture(runner.animator, bytes, sizeof bytes));
    CHECK_OK(ls_replay_create(rig, bytes, size, &replay));
    CHECK_OK(ls_replay_start(replay, &replayed.animator));
    ls_bool goes_on = 1;
    while (goes_on) {
        CHECK_OK(ls_replay_step(replay, replayed.animator, &goes_on));
    }
    CHECK_VEC3(whereabouts(replayed), whereabouts(runner), 0);
    CHECK(pose_hash(posed(replayed)) == pose_hash(posed(runner)));
    ls_replay_destroy(replay);
    destroy_actor(replayed);
    destroy_actor(runner);
}

enum { CROWD = 60 };

static uint64_t searches(const actor *crowd, int count) {
    uint64_t sum = 0;
    for (int at = 0; at < count; at++) {
        sum += match_info(crowd[at]).search_count;
    }
    return sum;
}

// The second half of the crowd is posed once in four frames.
static void a_batch_spreads_and_thins_its_searches(void) {
    static ls_mat4 palettes[2 * CROWD][JOINTS];
    ls_movement movements[2 * CROWD];
    actor crowd[2 * CROWD];
    ls_character characters[2 * CROWD];
    for (uint32_t at = 0; at < 2 * CROWD; at++) {
        crowd[at] = create_actor_on(rig, MATCH_GRAPH, NULL);
        movements[at] = stick(0.01 * at, 1.3);
        ls_character_init(&characters[at], sizeof characters[at]);
        characters[at].animator = crowd[at].animator;
        if (at >= CROWD) {
            CHECK_OK(ls_lod_create(rig, &characters[at].lod));
            CHECK_OK(ls_lod_set_rate(characters[at].lod, 4, at % 4, 0));
        }
    }
    const actor alone = create_actor_on(rig, MATCH_GRAPH, NULL);
    ls_constraints *legs = create_legs(rig);
    characters[7].constraints = create_legs(rig);
    ls_batch_arrays arrays;
    ls_batch_arrays_init(&arrays, sizeof arrays);
    arrays.movements = movements;
    ls_batch_frame run;
    ls_batch_frame_init(&run, sizeof run);
    run.palette_capacity_bytes = sizeof palettes;
    run.palette_stride_bytes = sizeof *palettes;
    run.palettes = palettes;
    run.delta_seconds = STEP;
    run.arrays = &arrays;
    ls_batch *batch = NULL;
    CHECK_OK(ls_batch_create(NULL, &batch));
    for (int frame = 0; frame <= 48; frame++) {
        const uint64_t before = searches(crowd, CROWD);
        CHECK_OK(ls_batch_run(batch, characters, COUNT(characters), &run));
        CHECK(frame == 0 || searches(crowd, CROWD) - before <= CROWD / 3);

        ls_mat4 palette[JOINTS];
        hold(alone, stick(0.07, 1.3), STEP, 60);
        CHECK_OK(ls_animator_evaluate(alone.animator, alone.pose, legs));
        CHECK_OK(ls_pose_skinning_matrices(alone.pose, palette, JOINTS));
        for (int joint = 0; joint < JOINTS; joint++) {
            CHECK_MAT4(palettes[7][joint], palette[joint], 0);
        }
    }
    // One at the start, and then one in each or in every fourth of eight intervals.
    CHECK_EQUAL(searches(crowd, CROWD), CROWD * 9);
    CHECK_EQUAL(searches(crowd + CROWD, CROWD), CROWD * 3);
    for (int at = 0; at < 2 * CROWD; at++) {
        ls_lod_destroy(characters[at].lod);
        ls_constraints_destroy(characters[at].constraints);
        destroy_actor(crowd[at]);
    }
    ls_batch_destroy(batch);
    ls_constraints_destroy(legs);
    destroy_actor(alone);
}

static void a_swap_of_graphs_keeps_it_running(void) {
    const actor runner = create_actor_on(rig, GRAPH, NULL);
    ls_graph *edited = parse_graph(rig, "version 2\nlayer body\nstate move match locomotion interval 0.2");
    hold(runner, stick(0, 3.5), 2, 60);
    CHECK_OK(ls_animator_swap_graph(runner.animator, edited, 0.2));
    for (int frame = 0; frame < 60; frame++) {
        tick(runner, STEP);
        CHECK_NEAR(root_motion(runner).translation.z / STEP, 3.5, 0.2);
    }
    ls_graph_release(edited);
    destroy_actor(runner);
}

static void a_faulty_state_names_its_cause(void) {
    static const char *const faults[][2] = {
        {"version 2\nstate move match walking", "no database named 'walking'"},
        {MATCH_GRAPH " with slow", "no tag named 'slow'"},
        {MATCH_GRAPH " with fast without fast", "no frame of the database"},
        {MATCH_GRAPH " interval 0", "interval must be"},
        {MATCH_GRAPH " once", "chooses its own time"},
        {"version 2\nlayer extra additive\nstate move match locomotion", "cannot match"},
    };
    for (size_t at = 0; at < COUNT(faults); at++) {
        ls_graph *graph = NULL;
        CHECK_FAILS(ls_graph_parse(rig, faults[at][0], NULL, &graph), LS_ERROR_INVALID_GRAPH, faults[at][1]);
    }
}

int main(void) {
    rig = cook_mannequin();
    RUN(it_fires_the_events_of_its_clips);
    RUN(it_is_left_and_entered_like_any_state);
    RUN(it_takes_over_at_the_frame_that_is_shown);
    RUN(a_slot_plays_on_top);
    RUN(a_rollback_leaves_no_trace);
    RUN(a_capture_replays_with_its_paths);
    RUN(a_batch_spreads_and_thins_its_searches);
    RUN(a_swap_of_graphs_keeps_it_running);
    RUN(a_faulty_state_names_its_cause);
    ls_rig_release(rig);
    return 0;
}
