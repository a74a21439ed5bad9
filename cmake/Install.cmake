# The SDK: what `cmake --install` and CPack write. Every path in it is relative, so that it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staged "${library_dir}/$<CONFIG>")
set(generated "${PROJECT_BINARY_DIR}/sdk-files")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/lissom")
set(doc_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/lissom")

install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${staged}/${static_name}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
if(import_name)
    install(FILES "${staged}/${import_name}" abi/lissom.def DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    install(PROGRAMS "${staged}/${versioned_name}" DESTINATION "${CMAKE_INSTALL_BINDIR}")
elseif(shared_name)
    install(PROGRAMS "${staged}/${versioned_name}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    if(NOT shared_name STREQUAL versioned_name)
        file(MAKE_DIRECTORY "${generated}")
        file(CREATE_LINK ${versioned_name} "${generated}/${shared_name}" SYMBOLIC)
        install(FILES "${generated}/${shared_name}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    endif()
endif()
if(builds_tool)
    install(PROGRAMS "${staged}/${tool_name}" DESTINATION "${CMAKE_INSTALL_BINDIR}")
endif()

configure_package_config_file(cmake/lissom-config.cmake.in "${generated}/lissom-config.cmake"
    INSTALL_DESTINATION "${config_dir}" NO_SET_AND_CHECK_MACRO
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
# The ABI only grows, so any later version will do.
write_basic_package_version_file("${generated}/lissom-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${generated}/lissom-config.cmake" "${generated}/lissom-config-version.cmake" cmake/Targets.cmake
              cmake/Cook.cmake DESTINATION "${config_dir}")

function(lissom_install_pkg_config pc_name pc_defines pc_libs)
    file(RELATIVE_PATH prefix_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
    string(REGEX REPLACE "/$" "" prefix_from_pc "${prefix_from_pc}")
    set(prefix "\${prefix}")
    cmake_path(APPEND prefix "${CMAKE_INSTALL_LIBDIR}" OUTPUT_VARIABLE pc_libdir)
    cmake_path(APPEND prefix "${CMAKE_INSTALL_INCLUDEDIR}" OUTPUT_VARIABLE pc_includedir)
    configure_file(cmake/lissom.pc.in "${generated}/${pc_name}.pc" @ONLY)
    install(FILES "${generated}/${pc_name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE pc_system_libraries)
list(JOIN pc_system_libraries " " pc_system_libraries)
if(MSVC)
    # There, -llissom means lissom.lib, the static library.
    lissom_install_pkg_config(lissom "" "\${libdir}/${import_name}")
else()
    lissom_install_pkg_config(lissom "" "-L\${libdir} -llissom")
endif()
# A linker takes the shared library for -llissom even under `pkg-config --static`.
lissom_install_pkg_config(lissom-static " -DLS_STATIC" "\${libdir}/${static_name} ${pc_system_libraries}")

# Written by the build, since `sudo cmake --install` may have no cargo.
set(licences "${generated}/THIRD-PARTY-LICENSES.txt")
list(JOIN cargo_selection "|" selection)
file(CONFIGURE OUTPUT "${generated}/selection.txt" CONTENT "${selection}")
add_custom_command(
    OUTPUT "${licences}"
    COMMAND "${CMAKE_COMMAND}" "-DCARGO=${LISSOM_CARGO}" "-DSELECTION=${selection}" "-DOUTPUT=${licences}"
            -P cmake/Licences.cmake
    DEPENDS Cargo.lock cmake/Licences.cmake "${generated}/selection.txt"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Collecting the licences of Lissom's dependencies"
    VERBATIM)
# All that is installed, without the tests and examples.
add_custom_target(lissom_sdk ALL DEPENDS "${licences}")
add_dependencies(lissom_sdk lissom_cargo)
install(FILES LICENSE-APACHE LICENSE-MIT README.md "${licences}" DESTINATION "${doc_dir}")
install(DIRECTORY docs assets DESTINATION "${doc_dir}")

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_PACKAGE_FILE_NAME lissom-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    string(TOLOWER "${CPACK_PACKAGE_FILE_NAME}" CPACK_PACKAGE_FILE_NAME)
    set(CPACK_PACKAGE_VENDOR Lissom)
    set(CPACK_GENERATOR TGZ)
    if(WIN32)
        set(CPACK_GENERATOR ZIP)
    endif()
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/(build|target)/")
    set(CPACK_VERBATIM_VARIABLES ON)
    include(CPack)
endif()
