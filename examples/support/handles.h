// Lissom's C conventions in C++: errors as exceptions, and handles that free themselves.

#pragma once

#include <lissom.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(ls_status status) {
    if (status != LS_OK) {
        throw std::runtime_error(ls_last_error_message());
    }
}

template <typename Handle> using Owned = std::unique_ptr<Handle, void (*)(Handle *)>;

// For example: own(ls_pose_destroy, ls_pose_create, rig, nullptr).
template <typename Handle, typename Create, typename... Arguments>
Owned<Handle> own(void (*destroy)(Handle *), Create create, Arguments... arguments) {
    Handle *handle = nullptr;
    check(create(arguments..., &handle));
    return {handle, destroy};
}

// A struct with its defaults. For example: defaults(ls_load_options_init).
template <typename Struct> Struct defaults(void (*init)(Struct *, size_t)) {
    Struct value;
    init(&value, sizeof value);
    return value;
}

// The path of the project's own character.
std::string mannequin_path();

// Prints the warnings.
Owned<ls_rig> load_rig(const std::string &path, const std::vector<std::string> &clip_files = {});
