// What curves, states and parameters drive: weights, times, labels, and layers after IK.

#include "action.h"
#include "figure.h"

static const int RATES[] = {10, 30, 240};

static void an_authored_curve_sets_a_layers_weight_in_the_same_tick(void) {
    const actor hero =
        create_actor("version 2\nparameter w float from curve grip\nmask elbow\n joint Elbow 1\n"
                     "clip zero\n curve grip 0 0 0.4 1 end 0.4\nstate a clip zero\n"
                     "layer top mask elbow weight_by w\n state b clip sixty\n");
    CHECK_FAILS(ls_animator_set_float(hero.animator, 0, 1), LS_ERROR_INVALID_ARGUMENT, "from");
    tick(hero, 0.2);
    CHECK_NEAR(value_of(hero, "w"), 0.5, 1e-6);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    tick(hero, 0.5);
    CHECK_NEAR(value_of(hero, "w"), 0.7, 1e-6);
    destroy_actor(hero);
}

static void a_state_or_a_window_drives_a_parameter(void) {
    const actor hero = create_actor("version 2\nparameter free float from state action none range 0.25 1\n"
                                    "parameter hot float from window hit damp 0.1\n"
                                    "clip bend\n window hit 0.2 0.9\nstate a clip zero\nslot action\n");
    CHECK_NEAR(value_of(hero, "free"), 1, 0);
    play(hero, "bend", NULL);
    tick(hero, 0.1);
    CHECK_NEAR(value_of(hero, "free"), 0.625, 1e-6);
    timeline(hero, 0.2, 10);
    CHECK_NEAR(value_of(hero, "hot"), 1 - 3 * exp(-2), 1e-9);
    destroy_actor(hero);
}

static void an_inertialization_covers_the_weight_that_it_changes(void) {
    const actor hero =
        create_actor("parameter go trigger\nparameter w float from state base b\n"
                     "state a clip zero\nstate b clip zero\ntransition a -> b inertialize 0.5 when go\n"
                     "layer top weight_by w\n state c clip sixty\n");
    fire(hero, "go");
    tick(hero, 1e-3);
    CHECK_NEAR(elbow(hero), 0, 0.01);
    tick(hero, 0.5);
    CHECK_NEAR(elbow(hero), 60, 1e-3);
    destroy_actor(hero);
}

static void a_parameter_scrubs_a_clip_with_its_events(void) {
    const actor hero =
        create_actor("version 2\nparameter t float\nclip slow\n event mid 1\nstate a clip slow time_by t\n");
    set_float(hero, "t", 0.5);
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 22.5, 1e-3);
    set_float(hero, "t", 1.5);
    CHECK_TEXT(timeline(hero, 1, 10), "mid@50");
    CHECK_NEAR(elbow(hero), 67.5, 1e-3);
    set_float(hero, "t", -3);
    tick(hero, 0);
    CHECK_NEAR(elbow(hero), 0, 1e-3);
    destroy_actor(hero);
}

static void distance_matching_moves_the_root_by_the_distance_left(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor(
            "version 2\nparameter left float\nparameter go trigger\nclip slide root_motion planar\n"
            "state a clip zero\nstate stop clip slide distance_by left\ntransition a -> stop when go\n");
        set_float(hero, "left", 1.5);
        fire(hero, "go");
        for (int frame = 0; frame <= RATES[i]; frame++) {
            const double share = 1 - (double)frame / RATES[i];
            set_float(hero, "left", 0.2 + 1.3 * share * share);
            tick(hero, 1.0 / RATES[i]);
            CHECK_NEAR(info(hero).location.translation.x, 1.3 * (1 - share * share), 1e-5);
        }
        CHECK_NEAR(current(hero, 0).phase, 0.9, 1e-6);
        destroy_actor(hero);
    }
}

