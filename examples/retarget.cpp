// Plays one rig's clip on others, side by side, and writes an animated GIF.

#include "support/anatomy.h"
#include "support/figure.h"
#include "support/handles.h"

#include <cstdio>

namespace {

constexpr const char *USAGE = "usage: retarget [SOURCE CLIP TARGET...]\n";
constexpr const char *OUTPUT = "retarget.gif";
constexpr int FRAMES_PER_SECOND = 25;
constexpr int MOST_FRAMES = 100;

// A stocky rig with other names, short legs, and arms that rest straight out.
Owned<ls_rig> build_dwarf() {
    std::vector<std::string> paths;
    std::vector<ls_transform> rest;
    const auto add = [&](const std::string &parent, const std::string &name, Vec3 offset) {
        rest.push_back({offset, {0, 0, 0, 1}, {1, 1, 1}});
        return paths.emplace_back(parent.empty() ? name : parent + "/" + name);
    };
    const std::string hips = add("", "Hips", {0, 0.62F, 0});
    const std::string chest = add(add(hips, "Spine", {0, 0.12F, 0}), "Spine1", {0, 0.18F, 0});
    add(add(chest, "Neck", {0, 0.2F, 0}), "Head", {0, 0.08F, 0});
    for (const float x : {1.0F, -1.0F}) {
        const std::string side = x > 0 ? "Left" : "Right";
        const std::string arm = add(chest, side + "Arm", {0.24F * x, 0.14F, 0});
        add(add(arm, side + "ForeArm", {0.26F * x, 0, 0}), side + "Hand", {0.24F * x, 0, 0});
        const std::string shin =
            add(add(hips, side + "UpLeg", {0.12F * x, -0.04F, 0}), side + "Leg", {0, -0.26F, 0.01F});
        add(add(shin, side + "Foot", {0, -0.24F, -0.01F}), side + "ToeBase", {0, -0.06F, 0.14F});
    }
    std::vector<const char *> pointers(paths.size());
    std::transform(paths.begin(), paths.end(), pointers.begin(),
                   [](const auto &path) { return path.c_str(); });
    auto desc = defaults(ls_rig_desc_init);
    desc.joint_paths = pointers.data();
    desc.rest = rest.data();
    desc.joint_count = desc.rest_count = paths.size();
    return own(ls_rig_release, ls_rig_build, &desc);
}

struct Follower {
    Follower(const ls_rig *source, const ls_rig *rig)
        : retargeter(own(ls_retargeter_destroy, ls_retargeter_create, source, rig, nullptr)),
          pose(own(ls_pose_destroy, ls_pose_create, rig, nullptr)), figure(rig) {}

    Owned<ls_retargeter> retargeter;
    Owned<ls_pose> pose;
    Figure figure;
};

void show(const ls_rig *source, const char *clip_name, const std::vector<Owned<ls_rig>> &targets) {
    const ls_clip *clip = nullptr;
    check(ls_rig_find_clip(source, clip_name, &clip));
    const auto playhead = own(ls_playhead_destroy, ls_playhead_create, source, clip, nullptr);
    const auto pose = own(ls_pose_destroy, ls_pose_create, source, nullptr);
    const Figure figure(source);
    std::vector<Follower> followers;
    for (const auto &target : targets) {
        const Follower &follower = followers.emplace_back(source, target.get());
        std::printf("Its legs are %.2f times as long\n", ls_retargeter_scale(follower.retargeter.get()));
    }

    constexpr float SPACING = 1.1F;
    constexpr float HEADING = 0.9F;
    Camera camera;
    camera.target = {SPACING * float(followers.size()) / 2, 0.9F, 0};
    camera.eye = camera.target + Vec3{0, 1.5F, 10 + 2 * float(followers.size())};
    camera.field_of_view = 0.2F;
    const int frames = std::clamp(int(ls_clip_duration(clip) * FRAMES_PER_SECOND), 1, MOST_FRAMES);
    std::vector<Image> images;
    for (int frame = 0; frame < frames; ++frame) {
        check(ls_playhead_seek(playhead.get(), ls_clip_duration(clip) * frame / frames));
        check(ls_pose_set_sample(pose.get(), playhead.get()));
        Scene scene;
        figure.draw(scene, pose.get(), placed({0, 0, 0}, HEADING), BLUE);
        Vec3 place{0, 0, 0};
        for (const Follower &follower : followers) {
            check(ls_retargeter_pose(follower.retargeter.get(), pose.get(), follower.pose.get()));
            place.x += SPACING;
            follower.figure.draw(scene, follower.pose.get(), placed(place, HEADING));
        }
        caption(images.emplace_back(render(scene, camera)), 0, std::string(clip_name) + ", retargeted");
    }
    write_gif(OUTPUT, images, FRAMES_PER_SECOND);
    std::printf("Wrote %s\n", OUTPUT);
}

} // namespace

int main(int count, char **arguments) try {
    if (count == 2 || count == 3) {
        std::fputs(USAGE, stderr);
        return 2;
    }
    std::vector<Owned<ls_rig>> targets;
    for (int i = 3; i < count; ++i) {
        targets.push_back(load_rig(arguments[i]));
    }
    if (targets.empty()) {
        targets.push_back(build_dwarf());
    }
    show(load_rig(count > 1 ? arguments[1] : mannequin_path()).get(), count > 1 ? arguments[2] : "walk",
         targets);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
