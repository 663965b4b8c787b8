"""Programs whose changes can be made for real: changes.py PROGRAM CORE.

It reads lines of `VARIANT SECONDS`, runs that variant for so long, and prints its mean period in ns.
The lines `start` and `stop` turn a recording on and off.
"""

import ctypes
import json
import os
import sys
import time

import torch
import torchvision
from torch import nn
from torch.cuda import nvtx


def as_graph(step):
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def waiting(step):
    return lambda: (step(), torch.cuda.synchronize())


def without(model, kind):
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, kind):
                setattr(module, name, nn.Identity())
    return model


def vit():
    """A vision transformer, fed from pageable memory."""
    torch.set_grad_enabled(False)
    model, bare = (torchvision.models.vit_b_16().cuda().half().eval() for _ in range(2))
    without(bare, nn.GELU)
    pageable = torch.randn(64, 3, 224, 224).half()
    pinned = pageable.pin_memory()

    def step(net=model, source=pageable, late=True):
        tokens = (
            net.conv_proj(source.cuda(non_blocking=source is pinned)).flatten(2).transpose(1, 2).contiguous()
        )
        tokens = net.encoder.layers[:8](tokens)
        if late:
            with nvtx.range("late_layers"):
                tokens = net.encoder.layers[8:](tokens)
        return net.heads(tokens[:, 0]).argmax(1).cpu()

    return {
        "as_is": step,
        "pinned": lambda: step(source=pinned),
        "no_gelu": lambda: step(bare),
        "eight_layers": lambda: step(late=False),
        "all_three": lambda: step(bare, pinned, late=False),
    }


def small_batch(name):
    torch.set_grad_enabled(False)
    model = getattr(torchvision.models, name)().cuda().eval()
    picture = torch.randn(1, 3, 224, 224, device="cuda")
    return {"as_is": waiting(lambda: model(picture)), "graph": waiting(as_graph(lambda: model(picture)))}


def convnext():
    """Training that reads its loss, and then writes a log."""
    model = torchvision.models.convnext_tiny().cuda()
    optimiser = torch.optim.SGD(model.parameters(), 1e-4)
    batch = torch.randn(64, 3, 224, 224, device="cuda")

    def write_log(loss, lines):
        json.dumps([{"loss": loss, "line": line} for line in range(lines)])

    def step(waits=True, lines=10_000):
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
        write_log(loss.item() if waits else 0.123456789, lines)

    return {"as_is": step, "no_item": lambda: step(waits=False), "short_log": lambda: step(lines=2500)}


def signal():
    """CuPy filters a signal in two streams, while the host prepares the next block."""
    import cupy
    import numpy

    source = r"""extern "C" __global__ void %s(float* data, int rounds) {
        const int index = blockIdx.x * blockDim.x + threadIdx.x;
        float value = data[index];
        for (int round = 0; round < rounds; ++round) value = sinf(value) + 0.5f;
        data[index] = value; }"""
    smooth, sharpen = (cupy.RawKernel(source % name, name) for name in ("smooth", "sharpen"))
    left, right = cupy.ones(8192, "float32"), cupy.ones(8192, "float32")
    first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    block = numpy.random.default_rng(1).random(4000)

    def prepare(times):
        for _ in range(times):
            numpy.sin(block)

    def step(smoothing=80_000, sharpening=50_000, times=60):
        smooth((32,), (256,), (left, numpy.int32(smoothing)), stream=first)
        sharpen((32,), (256,), (right, numpy.int32(sharpening)), stream=second)
        prepare(times)
        cupy.cuda.runtime.deviceSynchronize()

    return {
        "as_is": step,
        "quick_smooth": lambda: step(smoothing=20_000),
        "quick_sharpen": lambda: step(sharpening=25_000),
        "slow_sharpen": lambda: step(sharpening=150_000),
        "double_prepare": lambda: step(times=120),
    }


def bert():
    """Transformers' BERT embeds a batch of sentences, which the host has turned into numbers."""
    from transformers import BertConfig, BertModel

    torch.set_grad_enabled(False)
    model, shallow, bare = (
        BertModel(BertConfig(num_hidden_layers=layers)).cuda().half().eval() for layers in (12, 6, 12)
    )
    without(bare, nn.LayerNorm)

    def push(*_):
        nvtx.range_push("upper_layers")

    def pop(*_):
        nvtx.range_pop()

    model.encoder.layer[6].register_forward_pre_hook(push)
    model.encoder.layer[11].register_forward_hook(pop)
    words = [str(number) for number in range(60_000)]
    ids = torch.randint(1000, (256, 256))

    def tokenise(count):
        for word in words[:count]:
            hash(word.lower())

    def step(net=model, count=60_000):
        tokenise(count)
        return net(ids.cuda()).pooler_output.cpu()

    return {
        "as_is": step,
        "six_layers": lambda: step(shallow),
        "no_norm": lambda: step(bare),
        "half_tokenise": lambda: step(count=30_000),
    }


def deeplab():
    """Segmentation, whose masks the host counts."""
    import numpy

    torch.set_grad_enabled(False)
    model = torchvision.models.segmentation.deeplabv3_resnet50(weights_backbone=None).cuda().eval()
    net = model.backbone
    stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1, net.layer2, net.layer3[0])
    pageable = torch.randn(8, 3, 512, 512)
    pinned = pageable.pin_memory()

    def count_classes(masks):
        return numpy.bincount(masks.ravel())

    def step(source=pageable, deep=True, counts=True):
        features = stem(source.cuda(non_blocking=source is pinned))
        if deep:
            with nvtx.range("deep_blocks"):
                features = net.layer3[1:](features)
        scores = nn.functional.interpolate(model.classifier(net.layer4(features)), scale_factor=4)
        masks = scores.argmax(1).byte().cpu().numpy()
        return count_classes(masks) if counts else None

    return {
        "as_is": step,
        "pinned": lambda: step(pinned),
        "shallow": lambda: step(deep=False),
        "no_count": lambda: step(counts=False),
    }


PROGRAMS = {
    "vit": vit,
    "convnext": convnext,
    "signal": signal,
    "bert": bert,
    "deeplab": deeplab,
    "efficientnet": lambda: small_batch("efficientnet_b0"),
    "densenet": lambda: small_batch("densenet121"),
    "resnet": lambda: small_batch("resnet50"),
}


def mean_period(step, seconds):
    torch.cuda.synchronize()
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        step()
        steps += 1
    torch.cuda.synchronize()
    return round((time.perf_counter() - start) / steps * 1e9)


def main():
    torch.set_num_threads(1)
    variants = PROGRAMS[sys.argv[1]]()
    for step in variants.values():
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    os.sched_setaffinity(0, {int(sys.argv[2])})
    driver = ctypes.CDLL("libcuda.so.1")
    print("ready", flush=True)
    for line in sys.stdin:
        words = line.split()
        if words[0] in ("start", "stop"):
            print(driver.cuProfilerStart() if words[0] == "start" else driver.cuProfilerStop(), flush=True)
        else:
            print(mean_period(variants[words[0]], float(words[1])), flush=True)


if __name__ == "__main__":
    main()
