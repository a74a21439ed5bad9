// The host's allocator, live bytes, and running out of memory.

#include "crowd.h"

#include <map>
#include <new>
#include <thread>
#include <vector>

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#include <sys/resource.h>
#endif

namespace {

// It keeps a ledger, and grants so many requests.
struct Host {
    std::map<void *, std::pair<size_t, size_t>> blocks;
    size_t bytes = 0;
    size_t grants = SIZE_MAX;
    std::thread::id thread = std::this_thread::get_id();
} host;

void *allocate(void *user, size_t size, size_t alignment) {
    CHECK(user == &host && size > 0 && std::this_thread::get_id() == host.thread);
    if (host.grants == 0) {
        return nullptr;
    }
    --host.grants;
    void *block = operator new (size, std::align_val_t{alignment});
    host.blocks[block] = {size, alignment};
    host.bytes += size;
    return block;
}

void deallocate(void * /*user*/, void *block, size_t size, size_t alignment) {
    CHECK(host.blocks[block] == std::pair(size, alignment));
    host.blocks.erase(block);
    host.bytes -= size;
    operator delete (block, std::align_val_t{alignment});
}

ls_memory_info memory() {
    ls_memory_info info;
    ls_memory_info_init(&info, sizeof info);
    CHECK_OK(ls_memory_get_info(&info));
    return info;
}

void set_host() {
    ls_allocator allocator;
    ls_allocator_init(&allocator, sizeof allocator);
    allocator.allocate = allocate;
    CHECK_FAILS(ls_set_allocator(&allocator), LS_ERROR_INVALID_ARGUMENT, "both");
    allocator.deallocate = deallocate;
    allocator.user = &host;
    CHECK_OK(ls_set_allocator(&allocator));
}

void all_memory_comes_from_the_host_and_goes_back_to_it() {
    ls_rig *earlier = build_waving_arm();
    const ls_memory_info before = memory();
    set_host();
    ls_rig *rig = nullptr;
    CHECK_OK(ls_rig_load(mannequin_path(), nullptr, &rig));
    const ls_memory_info loaded = memory();
    CHECK(host.bytes > 10000 && loaded.peak_bytes > loaded.live_bytes);
    // The first load keeps one small block of the system's for good.
    CHECK_NEAR(double(loaded.live_bytes - before.live_bytes), double(host.bytes), 32);
    CHECK_NEAR(double(loaded.live_blocks - before.live_blocks), double(host.blocks.size()), 1);
    CHECK_FAILS(ls_set_allocator(nullptr), LS_ERROR_INVALID_ARGUMENT, "is live");

    ls_character character = playing(rig, "walk", "run", 0, 0.5F);
    ls_batch *batch = create_batch(nullptr);
    std::vector<ls_mat4> palette(22);
    const ls_batch_frame frame = frame_into(palette.data(), palette.size(), 1);
    const size_t calls = memory().thread_calls;
    CHECK_OK(ls_batch_run(batch, &character, 1, &frame));
    CHECK(calls > loaded.thread_calls && memory().thread_calls == calls);

    ls_batch_destroy(batch);
    destroy_character(&character);
    ls_rig_release(rig);
    ls_rig_release(earlier);
    CHECK_EQUAL(host.bytes, 0);
    CHECK_OK(ls_set_allocator(nullptr));
}

// Refuses all from the first request on, then from the second, and so on at a growing pace until it succeeds.
template <typename Handle, typename Create, typename... Arguments>
void starve(size_t pace, void (*destroy)(Handle *), Create create, Arguments... arguments) {
    const size_t before = memory().live_bytes;
    Handle *handle = nullptr;
    for (size_t grants = 0;; grants = grants * pace + 1) {
        host.grants = grants;
        const ls_status status = create(arguments..., &handle);
        host.grants = SIZE_MAX;
        if (status == LS_OK) {
            CHECK(grants > 0);
            break;
        }
        CHECK_EQUAL(status, LS_ERROR_OUT_OF_MEMORY);
        CHECK_CONTAINS(ls_last_error_message(), "out of memory");
        CHECK(handle == nullptr);
        CHECK_EQUAL(memory().live_bytes, before);
    }
    destroy(handle);
}

void a_refusal_at_any_point_of_a_creation_is_a_status_and_leaks_nothing() {
    set_host();
    ls_rig *rig = build_waving_arm();
    ls_graph *graph = parse_waving_graph(rig);
    ls_joint_set_desc joints;
    ls_joint_set_desc_init(&joints, sizeof joints);
    starve(1, ls_playhead_destroy, ls_playhead_create, rig, clip_named(rig, "raise"), nullptr);
    starve(1, ls_pose_destroy, ls_pose_create, rig, nullptr);
    starve(1, ls_constraints_destroy, ls_constraints_create, rig, nullptr);
    starve(1, ls_animator_destroy, ls_animator_create, graph, nullptr);
    starve(1, ls_skin_destroy, ls_skin_create, rig, nullptr);
    starve(1, ls_scheduler_destroy, ls_scheduler_create, nullptr);
    starve(1, ls_batch_destroy, ls_batch_create, nullptr);
    starve(1, ls_lod_destroy, ls_lod_create, rig);
    starve(1, ls_joint_set_release, ls_joint_set_build, rig, &joints);
    starve(1, ls_graph_release, ls_graph_parse, rig, "state wave clip raise", nullptr);
    starve(6, ls_rig_release, ls_rig_load, source_path("tests/fixtures/arm.usda"), nullptr);
    ls_graph_release(graph);
    ls_rig_release(rig);
    CHECK_OK(ls_set_allocator(nullptr));
}

// The address sanitizer cannot live under a limit.
void so_is_the_end_of_the_system_s_memory() {
#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
    ls_rig *rig = build_waving_arm();
    std::vector<ls_pose *> poses;
    poses.reserve(1 << 20);
    rlimit usual{};
    CHECK(getrlimit(RLIMIT_DATA, &usual) == 0);
    const rlimit tight{64 << 20, usual.rlim_max};
    CHECK(setrlimit(RLIMIT_DATA, &tight) == 0);
    ls_pose *pose = nullptr;
    ls_status status = LS_OK;
    while (poses.size() < poses.capacity() && (status = ls_pose_create(rig, nullptr, &pose)) == LS_OK) {
        poses.push_back(pose);
    }
    CHECK(setrlimit(RLIMIT_DATA, &usual) == 0);
    // Some emulators ignore the limit.
    CHECK(status == LS_ERROR_OUT_OF_MEMORY || poses.size() == poses.capacity());
    printf("status %d after %zu poses\n", status, poses.size());
    for (ls_pose *made : poses) {
        ls_pose_destroy(made);
    }
    ls_rig_release(rig);
#endif
}

void a_cook_calls_the_host_only_on_the_calling_thread() {
    const char *const clips = source_path("tests/fixtures/arm.usdc");
    ls_load_options load;
    ls_load_options_init(&load, sizeof load);
    load.clip_files = &clips;
    load.clip_file_count = 1;
    ls_cook_options options;
    ls_cook_options_init(&options, sizeof options);
    options.load = &load;
    set_host();
    ls_cook_result *result = nullptr;
    if (ls_cook(source_path("tests/fixtures/version1.lsr"), nullptr, &options, &result) !=
        LS_ERROR_UNSUPPORTED) {
        CHECK(ls_cook_result_clip_count(result) > 1 && host.bytes > 0);
    }
    ls_cook_result_destroy(result);
    CHECK_OK(ls_set_allocator(nullptr));
}

} // namespace

int main() {
    RUN(all_memory_comes_from_the_host_and_goes_back_to_it);
    RUN(a_refusal_at_any_point_of_a_creation_is_a_status_and_leaks_nothing);
    RUN(a_cook_calls_the_host_only_on_the_calling_thread);
    RUN(so_is_the_end_of_the_system_s_memory);
    return 0;
}
