"""Where a frame's CPU time goes, by sampling `collect` with perf, beside each part's limit."""

import json
import re
import resource
from collections import Counter
from pathlib import Path

from part import Bench, Table, output_of, run_pinned

OTHER = "Memory and the rest"
# The first pattern that matches "thread place" names the part. A place is a library, the kernel,
# or one of our source files.
PARTS = {
    "SQLite": r"^store-writer |libsqlite",
    "Compression": r"libisal|libpng|libz\.|libdeflate|common/image/png",
    "Files": r"^simtrace-captur \[kernel",
    "Drawing": r"^simtrace-captur (common/(render|image|scene|base/(maths|hash))|server/capture)",
    "Network": r"\[kernel|libenet|libuv|proto/wire/(enet_host|send_buffer)|server/net/network",
    "Encoding": r" proto/|common/codec|libmsgpack|libjansson|libsodium",
    "Scripts": r"liblua|common/script",
    "Bots": r"^simtrace (client|common)/",
    "Step": r"^simtraced common/(sim|scene|base/(maths|hash))",
    "Seats and recording": r"^simtraced (server|common)/",
    OTHER: "",
}
FRAMES_PER_EPISODE, FRAMES_PER_IMAGE, FRAMES_PER_DATAGRAM = 161, 3, 8


def sources_of_functions(build: Path) -> dict[str, str]:
    """A static function that shares its name with another is taken for either."""
    objects = build / "objects"
    files = [
        file
        for top in ("common", "proto", "server", "client", "local")
        for file in objects.glob(f"{top}/**/*.o")
    ]
    symbols = output_of("nm", "--print-file-name", "--defined-only", *sorted(files, reverse=True))
    found = re.findall(rf"^{re.escape(str(objects))}/(\S+)\.o:\w+ [tT] (\S+)$", symbols, re.M)
    return {function: source for source, function in found}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def microseconds_by_part(bench: Bench, store: str, *flags: object) -> dict[str, float]:
    samples = bench.scratch / f"{store}.perf"
    record = [
        "perf",
        "record",
        "--quiet",
        "--event=cpu-clock",
        "--count=250000",
        "--output",
        samples,
    ]
    collect = [bench.simtrace, "collect", store, "--json", *flags]
    frames = json.loads(run_pinned(bench.scratch, *record, *collect))["frames"]
    report = ["perf", "report", "--stdio", "--quiet", "--field-separator=;", "--input", samples]
    sources = sources_of_functions(bench.build)
    spent_ns: Counter[str] = Counter()
    for line in output_of(*report, "--fields=period,comm,dso,symbol").strip().splitlines():
        period_ns, thread, binary, symbol = (cell.strip() for cell in line.split(";"))
        place = sources.get(symbol[4:], binary) if binary.startswith("simtrace") else binary
        part = next(name for name, rule in PARTS.items() if re.search(rule, f"{thread} {place}"))
        spent_ns[part] += int(period_ns)
    return {part: spent_ns[part] / frames / 1000 for part in PARTS}


def limits(bench: Bench) -> dict[str, tuple[float, str]]:
    """In microseconds a frame."""
    rows, before_s = bench.scaled(10**6), children_cpu_s()
    run_pinned(bench.scratch, bench.build / "tests/bench/bare_insert", "rows.db", rows)
    insert_us = (children_cpu_s() - before_s) / rows * 1e6
    least = json.loads(run_pinned(bench.scratch, bench.build / "tests/bench/limits"))
    known = {
        "SQLite": (insert_us, "a bare insert"),
        "Files": (2 * least["file"] / FRAMES_PER_IMAGE, "creating two files of 13 KB"),
        "Drawing": (least["fill"] / FRAMES_PER_IMAGE, "writing each pixel once"),
        "Network": (least["datagram"] / FRAMES_PER_DATAGRAM, "a datagram for eight frames"),
        "Encoding": (least["numbers"], "packing and parsing 24 numbers"),
        "Scripts": (least["lua"] / FRAMES_PER_EPISODE, "an empty Lua state for each episode"),
    }
    if "deflate" in least:
        known["Compression"] = (least["deflate"] / FRAMES_PER_IMAGE, "ISA-L on flat stripes")
    return known


def frame(bench: Bench) -> Table:
    images = microseconds_by_part(bench, "images", "--episodes", bench.scaled(300))
    plain = microseconds_by_part(bench, "plain", "--episodes", bench.scaled(3000), "--no-capture")
    known = {part: [f"{us:.2f} µs", what] for part, (us, what) in limits(bench).items()}
    rows = [
        [part, f"{images[part]:.2f} µs", f"{plain[part]:.2f} µs", *known.get(part, ["", ""])]
        for part in PARTS
    ]
    rows.append(
        ["**All**", *(f"**{sum(side.values()):.1f} µs**" for side in (images, plain)), "", ""]
    )
    return Table(["Part", "With images", "Without", "Limit", "The limit's job"], rows)
