#include "collector/probe/kernel.h"

#include <cstddef>

namespace slicescope::probe {

// The offsets that the PTX spells out.
static_assert(offsetof(Watch, lastSeen) == 0 && offsetof(Watch, shortestStep) == 8 &&
              offsetof(Watch, jumpCount) == 16);
static_assert(offsetof(LaunchTimes, last) == 8 && offsetof(Jump, to) == 8 && sizeof(Jump) == 16);

// Written by hand because no one compiler emits PTX that both CUDA 10.2 and 13 load. A block is one thread.
const char* const kKernelPtx = R"ptx(
.version 6.3
.target sm_50
.address_size 64

.visible .entry slicescope_probe(
    .param .u64 p_watch, .param .u64 p_ranOnSm, .param .u64 p_launchTimes, .param .u64 p_jumps,
    .param .u64 p_mostSms, .param .u64 p_mostJumps, .param .u64 p_longestStep,
    .param .u64 p_watcherStride, .param .u64 p_watchFor, .param .u64 p_spinFor)
{
    .reg .pred watches, test;
    .reg .u32 block, sm, stride, word;
    .reg .u64 watch, times, address, limit, length, index;
    .reg .u64 start, now, before, latest, step, shortest, longest;

    ld.param.u64 watch, [p_watch];
    ld.param.u64 times, [p_launchTimes];
    ld.param.u64 longest, [p_longestStep];

    mov.u32 sm, %smid;
    cvt.u64.u32 index, sm;
    ld.param.u64 limit, [p_mostSms];
    setp.lt.u64 test, index, limit;
    ld.param.u64 address, [p_ranOnSm];
    add.u64 address, address, index;
    mov.u32 word, 1;
    @test st.global.u8 [address], word;

    mov.u32 block, %ctaid.x;
    ld.param.u64 limit, [p_watcherStride];
    cvt.u32.u64 stride, limit;
    rem.u32 word, block, stride;
    setp.eq.u32 watches, word, 0;
    ld.param.u64 length, [p_spinFor];
    @watches ld.param.u64 length, [p_watchFor];

    mov.u64 shortest, 0x7fffffffffffffff;
    mov.u64 start, %globaltimer;
    mov.u64 now, start;
    @watches red.global.min.u64 [times], start;

REPORT:
    // The maximum is over all blocks and launches, so exactly one block logs each absence, whether
    // it fell within a block or between two.
    @!watches bra READ;
    atom.global.max.u64 latest, [watch], now;
    sub.s64 step, now, latest;
    setp.le.s64 test, step, longest;
    @test bra READ;
    atom.global.add.u64 index, [watch+16], 1;
    ld.param.u64 limit, [p_mostJumps];
    setp.ge.u64 test, index, limit;
    @test bra READ;
    ld.param.u64 address, [p_jumps];
    mad.lo.u64 address, index, 16, address;
    st.global.u64 [address], latest;
    st.global.u64 [address+8], now;

READ:
    // Unsigned, so that a clock that is set back ends the block.
    sub.u64 step, now, start;
    setp.ge.u64 test, step, length;
    @test bra DONE;
    mov.u64 before, now;
    mov.u64 now, %globaltimer;
    sub.u64 step, now, before;
    setp.ne.u64 test, step, 0;
    @test min.u64 shortest, shortest, step;
    bra REPORT;

DONE:
    @watches red.global.max.u64 [times+8], now;
    // Block 1 seldom watches, so its loop is tight enough to show the clock's tick.
    setp.lt.u32 test, block, 2;
    @test red.global.min.u64 [watch+8], shortest;
    ret;
}
)ptx";

// It times itself, since an event before it would also count the launch's delay.
const char* const kMemoryKernelPtx = R"ptx(
.version 6.3
.target sm_50
.address_size 64

.visible .entry slicescope_rewrite(.param .u64 p_words, .param .u64 p_count, .param .u64 p_launchTimes)
{
    .reg .pred leads, test;
    .reg .u32 thread, threads, block, blocks, word;
    .reg .u64 words, count, times, index, stride, address, now;

    ld.param.u64 words, [p_words];
    ld.param.u64 count, [p_count];
    ld.param.u64 times, [p_launchTimes];
    mov.u32 thread, %tid.x;
    mov.u32 threads, %ntid.x;
    mov.u32 block, %ctaid.x;
    mov.u32 blocks, %nctaid.x;

    setp.eq.u32 leads, thread, 0;
    mov.u64 now, %globaltimer;
    @leads red.global.min.u64 [times], now;

    cvt.u64.u32 index, thread;
    mad.wide.u32 index, block, threads, index;
    mul.wide.u32 stride, blocks, threads;

NEXT:
    setp.ge.u64 test, index, count;
    @test bra DONE;
    mad.lo.u64 address, index, 4, words;
    ld.global.u32 word, [address];
    mad.lo.u32 word, word, 3, 1;
    st.global.u32 [address], word;
    add.u64 index, index, stride;
    bra NEXT;

DONE:
    bar.sync 0;
    mov.u64 now, %globaltimer;
    @leads red.global.max.u64 [times+8], now;
    ret;
}
)ptx";

}  // namespace slicescope::probe
