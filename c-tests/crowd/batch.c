// Batches of waving arms. After n frames of "raise" a shoulder has turned by n degrees.

#include "crowd.h"

enum { MANY = 40, JOINTS = ARM_JOINT_COUNT, STRIDE = JOINTS + 1 };

static ls_rig *rig;
static ls_batch *batch;
static ls_character characters[MANY];
static ls_mat4 palettes[MANY * STRIDE];
static ls_batch_frame frame;

// Character i stands at i degrees, and its palette is zero.
static void set_up(void) {
    rig = build_waving_arm();
    batch = create_batch(NULL);
    for (int i = 0; i < MANY; ++i) {
        characters[i] = playing(rig, "raise", NULL, i * FRAME_SECONDS, 0);
    }
    memset(palettes, 0, sizeof palettes);
    frame = frame_into(palettes, STRIDE, MANY);
}

static void tear_down(void) {
    for (int i = 0; i < MANY; ++i) {
        destroy_character(&characters[i]);
    }
    ls_batch_destroy(batch);
    ls_rig_release(rig);
}

static double degrees_of(size_t character) {
    const ls_mat4 *shoulder = &palettes[character * STRIDE];
    return atan2((double)shoulder->m[1], (double)shoulder->m[0]) * 180 / PI;
}

static int is_unwritten(size_t character, size_t joint) {
    return palettes[character * STRIDE + joint].m[15] == 0;
}

static void every_character_goes_to_its_stride_in_either_format(void) {
    ls_playhead_destroy(characters[1].from);
    characters[1] = playing(rig, "raise", "lower", 0.5, 0.5F);
    characters[2].to = characters[2].from;
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    characters[2].to = NULL;
    for (size_t i = 0; i < MANY; ++i) {
        CHECK_NEAR(degrees_of(i), i == 1 ? 0 : (double)i + 1, 0.01);
        CHECK(is_unwritten(i, JOINTS));
    }
    // The hand's bind position, turned by 30 degrees about the shoulder.
    CHECK_VEC3(transform_point(palettes[29 * STRIDE + ARM_HAND], vec3(2, 1, 0)), vec3(sqrt(3), 2, 0), 1e-3);

    frame.palette_format = LS_PALETTE_MAT3X4;
    frame.palette_stride_bytes = JOINTS * sizeof(ls_mat3x4) + 4;
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    ls_mat3x4 rows;
    memcpy(&rows, (const char *)palettes + 28 * frame.palette_stride_bytes, sizeof rows);
    CHECK_NEAR(rows.m[4], 0.5, 1e-3);
    CHECK_OK(ls_batch_run(batch, NULL, 0, &frame));
}

static void bad_characters_are_listed_by_index_and_the_rest_go_on(void) {
    ls_character given[MANY];
    memcpy(given, characters, sizeof given);
    given[5].rig = NULL;
    given[22].to = given[23].from;
    given[22].weight = 2;
    given[39].from = NULL;
    frame.parallel_for = run_on_threads;
    frame.range_count = 1;
    CHECK_FAILS(ls_batch_run(batch, given, MANY, &frame), LS_ERROR_BAD_CHARACTERS,
                "the first is character 5");
    uint32_t failed[3];
    CHECK_FAILS(ls_batch_failures(batch, failed, 2), LS_ERROR_BUFFER_TOO_SMALL, "3 are needed");
    CHECK_OK(ls_batch_failures(batch, failed, 3));
    CHECK(failed[0] == 5 && failed[1] == 22 && failed[2] == 39);
    CHECK(batch_info(batch).failed_count == 3 && batch_info(batch).evaluated_count == MANY - 3);
    CHECK_FAILS(ls_batch_character_status(batch, 5), LS_ERROR_INVALID_ARGUMENT, "given a rig");
    CHECK_FAILS(ls_batch_character_status(batch, 22), LS_ERROR_INVALID_ARGUMENT, "blend weight");
    CHECK_FAILS(ls_batch_character_status(batch, MANY), LS_ERROR_BAD_INDEX, "character 40");
    CHECK_OK(ls_batch_character_status(batch, 23));
    CHECK(is_unwritten(22, 0) && ls_playhead_time(characters[22].from) == 22 * FRAME_SECONDS);
    CHECK_NEAR(degrees_of(23), 24, 0.01);
}

