// Nested blend trees and machines, selections and random variations.

#include "action.h"

static const int RATES[] = {10, 30, 240};

// Three gaits whose markers lie at other phases, as one blend space within another.
static const char *const GAITS =
    "version 2\nparameter x float\nparameter y float\n"
    "clip a from bend travel 0 0 1\n marker l 0\n marker r 0.5\n event step 0\n"
    "clip b from slow travel 0 0 2\n marker l 0.5\n marker r 1.5\n event step 0.5\n"
    "clip c from sixty travel 0 0 6\n marker l 0.75\n marker r 0.25\n event step 0.75\n"
    "state move blend1d x\n point a 0\n point fast 1\n"
    "tree fast blend1d y\n point b 0\n point c 1\n";

static void weights_multiply_and_markers_line_up_through_all_levels(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor(GAITS);
        set_float(hero, "x", 0.8);
        set_float(hero, "y", 0.25);
        timeline(hero, 2, RATES[i]);
        CHECK_EQUAL(ls_animator_active_clip_count(hero.animator), 3);
        CHECK_NEAR(active_clip(hero, 0).weight, 0.2, 1e-6);
        CHECK_NEAR(active_clip(hero, 1).weight, 0.6, 1e-6);
        CHECK_NEAR(active_clip(hero, 2).weight, 0.2, 1e-6);
        const double cycle = active_clip(hero, 0).time;
        CHECK_NEAR(active_clip(hero, 1).time, fmod(0.5 + 2 * cycle, 2), 1e-9);
        CHECK_NEAR(active_clip(hero, 2).time, fmod(0.75 + cycle, 1), 1e-9);
        CHECK_NEAR(info(hero).location.translation.z, 2 * (0.2 * 1 + 0.6 * 2 + 0.2 * 6), 1e-4);
        // A cycle covers 0.2 * 1 + 0.6 * 4 + 0.2 * 6 m. Each clip's share of the pace has a small floor.
        CHECK_NEAR(1 + cycle, 5.2 / 3.8, 0.02);
        destroy_actor(hero);
    }
}

static void a_tree_fires_each_step_once_while_its_weights_move(void) {
    const actor hero = create_actor(GAITS);
    int steps = 0;
    int cycles = 1;
    double last = 0;
    for (int frame = 0; frame < 1200; frame++) {
        set_float(hero, "x", 0.5 + 0.45 * sin(frame * 0.21));
        set_float(hero, "y", 0.5 + 0.5 * sin(frame * 0.13));
        tick(hero, 1.0 / 60);
        steps += (int)ls_animator_event_count(hero.animator);
        cycles += active_clip(hero, 0).time < last;
        last = active_clip(hero, 0).time;
    }
    CHECK(cycles > 10);
    CHECK_EQUAL(steps, cycles);
    destroy_actor(hero);
}

static void a_machine_restarts_with_its_state_and_finishes_it(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor("version 2\nparameter go trigger\nclip bend\n window hit 0 0.5\n"
                                        "state idle clip zero on_enter idle\nstate act machine steps\n"
                                        "transition idle -> act fade 0.1 when go\n"
                                        "transition act -> idle fade 0.1 when finished or go\n"
                                        "machine steps\n state first clip bend once rate 4\n"
                                        " state last clip sixty once rate 2 on_enter last\n"
                                        " transition first -> last when finished\n");
        for (int turn = 0; turn < 2; turn++) {
            CHECK_TEXT(timeline(hero, 0.5, RATES[i]), "");
            CHECK_TEXT(current(hero, 1).name, "(inactive)");
            fire(hero, "go");
            CHECK_TEXT(timeline(hero, 0.5, RATES[i]), "hit(@0 hit)@125 last@250");
            CHECK_NEAR(elbow(hero), 60, 1e-3);
            CHECK_NEAR(current(hero, 0).phase, 0.5, 1e-9);
            CHECK_TEXT(timeline(hero, 0.5, RATES[i]), "idle@250");
        }
        fire(hero, "go");
        tick(hero, 0.05);
        fire(hero, "go");
        tick(hero, 0.01);
        CHECK_TEXT(story(hero), "hit)! idle");
        destroy_actor(hero);
    }
}

