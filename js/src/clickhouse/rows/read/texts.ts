// The strings of a column, made only as its rows are asked for.

import { copyBytes } from "../../../arguments.js";
import { TightwireError } from "../../../error.js";
import type { TextsData } from "../../../operations/rows.js";
import { view } from "../values.js";

// A value may start with a byte order mark.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function texts(column: TextsData): (row: number) => unknown {
  const lengths = view(Uint32Array, column.lengths);
  const pieceSizes = view(Uint32Array, column.pieceSizes);
  const binaryRows = view(Uint32Array, column.binaryRows);
  const values = new Array<unknown>(lengths.length);
  let made = 0;
  let [piece, inPiece, pieces, inUtf8] = ["", 0, 0, 0];
  let [binaries, inBinary] = [0, 0];

  const next = () => {
    const length = lengths[made]!;
    if (binaries < binaryRows.length && binaryRows[binaries] === made) {
      binaries++;
      return copyBytes(column.binary.subarray(inBinary, (inBinary += length)));
    }
    if (inPiece + length > piece.length) {
      piece = decode(column.utf8.subarray(inUtf8, (inUtf8 += pieceSizes[pieces++]!)));
      inPiece = 0;
    }
    return piece.slice(inPiece, (inPiece += length));
  };

  return (row) => {
    for (; made <= row; made++) values[made] = next();
    return values[row];
  };
}

function decode(utf8: Uint8Array): string {
  let cause;
  try {
    // For more than a string can hold, Node throws and Chromium gives an empty one.
    const text = decoder.decode(utf8);
    if (text) return text;
  } catch (error) {
    cause = error;
  }
  throw new TightwireError("LIMIT_EXCEEDED", `no string can hold ${utf8.length} bytes`, { cause });
}