static void a_bad_frame_changes_nothing(void) {
    ls_batch_frame bad = frame;
    --bad.palette_capacity_bytes;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &bad), LS_ERROR_BUFFER_TOO_SMALL, "bytes of palettes");
    bad = frame;
    bad.palettes = NULL;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &bad), LS_ERROR_NULL_ARGUMENT, "buffer");
    bad = frame;
    bad.palette_stride_bytes = 250;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &bad), LS_ERROR_INVALID_ARGUMENT, "multiple of 4");
    bad.palette_stride_bytes = SIZE_MAX - 3;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &bad), LS_ERROR_BUFFER_TOO_SMALL, "bytes of palettes");
    bad = frame;
    bad.delta_seconds = NAN;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &bad), LS_ERROR_NOT_FINITE, "time step");
    CHECK_FAILS(ls_batch_run(batch, characters, 5000, &frame), LS_ERROR_CAPACITY_EXCEEDED, "1024");
    CHECK_FAILS(ls_batch_run(batch, NULL, 1, &frame), LS_ERROR_NULL_ARGUMENT, "ls_character");
    CHECK_FAILS(ls_batch_run(batch, characters, 1, NULL), LS_ERROR_NULL_ARGUMENT, "ls_batch_frame");
    CHECK_FAILS(ls_batch_run(NULL, characters, 1, &frame), LS_ERROR_NULL_ARGUMENT, "batch");
    characters[9].struct_size = 0;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &frame), LS_ERROR_INVALID_ARGUMENT, "_init");
    CHECK(is_unwritten(0, 0) && ls_playhead_time(characters[0].from) == 0);
}

static void ranges_run_by_hand_in_any_order_and_once(void) {
    uint32_t ranges = 0;
    frame.range_count = 4;
    CHECK_FAILS(ls_batch_end_frame(batch), LS_ERROR_INVALID_ARGUMENT, "begun");
    CHECK_OK(ls_batch_begin_frame(batch, characters, MANY, &frame, &ranges));
    CHECK_EQUAL(ranges, 4);
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &frame), LS_ERROR_INVALID_ARGUMENT, "ended first");
    CHECK_FAILS(ls_batch_failures(batch, NULL, 0), LS_ERROR_INVALID_ARGUMENT, "ended first");
    CHECK_OK(ls_batch_run_range(batch, 3));
    CHECK(is_unwritten(0, 0) && !is_unwritten(MANY - 1, 0));
    CHECK_FAILS(ls_batch_run_range(batch, 3), LS_ERROR_INVALID_ARGUMENT, "has not run");
    CHECK_FAILS(ls_batch_run_range(batch, 4), LS_ERROR_INVALID_ARGUMENT, "this frame");
    CHECK_FAILS(ls_batch_run_range(batch, 8), LS_ERROR_BAD_INDEX, "range 8");
    CHECK_OK(ls_batch_run_range(batch, 0));
    CHECK_OK(ls_batch_end_frame(batch));
    for (size_t i = 0; i < MANY; ++i) {
        CHECK_NEAR(degrees_of(i), (double)i + 1, 0.01);
    }
    characters[0].group = characters[MANY - 1].group = 7;
    CHECK_OK(ls_batch_begin_frame(batch, characters, MANY, &frame, &ranges));
    CHECK_EQUAL(ranges, 1);
}

static void a_job_outlives_the_rig_that_the_host_has_swapped(void) {
    uint32_t ranges = 0;
    CHECK_OK(ls_batch_begin_frame(batch, characters, MANY, &frame, &ranges));
    ls_memory_info before;
    ls_memory_info after;
    ls_memory_info_init(&before, sizeof before);
    ls_memory_info_init(&after, sizeof after);
    ls_rig_release(rig);
    rig = build_waving_arm();
    for (int i = 0; i < MANY; ++i) {
        characters[i].rig = rig;
    }
    run_on_threads(NULL, batch, ranges);
    CHECK_OK(ls_memory_get_info(&before));
    CHECK_OK(ls_batch_end_frame(batch));
    CHECK_OK(ls_memory_get_info(&after));
    CHECK(after.live_bytes < before.live_bytes);
    CHECK_NEAR(degrees_of(30), 31, 0.01);
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    CHECK_NEAR(degrees_of(30), 32, 0.01);
}

static void events_are_merged_by_character_and_outlive_their_animators(void) {
    ls_graph *graph = parse_waving_graph(rig);
    const uint32_t animated_ones[] = {2, 17, 38};
    for (size_t i = 0; i < 3; ++i) {
        destroy_character(&characters[animated_ones[i]]);
        characters[animated_ones[i]] = animated(graph, 0.005 * (double)(i + 1));
    }
    ls_graph_release(graph);
    frame.parallel_for = run_on_threads;
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    for (size_t i = 0; i < 3; ++i) {
        destroy_character(&characters[animated_ones[i]]);
        characters[animated_ones[i]] = character_of(NULL);
    }
    ls_batch_event events[3];
    CHECK_EQUAL(batch_info(batch).event_count, 3);
    CHECK_OK(ls_batch_events(batch, events, 3));
    for (size_t i = 0; i < 3; ++i) {
        CHECK_EQUAL(events[i].character, animated_ones[i]);
        CHECK_TEXT(events[i].event.name, "tick");
        CHECK_NEAR(events[i].event.offset, 0.015 - 0.005 * (double)i, 1e-6);
    }
}

