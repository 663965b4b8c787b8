"""Trains ResNet-18, and prepares each batch in the training loop itself."""

import torch
import torchvision
from PIL import Image
from torchvision import transforms

torch.set_num_threads(1)
picture = Image.effect_noise((400, 300), 60).convert("RGB")
augment = transforms.Compose(
    [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
)
model = torchvision.models.resnet18().cuda()
optimiser = torch.optim.SGD(model.parameters(), 0.01)


def load_batch() -> torch.Tensor:
    images = [augment(picture) for _ in range(32)]
    return torch.stack(images).pin_memory()


def train_step(batch: torch.Tensor) -> float:
    optimiser.zero_grad()
    loss = model(batch.cuda(non_blocking=True)).square().mean()
    loss.backward()
    optimiser.step()
    return loss.item()


def train(steps: int) -> None:
    for _ in range(steps):
        train_step(load_batch())


train(5)
with torch.cuda.profiler.profile():
    train(16)
