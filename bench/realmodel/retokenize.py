"""Copy a GGUF file from standard input to output, naming SmolLM's pre-tokenizer.

Ollama's importer does not know it and writes "default", which splits a space
from the punctuation after it. The model never saw text cut that way.
"""

import shutil
import struct
import sys

STRING = 8  # GGUF's number for the type
ALIGNMENT = 32  # of the tensors, which may move only by a multiple of it
COUNT = slice(16, 24)  # where the header holds the number of entries


def entry(key: bytes, value: bytes) -> bytes:
    return struct.pack("<Q", len(key)) + key + struct.pack("<IQ", STRING, len(value)) + value


def main() -> None:
    head = bytearray(sys.stdin.buffer.read(16 << 20))
    old = entry(b"tokenizer.ggml.pre", b"default")
    if old in head:
        new = entry(b"tokenizer.ggml.pre", b"smollm")
        spare = (len(old) - len(new + entry(b"padding", b""))) % ALIGNMENT
        head = head.replace(old, new + entry(b"padding", b" " * spare), 1)
        head[COUNT] = struct.pack("<Q", struct.unpack("<Q", head[COUNT])[0] + 1)
    sys.stdout.buffer.write(head)
    shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
