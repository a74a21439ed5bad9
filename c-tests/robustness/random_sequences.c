// Properties of random sequences of per-frame calls. For a longer run, give the seed to stop before, and
// optionally the one to start at.

#include "random_calls.h"

#include <stdlib.h>

static player_assets assets;
static char case_name[64];

static random_calls calls_on(player *target, uint64_t seed) {
    // Every other seed has only ordinary numbers, so that the character stays in working order.
    const random_calls calls = {.target = target, .seed = seed << 32, .odd_share = seed % 2 ? 0.03 : 0};
    return calls;
}

static int run_frame(random_calls *calls) {
    call_random_setter(calls);
    call_random_setter(calls);
    return run_random_frame(calls);
}

// The twin has a history of its own before each restore, and then gets the same calls as the original.
static void a_checkpoint_restores_and_replays_to_the_same_bits(uint64_t seed) {
    static saved_state saved;
    static saved_state replayed;
    player original = create_player(&assets, NULL);
    player twin = create_player(&assets, NULL);
    random_calls calls = calls_on(&original, seed);
    for (uint64_t checkpoint = 0; checkpoint < 8; checkpoint++) {
        random_calls again = calls_on(&twin, (seed << 8) + 2 * checkpoint);
        run_frame(&again);
        run_frame(&again);
        call_random_setter(&calls);
        save_player(&original, &saved);
        CHECK_OK(ls_animator_restore_state(twin.animator, twin.body.stack, saved.bytes, saved.size));
        memcpy(twin.goals, original.goals, sizeof twin.goals);
        again = calls;
        again.target = &twin;
        for (int frame = 0; frame < 6; frame++) {
            const int is_posed = run_frame(&calls);
            CHECK_EQUAL(run_frame(&again), is_posed);
            CHECK_EQUAL(again.refused, calls.refused);
            CHECK(!is_posed || pose_hash(twin.body.pose) == pose_hash(original.body.pose));
            save_player(&original, &saved);
            save_player(&twin, &replayed);
            CHECK(are_states_equal(&saved, &replayed));
        }
    }
    CHECK(calls.accepted > 2 * calls.refused);
    destroy_player(&original);
    destroy_player(&twin);
}

// The calls check that themselves. The stack has room for two goals beside the feet, so that tags overflow,
// and one in four demands scratch memory that it never gets.
static void a_failed_call_changes_nothing(uint64_t seed) {
    ls_constraints_options options;
    ls_constraints_options_init(&options, sizeof options);
    options.goal_capacity = 2 * LEG_COUNT + 3;
    options.frame_capacity = 1;
    options.lends_scratch = seed % 4 == 3;
    player self = create_player(&assets, &options);
    random_calls calls = calls_on(&self, seed);
    calls.odd_share = 0.15;
    for (int frame = 0; frame < 50; frame++) {
        run_frame(&calls);
        call_random_pose_function(&calls);
    }
    CHECK(calls.refused > 30 && calls.accepted > 30);
    destroy_player(&self);
}

int main(int count, char **arguments) {
    const uint64_t end = count > 1 ? strtoull(arguments[1], NULL, 10) : 16;
    assets = load_player_assets(mannequin_path());
    for (uint64_t seed = count > 2 ? strtoull(arguments[2], NULL, 10) : 0; seed < end; seed++) {
        (void)snprintf(case_name, sizeof case_name, "seed %llu", (unsigned long long)seed);
        begin_case(case_name);
        a_checkpoint_restores_and_replays_to_the_same_bits(seed);
        a_failed_call_changes_nothing(seed);
    }
    release_player_assets(&assets);
    return 0;
}
