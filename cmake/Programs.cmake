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
        # Fused arithmetic would give Lissom other inputs on Arm than on x86-64.
        target_compile_options(${target} PRIVATE -ffp-contract=off)
    endif()
    # Windows has no run path: the DLL must stand beside the program.
    get_target_property(type ${target} TYPE)
    if(WIN32 AND type STREQUAL "EXECUTABLE")
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:lissom::lissom> $<TARGET_FILE_DIR:${target}>)
    endif()
endfunction()

# lissom_add_check(LABEL.NAME [NEEDS <program>...] COMMAND ...): a test that is skipped without the programs,
# or if it exits with 77.
function(lissom_add_check name)
    cmake_parse_arguments(PARSE_ARGV 1 check "" "" "NEEDS;COMMAND")
    foreach(program IN LISTS check_NEEDS)
        find_program(LISSOM_PROGRAM_${program} ${program})
        mark_as_advanced(LISSOM_PROGRAM_${program})
        if(NOT LISSOM_PROGRAM_${program})
            set(check_COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${program} is not installed")
        endif()
    endforeach()
    add_test(NAME ${name} COMMAND ${check_COMMAND})
    string(REGEX MATCH "^[^.]+" label ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 SKIP_RETURN_CODE 77
                                            SKIP_REGULAR_EXPRESSION "^skipped: [^ ]+ is not installed")
endfunction()
