slicescope_library(test_support . USES slicescope_self_test)
target_compile_definitions(slicescope_test_support PRIVATE
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" SLICESCOPE_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
