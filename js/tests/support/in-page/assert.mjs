// Stands in for `node:assert/strict` in a page.

function ok(holds, message = "expected a truthy value") {
  if (!holds) throw new Error(message);
}

/** Text that is the same for two values if they are deeply equal. */
function show(value) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return String(value);
  const parts =
    Symbol.iterator in value
      ? Array.from(value, show)
      : Object.keys(value)
          .sort()
          .map((key) => `${key}: ${show(value[key])}`);
  return `${value.constructor?.name}(${parts.join(", ")})`;
}

function compare(holds, found, expected, message) {
  if (!holds) throw new Error(message ?? `expected ${show(expected)}, found ${show(found)}`);
}

function checkError(error, expected = {}) {
  if (expected instanceof RegExp) return assert.match(String(error), expected);
  if (typeof expected === "function") {
    const isClass = expected === Error || expected.prototype instanceof Error;
    return ok(
      isClass ? error instanceof expected : expected(error) === true,
      `unexpected ${error}`,
    );
  }
  for (const [key, value] of Object.entries(expected)) {
    (value instanceof RegExp ? assert.match : assert.deepEqual)(error[key], value);
  }
}

const assert = {
  ok,
  equal: (found, expected, message) =>
    compare(Object.is(found, expected), found, expected, message),
  notEqual: (found, other, message) =>
    ok(!Object.is(found, other), message ?? `found ${show(found)}`),
  deepEqual: (found, expected, message) =>
    compare(show(found) === show(expected), found, expected, message),
  match: (found, pattern, message) => compare(pattern.test(found), found, String(pattern), message),
  throws(run, expected) {
    try {
      run();
    } catch (error) {
      return checkError(error, expected);
    }
    throw new Error("expected an error");
  },
  rejects: (run, expected) =>
    (typeof run === "function" ? run() : run).then(
      () => ok(false, "expected a rejection"),
      (error) => checkError(error, expected),
    ),
};

export default assert;
