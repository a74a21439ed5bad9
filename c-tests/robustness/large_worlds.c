// Far from the origin, and shifting it.

#include "player.h"

static player_assets assets;

static ls_foot_report foot_report(const figure *body, uint32_t leg) {
    ls_foot_report report;
    ls_foot_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_foot_report(body->stack, leg, &report));
    return report;
}

static int is_down(const figure *body, uint32_t leg) {
    const uint32_t contact = foot_report(body, leg).contact;
    return contact == LS_CONTACT_PLANTING || contact == LS_CONTACT_PLANTED;
}

// The share of two seconds' walk on level ground in which the left foot is down.
static double share_in_contact(double far, int rate) {
    player self = create_player(&assets, NULL);
    int down = 0;
    for (int frame = 0; frame < 2 * rate; frame++) {
        const ls_vec3 where = vec3(far, 0, far + 1.3 * frame / rate);
        const ls_mat4 world = heading(0, where);
        const ls_ground_hit hit = level_hit(where);
        CHECK_OK(ls_constraints_set_world(self.body.stack, &world));
        for (uint32_t leg = 0; leg < LEG_COUNT; leg++) {
            CHECK_OK(ls_constraints_set_ground(self.body.stack, leg, &hit));
        }
        step(&self.body, 1.0 / rate);
        down += is_down(&self.body, 0);
    }
    destroy_player(&self);
    return down / (2.0 * rate);
}

static void feet_plant_as_often_at_10_km(void) {
    for (int rate = 60; rate <= 240; rate *= 4) {
        const double near = share_in_contact(0, rate);
        CHECK(near > 0.3);
        CHECK_NEAR(share_in_contact(10000, rate), near, 0.05 * near);
    }
}

// A walk up a ramp, with a goal of every kind that holds a world position. The host's origin is at `origin`.
typedef struct scene {
    player self;
    ls_vec3 origin;
} scene;

typedef enum ground_kind {
    STATIC_WORLD,
    PLATFORM_WITHOUT_TRANSFORM,
    MOVING_PLATFORM,
    GROUND_KIND_COUNT
} ground_kind;

static scene create_scene(uint32_t interval) {
    ls_constraints_options options;
    ls_constraints_options_init(&options, sizeof options);
    // It concerns only the metric goal.
    options.world_units_per_metre = 2;
    scene made = {create_player(&assets, &options), vec3(0, 0, 0)};
    figure *body = &made.self.body;
    const ls_mat4 prop = translation(-0.3, 1.2, 0.9);
    CHECK_OK(ls_constraints_set_interval(body->stack, interval));
    CHECK_OK(ls_constraints_bind(body->stack, "prop", 1, &prop));
    ls_goal_desc descs[] = {position_goal(joint_named(assets.rig, "hand_l"), vec3(0.3, 1.2, 0.8)),
                            position_goal(joint_named(assets.rig, "hand_r"), vec3(0, 0, 0)),
                            aim_goal(joint_named(assets.rig, "head"), vec3(0, 0, 1), vec3(0.5, 0.8, 1.5)),
                            position_goal(joint_named(assets.rig, "hand_l"), vec3(0, 0.05, 0))};
    descs[0].pole_kind = LS_POLE_POINT;
    descs[0].pole_space = LS_POLE_SPACE_WORLD;
    descs[0].pole = vec3(1, 1, 0);
    descs[0].ease_in = 0.5F;
    descs[1].frame = LS_FRAME_SLOT;
    descs[1].frame_name = "prop";
    descs[2].is_metric = 1;
    descs[3].is_additive = 1;
    for (size_t i = 0; i < GOAL_COUNT; i++) {
        made.self.goals[i] = add_goal(body, &descs[i]);
    }
    return made;
}

static void set_inputs(scene *at, ground_kind ground, int frame) {
    figure *body = &at->self.body;
    const double time = frame / 60.0;
    const double rise = ground == MOVING_PLATFORM ? 0.2 * time : 0;
    const ls_mat4 world = heading(0, minus(vec3(0, rise + 0.13 * time, 1.3 * time), at->origin));
    CHECK_OK(ls_constraints_set_world(body->stack, &world));
    animate(body, 1.0 / 60);
    for (uint32_t leg = 0; leg < LEG_COUNT; leg++) {
        ls_ground_hit hit = level_hit(vec3(0, 0, 0));
        ls_vec3 ignored;
        CHECK_OK(ls_constraints_foot_probe_ahead(body->stack, body->pose, leg, &ignored, &hit.position,
                                                 &hit.ahead));
        hit.position.y = (float)(rise + 0.1 * (hit.position.z + at->origin.z) - at->origin.y);
        hit.ahead.y = (float)(rise + 0.1 * (hit.ahead.z + at->origin.z) - at->origin.y);
        hit.has_ahead = 1;
        hit.normal = vec3(0, 1, -0.1);
        hit.platform = ground == STATIC_WORLD ? 0 : 7;
        if (ground == MOVING_PLATFORM) {
            hit.platform_transform = heading(0, minus(vec3(1, rise, 0), at->origin));
        }
        CHECK_OK(ls_constraints_set_ground(body->stack, leg, &hit));
    }
    // So a glide is under way, and a lost target is fading out, when the origin shifts.
    if (frame == 18) {
        const ls_vec3 higher = minus(vec3(0.3, 1.5, 0.9), at->origin);
        CHECK_OK(ls_constraints_glide_goal_target(body->stack, at->self.goals[0], &higher, NULL));
    } else if (frame == 24) {
        CHECK_OK(ls_constraints_unbind(body->stack, "prop"));
    }
}

