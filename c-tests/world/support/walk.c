#include "walk.h"

enum { FRAMES = 360 };
#define STEP (1.0 / 60)

// Along the walk, and across it.
static ls_vec3 gradient(terrain ground) {
    const double steep = tan(radians(25));
    return ground == SLOPE_ACROSS ? vec3(steep, 0, 0)
                                  : vec3(0, 0,
                                         ground == SLOPE_UP     ? steep
                                         : ground == SLOPE_DOWN ? -steep
                                                                : 0);
}

// In the platform's space. With `is_smooth`, stairs are the ramp that a character controller would follow.
static double height(const walker *self, terrain ground, ls_vec3 at, int is_smooth) {
    if (ground > STAIRS_DOWN) {
        return dot(gradient(ground), at);
    }
    const double steps = at.z / (0.36 * self->size);
    return (ground == STAIRS_UP ? 0.16 : -0.16) * self->size * (is_smooth ? steps - 0.5 : floor(steps));
}

// The platform rises, drifts and turns by 40 degrees a second.
static double platform_heading(terrain ground, double time) {
    return ground == PLATFORM ? 40 * time : 0;
}

static ls_mat4 platform_at(terrain ground, double time) {
    return heading(platform_heading(ground, time),
                   ground == PLATFORM ? vec3(0.8 * time, 0.5 * sin(2 * time), 3) : vec3(0, 0, 0));
}

static ls_vec3 onto_platform(terrain ground, double time, ls_vec3 point) {
    return transform_vector(heading(-platform_heading(ground, time), vec3(0, 0, 0)),
                            minus(point, origin_of(platform_at(ground, time))));
}

// The higher of the ground under the heel and under the ball.
static ls_ground_hit cast_rays(const walker *self, terrain ground, double time, uint32_t leg) {
    ls_vec3 heel;
    ls_vec3 ball;
    CHECK_OK(ls_constraints_foot_probe(self->body.stack, self->body.pose, leg, &heel, &ball));
    heel = onto_platform(ground, time, heel);
    ball = onto_platform(ground, time, ball);
    heel.y = (float)height(self, ground, heel, 0);
    ball.y = (float)height(self, ground, ball, 0);
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    hit.platform = ground == PLATFORM ? 7 : 0;
    hit.platform_transform = platform_at(ground, time);
    hit.position = transform_point(hit.platform_transform, heel.y > ball.y ? heel : ball);
    hit.normal = minus(vec3(0, 1, 0), gradient(ground));
    return hit;
}

// What is measured of one foot. The heel is under the ankle at rest, and the ball under the toe.
typedef struct sole {
    uint32_t ankle;
    ls_vec3 points[2];
    // On the platform: where each point touched down, and where the ankle last was.
    ls_vec3 touched[2];
    int is_touching[2];
    ls_vec3 last_ankle;
    int planted_frames;
    int plants;
    uint32_t contact;
} sole;

static ls_mat4 placement_of(const ls_rig *rig) {
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(rig, &info));
    return info.placement;
}

static sole sole_at_rest(const ls_rig *rig, const char *ankle) {
    sole self;
    memset(&self, 0, sizeof self);
    self.ankle = joint_named(rig, ankle);
    ls_pose *rest = rest_pose(rig);
    const ls_mat4 model = model_transform(rest, self.ankle);
    uint32_t parent = LS_NO_JOINT;
    const int has_toe = ls_rig_joint_parent(rig, self.ankle + 1, &parent) == LS_OK && parent == self.ankle;
    for (int point = 0; point < 2; ++point) {
        const ls_vec3 above = placed_position(rest, self.ankle + (point && has_toe));
        const ls_vec3 way = minus(vec3(above.x, 0, above.z), placed_position(rest, self.ankle));
        float along[3];
        for (int axis = 0; axis < 3; ++axis) {
            const ls_vec3 placed = transform_vector(
                placement_of(rig), transform_vector(model, vec3(axis == 0, axis == 1, axis == 2)));
            along[axis] = (float)(dot(way, placed) / dot(placed, placed));
        }
        self.points[point] = vec3(along[0], along[1], along[2]);
    }
    ls_pose_destroy(rest);
    return self;
}

typedef struct worst {
    double slide;
    double sink;
    double hover;
    double jump;
    double drop;
} worst;

