// Goals on the root of a character, and on a camera.

#include "bodies.h"

#define EXACT 1e-4

static ls_goal_desc on_root(ls_goal_desc desc) {
    desc.subject = LS_SUBJECT_ROOT;
    return desc;
}

static ls_goal_desc root_point(ls_vec3 offset, ls_vec3 position) {
    ls_goal_desc desc = on_root(position_goal(LS_NO_JOINT, position));
    desc.offset = offset;
    return desc;
}

static ls_mat4 suggestion(const figure *body) {
    ls_mat4 matrix;
    CHECK_OK(ls_constraints_root_suggestion(body->stack, &matrix));
    return matrix;
}

static void two_points_place_the_body_and_a_refusal_leaves_it(void) {
    figure body = single_joint();
    const uint64_t animated = pose_hash(body.pose);
    const ls_goal_desc left = root_point(vec3(0.3, 1, 0.5), vec3(5.5, 1, 1.7));
    const ls_goal_id goal = add_goal(&body, &left);
    step(&body, 0.075);
    CHECK_MAT4(suggestion(&body), translation(2.6, 0, 0.6), EXACT);
    CHECK_NEAR(goal_report(&body, goal).position_residual, hypot(2.6, 0.6), EXACT);
    const ls_goal_desc right = root_point(vec3(-0.3, 1, 0.5), vec3(5.5, 1, 2.3));
    add_goal(&body, &right);
    step(&body, 0.15);
    CHECK_MAT4(suggestion(&body), heading(90, vec3(5, 0, 2)), EXACT);
    CHECK_NEAR(goal_report(&body, goal).position_residual, 0, EXACT);
    CHECK_EQUAL(stack_info(&body).applied_count, 2);
    ls_mat4 placement;
    CHECK_OK(ls_constraints_placement(body.stack, &placement));
    CHECK_MAT4(placement, translation(0, 0, 0), 0);
    CHECK(pose_hash(body.pose) == animated);
    destroy_figure(&body);
}

static void freedoms_and_priorities_count(void) {
    figure body = single_joint();
    ls_root_options options;
    ls_root_options_init(&options, sizeof options);
    options.freedoms &= ~(uint32_t)LS_ROOT_MOVES_UP;
    CHECK_OK(ls_constraints_set_root_options(body.stack, &options));
    ls_goal_desc stand = root_point(vec3(0, 0, 0), vec3(1, 0.5, 0));
    stand.priority = 1;
    const ls_goal_id goal = add_goal(&body, &stand);
    const ls_goal_desc face = on_root(aim_goal(LS_NO_JOINT, vec3(0, 0, 1), vec3(0, 0, 1)));
    add_goal(&body, &face);
    settle(&body);
    CHECK_MAT4(suggestion(&body), heading(-45, vec3(1, 0, 0)), 1e-3);
    CHECK_EQUAL(goal_report(&body, goal).outcome, LS_OUTCOME_UNREACHABLE);
    CHECK_NEAR(goal_report(&body, goal).position_residual, 0.5, EXACT);
    destroy_figure(&body);
}

static void accepting_every_frame_follows_the_fade_and_never_pulls_back(void) {
    figure body = single_joint();
    const ls_goal_desc desc = root_point(vec3(0, 0, 0), vec3(4, 0, 0));
    const ls_goal_id goal = add_goal(&body, &desc);
    CHECK_OK(ls_constraints_set_goal_weight(body.stack, goal, 0.5F));
    const double expected[] = {4 * 0.15625, 2, 2, 2};
    for (size_t i = 0; i < COUNT(expected); ++i) {
        step(&body, 0.15 / 4);
        CHECK_OK(ls_constraints_accept_root(body.stack));
        CHECK_MAT4(suggestion(&body), translation(expected[i], 0, 0), EXACT);
    }
    CHECK_OK(ls_constraints_release_goal(body.stack, goal));
    step(&body, 0.05);
    CHECK_MAT4(suggestion(&body), translation(2, 0, 0), EXACT);
    destroy_figure(&body);
}

// A wall stops the body at 1.9.
static uint32_t judge(void *user, ls_mat4 *placement) {
    placement->m[14] = fminf(placement->m[14], 1.9F);
    return *(const uint32_t *)user;
}

