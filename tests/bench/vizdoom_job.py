"""The dataset job in ViZDoom: a JSON row each frame, and RGB and depth PNGs each third.

Usage: vizdoom_job.py FOLDER FRAMES
"""

import json
import random
import sys
from pathlib import Path

import vizdoom
from PIL import Image

STATE = ["POSITION_X", "POSITION_Y", "POSITION_Z", "PITCH", "ANGLE", "VELOCITY_X", "VELOCITY_Y"]


def start_game(resolution: vizdoom.ScreenResolution, for_dataset: bool) -> vizdoom.DoomGame:
    game = vizdoom.DoomGame()
    game.load_config(str(Path(vizdoom.scenarios_path) / "my_way_home.cfg"))
    game.set_window_visible(False)
    game.set_screen_resolution(resolution)
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)
    if for_dataset:
        game.set_depth_buffer_enabled(True)
        game.set_available_game_variables([getattr(vizdoom.GameVariable, name) for name in STATE])
    game.set_seed(0)
    game.init()
    return game


def record(folder: Path, frames: int) -> None:
    game = start_game(vizdoom.ScreenResolution.RES_320X180, for_dataset=True)
    choices = random.Random(0)
    buttons = game.get_available_buttons_size()
    with (folder / "trajectory.jsonl").open("w") as rows:
        for frame in range(frames):
            if game.is_episode_finished():
                game.new_episode()
            state = game.get_state()
            assert state is not None and state.game_variables is not None
            if frame % 3 == 0:
                for name, pixels in (("rgb", state.screen_buffer), ("depth", state.depth_buffer)):
                    assert pixels is not None
                    Image.fromarray(pixels).save(
                        folder / f"{name}{frame:06d}.png", compress_level=1
                    )
            action = [choices.random() < 0.4 for _ in range(buttons)]
            row = {"frame": frame, "state": state.game_variables.tolist(), "action": action}
            rows.write(json.dumps(row | {"reward": game.make_action(action)}) + "\n")
    game.close()


if __name__ == "__main__":
    record(Path(sys.argv[1]), int(sys.argv[2]))
