// The mannequin under its own graph, with a constraint stack: checkpoints, skipped poses, captures and tags.

#include "actor.h"

static const double STEP = 1.0 / 60;
static ls_rig *rig;
static ls_graph *graph;
static ls_tag_track *tags;

static ls_goal_desc reach(const char *hand, ls_vec3 target) {
    ls_goal_desc goal;
    ls_goal_desc_init(&goal, sizeof goal);
    goal.chain.end = joint_named(rig, hand);
    goal.position = target;
    goal.ease_in = goal.ease_out = 0.5F;
    return goal;
}

// While it waves, its left hand goes to its hip.
static void load(void) {
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &rig));
    const ls_goal_desc goal = reach("hand_l", vec3(0.25, 1.05, 0.1));
    ls_tag_desc tag;
    ls_tag_desc_init(&tag, sizeof tag);
    tag.goal = &goal;
    tag.end = 1.8;
    CHECK_OK(ls_tag_track_build(rig, clip_named(rig, "wave"), &tag, 1, &tags));
    const ls_tag_track *tracks[] = {tags};
    ls_graph_options options;
    ls_graph_options_init(&options, sizeof options);
    options.tag_tracks = tracks;
    options.tag_track_count = 1;
    CHECK_OK(ls_graph_load(rig, source_path("assets/mannequin.graph"), &options, &graph));
}

static actor mannequin(void) {
    actor made = {NULL, rest_pose(rig)};
    CHECK_OK(ls_animator_create(graph, NULL, &made.animator));
    return made;
}

static ls_constraints *empty_stack(void) {
    ls_constraints *stack = NULL;
    CHECK_OK(ls_constraints_create(rig, NULL, &stack));
    return stack;
}

static ls_constraints *stack_with_legs(void) {
    const char text[] = "leg left foot_l\nleg right foot_r";
    ls_constraints *stack = empty_stack();
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_parse(rig, NULL, text, &setup));
    CHECK_OK(ls_constraints_set_setup(stack, setup));
    ls_setup_release(setup);
    return stack;
}

// Moves the stack with the root, over a floor 3 cm above the clips'. Gives the number of planted feet.
static int stand(actor actor, ls_constraints *stack) {
    const ls_mat4 world = translation(0, 0, info(actor).location.translation.z);
    CHECK_OK(ls_constraints_set_world(stack, &world));
    int planted = 0;
    for (uint32_t leg = 0; leg < 2; leg++) {
        ls_ground_hit hit;
        ls_ground_hit_init(&hit, sizeof hit);
        ls_vec3 heel;
        CHECK_OK(ls_constraints_foot_probe(stack, posed(actor), leg, &heel, &hit.position));
        hit.position.y = 0.03F;
        CHECK_OK(ls_constraints_set_ground(stack, leg, &hit));
        ls_foot_report foot;
        ls_foot_report_init(&foot, sizeof foot);
        CHECK_OK(ls_constraints_foot_report(stack, leg, &foot));
        planted += foot.contact == LS_CONTACT_PLANTED;
    }
    return planted;
}

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    }
    return hash;
}

static void drive(actor actor, int frame) {
    set_float(actor, "speed", frame % 200 < 170 ? 2 + 1.5 * sin(frame * 0.03) : 0);
    if (frame % 130 == 5) {
        fire(actor, "wave");
    }
    if (frame % 110 == 60) {
        CHECK_OK(ls_animator_play(actor.animator, 1, LS_HANDOVER_INERTIALIZE, 0.3, 0.4));
    }
    tick(actor, STEP);
}

typedef struct outcome {
    uint64_t control;
    uint64_t poses;
    uint32_t events;
    size_t largest_checkpoint;
} outcome;

static void note_control(outcome *seen, actor actor) {
    ls_event events[32];
    const ls_root_transform step = root_motion(actor);
    CHECK_OK(ls_animator_events(actor.animator, events, COUNT(events)));
    for (uint32_t i = 0; i < ls_animator_event_count(actor.animator); i++, seen->events++) {
        const double fields[] = {events[i].id, events[i].offset, events[i].weight, events[i].clip};
        seen->control = mix(seen->control, fields, sizeof fields);
    }
    seen->control = mix(seen->control, &step, sizeof step);
}

