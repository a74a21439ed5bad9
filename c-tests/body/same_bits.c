// All four stages together give the same bits alone, in a batch, at each SIMD level and after a rollback.

#include "hero.h"

enum { CROWD = 20, JOINTS = 123, BODIES = 15, FRAMES = 12 };

static figure model;
static const ls_setup *setup;

static void set_up(void) {
    model = load_hero(
        "run", "twist hand_l onto forearm_l 0.5\npose-driver shin_l angle 1 0 0 0 90 joint toe_l scale 2 1 1",
        &setup);
    CHECK_EQUAL(ls_rig_joint_count(model.rig), JOINTS);
}

// Returns a figure without a pose if the machine lacks the level. Every fifth has a full-body goal.
static figure create(int index, uint32_t level) {
    figure self = make_figure(ls_rig_retain(model.rig));
    ls_pose_options options;
    ls_pose_options_init(&options, sizeof options);
    options.simd_level = level;
    ls_pose_destroy(self.pose);
    self.pose = NULL;
    if (ls_pose_create(self.rig, &options, &self.pose) != LS_OK) {
        return self;
    }
    CHECK_OK(ls_playhead_create(self.rig, clip_named(self.rig, "run"), NULL, &self.playhead));
    CHECK_OK(ls_playhead_seek(self.playhead, 0.03 * index));
    CHECK_OK(ls_constraints_set_setup(self.stack, setup));
    if (index % 5 == 4) {
        ls_goal_desc reach = position_goal(joint_named(self.rig, "hand_r"), vec3(-0.3, 0.8, 0.8));
        reach.chain.method = LS_METHOD_FULL_BODY;
        add_goal(&self, &reach);
    }
    return self;
}

static double seconds_of(int frame) {
    return frame % 3 == 0 ? 0.004 : 0.021;
}

// What the host does before a frame.
static void prepare(figure *self, int frame) {
    stand_at(self, heading(frame, vec3(0, 0, 0.05 * frame)));
    if (frame == 4) {
        ls_body_state states[BODIES];
        ls_body_pose poses[BODIES];
        CHECK_OK(ls_constraints_ragdoll_states(self->stack, LS_BODIES_SHOWN, states, BODIES));
        for (int at = 0; at < BODIES; ++at) {
            poses[at] = (ls_body_pose){states[at].position, states[at].rotation, 0.5F};
        }
        CHECK_OK(ls_constraints_set_ragdoll(self->stack, poses, BODIES, 0.1F));
    }
}

static uint64_t play(figure *self, int first, int end) {
    for (int frame = first; frame < end; ++frame) {
        prepare(self, frame);
        step(self, seconds_of(frame));
    }
    return pose_hash(self->pose);
}

static void every_simd_level_agrees(void) {
    figure plain = create(4, LS_SIMD_PLAIN);
    const uint64_t expected = play(&plain, 0, FRAMES);
    for (uint32_t level = LS_SIMD_SSE2; level <= LS_SIMD_WASM; ++level) {
        figure other = create(4, level);
        CHECK(!other.pose || play(&other, 0, FRAMES) == expected);
        destroy_figure(&other);
    }
    destroy_figure(&plain);
}

// Each character's springs get a clock, a weight and forces of their own.
static void vary(figure *self, int index) {
    const ls_vec3 wind = vec3(index % 3, 0, 0);
    const ls_vec3 down = vec3(0.3, -1, 0);
    CHECK_OK(ls_constraints_set_spring_forces(self->stack, &wind, index % 4 == 1 ? &down : NULL));
    CHECK_OK(ls_constraints_suppress_label(self->stack, "springs", index % 7 == 2 ? 0.4F : 0));
    for (int frame = 0; frame < index % 4; ++frame) {
        step(self, 0.0013 * index);
    }
}

