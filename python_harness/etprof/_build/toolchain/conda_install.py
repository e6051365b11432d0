"""A script, run with py-rattler on its path: PREFIX CACHE all|NAME SPEC..."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, wanted: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    chosen = [record for record in records if wanted in ("all", record.name.normalized)]
    await rattler.install(chosen, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:]))
    except Exception as error:
        sys.exit(str(error))
    os._exit(0)  # rattler's worker threads can outlive the interpreter and crash it on the way out
