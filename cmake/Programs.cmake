# What Lissom's own tests and examples have in common.

option(LISSOM_WARNINGS_AS_ERRORS "Fail on a warning in the tests and examples" OFF)

# Strict C99 or C++17, with warnings that also cover lissom.h.
function(lissom_set_up_program target)
    set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF
                                               NO_SYSTEM_FROM_IMPORTED ON)
    if(MSVC)
        target_compile_options(${target} PRIVATE /W4 /utf-8 $<$<BOOL:${LISSOM_WARNINGS_AS_ERRORS}>:/WX>)
        target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    else()
        target_compile_options(${target} PRIVATE -Wall -Wextra -pedantic $<$<BOOL:${LISSOM_WARNINGS_AS_ERRORS}>:-Werror>)
    endif()
    # Windows has no run path: the DLL must stand beside the program.
    get_target_property(type ${target} TYPE)
    if(WIN32 AND type STREQUAL "EXECUTABLE")
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:lissom::lissom> $<TARGET_FILE_DIR:${target}>)
    endif()
endfunction()
