"""A converted GGUF file as an OpenVINO model. The weights keep their exact values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import gguf
import numpy as np
import openvino as ov
import openvino.opset13 as ops
from numpy.typing import NDArray
from openvino.op import _PagedAttentionExtension

from agent_or_not.models.local.gguf_file import GgufFile

PAGE_TOKENS = 32
"""How many tokens share a page of the key-value cache. OpenVINO fixes this."""

Node: TypeAlias = Any
_TYPES = gguf.GGMLQuantizationType
_BLOCK_WEIGHTS = 32
_EVEN_THEN_ODD = [*range(0, 16, 2), *range(1, 16, 2)]
_PAGING = ("past_lens", "subsequence_begins", "block_indices", "block_indices_begins")


@dataclass(frozen=True)
class Span:
    """Tokens of one conversation that the model is to read."""

    tokens: list[int]
    position: int
    pages: list[int]
    wanted: int = 1
    """After how many of the last tokens the logits are wanted."""
    together: bool = True
    """Attention is faster for many tokens together. Otherwise each counts as a sequence of its own
    on the same pages, and gets the very logits that it would get in a pass by itself."""


class Network:
    """Computes logits, and keeps the keys and values of the tokens that it has read in pages."""

    def __init__(self, file: GgufFile, threads: int, pages: int) -> None:
        self.pages = pages
        self._graph = _Graph(file)
        options = {
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
            "ENABLE_HYPER_THREADING": True,  # The caller has chosen how many threads pay.
            # Activations are multiplied as 8-bit integers in blocks, as in llama.cpp.
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": _BLOCK_WEIGHTS,
            "KV_CACHE_PRECISION": "f16",
        }
        compiled = ov.Core().compile_model(self._graph.model(), "CPU", options)
        self._request = compiled.create_infer_request()
        self._caches = []
        for port in compiled.inputs:
            if "_cache." in port.any_name:
                page = [size.get_length() for size in list(port.partial_shape)[1:]]
                self._caches.append(ov.Tensor(port.element_type, [self.pages, *page]))
                self._request.set_tensor(port, self._caches[-1])
        # The first pass rearranges the weights, which must not count as a trial's latency.
        self.read([Span([0] * PAGE_TOKENS, 0, [0])])

    def read(self, spans: Sequence[Span]) -> list[NDArray[np.float32]]:
        """Read the spans in one pass over the weights, and return the logits of each."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        sequences = []
        for span in spans:
            end = span.position + len(span.tokens)
            tokens += span.tokens
            positions += range(span.position, end)
            wanted += range(len(tokens) - span.wanted, len(tokens))
            bounds = (span.position, end) if span.together else range(span.position, end + 1)
            sequences += [(a, b - a, span.pages[: pages_for(b)]) for a, b in pairwise(bounds)]
        starts, lengths, tables = zip(*sequences, strict=True)
        integers = {
            "past_lens": starts,
            "subsequence_begins": np.cumsum([0, *lengths]),
            "block_indices": np.concatenate(tables),
            "block_indices_begins": np.cumsum([0, *map(len, tables)]),
            "max_context_len": max(positions) + 1,
            "wanted": wanted,
        }
        inputs = {name: np.array(value, np.int32) for name, value in integers.items()}
        logits = self._request.infer(inputs | self._graph.embed(tokens, positions))[0]
        return np.split(logits, np.cumsum([span.wanted for span in spans[:-1]], dtype=int))

    def copy_page(self, source: int, target: int) -> None:
        for cache in self._caches:
            cache.data[target] = cache.data[source]


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE_TOKENS)


