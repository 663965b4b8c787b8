# Stand-ins for NVIDIA's libraries, and a program that uses them. The agent is loaded into that
# program, so none of this is built with sanitizers.
set(doubles ${PROJECT_BINARY_DIR}/tests/doubles)

function(stand_in_library target folder name version source)
    add_library(${target} SHARED ${source})
    slicescope_warnings(${target})
    target_link_libraries(${target} PRIVATE cuda_headers ${CMAKE_DL_LIBS} ${ARGN})
    # Two copies of CUPTI in one process must each keep to their own symbols, as NVIDIA's do.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${doubles}/${folder})
endfunction()

add_library(stand_in_driver OBJECT cuda.cpp device_memory.cpp draining.cpp execution.cpp kernel_driver.cpp memory.cpp
    streams.cpp)
slicescope_warnings(stand_in_driver)
target_link_libraries(stand_in_driver PRIVATE cuda_headers)
set_target_properties(stand_in_driver PROPERTIES POSITION_INDEPENDENT_CODE ON)
stand_in_library(stand_in_cuda driver cuda 1 $<TARGET_OBJECTS:stand_in_driver> Threads::Threads)
stand_in_library(stand_in_cuda_10 driver-10.2 cuda 1 $<TARGET_OBJECTS:stand_in_driver> Threads::Threads)
target_link_options(stand_in_cuda_10 PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cuda-10.2.map)
stand_in_library(stand_in_plugin plugin plugin 1 plugin.cpp stand_in_cuda)
stand_in_library(stand_in_cupti_13 cupti-13.2 cupti 13 "cupti.cpp;cupti_records.cpp" stand_in_cuda)
stand_in_library(stand_in_cupti_10 cupti-10.2 cupti 10.2 "cupti.cpp;cupti_records.cpp" stand_in_cuda)
target_compile_definitions(stand_in_cupti_10 PRIVATE STAND_IN_CUDA_10)

add_executable(stand_in_program program.cpp driver_steps.cpp memory_steps.cpp)
slicescope_warnings(stand_in_program)
target_link_libraries(stand_in_program PRIVATE stand_in_cuda cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
# As distributions build programs: its imports lie in read-only memory, and LD_LIBRARY_PATH chooses its driver.
target_link_options(stand_in_program PRIVATE LINKER:-z,now LINKER:-z,relro LINKER:--enable-new-dtags)
set_target_properties(stand_in_program PROPERTIES OUTPUT_NAME program RUNTIME_OUTPUT_DIRECTORY ${doubles})
add_dependencies(stand_in_program stand_in_cuda_10 stand_in_cupti_13 stand_in_cupti_10 stand_in_plugin)

# Its name is the runtime's, so that its frames pass for a framework's.
stand_in_library(stand_in_frames runtime cudart 13 frame_library.cpp stand_in_cuda)
add_executable(host_scenes host_scenes.cpp)
slicescope_warnings(host_scenes)
target_compile_options(host_scenes PRIVATE -O2 -g -fomit-frame-pointer)
target_link_libraries(host_scenes PRIVATE stand_in_frames Threads::Threads util ${CMAKE_DL_LIBS})
set_target_properties(host_scenes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${doubles})

target_link_options(host_scenes PRIVATE LINKER:--enable-new-dtags)
foreach(source host_scenes.cpp host_scenes.py)
    configure_file(${source} ${doubles}/${source} COPYONLY)
endforeach()

add_executable(camera camera.cpp)
slicescope_warnings(camera)
target_compile_options(camera PRIVATE -O2 -g)
target_link_libraries(camera PRIVATE stand_in_frames cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(camera PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${doubles})

stand_in_library(stand_in_memory_probe memory-probe cuda 1 memory_probe_driver.cpp)

stand_in_library(stand_in_nvml nvml nvidia-ml 1 nvml.cpp)
stand_in_library(stand_in_nvgpu nvgpu nvgpu 1 nvgpu.cpp Threads::Threads)

add_executable(without_perf without_perf.cpp)
slicescope_warnings(without_perf)
set_target_properties(without_perf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${doubles})
add_dependencies(stand_in_program without_perf)
