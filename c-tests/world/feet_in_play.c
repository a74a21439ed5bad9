// Foot placement on the mannequin while the host jumps it, turns it, lays it down, mirrors it or moves it
// far.

#include "walk.h"

static const char *const ANKLES[] = {"foot_l", "foot_r"};
static const int RATES[] = {30, 60, 240};

static ls_vec3 ankle_of(const figure *body, uint32_t leg) {
    return model_position(body->pose, joint_named(body->rig, ANKLES[leg]));
}

// It takes off after 1 s, at 4.5 m/s, and so rises by 1.03 m.
static void check_jump(const char *clip, double speed, int rate) {
    figure body = mannequin_with_setup(clip, "", NULL);
    double drop = 0;
    for (int frame = 0; frame < 3 * rate; ++frame) {
        const double flown = (double)frame / rate - 1;
        const double height = fmax(0, 4.5 * flown - 4.9 * flown * flown);
        place_figure(&body, translation(0, height, speed * frame / rate));
        step_on_ground(&body, 0, 1.0 / rate);
        drop = fmax(drop, foot_report(&body, 0).pelvis_drop);
        CHECK(height < 1 || foot_report(&body, 0).weight < 0.01);
    }
    printf("  %s at %d Hz: the pelvis drops by %.3f m\n", clip, rate, drop);
    CHECK_NEAR(drop, 0, 0.05);
    CHECK(foot_report(&body, 0).weight == 1);
    destroy_figure(&body);
}

static void the_feet_fade_out_in_a_jump_and_leave_the_pelvis_alone(void) {
    for (size_t i = 0; i < COUNT(RATES); ++i) {
        check_jump("idle", 0, RATES[i]);
        check_jump("walk", 1.3, RATES[i]);
        check_jump("run", 3.5, RATES[i]);
    }
}

// The left foot stands on a step of 17 cm, and the jump is 20 cm high.
static void a_low_jump_from_a_step_lifts_the_pelvis(void) {
    for (size_t i = 0; i < COUNT(RATES); ++i) {
        figure body = mannequin_with_setup("idle", "", NULL);
        double drop = 0;
        for (int frame = 0; frame < 2 * RATES[i]; ++frame) {
            const double flown = (double)frame / RATES[i] - 1;
            place_figure(&body, translation(0, fmax(0, 2 * flown - 4.9 * flown * flown), 0));
            step_on_levels(&body, 0.17, 0, 1.0 / RATES[i]);
            drop = fmax(drop, foot_report(&body, 0).pelvis_drop);
        }
        CHECK_NEAR(drop, 0, 0.06);
        destroy_figure(&body);
    }
}

static void the_feet_fade_out_while_the_body_lies(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const uint32_t pelvis = joint_named(body.rig, "pelvis");
    const ls_transform lying = transform(vec3(0, 0.12, 0), turn(1, 0, 0, -90));
    for (int frame = 0; frame < 60; ++frame) {
        if (frame == 30) {
            CHECK(foot_report(&body, 0).weight == 1);
            CHECK_OK(ls_pose_set_local_transform(body.pose, pelvis, &lying));
        }
        step_on_ground(&body, -0.1, 1.0 / 60);
    }
    CHECK(foot_report(&body, 0).has_ground && foot_report(&body, 0).weight == 0);
    CHECK_NEAR(model_position(body.pose, pelvis).y, 0.12, 1e-6);
    destroy_figure(&body);
}

static void check_turn(double degrees_a_second, int rate) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    ls_vec3 last[2] = {{0, 0, 0}, {0, 0, 0}};
    double slide = 0;
    double way = 0;
    for (int frame = -rate; frame < 3 * rate; ++frame) {
        const ls_mat4 world = heading(degrees_a_second * fmax(frame, 0) / rate, vec3(0, 0, 0));
        place_figure(&body, world);
        step_on_ground(&body, 0, 1.0 / rate);
        int lifted = 0;
        for (uint32_t leg = 0; leg < 2; ++leg) {
            // At rest the ankle is 8 cm above the floor.
            const ls_vec3 ankle = transform_point(world, ankle_of(&body, leg));
            const double moved = frame > 0 ? hypot(ankle.x - last[leg].x, ankle.z - last[leg].z) : 0;
            slide += fmax(ankle.y, last[leg].y) < 0.083 ? moved : 0;
            way += moved;
            lifted += ankle.y > 0.09;
            last[leg] = ankle;
        }
        CHECK(lifted < 2);
    }
    printf("  %.0f degrees a second at %d Hz: %.3f of %.3f m on the floor\n", degrees_a_second, rate, slide,
           way);
    // Each ankle is 9 cm from the axis.
    CHECK(way > 0.6 * 2 * 0.09 * radians(3 * fabs(degrees_a_second)));
    CHECK(slide < 0.05 * way);
    destroy_figure(&body);
}

