#!/usr/bin/env bash
# Runs the tests under qemu-user, with the toolchain's own glibc 2.28. Sourced by scripts/test-aarch64.

# These need root, ptrace, seccomp, a real vfork, or a /proc that is about the program rather than its emulator.
# system.sh runs all but those of Remote, of watch and of Python.
NEEDS_KERNEL=(
    'AttachByPtrace[.]' 'Dormant[.]' 'Hooks(ByPtrace)?[.]' 'Inject[.]' 'CheckTarget[.]' '^(Attach|Programs)/'
    Record.SaysWhyThereIsNothing Memory.NativeCountersSurviveAttachAndDetach Memory.ADormantAgentThatTracks
    Memory.FaultsAreCountedWhereSamplingIsDenied ReportCommand.RefusesBadFilesInOneLine Remote.AttachesAndShowsTop
    Remote.ExplainsWhatKeepsItFromStarting '^(Strays|Job|Terminal|HostScenes)[.]' '^(Perf|CPython)/'
    DeviceMemoryOf.AnAttach RecordWithEither.StoresEveryKind Memory.AnOldDriverShows Record.ASpinningThread
    '^(Watch|KeepLast)[.]' RecordWithEither.NvtxMayStartBeforeCuda Waiting.AnNsysThatCannotStart
)

# The tests start programs, so the kernel must know the emulator, and the loader must be where programs look
# for it. Both hold only within a namespace, which takes Linux 6.7.
test_under_qemu_user() {
    install_missing qemu-user-static
    local sysroot=$PORTABLE/compilers/aarch64-conda-linux-gnu/sysroot
    mkdir -p "$WORK"/usr/{bin,lib,lib64}
    ln -sf "$(tool aarch64 strip)" "$WORK/usr/bin/strip"
    ln -sf "$sysroot"/lib64/*.so.* "$WORK/usr/lib64/"
    ln -sf "$sysroot/lib64/ld-linux-aarch64.so.1" "$WORK/usr/lib/"
    # The inner namespace makes the tests an ordinary user, since this one's root has no other users.
    # shellcheck disable=SC2016  # for the inner shell
    unshare --map-root-user --mount bash -ec '
        mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
        mount -t overlay none -o "lowerdir=$0/usr:/usr" /usr
        exec unshare --map-user=daemon --map-group=daemon "$@"' "$WORK" \
        ctest --test-dir "$BUILT" --parallel "$(nproc)" --output-on-failure --timeout 900 --no-tests=error \
        --exclude-regex "$(IFS='|' && echo "${NEEDS_KERNEL[*]}")"
}
