// A frame's arrays and its callback between the stages, against the calls for one character.

#include "crowd.h"

#include <float.h>

enum { MANY = 37, JOINTS = 22, LEGS = 2, FRAMES = 25 };
enum { SPEED, WAVE, PARAMETERS };

static const char GRAPH[] = "parameter speed float\nparameter wave trigger\n"
                            "mask upper\n subtree spine\n"
                            "clip walk travel 0 0 1.3\nclip run travel 0 0 3.5\n"
                            "layer body\n state move blend1d speed\n point walk 1.3\n point run 3.5\n"
                            "layer arm mask upper\n state none empty\n state wave clip wave\n"
                            " transition none -> wave fade 0.2 when wave\n";

typedef struct crowd {
    ls_rig *rig;
    ls_character characters[MANY];
    float parameters[MANY][PARAMETERS];
    ls_root_transform root_motions[MANY];
    ls_mat4 worlds[MANY];
    ls_foot_probes probes[MANY][LEGS];
    ls_ground_hit hits[MANY][LEGS];
    ls_goal_target targets[MANY];
    int turns[MANY][2];
    ls_mat4 palettes[MANY * JOINTS];
    ls_batch_arrays arrays;
    ls_batch_frame frame;
} crowd;

static float ground(ls_vec3 point) {
    return 0.2F * point.z;
}

static void on_stage(void *user, uint32_t stage, const uint32_t *indices, uint32_t count) {
    crowd *self = user;
    for (uint32_t member = 0; member < count; ++member) {
        const uint32_t i = indices[member];
        // Each stage comes once in a frame, and in order.
        CHECK_EQUAL(self->turns[i][0] - self->turns[i][1], stage);
        ++self->turns[i][stage];
        if (stage == LS_BATCH_AFTER_TICK) {
            const ls_vec3 place = transform_point(self->worlds[i], self->root_motions[i].translation);
            self->worlds[i] = translation(place.x, ground(place), place.z);
            continue;
        }
        for (int leg = 0; leg < LEGS; ++leg) {
            const ls_vec3 heel = self->probes[i][leg].heel;
            // Some rays miss.
            self->hits[i][leg].position = vec3(heel.x, i % 11 == 5 ? FLT_MAX : ground(heel), heel.z);
        }
        self->targets[i].position = transform_point(self->worlds[i], vec3(0.1 * i - 2, 1.5, 2));
    }
}

// Every third character has a pose of its own.
static void create_crowd(crowd *self) {
    ls_graph *graph = NULL;
    ls_setup *setup = NULL;
    memset(self, 0, sizeof *self);
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &self->rig));
    CHECK_OK(ls_graph_parse(self->rig, GRAPH, NULL, &graph));
    CHECK_OK(ls_setup_parse(self->rig, NULL, "leg left foot_l\nleg right foot_r\n", &setup));
    const ls_goal_desc look = aim_goal(joint_named(self->rig, "head"), vec3(0, 0, 1), vec3(0, 0, 0));
    for (int i = 0; i < MANY; ++i) {
        ls_character *character = &self->characters[i];
        *character = animated(graph, 0.03 * i);
        character->pose = i % 3 == 0 ? rest_pose(self->rig) : NULL;
        CHECK_OK(ls_constraints_create(self->rig, NULL, &character->constraints));
        CHECK_OK(ls_constraints_set_setup(character->constraints, setup));
        CHECK_OK(ls_constraints_add_goal(character->constraints, &look, &self->targets[i].goal));
        self->parameters[i][SPEED] = 1.3F + (0.05F * (float)i);
        self->worlds[i] = translation(i, 0, 0);
        for (int leg = 0; leg < LEGS; ++leg) {
            ls_ground_hit_init(&self->hits[i][leg], sizeof(ls_ground_hit));
            self->hits[i][leg].normal = unit(vec3(0, 1, -0.2));
        }
    }
    ls_batch_arrays *arrays = &self->arrays;
    ls_batch_arrays_init(arrays, sizeof *arrays);
    arrays->parameter_count = PARAMETERS;
    arrays->leg_count = LEGS;
    arrays->goal_count = 1;
    arrays->parameters = self->parameters[0];
    arrays->root_motions = self->root_motions;
    arrays->worlds = self->worlds;
    arrays->foot_probes = self->probes[0];
    arrays->ground_hits = self->hits[0];
    arrays->goal_targets = self->targets;
    self->frame = frame_into(self->palettes, JOINTS, MANY);
    self->frame.arrays = arrays;
    self->frame.on_stage = on_stage;
    self->frame.user = self;
    ls_setup_release(setup);
    ls_graph_release(graph);
}

