// Limb frames, metric gaps, trajectories and sliding sockets.

#include "bodies.h"

#define EXACT 1e-5

// Where a goal on the figure's own frames wants its effector, in the world.
static ls_vec3 target_of(figure *body, const ls_goal_desc *desc) {
    const ls_goal_id goal = add_goal(body, desc);
    settle(body);
    const ls_goal_report report = goal_report(body, goal);
    CHECK(report.is_resolved);
    CHECK_OK(ls_constraints_release_goal(body->stack, goal));
    settle(body);
    return report.target;
}

static ls_goal_desc probe_in(uint32_t frame, const char *site) {
    ls_goal_desc desc = position_goal(0, vec3(0, 0, 0));
    desc.chain.method = LS_METHOD_TRANSLATE;
    desc.weight = 0;
    desc.frame = frame;
    desc.frame_site = site;
    return desc;
}

static void a_limb_frame_lies_at_a_fraction_of_the_bones(void) {
    const char *const paths[] = {"a", "a/b", "a/b/c"};
    const ls_transform rest[] = {transform(vec3(0, 5, 0), no_turn()),
                                 transform(vec3(1, 0, 0), turn(0, 0, 1, -90)),
                                 transform(vec3(3, 0, 0), no_turn())};
    figure arm = make_figure(build_rig(paths, rest, 3));
    apply_setup(&arm, "limb arm a c");
    ls_goal_desc desc = probe_in(LS_FRAME_LIMB, "arm");
    desc.limb_fraction = 0.125F;
    CHECK_VEC3(target_of(&arm, &desc), vec3(0.5, 5, 0), EXACT);
    desc.limb_fraction = 0.75F;
    desc.position = vec3(0, 0.5, 0.1);
    CHECK_VEC3(target_of(&arm, &desc), vec3(1, 2.5, 0.1), EXACT);
    destroy_figure(&arm);
}

static void a_gap_grows_with_the_body_unless_it_is_metric(void) {
    figure body = single_joint();
    apply_setup(&body, "shape ball sphere 1 on joint");
    place_figure(&body, from_columns(vec3(3, 0, 0), vec3(0, 3, 0), vec3(0, 0, 3), vec3(0, 0, 0)));
    ls_goal_desc desc = probe_in(LS_FRAME_SURFACE, "ball");
    desc.position = vec3(0, 0, 0.1);
    CHECK_VEC3(target_of(&body, &desc), vec3(0, 0, -3.3), EXACT);
    desc.is_metric = 1;
    CHECK_VEC3(target_of(&body, &desc), vec3(0, 0, -3.1), EXACT);
    destroy_figure(&body);
}

static void a_trajectory_is_reduced_and_followed_by_phase(void) {
    // A straight line with a kink in its middle, a steady turn, and noise under both tolerances.
    enum { KEYS = 101 };
    float phases[KEYS];
    ls_vec3 offsets[KEYS];
    ls_quat rotations[KEYS];
    for (int key = 0; key < KEYS; ++key) {
        phases[key] = (float)key / (KEYS - 1);
        offsets[key] = vec3(phases[key], fabs(phases[key] - 0.5), key % 2 * 0.0009);
        rotations[key] = turn(0, 1, 0, 90 * phases[key] + key % 2 * 0.45);
    }
    ls_trajectory_desc path;
    ls_trajectory_desc_init(&path, sizeof path);
    path.name = "path";
    path.phases = phases;
    path.offsets = offsets;
    path.rotations = rotations;
    path.key_count = KEYS;
    ls_setup_desc parts;
    ls_setup_desc_init(&parts, sizeof parts);
    parts.trajectories = &path;
    parts.trajectory_count = 1;
    ls_setup *setup = NULL;
    size_t kept = 0;
    CHECK_OK(ls_setup_build(NULL, NULL, &parts, &setup));
    CHECK_OK(ls_setup_trajectory_key_count(setup, "path", &kept));
    CHECK_EQUAL(kept, 3 + 2);

    figure body = single_joint();
    ls_goal_desc desc = probe_in(LS_FRAME_WORLD, NULL);
    desc.position = vec3(0, 0, 7);
    desc.trajectory = "path";
    ls_goal_id goal = 0;
    CHECK_FAILS(ls_constraints_add_goal(body.stack, &desc, &goal), LS_ERROR_INVALID_ARGUMENT, "trajectory");
    CHECK_OK(ls_constraints_set_setup(body.stack, setup));
    desc.phase = 0.75F;
    CHECK_VEC3(target_of(&body, &desc), vec3(0.75, 0.25, 7), EXACT);
    desc = orientation_goal(0, no_turn());
    desc.trajectory = "path";
    CHECK_OK(ls_constraints_set_goal_phase(body.stack, add_goal(&body, &desc), 1.0F / 3));
    settle(&body);
    CHECK_QUAT(local_transform(body.pose, 0).rotation, turn(0, 1, 0, 30), EXACT);
    ls_setup_release(setup);

    // Just over the tolerance, the noise is kept.
    offsets[25].z = 0.0011F;
    CHECK_OK(ls_setup_build(NULL, NULL, &parts, &setup));
    CHECK_OK(ls_setup_trajectory_key_count(setup, "path", &kept));
    CHECK(kept > 3 + 2);
    ls_setup_release(setup);
    destroy_figure(&body);
}

