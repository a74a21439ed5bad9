// The last solve as lines and labels.

#include "bodies.h"

static ls_gizmo_line lines[512];
static ls_gizmo_label labels[8];

static ls_gizmos draw(const figure *body, uint32_t kinds, size_t line_capacity) {
    ls_gizmos gizmos;
    ls_gizmos_init(&gizmos, sizeof gizmos);
    gizmos.kinds = kinds;
    gizmos.lines = lines;
    gizmos.line_capacity = line_capacity;
    gizmos.labels = labels;
    gizmos.label_capacity = COUNT(labels);
    CHECK_OK(ls_constraints_draw_gizmos(body->stack, body->pose, &gizmos));
    return gizmos;
}

static void each_kind_is_drawn_where_it_is(void) {
    figure arm = make_figure(build_arm());
    apply_setup(&arm,
                "limit Elbow hinge 0 0 1 0 90\nshape fist box 0.2 0.2 0.2 on Hand\nsocket grip on Hand");
    place_figure(&arm, translation(0, 0, 5));
    const ls_goal_desc desc = position_goal(ARM_HAND, vec3(2.5, 1, 5));
    add_goal(&arm, &desc);
    settle(&arm);

    CHECK_EQUAL(draw(&arm, LS_GIZMO_CHAIN, COUNT(lines)).line_count, 2);
    CHECK_VEC3(lines[1].end, vec3(0, 1, 5), 1e-3);
    CHECK_EQUAL(draw(&arm, LS_GIZMO_TARGET, COUNT(lines)).line_count, 3);
    CHECK_VEC3(scaled(plus(lines[0].start, lines[0].end), 0.5), desc.position, 1e-5);
    CHECK_TEXT(labels[0].text, "Hand 1.00");
    CHECK_EQUAL(draw(&arm, LS_GIZMO_MISS, COUNT(lines)).line_count, 1);
    CHECK_NEAR(distance(lines[0].start, lines[0].end), 0.5, 1e-5);
    CHECK(lines[0].kind == LS_GIZMO_MISS && lines[0].colour[0] > lines[0].colour[1]);
    CHECK_TEXT(labels[0].text, "Unreachable: 500 mm, 0 deg");

    // The hinge's fan runs from along the upper arm to across it.
    const size_t fan = draw(&arm, LS_GIZMO_LIMIT, COUNT(lines)).line_count;
    CHECK_VEC3(lines[0].end, vec3(1.1, 1, 5), 1e-3);
    CHECK_VEC3(lines[fan - 1].start, vec3(1, 1.1, 5), 1e-3);
    CHECK_EQUAL(draw(&arm, LS_GIZMO_SHAPE, COUNT(lines)).line_count, 12);
    for (size_t edge = 0; edge < 12; ++edge) {
        CHECK_NEAR(distance(lines[edge].start, vec3(2, 1, 5)), sqrt(0.03), 1e-3);
    }
    CHECK_TEXT(labels[0].text, "fist");

    const ls_gizmos cramped = draw(&arm, LS_GIZMO_SHAPE | LS_GIZMO_SOCKET, 10);
    CHECK(cramped.line_count == 10 && cramped.dropped_line_count == 5 && cramped.label_count == 2);
    destroy_figure(&arm);
}

int main(void) {
    RUN(each_kind_is_drawn_where_it_is);
    return 0;
}