static void destroy_crowd(crowd *self) {
    for (int i = 0; i < MANY; ++i) {
        destroy_character(&self->characters[i]);
    }
    ls_rig_release(self->rig);
}

static void frame_singly(crowd *self, uint32_t i, ls_pose *pose) {
    ls_animator *animator = self->characters[i].animator;
    ls_constraints *stack = self->characters[i].constraints;
    CHECK_OK(ls_animator_set_float(animator, SPEED, self->parameters[i][SPEED]));
    if (self->parameters[i][WAVE] != 0) {
        CHECK_OK(ls_animator_fire(animator, WAVE));
    }
    CHECK_OK(ls_animator_tick(animator, FRAME_SECONDS));
    CHECK_OK(ls_animator_root_motion(animator, &self->root_motions[i]));
    on_stage(self, LS_BATCH_AFTER_TICK, &i, 1);
    CHECK_OK(ls_constraints_set_world(stack, &self->worlds[i]));
    CHECK_OK(ls_animator_evaluate(animator, pose, NULL));
    for (uint32_t leg = 0; leg < LEGS; ++leg) {
        ls_foot_probes *probes = &self->probes[i][leg];
        CHECK_OK(
            ls_constraints_foot_probe_ahead(stack, pose, leg, &probes->heel, &probes->ball, &probes->ahead));
    }
    on_stage(self, LS_BATCH_AFTER_POSE, &i, 1);
    for (uint32_t leg = 0; leg < LEGS; ++leg) {
        CHECK_OK(ls_constraints_set_ground(stack, leg, &self->hits[i][leg]));
    }
    CHECK_OK(ls_constraints_set_goal_target(stack, self->targets[i].goal, &self->targets[i].position, NULL));
    CHECK_OK(ls_animator_solve(animator, pose, stack));
    CHECK_OK(ls_pose_skinning_matrices(pose, &self->palettes[(size_t)i * JOINTS], JOINTS));
}

static crowd batched, single;

static void arrays_give_the_bits_of_single_calls(void) {
    create_crowd(&batched);
    create_crowd(&single);
    ls_batch_options options = batch_options();
    options.range_capacity = 3;
    ls_batch *batch = create_batch(&options);
    ls_pose *pose = rest_pose(single.rig);
    for (uint32_t frame = 0; frame < FRAMES; ++frame) {
        for (uint32_t i = 0; i < MANY; ++i) {
            batched.parameters[i][WAVE] = single.parameters[i][WAVE] = i == 2 * frame ? 1 : 0;
            frame_singly(&single, i, pose);
        }
        batched.frame.parallel_for = frame % 2 ? run_on_threads : NULL;
        CHECK_OK(ls_batch_run(batch, batched.characters, MANY, &batched.frame));
        for (size_t at = 0; at < COUNT(single.palettes); ++at) {
            CHECK_MAT4(batched.palettes[at], single.palettes[at], 0);
        }
    }
    CHECK_EQUAL(batched.turns[MANY - 1][LS_BATCH_AFTER_POSE], FRAMES);
    CHECK_NEAR(batched.worlds[0].m[14], 1.3 * FRAMES * FRAME_SECONDS, 0.01);
    ls_pose_destroy(pose);
    ls_batch_destroy(batch);
    destroy_crowd(&batched);
    destroy_crowd(&single);
}

static void a_bad_element_fails_its_character_alone(void) {
    create_crowd(&batched);
    ls_batch *batch = create_batch(NULL);
    batched.frame.on_stage = NULL;
    batched.parameters[1][SPEED] = NAN;
    batched.worlds[2].m[0] = 0;
    batched.hits[3][1].struct_size = 0;
    batched.targets[4].goal += 5;
    batched.targets[5].goal = 0;
    CHECK_FAILS(ls_batch_run(batch, batched.characters, MANY, &batched.frame), LS_ERROR_BAD_CHARACTERS, "");
    CHECK_EQUAL(batch_info(batch).failed_count, 4);
    const char *causes[] = {"parameter", "world transform", "ls_ground_hit", "goal"};
    for (uint32_t i = 1; i <= COUNT(causes); ++i) {
        CHECK(ls_batch_character_status(batch, i) != LS_OK);
        CHECK_CONTAINS(ls_last_error_message(), causes[i - 1]);
        CHECK_EQUAL(batched.palettes[(size_t)i * JOINTS].m[15], 0);
    }
    CHECK_EQUAL(batched.palettes[(size_t)5 * JOINTS].m[15], 1);

    batched.arrays.leg_count = 1;
    CHECK_FAILS(ls_batch_run(batch, batched.characters, MANY, &batched.frame), LS_ERROR_BAD_CHARACTERS, "");
    CHECK_FAILS(ls_batch_character_status(batch, 0), LS_ERROR_INVALID_ARGUMENT, "leg_count");
    batched.arrays.goal_count = 0;
    CHECK_FAILS(ls_batch_run(batch, batched.characters, MANY, &batched.frame), LS_ERROR_INVALID_ARGUMENT,
                "goal_count");
    ls_batch_destroy(batch);
    destroy_crowd(&batched);
}

