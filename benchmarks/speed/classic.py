"""The classic way, written plainly: PIL and torchvision on each sample, and ResNet18 in fp32."""

import io
import os
import time
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset, Subset
from torchvision import models, transforms

from benchmarks.speed.timing import items_per_s
from iliar.recording.dataset import open_dataset

BATCH_SIZE = 64
TRAINING_SHARE = 0.8
AUGMENT = transforms.Compose(
    [
        transforms.ColorJitter(0.2, 0.2, 0.2, 0.05),
        transforms.RandomApply([transforms.GaussianBlur(3, (0.3, 0.9))], p=0.3),
        transforms.ToTensor(),
    ]
)


class Samples(Dataset):
    def __init__(self, root: str, augmented: bool) -> None:
        self._recorded = open_dataset([Path(root)])
        self._steering_rad = torch.tensor(self._recorded.table.steering_rad.tolist())
        self._transform = AUGMENT if augmented else transforms.ToTensor()

    def __len__(self) -> int:
        return len(self._steering_rad)

    def __getitem__(self, row: int) -> tuple[torch.Tensor, torch.Tensor]:
        images = [
            Image.open(io.BytesIO(jpeg)).convert("RGB") for jpeg in self._recorded.frames(row)
        ]
        return torch.cat([self._transform(image) for image in images]), self._steering_rad[row]


def loaded_per_s(root: str) -> float:
    loader = _loader(Samples(root, augmented=True))
    return items_per_s(lambda: sum(len(images) for images, _ in loader))


def trained_per_s(root: str) -> float:
    """One epoch with its validation and checkpoint, after a step to warm up."""
    augmented, plain = Samples(root, augmented=True), Samples(root, augmented=False)
    count = round(TRAINING_SHARE * len(plain))
    model = models.resnet18()
    model.conv1 = nn.Conv2d(9, 64, 7, stride=2, padding=3, bias=False)
    model.fc = nn.Sequential(nn.Linear(512, 64), nn.ReLU(), nn.Dropout(0.5), nn.Linear(64, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, weight_decay=1e-4)
    loss = nn.SmoothL1Loss()

    def train(rows: range) -> None:
        for images, steering_rad in _loader(Subset(augmented, rows)):
            optimizer.zero_grad()
            loss(model(images)[:, 0], steering_rad).backward()
            optimizer.step()

    train(range(BATCH_SIZE))
    began_s = time.perf_counter()
    train(range(count))
    model.eval()
    with torch.no_grad():
        for images, steering_rad in _loader(Subset(plain, range(count, len(plain)))):
            loss(model(images)[:, 0], steering_rad)
    torch.save(model.state_dict(), "classic.pt")
    return count / (time.perf_counter() - began_s)


def _loader(samples: Dataset) -> DataLoader:
    return DataLoader(samples, BATCH_SIZE, shuffle=True, num_workers=len(os.sched_getaffinity(0)))
