// lissom.hpp, built without exceptions and RTTI.

#include <lissom.hpp>

#include <vector>

int main(int count, char **arguments) {
    const auto rig = lissom::Rig::load(arguments[count - 1]);
    auto pose = lissom::Pose::create(*rig);
    auto walk = lissom::Playhead::create(*rig, *rig->find_clip("walk"));
    std::vector<ls_mat4> palette(rig->joint_count());
    const bool has_posed = walk->advance(0.25) && pose->set_sample(*walk) && pose->skinning_matrices(palette);
    const bool has_failed = rig->find_clip("wlak").code() == LS_ERROR_NAME_NOT_FOUND;
    return has_posed && has_failed && palette.size() == 22 ? 0 : 1;
}