// Evaluates one tick in `every`, or none if that is zero.
static outcome run(actor actor, ls_constraints *stack, int first, int count, int every) {
    outcome seen = {1, 1, 0, 0};
    for (int frame = first; frame < first + count; frame++) {
        drive(actor, frame);
        note_control(&seen, actor);
        if (every > 0 && frame % every == 0) {
            CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, stack));
            const uint64_t hash = pose_hash(actor.pose);
            seen.poses = mix(seen.poses, &hash, sizeof hash);
        }
        size_t size = 0;
        CHECK_OK(ls_animator_state_size(actor.animator, stack, &size));
        seen.largest_checkpoint = size > seen.largest_checkpoint ? size : seen.largest_checkpoint;
    }
    return seen;
}

static void a_checkpoint_in_mid_fade_with_goals_easing_gives_the_same_300_ticks(void) {
    const actor actor = mannequin();
    ls_constraints *stack = empty_stack();
    const ls_goal_desc desc = reach("foot_r", vec3(-0.1, 0.3, 0.2));
    ls_goal_id goal = 0;
    CHECK_OK(ls_constraints_add_goal(stack, &desc, &goal));
    run(actor, stack, 0, 12, 1);
    ls_goal_report tag;
    ls_goal_report_init(&tag, sizeof tag);
    CHECK_OK(ls_constraints_tag_report(stack, tags, 0, &tag));
    CHECK(current(actor, 0).weight < 1 && current(actor, 1).weight < 1 && tag.weight > 0 && tag.weight < 1);

    const checkpoint saved = save(actor, stack);
    const outcome first = run(actor, stack, 12, 300, 1);
    const checkpoint end = save(actor, stack);
    printf("checkpoints with the stack: %zu bytes, at most %zu\n", saved.size, first.largest_checkpoint);
    CHECK(first.events > 8 && first.largest_checkpoint < 2048);

    const struct actor fresh = mannequin();
    ls_constraints *fresh_stack = empty_stack();
    for (int round = 0; round < 2; round++) {
        const struct actor again = round ? fresh : actor;
        ls_constraints *its_stack = round ? fresh_stack : stack;
        CHECK_FAILS(ls_animator_restore_state(again.animator, NULL, saved.bytes, saved.size),
                    LS_ERROR_INVALID_ARGUMENT, "with a constraint stack");
        CHECK_OK(ls_animator_restore_state(again.animator, its_stack, saved.bytes, saved.size));
        const outcome second = run(again, its_stack, 12, 300, 1);
        const checkpoint second_end = save(again, its_stack);
        CHECK(second.control == first.control && second.poses == first.poses && are_equal(&end, &second_end));
        destroy_actor(again);
        ls_constraints_destroy(its_stack);
    }
}

static void planted_feet_come_back_with_the_checkpoint(void) {
    static checkpoint saved;
    uint64_t hashes[2] = {1, 1};
    for (int round = 0; round < 2; round++) {
        const actor actor = mannequin();
        ls_constraints *stack = stack_with_legs();
        set_float(actor, "speed", 1.3);
        CHECK_OK(round ? ls_animator_restore_state(actor.animator, stack, saved.bytes, saved.size) : LS_OK);
        for (int frame = round * 64; frame < 160; frame++) {
            saved = frame == 64 && round == 0 ? save(actor, stack) : saved;
            tick(actor, STEP);
            const int planted = stand(actor, stack);
            CHECK(frame != 64 || planted > 0);
            CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, stack));
            const uint64_t hash = pose_hash(actor.pose);
            hashes[round] = frame < 64 ? 1 : mix(hashes[round], &hash, sizeof hash);
        }
        destroy_actor(actor);
        ls_constraints_destroy(stack);
    }
    printf("checkpoint with planted feet: %zu bytes\n", saved.size);
    CHECK(hashes[0] == hashes[1] && saved.size < 2048);
}

static void control_is_the_same_whether_poses_are_evaluated_each_tick_each_fourth_or_never(void) {
    const int intervals[] = {1, 4, 0};
    outcome seen[3];
    uint64_t last_poses[3];
    for (size_t i = 0; i < COUNT(intervals); i++) {
        const actor actor = mannequin();
        ls_constraints *stack = empty_stack();
        seen[i] = run(actor, stack, 0, 290, intervals[i]);
        CHECK(info(actor).is_inertializing && info(actor).location.translation.z > 5);
        last_poses[i] = pose_hash(posed(actor));
        CHECK(seen[i].events > 8 && seen[i].control == seen[0].control && last_poses[i] == last_poses[0]);
        destroy_actor(actor);
        ls_constraints_destroy(stack);
    }
}

