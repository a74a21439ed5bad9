// Characters that read each other. Each is one joint that goes to another's joint, or to a place.

#include "bodies.h"

#define EXACT 1e-5

enum { MOST = 5 };

typedef struct member_group {
    ls_scheduler *scheduler;
    figure figures[MOST];
    ls_member members[MOST];
    size_t count;
} member_group;

// Entity i stands at x = i.
static void create_group(member_group *self, size_t count) {
    ls_scheduler_options options;
    ls_scheduler_options_init(&options, sizeof options);
    options.owner = self;
    CHECK_OK(ls_scheduler_create(&options, &self->scheduler));
    self->count = count;
    for (size_t i = 0; i < count; ++i) {
        self->figures[i] = single_joint();
        place_figure(&self->figures[i], translation((double)i, 0, 0));
        self->members[i].constraints = self->figures[i].stack;
        self->members[i].pose = self->figures[i].pose;
        CHECK_OK(ls_scheduler_claim(self->scheduler, self->figures[i].stack, i));
    }
}

static void destroy_group(member_group *self) {
    for (size_t i = 0; i < self->count; ++i) {
        destroy_figure(&self->figures[i]);
    }
    ls_scheduler_destroy(self->scheduler);
}

static ls_goal_id follow(member_group *self, size_t follower, uint64_t leader, double height, double weight) {
    ls_goal_desc desc = position_goal(0, vec3(0, height, 0));
    desc.chain.method = LS_METHOD_TRANSLATE;
    desc.frame = LS_FRAME_SLOT;
    desc.frame_name = "leader";
    desc.frame_site = "joint";
    desc.weight = (float)weight;
    CHECK_OK(ls_constraints_bind_character(self->figures[follower].stack, "leader", leader));
    return add_goal(&self->figures[follower], &desc);
}

static ls_schedule_report frame(member_group *self, double seconds) {
    ls_schedule_report report;
    ls_schedule_report_init(&report, sizeof report);
    CHECK_OK(ls_scheduler_begin_frame(self->scheduler));
    CHECK_OK(ls_scheduler_solve(self->scheduler, self->members, self->count, seconds, &report));
    return report;
}

static ls_vec3 published(const member_group *self, uint64_t entity) {
    ls_mat4 joint;
    CHECK_OK(ls_scheduler_read(self->scheduler, entity, "joint", &joint));
    return origin_of(joint);
}

static void each_is_solved_once_and_after_those_that_it_binds(void) {
    member_group self;
    create_group(&self, 5);
    follow(&self, 0, 2, 1, 1);
    follow(&self, 2, 3, 1, 1);
    follow(&self, 4, 99, 1, 1);
    const ls_schedule_report report = frame(&self, 1);
    CHECK_VEC3(published(&self, 0), vec3(3, 2, 0), EXACT);
    CHECK_VEC3(published(&self, 4), vec3(4, 0, 0), 0);
    CHECK(report.group_count == 3 && report.cycle_count == 0 && report.solve_count == 5);
    uint64_t group = 9;
    CHECK_OK(ls_scheduler_group_of(self.scheduler, 3, &group));
    CHECK_EQUAL(group, 0);
    CHECK_FAILS(ls_scheduler_solve(self.scheduler, self.members, 5, 1, NULL), LS_ERROR_INVALID_ARGUMENT,
                "once a frame");
    CHECK_OK(ls_scheduler_begin_frame(self.scheduler));
    self.members[1] = self.members[0];
    CHECK_FAILS(ls_scheduler_solve(self.scheduler, self.members, 5, 1, NULL), LS_ERROR_INVALID_ARGUMENT,
                "listed once");
    destroy_group(&self);
}

