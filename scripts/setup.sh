#!/usr/bin/env bash
# Installs and builds for ./run, ./test and CI, which source it from the repository's root.
# shellcheck disable=SC2034  # the package lists are for those scripts

BUILD_PACKAGES=(g++ cmake ninja-build python3 python3-pip ca-certificates libsqlite3-dev libfmt-dev libcli11-dev
    rapidjson-dev libprotozero-dev libdw-dev libmicrohttpd-dev zlib1g-dev)
WINDOW_PACKAGES=(qt6-base-dev qt6-qpa-plugins libgl-dev fonts-dejavu-core)
TEST_PACKAGES=(libgtest-dev libgmock-dev libbenchmark-dev binutils locales sqlite3 openssh-client libnss-wrapper
    libwrap0 curl python3-venv)
PACKAGING_PACKAGES=(dpkg-dev file)

say() { echo "slicescope: $*" >&2; }

has_display() { [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; }

# Before 23.04, Ubuntu builds QCustomPlot for Qt 5 only, and CMake fetches the source instead.
window_packages() {
    echo "${WINDOW_PACKAGES[@]}"
    if ! grep -qs 'jammy' /etc/os-release; then
        echo libqcustomplot-dev
    fi
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu; make sure that you have the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        as_root=(sudo)
    fi
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >&2
}

# Installing it would open this machine to logins, so the tests get an unpacked one.
fetch_sshd() {
    if [[ -x /usr/sbin/sshd || -e build/tools/sshd ]] || ! command -v apt-get >/dev/null; then
        return
    fi
    say "unpacking openssh-server into build/tools, for the tests to run on loopback"
    mkdir -p build/tools
    (
        cd build/tools || exit
        apt-get download -qq -o APT::Sandbox::User="$(id -un)" openssh-server
        dpkg-deb --extract openssh-server_*.deb sshd
        rm openssh-server_*.deb
    )
}

# Installing it would start a server, so the tests get an unpacked one too.
fetch_prometheus() {
    if [[ -e build/tools/prometheus ]] || ! command -v apt-get >/dev/null; then
        return
    fi
    say "unpacking prometheus into build/tools, for the tests to run on loopback"
    mkdir -p build/tools
    (
        cd build/tools || exit
        local package
        # Later releases of Debian pack promtool by itself.
        for package in prometheus $(apt-cache pkgnames promtool); do
            apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
            dpkg-deb --extract "$package"_*.deb prometheus
            rm "$package"_*.deb
        done
    )
}

# The tests read the stacks of each Python that Slicescope knows, and of one that it does not.
fetch_pythons() {
    local version folder
    if ! command -v micromamba >/dev/null; then
        say "skipping the tests of other Pythons than this machine's, which take micromamba to fetch"
        return
    fi
    for version in 3.{6..15}; do
        folder=$PWD/build/tools/python/$version
        if [[ ! -x $folder/bin/python ]]; then
            micromamba create --quiet --yes --no-pyc --prefix "$folder" --override-channels --channel conda-forge \
                "python=$version" >&2
        fi
    done
}

# As a user would install it, with what its tests need. The package itself is renewed each time.
install_python_package() {
    local pip=(build/tools/venv/bin/python -m pip install --quiet --disable-pip-version-check)
    if [[ ! -x build/tools/venv/bin/pytest ]]; then
        say "installing the Python package and its tests' tools into build/tools"
        python3 -m venv build/tools/venv
        "${pip[@]}" 'app/python[fleet]' duckdb pytest
    else
        "${pip[@]}" --force-reinstall --no-deps app/python
    fi
}

# build PRESET [-DOPTION=VALUE...] configures if the options changed, and builds. It writes only to
# stderr, so that a report on stdout stays clean.
build() {
    local preset=$1 option
    shift
    local cache=build/$preset/CMakeCache.txt configured=true
    for option in "$@"; do
        option=${option#-D}
        grep -qs "^${option%%=*}:[A-Z]*=${option#*=}\$" "$cache" || configured=false
    done
    if [[ $configured == false || ! -e build/$preset/build.ninja ]]; then
        cmake --preset "$preset" "$@" >&2
    fi
    cmake --build --preset "$preset" --parallel "$(nproc)" | sed '/^ninja: no work to do/d' >&2
}
