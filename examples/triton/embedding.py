"""Looks up rows of a table. Running this file writes `embedding.ttir`, and needs no GPU."""

from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def embedding(ids, table, out, tokens, vocabulary, TILE: tl.constexpr, WIDTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.arange(0, WIDTH)[None, :]
    picked = tl.load(ids + rows, mask=rows < tokens, other=-1)
    known = (picked >= 0) & (picked < vocabulary)
    values = tl.load(table + picked[:, None] * WIDTH + columns, mask=known[:, None], other=0.0)
    tl.store(out + rows[:, None] * WIDTH + columns, values, mask=(rows < tokens)[:, None])


if __name__ == "__main__":
    constants = {"TILE": 16, "WIDTH": 64}
    signature = {"ids": "*i32", "table": "*fp32", "out": "*fp32", "tokens": "i32", "vocabulary": "i32"}
    source = ASTSource(embedding, signature | dict.fromkeys(constants, "constexpr"), constants)
    ttir = triton.compile(source, target=GPUTarget("cuda", 80, 32)).asm["ttir"]
    here = Path(__file__).resolve()
    here.with_suffix(".ttir").write_text(ttir.replace(f"{here.parent}/", ""))