static void compare_a_batch_with_single_characters(void) {
    static ls_mat4 palettes[CROWD][JOINTS];
    figure figures[CROWD];
    ls_character characters[CROWD];
    for (int at = 0; at < CROWD; ++at) {
        figures[at] = create(at, LS_SIMD_AUTO);
        vary(&figures[at], at);
        ls_character_init(&characters[at], sizeof characters[at]);
        characters[at].rig = model.rig;
        characters[at].from = figures[at].playhead;
        characters[at].constraints = figures[at].stack;
        characters[at].pose = at % 3 == 0 ? figures[at].pose : NULL;
    }
    ls_batch *batch = NULL;
    CHECK_OK(ls_batch_create(NULL, &batch));
    ls_batch_frame all;
    ls_batch_frame_init(&all, sizeof all);
    all.palettes = palettes;
    all.palette_stride_bytes = sizeof palettes[0];
    all.palette_capacity_bytes = sizeof palettes;
    for (int frame = 0; frame < FRAMES; ++frame) {
        for (int at = 0; at < CROWD; ++at) {
            prepare(&figures[at], frame);
        }
        all.delta_seconds = seconds_of(frame);
        CHECK_OK(ls_batch_run(batch, characters, CROWD, &all));
    }
    for (int at = 0; at < CROWD; ++at) {
        figure alone = create(at, LS_SIMD_AUTO);
        vary(&alone, at);
        const uint64_t hash = play(&alone, 0, FRAMES);
        CHECK(!characters[at].pose || pose_hash(characters[at].pose) == hash);
        ls_mat4 expected[JOINTS];
        CHECK_OK(ls_pose_skinning_matrices(alone.pose, expected, JOINTS));
        for (int joint = 0; joint < JOINTS; ++joint) {
            CHECK_MAT4(palettes[at][joint], expected[joint], 0);
        }
        destroy_figure(&alone);
        destroy_figure(&figures[at]);
    }
    ls_batch_destroy(batch);
}

static void a_batch_agrees_with_single_characters(void) {
    compare_a_batch_with_single_characters();
    // A centre, a box, a collider to stay inside, and a branch.
    setup = dress(&model, setup,
                  "shape pack box 0.3 0.3 0.3 on chest at 0 0.2 -0.15\nshape hood sphere 0.3 on head\n"
                  "spring hair_0 centre chest inertia 0.6 collide pack inside hood\n"
                  "spring hair_2 tail 0 0 -0.1 centre chest inertia 0.6 collide pack");
    compare_a_batch_with_single_characters();
}

static void a_rollback_plays_the_same_frames_again(void) {
    static char saved[1 << 16];
    size_t size = 0;
    figure first = create(4, LS_SIMD_AUTO);
    play(&first, 0, 7);
    CHECK_OK(ls_constraints_save_state(first.stack, saved, sizeof saved, &size));
    CHECK(size <= stack_info(&first).largest_state_size);
    figure second = create(0, LS_SIMD_PLAIN);
    CHECK_OK(ls_playhead_seek(second.playhead, ls_playhead_time(first.playhead)));
    CHECK_OK(ls_constraints_restore_state(second.stack, saved, size));
    const uint64_t expected = play(&first, 7, FRAMES);
    CHECK_EQUAL(play(&second, 7, FRAMES), expected);

    ls_solve_options repeat;
    ls_solve_options_init(&repeat, sizeof repeat);
    repeat.is_repeat = 1;
    CHECK_OK(ls_constraints_solve_with(first.stack, first.pose, 0, &repeat));
    CHECK(largest_distance(first.pose, second.pose) < 1e-5);

    dress(&second, setup, "spring hair_3 tail 0 1 0 rate 90");
    CHECK_FAILS(ls_constraints_restore_state(second.stack, saved, size), LS_ERROR_INVALID_ARGUMENT,
                "same springs");
    destroy_figure(&first);
    destroy_figure(&second);
}

int main(void) {
    set_up();
    RUN(every_simd_level_agrees);
    RUN(a_batch_agrees_with_single_characters);
    RUN(a_rollback_plays_the_same_frames_again);
    destroy_figure(&model);
    return 0;
}
