slicescope_library(test_support files.cpp shell.cpp)
target_compile_definitions(slicescope_test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
