# ruff: noqa: E501
import shutil
from pathlib import Path

import pytest

from support.gnu import run_real, scripts
from witbox import Limits, Rule, Sandbox
from witbox_cli import main

PACKAGE = Path(__file__).parents[2] / "components" / "js"
FILES = {
    "data.json": '{"names": ["Ada", "Zoë"]}',
    "app/main.js": "#!/usr/bin/env js\nconsole.log(require('./twice')(process.argv[2]), require('../data.json'))",
    "app/twice.js": "module.exports = (text) => text.repeat(2)",
    "count.mjs": "import fs, {\n readFileSync as read } from 'node:fs'\n"
    "console.log(read(0).length, await fs.promises.readFile('data.json', 'utf8'))",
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
"""


@pytest.fixture(scope="module")
def js_home(program, tmp_path_factory):
    program("jco")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITBOX_HOME", str(tmp_path_factory.mktemp("js")))
        assert main(["publish", str(PACKAGE)]) == 0
        yield


@pytest.fixture
def js_box(js_home):
    def digest(data: bytes, count: int) -> dict[str, bytes | int]:
        return {"reversed": data[::-1], "next": count + 1}

    with Sandbox(
        packages=["contrib:js"],
        grants={"contrib:js": {"files": "write", "calls": ["*"]}},
        functions={"digest": digest},
        rules={"digest": Rule(max_calls=1)},
        limits=Limits(memory=128 << 20),
    ) as box:
        yield box


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_node(js_box, program, script, tmp_path):
    definition = f'js() {{ {program("node")} "$@"; }}; '
    output, status, _ = run_real(shutil.which("bash"), definition + script, FILES, tmp_path)
    for name, text in FILES.items():
        js_box.write(name, text.encode())
    result = js_box.run(script)
    assert (result.stdout, result.exit_code) == (output, status), result.stderr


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
        "RangeError: no\n    at fail /workspace/fail.js:2:9\n    at /workspace/fail.js:4:1\n"
    )


@pytest.mark.parametrize("script", ["new Uint8Array(1e9)", "setTimeout(() => new Uint8Array(1e9))"])
def test_running_out_of_memory_shows_as_the_limit(js_box, script):
    assert js_box.run(f"js -e '{script}'").limit == "memory"


def test_a_promise_that_never_settles_ends_the_script(js_box):
    assert js_box.run("js -e 'await new Promise(() => {})'").exit_code == 13
