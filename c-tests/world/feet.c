// Foot placement on the mannequin, whose clips have known contacts.

#include "walk.h"

#include <float.h>

#define EXACT 1e-4

// Level ground at a height under each foot, for this many frames.
static void stand(figure *body, double left, double right, int frames) {
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    for (int frame = 0; frame < frames; ++frame) {
        for (uint32_t leg = 0; leg < 2; ++leg) {
            hit.position.y = (float)(leg ? right : left);
            CHECK_OK(ls_constraints_set_ground(body->stack, leg, &hit));
        }
        step(body, 1.0 / 60);
    }
}

static double height_of(const figure *body, const char *joint) {
    return model_position(body->pose, joint_named(body->rig, joint)).y;
}

static void the_pelvis_drops_for_the_lower_foot_within_its_bound(void) {
    figure body = mannequin_with_setup(NULL, "footing max-drop 0.25", NULL);
    const double pelvis = height_of(&body, "pelvis");
    CHECK_EQUAL(stack_info(&body).leg_count, 2);
    stand(&body, -0.2, 0.1, 60);
    CHECK_NEAR(height_of(&body, "pelvis"), pelvis - 0.2, EXACT);
    CHECK_NEAR(height_of(&body, "foot_l"), 0.08 - 0.2, EXACT);
    CHECK_NEAR(height_of(&body, "foot_r"), 0.08 + 0.1, EXACT);
    CHECK_EQUAL(foot_report(&body, 0).contact, LS_CONTACT_PLANTED);

    // A setup that is loaded again leaves the feet standing.
    apply_setup(&body, "leg left foot_l heel 0.035\nleg right foot_r heel 0.035\nfooting max-drop 0.25");
    stand(&body, -0.2, 0.1, 1);
    CHECK_NEAR(height_of(&body, "pelvis"), pelvis - 0.2, EXACT);

    stand(&body, -0.5, 0, 90);
    CHECK_NEAR(height_of(&body, "pelvis"), pelvis - 0.25, EXACT);
    CHECK_NEAR(foot_report(&body, 0).pelvis_drop, 0.25, EXACT);
    CHECK_NEAR(foot_report(&body, 0).residual, 0.25, 5e-3);
    destroy_figure(&body);
}

static void an_ankle_rolls_to_the_normal_up_to_its_limit(void) {
    for (int degrees = 20; degrees <= 60; degrees += 40) {
        figure body = mannequin_with_setup(NULL, "", NULL);
        ls_ground_hit hit;
        ls_ground_hit_init(&hit, sizeof hit);
        hit.normal = vec3(0, cos(radians(degrees)), -sin(radians(degrees)));
        CHECK_OK(ls_constraints_set_ground(body.stack, 0, &hit));
        settle(&body);
        const double rolled = radians(fmin(degrees, 40));
        CHECK_VEC3(model_axis(body.pose, joint_named(body.rig, "foot_l"), vec3(0, 1, 0)),
                   vec3(0, cos(rolled), -sin(rolled)), EXACT);
        destroy_figure(&body);
    }
}

static void a_hit_serves_until_it_is_too_old_and_then_the_foot_fades_back(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const uint64_t animated = pose_hash(body.pose);
    stand(&body, 0.1, 0, 30);
    step(&body, 0.2);
    step(&body, 0.05);
    CHECK(foot_report(&body, 0).has_ground);
    step(&body, 0.125);
    CHECK(!foot_report(&body, 0).has_ground);
    CHECK_NEAR(height_of(&body, "foot_l"), 0.08 + 0.05, EXACT);
    step(&body, 0.125);
    CHECK(pose_hash(body.pose) == animated);

    stand(&body, 0.1, 0, 30);
    CHECK_OK(ls_constraints_suppress_label(body.stack, "feet", 0));
    stand(&body, 0.1, 0, 15);
    CHECK(pose_hash(body.pose) == animated);
    destroy_figure(&body);
}

static void a_contact_passes_through_its_states_with_hysteresis(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const struct {
        float weight;
        int frames;
        uint32_t contact;
    } script[] = {{0.5F, 20, LS_CONTACT_FREE},
                  {0.7F, 1, LS_CONTACT_PLANTING},
                  {0.5F, 5, LS_CONTACT_PLANTED},
                  {0.3F, 1, LS_CONTACT_RELEASING},
                  {0.5F, 12, LS_CONTACT_FREE}};
    for (size_t i = 0; i < COUNT(script); ++i) {
        for (int frame = 0; frame < script[i].frames; ++frame) {
            CHECK_OK(ls_constraints_feed_contact(body.stack, 1, script[i].weight));
            stand(&body, 0, 0, 1);
        }
        CHECK_EQUAL(foot_report(&body, 1).contact, script[i].contact);
    }
    destroy_figure(&body);
}

