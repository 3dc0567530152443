"""Fetching a release. This is the only code that uses the network."""

import hashlib
import itertools
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import httpx

from l2g.errors import InputError
from l2g.evidence.reference.builder import build
from l2g.evidence.reference.reference_folder import default_pointer, earlier_record, home
from l2g.evidence.reference.release import DATA_SETS, READ_TOGETHER, Release
from l2g.io import text
from l2g.io.ledger import log
from l2g.io.output import new_file
from l2g.io.tasks import run_tasks
from l2g.options import takes
from l2g.options.references import FetchOptions

RELEASE = "26.09"
PLATFORM_URL = "https://ftp.ebi.ac.uk/pub/databases/opentargets/platform"
ENSEMBL_URL = "https://ftp.ensembl.org/pub"
GTF = "release-115/gtf/homo_sapiens/Homo_sapiens.GRCh38.115.chr.gtf.gz"
"""The Ensembl release that RELEASE was made with."""
CHAINS = tuple(f"assembly_mapping/homo_sapiens/{name}.chain.gz" for name in ("GRCh37_to_GRCh38", "GRCh38_to_GRCh37"))
INVENTORY = "release_data_integrity"
ATTEMPTS = 6
FIRST_PAUSE = 0.5
"""Seconds; it doubles with each attempt that gets no further."""
_RELEASE_NAME = r"\d\d\.\d\d(\.\d+)?"
_RECORD = "fetched.txt"
_CONNECTIONS = 4
_MAX_INVENTORY = 200 << 20

T = TypeVar("T")


@dataclass(frozen=True)
class _File:
    url: str
    path: Path
    sha1: str | None
    """Without one the file is gzip, whose own checksum is tested."""
    size: int | None = None


class _Retry(Exception):
    """A failure that may pass."""


class _Absent(InputError):
    pass


@takes(FetchOptions)
def fetch(options: FetchOptions) -> Path:
    """Download what is needed of a release, build a reference from it and make that the default.

    A mirror at `base_url` is the only host contacted, unless `ensembl_url` names another. Running it again resumes.
    """
    release, base_url = options.release or RELEASE, options.base_url
    if not re.fullmatch(_RELEASE_NAME, release):
        raise InputError(f"--release {release!r} is not a release. Write it as {RELEASE}.")
    folder = Path(options.out or home() / release).resolve()
    downloads = folder / "downloads"
    _check_replaceable(folder / "reference")
    # Ranges and checksums are about the stored bytes, so no compression is asked for on the way.
    with httpx.Client(follow_redirects=True, timeout=60, headers={"Accept-Encoding": "identity"}) as client:
        files = _release_files(client, (base_url or PLATFORM_URL).rstrip("/"), release, downloads / release)
        files = list(run_tasks(_sized, files, shared=client, threads=_CONNECTIONS))
        ensembl = (options.ensembl_url or (f"{base_url.rstrip('/')}/ensembl" if base_url else ENSEMBL_URL)).rstrip("/")
        extras = {}
        for name in (GTF, *CHAINS):
            try:
                extras[name] = _sized(client, _File(f"{ensembl}/{name}", downloads / Path(name).name, None))
            except _Absent:
                if options.ensembl_url or not base_url:
                    raise
                log.info(f"The mirror has no ensembl/{name}; going on without it.")
        files += extras.values()
        _announce(files, folder)
        if options.confirm:
            options.confirm()
        _claim(files, downloads, release)
        samples = _try_samples(client, files, downloads / release)
        rest = run_tasks(
            _download, [file for file in files if file not in samples], shared=client, threads=_CONNECTIONS
        )
        done, total, told = 0, sum(file.size or 0 for file in files), time.monotonic()
        for count, file in enumerate(itertools.chain(samples, rest), start=1):
            done += file.size or 0
            if time.monotonic() - told > 2 or count == len(files):
                told = time.monotonic()
                log.info(f"Verified {count} of {len(files)} files, {done / 1e6:,.0f} of {total / 1e6:,.0f} MB.")
    log.info("Building the reference.")
    built = build(
        downloads / release,
        out=folder / "reference",
        genes=f"{extras[GTF].path}@GRCh38" if GTF in extras and release == RELEASE else None,
        chain=[extras[name].path for name in CHAINS if name in extras],
        threads=options.threads,
        force=True,
    )
    with new_file(default_pointer(), force=True) as pointer:
        pointer.write_text(f"{built}\n", encoding="utf-8")
    return built