static void measure(const walker *self, terrain ground, ls_vec3 root, uint32_t leg, sole *foot,
                    worst *so_far) {
    ls_foot_report report;
    ls_foot_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_foot_report(self->body.stack, leg, &report));
    const int is_planted = report.contact == LS_CONTACT_PLANTED;
    foot->plants += is_planted && foot->contact == LS_CONTACT_PLANTING;
    foot->planted_frames += is_planted;
    foot->contact = report.contact;
    so_far->drop = fmax(so_far->drop, report.pelvis_drop);

    const ls_mat4 model = model_transform(self->body.pose, foot->ankle);
    const ls_vec3 ankle = plus(root, placed_position(self->body.pose, foot->ankle));
    so_far->jump = fmax(so_far->jump, foot->plants ? distance(ankle, foot->last_ankle) : 0);
    foot->last_ankle = ankle;
    ls_vec3 points[2];
    double tread = -INFINITY;
    double lowest = INFINITY;
    for (int i = 0; i < 2; ++i) {
        points[i] = plus(
            root, transform_point(placement_of(self->body.rig), transform_point(model, foot->points[i])));
        tread = fmax(tread, height(self, ground, points[i], 0));
    }
    for (int i = 0; i < 2; ++i) {
        // A foot across the edge of a stair stands on the higher tread.
        const double gap = points[i].y - (ground <= STAIRS_DOWN ? tread : height(self, ground, points[i], 0));
        const int is_touching = is_planted && gap < 1e-3;
        if (is_touching && !foot->is_touching[i]) {
            foot->touched[i] = points[i];
        }
        foot->is_touching[i] = is_touching;
        so_far->slide = fmax(so_far->slide, is_touching ? distance(points[i], foot->touched[i]) : 0);
        lowest = fmin(lowest, gap);
    }
    so_far->sink = fmax(so_far->sink, is_planted ? -lowest : 0);
    so_far->hover = fmax(so_far->hover, is_planted && ground > STAIRS_DOWN ? lowest : 0);
}

double check_walk(walker *self, terrain ground) {
    ls_constraints *stack = self->body.stack;
    sole soles[MOST_LEGS];
    ls_ground_hit in_flight[MOST_LEGS];
    worst so_far = {0, 0, 0, 0, 0};
    for (size_t leg = 0; leg < self->leg_count; ++leg) {
        soles[leg] = sole_at_rest(self->body.rig, self->ankles[leg]);
    }
    CHECK_OK(ls_constraints_reset(stack));
    for (int frame = 0; frame < FRAMES; ++frame) {
        const double time = frame * STEP;
        const ls_mat4 platform = platform_at(ground, time);
        ls_vec3 root = vec3(0.5, 0, self->speed * time);
        root.y = (float)height(self, ground, root, 1);
        place_figure(&self->body, heading(platform_heading(ground, time), transform_point(platform, root)));
        CHECK_OK(ls_constraints_move_platform(stack, 7, &platform));
        animate(&self->body, STEP);
        for (uint32_t leg = 0; leg < self->leg_count; ++leg) {
            if (frame % self->frames_a_ray == 0) {
                in_flight[leg] = cast_rays(self, ground, time, leg);
            }
            if (self->frames_a_ray == 1 || frame % self->frames_a_ray == 1) {
                in_flight[leg].age = self->frames_a_ray == 1 ? 0 : (float)STEP;
                CHECK_OK(ls_constraints_set_ground(stack, leg, &in_flight[leg]));
            }
        }
        if (self->contacts) {
            CHECK_OK(ls_constraints_feed_contacts(stack, self->contacts, self->body.playhead, 1));
        }
        CHECK_OK(ls_constraints_solve(stack, self->body.pose, STEP));
        for (uint32_t leg = 0; leg < self->leg_count; ++leg) {
            measure(self, ground, root, leg, &soles[leg], &so_far);
        }
    }
    printf("  terrain %d: slide %.2f mm, sink %.2f mm, hover %.2f mm, fastest ankle %.1f m/s, drop %.2f m, "
           "%d plants, %d%% planted\n",
           ground, 1e3 * so_far.slide, 1e3 * so_far.sink, 1e3 * so_far.hover, so_far.jump / STEP, so_far.drop,
           soles[0].plants, 100 * soles[0].planted_frames / FRAMES);
    CHECK_NEAR(so_far.slide, 0, 2e-3);
    CHECK_NEAR(so_far.sink, 0, 5e-3);
    CHECK_NEAR(so_far.hover, 0, 2e-3);
    // A swinging foot moves at some three times the body's speed; a stair taken in one frame would be 10 m/s.
    CHECK(so_far.jump / STEP < 6 * fmax(self->speed, self->size));
    for (size_t leg = 0; leg < self->leg_count; ++leg) {
        CHECK(soles[leg].plants >= 3 && soles[leg].planted_frames > FRAMES / 6);
    }
    return so_far.drop;
}
