# Programs to attach to, and libraries to load into them. They have no sanitizers, like the agent.
set(folder ${PROJECT_BINARY_DIR}/tests/attach)

function(attach_subject target name)
    slicescope_warnings(${target})
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

add_library(guest_library MODULE guest.cpp)
attach_subject(guest_library guest)
add_executable(hostile_program hostile.cpp)
attach_subject(hostile_program hostile)
add_dependencies(hostile_program guest_library stand_in_cuda)
add_executable(awkward_program awkward.cpp)
attach_subject(awkward_program awkward)
add_executable(confined_program confined.cpp)
attach_subject(confined_program confined)
add_executable(static_program static.cpp)
attach_subject(static_program static)
target_link_options(static_program PRIVATE -static)
add_library(broken_guest_library MODULE guest.cpp)
attach_subject(broken_guest_library broken)
target_compile_definitions(broken_guest_library PRIVATE NEEDS_MISSING_FUNCTION)
add_library(allocator_library MODULE allocator.cpp)
attach_subject(allocator_library allocator)
target_link_options(allocator_library PRIVATE LINKER:--hash-style=sysv)

add_executable(injector injector.cpp)
slicescope_options(injector)
target_link_libraries(injector PRIVATE slicescope_collector)
target_link_options(injector PRIVATE LINKER:--wrap=ptrace)
set_target_properties(injector PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})

slicescope_test(attach inject_test.cpp refusal_test.cpp LABEL collector)
add_dependencies(attach_tests
    allocator_library awkward_program broken_guest_library confined_program hostile_program injector static_program)
