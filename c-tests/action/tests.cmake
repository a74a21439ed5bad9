# `lissom check` finds nothing in the graph of the action example.

if(builds_tool AND NOT CMAKE_CROSSCOMPILING)
    set(assets "${PROJECT_SOURCE_DIR}/assets")
    lissom_add_check(action.check COMMAND $<TARGET_FILE:lissom::tool> check "${assets}/mannequin.usda" "${assets}/action.graph"
                     --clip-file "${assets}/action.usda" --setup "${assets}/mannequin.setup" --skip-meshes)
endif()
