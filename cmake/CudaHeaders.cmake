# Defines cuda_headers: the pinned CUDA, CUPTI and NVTX headers from NVIDIA's wheels, or, offline,
# those of an installed toolkit. Nothing links against CUDA; its libraries are loaded at run time.

set(SLICESCOPE_DOWNLOADS ${PROJECT_SOURCE_DIR}/build/downloads CACHE PATH "Where fetched sources are kept")
set(SLICESCOPE_CUDA_INCLUDE "" CACHE STRING "Folders with cuda.h and cupti.h, instead of the pinned wheels")

function(fetch_cuda_headers result)
    set(pins ${PROJECT_SOURCE_DIR}/cmake/cuda-headers.txt)
    file(SHA256 ${pins} digest)
    string(SUBSTRING ${digest} 0 12 digest)
    set(folder ${SLICESCOPE_DOWNLOADS}/cuda-${digest})
    if(NOT EXISTS ${folder}/include/cupti.h)
        message(STATUS "Fetching the CUDA headers from NVIDIA's wheels on PyPI")
        execute_process(
            COMMAND python3 -m pip download --quiet --disable-pip-version-check --no-deps --retries 2
                    --only-binary=:all: --require-hashes -r ${pins} --dest ${folder}/wheels
                    --platform manylinux2014_x86_64 --platform manylinux_2_17_x86_64
                    --platform manylinux_2_25_x86_64 --platform manylinux1_x86_64
                    --platform manylinux_2_5_x86_64
            RESULT_VARIABLE failed)
        if(failed)
            return()
        endif()
        file(GLOB wheels ${folder}/wheels/*.whl)
        foreach(wheel IN LISTS wheels)
            file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder}/wheels PATTERNS nvidia/cu13/include/*)
        endforeach()
        file(RENAME ${folder}/wheels/nvidia/cu13/include ${folder}/include)
        file(REMOVE_RECURSE ${folder}/wheels)
    endif()
    set(${result} ${folder}/include PARENT_SCOPE)
endfunction()

function(find_toolkit_headers result)
    file(GLOB toolkits /usr/local/cuda-1[3-9]*)
    list(SORT toolkits COMPARE NATURAL ORDER DESCENDING)
    foreach(toolkit IN ITEMS $ENV{CUDA_HOME} $ENV{CUDA_PATH} LISTS toolkits ITEMS /usr/local/cuda /usr)
        foreach(cupti IN ITEMS ${toolkit}/include ${toolkit}/extras/CUPTI/include)
            if(EXISTS ${toolkit}/include/cuda.h AND EXISTS ${cupti}/cupti_version.h)
                file(STRINGS ${cupti}/cupti_version.h line REGEX "^#define CUPTI_API_VERSION")
                string(REGEX MATCH "[0-9]+" version "${line}")
                if(version GREATER_EQUAL 130000)
                    message(WARNING "PyPI is out of reach, so the headers of ${toolkit} are used")
                    set(${result} ${toolkit}/include ${cupti} PARENT_SCOPE)
                    return()
                endif()
            endif()
        endforeach()
    endforeach()
endfunction()

set(cuda_include ${SLICESCOPE_CUDA_INCLUDE})
if(NOT cuda_include)
    fetch_cuda_headers(cuda_include)
endif()
if(NOT cuda_include)
    find_toolkit_headers(cuda_include)
endif()
if(NOT cuda_include)
    message(FATAL_ERROR
        "No CUDA headers: pip could not download cmake/cuda-headers.txt, and neither $CUDA_HOME nor "
        "/usr/local/cuda* is a toolkit of version 13 or newer with CUPTI. Go online once, or set "
        "-DSLICESCOPE_CUDA_INCLUDE to folders that hold cuda.h and cupti.h.")
endif()

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${cuda_include})
