"""The packed npm package on each JavaScript runtime that scripts/platforms/runtimes.sh installs."""

import json
import urllib.parse

import pytest

from support.examples import examples
from support.paths import ROOT
from support.process import run

TOOLS = ROOT / ".tools"
PROGRAMS = TOOLS / "runtimes/node_modules/.bin"
QUIET = {"DENO_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "NO_COLOR": "1"}
MANUAL = "docs/platforms.md"

RUNTIMES = {
    **{f"node {version}": [TOOLS / f"node{version}/bin/node"] for version in (20, 22, 24)},
    "bun": [PROGRAMS / "bun", "--no-install"],
    "deno": [PROGRAMS / "deno", "run", "--no-prompt", "--allow-read", "--allow-ffi"],
}
each_runtime = pytest.mark.parametrize("runtime", RUNTIMES)

USE_CLIENT = """
const client = new clickhouse.Client({ url: SERVER });
await client.query("CREATE TABLE runtime (id UInt32, tags Array(String)) ENGINE = Memory");
try {
  await client.insertRows("runtime", [{ id: 1, tags: ["é"] }]);
  const inserter = client.inserter("runtime");
  await inserter.add({ id: 2 });
  await inserter.close();
  console.log(JSON.stringify(await client.queryRows("SELECT * FROM runtime ORDER BY id")));
  console.log(await client.query("SELECT missing").catch((error) => error.code));
} finally {
  await client.query("DROP TABLE runtime");
}
await client.close();
"""
CLIENT_PRINTS = ['[{"id":1,"tags":["é"]},{"id":2,"tags":[]}]', "SERVER_ERROR"]
IMPORTS = {
    "tightwire": 'import { clickhouse } from "tightwire";',
    "tightwire/wasm": 'import { clickhouse, init } from "tightwire/wasm"; await init();',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    run(["npm", "pack", "--ignore-scripts", "--pack-destination", folder])
    (folder / "package.json").write_text("{}")
    (tarball,) = folder.glob("*.tgz")
    run(["npm", "install", "--offline", "--no-audit", "--no-fund", tarball], cwd=folder)
    return folder


def output_of(program, command, project, **env):
    (project / "main.mjs").write_text(program, encoding="utf-8")
    return run([*command, "main.mjs"], cwd=project, env=QUIET | env).decode().splitlines()


@each_runtime
def test_the_readme_runs_on_the_addon(project, runtime):
    program = examples("README.md", "js")[0] + 'console.log((await import("tightwire")).backend);'
    assert output_of(program, RUNTIMES[runtime], project) == ["9000", "native"]


@each_runtime
def test_the_readme_runs_on_webassembly(project, runtime):
    assert output_of(examples("README.md", "js")[1], RUNTIMES[runtime], project) == ["TRUNCATED"]


def test_deno_loads_what_it_is_allowed_to(project):
    program = 'import { backend } from "tightwire"; console.log(backend);'
    assert output_of(program, RUNTIMES["deno"][:-1], project) == ["wasm"]
    with_variable = [*RUNTIMES["deno"], "--allow-env=TIGHTWIRE_BACKEND"]
    assert output_of(program, with_variable, project, TIGHTWIRE_BACKEND="wasm") == ["wasm"]


@each_runtime
@pytest.mark.parametrize("entry", IMPORTS)
def test_the_client_stores_and_reads_rows(project, runtime, entry, clickhouse_url):
    network = [f"--allow-net={urllib.parse.urlsplit(clickhouse_url).netloc}"]
    command = RUNTIMES[runtime] + (network if runtime == "deno" else [])
    program = IMPORTS[entry] + USE_CLIENT.replace("SERVER", json.dumps(clickhouse_url))
    assert output_of(program, command, project) == CLIENT_PRINTS


# `workerd test` calls a module's `test`, and opens no port. All requests go to the test's server.
WORKERD_CONFIG = """
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "internet", external = (address = "{address}", http = ())),
  (name = "main", worker = (compatibilityDate = "{date}", modules = [
    (name = "main.js", esModule = embed "main.js"),
    (name = "worker.js", esModule = embed "worker.js"),
    (name = "tightwire/wasm", esModule = embed "node_modules/tightwire/lib/wasm.js"),
    (name = "tightwire/tightwire.wasm", wasm = embed "node_modules/tightwire/lib/tightwire.wasm"),
  ])),
]);
"""


def output_in_workerd(project, server, date, steps):
    """Runs `steps` in a request, after the manual's worker has loaded the wasm."""
    (project / "worker.js").write_text(examples(MANUAL, "js")[0], encoding="utf-8")
    (project / "main.js").write_text(
        'import worker from "./worker.js"; import { clickhouse, inspect } from "tightwire/wasm";'
        f"export default {{ async test() {{ {steps} }} }};",
        encoding="utf-8",
    )
    address = urllib.parse.urlsplit(server).netloc
    (project / "config.capnp").write_text(WORKERD_CONFIG.format(address=address, date=date))
    return run([PROGRAMS / "workerd", "test", "config.capnp"], cwd=project).decode().splitlines()


@pytest.mark.parametrize(
    ("date", "registry"), [("2024-09-23", "undefined"), ("2026-12-01", "function")]
)
def test_workerd_with_and_without_a_finalization_registry(project, clickhouse_url, date, registry):
    server = json.dumps(clickhouse_url)
    readme = [
        line
        for example in examples("README.md", "js")[:2]
        for line in ["{", *example.splitlines(), "}"]
        if not line.startswith(("import ", "await init()"))
    ]
    use_worker = f"""
        const admin = new clickhouse.Client({{ url: {server} }});
        await admin.query("CREATE TABLE events (path String) ENGINE = Memory");
        const request = new Request("http://localhost/pricing");
        const reply = await worker.fetch(request, {{ CLICKHOUSE_URL: {server} }});
        const rows = await admin.queryRows("SELECT * FROM events");
        console.log(await reply.text(), JSON.stringify(rows));
        await admin.query("DROP TABLE events");
    """
    steps = ["console.log(typeof FinalizationRegistry);", *readme, use_worker]
    steps.append(USE_CLIENT.replace("SERVER", server))
    assert output_in_workerd(project, clickhouse_url, date, "\n".join(steps)) == [
        registry,
        "9000",
        "TRUNCATED",
        'stored [{"path":"/pricing"}]',
        *CLIENT_PRINTS,
    ]
