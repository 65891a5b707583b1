// Holds the typed table of operations in js/src/operations against the one in js/glue.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import ts from "typescript";

import { ROOT } from "../../js/scripts/tools.mjs";
import { addon } from "./support/addon.mjs";

function declaredOperations() {
  const path = join(ROOT, "js/src/operations/index.ts");
  const program = ts.createProgram([path], {
    module: ts.ModuleKind.Preserve,
    noLib: true,
    types: [],
  });
  const table = program.getSourceFile(path).statements.find(ts.isInterfaceDeclaration);
  const members = program.getTypeChecker().getTypeAtLocation(table).getProperties();
  return members.map(({ name }) => name);
}

test("TypeScript declares exactly the operations that Rust has", () => {
  assert.deepEqual(declaredOperations().sort(), addon.call("package.operations", {}).value.sort());
});

test("a misspelt operation is refused, whatever its arguments", () => {
  for (const name of ["mysql.compres", "mysq.compress", "http.Call.nothing", "mysql", ""]) {
    const { error } = addon.call(name, { input: null });
    assert.equal(error.message, `there is no operation named ${name}`);
  }
});
