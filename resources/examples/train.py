"""Trains MobileNetV3 from random weights on one random batch of 256 images."""

import steady
import torch
import torchvision

BATCH = 256


def main() -> None:
    model = torchvision.models.mobilenet_v3_large(weights=None).cuda().train()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(BATCH, 3, 224, 224).pin_memory()
    labels = torch.randint(1000, (BATCH,)).pin_memory()

    def step() -> None:
        optimizer.zero_grad()
        scores = model(images.cuda(non_blocking=True))
        loss = torch.nn.functional.cross_entropy(scores, labels.cuda(non_blocking=True))
        loss.backward()
        optimizer.step()
        loss.item()

    steady.run("train", step)


if __name__ == "__main__":
    main()
