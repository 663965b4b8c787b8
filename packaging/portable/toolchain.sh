#!/usr/bin/env bash
# The cross compilers and static libraries of the portable builds. Sourced from the repository's root, after
# scripts/setup.sh. An architecture is aarch64 or x86_64.

PORTABLE=$PWD/build/portable

tool() { echo "$PORTABLE/compilers/bin/$1-conda-linux-gnu-$2"; }

# conda-forge has no glibc 2.27. Its 2.28 differs by a few functions, which build-bundle proves unused.
fetch_compilers() {
    [[ ! -e $PORTABLE/compilers/fetched ]] || return 0
    local conda
    if [[ $(uname -m) != x86_64 ]]; then
        say "the bundles' compilers run on x86-64 only. Build them on such a machine, or use ./run here."
        return 1
    fi
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        say "the bundles' compilers come from conda-forge. Install micromamba, mamba or conda, and try again."
        return 1
    fi
    say "fetching GCC 14 from conda-forge into build/portable"
    rm -rf "$PORTABLE/compilers"
    "$conda" create --quiet --yes --prefix "$PORTABLE/compilers" --override-channels --channel conda-forge \
        gxx_impl_linux-{64,aarch64}=14.3 sysroot_linux-{64,aarch64}=2.28 >&2
    # They would have every program look for libraries in their own folder.
    sed -i 's/%{!static:-rpath [^}]*}//' "$PORTABLE"/compilers/lib/gcc/*/*/specs
    touch "$PORTABLE/compilers/fetched"
}

