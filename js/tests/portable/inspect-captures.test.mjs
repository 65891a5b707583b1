// Healthy requests and replies that must raise no alarm, and show no secret.

import assert from "node:assert/strict";
import { test } from "node:test";

import { inspect } from "tightwire";

const SECRET = "hunter2";

const message = (firstLine, headers, body) =>
  [firstLine, `Content-Length: ${body.length}`, ...headers, "", body].join("\r\n");
const request = (parameters, body, headers = []) =>
  message(`POST /?${new URLSearchParams(parameters)} HTTP/1.1`, headers, body);
const reply = (format, body) =>
  message("HTTP/1.1 200 OK", [`X-ClickHouse-Format: ${format}`], body);
const codes = ({ findings }) => findings.map(({ code }) => code);

test("rows under a setting of their format are said to be unchecked", () => {
  const [insert, rows] = ["INSERT INTO t (id, s)", "1;a\n2;b\n"];
  const statement = `${insert} SETTINGS format_csv_delimiter = ';' FORMAT CSV`;
  const captures = [
    request({ query: `${insert} FORMAT CSV`, format_csv_delimiter: ";" }, rows),
    request({ query: statement }, rows),
    request({}, `${statement}\n${rows}`),
  ];
  for (const capture of captures) {
    const report = inspect(capture);
    assert.deepEqual([codes(report), report.rows], [[], null]);
    assert.match(report.verdict, /not checked: .* format_csv_delimiter/);
    assert.deepEqual(codes(inspect(capture, { structure: "id Int8, s String" })), ["NOT_EXAMINED"]);
  }
  const other = request({ query: `${insert} FORMAT TSV`, format_csv_delimiter: ";" }, rows);
  assert.deepEqual(codes(inspect(other)), ["BAD_ROW"]);
});

test("a reply whose fields cannot be told apart is not faulty", () => {
  for (const capture of [reply("TSVRaw", "1\ta\n2\tb\tc\n"), reply("CSV", '1;"a"\n2;"b,c"\n')]) {
    const report = inspect(capture);
    assert.deepEqual([report.ok, codes(report).includes("BAD_ROW")], [true, true]);
  }
});

test("the body of a query is not taken for rows", () => {
  const form = `--x\r\nContent-Disposition: form-data; name="param_a"\r\n\r\n${SECRET}\r\n--x--\r\n`;
  const type = "Content-Type: multipart/form-data; boundary=x";
  const withForm = inspect(request({ query: "SELECT {a:String} FORMAT JSON" }, form, [type]));
  assert.deepEqual([withForm.ok, codes(withForm)], [true, ["NOT_EXAMINED"]]);
  const refusal = "Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.1.1.1)\n";
  const refused =
    request({ query: "SELECT 1" }, form, [type]) + message("HTTP/1.1 404 Not Found", [], refusal);
  assert.match(inspect(refused).verdict, /the server refused it/);
  const continued = inspect(request({ query: "SELECT * FROM" }, `s3('${SECRET}') FORMAT JSON`));
  assert.deepEqual(codes(continued), []);
  assert.equal(continued.capture.statement, "SELECT * FROM s3('***') FORMAT JSON");
  assert.ok(!JSON.stringify([withForm, continued]).includes(SECRET));
});

test("a tab between quotes does not make CSV look like TSV", () => {
  const capture = request({ query_id: "1" }, '1,"a\tb"\n2,"c"\n');
  const { ok, rows } = inspect(capture, { structure: "id UInt8, s String" });
  assert.deepEqual([ok, rows.format, rows.count], [true, "CSV", 2]);
});
