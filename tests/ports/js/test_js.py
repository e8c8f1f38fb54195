# ruff: noqa: E501
from pathlib import Path

import pytest

from support.gnu import ENVIRONMENT, like_real, scripts  # noqa: F401
from support.static_server import static_server
from witbox import Limits, Rule, Sandbox

PROGRAMS = {path.name: path.read_text() for path in Path(__file__).with_name("programs").iterdir()}
FILES = {
    "data.json": '{"names": ["Ada", "Zoë"]}',
    "app/main.js": "#!/usr/bin/env js\nconsole.log(require('./twice')(process.argv[2]), require('../data.json'))",
    "app/twice.js": "module.exports = (text) => text.repeat(2)",
    "count.mjs": "import fs, {\n readFileSync as read } from 'node:fs'\n"
    "console.log(read(0).length, await fs.promises.readFile('data.json', 'utf8'))",
    "node_modules/plain/package.json": '{"main": "lib/start"}',
    "node_modules/plain/lib/start.js": "exports.kind = 'plain'; exports.data = require('./data')",
    "node_modules/plain/lib/data.json": "[1]",
    "node_modules/@scope/dual/package.json": '{"exports": {".": {"import": "./m.mjs", "require": "./c.js"}, "./parts/*": "./src/*.js"}}',
    "node_modules/@scope/dual/m.mjs": "export default 'esm'",
    "node_modules/@scope/dual/c.js": "module.exports = 'cjs'",
    "node_modules/@scope/dual/src/one.js": "module.exports = 1",
    "esm/package.json": '{"type": "module", "imports": {"#count": "./count.js"}}',
    "esm/count.js": "export let count = 0; export const add = () => ++count",
    "esm/main.js": "import dual from '@scope/dual'; import { kind } from 'plain'; import * as live from '#count'\n"
    "import { createRequire } from 'node:module'; import { fileURLToPath } from 'url'; live.add()\n"
    "console.log(dual, kind, live, typeof require, createRequire(import.meta.url)('../data.json'), fileURLToPath(import.meta.url) == process.argv[1])",
    "cycle/a.js": "exports.early = 1; exports.seen = require('./b').seen; console.log(require.main === module, exports)",
    "cycle/b.js": "exports.seen = { ...require('./a') }; console.log(require.main === module)",
}

SCRIPTS = r"""
js -e 'console.log("%s=%d", "é", 4, [1, {a: null}], new Map([[1, 2n]])); console.error("e")'; js -p '6 * 7'
js app/main.js ab; printf 'a\xff' | js count.mjs; echo 'console.log(1)' | js; V=é js -p 'process.env.V + process.argv[1]' x
js -e 'fs.mkdirSync("a/b", {recursive: true}); fs.writeFileSync("a/f", "é"); fs.appendFileSync("a/f", Buffer.from([255])); console.log(fs.readdirSync("a"), fs.statSync("a/f").size); fs.renameSync("a/f", "g"); fs.rmSync("a", {recursive: true})'; ls; od -c g
js -e 'try { fs.readFileSync("missing") } catch (error) { console.log(error.code) }; console.log(require("path").resolve("app") == process.cwd() + "/app")'
printf 'a\r\nb\n' | js -e 'require("readline").createInterface({input: process.stdin}).on("line", (line) => console.log([line])).on("close", () => console.log("end"))'
seq 3 | js -e 'let text = ""; process.stdin.on("data", (data) => text += data).on("end", () => process.stdout.write(text))'
js -e 'let n = 0; const id = setInterval(() => ++n > 1 && clearInterval(id), 1); setTimeout(() => console.log(n), 200); Promise.resolve().then(() => console.log("first"))'
js -e 'process.exit(7)'; echo $?; js -e 'process.exitCode = 3'; echo $?; js -e 'throw 1'; echo $?; js -e '(async () => null.x)()'; echo $?; js -e 'if ('; echo $?; js missing.js
js -e 'console.group("g"); console.table([{a: 1}, {b: "x"}]); console.groupEnd(); console.count()' | tr -d ' '
js -e 'process.on("exit", (status) => console.log(status)); import("fs").then((fs) => process.exit(fs.existsSync("app") + 2))'
js -e 'for (let n = 0; n < 1e4; n++) console.log(n)' 2>/dev/null | head -n 2
js -p '[require("plain"), require("@scope/dual"), require("@scope/dual/parts/one")]'; js esm/main.js; js cycle/a 2>/dev/null
js -e 'for (const name of ["nope", "./nope", "@scope/dual/c.js"]) try { require(name) } catch (error) { console.log(error.code) }; import("nope").catch((error) => console.log(error.code))'
echo 'import "./nope.js"; console.log(1)' > a.mjs; js --check a.mjs; echo $?; js a.mjs; echo $?; echo 'export {' > b.mjs; js -c b.mjs; echo $?; js -c app/main.js
echo 'throw new Error("x")' > a.mjs; js -e 'import("./a.mjs").catch((error) => console.log(error.message))'; echo $?; echo 'process.exit(5); console.log(1)' > b.mjs; js b.mjs
js --input-type=module -e 'import { sep } from "path"; console.log(await sep)'; js -r ./cycle/b -pe 'os.EOL + 1' -- -x 2>/dev/null
printf 'Ada\n' | js -e 'const lines = readline.createInterface(process.stdin, process.stdout); lines.question("Who? ", (name) => (console.log(name), lines.close()))'
seq 100000 | js -e '(async () => { let size = 0; for await (const chunk of process.stdin) size += chunk.length; console.log(size) })()'
js inspect.js
js loop.js
js data.js
js files.js
js children.js
js assertions.js
js suite.js | grep -E '^ *(ok|not ok|1\.\.|# [a-z]+ [0-9]+$)'; echo ${PIPESTATUS[0]}
mkdir t; cd t; cp ../suite.js a.test.js; mkdir test; echo 'throw null' > test/b.js; js --test | grep -E '^(ok|# [a-z]+ [0-9]+$)'; echo ${PIPESTATUS[0]}
js --test --test-name-pattern=mocks suite.js | grep -E '^# (pass|fail)'; js --test nope.js
"""