static void a_turn_on_the_spot_is_taken_in_steps_one_foot_at_a_time(void) {
    for (size_t i = 0; i < COUNT(RATES); ++i) {
        check_turn(60, RATES[i]);
        check_turn(-180, RATES[i]);
    }
}

static void a_mirrored_root_joint_gives_the_mirrored_pose(void) {
    figure bodies[] = {mannequin_with_setup("walk", "", NULL), mannequin_with_setup("walk", "", NULL)};
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    for (int frame = 0; frame < 90; ++frame) {
        for (int i = 0; i < 2; ++i) {
            animate(&bodies[i], 1.0 / 60);
            ls_transform root = local_transform(bodies[i].pose, 0);
            root.scale.x = i ? -1 : 1;
            CHECK_OK(ls_pose_set_local_transform(bodies[i].pose, 0, &root));
            place_figure(&bodies[i], translation(0, 0.2 * 1.3 * frame / 60, 1.3 * frame / 60));
            hit.normal = vec3(0.3 * root.scale.x, 1, -0.2);
            CHECK_OK(ls_constraints_set_ground(bodies[i].stack, 0, &hit));
            CHECK_OK(ls_constraints_set_ground(bodies[i].stack, 1, &hit));
            CHECK_OK(ls_constraints_solve(bodies[i].stack, bodies[i].pose, 1.0 / 60));
        }
        for (uint32_t joint = 0; joint < ls_rig_joint_count(bodies[0].rig); ++joint) {
            const ls_vec3 plain = model_position(bodies[0].pose, joint);
            CHECK_VEC3(model_position(bodies[1].pose, joint), vec3(-plain.x, plain.y, plain.z), 1e-3);
        }
    }
    destroy_figure(&bodies[0]);
    destroy_figure(&bodies[1]);
}

// One figure walks at a distance, and after 2 s its host moves the origin there. The other starts at the
// origin.
static void check_far_walk(double away, int rate, double tolerance) {
    figure bodies[] = {mannequin_with_setup("walk", "", NULL), mannequin_with_setup("walk", "", NULL)};
    int planted[] = {0, 0};
    for (int frame = 0; frame < 4 * rate; ++frame) {
        for (int is_far = 0; is_far < 2; ++is_far) {
            const double origin = is_far && frame < 2 * rate ? away : 0;
            place_figure(&bodies[is_far], translation(origin, origin / 10, origin + 1.35 * frame / rate));
            step_on_ground(&bodies[is_far], origin / 10, 1.0 / rate);
            planted[is_far] += foot_report(&bodies[is_far], 0).contact == LS_CONTACT_PLANTED;
        }
        CHECK_VEC3(ankle_of(&bodies[1], 0), ankle_of(&bodies[0], 0), tolerance);
        CHECK_VEC3(ankle_of(&bodies[1], 1), ankle_of(&bodies[0], 1), tolerance);
    }
    CHECK(planted[0] > rate && planted[1] >= 0.95 * planted[0]);
    destroy_figure(&bodies[0]);
    destroy_figure(&bodies[1]);
}

static void feet_plant_far_from_the_origin_and_do_not_notice_its_shift(void) {
    for (size_t i = 0; i < COUNT(RATES); ++i) {
        check_far_walk(20, RATES[i], 1e-3);
        // There a position is rounded to 1 mm, so a foot may plant or lift a frame sooner or later.
        check_far_walk(1e4, RATES[i], 0.03);
    }
}

int main(void) {
    RUN(the_feet_fade_out_in_a_jump_and_leave_the_pelvis_alone);
    RUN(a_low_jump_from_a_step_lifts_the_pelvis);
    RUN(the_feet_fade_out_while_the_body_lies);
    RUN(a_turn_on_the_spot_is_taken_in_steps_one_foot_at_a_time);
    RUN(a_mirrored_root_joint_gives_the_mirrored_pose);
    RUN(feet_plant_far_from_the_origin_and_do_not_notice_its_shift);
    return 0;
}