static void a_scheduler_s_members_are_solved_together_however_far_apart(void) {
    ls_scheduler *scheduler = NULL;
    CHECK_OK(ls_scheduler_create(NULL, &scheduler));
    for (uint64_t i = 1; i < MANY; i += 28) {
        characters[i].pose = rest_pose(rig);
        CHECK_OK(ls_constraints_create(rig, NULL, &characters[i].constraints));
        CHECK_OK(ls_scheduler_claim(scheduler, characters[i].constraints, i));
    }
    // The first reaches for the elbow of the later one, which is at 30 degrees in this frame.
    ls_goal_desc goal = position_goal(ARM_HAND, vec3(0, 0, 0));
    ls_goal_id id;
    goal.frame = LS_FRAME_SLOT;
    goal.frame_name = "other";
    goal.frame_site = "Elbow";
    goal.ease_in = 0;
    CHECK_OK(ls_constraints_add_goal(characters[1].constraints, &goal, &id));
    CHECK_OK(ls_constraints_bind_character(characters[1].constraints, "other", 29));
    characters[1].scheduler = characters[29].scheduler = scheduler;
    frame.parallel_for = run_on_threads;
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    CHECK_VEC3(transform_point(palettes[STRIDE + ARM_HAND], vec3(2, 1, 0)), vec3(sqrt(0.75), 1.5, 0), 1e-3);

    characters[29].scheduler = NULL;
    CHECK_FAILS(ls_batch_run(batch, characters, MANY, &frame), LS_ERROR_BAD_CHARACTERS, "character 29");
    CHECK_FAILS(ls_batch_character_status(batch, 29), LS_ERROR_INVALID_ARGUMENT, "its scheduler");
    ls_scheduler_destroy(scheduler);
}

static void a_distant_character_is_posed_less_often_and_with_fewer_joints(void) {
    const uint32_t elbow = ARM_ELBOW;
    ls_joint_set *set = NULL;
    ls_joint_set_desc desc;
    ls_joint_set_desc_init(&desc, sizeof desc);
    desc.smallest_reach = 5;
    desc.pinned = &elbow;
    desc.pinned_count = 1;
    CHECK_OK(ls_joint_set_build(rig, &desc, &set));
    CHECK(ls_joint_set_kept_count(set) == 2 && ls_joint_set_stand_in(set, ARM_HAND) == ARM_ELBOW);
    CHECK_OK(ls_lod_create(rig, &characters[0].lod));
    CHECK_OK(ls_lod_set_joints(characters[0].lod, set));
    ls_joint_set_release(set);
    CHECK_FAILS(ls_lod_set_rate(characters[0].lod, 0, 0, LS_BETWEEN_HOLD), LS_ERROR_INVALID_ARGUMENT,
                "interval");
    CHECK_FAILS(ls_lod_set_rate(characters[0].lod, 2, 0, 3), LS_ERROR_INVALID_ARGUMENT, "between");
    CHECK_OK(ls_lod_set_rate(characters[0].lod, 2, 0, LS_BETWEEN_INTERPOLATE));
    const double shown[] = {1, 1, 2, 3, 4, 6};
    for (size_t i = 0; i < COUNT(shown); ++i) {
        if (i == 5) {
            CHECK_OK(ls_lod_reset(characters[0].lod));
        }
        CHECK_OK(ls_batch_run(batch, characters, 1, &frame));
        CHECK_NEAR(degrees_of(0), shown[i], 0.01);
        CHECK_EQUAL(ls_lod_was_evaluated(characters[0].lod), i % 2 == 0 || i == 5);
        CHECK_MAT4(palettes[ARM_HAND], palettes[ARM_ELBOW], 0);
    }
}

static void characters_in_step_share_one_palette(void) {
    ls_batch_options options = batch_options();
    options.sharing = LS_SHARE_REFER;
    ls_batch_destroy(batch);
    batch = create_batch(&options);
    CHECK_OK(ls_playhead_seek(characters[30].from, 4 * FRAME_SECONDS));
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    uint32_t owner = 0;
    CHECK_OK(ls_batch_palette_of(batch, 30, &owner));
    CHECK(owner == 4 && is_unwritten(30, 0) && batch_info(batch).shared_count == 1);
}

#define RUN_ON_CHARACTERS(test_case) (set_up(), RUN(test_case), tear_down())

int main(void) {
    RUN_ON_CHARACTERS(every_character_goes_to_its_stride_in_either_format);
    RUN_ON_CHARACTERS(bad_characters_are_listed_by_index_and_the_rest_go_on);
    RUN_ON_CHARACTERS(a_bad_frame_changes_nothing);
    RUN_ON_CHARACTERS(ranges_run_by_hand_in_any_order_and_once);
    RUN_ON_CHARACTERS(a_job_outlives_the_rig_that_the_host_has_swapped);
    RUN_ON_CHARACTERS(events_are_merged_by_character_and_outlive_their_animators);
    RUN_ON_CHARACTERS(a_scheduler_s_members_are_solved_together_however_far_apart);
    RUN_ON_CHARACTERS(a_distant_character_is_posed_less_often_and_with_fewer_joints);
    RUN_ON_CHARACTERS(characters_in_step_share_one_palette);
    return 0;
}