static void a_cycle_is_iterated_a_bounded_number_of_times_and_fades_advance_once(void) {
    member_group self;
    create_group(&self, 2);
    const ls_goal_id goal = follow(&self, 0, 1, 0, 1);
    follow(&self, 1, 0, 0, 1);
    // At half weight each goes halfway to the other: a third and two thirds in the limit, and after four
    // rounds 2/3 / 4^4 short of that.
    ls_schedule_report report = frame(&self, 0.075);
    CHECK_NEAR(goal_report(&self.figures[0], goal).weight, 0.5, EXACT);
    CHECK(report.cycle_count == 1 && report.unsettled_cycle_count == 1 && report.solve_count == 8);
    CHECK_NEAR(published(&self, 0).x, 1.0 / 3 + 2.0 / 3 / 256, EXACT);
    report = frame(&self, 0.075);
    CHECK(report.unsettled_cycle_count == 0 && report.solve_count < 8);
    CHECK_VEC3(published(&self, 0), published(&self, 1), EXACT);
    destroy_group(&self);
}

static void a_published_pose_expires_and_the_host_can_keep_its_own_schedule(void) {
    member_group self;
    create_group(&self, 2);
    figure *follower = &self.figures[0];
    const ls_goal_id goal = follow(&self, 0, 1, 0, 1);
    frame(&self, 1);
    ls_mat4 joint;
    CHECK_OK(ls_scheduler_begin_frame(self.scheduler));
    CHECK_FAILS(ls_scheduler_read(self.scheduler, 1, "joint", &joint), LS_ERROR_STALE_HANDLE, "published");
    CHECK_OK(ls_scheduler_solve_member(self.scheduler, follower->stack, follower->pose, 0.125));
    CHECK(!goal_report(follower, goal).is_resolved);
    CHECK_NEAR(model_position(follower->pose, 0).x, 0.5, EXACT);

    CHECK_OK(ls_scheduler_publish(self.scheduler, self.figures[1].stack, self.figures[1].pose));
    CHECK_OK(ls_scheduler_solve_member(self.scheduler, follower->stack, follower->pose, 0.125));
    CHECK(goal_report(follower, goal).is_resolved);
    CHECK_NEAR(goal_report(follower, goal).weight, 0.5, EXACT);
    CHECK_OK(ls_scheduler_unpublish(self.scheduler, 1));
    CHECK_OK(ls_scheduler_solve_member(self.scheduler, follower->stack, follower->pose, 0));
    CHECK(!goal_report(follower, goal).is_resolved);
    destroy_group(&self);
}

static void a_claim_has_an_owner_and_ends_with_either_side(void) {
    member_group self;
    create_group(&self, 3);
    figure *first = &self.figures[0];
    CHECK(stack_info(first).scheduled && stack_info(first).owner == &self);
    CHECK_FAILS(ls_constraints_solve(first->stack, first->pose, 0), LS_ERROR_INVALID_ARGUMENT, "scheduler");
    CHECK_FAILS(ls_scheduler_claim(self.scheduler, first->stack, 7), LS_ERROR_INVALID_ARGUMENT, "claim");
    CHECK_OK(ls_scheduler_unclaim(self.scheduler, first->stack));
    step(first, 0);
    CHECK_FAILS(ls_scheduler_claim(self.scheduler, first->stack, 2), LS_ERROR_INVALID_ARGUMENT, "entity");
    destroy_figure(&self.figures[--self.count]);
    CHECK_OK(ls_scheduler_claim(self.scheduler, first->stack, 2));
    ls_scheduler_destroy(self.scheduler);
    self.scheduler = NULL;
    CHECK(!stack_info(first).scheduled && stack_info(first).owner == NULL);
    step(first, 0);
    destroy_group(&self);
}

int main(void) {
    RUN(each_is_solved_once_and_after_those_that_it_binds);
    RUN(a_cycle_is_iterated_a_bounded_number_of_times_and_fades_advance_once);
    RUN(a_published_pose_expires_and_the_host_can_keep_its_own_schedule);
    RUN(a_claim_has_an_owner_and_ends_with_either_side);
    return 0;
}
