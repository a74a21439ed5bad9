# lissom_cook(<target> SOURCE <file> OUTPUT <file.lsr> [CLIPS <file>...] [PROFILE <name>] [ARGUMENTS <flag>...])
#
# Cooks a package before <target> is built, and again whenever the tool or a file that it read changes.
# Inputs are relative to the current source folder, and OUTPUT to the current build folder.
# LISSOM_TOOL names another program than lissom::tool, such as the host's when cross-compiling.

function(lissom_cook target)
    cmake_parse_arguments(PARSE_ARGV 1 cook "" "SOURCE;OUTPUT;PROFILE" "CLIPS;ARGUMENTS")
    if(NOT TARGET ${target} OR NOT cook_SOURCE OR NOT cook_OUTPUT OR cook_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "Usage: lissom_cook(<existing target> SOURCE <file> OUTPUT <file.lsr> "
                            "[CLIPS <file>...] [PROFILE <name>] [ARGUMENTS <flag>...])")
    endif()
    if(LISSOM_TOOL)
        set(tool "${LISSOM_TOOL}")
    elseif(TARGET lissom::tool)
        set(tool lissom::tool)
    else()
        message(FATAL_ERROR "This Lissom SDK was built without the tool: set LISSOM_TOOL to a lissom program.")
    endif()

    cmake_path(ABSOLUTE_PATH cook_SOURCE NORMALIZE OUTPUT_VARIABLE source)
    cmake_path(ABSOLUTE_PATH cook_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE output)
    cmake_path(GET output PARENT_PATH folder)
    set(inputs "${source}")
    set(arguments ${cook_ARGUMENTS})
    foreach(clips IN LISTS cook_CLIPS)
        cmake_path(ABSOLUTE_PATH clips NORMALIZE)
        list(APPEND inputs "${clips}")
        list(APPEND arguments --clips "${clips}")
    endforeach()
    if(cook_PROFILE)
        list(APPEND arguments --profile "${cook_PROFILE}")
    endif()

    string(MD5 key "${output}")
    string(SUBSTRING ${key} 0 8 key)
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/lissom_cook_${key}.d")
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND "${tool}" cook "${source}" ${arguments} -o "${output}" --depfile "${depfile}"
        DEPENDS "${tool}" ${inputs}
        DEPFILE "${depfile}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Cooking ${cook_OUTPUT}"
        VERBATIM)
    # A target of its own, since <target> may belong to another folder.
    add_custom_target(${target}_cook_${key} DEPENDS "${output}")
    add_dependencies(${target} ${target}_cook_${key})
endfunction()
