"""Trains a small world model on the CPU, on clips that are drawn as they are read.

simtrace collect runs --scenario house --bot random --episodes 40 --no-capture
python world_model.py runs
"""

import sys
from itertools import islice

import torch
from torch import nn
from torch.utils.data import DataLoader

import simtrace

SIZE, EVERY, CLIP, BATCH, STEPS = (48, 32), 3, 4, 16, 200


class WorldModel(nn.Module):  # type: ignore[misc]
    """Predicts where each pixel of the next image comes from in this one, given the action."""

    def __init__(self, action_size: int) -> None:
        super().__init__()
        self.grid = nn.functional.affine_grid(
            torch.eye(2, 3)[None], [1, 3, SIZE[1], SIZE[0]], align_corners=False
        )
        self.layers = nn.Sequential(
            *(nn.Conv2d(3 + 2 + action_size, 32, 4, stride=4), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(32, 2, 3, padding=1), nn.Upsample(scale_factor=4, mode="bilinear")),
        )

    def forward(self, images: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        places = self.grid.permute(0, 3, 1, 2).expand(len(images), -1, -1, -1)
        planes = actions[:, :, None, None].expand(-1, -1, *images.shape[2:])
        shifts = self.layers(torch.cat([images - 0.5, places, planes], 1)).permute(0, 2, 3, 1)
        return nn.functional.grid_sample(
            images, self.grid + shifts / 4, padding_mode="border", align_corners=False
        )


def clips(source: str, split: str) -> DataLoader[dict[str, torch.Tensor]]:
    data = simtrace.Dataset(
        source, split=split, size=SIZE, every=EVERY, sequence=CLIP, cross_cuts=False
    )
    print(f"{split}: {len(data)} clips from {len(data.episode_ids)} episodes")
    return DataLoader(data, BATCH, shuffle=True)


def steps_of(batch: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each image of the clips but the last, the action that follows it, and the next image."""
    images = batch["rgb"].permute(0, 1, 4, 2, 3) / 255
    actions = batch["action"][:, :-1].flatten(0, 1).float()
    return images[:, :-1].flatten(0, 1), actions, images[:, 1:].flatten(0, 1)


def main(source: str) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    training = clips(source, "train")
    model = WorldModel(next(iter(training))["action"].shape[-1])
    optimiser = torch.optim.Adam(model.parameters(), 2e-3)
    for batch in islice(training, STEPS):
        images, actions, later = steps_of(batch)
        optimiser.zero_grad()
        nn.functional.mse_loss(model(images, actions), later).backward()
        optimiser.step()

    held_out = [steps_of(batch) for batch in islice(clips(source, "test"), 20)]
    images, actions, later = (torch.cat(column) for column in zip(*held_out, strict=True))
    with torch.no_grad():
        guesses = {
            "the model": model(images, actions),
            "the model, given other clips' actions": model(images, actions.roll(CLIP, 0)),
            "the last image, unchanged": images,
        }
    for name, guess in guesses.items():
        print(f"{-10 * nn.functional.mse_loss(guess, later).log10():.1f} dB  {name}")


if __name__ == "__main__":
    main(sys.argv[1])
