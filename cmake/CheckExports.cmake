# A script for CTest: an ELF library or a DLL exports the names of LIST and no others, and has the SONAME.
# Takes NM, OBJDUMP, LIBRARY, LIST and, for ELF, SONAME.

execute_process(COMMAND "${OBJDUMP}" -p "${LIBRARY}" OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
if(SONAME)
    if(NOT headers MATCHES "SONAME +${SONAME}\n")
        message(FATAL_ERROR "${LIBRARY} lacks the SONAME ${SONAME}")
    endif()
    execute_process(COMMAND "${NM}" --dynamic --defined-only --portability "${LIBRARY}"
                    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE " [^\n]*\n" ";" exported "${symbols}")
else()
    string(REGEX MATCH "Name Pointer\\] Table[^\n]*(\n\t[^\n]+)+" table "${headers}")
    string(REGEX MATCHALL "[A-Za-z0-9_]+\n" exported "${table}\n")
    list(TRANSFORM exported STRIP)
    list(REMOVE_ITEM exported Table Name Ordinal)
endif()
list(FILTER exported INCLUDE REGEX ".")

file(STRINGS "${LIST}" listed)
set(strays ${exported})
list(REMOVE_ITEM strays ${listed})
list(REMOVE_ITEM listed ${exported})
if(strays OR listed)
    message(FATAL_ERROR "Exported but not listed: ${strays}\nListed but not exported: ${listed}\n"
                        "After adding a function, update the header and run python3 scripts/api")
endif()
