#include "player.h"

enum { ROLLBACKS = 500, MOST_FRAMES = 6000 };

void give_inputs(actor hero, uint32_t seed, uint32_t frame) {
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

uint64_t mixed(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211ULL;
    }
    return hash;
}

// Gives a hash of the pose, the events and the whole state.
static uint64_t play_frame(actor hero, ls_constraints *stack, uint32_t seed, uint32_t frame) {
    give_inputs(hero, seed, frame);
    tick(hero, 1.0 / 60);
    pose_on_ground(hero, stack);
    ls_event events[32];
    CHECK_OK(ls_animator_events(hero.animator, events, COUNT(events)));
    const checkpoint state = save(hero, stack);
    const uint64_t hash = mixed(pose_hash(hero.pose), state.bytes, state.size);
    return mixed(hash, events, ls_animator_event_count(hero.animator) * sizeof *events);
}

void check_rollbacks(body body) {
    const actor heroes[] = {create_hero(body), create_hero(body)};
    ls_constraints *stacks[] = {create_feet(body), create_feet(body)};
    int rollbacks = 0;
    int finishers = 0;
    for (uint32_t frame = 0; rollbacks < ROLLBACKS || finishers < 3; frame++) {
        CHECK(frame < MOST_FRAMES);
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