static void a_tree_that_is_entered_again_as_it_fades_out_does_not_jump(void) {
    const actor hero =
        create_actor("parameter x float 1\nparameter away bool\nstate a machine outer\nstate b clip zero\n"
                     "transition a -> b fade 1 when away\ntransition b -> a fade 1 when not away\n"
                     "tree outer machine inner\ntree inner blend1d x\n point zero 0\n point ninety 1\n");
    tick(hero, 0.1);
    set_bool(hero, "away", 1);
    set_float(hero, "x", 0);
    tick(hero, 0.5);
    CHECK_NEAR(elbow(hero), 45, 1e-3);
    set_bool(hero, "away", 0);
    tick(hero, 1e-5);
    CHECK_NEAR(elbow(hero), 45, 0.01);
    tick(hero, 1);
    CHECK_NEAR(elbow(hero), 0, 1e-3);
    destroy_actor(hero);
}

static void a_point_can_be_a_machine(void) {
    const actor hero = create_actor("parameter x float 0.5\nparameter high bool\n"
                                    "state mix blend1d x\n point zero 0\n point stance 1\n"
                                    "machine stance\n state low clip thirty\n state high clip ninety\n"
                                    " transition low -> high fade 0.2 when high\n");
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 15, 1e-3);
    set_bool(hero, "high", 1);
    tick(hero, 0.1);
    CHECK_NEAR(active_clip(hero, 2).weight, 0.25, 1e-6);
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 45, 1e-3);
    destroy_actor(hero);
}

static void a_selection_fades_to_its_new_point_at_the_same_phase(void) {
    const actor hero = create_actor("parameter weapon int\nstate hold select weapon fade 0.2 on_enter in\n"
                                    " point zero 0\n point sixty 5\n point bend 9\n");
    set_int(hero, "weapon", 5);
    tick(hero, 0.3);
    CHECK_NEAR(elbow(hero), 60, 1e-3);
    set_int(hero, "weapon", -2);
    tick(hero, 0.1);
    CHECK_TEXT(story(hero), "");
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    set_int(hero, "weapon", 9);
    tick(hero, 0.3);
    CHECK_NEAR(elbow(hero), 0.7 * 90, 1e-3);
    destroy_actor(hero);
}

// Gives a hash of the order in which the variations play, and counts the likelier one.
static uint64_t draw_variations(int seed, int *count) {
    const actor hero = create_actor("version 2\nparameter seed int\nstate idle random seed once\n"
                                    " point zero 1\n point sixty 3\ntransition idle -> idle when finished\n");
    uint64_t hash = 0;
    set_int(hero, "seed", seed);
    for (int turn = 0; turn < 1000; turn++) {
        tick(hero, turn == 0 ? 0.5 : 1);
        *count += active_clip(hero, 0).index == 1;
        hash = hash * 31 + active_clip(hero, 0).index;
    }
    destroy_actor(hero);
    return hash;
}

static void variations_follow_their_seed_and_likelihoods(void) {
    int counts[3] = {0};
    const uint64_t first = draw_variations(1, &counts[0]);
    CHECK(draw_variations(1, &counts[1]) == first);
    CHECK(draw_variations(2, &counts[2]) != first);
    // Three standard deviations.
    CHECK_NEAR(counts[0], 750, 41);
    CHECK_NEAR(counts[2], 750, 41);
}

static void mistakes_are_named(void) {
    CHECK_REFUSED("state a machine m\n", "line 1: there is no machine or tree named 'm'");
    CHECK_REFUSED("state a clip zero\nmachine m\n state b clip zero\n",
                  "line 2: no earlier state or point plays 'm'");
    CHECK_REFUSED("state a machine m\nmachine m\n state b machine m\n", "line 3: 'm' must be declared after");
    CHECK_REFUSED("state a machine m\nlayer top\n state b machine m\ntree m clip zero\n",
                  "line 3: 'm' is played in two layers");
    CHECK_REFUSED("parameter s int\nstate a random s\n point zero 0\n",
                  "line 3: the number of a random point");
    CHECK_REFUSED("state a clip zero fade 1\n", "line 1: only a select state takes");
}

int main(void) {
    RUN(weights_multiply_and_markers_line_up_through_all_levels);
    RUN(a_tree_fires_each_step_once_while_its_weights_move);
    RUN(a_machine_restarts_with_its_state_and_finishes_it);
    RUN(a_tree_that_is_entered_again_as_it_fades_out_does_not_jump);
    RUN(a_point_can_be_a_machine);
    RUN(a_selection_fades_to_its_new_point_at_the_same_phase);
    RUN(variations_follow_their_seed_and_likelihoods);
    RUN(mistakes_are_named);
    return 0;
}
