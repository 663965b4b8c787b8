#!/usr/bin/env bash
# Runs the tests of attaching and recording, the fault sampler's among them, on Debian's arm64 kernel in an
# emulated machine. Sourced by scripts/test-aarch64.

# apt keeps these lists to itself, so the machine's own architectures stay as they are.
foreign_apt() {
    "$1" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::lists="$WORK/lists" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$WORK" -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

fetch_system() {
    say "fetching an arm64 kernel, and the programs that the tests call"
    mkdir -p "$WORK"/{lists,archives}/partial "$WORK"/boot "$WORK"/root/{dev,proc,sys,tmp,etc,usr/{bin,sbin,lib}}
    ln -sft "$WORK/root" usr/{bin,sbin,lib}
    foreign_apt apt-get update -qq
    foreign_apt apt-get install -qq --download-only --no-install-recommends \
        dash coreutils grep sed mawk procps util-linux mount libc-bin binutils
    local package kernel
    for package in "$WORK"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar --extract --keep-directory-symlink --exclude=./usr/share --directory "$WORK/root"
    done
    ln -sf mawk "$WORK/root/usr/bin/awk"
    kernel=$(foreign_apt apt-cache depends linux-image-cloud-arm64 | awk '/Depends:/ && !seen++ { print $2 }')
    (cd "$WORK/boot" && foreign_apt apt-get download -qq "$kernel" && dpkg-deb -x ./*.deb .)
    cp "$WORK"/boot/boot/vmlinuz-* "$WORK/kernel"
}

# run_on CPU COMMANDS boots a machine in which the build is /build, and runs the commands in its tests/bin.
# It has no locales. GTEST_FILTER chooses other tests.
run_on() {
    say "running on $1"
    cat >"$WORK/root/init" <<END
#!/bin/sh
export PATH=/usr/sbin:/usr/bin GTEST_COLOR=no GTEST_FILTER="${GTEST_FILTER:--*InAFrenchLocale}"
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; chmod 1777 /tmp
mkdir -p /dev/pts; mount -t devpts pts /dev/pts
ln -s /proc/self/fd /dev/fd
uname -a
(set -e; cd /build/tests/bin; $2)
echo "tests ended with \$?"
echo o >/proc/sysrq-trigger; sleep 60
END
    chmod +x "$WORK/root/init"
    (cd "$WORK/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$WORK/initramfs"
    qemu-system-aarch64 -M virt -cpu "$1" -smp 2 -m 3G -nographic -nic none -no-reboot -kernel "$WORK/kernel" \
        -initrd "$WORK/initramfs" -append 'console=ttyAMA0 quiet panic=-1' </dev/null | tee "$WORK/log"
    grep -q '^tests ended with 0' "$WORK/log"
}

test_under_qemu_system() {
    install_missing qemu-system-arm cpio
    [[ -e $WORK/kernel ]] || fetch_system
    rm -rf "$WORK/root/build"
    mkdir -p "$WORK/root/build" "$WORK/root${BUILT%/*}"
    # The stand-ins find one another by the path where they were built.
    ln -sfn /build "$WORK/root$BUILT"
    tar --create --directory "$BUILT" --exclude=CMakeFiles bin lib tests/{attach,doubles} \
        tests/bin/{attach,cli,collector,machine,threads}_tests | tar --extract --directory "$WORK/root/build"
    # The machine has no Python.
    local threads='./threads_tests --gtest_filter=Unwinding.*:*Threads.Cpp*:*Threads.AReadOf*'
    # An Orin's cores are the next of this line; Thor's have SVE and pointer authentication.
    run_on cortex-a76 './cli_tests --gtest_filter=*RefusesBadFilesInOneLine:*AnNsysThatCannotStart*; ./machine_tests
        ./collector_tests; ./attach_tests; '"$threads"
    run_on max,sve512=on,pauth-impdef=on "./attach_tests; $threads"
}
