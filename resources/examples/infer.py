"""Classifies one random batch of 64 images again and again, with a ResNet-50 of random weights."""

import steady
import torch
import torchvision

BATCH = 64


def main() -> None:
    model = torchvision.models.resnet50(weights=None).cuda().eval()
    images = torch.randn(BATCH, 3, 224, 224).pin_memory()

    @torch.inference_mode()
    def step() -> None:
        model(images.cuda(non_blocking=True)).argmax(dim=1).cpu()

    steady.run("infer", step)


if __name__ == "__main__":
    main()
