// Stands in for `node:test` in a page.

export const tests = [];

export function test(title, run) {
  tests.push({ title, run });
}