static void u_crosses_the_seam_of_a_round_face_and_the_middle_of_a_flat_one(void) {
    figure body = single_joint();
    apply_setup(
        &body,
        "shape pipe cylinder 1 2\nshape box box 2 2 2\ntrajectory wipe\nkey 0 uv 0.9 0\nkey 1 uv 0.3 1");
    ls_goal_desc desc = probe_in(LS_FRAME_SURFACE, "pipe");
    desc.trajectory = "wipe";
    desc.phase = 0.25F;
    CHECK_VEC3(target_of(&body, &desc), vec3(0, -0.5, 1), EXACT);
    desc.frame_site = "box";
    desc.face = LS_FACE_FRONT;
    CHECK_VEC3(target_of(&body, &desc), vec3(0.5, -0.5, 1), EXACT);
    destroy_figure(&body);
}

static void a_tag_whose_phase_skips_glides_along(void) {
    const ls_setup *setup = NULL;
    figure body = mannequin_with_setup(
        NULL,
        "trajectory rise\nkey 0 at 0 1 0\nkey 1 at 0 1.4 0\ntag idle 0 end position hand_l trajectory rise",
        &setup);
    const ls_tag_track *track = NULL;
    CHECK_OK(ls_setup_find_tag_track(setup, "idle", &track));
    const double times[] = {4, 0, 0};
    for (size_t i = 0; i < COUNT(times); ++i) {
        ls_goal_report report;
        ls_goal_report_init(&report, sizeof report);
        CHECK_OK(ls_constraints_feed_tags_at(body.stack, track, times[i], 1));
        step(&body, 0.075);
        CHECK_OK(ls_constraints_tag_report(body.stack, track, 0, &report));
        CHECK_NEAR(report.target.y, 1.4 - 0.2 * (double)i, EXACT);
    }
    destroy_figure(&body);
}

static void a_socket_slides_its_grip_onto_a_surface_and_reports_on_held_frames(void) {
    figure body = single_joint();
    // The socket's Z is the joint's X, and it slides along that only.
    apply_setup(&body, "socket rifle on joint at 0 1 0 turn 0 90 0 slide 0 0 -0.3 0 0 0.1\n"
                       "shape shoulder box 1 1 1 on joint at -1.2 1 0\n");
    ls_goal_desc butt = probe_in(LS_FRAME_SURFACE, "shoulder");
    butt.face = LS_FACE_LEFT;
    butt.weight = 1;
    butt.subject = LS_SUBJECT_SOCKET;
    butt.subject_socket = "rifle";
    butt.offset = vec3(0, 0, -0.5);
    const ls_goal_id goal = add_goal(&body, &butt);
    const ls_goal_desc follower = probe_in(LS_FRAME_SOCKET, "rifle");
    const ls_goal_id on_rifle = add_goal(&body, &follower);
    step(&body, 0.075);
    CHECK_VEC3(socket_report(&body, "rifle").adjustment, vec3(0, 0, -0.1), EXACT);
    CHECK_OK(ls_constraints_set_interval(body.stack, 2));
    step(&body, 0.075);
    CHECK_NEAR(goal_report(&body, goal).position_residual, 0, EXACT);
    CHECK_VEC3(goal_report(&body, on_rifle).target, vec3(-0.2, 1, 0), EXACT);

    const ls_transform raised = transform(vec3(0, 2, 0), no_turn());
    CHECK_OK(ls_pose_set_local_transform(body.pose, 0, &raised));
    step(&body, 0.01);
    CHECK(stack_info(&body).was_held);
    CHECK_VEC3(socket_report(&body, "rifle").adjustment, vec3(0, 0, -0.2), EXACT);
    CHECK_MAT4(socket_report(&body, "rifle").transform, heading(90, vec3(-0.2, 3, 0)), EXACT);

    const ls_vec3 deeper = vec3(0, 0, -0.25);
    CHECK_OK(ls_constraints_set_goal_target(body.stack, goal, &deeper, NULL));
    step(&body, 0.01);
    CHECK_EQUAL(goal_report(&body, goal).outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(goal_report(&body, goal).position_residual, 0.15, EXACT);
    destroy_figure(&body);
}

int main(void) {
    RUN(a_limb_frame_lies_at_a_fraction_of_the_bones);
    RUN(a_gap_grows_with_the_body_unless_it_is_metric);
    RUN(a_trajectory_is_reduced_and_followed_by_phase);
    RUN(u_crosses_the_seam_of_a_round_face_and_the_middle_of_a_flat_one);
    RUN(a_tag_whose_phase_skips_glides_along);
    RUN(a_socket_slides_its_grip_onto_a_surface_and_reports_on_held_frames);
    return 0;
}