static void shift(scene *at, ls_vec3 origin) {
    CHECK_OK(ls_constraints_shift_origin(at->self.body.stack, &origin));
    at->origin = plus(at->origin, origin);
}

static void shifting_the_origin_changes_no_pose(void) {
    for (int run = 0; run < GROUND_KIND_COUNT + 1; run++) {
        const ground_kind ground = (ground_kind)(run % GROUND_KIND_COUNT);
        const uint32_t interval = run < GROUND_KIND_COUNT ? 1 : 3;
        scene still = create_scene(interval);
        scene shifted = create_scene(interval);
        int down = 0;
        for (int frame = 0; frame < 40; frame++) {
            if (frame % 10 == 0) {
                shift(&shifted, vec3(8, -4, 2));
            }
            set_inputs(&still, ground, frame);
            set_inputs(&shifted, ground, frame);
            // Also while hits are waiting for the solve.
            if (frame == 27) {
                shift(&shifted, vec3(-16, 1, 4));
            }
            CHECK_OK(ls_constraints_solve(still.self.body.stack, still.self.body.pose, 1.0 / 60));
            CHECK_OK(ls_constraints_solve(shifted.self.body.stack, shifted.self.body.pose, 1.0 / 60));
            for (uint32_t joint = 0; joint < ls_rig_joint_count(assets.rig); joint++) {
                CHECK_VEC3(model_position(shifted.self.body.pose, joint),
                           model_position(still.self.body.pose, joint), 2e-4);
            }
            const ls_vec3 target = goal_report(&shifted.self.body, shifted.self.goals[2]).target;
            CHECK_VEC3(plus(target, shifted.origin),
                       goal_report(&still.self.body, still.self.goals[2]).target, 2e-4);
            down += is_down(&shifted.self.body, 0);
        }
        CHECK(down > 10);
        destroy_player(&still.self);
        destroy_player(&shifted.self);
    }
}

static ls_animator_info animator_info(const ls_animator *animator) {
    ls_animator_info info;
    ls_animator_info_init(&info, sizeof info);
    CHECK_OK(ls_animator_get_info(animator, &info));
    return info;
}

static void a_warp_reaches_its_target_across_a_shift(void) {
    player self = create_player(&assets, NULL);
    CHECK_OK(ls_animator_play(self.animator, STATE_DASH, LS_HANDOVER_FADE, 0, 0));
    CHECK_OK(ls_animator_tick(self.animator, 0));
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.target.translation = vec3(0.5, 0, 2);
    warp.end = 0.5;
    warp.max_shift = 1;
    CHECK_OK(ls_animator_start_warp(self.animator, &warp));
    const ls_vec3 origin = vec3(100, 20, -300);
    for (int frame = 0; frame < 5; frame++) {
        CHECK_OK(ls_animator_tick(self.animator, 0.1));
        if (frame == 2) {
            // The step is accepted after the shift, from where it began.
            ls_root_transform motion;
            CHECK_OK(ls_animator_shift_origin(self.animator, &origin));
            CHECK_OK(ls_animator_root_motion(self.animator, &motion));
            CHECK_OK(ls_animator_accept_root_motion(self.animator, &motion));
        }
    }
    CHECK_EQUAL(animator_info(self.animator).warp_status, LS_WARP_REACHED);
    CHECK_VEC3(animator_info(self.animator).location.translation, vec3(-99.5, -20, 302), 1e-4);
    destroy_player(&self);
}

int main(void) {
    assets = load_player_assets(mannequin_path());
    RUN(feet_plant_as_often_at_10_km);
    RUN(shifting_the_origin_changes_no_pose);
    RUN(a_warp_reaches_its_target_across_a_shift);
    release_player_assets(&assets);
    return 0;
}