class _Graph:
    """Builds Llama's forward pass, for tokens of any number of conversations."""

    def __init__(self, file: GgufFile) -> None:
        self._file = file
        self._family = file.metadata["general.architecture"].decode()
        self._head_width = self._setting("attention.key_length")
        self._embeddings = self._stored("token_embd")
        self._inputs: dict[str, Node] = {}

    def embed(self, tokens: list[int], positions: list[int]) -> dict[str, NDArray[Any]]:
        """Return the tokens' embeddings, and the rotary embeddings of their positions."""
        table, kind = self._embeddings
        exponents = np.tile(np.arange(0, self._head_width, 2) / self._head_width, 2)
        angles = np.reshape(positions, (-1, 1, 1, 1)) / self._setting("rope.freq_base") ** exponents
        return {
            "embeddings": gguf.dequantize(table[tokens], kind),
            "cos": np.cos(angles).astype(np.float32),
            "sin": np.sin(angles).astype(np.float32),
        }

    def model(self) -> Any:
        state = self._input("embeddings", [-1, self._setting("embedding_length")], np.float32)
        layers = self._setting("block_count")
        for layer in range(layers):
            name = f"blk.{layer}"
            attended = self._attention(self._norm(state, f"{name}.attn_norm"), layer)
            if layer == layers - 1:  # Of the other tokens, only the keys and values were needed.
                wanted = self._input("wanted", [-1])
                state, attended = ops.gather(state, wanted, 0), ops.gather(attended, wanted, 0)
            state = ops.add(state, self._linear(attended, f"{name}.attn_output"))
            normed = self._norm(state, f"{name}.ffn_norm")
            gate = ops.swish(self._linear(normed, f"{name}.ffn_gate"))
            inner = ops.multiply(gate, self._linear(normed, f"{name}.ffn_up"))
            state = ops.add(state, self._linear(inner, f"{name}.ffn_down"))
        table = "output" if "output.weight" in self._file.tensors else "token_embd"
        logits = self._linear(self._norm(state, "output_norm"), table)
        return ov.Model([logits], list(self._inputs.values()))

    def _attention(self, state: Node, layer: int) -> Node:
        rotary = self._family != "smollm3" or layer % 4 != 3
        project = self._rotated if rotary else self._linear
        attention = _PagedAttentionExtension(
            [
                node.output(0)
                for node in (
                    project(state, f"blk.{layer}.attn_q"),
                    project(state, f"blk.{layer}.attn_k"),
                    self._linear(state, f"blk.{layer}.attn_v"),
                    self._input(f"key_cache.{layer}", [-1] * 4, ov.Type.dynamic),
                    self._input(f"value_cache.{layer}", [-1] * 4, ov.Type.dynamic),
                    *(self._input(name, [-1]) for name in _PAGING),
                    ops.constant(np.float32(self._head_width**-0.5)),
                    *_switched_off("i", "f0"),  # a sliding window and ALiBi
                    self._input("max_context_len", []),
                    # Scores, cache rotation, sparse attention, sinks, eviction and tree masks.
                    *_switched_off("i0", "i0", "i0", "f0", "f0", "i", "i", "f0000", "i"),
                    *_switched_off("i0", "i0", "i0", "i0", "B0", "i0"),
                )
            ]
        )
        for part in "kv":
            attention.get_rt_info()[f"num_{part}_heads"] = self._setting("attention.head_count_kv")
            attention.get_rt_info()[f"{part}_head_size"] = self._head_width
        return attention.output(0)

    def _rotated(self, state: Node, name: str) -> Node:
        """Project, and apply the rotary embedding. Each head's rows are put back in two halves."""
        rows, width = self._file.tensors[f"{name}.weight"].shape[0], self._head_width
        order = np.arange(rows).reshape(-1, width // 2, 2).transpose(0, 2, 1).ravel()
        heads = ops.reshape(self._linear(state, name, order), [-1, rows // width, 1, width], False)
        # OpenVINO fuses this form, which is that of Transformers, into one operation.
        low = ops.slice(heads, [0], [width // 2], [1], [3])
        high = ops.slice(heads, [width // 2], [np.iinfo(np.int64).max], [1], [3])
        turned = ops.concat([ops.multiply(high, np.float32(-1)), low], -1)
        cos, sin = (self._input(each, [-1, 1, 1, width], np.float32) for each in ("cos", "sin"))
        rotated = ops.add(ops.multiply(heads, cos), ops.multiply(turned, sin))
        return ops.reshape(rotated, [-1, rows], False)

    def _norm(self, state: Node, name: str) -> Node:
        mean_square = ops.reduce_mean(ops.power(state, np.float32(2)), [-1], True)
        epsilon = np.float32(self._setting("attention.layer_norm_rms_epsilon"))
        scale = ops.power(ops.sqrt(ops.add(mean_square, epsilon)), np.float32(-1))
        weights = np.array(gguf.dequantize(*self._stored(name)))
        return ops.multiply(ops.constant(weights), ops.multiply(state, scale))

    def _linear(self, state: Node, name: str, rows: Any = slice(None)) -> Node:
        stored, kind = self._stored(name)
        return ops.matmul(state, _matrix(stored[rows], kind), False, True)

    def _stored(self, name: str) -> tuple[NDArray[np.uint8], Any]:
        """Map a tensor's bytes, with a row for each of its rows, and return its type too."""
        tensor = self._file.tensors[f"{name}.weight"]
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind := _TYPES(tensor.kind))
        return np.asarray(np.memmap(self._file.path, np.uint8, "r", tensor.offset, shape)), kind

    def _setting(self, key: str) -> Any:
        return self._file.metadata[f"{self._family}.{key}"]

    def _input(self, name: str, shape: list[int], kind: Any = np.int32) -> Node:
        if name not in self._inputs:
            self._inputs[name] = ops.parameter(shape, kind, name=name)
        return self._inputs[name]


def _switched_off(*layouts: str) -> list[Node]:
    """Return zero or empty inputs. Each layout is a NumPy type code, and a 0 for each axis."""
    return [ops.constant(np.zeros([0] * len(layout[1:]), layout[0])) for layout in layouts]


def _matrix(stored: NDArray[np.uint8], kind: Any) -> Node:
    """Spell out how the weights are dequantised, in the form that OpenVINO fuses into a product."""
    if kind not in (_TYPES.Q4_0, _TYPES.Q8_0):
        return ops.constant(gguf.dequantize(stored, kind))
    blocks = stored.reshape(len(stored), -1, gguf.GGML_QUANT_SIZES[kind][1])
    scales, packed = blocks[..., :2].view(np.float16).copy(), blocks[..., 2:]
    integer = ov.Type.i4 if kind == _TYPES.Q4_0 else ov.Type.i8
    tensor = ov.Tensor(integer, ov.Shape([*blocks.shape[:2], _BLOCK_WEIGHTS]))
    target = tensor.data.view(np.uint8).reshape(packed.shape)
    target[...] = packed
    if kind == _TYPES.Q4_0:
        _pack_neighbours(target.view("<u2").reshape(-1, 8))
    integers = ops.convert(ov.op.Constant(tensor, shared_memory=True), "f16")
    weights = ops.reshape(ops.multiply(integers, ops.constant(scales)), [len(stored), -1], False)
    return ops.convert(weights, "f32")


def _pack_neighbours(blocks: NDArray[np.uint16]) -> None:
    """A GGUF byte holds weights i and i + 16, each plus 8, and OpenVINO's signed neighbours."""
    for start in range(0, len(blocks), 8192):  # Parts that fit the processor's cache are faster.
        pairs = blocks[start : start + 8192]
        pairs ^= 0x8888
        middle = (pairs ^ pairs >> 4) & 0x00F0
        pairs ^= middle | middle << 4
        halves = pairs.view(np.uint8)
        halves[...] = halves[:, _EVEN_THEN_ODD]
