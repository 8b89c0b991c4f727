"""Clones a task's expert from pixels with DAgger, and then plays seeds that it has never seen.

python clone.py forage
"""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from typing import Any

import gymnasium
import torch
from torch import Tensor, nn

import simtrace

SETTINGS: dict[str, Any] = {"size": (64, 40), "frame_skip": 3, "threads": 1}
ENVS, STEPS, UPDATES, BATCH = 32, 200, 300, 64  # a round plays STEPS, and then makes UPDATES
WORDS = 128  # room for this many different words in the instructions

# Each number of an action is one of nine classes, since regression averages left and right to zero.
YAW, PITCH, FASTEST_TURN = 2, 3, 2.4
MOVES = torch.linspace(-1, 1, 9)
TURNS = FASTEST_TURN * MOVES * MOVES.abs()


class Policy(nn.Module):
    """Sees the image, the instruction and the declared observations, but never `state`."""

    def __init__(self, action_size: int) -> None:
        super().__init__()
        self.vocabulary: dict[str, int] = {}
        self.classes = torch.stack(
            [TURNS if i in (YAW, PITCH) else MOVES for i in range(action_size)]
        )
        self.layers = nn.ModuleList(
            [
                nn.Conv2d(3, 16, 4, 2, 1),
                nn.Sequential(nn.Conv2d(16, 32, 3, 2, 1), nn.BatchNorm2d(32)),
                nn.Sequential(nn.Conv2d(32, 32, 3, 2, 1), nn.BatchNorm2d(32)),
            ]
        )
        # The task's features scale and shift each layer's channels (FiLM).
        self.films = nn.ModuleList(nn.LazyLinear(2 * channels) for channels in (16, 32, 32))
        self.head = nn.Sequential(
            *(nn.Flatten(), nn.LazyLinear(128), nn.ReLU()),
            *(nn.Linear(128, self.classes.numel()), nn.Unflatten(1, self.classes.shape)),
        )

    def inputs(self, observation: dict[str, Any], instructions: list[str]) -> tuple[Tensor, Tensor]:
        """Images, and task features: a bag of words, and the declared observations."""
        bags = torch.zeros(len(instructions), WORDS)
        for bag, text in zip(bags.numpy(), instructions, strict=True):
            bag[[self.vocabulary.setdefault(w, len(self.vocabulary)) for w in text.split()]] = 1
        declared = [torch.tensor(v) for k, v in observation.items() if k not in ("rgb", "state")]
        return torch.tensor(observation["rgb"]), torch.cat([bags, *declared], 1)

    def forward(self, rgb: Tensor, features: Tensor) -> Tensor:
        x = rgb.permute(0, 3, 1, 2) / 64 - 2
        for layer, film in zip(self.layers, self.films, strict=True):
            scale, shift = film(features)[..., None, None].chunk(2, 1)
            x = (layer(x) * (1 + scale) + shift).relu_()
        return self.head(x)

    @torch.no_grad()
    def act(self, rgb: Tensor, features: Tensor) -> Tensor:
        """Samples the classes: the likeliest ones can keep it in one place for ever."""
        logits = self.eval()(rgb, features)
        chosen = torch.distributions.Categorical(logits=logits, validate_args=False).sample()
        return self.classes[torch.arange(len(self.classes)), chosen]

    def loss(self, rgb: Tensor, features: Tensor, action: Tensor) -> Tensor:
        nearest = (action[..., None] - self.classes).abs().argmin(2)
        return nn.functional.cross_entropy(self.train()(rgb, features).transpose(1, 2), nearest)


def expert_labels(envs: Any) -> Tensor:
    """The expert turns on the spot when its way is out of view, to a side that no image shows.
    Making all those turns go right teaches the policy to look around until it sees the way."""
    labels = torch.tensor(envs.unwrapped.expert_action())
    is_standing = (labels[:, :YAW] == 0).all(1)
    labels[is_standing & (labels[:, YAW] < -0.99 * FASTEST_TURN), YAW] = FASTEST_TURN
    return labels


def play(envs: Any, policy: Policy, seed: int) -> Iterator[list[Tensor]]:
    """Yields the policy's inputs with their labels, which are played only in the first round."""
    observation, info = envs.reset(seed=seed)
    ended = torch.zeros(ENVS, dtype=torch.bool)
    for step in count():
        inputs, labels = policy.inputs(observation, info["instruction"]), expert_labels(envs)
        yield [column[~ended] for column in (*inputs, labels)]
        action = labels if step < STEPS else policy.act(*inputs)
        observation, _, terminated, truncated, info = envs.step(action.numpy())
        ended = torch.tensor(terminated | truncated)


def train(task: str, rounds: int, seed: int) -> Policy:
    envs: Any = gymnasium.make_vec("SimTrace-v0", ENVS, scenario=task, split="train", **SETTINGS)
    with closing(envs):
        policy = Policy(envs.single_action_space.shape[0])
        steps = play(envs, policy, seed)
        first = next(steps)
        policy.loss(*first)  # sizes the lazy layers
        data = [column.new_empty(rounds * STEPS * ENVS, *column.shape[1:]) for column in first]
        optimiser = torch.optim.AdamW(policy.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 3e-3, rounds * UPDATES, pct_start=0.1
        )
        samples = 0
        for number in range(1, rounds + 1):
            for rows in islice(steps, STEPS):
                for column, new in zip(data, rows, strict=True):
                    column[samples : samples + len(new)] = new
                samples += len(rows[0])
            total = 0.0
            for batch in torch.randint(samples, (UPDATES, BATCH)):
                loss = policy.loss(*(column[batch] for column in data))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                total += loss.item()
            print(f"round {number}: {samples} samples, loss {total / UPDATES:.3f}", flush=True)
    return policy


class Player:
    """The policy in one environment, as `simtrace.evaluate` calls it."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def set_instruction(self, text: str) -> None:
        self.instruction = text

    def __call__(self, observation: dict[str, Any]) -> Any:
        batch = {key: value[None] for key, value in observation.items()}
        return self.policy.act(*self.policy.inputs(batch, [self.instruction]))[0].numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", help="a shipped task, or a Lua file that sets objectives")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0, help="of the training run")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--episodes", type=int, default=200, help="to score it on")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)

    policy = train(options.task, options.rounds, options.seed)
    print(f"trained in {sum(os.times()[:4]):.0f} s of CPU, the daemon's included")

    seeds = simtrace.first_seeds(options.episodes, options.split, scenario=options.task)
    result = simtrace.evaluate(Player(policy), seeds, scenario=options.task, **SETTINGS)
    print(
        f"{options.task}: {result.success_rate:.1%} success on {len(seeds)} {options.split} seeds"
    )


if __name__ == "__main__":
    main()
