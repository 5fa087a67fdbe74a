"""Runs libFuzzer on each target in turn. `make fuzz` builds them and starts this.

campaign.py BUILD SECONDS [TARGET...]

Each corpus grows in BUILD/corpus/TARGET, and an input that fails is kept in BUILD/failures.
"""

import re
import resource
import sys
import tempfile
from pathlib import Path

from fuzz import seeds
from support import run


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(build, target, seconds):
    corpus, failures = build / "corpus" / target, build / "failures"
    failures.mkdir(exist_ok=True)
    seeds.write(target, corpus)
    env = {"G_DEBUG": "fatal-criticals", "G_SLICE": "always-malloc"}
    start = cpu_seconds()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        result = run(
            build / f"tests/fuzz/fuzz_{target}",
            f"-max_total_time={seconds}",
            f"-artifact_prefix={failures}/{target}-",
            f"-max_len={2 * seeds.LARGEST}",
            "-timeout=120",
            "-print_final_stats=1",
            corpus,
            env={"FUZZ_SCRATCH": scratch, **env},
            status=None,
        )
    (build / f"{target}.log").write_text(result.stderr)
    runs = re.findall(r"number_of_executed_units: (\d+)", result.stderr) or ["?"]
    edges = re.findall(r"cov: (\d+)", result.stderr) or ["?"]
    verdict = f"FAILED, see {build}/{target}.log" if result.returncode else "no fault"
    spent = cpu_seconds() - start
    print(
        f"{target}: {runs[-1]} inputs, {edges[-1]} edges, {spent:.0f} CPU s: {verdict}", flush=True
    )
    return result.returncode == 0


if __name__ == "__main__":
    build, seconds, *targets = sys.argv[1:]
    passed = [fuzz(Path(build), target, seconds) for target in targets or seeds.TARGETS]
    sys.exit(not all(passed))
