"""The programs under test, each built or installed when first needed."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLBOX = "1.15.0"


def built(package: str, binary: str) -> str:
    # With the CLI always selected, the library has the same features in every build, and is compiled once.
    command = ["cargo", "build", "--release", "--locked", "-p", "putlog-cli", "-p", package, "--bin", binary]
    subprocess.run(command, cwd=ROOT, check=True)
    return str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / binary)


@cache
def putlog() -> str:
    return os.environ.get("PUTLOG") or built("putlog-cli", "putlog")


@cache
def embedded() -> str:
    return os.environ.get("PUTLOG_EMBEDDED") or built("embedded", "embedded")


@cache
def toolbox() -> str:
    folder = Path(sys.prefix).parent / f"toolbox-{TOOLBOX}"
    if not folder.exists():
        install = ["install", "--quiet", "--no-deps", "--target", str(folder), f"toolbox-server=={TOOLBOX}"]
        subprocess.run([sys.executable, "-m", "pip", *install], stdout=sys.stderr, check=True)
    binary = next(folder.glob("**/toolbox_server/bin/toolbox"))
    binary.chmod(0o755)
    return str(binary)
