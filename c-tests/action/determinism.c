// The example's hero gives the same bits after a rollback, in a replay and in a batch.

#include "figure.h"
#include "hero.h"

#include <stdlib.h>

enum { FRAMES = 1500, ROLLBACKS = 500, CROWD = 40, JOINTS = 22 };
static const double STEP = 1.0 / 60;

static body mannequin;

// A player who mostly attacks. Each seed presses other buttons.
static void give_inputs(actor hero, uint32_t seed, uint32_t frame) {
    uint32_t bits = (seed * 7919 + frame) * 2654435761U;
    bits = (bits ^ bits >> 15) * 2246822519U >> 8;
    const uint32_t part = (frame + 37 * seed) / 150;
    set_float(hero, "speed", part % 3 * 1.4);
    set_float(hero, "direction", part % 4 * 0.5 - 1);
    set_float(hero, "pitch", sin(frame * 0.05));
    set_bool(hero, "aiming", part % 4 == 3);
    if (part % 4 == 3 && bits % 9 == 0) {
        CHECK_OK(ls_animator_play_slot(hero.animator, layer_named(hero, "gun"), "recoil", NULL, NULL));
    } else if (part % 4 != 3 && bits % 12 == 0) {
        fire(hero, "attack");
    } else if (bits % 151 == 0) {
        fire(hero, "cancel");
    } else if (bits % 307 == 0) {
        play(hero, "flinch", NULL);
    }
}

static uint64_t mixed(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211ULL;
    }
    return hash;
}

// Gives a hash of the pose, the events and the whole state.
static uint64_t play_frame(actor hero, ls_constraints *stack, uint32_t seed, uint32_t frame) {
    give_inputs(hero, seed, frame);
    tick(hero, STEP);
    pose_on_ground(hero, stack);
    ls_event events[32];
    CHECK_OK(ls_animator_events(hero.animator, events, COUNT(events)));
    const checkpoint state = save(hero, stack);
    const uint64_t hash = mixed(pose_hash(hero.pose), state.bytes, state.size);
    return mixed(hash, events, ls_animator_event_count(hero.animator) * sizeof *events);
}

static void mispredicted_frames_leave_no_trace(void) {
    const actor heroes[] = {create_hero(mannequin), create_hero(mannequin)};
    ls_constraints *stacks[] = {create_feet(mannequin), create_feet(mannequin)};
    int rollbacks = 0;
    int finishers = 0;
    for (uint32_t frame = 0; rollbacks < ROLLBACKS || finishers < 3; frame++) {
        CHECK(frame < 4 * FRAMES);
        const ls_play_id id = ls_animator_slot_play(heroes[0].animator, layer_named(heroes[0], "action"));
        if (id != 0 && strncmp(play_info(heroes[0], id).section, "combo", 5) == 0) {
            const checkpoint saved = save(heroes[1], stacks[1]);
            for (uint32_t ahead = 0; ahead <= frame % 8; ahead++) {
                play_frame(heroes[1], stacks[1], 1 + frame, frame + ahead);
            }
            CHECK_OK(ls_animator_restore_state(heroes[1].animator, stacks[1], saved.bytes, saved.size));
            rollbacks++;
        }
        CHECK(play_frame(heroes[0], stacks[0], 0, frame) == play_frame(heroes[1], stacks[1], 0, frame));
        finishers += strstr(story(heroes[0]), "combo/third") != NULL;
    }
    printf("%d rollbacks, and %d whole combos\n", rollbacks, finishers);
    for (int i = 0; i < 2; i++) {
        ls_constraints_destroy(stacks[i]);
        destroy_actor(heroes[i]);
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
    RUN(a_capture_replays);
    RUN(a_batch_gives_the_bits_of_single_calls);
    release_body(mannequin);
    return 0;
}
