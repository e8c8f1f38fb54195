"""What has no counterpart in bash: one shell that serves many runs, its limits, and its advice."""

import pytest

from witbox import Sandbox

SETUP = r"""
text=$'a\n\xff'; list=([2]=x [7]='y z'); declare -A map=([k]=v ['a b']=); declare -i n=2; declare -n link=text
export shared=1; readonly fixed=1; declare -a empty; set -- p 'q r'; set -o pipefail; shopt -s nullglob
greet() { cat <<E | tr a-z A-Z
hi $1
E
}
odd() { >&2 if; }; export -f greet; alias ll='ls -l'; trap 'echo failed' ERR; umask 027
mkdir -p a/b; pushd a/b >/dev/null
"""
REPORT = """
declare -p text list map n link shared fixed empty; declare -f; alias; trap; umask; dirs; echo "${@@Q}"
shopt -po pipefail; shopt -p nullglob; bash -c 'greet $shared'
"""


def test_state_lasts_through_runs_limits_and_snapshots(box, tmp_path):
    wanted = box.run(SETUP + REPORT)
    assert wanted.stdout.endswith("HI 1\n")
    assert box.run(REPORT).stdout == wanted.stdout

    assert box.run("n=3; cd /; unset -f greet; while :; do :; done", timeout=0.2).limit == "timeout"
    assert box.run(REPORT).stdout == wanted.stdout

    box.snapshot(tmp_path / "state.db")
    with Sandbox.restore(tmp_path / "state.db") as restored:
        assert restored.run(REPORT).stdout == wanted.stdout


def test_what_belongs_to_one_run_ends_with_it(box):
    assert box.run("trap 'echo bye' EXIT; exec 3>log 2>&1; x=1; exit 4").stdout == "bye\n"
    result = box.run("echo $? $x; echo >&3")
    assert (result.stdout, result.stderr) == ("4 1\n", "bash: line 1: 3: Bad file descriptor\n")


def test_a_job_can_outlast_its_run(box):
    box.run("{ until [ -e go ]; do sleep 0.01; done; echo late; exit 3; } >log 2>&1 &")
    assert box.run(">go; wait $!; echo $?; cat log").stdout == "3\nlate\n"


def test_kill_is_also_a_command(box):
    assert box.run("sleep 20 & jobs -p | xargs kill; wait $!; echo $?").stdout == "143\n"


@pytest.mark.parametrize("work", ["while :; do sleep 0.1; done", "(while :; do :; done)"])
def test_a_script_that_is_killed_cleans_up(box, work):
    box.write("/workspace/slow", f"trap 'echo cleaned' EXIT; >ready; {work}")
    result = box.run("bash slow & until [ -e ready ]; do sleep 0.01; done; kill $!; wait $!")
    assert (result.stdout, result.exit_code) == ("cleaned\n", 143)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("f() { f; }; f", "f: maximum nesting level exceeded (5000)"),
        ("f() { for i in 1; do if :; then { : && f; } 2>&2; fi; done; }; f", "maximum nesting level"),
        ("f() { (f); }; f", "maximum nesting level"),
        ("x='eval $x'; eval $x", "eval: maximum nesting level"),
        ("x='${x@P}'; echo ${x@P}", "nested too deeply"),
        ("x=x; echo $((x))", "expression recursion level exceeded"),
        ("f() { f & wait; }; f", "depth limit"),
        ("echo {1..9999999999}", "more than 2000000 words"),
        ("echo " + "{a," * 300 + "}" * 300, "nested more than 250 levels"),
        ("printf '%(%Y)T' 99999999999999999", "out of range"),
    ],
    ids=lambda value: value[:20],
)
def test_a_runaway_script_ends_clearly_and_the_next_run_works(box, script, complaint):
    box.run("kept=1")
    result = box.run(script)
    assert result.exit_code != 0
    assert complaint in result.stderr
    assert "crashed" not in result.stderr
    assert box.run("echo $kept ${#FUNCNAME[@]}").stdout == "1 0\n"


@pytest.mark.parametrize("script", ["fg", "history", "complete -F f x", "set -k", "kill -STOP $$"])
def test_what_is_not_supported_says_so_and_fails(box, script):
    result = box.run(script)
    assert result.exit_code != 0
    assert "not supported" in result.stderr


@pytest.mark.parametrize(("typo", "meant"), [("gerp", "grep"), ("ecoh", "echo"), ("deplyo", "deploy")])
def test_command_not_found_suggests_near_names(box, typo, meant):
    result = box.run(f"deploy() {{ :; }}\n{typo}")
    assert result.exit_code == 127
    assert result.stderr.startswith(f"bash: line 2: {typo}: command not found\nDid you mean {meant}")


def test_any_bytes_pass_through_variables_arguments_and_pipes(box):
    data = bytes(range(1, 256)) + "é".encode()
    script = 'IFS= read -rd "" x; export x; bash -c \'printf %s "$x" "$1"\' _ "$x" | { cat; } | { cat; } >out'
    box.run(script, stdin=data)
    assert box.read("/workspace/out") == data * 2
