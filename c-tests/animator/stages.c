// What an evaluation gives the constraint stack, and that one which fails changes nothing.

#include "actor.h"

static ls_rig *rig;
// Through the clip "thirty" the hand is held at HELD, and through "sixty" a little higher.
static ls_setup *setup;
static const ls_vec3 HELD = {1, 0.2F, 0};

static actor tagged(const char *text) {
    const ls_tag_track *tracks[2];
    CHECK_OK(ls_setup_find_tag_track(setup, "thirty", &tracks[0]));
    CHECK_OK(ls_setup_find_tag_track(setup, "sixty", &tracks[1]));
    ls_graph_options options;
    ls_graph_options_init(&options, sizeof options);
    options.tag_tracks = tracks;
    options.tag_track_count = COUNT(tracks);
    ls_graph *graph = NULL;
    actor made = {NULL, rest_pose(rig)};
    CHECK_OK(ls_graph_parse(rig, text, &options, &graph));
    CHECK_OK(ls_animator_create(graph, NULL, &made.animator));
    ls_graph_release(graph);
    return made;
}

static ls_constraints *stack_for(uint32_t goals, ls_bool lends_scratch) {
    ls_constraints_options options;
    ls_constraints_options_init(&options, sizeof options);
    options.goal_capacity = goals;
    options.lends_scratch = lends_scratch;
    ls_constraints *stack = NULL;
    CHECK_OK(ls_constraints_create(rig, &options, &stack));
    return stack;
}

static ls_vec3 hand_after(actor actor, ls_constraints *stack, int frames) {
    for (int i = 0; i < frames; i++) {
        tick(actor, 1.0 / 60);
        CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, stack));
    }
    return model_position(actor.pose, ARM_HAND);
}

static void a_tag_loses_its_weight_under_a_layer_that_hides_its_joint(void) {
    static const struct {
        const char *layer;
        int is_hidden;
    } cases[] = {{"mask lower\nstate s clip ninety", 1},
                 {"model_space mask lower\nstate s clip ninety", 1},
                 {"mask upper\nstate s clip ninety", 0},
                 {"additive mask lower\nstate s clip delta", 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[256];
        (void)snprintf(
            text, sizeof text,
            "mask lower\nsubtree Elbow\nmask upper\njoint Shoulder 1\nclip delta from ninety additive rest\n"
            "layer a\nstate s clip thirty\nlayer b %s",
            cases[i].layer);
        const actor actor = tagged(text);
        ls_constraints *stack = stack_for(4, 0);
        CHECK_VEC3(hand_after(actor, stack, 60), cases[i].is_hidden ? vec3(1, 2, 0) : HELD, 1e-3);
        ls_constraints_destroy(stack);
        destroy_actor(actor);
    }
}

static void a_rate_of_zero_freezes_the_fades_of_goals(void) {
    const actor actor = tagged("state s clip thirty");
    ls_constraints *stack = stack_for(4, 0);
    const ls_vec3 fading = hand_after(actor, stack, 3);
    CHECK(distance(fading, HELD) > 0.1);
    CHECK_OK(ls_animator_set_rate(actor.animator, 0));
    CHECK_VEC3(hand_after(actor, stack, 60), fading, 1e-5);
    CHECK_OK(ls_animator_set_rate(actor.animator, 1));
    CHECK_VEC3(hand_after(actor, stack, 60), HELD, 1e-3);
    ls_constraints_destroy(stack);
    destroy_actor(actor);
}

static void a_failed_evaluation_changes_nothing(void) {
    for (ls_bool lacks_scratch = 0; lacks_scratch < 2; lacks_scratch++) {
        const actor actor = tagged("parameter x float 0.5\nstate s blend1d x\npoint thirty 0\npoint sixty 1");
        ls_constraints *stack = stack_for(lacks_scratch ? 2 : 1, lacks_scratch);
        tick(actor, 0.1);
        const checkpoint before = save(actor, stack);
        const uint64_t pose = pose_hash(actor.pose);
        CHECK_FAILS(ls_animator_evaluate(actor.animator, actor.pose, stack),
                    lacks_scratch ? LS_ERROR_INVALID_ARGUMENT : LS_ERROR_CAPACITY_EXCEEDED,
                    lacks_scratch ? "scratch" : "goal");
        const checkpoint after = save(actor, stack);
        CHECK(are_equal(&before, &after) && pose_hash(actor.pose) == pose);
        ls_constraints_destroy(stack);
        destroy_actor(actor);
    }
}

static void a_clip_that_plays_twice_needs_room_for_its_tag_once(void) {
    const actor actor = tagged("parameter x float 0.5\nstate s blend1d x\npoint thirty 0\npoint thirty 1");
    ls_constraints *stack = stack_for(1, 0);
    CHECK_VEC3(hand_after(actor, stack, 60), HELD, 1e-3);
    ls_constraints_destroy(stack);
    destroy_actor(actor);
}

static void a_seek_on_a_held_frame_is_in_the_checkpoint(void) {
    for (int frames = 4; frames < 6; frames++) {
        actor actors[2];
        ls_constraints *stacks[2];
        for (size_t i = 0; i < 2; i++) {
            actors[i] = tagged("state s clip slow");
            stacks[i] = stack_for(4, 0);
            CHECK_OK(ls_constraints_set_setup(stacks[i], setup));
            CHECK_OK(ls_constraints_set_interval(stacks[i], 2));
        }
        hand_after(actors[0], stacks[0], frames);
        CHECK_OK(ls_animator_seek(actors[0].animator, 0, 1.5));
        hand_after(actors[0], stacks[0], 1);
        const checkpoint saved = save(actors[0], stacks[0]);
        CHECK_OK(ls_animator_restore_state(actors[1].animator, stacks[1], saved.bytes, saved.size));
        for (size_t i = 0; i < 2; i++) {
            hand_after(actors[i], stacks[i], 3);
            // The speed limit does not hold the elbow back after the seek.
            CHECK_NEAR(degrees(actors[i].pose, ARM_ELBOW), 45 * (1.5 + 4.0 / 60), 1e-2);
            ls_constraints_destroy(stacks[i]);
            destroy_actor(actors[i]);
        }
    }
}

int main(void) {
    rig = arm_with_clips();
    CHECK_OK(
        ls_setup_parse(rig, NULL,
                       "tag thirty 0 end position Hand at 1 0.2 0\ntag sixty 0 end position Hand at 1 0.4 0\n"
                       "limit Elbow cone 1 0 0 170 speed 200",
                       &setup));
    RUN(a_tag_loses_its_weight_under_a_layer_that_hides_its_joint);
    RUN(a_rate_of_zero_freezes_the_fades_of_goals);
    RUN(a_failed_evaluation_changes_nothing);
    RUN(a_clip_that_plays_twice_needs_room_for_its_tag_once);
    RUN(a_seek_on_a_held_frame_is_in_the_checkpoint);
    ls_setup_release(setup);
    ls_rig_release(rig);
    return 0;
}