# The distribution's static libraries need its own glibc, so they are built from its signed sources.
fetch_sources() {
    [[ ! -e $PORTABLE/sources/fetched ]] || return 0
    say "fetching the libraries' sources with apt-get"
    rm -rf "$PORTABLE/sources"
    mkdir -p "$PORTABLE"/sources/{lists/partial,parts}
    (
        cd "$PORTABLE/sources" || exit
        # The user's own mirrors, with lists that are kept here.
        shopt -s nullglob
        for list in /etc/apt/sources.lis[t] /etc/apt/sources.list.d/*.{list,sources}; do
            if grep -qE '^(deb|URIs:) .*/(debian|ubuntu)[-/ ]?' "$list"; then
                sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"parts/${list##*/}"
            fi
        done
        options=(-qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/parts"
            -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
        apt-get "${options[@]}" update
        for name in sqlite3 zlib fmtlib elfutils libmicrohttpd; do
            # A mirror may list an update before it has the files.
            for version in $(apt-cache "${options[@]}" showsrc "$name" | sed -n 's/^Version: //p' | sort -urV); do
                apt-get "${options[@]}" source "$name=$version" && break
                say "the mirror lacks $name $version, so an older one is tried"
            done
            mv "$name"-*/ "$name"
        done
        (cd elfutils && autoreconf --force --install)
        (cd libmicrohttpd && autoreconf --force --install)
        cd sqlite3 || exit
        ./configure --quiet --disable-tcl
        make --silent sqlite3.c
        touch ../fetched
    ) >&2
}

# Only libelf and libdw, with no means to fetch debugging information or to unpack whole files.
build_elfutils() {
    local prefix=$PORTABLE/$1/libraries source=$PORTABLE/sources/elfutils folder
    mkdir -p "$prefix/objects/elfutils" "$prefix/include/elfutils"
    (
        cd "$prefix/objects/elfutils" || exit
        "$source/configure" --quiet --host="$1-conda-linux-gnu" --disable-{debuginfod,libdebuginfod,nls,largefile,demangler} \
            --without-{bzlib,lzma,zstd} CC="$(tool "$1" gcc)" AR="$(tool "$1" ar)" RANLIB="$(tool "$1" ranlib)" \
            READELF="$(tool "$1" readelf)" CPPFLAGS="-I$prefix/include" LDFLAGS="-L$prefix/lib" \
            CFLAGS='-O2 -fPIC -ffunction-sections -fdata-sections -w'
        for folder in lib:eu libelf:elf libcpu:cpu backends:ebl_backends libebl:ebl libdwelf:dwelf libdwfl:dwfl libdw:dw; do
            make --silent --jobs "$(nproc)" --directory "${folder%:*}" "lib${folder#*:}.a"
        done
        cp libelf/libelf.a libdw/libdw.a "$prefix/lib"
        cp "$source"/libelf/{libelf,gelf}.h "$source/libdw/dwarf.h" "$prefix/include"
        cp "$source/libdw/libdw.h" "$source/libdwfl/libdwfl.h" "$prefix/include/elfutils"
    ) >&2
}

# With no TLS, and none of the parts that only take uploads or passwords.
build_microhttpd() {
    local prefix=$PORTABLE/$1/libraries source=$PORTABLE/sources/libmicrohttpd
    mkdir -p "$prefix/objects/microhttpd"
    (
        cd "$prefix/objects/microhttpd" || exit
        "$source/configure" --quiet --host="$1-conda-linux-gnu" \
            --disable-{shared,https,doc,examples,curl,postprocessor,bauth,dauth,httpupgrade,largefile} \
            CC="$(tool "$1" gcc)" AR="$(tool "$1" ar)" RANLIB="$(tool "$1" ranlib)" \
            CFLAGS='-O2 -fPIC -ffunction-sections -fdata-sections -w'
        make --silent --jobs "$(nproc)" --directory src/microhttpd libmicrohttpd.la
        cp src/microhttpd/.libs/libmicrohttpd.a "$prefix/lib"
        cp "$source/src/include/microhttpd.h" "$prefix/include"
    ) >&2
}

build_libraries() {
    local architecture=$1 sources=$PORTABLE/sources prefix=$PORTABLE/$1/libraries
    [[ ! -e $prefix/built ]] || return 0
    say "building SQLite, zlib, elfutils, libmicrohttpd and fmt for $architecture"
    mkdir -p "$prefix"/{include,lib,objects,share/cmake}
    local compile=("$(tool "$architecture" gcc)" -O2 -fPIC -ffunction-sections -fdata-sections -c)
    (
        cd "$prefix/objects" || exit
        # Large-file support changes nothing on 64 bits but the name of fcntl, to one that glibc 2.27 lacks.
        "${compile[@]}" -DSQLITE_DISABLE_LFS -DSQLITE_OMIT_LOAD_EXTENSION -DHAVE_USLEEP -DHAVE_FDATASYNC \
            -DSQLITE_MAX_VARIABLE_NUMBER=250000 "$sources/sqlite3/sqlite3.c"
        "$(tool "$architecture" ar)" rcs ../lib/libsqlite3.a sqlite3.o
        rm sqlite3.o
        "${compile[@]}" -DHAVE_UNISTD_H "$sources"/zlib/*.c
        "$(tool "$architecture" ar)" rcs ../lib/libz.a ./*.o
    )
    cp "$sources"/sqlite3/sqlite3.h "$sources"/zlib/{zlib,zconf}.h "$prefix/include"
    build_elfutils "$architecture"
    build_microhttpd "$architecture"
    install_with_cmake "$architecture" "$sources/fmtlib" -DFMT_DOC=OFF -DFMT_TEST=OFF
    # These are headers only. /usr/include itself must stay out of the cross compiler's sight.
    cp -r /usr/include/{CLI,rapidjson,protozero} "$prefix/include"
    cp -r /usr/share/cmake/CLI11 "$prefix/share/cmake"
    touch "$prefix/built"
}

# configure_portable ARCHITECTURE SOURCE BUILD [OPTION...]
configure_portable() {
    cmake -S "$2" -B "$3" -G Ninja --log-level=WARNING -Wno-dev --toolchain "$PWD/packaging/portable/toolchain.cmake" \
        -DPORTABLE="$PORTABLE" -DCMAKE_SYSTEM_PROCESSOR="$1" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' "${@:4}" >&2
}

# install_with_cmake ARCHITECTURE SOURCE [OPTION...] adds a library to the others.
install_with_cmake() {
    local prefix=$PORTABLE/$1/libraries
    local objects=$prefix/objects/${2##*/}
    configure_portable "$1" "$2" "$objects" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_INSTALL_MESSAGE=NEVER -DCMAKE_POSITION_INDEPENDENT_CODE=ON "${@:3}"
    cmake --build "$objects" --parallel "$(nproc)" --target install >&2
}

prepare_portable() {
    install_missing "${BUILD_PACKAGES[@]}" dpkg-dev make tcl autoconf automake autopoint libtool bison flex gawk m4 pkg-config
    fetch_compilers
    fetch_sources
    build_libraries "$1"
    # GCC 14 refuses an assignment operator of RapidJSON 1.1 that nothing uses.
    local header=$PORTABLE/$1/libraries/include/rapidjson/document.h
    if grep -q 'length = rhs.length' "$header"; then
        sed -i '/length = rhs.length/d' "$header"
    fi
}