def _check_replaceable(reference: Path) -> None:
    """Only a reference that was fetched can be fetched again."""
    _, made_from = earlier_record(reference)
    from_ensembl = [Path(name).name for name in (GTF, *CHAINS)]
    fetched = made_from and all(re.fullmatch(_RELEASE_NAME, name) or name in from_ensembl for name in made_from)
    if not fetched and reference.exists() and (reference.is_file() or any(reference.iterdir())):
        raise InputError(
            f"{reference} exists, and is not a fetched reference. Move it, or name another folder with -o."
        )


def _claim(files: list[_File], downloads: Path, release: str) -> None:
    """Record the files as ours. One that is already there, unrecorded, must be the very file that is wanted."""
    listed = {file.path for file in files}
    for stray in (path for path in (downloads / release).rglob("*.parquet") if path.is_file() and path not in listed):
        raise InputError(f"{stray} is not part of release {release}. Move it away, or fetch into another folder.")
    record = downloads / _RECORD
    ours = set(record.read_text(encoding="utf-8").splitlines()) if record.is_file() else set()
    for file in files:
        name = file.path.relative_to(downloads).as_posix()
        if name not in ours and file.path.exists() and not (file.path.is_file() and _intact(file.path, file.sha1)):
            raise InputError(f"{file.path} is in the way, and is not the file to fetch. Move it, or name another -o.")
        ours.add(name)
    with new_file(record, force=True) as work:
        work.write_text("".join(f"{name}\n" for name in sorted(ours)), encoding="utf-8")


def _try_samples(client: httpx.Client, files: list[_File], root: Path) -> list[_File]:
    """Download and read the smallest file of each data set, so that a release we cannot read is refused early."""
    smallest: dict[str, _File] = {}
    for ours, names in DATA_SETS.items():
        if found := [file for file in files if any(file.path.is_relative_to(root / "output" / name) for name in names)]:
            smallest[ours] = min(found, key=lambda file: file.size or 0)
    groups = [{name: smallest[name] for name in names if name in smallest} for names in READ_TOGETHER]
    samples: list[_File] = []
    for group in sorted(filter(None, groups), key=lambda group: sum(file.size or 0 for file in group.values())):
        sample = Release(root, {name: file.path for name, file in group.items()})
        samples += run_tasks(_download, group.values(), shared=client, threads=_CONNECTIONS)
        try:
            sample.rehearse()
        except InputError as error:
            raise InputError(f"Release {root.name} cannot be read, so the rest was not downloaded. {error}") from error
    return samples


def _release_files(client: httpx.Client, base: str, release: str, folder: Path) -> list[_File]:
    """The needed files, from the release's own list of checksums. File names cannot be predicted otherwise."""
    try:
        root = f"{base}/{release}"
        listing = _retrying(root, lambda: _listing(client, root))
    except _Absent:
        root = base
        listing = _retrying(root, lambda: _listing(client, root))
    wanted = "|".join(name for names in DATA_SETS.values() for name in names)
    files = {}
    for digest, name in re.findall(
        rf"(?m)^([0-9a-f]{{40}}) [ *](?:\./)?(output/(?:{wanted})/.*\.parquet)\r?$", listing
    ):
        if not re.fullmatch(r"[\w=+-][\w.=+-]*(/[\w=+-][\w.=+-]*)*", name, re.ASCII):
            if re.search(r"/\.[\w-][^/\\]*$", name) and ".." not in name:
                continue  # a hidden checksum file of Spark's
            raise InputError(
                f"{root}/{INVENTORY} lists {name!r}, which would leave the download folder. Use another mirror."
            )
        files[name] = _File(f"{root}/{name}", folder / name, digest)
    if not files:
        raise InputError(f"{root}/{INVENTORY} lists no data set such as output/credible_set. Check the address.")
    return list(files.values())


