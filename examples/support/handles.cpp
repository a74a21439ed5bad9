#include "handles.h"

#include <cstdio>

std::string mannequin_path() {
    return LISSOM_SOURCE_DIR "/assets/mannequin.usda";
}

Owned<ls_rig> load_rig(const std::string &path, const std::vector<std::string> &clip_files) {
    std::vector<const char *> names(clip_files.size());
    for (size_t i = 0; i < names.size(); ++i) {
        names[i] = clip_files[i].c_str();
    }
    auto options = defaults(ls_load_options_init);
    options.clip_files = names.data();
    options.clip_file_count = names.size();
    options.on_warning = [](void *, uint32_t, const char *, const char *message) {
        std::fprintf(stderr, "warning: %s\n", message);
    };
    return own(ls_rig_release, ls_rig_load, path.c_str(), &options);
}