static void a_landing_waits_for_the_ground_and_then_plays_on(void) {
    const actor hero = create_actor("version 2\nparameter height float 5\nclip bend\n curve above 0 2 0.4 0\n"
                                    "state land clip bend distance_by height curve above\n");
    static const double steps[][2] = {{5, 0},   {1, 0.2},  {1.5, 0.2}, {0.5, 0.3},
                                      {0, 0.4}, {0, 0.45}, {0, 0.5}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        set_float(hero, "height", steps[i][0]);
        tick(hero, 0.05);
        CHECK_NEAR(current(hero, 0).phase, steps[i][1], 1e-4);
    }
    destroy_actor(hero);
}

static void a_model_space_additive_turns_about_the_characters_axes(void) {
    // The delta raises the elbow by 60 degrees about Z, while the base has turned the shoulder about Y.
    const actor hero =
        create_actor("parameter w float 1\nclip up from sixty additive frame zero 0 model_space\n"
                     "state a clip veer once start 1\n"
                     "layer aim model_space_additive weight_by w\n state b clip up\n");
    tick(hero, 0);
    CHECK_VEC3(model_axis(posed(hero), ARM_ELBOW, vec3(0, 1, 0)), vec3(-sin(PI / 3), 0.5, 0), 1e-5);
    CHECK_VEC3(model_axis(hero.pose, ARM_HAND, vec3(1, 0, 0)), vec3(0, 0, -1), 1e-5);
    set_float(hero, "w", 0.5);
    tick(hero, 0);
    CHECK_VEC3(model_axis(posed(hero), ARM_ELBOW, vec3(0, 1, 0)), vec3(-0.5, sin(PI / 3), 0), 1e-5);
    destroy_actor(hero);
}

// It holds the elbow unturned.
static ls_constraints *stack_with_goal(actor hero) {
    ls_constraints *stack = NULL;
    CHECK_OK(ls_constraints_create(ls_graph_rig(ls_animator_graph(hero.animator)), NULL, &stack));
    ls_goal_desc level = orientation_goal(ARM_ELBOW, no_turn());
    level.label = "aim";
    level.ease_in = level.ease_out = 0;
    ls_goal_id goal = 0;
    CHECK_OK(ls_constraints_add_goal(stack, &level, &goal));
    return stack;
}

static double solved_elbow(actor hero, ls_constraints *stack) {
    tick(hero, 0.1);
    CHECK_OK(ls_animator_evaluate(hero.animator, hero.pose, stack));
    return degrees(hero.pose, ARM_ELBOW);
}

static void a_parameter_drives_a_labels_share(void) {
    const actor hero = create_actor("parameter share float 1\nlabel aim share\nstate a clip sixty\n");
    ls_constraints *stack = stack_with_goal(hero);
    CHECK_NEAR(solved_elbow(hero, stack), 0, 1e-3);
    set_float(hero, "share", 0.5);
    CHECK_NEAR(solved_elbow(hero, stack), 30, 1e-3);
    ls_constraints_destroy(stack);
    destroy_actor(hero);
}

static void a_goal_does_not_cancel_a_layer_after_ik(void) {
    const actor hero = create_actor("clip kick from thirty additive rest\nstate a clip sixty\n"
                                    "layer recoil additive after_ik\n state b clip kick\n");
    ls_constraints *stack = stack_with_goal(hero);
    CHECK_NEAR(solved_elbow(hero, stack), 30, 1e-3);
    CHECK_NEAR(elbow(hero), 90, 1e-3);
    for (int repeat = 0; repeat < 2; repeat++) {
        CHECK_OK(ls_animator_solve(hero.animator, hero.pose, stack));
        CHECK_NEAR(degrees(hero.pose, ARM_ELBOW), 30, 1e-3);
    }
    ls_constraints_destroy(stack);
    destroy_actor(hero);
}

#define KICK "clip kick from thirty additive rest\n"
#define PLAIN "state a clip sixty\n"
#define LATE KICK PLAIN "layer recoil additive after_ik\n state b clip kick\n"
#define EARLY KICK PLAIN "layer recoil additive\n state b clip kick\n"

