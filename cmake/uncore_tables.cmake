# Half of libpfm4's x86 tables describe Intel's uncore PMUs. The agent cannot use them: it opens a
# named event on a task, and the kernel counts no uncore event on one. libpfm4 refers to every PMU
# from one list, so the linker would keep them all. This points their entries at Knights Corner,
# which runs no x86-64 code and so is never detected. guest/arch/x86_64/arch.c has the other half.
#
# A libpfm4 that names these symbols otherwise is linked whole.
function(leave_out_uncore_tables target)
  if(CMAKE_CROSSCOMPILING)
    set(archive "${PMUSKEW_SYSROOT}/lib/libpfm.a")
  else()
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libpfm.a
      OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  execute_process(COMMAND ${CMAKE_NM} --defined-only --extern-only "${archive}"
    OUTPUT_VARIABLE symbols ERROR_QUIET)
  set(stand_in intel_knc_support)
  if(NOT symbols MATCHES " ${stand_in}\n")
    return()
  endif()

  string(REGEX MATCHALL "intel_[a-z0-9]+_unc_[a-z0-9_]*support\n" options "${symbols}")
  list(TRANSFORM options REPLACE "(.+)\n" "--defsym=\\1=${stand_in}\n")
  set(file "${CMAKE_CURRENT_BINARY_DIR}/uncore_tables.options")
  string(CONCAT text ${options} "--undefined=${stand_in}\n")
  file(GENERATE OUTPUT "${file}" CONTENT "${text}")
  target_link_options(${target} PRIVATE "LINKER:@${file}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${archive}")
endfunction()
