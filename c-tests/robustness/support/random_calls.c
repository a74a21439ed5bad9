#include "random_calls.h"

#include <float.h>

// C leaves the order of a call's arguments open, so a seed gives one sequence only for one compiler.

// SplitMix64, from 0 to 1.
static double uniform(random_calls *calls) {
    uint64_t bits = calls->seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) / 9007199254740992.0;
}

static uint32_t choice(random_calls *calls, size_t count) {
    return (uint32_t)(uniform(calls) * (double)count);
}

static uint32_t index_below(random_calls *calls, uint32_t count) {
    return uniform(calls) < calls->odd_share ? count + 100 : choice(calls, count);
}

static float number(random_calls *calls, double low, double high) {
    const float odd[] = {NAN, INFINITY, -1, 0, FLT_MAX, -FLT_MAX, 1e12F, 1e-30F};
    if (uniform(calls) < calls->odd_share) {
        return odd[choice(calls, COUNT(odd))];
    }
    return (float)(low + (high - low) * uniform(calls));
}

static ls_vec3 point(random_calls *calls, double height) {
    return vec3(number(calls, -0.6, 0.6), number(calls, height - 0.1, height + 0.1),
                number(calls, -0.6, 0.6));
}

static ls_quat rotation(random_calls *calls) {
    const ls_quat any = {number(calls, -0.2, 0.2), number(calls, -1, 1), 0, 1};
    return any;
}

static ls_mat4 frame_at(random_calls *calls, double height) {
    ls_mat4 frame = heading(90 * uniform(calls), point(calls, height));
    frame.m[5] = number(calls, 1, 1);
    return frame;
}

static ls_root_transform root_transform(random_calls *calls) {
    const ls_root_transform any = {point(calls, 0), rotation(calls)};
    return any;
}

static struct {
    saved_state state;
    uint64_t pose;
    double time;
} before;

static void remember(const player *self) {
    save_player(self, &before.state);
    before.pose = pose_hash(self->body.pose);
    before.time = ls_playhead_time(self->body.playhead);
}

static int check_call(random_calls *calls, check_place at, ls_status status) {
    static saved_state after;
    const player *self = calls->target;
    if (status == LS_OK) {
        calls->accepted++;
        return 1;
    }
    calls->refused++;
    save_player(self, &after);
    const int is_unchanged = are_states_equal(&before.state, &after) &&
                             before.pose == pose_hash(self->body.pose) &&
                             before.time == ls_playhead_time(self->body.playhead);
    if (status == LS_ERROR_INTERNAL || !is_unchanged) {
        fail(at, "did not fail cleanly: %s", ls_last_error_message());
    }
    return 0;
}

// Says whether the call succeeded.
#define CALL(call) (remember(calls->target), check_call(calls, AT(call), call))

static ls_goal_desc random_goal(random_calls *calls) {
    const uint32_t frames[] = {LS_FRAME_WORLD, LS_FRAME_CHARACTER, LS_FRAME_SLOT, LS_FRAME_PROVIDED};
    const ls_rig *rig = calls->target->body.rig;
    const uint32_t hand = joint_named(rig, choice(calls, 2) ? "hand_l" : "hand_r");
    const uint32_t kind = choice(calls, 6);
    ls_goal_desc desc = position_goal(hand, point(calls, 1.2));
    if (kind == 0) {
        desc = aim_goal(joint_named(rig, "head"), vec3(0, 0, 1), point(calls, 1.5));
    } else if (kind == 1) {
        desc = orientation_goal(hand, rotation(calls));
    } else if (kind == 2) {
        desc.subject = LS_SUBJECT_ROOT;
    } else if (kind == 3) {
        desc.pole_kind = LS_POLE_POINT;
        desc.pole = point(calls, 1);
    } else if (kind == 4) {
        desc.chain.root = joint_named(rig, "spine");
    }
    desc.frame = frames[choice(calls, COUNT(frames))];
    desc.frame_name = desc.frame == LS_FRAME_SLOT || desc.frame == LS_FRAME_PROVIDED ? "prop" : NULL;
    desc.label = choice(calls, 2) ? "hands" : NULL;
    desc.priority = (int32_t)choice(calls, 2);
    desc.max_lod = choice(calls, 3);
    desc.weight = number(calls, 0.3, 1);
    desc.ease_in = number(calls, 0, 0.3);
    return desc;
}

