#include "hero.h"

const ls_setup *dress(figure *self, const ls_setup *base, const char *text) {
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_parse(self->rig, base, text, &setup));
    CHECK_OK(ls_constraints_set_setup(self->stack, setup));
    const ls_setup *borrowed = setup;
    ls_setup_release(setup);
    return borrowed;
}

static figure load_dressed(const char *file, const char *more, const char *clip, const char *text,
                           const ls_setup **out) {
    figure self = load_figure(source_path(file), clip);
    ls_setup *plain = NULL;
    ls_setup *base = NULL;
    CHECK_OK(ls_setup_load(self.rig, NULL, source_path("assets/mannequin.setup"), &plain));
    CHECK_OK(more ? ls_setup_load(self.rig, plain, source_path(more), &base) : LS_OK);
    const ls_setup *setup = dress(&self, base ? base : plain, text);
    if (out) {
        *out = setup;
    }
    ls_setup_release(plain);
    ls_setup_release(base);
    return self;
}

figure load_mannequin(const char *clip, const char *text, const ls_setup **setup) {
    return load_dressed("assets/mannequin.usda", NULL, clip, text, setup);
}

figure load_hero(const char *clip, const char *text, const ls_setup **setup) {
    return load_dressed("assets/hero.usda", "assets/hero.setup", clip, text, setup);
}

void check_refused(const ls_rig *rig, const char *text, const char *part) {
    ls_setup *setup = NULL;
    CHECK(ls_setup_parse(rig, NULL, text, &setup) != LS_OK && !setup);
    CHECK_CONTAINS(ls_last_error_message(), part);
}

void stand_at(figure *self, ls_mat4 world) {
    CHECK_OK(ls_constraints_set_world(self->stack, &world));
}

ls_vec3 position_of(const figure *self, const char *joint) {
    return placed_position(self->pose, joint_named(self->rig, joint));
}

ls_quat product(ls_quat a, ls_quat b) {
    const ls_vec3 u = vec3(a.x, a.y, a.z);
    const ls_vec3 v = vec3(b.x, b.y, b.z);
    const ls_vec3 axis = plus(plus(scaled(v, a.w), scaled(u, b.w)), cross(u, v));
    return (ls_quat){axis.x, axis.y, axis.z, (float)(a.w * b.w - dot(u, v))};
}

ls_vec3 rotated(ls_quat rotation, ls_vec3 vector) {
    const ls_quat back = {-rotation.x, -rotation.y, -rotation.z, rotation.w};
    const ls_quat result = product(product(rotation, (ls_quat){vector.x, vector.y, vector.z, 0}), back);
    return vec3(result.x, result.y, result.z);
}

ls_quat model_rotation(const ls_pose *pose, uint32_t joint) {
    ls_quat rotation = no_turn();
    while (joint != LS_NO_JOINT) {
        rotation = product(local_transform(pose, joint).rotation, rotation);
        CHECK_OK(ls_rig_joint_parent(ls_pose_rig(pose), joint, &joint));
    }
    return rotation;
}

double largest_distance(const ls_pose *a, const ls_pose *b) {
    double largest = 0;
    for (uint32_t joint = 0; joint < ls_rig_joint_count(ls_pose_rig(a)); ++joint) {
        const double apart = distance(placed_position(a, joint), placed_position(b, joint));
        CHECK(isfinite(apart));
        largest = fmax(largest, apart);
    }
    return largest;
}

size_t count_gizmo_lines(const figure *self, uint32_t kind) {
    ls_gizmos gizmos;
    ls_gizmos_init(&gizmos, sizeof gizmos);
    gizmos.kinds = kind;
    CHECK_OK(ls_constraints_draw_gizmos(self->stack, self->pose, &gizmos));
    return gizmos.dropped_line_count;
}

enum { SKIRT_CHAINS = 12, SKIRT_ROWS = 5 };

static double volume(ls_vec3 a, ls_vec3 b, ls_vec3 c, ls_vec3 d) {
    return dot(cross(minus(b, a), minus(c, a)), minus(d, a));
}

static int crosses(const ls_vec3 line[2], ls_vec3 a, ls_vec3 b, ls_vec3 c) {
    const int side = volume(line[0], line[1], a, b) > 0;
    return (volume(a, b, c, line[0]) > 0) != (volume(a, b, c, line[1]) > 0) &&
           (volume(line[0], line[1], b, c) > 0) == side && (volume(line[0], line[1], c, a) > 0) == side;
}

static double distance_to_line(ls_vec3 point, const ls_vec3 line[2]) {
    const ls_vec3 along = minus(line[1], line[0]);
    const double share = fmin(1, fmax(0, dot(minus(point, line[0]), along) / dot(along, along)));
    return distance(point, plus(line[0], scaled(along, share)));
}

static int has_escaped(const ls_vec3 thigh[2], ls_vec3 points[][SKIRT_ROWS], double *clearance) {
    const ls_vec3 axis = unit(minus(thigh[1], thigh[0]));
    int crossings = 0;
    double winding = 0;
    for (int chain = 0; chain < SKIRT_CHAINS; ++chain) {
        const ls_vec3 *own = points[chain];
        const ls_vec3 *next = points[(chain + 1) % SKIRT_CHAINS];
        for (int row = 1; row < SKIRT_ROWS; ++row) {
            crossings += crosses(thigh, own[row - 1], own[row], next[row]);
            crossings += crosses(thigh, own[row - 1], next[row], next[row - 1]);
            for (int quarter = 0; quarter < 4; ++quarter) {
                const ls_vec3 point = plus(own[row], scaled(minus(next[row], own[row]), quarter / 4.0));
                *clearance = fmin(*clearance, distance_to_line(point, thigh));
            }
        }
        const ls_vec3 from = cross(axis, minus(own[SKIRT_ROWS - 1], thigh[0]));
        const ls_vec3 to = cross(axis, minus(next[SKIRT_ROWS - 1], thigh[0]));
        winding += atan2(dot(cross(from, to), axis), dot(from, to));
    }
    return crossings > 0 || fabs(winding) < PI;
}

void measure_skirt(const figure *hero, skirt_fit *fit) {
    ls_vec3 points[SKIRT_CHAINS][SKIRT_ROWS];
    const uint32_t first = joint_named(hero->rig, "skirt0_0");
    for (uint32_t at = 0; at < SKIRT_CHAINS * SKIRT_ROWS; ++at) {
        points[at / SKIRT_ROWS][at % SKIRT_ROWS] = model_position(hero->pose, first + at);
    }
    const ls_vec3 left[] = {position_of(hero, "thigh_l"), position_of(hero, "shin_l")};
    const ls_vec3 right[] = {position_of(hero, "thigh_r"), position_of(hero, "shin_r")};
    fit->escapes +=
        has_escaped(left, points, &fit->clearance) + has_escaped(right, points, &fit->clearance) > 0;
}