@pytest.fixture
def js_box():
    def digest(data: bytes, count: int) -> dict[str, bytes | int]:
        return {"reversed": data[::-1], "next": count + 1}

    with Sandbox(
        ["ports:js"],
        functions={"digest": digest},
        rules={"digest": Rule(max_calls=1)},
        limits=Limits(memory=128 << 20),
    ) as box:
        yield box


@pytest.fixture(scope="module")
def shared_box():
    with Sandbox(["ports:js"], env=ENVIRONMENT) as box:
        yield box


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_node(shared_box, like_real, script):  # noqa: F811
    like_real(shared_box, f'js() {{ node "$@"; }}; {script}', FILES | PROGRAMS, ["node"])


def test_await_import_and_require_can_be_mixed(js_box):
    js_box.write("a.js", 'import { sep } from "path"\nconsole.log(await sep, require("os").EOL.length)')
    assert js_box.run("js a.js; js < a.js; js -p 'await 4'").stdout == "/ 1\n/ 1\n4\n"


def test_random_numbers_differ_in_each_process(js_box):
    assert len(set(js_box.run("js -p 'Math.random()'; js -p 'Math.random()'").stdout.split())) == 2


def test_fetch_reaches_only_what_is_granted(tmp_path):
    (tmp_path / "a.json").write_text('{"a": "é"}')
    script = (
        "js -e 'const reply = await fetch(process.argv[1]); console.log(reply.status, await reply.text())'"
    )
    with static_server(tmp_path) as server:
        grants = {"ports:js": {"http": [server.url.removeprefix("http://")]}}
        with Sandbox(["ports:js"], grants=grants) as box:
            result = box.run(f"{script} {server.url}/a.json; {script} {server.url}/b")
            assert result.stdout == '200 {"a": "é"}\n404 \n', result.stderr
        with Sandbox(["ports:js"]) as box:
            result = box.run(f"{script} {server.url}/a.json")
            assert (result.exit_code, len(result.denials)) == (1, 1)


@pytest.mark.parametrize(
    ("script", "message"),
    [("js --inspect", "unrecognized option"), ("js -e 'http.createServer()'", "is not available")],
)
def test_what_is_missing_is_an_error(js_box, script, message):
    result = js_box.run(script)
    assert result.exit_code != 0
    assert message in result.stderr


def test_tools_take_bytes_and_exact_integers_and_obey_rules(js_box):
    script = """
        const reply = await tools.digest({ data: Buffer.from("abc"), count: 2n ** 60n });
        console.log(reply.reversed.toString(), reply.next);
        await tools.digest({ data: Buffer.from(""), count: 0 }).catch((error) => console.log(error.kind));
    """
    result = js_box.run("js", stdin=script.encode())
    assert result.stdout == f"cba {2**60 + 1}n\ndenied\n", result.stderr


def test_an_error_shows_only_the_scripts_frames(js_box):
    js_box.write("fail.js", b"function fail() {\n  throw new RangeError('no');\n}\nfail();\n")
    assert js_box.run("js fail.js").stderr == (
        "RangeError: no\n    at fail (/workspace/fail.js:2:13)\n    at <anonymous> (/workspace/fail.js:4:1)\n"
    )


@pytest.mark.parametrize("script", ["new Uint8Array(1e9)", "setTimeout(() => new Uint8Array(1e9))"])
def test_running_out_of_memory_shows_as_the_limit(js_box, script):
    assert js_box.run(f"js -e '{script}'").limit == "memory"


def test_a_promise_that_never_settles_ends_the_script(js_box):
    assert js_box.run("js -e 'await new Promise(() => {})'").exit_code == 13
