"""Check that the wheel built last is small enough, and holds every file of the package."""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 40_000_000

wheel = max((ROOT / "dist").glob("*.whl"), key=lambda path: path.stat().st_mtime)
print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")
if wheel.stat().st_size >= MOST_BYTES:
    sys.exit(f"The wheel must stay under {MOST_BYTES / 1e6:.0f} MB.")
sources = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
with zipfile.ZipFile(wheel) as archive:
    if absent := {path.relative_to(ROOT / "src").as_posix() for path in sources} - set(archive.namelist()):
        sys.exit(f"The wheel lacks {', '.join(sorted(absent))}.")