static void set_animator_input(random_calls *calls) {
    ls_animator *animator = calls->target->animator;
    const ls_root_transform location = root_transform(calls);
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.target = location;
    warp.end = number(calls, 0.2, 0.7);
    warp.max_shift = number(calls, 0, 2);
    warp.max_turn = number(calls, 0, 1);
    switch (choice(calls, 13)) {
    case 0:
        CALL(ls_animator_set_bool(animator, PARAMETER_ARMED, choice(calls, 2)));
        break;
    case 1:
        CALL(ls_animator_set_int(animator, index_below(calls, PARAMETER_COUNT), (int32_t)choice(calls, 3)));
        break;
    case 2:
        CALL(ls_animator_fire(animator, PARAMETER_WAVE));
        break;
    case 3:
        CALL(ls_animator_set_rate(animator, number(calls, -0.2, 2)));
        break;
    case 4:
        CALL(ls_animator_play(animator, index_below(calls, STATE_COUNT), index_below(calls, 2),
                              number(calls, 0, 0.3), number(calls, -1, 1)));
        break;
    case 5:
    case 6:
        CALL(ls_animator_seek(animator, index_below(calls, 2), number(calls, 0, 1)));
        break;
    case 7:
        CALL(ls_animator_set_location(animator, &location));
        break;
    case 8:
        CALL(ls_animator_accept_root_motion(animator, &location));
        break;
    case 9:
        CALL(choice(calls, 4) ? ls_animator_start_warp(animator, &warp) : ls_animator_cancel_warp(animator));
        break;
    case 10:
        CALL(ls_animator_shift_origin(animator, &location.translation));
        break;
    default:
        CALL(ls_animator_set_float(animator, PARAMETER_SPEED, number(calls, -1, 4)));
    }
}

static void set_goal_input(random_calls *calls) {
    ls_constraints *stack = calls->target->body.stack;
    ls_goal_id *goal = &calls->target->goals[choice(calls, GOAL_COUNT)];
    const ls_goal_desc desc = random_goal(calls);
    const ls_mat4 frame = frame_at(calls, 0);
    const ls_quat turned = rotation(calls);
    switch (choice(calls, 14)) {
    case 0:
        CALL(ls_constraints_set_goal_weight(stack, *goal, number(calls, 0, 1)));
        break;
    case 1:
        CALL(ls_constraints_set_goal_target(stack, *goal, &desc.position, &turned));
        break;
    case 2:
        CALL(ls_constraints_glide_goal_target(stack, *goal, &desc.position, &turned));
        break;
    case 3:
        CALL(ls_constraints_set_goal_pole(stack, *goal, &desc.position));
        break;
    case 4:
        CALL(ls_constraints_set_goal_phase(stack, *goal, number(calls, 0, 1)));
        break;
    case 5:
        CALL(ls_constraints_suppress_label(stack, "hands", number(calls, 0, 1)));
        break;
    case 6:
        CALL(ls_constraints_release_label(stack, "hands"));
        break;
    case 7:
        CALL(choice(calls, 4) ? ls_constraints_bind(stack, "prop", choice(calls, 2), &frame)
                              : ls_constraints_unbind(stack, "prop"));
        break;
    case 8:
        CALL(ls_constraints_bind_socket(stack, "prop", "grip", &frame));
        break;
    case 9:
        CALL(ls_constraints_provide_frame(stack, "prop", &frame));
        break;
    case 10:
        CALL(ls_constraints_feed_tags_at(stack, calls->target->assets->tags, number(calls, 0, 1),
                                         number(calls, 0, 1)));
        break;
    default:
        CALL(ls_constraints_release_goal(stack, *goal));
        CALL(ls_constraints_add_goal(stack, &desc, goal));
    }
}

static void set_ground(random_calls *calls, uint32_t leg) {
    ls_ground_hit hit = level_hit(point(calls, 0));
    hit.normal.x = number(calls, -0.3, 0.3);
    hit.age = choice(calls, 4) ? 0 : number(calls, 0, 0.1);
    hit.has_ahead = choice(calls, 2);
    hit.ahead = point(calls, 0.1);
    if (choice(calls, 4) == 0) {
        hit.platform = 1;
        hit.platform_transform = frame_at(calls, 0);
    } else if (choice(calls, 10) == 0) {
        hit.position = vec3(FLT_MAX, FLT_MAX, FLT_MAX);
    }
    CALL(ls_constraints_set_ground(calls->target->body.stack, leg, choice(calls, 20) ? &hit : NULL));
}

static void set_stack_input(random_calls *calls) {
    ls_constraints *stack = calls->target->body.stack;
    const ls_mat4 frame = frame_at(calls, 0);
    const ls_vec3 origin = point(calls, 0);
    switch (choice(calls, 13)) {
    case 0:
        CALL(ls_constraints_set_world(stack, &frame));
        break;
    case 1:
        CALL(ls_constraints_set_lod(stack, choice(calls, 3)));
        break;
    case 2:
        CALL(ls_constraints_set_frames_until_solve(stack, choice(calls, 3)));
        break;
    case 3:
        CALL(ls_constraints_set_importance(stack, number(calls, 0, 2)));
        break;
    case 4:
        CALL(choice(calls, 3) ? ls_constraints_settle(stack) : ls_constraints_reset(stack));
        break;
    case 5:
        CALL(ls_constraints_accept_root(stack));
        break;
    case 6:
        CALL(ls_constraints_shift_origin(stack, &origin));
        break;
    case 7:
        CALL(ls_constraints_move_platform(stack, 1, &frame));
        break;
    case 8:
        CALL(ls_constraints_feed_contact(stack, index_below(calls, LEG_COUNT), number(calls, 0, 1)));
        break;
    case 9:
        CALL(ls_constraints_feed_contacts_at(stack, calls->target->assets->contacts, number(calls, 0, 1),
                                             number(calls, 0, 1)));
        break;
    case 10:
        set_ground(calls, index_below(calls, LEG_COUNT));
        break;
    default:
        CALL(ls_constraints_set_interval(stack, choice(calls, 4)));
    }
}

