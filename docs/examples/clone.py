"""Clones the bots from pixels on the CPU, and then plays 100 courses that it has never seen.

simtrace collect runs --episodes 1000 --noise 0.5 --no-capture
python clone.py runs
"""

import sys
import time

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

import simtrace
from simtrace.settings import Settings

SIZE, EVERY, EPOCHS, BATCH = (64, 36), 3, 8, 128


def make_network() -> nn.Module:
    """From an image to move and look, and the logits of jump and fire."""
    return nn.Sequential(
        *(nn.Conv2d(3, 16, 4, stride=2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3, stride=2), nn.ReLU()),
        *(nn.Conv2d(32, 32, 3, stride=2), nn.ReLU()),
        *(nn.Flatten(), nn.LazyLinear(128), nn.ReLU(), nn.Linear(128, 6)),
    )


def as_input(rgb: torch.Tensor) -> torch.Tensor:
    return rgb.permute(0, 3, 1, 2) / 64 - 2


def train(store: str) -> nn.Module:
    data = simtrace.Dataset(store, "end_reason = 'goal'", "train", size=SIZE, every=EVERY)
    # Small images fit in memory, so each is drawn only once.
    batches = [(batch["rgb"], batch["action"]) for batch in DataLoader(data, 1024)]
    images, actions = (torch.cat(column) for column in zip(*batches, strict=True))
    print(f"{len(data)} images from {len(data.episode_ids)} episodes")

    network = make_network()
    network(as_input(images[:1]))  # sizes the lazy layer
    optimiser = torch.optim.AdamW(network.parameters())
    steps = EPOCHS * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    # A button is down in few samples, and a missed jump costs more than a needless one.
    button_loss = nn.BCEWithLogitsLoss(pos_weight=torch.tensor([10.0, 1.0]))
    for epoch in range(EPOCHS):
        losses = []
        for batch in torch.randperm(len(images)).split(BATCH):
            guess, action = network(as_input(images[batch])), actions[batch]
            loss = nn.functional.smooth_l1_loss(guess[:, :4], action[:, :4])
            loss += button_loss(guess[:, 4:], action[:, 4:])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}")
    return network


def main(store: str) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    started = time.monotonic()
    network = train(store)
    print(f"loaded and trained in {time.monotonic() - started:.0f} s")

    network.requires_grad_(False)

    def cloned(observation: dict[str, np.ndarray]) -> np.ndarray:
        guess = network(as_input(torch.from_numpy(observation["rgb"])[None]))[0].numpy()
        return np.concatenate([guess[:2].clip(-1, 1), guess[2:4].clip(-4, 4), guess[4:] > 0])

    actions = Settings().action_space()
    actions.seed(0)
    seeds = [seed for seed in range(10**6, 10**6 + 2000) if simtrace.split_of_seed(seed) == "test"]
    for name, policy in [("cloned", cloned), ("random", lambda _: actions.sample())]:
        result = simtrace.evaluate(policy, seeds[:100], size=SIZE, frame_skip=EVERY)
        print(f"{name}: {result.success_rate:.0%} goals, mean reward {result.mean_reward:.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
