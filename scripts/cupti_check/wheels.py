"""Takes a release's headers out of NVIDIA's wheels."""

import hashlib
import sys
import tempfile
import zipfile
from pathlib import Path

from .tools import ROOT, run

DOWNLOADS = ROOT / "build/downloads"
PLATFORMS = ("manylinux1_x86_64", "manylinux2014_x86_64", "manylinux_2_17_x86_64", "manylinux_2_25_x86_64")


def fetch(pins: str) -> Path:
    """Returns the folder with the headers of these wheels."""
    folder = DOWNLOADS / f"cupti-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    if folder.exists():
        return folder
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DOWNLOADS) as name:
        work = Path(name)
        (work / "pins.txt").write_text(pins)
        options = ["--no-deps", "--only-binary=:all:", "--require-hashes", f"--dest={work}"]
        options += [f"--platform={platform}" for platform in PLATFORMS]
        run(sys.executable, "-m", "pip", "download", *options, "-r", work / "pins.txt")
        for wheel in work.glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                for entry in archive.infolist():
                    if inner := entry.filename.partition("/include/")[2]:
                        entry.filename = inner
                        archive.extract(entry, work / "include")
        (work / "include").rename(folder)
    return folder
