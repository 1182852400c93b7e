"""Where pretrained weights come from."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from iliar.errors import UserError


def fetch_weights(weights: str) -> Path:
    """A local file, or a Hugging Face repository, which is downloaded only once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if (path := Path(weights).expanduser()).is_file():
        return path
    try:
        if path.suffix == ".safetensors":
            raise FileNotFoundError(weights)
        cached = try_to_load_from_cache(weights, "model.safetensors")
        return Path(
            cached if isinstance(cached, str) else hf_hub_download(weights, "model.safetensors")
        )
    except Exception as error:  # the hub passes on its HTTP client's errors too
        raise UserError(
            f"Cannot get the pretrained weights {weights} ({type(error).__name__}). Run "
            "`iliar prefetch` where there is internet, give model.weights=FILE.safetensors, or "
            "train from scratch with model.pretrained=false."
        ) from error


def timm_config(name: str) -> Any:
    """Only for timm's own names: others, such as hf-hub:..., would let a checkpoint go online."""
    import timm

    with suppress(RuntimeError):  # an unknown tag
        if config := timm.get_pretrained_cfg(name):
            return config
    raise UserError(
        f"timm has no model.name={name}; `timm.list_models(pretrained=True)` lists the names."
    )


def timm_repository(name: str) -> str:
    if repository := timm_config(name).hf_hub_id:
        return repository
    raise UserError(f"timm has no pretrained weights for {name}; add model.pretrained=false.")
