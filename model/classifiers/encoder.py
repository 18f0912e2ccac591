"""The network of the `transformer` method. Importing this module needs the `transformer` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
import transformers

from model.classifiers.base import Text
from model.errors import NewsmeshError
from model.matrices import load_arrays, save_arrays

_HEAD = "head.npz"
_BATCH = 32


def _has_bfloat16(device: torch.device) -> bool:
    """Half precision is about twice as fast where the hardware has it, and far slower where it is emulated."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Encoder(torch.nn.Module):
    def __init__(self, source: str, uis: Sequence[str], max_tokens: int) -> None:
        """`source` is a folder, or a model's name on Hugging Face."""
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            self.body = transformers.AutoModel.from_pretrained(source, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise NewsmeshError(f"The encoder {source!r} could not be loaded: {error}") from error
        self.head = torch.nn.Linear(self.body.config.hidden_size, len(uis))
        self.uis = list(uis)
        self.max_tokens = min(max_tokens, self.tokenizer.model_max_length)
        self.cutoff = 0.5
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self.to(self.device)

    def forward(self, texts: Sequence[Text]) -> torch.Tensor:
        """A logit for each text and heading."""
        tokens = self.tokenizer(
            [f"{text.title}\n{text.body}" for text in texts],
            truncation=True,
            max_length=self.max_tokens,
            padding=True,
            return_tensors="pt",
        ).to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_has_bfloat16(self.device)):
            states = self.body(**tokens).last_hidden_state.float()
        # The paper takes the [CLS] token. The mean works with any encoder, wherever it puts that token, if at all.
        mask = tokens["attention_mask"].unsqueeze(-1)
        return self.head((states * mask).sum(1) / mask.sum(1).clamp(min=1))

    def probabilities(self, texts: Sequence[Text]) -> np.ndarray:
        self.eval()
        found = np.zeros((len(texts), len(self.uis)), np.float32)
        with torch.inference_mode():
            for start in range(0, len(texts), _BATCH):
                found[start : start + _BATCH] = self(texts[start : start + _BATCH]).sigmoid().cpu().numpy()
        return found

    def save(self, folder: Path) -> None:
        self.body.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        head = {name: tensor.cpu().numpy() for name, tensor in self.head.state_dict().items()}
        settings = {"uis": self.uis, "max_tokens": self.max_tokens, "cutoff": self.cutoff}
        save_arrays(folder / _HEAD, head | {name: np.array(value) for name, value in settings.items()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_arrays(folder / _HEAD)
        encoder = cls(str(folder), arrays["uis"].tolist(), int(arrays["max_tokens"]))
        encoder.head.load_state_dict({name: torch.from_numpy(arrays[name]) for name in ("weight", "bias")})
        encoder.cutoff = float(arrays["cutoff"])
        return encoder
