// Sample data. Also runs in a browser.

/** JSON rows, cut at `length` bytes. */
export function rows(length) {
  const lines = [];
  for (let id = 0, total = 0; total < length; total += lines[id++].length) {
    lines.push(`{"id":${id},"page":"/${id % 7}","visitor":${Math.imul(id, 2654435761) >>> 12}}\n`);
  }
  return new TextEncoder().encode(lines.join("")).subarray(0, length);
}
