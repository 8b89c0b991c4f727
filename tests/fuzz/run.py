"""Runs fuzz targets under libFuzzer, one after another, and stops each at its first finding."""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import saved
from harness import ROOT
from seeds import Workshop, write_seeds

# An input that needs more than these is a finding.
CAPS = ["-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def libfuzzer(program: Path, log: Path, *arguments: str | Path) -> bool:
    with saved.scratch_folder() as scratch, log.open("w") as output:
        command = [program, *CAPS, f"-artifact_prefix={log.parent}/"]
        return subprocess.call([*command, *arguments], cwd=scratch, stderr=output) == 0


def fuzz(program: Path, work: Path, seconds: int) -> bool:
    """Runs until it has had that much processor time, however busy the machine is."""
    log, runs, started = work / "log", 0, cpu_seconds()
    flags = ["-max_len=32768", "-print_final_stats=1", work / "corpus"]
    while (left := seconds - (cpu_seconds() - started)) > 0:
        if not libfuzzer(program, log, f"-max_total_time={max(left, 10):.0f}", *flags):
            print(f"{program.name}: a finding. See {log}", flush=True)
            return False
        runs += int(re.findall(r"executed_units: (\d+)", log.read_text(errors="replace"))[-1])
    spent = cpu_seconds() - started
    print(f"{program.name}: {runs} runs in {spent:.0f} s of processor time, no finding", flush=True)
    return True


def save(program: Path, work: Path) -> None:
    """Keeps only cases that reach code which no other does."""
    with tempfile.TemporaryDirectory() as few:
        flags = ["-set_cover_merge=1", "-use_counters=0", few, work / "corpus"]
        assert libfuzzer(program, work / "merge.log", *flags)
        cases = list(Path(few).iterdir())
        print(f"{program.name}: saved {saved.pack_corpus(program.name, cases)} of {len(cases)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--seconds", type=int, default=300, help="of processor time, for each")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "fuzz")
    parser.add_argument("--save", action="store_true", help="replace the committed corpus")
    options = parser.parse_args()
    build, clean = options.build.resolve(), True
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(Path(folder))
        for target in options.targets:
            write_seeds(workshop, target, build / "runs" / target / "corpus")
            saved.unpack_corpus(target, build / "runs" / target / "corpus")
    for target in options.targets:
        program, work = build / "tests" / "fuzz" / target, build / "runs" / target
        if options.seconds and not fuzz(program, work, options.seconds):
            clean = False
        elif options.save:
            save(program, work)
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
