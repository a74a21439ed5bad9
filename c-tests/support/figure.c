#include "figure.h"

figure make_figure(ls_rig *rig) {
    figure self = {rig, rest_pose(rig), NULL, NULL};
    CHECK_OK(ls_constraints_create(rig, NULL, &self.stack));
    return self;
}

figure load_figure(const char *path, const char *clip) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(path, NULL, &rig));
    figure self = make_figure(rig);
    if (clip) {
        CHECK_OK(ls_playhead_create(rig, clip_named(rig, clip), NULL, &self.playhead));
        animate(&self, 0);
    }
    return self;
}

void destroy_figure(figure *self) {
    ls_rig_release(self->rig);
    ls_pose_destroy(self->pose);
    ls_constraints_destroy(self->stack);
    ls_playhead_destroy(self->playhead);
}

void animate(figure *self, double seconds) {
    if (self->playhead) {
        CHECK_OK(ls_playhead_advance(self->playhead, seconds));
        CHECK_OK(ls_pose_set_sample(self->pose, self->playhead));
    }
}

void step(figure *self, double seconds) {
    animate(self, seconds);
    CHECK_OK(ls_constraints_solve(self->stack, self->pose, seconds));
}

void settle(figure *self) {
    CHECK_OK(ls_constraints_settle(self->stack));
    step(self, 0);
}

static ls_goal_desc goal_of_kind(uint32_t kind, uint32_t end) {
    ls_goal_desc desc;
    ls_goal_desc_init(&desc, sizeof desc);
    desc.kind = kind;
    desc.chain.end = end;
    return desc;
}

ls_goal_desc position_goal(uint32_t end, ls_vec3 position) {
    ls_goal_desc desc = goal_of_kind(LS_GOAL_POSITION, end);
    desc.position = position;
    return desc;
}

ls_goal_desc orientation_goal(uint32_t end, ls_quat rotation) {
    ls_goal_desc desc = goal_of_kind(LS_GOAL_ORIENTATION, end);
    desc.rotation = rotation;
    return desc;
}

ls_goal_desc aim_goal(uint32_t end, ls_vec3 forward, ls_vec3 position) {
    ls_goal_desc desc = goal_of_kind(LS_GOAL_AIM, end);
    desc.forward = forward;
    desc.position = position;
    return desc;
}

ls_goal_id add_goal(figure *self, const ls_goal_desc *desc) {
    ls_goal_id goal = 0;
    CHECK_OK(ls_constraints_add_goal(self->stack, desc, &goal));
    return goal;
}

ls_goal_report goal_report(const figure *self, ls_goal_id goal) {
    ls_goal_report report;
    ls_goal_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_goal_report(self->stack, goal, &report));
    return report;
}

ls_constraints_info stack_info(const figure *self) {
    ls_constraints_info info;
    ls_constraints_info_init(&info, sizeof info);
    CHECK_OK(ls_constraints_get_info(self->stack, &info));
    return info;
}

ls_vec3 plus(ls_vec3 a, ls_vec3 b) {
    return vec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

ls_vec3 minus(ls_vec3 a, ls_vec3 b) {
    return plus(a, scaled(b, -1));
}

ls_vec3 scaled(ls_vec3 vector, double factor) {
    return vec3(vector.x * factor, vector.y * factor, vector.z * factor);
}

ls_vec3 cross(ls_vec3 a, ls_vec3 b) {
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

double dot(ls_vec3 a, ls_vec3 b) {
    return (double)a.x * b.x + (double)a.y * b.y + (double)a.z * b.z;
}

ls_vec3 unit(ls_vec3 vector) {
    return scaled(vector, 1 / sqrt(dot(vector, vector)));
}

double degrees_between(ls_vec3 a, ls_vec3 b) {
    return atan2(distance(cross(a, b), vec3(0, 0, 0)), dot(a, b)) * 180 / PI;
}

double radians(double degrees) {
    return degrees * PI / 180;
}

ls_vec3 transform_vector(ls_mat4 matrix, ls_vec3 vector) {
    matrix.m[12] = matrix.m[13] = matrix.m[14] = 0;
    return transform_point(matrix, vector);
}

ls_mat4 heading(double degrees, ls_vec3 position) {
    const double c = cos(radians(degrees));
    const double s = sin(radians(degrees));
    return from_columns(vec3(c, 0, -s), vec3(0, 1, 0), vec3(s, 0, c), position);
}

ls_mat4 model_transform(const ls_pose *pose, uint32_t joint) {
    ls_mat4 model;
    CHECK_OK(ls_pose_model_transform(pose, joint, &model));
    return model;
}

ls_vec3 model_axis(const ls_pose *pose, uint32_t joint, ls_vec3 axis) {
    return unit(transform_vector(model_transform(pose, joint), axis));
}
