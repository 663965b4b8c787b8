#include "collector/probe/kernel.h"

namespace slicescope::probe {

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
