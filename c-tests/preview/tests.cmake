# `lissom preview`, from a raw socket and from headless Chromium.

if(builds_tool AND UNIX AND NOT CMAKE_CROSSCOMPILING AND LISSOM_CARGO_FEATURES MATCHES "(^|[, ])(default|preview)($|[, ])")
    foreach(name camera server page starter)
        lissom_add_check(preview.${name} NEEDS node
                         COMMAND node "${CMAKE_CURRENT_LIST_DIR}/${name}.js" $<TARGET_FILE:lissom::tool>)
    endforeach()
endif()
