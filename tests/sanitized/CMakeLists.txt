# The target `sanitized_readers` runs the tests of all code that reads others' bytes under ASan and UBSan. Only that
# code is compiled again, which takes a quarter of the time that the preset `sanitize` takes for everything.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(sanitized_code OBJECT EXCLUDE_FROM_ALL)
set(folders collector/events collector/python collector/recorder collector/sources collector/sqlite collector/store
    collector/wire analysis/io/import analysis/io/load analysis/model)
list(TRANSFORM folders PREPEND ../../)
slicescope_add_folders(sanitized_code ${folders})
slicescope_warnings(sanitized_code)
target_compile_options(sanitized_code PRIVATE -O0 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_include_directories(sanitized_code PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(sanitized_code PRIVATE cuda_headers fmt::fmt)
target_precompile_headers(sanitized_code PRIVATE ${SLICESCOPE_COMMON_HEADERS})
set_target_properties(sanitized_code PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(sanitized_readers)

# Links the objects of NAME_tests again, and runs those that the filter takes.
function(sanitized_run name filter)
    # The linker keeps the first copy of an inline function, which must be the sanitized one.
    add_executable(${name}_sanitized EXCLUDE_FROM_ALL $<TARGET_OBJECTS:sanitized_code> $<TARGET_OBJECTS:${name}_tests>)
    get_target_property(libraries ${name}_tests LINK_LIBRARIES)
    target_link_libraries(${name}_sanitized PRIVATE ${libraries})
    target_link_options(${name}_sanitized PRIVATE ${sanitizers})
    set_target_properties(${name}_sanitized PROPERTIES LINKER_LANGUAGE CXX
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_custom_target(${name}_sanitized_run ${name}_sanitized --gtest_brief=1 --gtest_filter=${filter}-*_Soak* VERBATIM)
    add_dependencies(sanitized_readers ${name}_sanitized_run)
endfunction()

sanitized_run(analysis Logs.*:NsysExport.*:NvprofDatabase.*:*Files*:SpanSet.*:TraceBuilder.*:Names.*)
sanitized_run(bad_input *)
sanitized_run(collector Ring.*:Link.*:Decoder.*:RecentEvents.*)
sanitized_run(files *)
sanitized_run(kineto *)
sanitized_run(ranges *Import.*:NsysThreads.*)
sanitized_run(samplers Board.*:DlaPages.*:SwitchDecoder.*)
sanitized_run(store *)
sanitized_run(threads Unwinding.*:StateTracker.*)