def _listing(client: httpx.Client, root: str) -> str:
    content = bytearray()
    with client.stream("GET", f"{root}/{INVENTORY}") as response:
        for chunk in _checked(response).iter_bytes():
            content += chunk
            if len(content) > _MAX_INVENTORY:
                raise InputError(f"{response.url} is over the limit of 200 MB. Check the address.")
    digest = client.get(f"{root}/{INVENTORY}.sha1")
    if digest.status_code != 404 and hashlib.sha1(content).hexdigest() not in _checked(digest).text:
        raise _Retry(f"{INVENTORY} does not match its checksum")
    return content.decode(errors="replace")


def _sized(client: httpx.Client, file: _File) -> _File:
    def ask() -> str:
        response = client.head(file.url)
        if response.status_code in (405, 501):  # HEAD is not allowed, so start a download and drop it
            with client.stream("GET", file.url) as response:
                pass
        return _checked(response).headers.get("Content-Length", "")

    length = _retrying(file.url, ask)
    return replace(file, size=int(length) if length.isdigit() else None)


def _announce(files: list[_File], folder: Path) -> None:
    total = sum(file.size or 0 for file in files)
    have = sum(path.stat().st_size for file in files for path in (file.path, _partial(file)) if path.is_file())
    log.info(f"{len(files)} files, {total / 1e6:,.1f} MB ({max(0, total - have) / 1e6:,.1f} MB to go), into {folder}.")
    free = shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free
    if free < 3 * total - have:
        raise InputError(
            f"{folder} has {free / 1e9:.1f} GB free, and the download and the reference need about "
            f"{(3 * total - have) / 1e9:.1f} GB. Make room, or name another folder with -o."
        )


def _download(client: httpx.Client, file: _File) -> _File:
    if file.path.is_file() and _intact(file.path, file.sha1):
        return file
    partial = _partial(file)
    partial.parent.mkdir(parents=True, exist_ok=True)

    def have() -> int:
        return partial.stat().st_size if partial.exists() else 0

    def attempt() -> None:
        with client.stream("GET", file.url, headers={"Range": f"bytes={have()}-"} if have() else {}) as response:
            if response.status_code != 416:  # which says that it is all here already
                with partial.open("ab" if _checked(response).status_code == 206 else "wb") as stream:
                    for chunk in response.iter_raw():
                        stream.write(chunk)
                        if file.size is not None and stream.tell() > file.size:
                            break
        if not _intact(partial, file.sha1):
            partial.unlink(missing_ok=True)
            raise _Retry("it does not match its checksum")

    _retrying(file.url, attempt, have)
    partial.replace(file.path)
    return file


def _retrying(url: str, action: Callable[[], T], gained: Callable[[], int] = lambda: 0) -> T:
    """An attempt that brought the file further than any before is not held against it."""
    failures, furthest = 0, gained()
    while True:
        try:
            return action()
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
            raise InputError(f"{url} is not a usable address ({error}). Give one that starts https://.") from error
        except (httpx.RequestError, _Retry) as error:
            if gained() > furthest:
                furthest = gained()
                continue
            if (failures := failures + 1) == ATTEMPTS:
                raise InputError(
                    f"{url} failed {ATTEMPTS} times: {error}. Run the command again to resume, or try --base-url."
                ) from error
            pause = FIRST_PAUSE * 2 ** (failures - 1)
            log.info(f"{url}: {error}; trying again in {pause:g} s.")
            time.sleep(pause)


def _checked(response: httpx.Response) -> httpx.Response:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        raise _Retry(f"the server answered {status}")
    if status >= 300:
        raise _Absent(f"{response.url}: the server answered {status}. Check --release and --base-url.")
    return response


def _partial(file: _File) -> Path:
    return file.path.with_name(f"{file.path.name}.part")


def _intact(path: Path, sha1: str | None) -> bool:
    with path.open("rb") as stream:
        if sha1:
            return hashlib.file_digest(stream, "sha1").hexdigest() == sha1
        if stream.read(2) != b"\x1f\x8b":
            return False
    try:
        return sum(map(len, text.blocks(path))) > 0
    except InputError:
        return False
