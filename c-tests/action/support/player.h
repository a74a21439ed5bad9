// A seeded player of the hero.

#ifndef LISSOM_TESTS_PLAYER_H
#define LISSOM_TESTS_PLAYER_H

#include "hero.h"

// It mostly attacks. Each seed presses other buttons.
void give_inputs(actor hero, uint32_t seed, uint32_t frame);
// A hash with some bytes more in it.
uint64_t mixed(uint64_t hash, const void *data, size_t size);
// Rolls back 500 times from wrong inputs during combos, and checks every frame against a hero that never did.
void check_rollbacks(body body);

#endif
