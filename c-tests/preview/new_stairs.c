// The character that `lissom new` makes of the corpus's glTF humanoid, played as a game would play it.

#include "figure.h"

#include <stdlib.h>

// The stairs start at this Z, and are those of a building.
#define FIRST_STEP 3.0
#define TREAD 0.3
#define RISE 0.17
// The length of the mesh beyond the toe joint.
#define TOES 0.07
enum { SECONDS = 5 };

static figure hero;
static ls_setup *setup;
static ls_graph *graph;

static double stairs(double z) {
    return RISE * fmax(ceil((z - FIRST_STEP) / TREAD), 0);
}

// Through the middles of the treads.
static double ramp(double z) {
    return RISE * fmax(((z - FIRST_STEP) / TREAD) + 0.5, 0);
}

static ls_animator *start(float speed) {
    ls_animator *animator = NULL;
    uint32_t parameter = 0;
    CHECK_OK(ls_animator_create(graph, NULL, &animator));
    CHECK_OK(ls_constraints_reset(hero.stack));
    CHECK_OK(ls_animator_tick(animator, 0));
    CHECK_OK(ls_graph_find_parameter(graph, "speed", &parameter));
    CHECK_OK(ls_animator_set_float(animator, parameter, speed));
    return animator;
}

// One frame. Root motion moves the character on from `root`.
static ls_vec3 play(ls_animator *animator, ls_vec3 root, double seconds) {
    ls_root_transform motion;
    CHECK_OK(ls_animator_tick(animator, seconds));
    CHECK_OK(ls_animator_root_motion(animator, &motion));
    root = plus(root, motion.translation);
    root.y = (float)ramp(root.z);
    const ls_mat4 world = heading(0, root);
    CHECK_OK(ls_constraints_set_world(hero.stack, &world));
    CHECK_OK(ls_animator_evaluate(animator, hero.pose, NULL));
    for (uint32_t leg = 0; leg < 2; ++leg) {
        ls_vec3 heel;
        ls_ground_hit hit;
        ls_ground_hit_init(&hit, sizeof hit);
        CHECK_OK(
            ls_constraints_foot_probe_ahead(hero.stack, hero.pose, leg, &heel, &hit.position, &hit.ahead));
        hit.position.y = (float)fmax(stairs(heel.z), stairs(hit.position.z));
        hit.ahead.y = (float)stairs(hit.ahead.z);
        hit.has_ahead = 1;
        CHECK_OK(ls_constraints_set_ground(hero.stack, leg, &hit));
    }
    CHECK_OK(ls_animator_solve(animator, hero.pose, hero.stack));
    return root;
}

// What one foot has done on the stairs, in metres. It is measured at the toe joint, which is 15 mm above the
// sole.
typedef struct foot {
    const char *toe;
    int stances;
    int is_planted;
    // How far the toe has been in a step, and the highest above its tread that it has stayed for a whole
    // stance.
    double depth;
    double hover;
    double lowest;
    // How far it has moved while it stood on the ball. Rolling over the ball moves it by a centimetre.
    double slide;
    int is_on_ball;
    ls_vec3 touched;
} foot;

static void watch(foot *self, uint32_t leg, ls_vec3 root) {
    ls_foot_report report;
    ls_foot_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_foot_report(hero.stack, leg, &report));
    const ls_vec3 toe = plus(root, placed_position(hero.pose, joint_named(hero.rig, self->toe)));
    // A foot may stand with only the tips of its toes on a tread.
    const double under_tips = stairs(toe.z + TOES);
    const double height = toe.y - (toe.y > under_tips ? under_tips : stairs(toe.z));
    const int is_planted = report.contact == LS_CONTACT_PLANTED && toe.z > FIRST_STEP;
    self->depth = fmax(self->depth, -height);
    if (self->is_planted && !is_planted) {
        self->stances += 1;
        self->hover = fmax(self->hover, self->lowest);
    }
    self->lowest = self->is_planted ? fmin(self->lowest, height) : height;
    self->is_planted = is_planted;

    const int is_on_ball = is_planted && height < 0.016;
    self->touched = self->is_on_ball ? self->touched : toe;
    self->is_on_ball = is_on_ball;
    self->slide = fmax(self->slide, is_on_ball ? distance(toe, self->touched) : 0);
}

