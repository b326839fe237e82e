"""Finding what speech needs: the extras' libraries, and models on a hub or on disk."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from walla.errors import WallaError, how_to_install

_EXTRAS = {
    "speech": ("piper", "pocketsphinx", "soundfile", "huggingface_hub"),
    "whisper": ("torch", "transformers"),
}


def require_extra(name: str) -> None:
    if missing := [module for module in _EXTRAS[name] if find_spec(module) is None]:
        raise WallaError(f"{name.capitalize()} needs {', '.join(missing)}. {how_to_install(name)}")


def fetch(repository: str, files: Sequence[str], remedy: str) -> list[Path]:
    """Files of a Hugging Face model. The hub is asked only for those that are not here yet."""
    from huggingface_hub import hf_hub_download

    def one(name: str) -> Path:
        with suppress(FileNotFoundError):
            return Path(hf_hub_download(repository, name, local_files_only=True))
        return Path(hf_hub_download(repository, name))

    try:
        return list(map(one, files))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise WallaError(
            f"Cannot download {files[0]} from Hugging Face's {repository} "
            f"({type(error).__name__}). Check the name and the connection, or {remedy}."
        ) from error


def stamp(path: Path) -> str:
    """Text that changes when a file does, or one in a folder. It goes into cache keys."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return " ".join(f"{f.name}:{f.stat().st_size}:{f.stat().st_mtime_ns}" for f in files)
