# Compiles for CMAKE_SYSTEM_PROCESSOR with what toolchain.sh has put into the folder PORTABLE.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $CACHE{CMAKE_SYSTEM_PROCESSOR})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PORTABLE CMAKE_SYSTEM_PROCESSOR)

set(triple ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${PORTABLE}/compilers/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${PORTABLE}/compilers/bin/${triple}-g++)

set(CMAKE_FIND_ROOT_PATH ${PORTABLE}/${CMAKE_SYSTEM_PROCESSOR}/libraries ${PORTABLE}/compilers/${triple}/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

set(CMAKE_CXX_FLAGS_INIT "-ffunction-sections -fdata-sections -fstack-protector-strong")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # Older cores take these instructions for no-ops.
    string(APPEND CMAKE_CXX_FLAGS_INIT " -mbranch-protection=standard")
endif()
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -Wl,--gc-sections,-z,relro,-z,now")
endforeach()
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -pie")
