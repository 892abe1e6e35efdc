"""Files of one Hugging Face repository, with the client's errors put in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils.tqdm import tqdm

from agent_or_not.core.errors import InputError, SetupError
from agent_or_not.models.local.progress import Advance


class Repository:
    """Reads every file from the commit that it saw first, so that the files belong together."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self._commit: str | None = None
        self._endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None

    def size_bytes(self, file: str) -> int | None:
        """The size of a file, or None if the repository lacks it."""
        with self._plain_errors():
            url = hf_hub_url(self.name, file, revision=self._commit, endpoint=self._endpoint)
            try:
                found = get_hf_file_metadata(url, endpoint=self._endpoint)
            except errors.RepositoryNotFoundError:
                raise
            except errors.HfHubHTTPError as error:
                # Mirrors send a bare 404, without the header that says what is missing.
                if error.response.status_code == 404:
                    return None
                raise
        self._commit = self._commit or found.commit_hash
        return found.size or 0

    def download(self, file: str, advance: Advance = lambda _: None) -> None:
        with self._plain_errors():
            hf_hub_download(
                self.name,
                file,
                revision=self._commit,
                local_dir=self.folder,
                endpoint=self._endpoint,
                tqdm_class=_forwarding_bar(advance),
            )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.HFValidationError as error:
            raise InputError(f"{self.name!r} is not a valid repository name.") from error
        except errors.HfHubHTTPError as error:
            raise SetupError(self._refusal(error.response.status_code)) from error
        except (
            httpx2.HTTPError,
            errors.LocalEntryNotFoundError,
            errors.OfflineModeIsEnabled,
        ) as error:
            raise SetupError(
                f"Cannot reach Hugging Face to download {self.name} ({type(error).__name__}). "
                "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE, or name a folder or a "
                ".gguf file: local:PATH"
            ) from error
        except RuntimeError as error:  # how the client's native downloader reports any failure
            raise SetupError(
                f"The download of {self.name} broke off: {str(error)[:200]!r}. "
                "Check the network and the free disk space, and try again."
            ) from error

    def _refusal(self, status: int) -> str:
        if status in (401, 403, 404):
            return (
                f"Hugging Face has no model {self.name} that you may read (HTTP {status}). Check "
                "the spelling. For a private or gated model, accept its terms and set HF_TOKEN."
            )
        return f"Hugging Face answered HTTP {status} for {self.name}. Try again later."


def _forwarding_bar(advance: Advance) -> type[tqdm]:
    """The client reports progress only to a tqdm class; this one draws nothing itself."""

    class ForwardingBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            advance(int(n or 0))

        def update_transfer(self, *_: Any, **__: Any) -> None:
            """Without this, Xet downloads open a second bar and report each byte twice."""

        set_transfer_postfix_str = update_transfer

    return ForwardingBar