static void a_capture_replays_with_nothing_but_the_rig(void) {
    static unsigned char bytes[16384];
    const actor live = mannequin();
    run(live, NULL, 0, 20, 0);
    CHECK_OK(ls_animator_start_capture(live.animator, sizeof bytes));
    const outcome expected = run(live, NULL, 20, 300, 0);
    size_t size = 0;
    CHECK(info(live).is_capturing);
    CHECK_OK(ls_animator_capture_size(live.animator, &size));
    CHECK_OK(ls_animator_copy_capture(live.animator, bytes, sizeof bytes));

    ls_replay *replay = NULL;
    actor replayed = {NULL, rest_pose(rig)};
    CHECK_FAILS(ls_replay_create(rig, bytes, 40, &replay), LS_ERROR_INVALID_ARGUMENT, "the capture");
    CHECK_OK(ls_replay_create(rig, bytes, size, &replay));
    CHECK_OK(ls_replay_start(replay, &replayed.animator));
    outcome seen = {1, 1, 0, 0};
    for (ls_bool has_ticked = 1; has_ticked;) {
        CHECK_OK(ls_replay_step(replay, replayed.animator, &has_ticked));
        if (has_ticked) {
            note_control(&seen, replayed);
        }
    }
    CHECK(seen.control == expected.control && pose_hash(posed(replayed)) == pose_hash(posed(live)));
    ls_replay_destroy(replay);
    destroy_actor(replayed);
    destroy_actor(live);
}

static void a_replay_on_other_clips_says_where_it_parts(void) {
    unsigned char bytes[1024];
    const actor live = create_actor("clip veer root_motion planar\nstate s clip veer");
    CHECK_OK(ls_animator_start_capture(live.animator, sizeof bytes));
    tick(live, 0.1);
    size_t size = 0;
    CHECK_OK(ls_animator_capture_size(live.animator, &size));
    CHECK_OK(ls_animator_copy_capture(live.animator, bytes, sizeof bytes));
    ls_rig *other = with_clip(build_arm(), arm_turn("veer", ARM_SHOULDER, no_turn(), turn(0, 1, 0, 10), 1));
    ls_replay *replay = NULL;
    ls_animator *animator = NULL;
    ls_bool has_ticked = 0;
    CHECK_OK(ls_replay_create(other, bytes, size, &replay));
    CHECK_OK(ls_replay_start(replay, &animator));
    CHECK_FAILS(ls_replay_step(replay, animator, &has_ticked), LS_ERROR_REPLAY_DIVERGED, "tick 1");
    ls_animator_destroy(animator);
    ls_replay_destroy(replay);
    ls_rig_release(other);
    destroy_actor(live);
}

static void tags_reach_the_stack_which_is_solved_unless_a_group_has_claimed_it(void) {
    for (int is_claimed = 0; is_claimed < 2; is_claimed++) {
        const actor actor = mannequin();
        const ls_member member = {empty_stack(), actor.pose};
        const uint32_t hand = joint_named(rig, "hand_l");
        ls_scheduler *scheduler = NULL;
        CHECK_OK(ls_scheduler_create(NULL, &scheduler));
        CHECK_OK(is_claimed ? ls_scheduler_claim(scheduler, member.constraints, 1) : LS_OK);
        fire(actor, "wave");
        for (int frame = 0; frame < 10; frame++) {
            tick(actor, 0.05);
            tick(actor, 0.05);
            CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, member.constraints));
            const uint64_t once = pose_hash(actor.pose);
            CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, member.constraints));
            CHECK(pose_hash(actor.pose) == once);
            if (is_claimed) {
                CHECK(pose_hash(posed(actor)) == once);
                CHECK_OK(ls_scheduler_begin_frame(scheduler));
                CHECK_OK(ls_scheduler_solve(scheduler, &member, 1, 0.1, NULL));
            }
        }
        CHECK_VEC3(model_position(actor.pose, hand), vec3(0.25, 1.05, 0.1), 1e-3);
        CHECK(distance(model_position(posed(actor), hand), vec3(0.25, 1.05, 0.1)) > 0.05);
        ls_scheduler_destroy(scheduler);
        ls_constraints_destroy(member.constraints);
        destroy_actor(actor);
    }
}

int main(void) {
    load();
    RUN(a_checkpoint_in_mid_fade_with_goals_easing_gives_the_same_300_ticks);
    RUN(planted_feet_come_back_with_the_checkpoint);
    RUN(control_is_the_same_whether_poses_are_evaluated_each_tick_each_fourth_or_never);
    RUN(a_capture_replays_with_nothing_but_the_rig);
    RUN(a_replay_on_other_clips_says_where_it_parts);
    RUN(tags_reach_the_stack_which_is_solved_unless_a_group_has_claimed_it);
    ls_graph_release(graph);
    ls_tag_track_release(tags);
    ls_rig_release(rig);
    return 0;
}
