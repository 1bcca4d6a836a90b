# KVM traps a guest's first use of a vector register and has it tried again, and an emulated PMU
# counts both tries. So the compiler must not slip one into a measured region.
if(ARCH STREQUAL "aarch64")
  add_compile_options(-mgeneral-regs-only)
endif()

# What the orchestrator shares with the agent.
set(shared wire/*.c perf/*.c arch/${ARCH}/syscall.S)
add_room(guest_shared SOURCES ${shared} USES base pfm)

file(GLOB foreign LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" arch/*)
list(REMOVE_ITEM foreign arch/${ARCH})
list(TRANSFORM foreign APPEND /*)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/arch/${ARCH}/direct.c")
  list(APPEND foreign arch/no_direct.c)
endif()
add_room(guest SOURCES *.c *.S EXCEPT ${shared} ${foreign} agent/main.c USES guest_shared)

if(ARCH IN_LIST PMUSKEW_AGENT_ARCHES)
  add_static_program(agent OUTPUT "${ARCH_OUTPUT}/agent" SOURCES agent/main.c USES guest)
endif()
if(TARGET agent AND ARCH STREQUAL "x86_64")
  leave_out_uncore_tables(agent)
endif()