static void no_checkpoint_is_larger_than_its_stack_says(void) {
    create_crowd(&batched);
    ls_batch *batch = create_batch(NULL);
    const figure first = {.stack = batched.characters[0].constraints};
    const size_t largest = stack_info(&first).largest_state_size;
    ls_goal_desc reach = position_goal(joint_named(batched.rig, "hand_l"), vec3(0.3, 1.2, 0.3));
    ls_goal_id goal = 0;
    while (ls_constraints_add_goal(first.stack, &reach, &goal) == LS_OK) {
        CHECK_OK(ls_batch_run(batch, batched.characters, 1, &batched.frame));
        size_t size = 0;
        CHECK_OK(ls_constraints_state_size(first.stack, &size));
        CHECK(size <= largest);
    }
    CHECK(goal != 0 && stack_info(&first).largest_state_size == largest);
    ls_batch_destroy(batch);
    destroy_crowd(&batched);
}

static void rollback_with_a_pose_rate_gives_the_same_palettes(void) {
    static crowd walkers;
    static unsigned char saved[2][8192];
    static ls_mat4 first[7][JOINTS];
    size_t sizes[2] = {0, 0};
    ls_batch *batch = NULL;
    create_crowd(&walkers);
    CHECK_OK(ls_batch_create(NULL, &batch));
    ls_character *walker = walkers.characters;
    CHECK_OK(ls_lod_create(walkers.rig, &walker->lod));
    CHECK_OK(ls_lod_set_rate(walker->lod, 3, 0, LS_BETWEEN_INTERPOLATE));
    walkers.frame.arrays = NULL;
    walkers.frame.on_stage = NULL;
    for (int frame = 0; frame < 5; ++frame) {
        CHECK_OK(ls_batch_run(batch, walker, 1, &walkers.frame));
    }
    CHECK_OK(
        ls_animator_save_state(walker->animator, walker->constraints, saved[0], sizeof saved[0], &sizes[0]));
    CHECK_FAILS(ls_lod_save_state(walker->lod, saved[1], 10, &sizes[1]), LS_ERROR_BUFFER_TOO_SMALL, "bytes");
    CHECK_OK(ls_lod_save_state(walker->lod, saved[1], ls_lod_largest_state_size(walker->lod), &sizes[1]));
    for (size_t frame = 0; frame < COUNT(first); ++frame) {
        CHECK_OK(ls_batch_run(batch, walker, 1, &walkers.frame));
        memcpy(first[frame], walkers.palettes, sizeof first[frame]);
    }
    CHECK_FAILS(ls_lod_restore_state(walker->lod, saved[0], sizes[0]), LS_ERROR_INVALID_ARGUMENT,
                "level of detail");
    CHECK_OK(ls_animator_restore_state(walker->animator, walker->constraints, saved[0], sizes[0]));
    CHECK_OK(ls_lod_restore_state(walker->lod, saved[1], sizes[1]));
    for (size_t frame = 0; frame < COUNT(first); ++frame) {
        CHECK_OK(ls_batch_run(batch, walker, 1, &walkers.frame));
        for (size_t joint = 0; joint < JOINTS; ++joint) {
            CHECK_MAT4(walkers.palettes[joint], first[frame][joint], 0);
        }
    }
    ls_batch_destroy(batch);
    destroy_crowd(&walkers);
}

int main(void) {
    RUN(arrays_give_the_bits_of_single_calls);
    RUN(a_bad_element_fails_its_character_alone);
    RUN(no_checkpoint_is_larger_than_its_stack_says);
    RUN(rollback_with_a_pose_rate_gives_the_same_palettes);
    return 0;
}
