// The stack on real humanoids from the corpus.

#include "chains.h"

enum { GOALS = 5, MOST_JOINTS = 64 };

static figure load_human(void) {
    return load_figure(corpus_path("usd/human/character.usda"), "walk");
}

// A crouch with a planted foot, a look to the side and a hand on a handle.
static void add_goals(figure *body, ls_goal_id goals[GOALS]) {
    const ls_rig *rig = body->rig;
    ls_goal_desc descs[GOALS] = {
        position_goal(joint_named(rig, "DEF_hips"), vec3(0, -0.15, 0)),
        position_goal(joint_named(rig, "DEF_foot_L"), vec3(3.1, 0.1, -0.1)),
        aim_goal(joint_named(rig, "DEF_head"), Z_AXIS, vec3(6, 1.4, 2)),
        position_goal(joint_named(rig, "DEF_hand_R"), vec3(3.3, 1.15, 0.25)),
        orientation_goal(joint_named(rig, "DEF_hand_R"), turn(0, 0, 1, -90)),
    };
    descs[0].chain.method = LS_METHOD_TRANSLATE;
    descs[0].is_additive = 1;
    descs[1].pole_kind = LS_POLE_DIRECTION;
    descs[1].pole = Z_AXIS;
    descs[2].chain.root = joint_named(rig, "DEF_spine_003");
    const ls_mat4 world = heading(90, vec3(3, 0, 0));
    CHECK_OK(ls_constraints_set_world(body->stack, &world));
    for (size_t i = 0; i < GOALS; ++i) {
        goals[i] = add_goal(body, &descs[i]);
    }
}

static void a_walking_human_meets_five_goals_and_returns_to_its_walk(void) {
    figure body = load_human();
    figure free_body = load_human();
    ls_goal_id goals[GOALS];
    add_goals(&body, goals);
    const uint32_t hips = joint_named(body.rig, "DEF_hips");
    const uint32_t hand = joint_named(body.rig, "DEF_hand_R");
    const uint32_t head = joint_named(body.rig, "DEF_head");
    settle(&body);
    for (int frame = 0; frame < 90; ++frame) {
        step(&body, 1.0 / 60);
        step(&free_body, 1.0 / 60);
        CHECK_NEAR(model_position(free_body.pose, hips).y - model_position(body.pose, hips).y, 0.15, 1e-4);
        CHECK_VEC3(model_position(body.pose, joint_named(body.rig, "DEF_foot_L")), vec3(0.1, 0.1, 0.1), 1e-4);
        CHECK(model_position(body.pose, joint_named(body.rig, "DEF_shin_L")).z > 0.15);
        CHECK_VEC3(model_position(body.pose, hand), vec3(-0.25, 1.15, 0.3), 1e-4);
        CHECK_VEC3(model_axis(body.pose, hand, Y_AXIS), Z_AXIS, 1e-4);
        const ls_vec3 line = unit(minus(vec3(-2, 1.4, 3), model_position(body.pose, head)));
        CHECK_VEC3(model_axis(body.pose, head, Z_AXIS), line, 1e-4);
    }
    for (size_t i = 0; i < GOALS; ++i) {
        CHECK_EQUAL(goal_report(&body, goals[i]).outcome, LS_OUTCOME_REACHED);
        CHECK_OK(ls_constraints_release_goal(body.stack, goals[i]));
    }
    step(&body, 0.25);
    step(&free_body, 0.25);
    CHECK(pose_hash(body.pose) == pose_hash(free_body.pose));
    destroy_figure(&body);
    destroy_figure(&free_body);
}

// The same pose as a Z-up file in centimetres would hold it.
static void convert_pose(const ls_pose *pose, size_t count, ls_transform *locals) {
    CHECK_OK(ls_pose_local_transforms(pose, locals, count));
    for (size_t joint = 0; joint < count; ++joint) {
        locals[joint].translation = scaled(locals[joint].translation, 100);
    }
    const ls_quat q = locals[0].rotation;
    const ls_quat upright = {q.x + q.w, q.y - q.z, q.z + q.y, q.w - q.x};
    const ls_vec3 place = locals[0].translation;
    locals[0] = transform(vec3(place.x, -place.z, place.y), upright);
}

static void a_centimetre_z_up_rig_behaves_as_its_metre_twin(void) {
    figure body = load_human();
    const uint32_t count = ls_rig_joint_count(body.rig);
    const char *paths[MOST_JOINTS];
    ls_transform locals[MOST_JOINTS];
    for (uint32_t joint = 0; joint < count; ++joint) {
        CHECK_OK(ls_rig_joint_path(body.rig, joint, &paths[joint]));
    }
    convert_pose(body.pose, count, locals);
    ls_rig_desc desc;
    ls_rig_desc_init(&desc, sizeof desc);
    desc.joint_paths = paths;
    desc.rest = locals;
    desc.joint_count = desc.rest_count = count;
    desc.up_axis = LS_UP_Z;
    desc.metres_per_unit = 0.01;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_build(&desc, &rig));
    figure twin = make_figure(rig);

    ls_goal_id goals[GOALS];
    add_goals(&body, goals);
    add_goals(&twin, goals);
    for (int frame = 0; frame < 30; ++frame) {
        animate(&body, 1.0 / 60);
        convert_pose(body.pose, count, locals);
        CHECK_OK(ls_pose_set_local_transforms(twin.pose, locals, count));
        CHECK_OK(ls_constraints_solve(body.stack, body.pose, 1.0 / 60));
        CHECK_OK(ls_constraints_solve(twin.stack, twin.pose, 1.0 / 60));
        for (uint32_t joint = 0; joint < count; ++joint) {
            CHECK_VEC3(placed_position(twin.pose, joint), placed_position(body.pose, joint), 5e-5);
        }
        for (size_t i = 0; i < GOALS; ++i) {
            const double residual = goal_report(&body, goals[i]).position_residual;
            CHECK_NEAR(goal_report(&twin, goals[i]).position_residual, residual, 5e-5);
        }
    }
    destroy_figure(&twin);
    destroy_figure(&body);
}

static void the_rig_with_negative_scales_reaches_with_every_limb(void) {
    figure body = load_figure(corpus_path("usd/pab/rig.usdc"), NULL);
    const char *const ends[] = {"Lefthand", "RightHand", "LeftFoot", "RightFoot"};
    const ls_vec3 targets[] = {vec3(0.2, 1.3, 0.3), vec3(-0.3, 1.7, 0.2), vec3(0.2, 0.4, 0.3),
                               vec3(0, 0.3, -0.3)};
    for (size_t i = 0; i < COUNT(ends); ++i) {
        const ls_goal_desc desc = position_goal(joint_named(body.rig, ends[i]), targets[i]);
        add_goal(&body, &desc);
    }
    settle(&body);
    for (size_t i = 0; i < COUNT(ends); ++i) {
        CHECK_VEC3(placed_position(body.pose, joint_named(body.rig, ends[i])), targets[i], 1e-4);
    }
    destroy_figure(&body);
}

int main(void) {
    RUN(a_walking_human_meets_five_goals_and_returns_to_its_walk);
    RUN(a_centimetre_z_up_rig_behaves_as_its_metre_twin);
    RUN(the_rig_with_negative_scales_reaches_with_every_limb);
    return 0;
}
