// lissom.hpp. The sanitized run shows that every handle is freed once.

#include "harness.h"

#include <lissom.hpp>

#include <array>
#include <string>
#include <vector>

using namespace lissom;

static_assert(std::is_copy_constructible_v<Rig> && !std::is_copy_constructible_v<Pose>);
static_assert(std::is_nothrow_move_assignable_v<Pose> && sizeof(Pose) == sizeof(ls_pose *));
static_assert(!std::is_convertible_v<const Pose &, ls_pose *>);
static_assert(!std::is_convertible_v<const std::vector<ls_mat4> &, Span<ls_mat4>>);

static void handles_copy_move_and_outlive_each_other() {
    Clip walk;
    Pose pose;
    CHECK(!walk && !pose);
    {
        const Rig rig = Rig::load(mannequin_path()).value();
        Rig copy;
        copy = rig;
        CHECK(copy.get() == rig.get());
        walk = copy.find_clip("walk").value();
        pose = Pose::create(rig).value();
        pose = Pose::create(copy).value();
    }
    CHECK_TEXT(walk.name(), "walk");
    CHECK_EQUAL(pose.rig().joint_count(), 22);
    ls_pose *raw = pose.hand_over();
    CHECK(!pose);
    CHECK(adopt<Pose>(raw).set_rest());
}

static void a_failure_is_a_result_or_an_exception() {
    auto rig = Rig::load("gone.usda");
    CHECK(!rig && !*rig);
    CHECK_EQUAL(rig.code(), LS_ERROR_FILE_NOT_FOUND);
    CHECK_CONTAINS(rig.message(), "gone.usda");
    std::string thrown;
    try {
        (void)rig.value();
    } catch (const Error &error) {
        CHECK_EQUAL(error.code(), LS_ERROR_FILE_NOT_FOUND);
        thrown = error.what();
    }
    CHECK_CONTAINS(thrown.c_str(), "gone.usda");
    CHECK_EQUAL(Pose::create(*rig).code(), LS_ERROR_NULL_ARGUMENT);
}

static void containers_carry_their_sizes() {
    const auto arm = adopt<Rig>(build_arm());
    Pose pose = Pose::create(arm).value();
    std::vector<ls_mat4> matrices(ARM_JOINT_COUNT);
    std::array<ls_mat4, 2> too_few{};
    CHECK(pose.model_transforms(matrices));
    CHECK_MAT4(matrices[ARM_HAND], translation(2, 1, 0), 0);
    CHECK_EQUAL(pose.model_transforms(too_few).code(), LS_ERROR_BUFFER_TOO_SMALL);
    CHECK_EQUAL(pose.model_transforms({matrices.data(), 2}).code(), LS_ERROR_BUFFER_TOO_SMALL);

    Mask mask = Mask::create(arm).value();
    float weights[ARM_JOINT_COUNT];
    CHECK(mask.set_weights({0, 0.5F, 1}) && mask.weights(weights));
    CHECK_NEAR(weights[ARM_ELBOW], 0.5, 0);
    CHECK_NEAR(arm.get_info()->metres_per_unit, 1, 0);
}

static void a_lambda_hears_warnings() {
    std::vector<uint32_t> codes;
    auto hear = [&](uint32_t code, const char *, const char *) { codes.push_back(code); };
    const char *const clip_files[] = {"gone.usda"};
    auto options = defaults<ls_load_options>();
    options.clip_files = clip_files;
    options.clip_file_count = 1;
    connect(hear, options.warning_user, options.on_warning);
    CHECK(Rig::load(mannequin_path(), options));
    CHECK(codes == std::vector<uint32_t>{LS_WARNING_CLIP_FILE_UNREADABLE});
}

static void lambdas_steer_a_solve() {
    const auto arm = adopt<Rig>(build_arm());
    Pose pose = Pose::create(arm).value();
    Constraints stack = Constraints::create(arm).value();
    auto goal = defaults<ls_goal_desc>();
    goal.chain.end = ARM_HAND;
    goal.frame = LS_FRAME_CALLBACK;
    goal.frame_key = 7;
    goal.ease_in = 0;
    CHECK(stack.add_goal(goal));

    const auto resolve = [](uint64_t key, float, ls_mat4 *out) {
        *out = translation(1, 2, 0);
        return key == 7;
    };
    CHECK(stack.set_frame_callback(resolve));

    int arbitrations = 0;
    int ranks = 0;
    std::tuple hooks{[&](auto...) { return ++arbitrations, false; }, [&](auto...) { return ++ranks; }};
    auto arbiter = defaults<ls_arbiter>();
    connect_each(hooks, arbiter.user, arbiter.arbitrate, arbiter.rank);
    CHECK(stack.set_arbiter(arbiter));

    uint32_t joints_seen = 0;
    auto look = [&](const Borrowed<Pose> &given, double) { joints_seen = given->rig().joint_count(); };
    auto modifier = defaults<ls_modifier>();
    connect(look, modifier.user, modifier.modify);
    CHECK(stack.set_modifiers({modifier}));

    CHECK(stack.solve(pose, 1));
    CHECK_VEC3(model_position(pose, ARM_HAND), vec3(1, 2, 0), 1e-4);
    CHECK(arbitrations > 0 && ranks > 0);
    CHECK_EQUAL(joints_seen, ARM_JOINT_COUNT);
}

int main() try {
    RUN(handles_copy_move_and_outlive_each_other);
    RUN(a_failure_is_a_result_or_an_exception);
    RUN(containers_carry_their_sizes);
    RUN(a_lambda_hears_warnings);
    RUN(lambdas_steer_a_solve);
} catch (const std::exception &error) {
    fail(AT(main), "threw: %s", error.what());
}
