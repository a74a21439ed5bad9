# A script for CTest: the ELF library exports the header's functions and nothing else, and has a SONAME.
# Takes NM, OBJDUMP, LIBRARY and HEADER.

execute_process(COMMAND "${NM}" --dynamic --defined-only --portability "${LIBRARY}"
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${symbols}")
list(FILTER exported INCLUDE REGEX ".")

file(READ "${HEADER}" header)
string(REGEX REPLACE "//[^\n]*" "" header "${header}")
string(REGEX MATCHALL "ls_[a-z0-9_]+\\(" declared "${header}")
string(REPLACE "(" "" declared "${declared}")

set(strays ${exported})
list(REMOVE_ITEM strays ${declared})
list(REMOVE_ITEM declared ${exported})
if(strays OR declared)
    message(FATAL_ERROR "Exported but not in the header: ${strays}\nIn the header but not exported: ${declared}")
endif()

execute_process(COMMAND "${OBJDUMP}" -p "${LIBRARY}" OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
if(NOT headers MATCHES "SONAME +liblissom\\.so\\.[0-9]+\n")
    message(FATAL_ERROR "${LIBRARY} has no versioned SONAME")
endif()
