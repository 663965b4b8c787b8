slicescope_library(test_support files.cpp shell.cpp)
target_compile_definitions(slicescope_test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
slicescope_library(test_scene scene.cpp simulator.cpp USES slicescope_model)
slicescope_library(test_board board.cpp USES slicescope_test_support)
target_compile_definitions(slicescope_test_board PRIVATE
    SLICESCOPE_VERSION="${PROJECT_VERSION}" SLICESCOPE_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
