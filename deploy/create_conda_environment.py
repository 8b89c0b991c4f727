"""Usage: create_conda_environment.py FOLDER PACKAGE...  It installs them from conda-forge."""

import asyncio
import os
import sys

import rattler


async def create(folder: str, packages: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


asyncio.run(create(sys.argv[1], sys.argv[2:]))
# rattler's threads can crash an interpreter that is shutting down.
os._exit(0)