static void the_limbs_reach_from_what_the_host_accepts(void) {
    for (uint32_t verdict = LS_ROOT_REFUSE; verdict <= LS_ROOT_ACCEPT_ONCE; ++verdict) {
        figure body = load_figure(mannequin_path(), "idle");
        ls_root_options options;
        ls_root_options_init(&options, sizeof options);
        options.judge = judge;
        options.user = &verdict;
        CHECK_OK(ls_constraints_set_root_options(body.stack, &options));
        const ls_goal_desc handle = position_goal(joint_named(body.rig, "hand_r"), vec3(-0.2, 1.2, 2.3));
        const ls_goal_desc stand = root_point(vec3(-0.2, 1.2, 0.3), handle.position);
        const ls_goal_id goal = add_goal(&body, &handle);
        add_goal(&body, &stand);
        settle(&body);
        CHECK_EQUAL(goal_report(&body, goal).outcome, verdict ? LS_OUTCOME_REACHED : LS_OUTCOME_UNREACHABLE);
        if (verdict) {
            CHECK_VEC3(model_position(body.pose, handle.chain.end), vec3(-0.2, 1.2, 0.4), EXACT);
        }
        CHECK_OK(ls_constraints_reset(body.stack));
        CHECK_MAT4(suggestion(&body), translation(0, 0, verdict == LS_ROOT_ACCEPT ? 1.9 : 0), EXACT);
        destroy_figure(&body);
    }
}

static ls_goal_desc framing(uint32_t lens, double size, ls_vec3 subject) {
    ls_goal_desc desc = root_point(vec3(0, 0, 0), subject);
    desc.kind = LS_GOAL_FRAMING;
    desc.lens = lens;
    desc.lens_size = (float)size;
    desc.aspect = 2;
    desc.screen[0] = -0.3F;
    desc.screen[1] = 0.2F;
    return desc;
}

// X and Y on the screen, and the depth.
static ls_vec3 seen(ls_mat4 camera, const ls_goal_desc *desc) {
    const ls_vec3 way = minus(desc->position, origin_of(camera));
    const double depth = -dot(way, transform_vector(camera, vec3(0, 0, 1)));
    const double half =
        desc->lens == LS_LENS_PERSPECTIVE ? depth * tan(desc->lens_size / 2) : desc->lens_size / 2;
    CHECK_NEAR(transform_vector(camera, vec3(1, 0, 0)).y, 0, 1e-5);
    CHECK(depth > 0);
    return vec3(dot(way, transform_vector(camera, vec3(1, 0, 0))) / (half * desc->aspect),
                dot(way, transform_vector(camera, vec3(0, 1, 0))) / half, 0);
}

static figure make_camera(void) {
    figure camera = {NULL, NULL, NULL, NULL};
    CHECK_OK(ls_constraints_create_camera(NULL, &camera.stack));
    return camera;
}

static ls_mat4 solve_camera(figure *camera, const ls_mat4 *start) {
    ls_mat4 solved;
    CHECK_OK(ls_constraints_solve_camera(camera->stack, start, 1, &solved));
    return solved;
}

static void a_camera_keeps_its_subject_at_a_screen_point(void) {
    const ls_mat4 start = heading(20, vec3(0, 2, 6));
    const ls_vec3 subjects[] = {vec3(3, 1, 0), vec3(-1, 5, 12)};
    for (size_t i = 0; i < COUNT(subjects); ++i) {
        figure camera = make_camera();
        const ls_goal_desc desc = framing(LS_LENS_PERSPECTIVE, 1, subjects[i]);
        const ls_goal_id goal = add_goal(&camera, &desc);
        const ls_mat4 solved = solve_camera(&camera, &start);
        CHECK_VEC3(seen(solved, &desc), vec3(-0.3, 0.2, 0), EXACT);
        CHECK_VEC3(origin_of(solved), origin_of(start), EXACT);
        CHECK_NEAR(goal_report(&camera, goal).orientation_residual, 0, EXACT);
        destroy_figure(&camera);
    }
    figure camera = make_camera();
    const ls_goal_desc desc = framing(LS_LENS_ORTHOGRAPHIC, 10, subjects[0]);
    add_goal(&camera, &desc);
    const ls_mat4 level = translation(0, 2, 6);
    CHECK_MAT4(solve_camera(&camera, &level), translation(6, 0, 6), EXACT);
    destroy_figure(&camera);
}

