// Springs and node constraints of VRM files against three-vrm, and a real sprint in the hero's skirt.

#include "hero.h"

#include <stdlib.h>

#define OWN "springs.gltf"

static figure load_avatar(const char *name, const ls_load_options *options) {
    char path[128];
    snprintf(path, sizeof path, "../vrm/%s", name);
    ls_rig *rig = NULL;
    ls_setup *setup = NULL;
    CHECK_OK(ls_rig_load(strcmp(name, OWN) == 0 ? source_path("tests/fixtures/" OWN) : corpus_path(path),
                         options, &rig));
    CHECK_OK(ls_rig_setup(rig, "vrm", &setup));
    figure self = make_figure(rig);
    CHECK_OK(ls_constraints_set_setup(self.stack, setup));
    ls_setup_release(setup);
    return self;
}

// As in tests/references/vrm_springs.mjs: two seconds at rest, and then a dance. `mirror` is 1 or -1.
static void dance(figure *self, int frame, double mirror) {
    const double time = fmax(0, frame * FRAME - 2);
    const ls_vec3 place =
        vec3(0.15 * (1 - cos(5 * time)), 0.03 * (1 - cos(11 * time)), mirror * 0.2 * (1 - cos(3 * time)));
    stand_at(self, heading(mirror * 30 * (1 - cos(4 * time)), place));
    step(self, FRAME);
}

// Reads the lines of one file from the fixture: a frame, a joint, and where that is in character space.
static void check_against_three_vrm(const char *name, double largest_mean, double largest) {
    FILE *expected = fopen(source_path("tests/fixtures/vrm_springs.txt"), "r");
    CHECK(expected);
    figure self = load_avatar(name, NULL);
    char line[256];
    int played = 0;
    int count = 0;
    double sum = 0;
    double worst = 0;
    while (fgets(line, sizeof line, expected) && strncmp(line, name, strlen(name)) != 0) {
    }
    while (fgets(line, sizeof line, expected) && line[0] == ' ') {
        char *rest = line;
        const long frame = strtol(rest, &rest, 10);
        const double x = strtod(rest, &rest);
        const double y = strtod(rest, &rest);
        const double z = strtod(rest, &rest);
        rest[strcspn(rest, "\r\n")] = 0;
        for (; played <= frame; ++played) {
            dance(&self, played, 1);
        }
        const double apart = distance(position_of(&self, rest + 1), vec3(x, y, z));
        sum += apart;
        worst = fmax(worst, apart);
        ++count;
    }
    fclose(expected);
    printf("%s: %d samples, %.2f mm from three-vrm in the mean, %.2f mm at most\n", name, count,
           1e3 * sum / count, 1e3 * worst);
    CHECK(count > 10 && sum / count < largest_mean && worst < largest);
    destroy_figure(&self);
}

static void imported_springs_move_as_in_three_vrm(void) {
    check_against_three_vrm("Godette_vrm_v4.vrm", 2e-5, 1e-4);
    // In three-vrm the bones of longer chains change in length, as it measures each to where its child was.
    check_against_three_vrm(OWN, 1e-3, 4e-3);
    check_against_three_vrm("features/springbone-sphere-collider.gltf", 0.01, 0.02);
    check_against_three_vrm("features/springbone-plane-collider.gltf", 0.01, 0.02);
    check_against_three_vrm("features/springbone-inside-collider.gltf", 0.01, 0.02);
}

static void an_avatar_converted_to_left_handed_centimetres_moves_as_its_mirror_image(void) {
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.convert = options.convert_left_handed = 1;
    options.convert_metres_per_unit = 0.01;
    options.convert_up_axis = LS_UP_Z;
    figure plain = load_avatar("Godette_vrm_v4.vrm", NULL);
    figure converted = load_avatar("Godette_vrm_v4.vrm", &options);
    for (int frame = 110; frame < 200; ++frame) {
        dance(&plain, frame, 1);
        dance(&converted, frame, -1);
    }
    for (uint32_t joint = 0; joint < ls_rig_joint_count(plain.rig); ++joint) {
        const ls_vec3 own = placed_position(plain.pose, joint);
        CHECK_VEC3(placed_position(converted.pose, joint), vec3(own.x, own.y, -own.z), 2e-4);
    }
    destroy_figure(&plain);
    destroy_figure(&converted);
}

static void node_constraints_roll_copy_and_aim(void) {
    figure cubes = load_avatar("features/node-constraint-cubes.gltf", NULL);
    ls_transform source = transform(vec3(0, 0, 0), product(turn(1, 0, 0, 40), turn(0, 1, 0, 70)));
    CHECK_OK(ls_pose_set_local_transform(cubes.pose, joint_named(cubes.rig, "CubeA"), &source));
    step(&cubes, FRAME);
    CHECK_QUAT(local_transform(cubes.pose, joint_named(cubes.rig, "CubeB")).rotation, turn(0, 1, 0, 70),
               1e-5);
    const ls_quat half = local_transform(cubes.pose, joint_named(cubes.rig, "CubeC")).rotation;
    CHECK_QUAT(product(half, half), source.rotation, 1e-5);
    destroy_figure(&cubes);

    figure own = load_avatar(OWN, NULL);
    step(&own, FRAME);
    CHECK_VEC3(model_axis(own.pose, joint_named(own.rig, "Pointer"), vec3(-1, 0, 0)), vec3(0, -1, 0), 1e-5);
    destroy_figure(&own);
}

static skirt_fit sprint(figure *hero, const figure *runner, ls_retargeter *retargeter, int rate) {
    skirt_fit fit = {0, INFINITY};
    figure source = *runner;
    CHECK_OK(ls_constraints_reset(hero->stack));
    for (int frame = 0; frame < 3 * rate; ++frame) {
        animate(&source, 1.0 / rate);
        CHECK_OK(ls_retargeter_pose(retargeter, source.pose, hero->pose));
        stand_at(hero, translation(0, 0, 8.0 * frame / rate));
        step(hero, 1.0 / rate);
        measure_skirt(hero, &fit);
    }
    printf("At %d Hz: %d escapes, %.0f mm from a thigh's axis\n", rate, fit.escapes, 1e3 * fit.clearance);
    return fit;
}

static void a_sprinting_leg_stays_inside_a_linked_skirt(void) {
    figure runner = load_figure(corpus_path("gltf/quaternius/human-base-animations.glb"), "Sprint_Loop");
    figure hero = load_hero(NULL, "", NULL);
    ls_retargeter *retargeter = NULL;
    CHECK_OK(ls_retargeter_create(runner.rig, hero.rig, NULL, &retargeter));
    static const int rates[] = {30, 60, 144};
    for (size_t at = 0; at < COUNT(rates); ++at) {
        const skirt_fit fit = sprint(&hero, &runner, retargeter, rates[at]);
        CHECK(fit.escapes == 0 && fit.clearance > 0.05);
    }
    // The measurement does see a leg leave a skirt that hangs as it is modelled.
    CHECK_OK(ls_constraints_suppress_label(hero.stack, "springs", 0));
    CHECK(sprint(&hero, &runner, retargeter, 30).escapes > 10);
    ls_retargeter_destroy(retargeter);
    destroy_figure(&hero);
    destroy_figure(&runner);
}

int main(void) {
    RUN(imported_springs_move_as_in_three_vrm);
    RUN(an_avatar_converted_to_left_handed_centimetres_moves_as_its_mirror_image);
    RUN(node_constraints_roll_copy_and_aim);
    RUN(a_sprinting_leg_stays_inside_a_linked_skirt);
    return 0;
}
