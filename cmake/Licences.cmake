# A script: writes the licence texts of the crates that are linked into Lissom to OUTPUT.
# Takes CARGO, and SELECTION: cargo's arguments for features and target, with | between.

cmake_minimum_required(VERSION 3.21)

string(REPLACE "|" ";" selection "${SELECTION}")
execute_process(COMMAND "${CARGO}" tree --quiet ${selection} --edges normal,no-proc-macro --prefix none
                        --format "{p}|{l}|{r}|"
                OUTPUT_VARIABLE tree COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "\\|( \\(\\*\\))?\n" ";" crates "${tree}")
list(FILTER crates EXCLUDE REGEX "^lissom |^$")
list(REMOVE_DUPLICATES crates)
list(SORT crates)

list(TRANSFORM selection REPLACE "^--target=" "--filter-platform=")
if(NOT selection MATCHES "--filter-platform")
    list(APPEND selection --filter-platform=host-tuple)
endif()
execute_process(COMMAND "${CARGO}" metadata --quiet --format-version 1 ${selection}
                OUTPUT_VARIABLE metadata COMMAND_ERROR_IS_FATAL ANY)

# string(JSON) would parse the whole megabyte again for each field.
function(find_crate_folder result name version)
    string(FIND "${metadata}" "{\"name\":\"${name}\",\"version\":\"${version}\"" start)
    if(start EQUAL -1)
        message(FATAL_ERROR "cargo metadata does not list ${name} ${version}")
    endif()
    string(SUBSTRING "${metadata}" ${start} -1 rest)
    string(REGEX MATCH "\"manifest_path\":\"[^\"]*\"" field "${rest}")
    string(JSON manifest GET "{${field}}" manifest_path)
    file(TO_CMAKE_PATH "${manifest}" manifest)
    cmake_path(GET manifest PARENT_PATH folder)
    set(${result} "${folder}" PARENT_SCOPE)
endfunction()

string(REPEAT = 100 rule)
set(text "Lissom's libraries and tool contain the software below. They also contain Rust's standard library,
copyright the Rust Project Developers, under MIT OR Apache-2.0: https://github.com/rust-lang/rust\n")
foreach(crate IN LISTS crates)
    string(REGEX MATCH "^([^ ]+) v([^ |]+)[^|]*\\|([^|]*)\\|(.*)$" _ "${crate}")
    string(APPEND text "\n${rule}\n${CMAKE_MATCH_1} ${CMAKE_MATCH_2} (${CMAKE_MATCH_3}) ${CMAKE_MATCH_4}\n${rule}\n")
    find_crate_folder(folder ${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
    file(GLOB_RECURSE files RELATIVE "${folder}" "${folder}/*")
    list(FILTER files INCLUDE REGEX "(^|/)((UN)?LICEN[CS]E|licen[cs]e|COPYING|COPYRIGHT|NOTICE)[^/]*$")
    if(NOT files)
        string(APPEND text "\nThe crate ships no licence file. The standard text of its licence applies.\n")
    endif()
    foreach(file IN LISTS files)
        file(READ "${folder}/${file}" licence)
        string(APPEND text "\n--- ${file}\n\n${licence}")
    endforeach()
endforeach()
file(WRITE "${OUTPUT}" "${text}")