static void a_subject_moves_freely_in_the_dead_zone_and_drags_its_edge(void) {
    for (uint32_t lens = LS_LENS_PERSPECTIVE; lens <= LS_LENS_ORTHOGRAPHIC; ++lens) {
        figure camera = make_camera();
        ls_goal_desc desc = framing(lens, lens ? 4 : 1, vec3(0, 0, -5));
        desc.dead_zone[0] = 0.4F;
        desc.dead_zone[1] = 0.3F;
        const ls_goal_id goal = add_goal(&camera, &desc);
        CHECK_MAT4(solve_camera(&camera, NULL), translation(0, 0, 0), 1e-6);
        desc.position.x = 4;
        CHECK_OK(ls_constraints_set_goal_target(camera.stack, goal, &desc.position, NULL));
        const ls_mat4 dragged = solve_camera(&camera, NULL);
        CHECK_VEC3(seen(dragged, &desc), vec3(0.1, 0, 0), EXACT);
        desc.position.x = 3.5F;
        CHECK_OK(ls_constraints_set_goal_target(camera.stack, goal, &desc.position, NULL));
        CHECK_MAT4(solve_camera(&camera, NULL), dragged, 1e-5);
        destroy_figure(&camera);
    }
}

static void a_camera_stays_upright_as_its_subject_passes_below(void) {
    figure camera = make_camera();
    ls_goal_desc desc = framing(LS_LENS_PERSPECTIVE, 1, vec3(0.4, -3, -5));
    const ls_goal_id goal = add_goal(&camera, &desc);
    ls_vec3 right = vec3(1, 0, 0);
    for (int frame = 0; frame < 100; ++frame) {
        desc.position.z += 0.1F;
        CHECK_OK(ls_constraints_set_goal_target(camera.stack, goal, &desc.position, NULL));
        const ls_mat4 solved = solve_camera(&camera, NULL);
        CHECK(transform_vector(solved, vec3(0, 1, 0)).y > 0);
        CHECK(frame == 0 || degrees_between(right, transform_vector(solved, vec3(1, 0, 0))) < 30);
        right = transform_vector(solved, vec3(1, 0, 0));
    }
    CHECK_VEC3(seen(solve_camera(&camera, NULL), &desc), vec3(-0.3, 0.2, 0), 1e-3);
    destroy_figure(&camera);
}

static void a_volume_of_higher_priority_confines_the_camera(void) {
    for (uint32_t lens = LS_LENS_PERSPECTIVE; lens <= LS_LENS_ORTHOGRAPHIC; ++lens) {
        figure camera = make_camera();
        const ls_goal_desc desc = framing(lens, lens ? 10 : 1, vec3(3, 1, 0));
        add_goal(&camera, &desc);
        ls_goal_desc room = root_point(vec3(0, 0, 0), vec3(0, 2, 0));
        room.region = vec3(4, 2, 4);
        room.priority = 1;
        add_goal(&camera, &room);
        const ls_mat4 start = translation(0, 2, 6);
        const ls_mat4 solved = solve_camera(&camera, &start);
        if (lens == LS_LENS_PERSPECTIVE) {
            CHECK_VEC3(origin_of(solved), vec3(0, 2, 4), EXACT);
            CHECK_VEC3(seen(solved, &desc), vec3(-0.3, 0.2, 0), 1e-3);
        } else {
            CHECK_VEC3(origin_of(solved), vec3(4, 0, 4), EXACT);
        }
        destroy_figure(&camera);
    }
}

int main(void) {
    RUN(two_points_place_the_body_and_a_refusal_leaves_it);
    RUN(freedoms_and_priorities_count);
    RUN(accepting_every_frame_follows_the_fade_and_never_pulls_back);
    RUN(the_limbs_reach_from_what_the_host_accepts);
    RUN(a_camera_keeps_its_subject_at_a_screen_point);
    RUN(a_subject_moves_freely_in_the_dead_zone_and_drags_its_edge);
    RUN(a_camera_stays_upright_as_its_subject_passes_below);
    RUN(a_volume_of_higher_priority_confines_the_camera);
    return 0;
}
