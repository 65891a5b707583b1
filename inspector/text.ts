// Numbers and bytes as the page words them.

const GROUPED = new Intl.NumberFormat("en-US");

export const grouped = (number: number): string => GROUPED.format(number);

export const count = (number: number, noun: string): string =>
  `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

export const hex = (number: number, digits = 2): string =>
  number.toString(16).padStart(digits, "0");

export function size(bytes: number): string {
  if (bytes < 1 << 20) return count(bytes, "byte");
  const [scale, unit] = bytes < 2 ** 30 ? [2 ** 20, "MiB"] : [2 ** 30, "GiB"];
  return `${(bytes / scale).toFixed(1)} ${unit}`;
}

/** Shows control characters, and those that reorder text, as escapes. Lines and tabs stay. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${hex(code)}` : `\\u${hex(code, 4)}`;
  });
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