void call_random_setter(random_calls *calls) {
    void (*const kinds[])(random_calls *) = {set_animator_input, set_goal_input, set_stack_input};
    kinds[choice(calls, COUNT(kinds))](calls);
}

int run_random_frame(random_calls *calls) {
    ls_animator *animator = calls->target->animator;
    const figure *body = &calls->target->body;
    if (choice(calls, 10)) {
        CALL(ls_animator_tick(animator, number(calls, 0.005, 0.06)));
    }
    for (uint32_t leg = 0; leg < LEG_COUNT && choice(calls, 4); leg++) {
        set_ground(calls, leg);
    }
    switch (choice(calls, 8)) {
    case 0:
        return 0;
    case 1:
        return CALL(ls_animator_evaluate(animator, body->pose, NULL));
    case 2:
        return CALL(ls_animator_evaluate(animator, body->pose, NULL)) &&
               CALL(ls_animator_solve(animator, body->pose, body->stack));
    default:
        return CALL(ls_animator_evaluate(animator, body->pose, body->stack));
    }
}

static void mix(random_calls *calls) {
    const figure *body = &calls->target->body;
    ls_mixer *mixer = NULL;
    ls_blend_input inputs[2];
    CHECK_OK(ls_mixer_create(body->rig, NULL, &mixer));
    for (size_t i = 0; i < COUNT(inputs); i++) {
        ls_blend_input_init(&inputs[i], sizeof inputs[i]);
        inputs[i].playhead = body->playhead;
        inputs[i].weight = number(calls, 0, 1);
    }
    CALL(ls_mixer_blend(mixer, body->pose, inputs, COUNT(inputs)));
    CALL(ls_mixer_layer(mixer, body->pose, inputs, index_below(calls, 3)));
    ls_mixer_destroy(mixer);
}

static void solve_standalone(random_calls *calls) {
    const figure *body = &calls->target->body;
    ls_reach_desc reach;
    ls_reach_desc_init(&reach, sizeof reach);
    reach.chain.end = index_below(calls, ls_rig_joint_count(body->rig));
    reach.target = point(calls, 1);
    reach.weight = number(calls, 0, 1);
    CALL(ls_ik_reach(body->pose, &reach, NULL, NULL));
    ls_aim_desc aim;
    ls_aim_desc_init(&aim, sizeof aim);
    aim.end = reach.chain.end;
    aim.target = reach.target;
    aim.forward = point(calls, 0);
    CALL(ls_ik_aim(body->pose, &aim, NULL, NULL));
    const ls_limits *limits = ls_setup_limits(calls->target->assets->setup);
    CALL(ls_limits_apply(limits, body->pose, NULL, number(calls, 0, 0.1), NULL));
}

static void set_transforms(random_calls *calls) {
    const figure *body = &calls->target->body;
    const uint32_t count = ls_rig_joint_count(body->rig);
    ls_transform transforms[64];
    CHECK_OK(ls_pose_local_transforms(body->pose, transforms, COUNT(transforms)));
    // The last is checked last, after the others could have been written.
    transforms[0].rotation = turn(0, 1, 0, 90 * uniform(calls));
    transforms[count - 1].rotation = rotation(calls);
    CALL(ls_pose_set_local_transforms(body->pose, transforms, count));
    CALL(ls_pose_set_local_transform(body->pose, index_below(calls, count), &transforms[count - 1]));
}

void call_random_pose_function(random_calls *calls) {
    const player *self = calls->target;
    const figure *body = &self->body;
    static saved_state damaged;
    switch (choice(calls, 11)) {
    case 0:
        CALL(ls_playhead_advance(body->playhead, number(calls, 0, 0.1)));
        break;
    case 1:
        CALL(ls_playhead_seek(body->playhead, number(calls, 0, 1)));
        break;
    case 2:
        CALL(ls_pose_set_blend(body->pose, body->playhead, body->playhead, number(calls, 0, 1)));
        break;
    case 3:
        CALL(ls_constraints_solve(body->stack, body->pose, number(calls, 0, 0.1)));
        break;
    case 4:
        CALL(ls_constraints_feed_tags(body->stack, self->assets->tags, body->playhead, 1));
        break;
    case 5:
        CALL(ls_constraints_feed_contacts(body->stack, self->assets->contacts, body->playhead,
                                          number(calls, 0, 1)));
        break;
    case 6:
        CALL(ls_animator_interpolate(self->animator, number(calls, 0, 1), body->pose));
        break;
    case 7:
        mix(calls);
        break;
    case 8:
        solve_standalone(calls);
        break;
    case 9:
        set_transforms(calls);
        break;
    default:
        save_player(self, &damaged);
        damaged.bytes[choice(calls, damaged.size)] ^= 1;
        run_random_frame(calls);
        CHECK(!CALL(ls_animator_restore_state(self->animator, body->stack, damaged.bytes, damaged.size)));
    }
}