static void an_inertialization_covers_the_weight_of_a_layer_after_ik(void) {
    const actor hero = create_actor("parameter go trigger\nparameter w float from state base b\n" KICK PLAIN
                                    "state b clip sixty\ntransition a -> b inertialize 0.4 when go\n"
                                    "layer recoil additive after_ik weight_by w\n state c clip kick\n");
    ls_constraints *stack = stack_with_goal(hero);
    CHECK_NEAR(solved_elbow(hero, stack), 0, 1e-3);
    fire(hero, "go");
    // 30 degrees times 3t^2 - 2t^3, at each quarter. The goal must not cancel the offset.
    static const double angles[] = {4.6875, 15, 25.3125, 30, 30};
    for (size_t i = 0; i < COUNT(angles); i++) {
        CHECK_NEAR(solved_elbow(hero, stack), angles[i], 0.01);
    }
    ls_constraints_destroy(stack);
    destroy_actor(hero);
}

static void a_swap_covers_the_layers_after_ik(void) {
    // The elbow before the swap and half-way through it, and then the latter with the goal.
    static const struct {
        const char *from;
        const char *to;
        double angles[3];
    } cases[] = {{LATE, PLAIN, {90, 75, 15}},
                 {PLAIN, LATE, {60, 75, 15}},
                 {EARLY, LATE, {90, 90, 15}},
                 {LATE, LATE, {90, 90, 30}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const actor hero = create_actor(cases[i].from);
        const actor twin = create_actor(cases[i].to);
        tick(hero, 0.1);
        CHECK_OK(ls_animator_swap_graph(hero.animator, ls_animator_graph(twin.animator), 0.4));
        CHECK_NEAR(elbow(hero), cases[i].angles[0], 0.01);
        tick(hero, 0.1);
        const checkpoint saved = save(hero, NULL);
        CHECK_OK(ls_animator_restore_state(twin.animator, NULL, saved.bytes, saved.size));
        ls_constraints *stack = stack_with_goal(hero);
        CHECK_NEAR(solved_elbow(hero, stack), cases[i].angles[2], 0.01);
        CHECK_NEAR(elbow(hero), cases[i].angles[1], 0.01);
        tick(twin, 0.1);
        CHECK(pose_hash(posed(twin)) == pose_hash(posed(hero)));
        ls_constraints_destroy(stack);
        destroy_actor(twin);
        destroy_actor(hero);
    }
}

static void mistakes_are_named(void) {
    CHECK_REFUSED("clip bend\n curve c 0.5 1 0.2 0\nstate a clip bend\n",
                  "line 2: clip 'bend' is malformed: the keys of curve 'c'");
    CHECK_REFUSED("parameter w float from curve c\nstate a clip bend\n",
                  "line 1: there is no curve named 'c'");
    CHECK_REFUSED("parameter w int from state base a\nstate a clip bend\n",
                  "line 1: only a float can be driven");
    CHECK_REFUSED("layer a after_ik\n state a clip bend\n", "line 1: the after_ik layers must be the last");
    CHECK_REFUSED("parameter d float\nstate a clip bend distance_by d\n",
                  "line 2: clip 'bend' covers no distance");
    CHECK_REFUSED("clip d from bend additive rest\nlayer a model_space_additive\n state a clip d\n",
                  "line 3: a model_space clip");
}

int main(void) {
    RUN(an_authored_curve_sets_a_layers_weight_in_the_same_tick);
    RUN(a_state_or_a_window_drives_a_parameter);
    RUN(an_inertialization_covers_the_weight_that_it_changes);
    RUN(a_parameter_scrubs_a_clip_with_its_events);
    RUN(distance_matching_moves_the_root_by_the_distance_left);
    RUN(a_landing_waits_for_the_ground_and_then_plays_on);
    RUN(a_model_space_additive_turns_about_the_characters_axes);
    RUN(a_parameter_drives_a_labels_share);
    RUN(a_goal_does_not_cancel_a_layer_after_ik);
    RUN(an_inertialization_covers_the_weight_of_a_layer_after_ik);
    RUN(a_swap_covers_the_layers_after_ik);
    RUN(mistakes_are_named);
    return 0;
}
