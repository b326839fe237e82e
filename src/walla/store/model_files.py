"""Model files: a zip of one JSON header and NumPy arrays. Opening one never runs code."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from walla.errors import WallaError, in_the_way, too_new
from walla.store.writing import replacing

FORMAT = 2
MAX_BYTES = 2 << 30  # Once unpacked.

Arrays: TypeAlias = dict[str, NDArray[Any]]
H = TypeVar("H")


class _Envelope(msgspec.Struct):
    format: int
    kind: str
    header: msgspec.Raw


def check_free(path: Path, *, force: bool) -> None:
    """Refuse a path that may not be written. `force` replaces a model, and nothing else."""
    if not path.exists():
        return
    if not (path.is_file() and zipfile.is_zipfile(path) and _is_model(path)):
        raise WallaError(f"{path} exists and is not a model. Choose another --out.")
    if not force:
        raise in_the_way(path)


def _is_model(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "walla.json" in archive.namelist()


def save(path: Path, kind: str, header: object, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write a model whole or not at all. The same model always gives the same bytes."""
    envelope = _Envelope(FORMAT, kind, msgspec.Raw(msgspec.json.encode(header)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("walla.json", "w") as file:
            file.write(msgspec.json.encode(envelope))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array, allow_pickle=False)


def load(path: Path, kind: str, header: type[H]) -> tuple[H, Arrays]:
    """`kind` is what the caller needs, such as "user model"."""
    if path.is_dir():
        raise WallaError(f"{path} is a folder. Name the {kind}'s file.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise WallaError(f"{path}: unpacks to over {MAX_BYTES >> 30} GB; no model does.")
            envelope = msgspec.json.decode(archive.read("walla.json"), type=_Envelope)
            if envelope.format > FORMAT:
                raise too_new(path)
            if envelope.kind != kind:
                raise WallaError(f"{path} holds a {envelope.kind}. A {kind} is needed here.")
            arrays = {
                name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
            return msgspec.json.decode(envelope.header, type=header), arrays
    except FileNotFoundError as error:
        raise WallaError(f"{path}: no such file. Check the path of the {kind}.") from error
    except (
        OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, MemoryError,
        RuntimeError, msgspec.DecodeError,
    ) as error:  # fmt: skip
        raise WallaError(f"{path}: not a {kind}, or damaged ({error}). Make it again.") from error
