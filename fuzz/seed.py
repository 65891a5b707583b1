"""Usage: seed.py FOLDER. Writes each literal recipe of the golden vectors there as a file."""

import hashlib
import json
import pathlib
import sys

VECTORS = pathlib.Path(__file__).parent.parent / "tests" / "vectors"


def literals(node):
    match node:
        case {"hex": str(digits)} if len(node) == 1:
            yield bytes.fromhex(digits)
        case {"text": str(text)} if len(node) == 1:
            yield text.encode(errors="surrogatepass")
        case dict():
            yield from literals(list(node.values()))
        case list():
            for child in node:
                yield from literals(child)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for path in VECTORS.glob("*.json"):
        for seed in literals(json.loads(path.read_bytes())):
            (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
