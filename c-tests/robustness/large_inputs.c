// Results for many members, shapes, clips and transitions. An argument multiplies the sizes, for timing.

#include "figure.h"

#include <stdlib.h>

static size_t scale = 1;

static ls_constraints *create_stack(const ls_rig *rig) {
    ls_constraints *stack = NULL;
    CHECK_OK(ls_constraints_create(rig, NULL, &stack));
    return stack;
}

// Members are claimed in descending order, and each even one binds the one above it.
static void a_scheduler_takes_members_in_any_order_and_forgets_destroyed_ones(void) {
    const size_t count = 300 * scale;
    ls_rig *rig = build_arm();
    ls_member *members = calloc(count, sizeof *members);
    ls_scheduler *scheduler = NULL;
    CHECK(members != NULL);
    CHECK_OK(ls_scheduler_create(NULL, &scheduler));
    for (size_t entity = count; entity-- > 0;) {
        ls_constraints *destroyed = create_stack(rig);
        CHECK_OK(ls_scheduler_claim(scheduler, destroyed, entity % 3 ? entity : count + entity));
        ls_constraints_destroy(destroyed);
        members[entity].constraints = create_stack(rig);
        members[entity].pose = rest_pose(rig);
        CHECK_OK(ls_scheduler_claim(scheduler, members[entity].constraints, entity));
        if (entity % 2 == 0) {
            CHECK_OK(ls_constraints_bind_character(members[entity].constraints, "partner", entity + 1));
        }
    }
    ls_schedule_report report;
    ls_schedule_report_init(&report, sizeof report);
    CHECK_OK(ls_scheduler_solve(scheduler, members, count, 0.1, &report));
    CHECK_EQUAL(report.group_count, count / 2);
    for (size_t entity = 0; entity < count; entity++) {
        uint64_t group = 0;
        CHECK_OK(ls_scheduler_group_of(scheduler, entity, &group));
        CHECK_EQUAL(group, entity - entity % 2);
        CHECK_OK(ls_scheduler_unclaim(scheduler, members[entity].constraints));
        ls_constraints_destroy(members[entity].constraints);
        ls_pose_destroy(members[entity].pose);
    }
    ls_scheduler_destroy(scheduler);
    free(members);
    ls_rig_release(rig);
}

typedef struct text {
    char *start;
    char *end;
} text;

enum { LONGEST_LINE = 64 };

static text text_for(size_t lines) {
    char *start = calloc(lines, LONGEST_LINE);
    CHECK(start != NULL);
    const text empty = {start, start};
    return empty;
}

#define ADD_LINE(text, ...) ((text).end += snprintf((text).end, LONGEST_LINE, __VA_ARGS__))

static void count_overlap(void *user, uint32_t kind, const char *subject, const char *message) {
    (void)subject;
    CHECK_EQUAL(kind, LS_FINDING_OVERLAP);
    CHECK_CONTAINS(message, "overlap by 500 mm");
    ++*(size_t *)user;
}

// Spheres 3 m apart, of which one in a hundred is large enough to reach the two beside it.
static void the_audit_finds_the_few_overlaps_among_many_shapes(void) {
    const size_t count = 500 * scale;
    text lines = text_for(count);
    for (size_t i = 0; i < count; i++) {
        ADD_LINE(lines, "shape s%zu sphere %s at 0 0 -%zu\n", i, i % 100 == 50 ? "2.5" : "1", 3 * i);
    }
    ls_setup *setup = NULL;
    size_t overlaps = 0;
    CHECK_OK(ls_setup_parse(NULL, NULL, lines.start, &setup));
    CHECK_OK(ls_setup_audit(setup, NULL, count_overlap, &overlaps));
    CHECK_EQUAL(overlaps, count / 50);
    ls_setup_release(setup);
    free(lines.start);
}

static void clips_of_one_name_are_numbered_round_those_taken(void) {
    const size_t count = 300 * scale;
    ls_rig *bare = build_arm();
    ls_rig *rig = NULL;
    ls_clip *take = build_turning_clip("take", "Shoulder", no_turn(), turn(0, 0, 1, 10), 1);
    ls_clip *third = build_turning_clip("take_3", "Shoulder", no_turn(), turn(0, 0, 1, 10), 2);
    const ls_clip **clips = (const ls_clip **)calloc(count, sizeof(void *));
    CHECK(clips != NULL);
    for (size_t i = 0; i < count; i++) {
        clips[i] = i == 0 ? third : take;
    }
    CHECK_OK(ls_rig_with_clips(bare, clips, count, NULL, &rig));
    char last[LONGEST_LINE];
    (void)snprintf(last, sizeof last, "take_%zu", count);
    CHECK_EQUAL(ls_rig_clip_count(rig), count);
    CHECK_NEAR(ls_clip_duration(clip_named(rig, "take_3")), 2, 0);
    CHECK_NEAR(ls_clip_duration(clip_named(rig, last)), 1, 0);
    free((void *)clips);
    ls_clip_release(third);
    ls_clip_release(take);
    ls_rig_release(rig);
    ls_rig_release(bare);
}

static void a_graph_with_too_many_transitions_from_any_is_refused(void) {
    enum { STATES = 500, TRANSITIONS = 8001 };
    text lines = text_for(1 + STATES + TRANSITIONS);
    ADD_LINE(lines, "parameter go trigger\n");
    for (int i = 0; i < STATES; i++) {
        ADD_LINE(lines, "state s%d empty by_host\n", i);
    }
    for (int i = 0; i < TRANSITIONS; i++) {
        ADD_LINE(lines, "transition any -> s0 when go\n");
    }
    ls_rig *rig = build_arm();
    ls_graph *graph = NULL;
    CHECK_FAILS(ls_graph_parse(rig, lines.start, NULL, &graph), LS_ERROR_INVALID_GRAPH,
                "line 8502: a graph has at most 4000000 transitions");
    ls_rig_release(rig);
    free(lines.start);
}

int main(int count, char **arguments) {
    scale = count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
    RUN(a_scheduler_takes_members_in_any_order_and_forgets_destroyed_ones);
    RUN(the_audit_finds_the_few_overlaps_among_many_shapes);
    RUN(clips_of_one_name_are_numbered_round_those_taken);
    RUN(a_graph_with_too_many_transitions_from_any_is_refused);
    return 0;
}
