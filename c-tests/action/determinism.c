// The example's hero gives the same bits after a rollback, in a replay and in a batch.

#include "figure.h"
#include "player.h"

#include <stdlib.h>

enum { FRAMES = 1500, CROWD = 40, JOINTS = 22 };
static const double STEP = 1.0 / 60;

static body mannequin;

static void mispredicted_frames_leave_no_trace(void) {
    check_rollbacks(mannequin);
}

// Presses attack twice too early, and cancels the last recovery, at times that all three rates have a tick
// for.
static void a_combo_takes_the_same_time_at_any_rate(void) {
    static const int rates[] = {30, 60, 240};
    static const struct {
        const char *trigger;
        double seconds;
        const char *events;
    } steps[] = {
        {"attack", 0.2, "combo/first:@0"},
        {"attack", 0.4,
         "hit(@20 hit)@180 chain(@180 cancel(@180 chain)!@180 cancel)!@180 combo/second:@180 hit(@400"},
        {"attack", 0.7, "hit)@160 chain(@160 cancel(@160 chain)!@160 cancel)!@160 combo/third:@160 hit(@510"},
        {"cancel", 0.5, "hit)@10 cancel(@160 cancel)!@160 action.!@160"},
    };
    for (size_t rate = 0; rate < COUNT(rates); rate++) {
        const actor hero = create_hero(mannequin);
        for (size_t step = 0; step < COUNT(steps); step++) {
            fire(hero, steps[step].trigger);
            CHECK_TEXT(timeline(hero, steps[step].seconds, rates[rate]), steps[step].events);
        }
        destroy_actor(hero);
    }
}

static void a_capture_replays(void) {
    const actor hero = create_hero(mannequin);
    CHECK_OK(ls_animator_start_capture(hero.animator, 1 << 17));
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        give_inputs(hero, 0, frame);
        tick(hero, STEP);
    }
    size_t size = 0;
    CHECK_OK(ls_animator_capture_size(hero.animator, &size));
    void *bytes = malloc(size);
    CHECK_OK(ls_animator_copy_capture(hero.animator, bytes, size));
    ls_replay *replay = NULL;
    actor again = {NULL, rest_pose(mannequin.rig)};
    CHECK_OK(ls_replay_create(mannequin.rig, bytes, size, &replay));
    CHECK_OK(ls_replay_start(replay, &again.animator));
    for (ls_bool has_ticked = 1; has_ticked;) {
        CHECK_OK(ls_replay_step(replay, again.animator, &has_ticked));
    }
    CHECK_EQUAL(info(again).tick_count, FRAMES);
    CHECK(pose_hash(posed(again)) == pose_hash(posed(hero)));
    ls_replay_destroy(replay);
    free(bytes);
    destroy_actor(again);
    destroy_actor(hero);
}

// Of every four characters, one has a stack, one a pose, one both and one neither.
static void a_batch_gives_the_bits_of_single_calls(void) {
    static ls_mat4 palettes[CROWD][JOINTS];
    actor heroes[2][CROWD];
    ls_constraints *stacks[2][CROWD];
    ls_character characters[CROWD];
    for (int i = 0; i < CROWD; i++) {
        for (int side = 0; side < 2; side++) {
            heroes[side][i] = create_hero(mannequin);
            stacks[side][i] = i & 1 ? create_feet(mannequin) : NULL;
            ls_goal_desc look = aim_goal(mannequin.chest, vec3(0, 0, 1), vec3(1, 2, 3));
            ls_goal_id goal = 0;
            CHECK(!stacks[side][i] || ls_constraints_add_goal(stacks[side][i], &look, &goal) == LS_OK);
        }
        ls_character_init(&characters[i], sizeof characters[i]);
        characters[i].animator = heroes[0][i].animator;
        characters[i].constraints = stacks[0][i];
        characters[i].pose = i & 2 ? heroes[0][i].pose : NULL;
    }
    ls_batch *batch = NULL;
    CHECK_OK(ls_batch_create(NULL, &batch));
    ls_batch_frame run;
    ls_batch_frame_init(&run, sizeof run);
    run.delta_seconds = STEP;
    run.palettes = palettes;
    run.palette_stride_bytes = sizeof palettes[0];
    run.palette_capacity_bytes = sizeof palettes;
    for (uint32_t frame = 0; frame < 120; frame++) {
        for (uint32_t i = 0; i < 2 * CROWD; i++) {
            give_inputs(heroes[i % 2][i / 2], i / 8, frame);
        }
        CHECK_OK(ls_batch_run(batch, characters, CROWD, &run));
        for (int i = 0; i < CROWD; i++) {
            ls_mat4 alone[JOINTS];
            tick(heroes[1][i], STEP);
            CHECK_OK(ls_animator_evaluate(heroes[1][i].animator, heroes[1][i].pose, stacks[1][i]));
            CHECK_OK(ls_pose_skinning_matrices(heroes[1][i].pose, alone, JOINTS));
            CHECK(mixed(0, alone, sizeof alone) == mixed(0, palettes[i], sizeof alone));
        }
    }
    ls_batch_destroy(batch);
    for (int i = 0; i < 2 * CROWD; i++) {
        ls_constraints_destroy(stacks[i % 2][i / 2]);
        destroy_actor(heroes[i % 2][i / 2]);
    }
}

int main(void) {
    mannequin = load_mannequin();
    RUN(mispredicted_frames_leave_no_trace);
    RUN(a_combo_takes_the_same_time_at_any_rate);
    RUN(a_capture_replays);
    RUN(a_batch_gives_the_bits_of_single_calls);
    release_body(mannequin);
    return 0;
}