static void climb(float speed, const char *gait, int rate) {
    foot feet[2] = {{.toe = "DEF-toe.L"}, {.toe = "DEF-toe.R"}};
    ls_animator *animator = start(speed);
    ls_vec3 root = vec3(0, 0, 2);
    for (int frame = 0; frame < SECONDS * rate; ++frame) {
        root = play(animator, root, 1.0 / rate);
        watch(&feet[0], 0, root);
        watch(&feet[1], 1, root);
    }
    ls_active_state current;
    uint32_t state = 0;
    ls_active_state_init(&current, sizeof current);
    CHECK_OK(ls_animator_current_state(animator, 0, &current));
    CHECK_OK(ls_graph_find_state(graph, 0, gait, &state));
    CHECK_EQUAL(current.state, state);
    // It takes under 0.6 s to get up to speed.
    CHECK_NEAR((root.z - 2) / speed, SECONDS - 0.3, 0.3);
    CHECK_NEAR(root.x, 0, 0.01);
    for (const foot *it = feet; it < feet + 2; ++it) {
        printf("  %.1f m/s, %3d Hz, %.1f m up: %d stances, toe %.0f mm deep, %.0f mm high, slide %.1f mm\n",
               speed, rate, root.y, it->stances, 1e3 * it->depth, 1e3 * it->hover, 1e3 * it->slide);
        CHECK(it->stances >= 3);
        CHECK_NEAR(it->depth, 0, 0.01);
        CHECK_NEAR(it->hover, 0, 0.04);
        CHECK_NEAR(it->slide, 0, 0.02);
    }
    ls_animator_destroy(animator);
}

static void it_walks_and_runs_up_stairs_at_any_frame_rate(void) {
    const int rates[] = {30, 60, 240};
    for (size_t index = 0; index < COUNT(rates); ++index) {
        climb(1.2F, "ground/walk", rates[index]);
        climb(3.5F, "ground/jog", rates[index]);
        climb(6, "ground/jog", rates[index]);
    }
}

// The head faces +Z at rest, along its own Z.
static void it_looks_at_what_is_bound_to_the_slot(void) {
    const ls_mat4 target = translation(30, 1.6, 40);
    ls_animator *animator = start(0);
    CHECK_OK(ls_constraints_bind(hero.stack, "look_at", 1, &target));
    for (int frame = 0; frame < 60; ++frame) {
        play(animator, vec3(0, 0, 0), 1.0 / 60);
    }
    const ls_vec3 face = model_axis(hero.pose, joint_named(hero.rig, "DEF-head"), vec3(0, 0, 1));
    CHECK_NEAR(degrees_between(face, vec3(3, 0, 4)), 0, 3);
    ls_animator_destroy(animator);
}

int main(void) {
    const char *package = getenv("LISSOM_NEW_PACKAGE");
    // This ends the test as skipped if there is no corpus.
    corpus_path("gltf/quaternius/human-base-animations.glb");
    if (!package) {
        puts("skipped: CTest names the package, in a build with the tool");
        return 77;
    }
    hero = load_figure(package, NULL);
    CHECK_OK(ls_rig_setup(hero.rig, NULL, &setup));
    CHECK_OK(ls_rig_graph(hero.rig, NULL, &graph));
    CHECK_OK(ls_constraints_set_setup(hero.stack, setup));
    RUN(it_walks_and_runs_up_stairs_at_any_frame_rate);
    RUN(it_looks_at_what_is_bound_to_the_slot);
    ls_graph_release(graph);
    ls_setup_release(setup);
    destroy_figure(&hero);
    return 0;
}