// A knee that is bent by 70 degrees lifts the foot far above `release_height`.
static void a_fed_foot_that_the_animation_has_lifted_rises_gradually(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const char *const joints[] = {"thigh_l", "shin_l", "foot_l"};
    const double degrees[] = {-35, 70, -35};
    const double standing = height_of(&body, "foot_l");
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    CHECK_OK(ls_constraints_settle(body.stack));
    double last = standing;
    for (int frame = 0; frame < 200; ++frame) {
        animate(&body, 0);
        for (size_t at = 0; at < COUNT(joints); ++at) {
            ls_transform bent = local_transform(body.pose, joint_named(body.rig, joints[at]));
            bent.rotation = turn(1, 0, 0, degrees[at]);
            CHECK_OK(ls_pose_set_local_transform(body.pose, joint_named(body.rig, joints[at]), &bent));
        }
        CHECK_OK(ls_constraints_set_ground(body.stack, 0, &hit));
        CHECK_OK(ls_constraints_feed_contact(body.stack, 0, frame < 100 ? 1 : 0));
        CHECK_OK(ls_constraints_solve(body.stack, body.pose, 1.0 / 240));
        if (frame >= 100) {
            // A spring of 40 a second closes 0.15 m at up to 0.15 * 40 / e m/s.
            CHECK_NEAR(height_of(&body, "foot_l"), last, 2.3 / 240);
        }
        last = height_of(&body, "foot_l");
    }
    CHECK(last > standing + 0.1);
    destroy_figure(&body);
}

static void a_planted_foot_stays_until_the_body_has_left_it_too_far(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const uint32_t foot = joint_named(body.rig, "foot_l");
    stand(&body, 0, 0, 30);
    const ls_vec3 anchor = model_position(body.pose, foot);
    for (int millimetres = 3; millimetres <= 201; millimetres += 3) {
        const ls_mat4 world = translation(1e-3 * millimetres, 0, 0);
        place_figure(&body, world);
        stand(&body, 0, 0, 1);
        CHECK_EQUAL(foot_report(&body, 0).contact,
                    millimetres < 200 ? LS_CONTACT_PLANTED : LS_CONTACT_RELEASING);
        CHECK_VEC3(transform_point(world, model_position(body.pose, foot)), anchor,
                   millimetres < 200 ? EXACT : 0.03);
    }
    destroy_figure(&body);
}

static void contacts_are_detected_in_a_clip_and_carry_a_walk(void) {
    const ls_setup *setup = NULL;
    walker self =
        biped(mannequin_with_setup("walk", "leg left foot_l\nleg right foot_r", &setup), "foot_l", "foot_r");
    self.speed = 1.3;
    ls_contact_track *track = NULL;
    CHECK_OK(ls_contact_track_detect(self.body.rig, clip_named(self.body.rig, "walk"), setup, &track));
    ls_vec3 velocity;
    CHECK_OK(ls_contact_track_velocity(track, &velocity));
    CHECK_VEC3(velocity, vec3(0, 0, 1.3), 0.02);
    CHECK_EQUAL(ls_contact_track_count(track), 2);
    // The left foot is down from frame 0 to frame 19 of 32, and the right half a loop later.
    for (uint32_t leg = 0; leg < 2; ++leg) {
        ls_contact_span span;
        ls_contact_span_init(&span, sizeof span);
        CHECK_OK(ls_contact_track_span(track, leg, &span));
        CHECK_EQUAL(span.leg, leg);
        CHECK_NEAR(remainder(30 * span.start - 16 * leg, 32), 0, 1.5);
        CHECK_NEAR(remainder(30 * span.end - 16 * leg - 19, 32), 0, 1.5);
    }
    self.contacts = track;
    for (int ground = 0; ground < TERRAIN_COUNT; ++ground) {
        check_walk(&self, (terrain)ground);
    }
    ls_contact_track_release(track);
    destroy_figure(&self.body);
}

static void with_a_ray_ahead_toes_clear_stairs_that_they_otherwise_enter(void) {
    walker self = biped(mannequin_with_setup("walk", "", NULL), "foot_l", "foot_r");
    self.speed = 1.3;
    CHECK(walk(&self, STAIRS_UP).toe_depth > 0.05);
    self.looks_ahead = 1;
    for (self.rate = 30; self.rate <= 240; self.rate *= 2) {
        CHECK_NEAR(walk(&self, STAIRS_UP).toe_depth, 0, 0.01);
        CHECK_NEAR(walk(&self, STAIRS_DOWN).toe_depth, 0, 0.01);
    }
    destroy_figure(&self.body);
}

static void probes_read_the_animated_pose_even_after_a_solve(void) {
    figure body = mannequin_with_setup("walk", "", NULL);
    stand(&body, 0.3, -0.2, 55);
    ls_vec3 solved[2];
    ls_vec3 animated[2];
    CHECK_EQUAL(foot_report(&body, 0).contact, LS_CONTACT_FREE);
    CHECK_OK(ls_constraints_foot_probe(body.stack, body.pose, 0, solved, solved + 1));
    animate(&body, 0);
    CHECK_OK(ls_constraints_foot_probe(body.stack, body.pose, 0, animated, animated + 1));
    CHECK_VEC3(solved[0], animated[0], 0);
    CHECK_VEC3(solved[1], animated[1], 0);
    // The heel is 3.5 cm behind the ankle, and the toe joint 13.5 cm ahead.
    CHECK_NEAR(distance(solved[0], solved[1]), 0.17, EXACT);
    destroy_figure(&body);
}

static void a_hit_at_the_largest_float_is_a_miss(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    const uint64_t animated = pose_hash(body.pose);
    const double markers[] = {FLT_MAX, -FLT_MAX, 1e9};
    for (size_t i = 0; i < COUNT(markers); ++i) {
        stand(&body, 0.1, 0, 30);
        for (int frame = 0; frame < 16; ++frame) {
            stand(&body, markers[i], markers[i], 1);
            CHECK_NEAR(height_of(&body, "foot_l"), 0.08 + 0.05, 0.05 + EXACT);
            unsigned char saved[4096];
            size_t size = 0;
            CHECK_OK(ls_constraints_save_state(body.stack, saved, sizeof saved, &size));
            CHECK_OK(ls_constraints_restore_state(body.stack, saved, size));
        }
        CHECK(!foot_report(&body, 0).has_ground && pose_hash(body.pose) == animated);
    }
    destroy_figure(&body);
}

static void a_character_far_from_its_look_ahead_hit_has_a_valid_checkpoint(void) {
    figure body = mannequin_with_setup("walk", "", NULL);
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    hit.has_ahead = 1;
    hit.ahead = vec3(0, 0.1, 0);
    place_figure(&body, translation(0, 0, FLT_MAX));
    for (int frame = 0; frame < 10; ++frame) {
        CHECK_OK(ls_constraints_set_ground(body.stack, 0, &hit));
        CHECK_OK(ls_constraints_solve(body.stack, body.pose, 1.0 / 60));
        unsigned char saved[4096];
        size_t size = 0;
        CHECK_OK(ls_constraints_save_state(body.stack, saved, sizeof saved, &size));
        CHECK_OK(ls_constraints_restore_state(body.stack, saved, size));
    }
    destroy_figure(&body);
}

static void a_leg_does_not_fold_through_its_hip(void) {
    figure body = mannequin_with_setup(NULL, "", NULL);
    for (int centimetres = 0; centimetres <= 120; ++centimetres) {
        stand(&body, 0.01 * centimetres, -0.3, 1);
        // The leg is 84 cm long.
        CHECK(height_of(&body, "thigh_l") - height_of(&body, "foot_l") > 0.1);
    }
    CHECK(foot_report(&body, 0).residual > 0.3);
    destroy_figure(&body);
}

static void a_checkpoint_holds_the_contacts(void) {
    figure body = mannequin_with_setup("walk", "", NULL);
    stand(&body, 0.05, -0.1, 5);
    unsigned char saved[2048];
    size_t size = 0;
    CHECK_OK(ls_constraints_save_state(body.stack, saved, sizeof saved, &size));
    uint64_t hashes[2];
    for (int run = 0; run < 2; ++run) {
        CHECK_OK(ls_playhead_seek(body.playhead, 0.1));
        CHECK_OK(ls_constraints_restore_state(body.stack, saved, size));
        stand(&body, 0.05, -0.1, 3);
        hashes[run] = pose_hash(body.pose);
        stand(&body, 0.2, 0, 30);
    }
    CHECK(hashes[0] == hashes[1]);
    figure bare = load_figure(mannequin_path(), NULL);
    CHECK_FAILS(ls_constraints_restore_state(bare.stack, saved, size), LS_ERROR_INVALID_ARGUMENT, "legs");
    CHECK_FAILS(ls_constraints_set_ground(bare.stack, 0, NULL), LS_ERROR_BAD_INDEX, "leg 0");
    destroy_figure(&bare);
    destroy_figure(&body);
}

int main(void) {
    RUN(the_pelvis_drops_for_the_lower_foot_within_its_bound);
    RUN(an_ankle_rolls_to_the_normal_up_to_its_limit);
    RUN(a_hit_serves_until_it_is_too_old_and_then_the_foot_fades_back);
    RUN(a_contact_passes_through_its_states_with_hysteresis);
    RUN(a_fed_foot_that_the_animation_has_lifted_rises_gradually);
    RUN(a_planted_foot_stays_until_the_body_has_left_it_too_far);
    RUN(contacts_are_detected_in_a_clip_and_carry_a_walk);
    RUN(with_a_ray_ahead_toes_clear_stairs_that_they_otherwise_enter);
    RUN(probes_read_the_animated_pose_even_after_a_solve);
    RUN(a_hit_at_the_largest_float_is_a_miss);
    RUN(a_character_far_from_its_look_ahead_hit_has_a_valid_checkpoint);
    RUN(a_leg_does_not_fold_through_its_hip);
    RUN(a_checkpoint_holds_the_contacts);
    return 0;
}
