# ruff: noqa: E501, F401, F811
import json
import random
import subprocess

import pytest

from support.gnu import like_gnu, scripts

FILES = {
    "orders.json": """[{"id": 1, "who": "Ada", "total": 10.50, "tags": ["a", "b"], "paid": true},
        {"id": 2, "who": "Zoë", "total": 3.0, "tags": [], "paid": null},
        {"id": 3, "who": "Ada", "total": 1e2, "tags": ["b"], "paid": false}]""",
    "events": '\ufeff{"n": 1}\r\n{"n": 2} 3 "four"\n',
    "lib/util.jq": 'module {"v": 1}; import "rates" as $r; def twice(f): f | f; def rate: $r[0].eur;',
    "lib/rates.json": '{"eur": 2}',
    "filter.jq": "# the ids\nmap(.id)\n",
}

COMMAND_LINE = r"""
jq . orders.json; jq -S --tab '.[1]' orders.json; jq --indent 1 -a '.[1]' orders.json; jq -C '.[1]' orders.json
jq -c . events; jq -sc . events; jq -nc '[inputs]' events; jq -c '[., input]' events; jq input_filename events
jq -r '.[].who' orders.json; jq -j '.[].id' orders.json; jq --raw-output0 '.[].who' orders.json; jq -nc --seq 1,2
printf 'a\n\nb' | jq -R .; printf 'a\nb\n' | jq -Rs .; printf 'a\nb\n' | jq -nRc '[inputs]'; printf '\xff' | jq -R .
jq -nc --arg a 1 --argjson b '{"c": 2}' --slurpfile s lib/rates.json --rawfile r filter.jq '[$a, $b, $s, $r, $ARGS]' --args x -- -y
jq -nc '$ARGS.positional' --jsonargs 1 '[2]'; V=x jq -n 'env.V, $ENV.V'; jq -cf filter.jq orders.json; echo 1 | jq -1
jq -c --stream '.' lib/rates.json orders.json; jq -nc --stream 'fromstream(1 | truncate_stream(inputs))' orders.json
jq -ne false; echo $?; jq -ne empty; echo $?; jq -ne 'null, 0'; echo $?; jq -n '"bye\n" | halt_error(3)'; echo $?; jq -n '1, halt, 2'
jq -L lib -nc 'import "util" as u; include "util"; u::twice(. + 1), rate, ("util" | modulemeta)'
TZ=Asia/Tokyo jq -nc '0 | localtime, strflocaltime("%H %Z")'
printf '1\n[2]\n\n"a" 3\nnan\n4\n5' | jq -c '[., input_line_number]'
jq .n events
jq . events missing
echo '1 [2, }' | jq .
jq -n '1 +* 2'
jq -n 'if false then nothing else 1 end'
jq -n '$undefined'
jq --no-such-flag .
jq -n --argjson a '{' .
seq 10000 | jq -c '{n: ., s: "é\(.)"}' | jq -s . | jq -c 'map(select(.n % 2 == 0) | .n) | add, length'
"""

FILTERS = r"""
map(.total), (map(.total) | add, max, sort), .[0].total * 2, (.[2].total | tostring, -., floor)
[1e17, 1e16, 123456789012345678, 1e-5, 0.1 + 0.2, 1 / 3, 1e1000, -0.0] | ., map(. * 1), map(tojson)
9007199254740993 | ., . + 0, . - 1 == 9007199254740992, 5 % -2, -5 % 2, 1e30 % 7
[nan < nan, nan == nan, 1 == 1.0, [1] == [true], {} < [], ([null, true, 0, "a", [], {}, nan, false] | sort)]
[(1, 2) + (10, 20)], ["\(1, 2)-\(3, 4)"], [{a: (1, 2), b: (3, 4),}], [[[1, 2], [3, 4]] | .[0, 1][0, 1]]
[1, {"a": 2}] | [.[].a?], [(.[].a)?], [.[][]?], [..], [paths], [paths(numbers)], [path(.[1] | .b // .a)]
group_by(.who) | map({who: .[0].who, n: length, ids: map(.id)}), (flatten | unique_by(.who), min_by(.total), max_by(.who))
sort_by(.who, -.id) | map(.id), INDEX(.id)["2"].who, (map(.tags) | add, transpose, [combinations])
.[].tags |= map(ascii_upcase) | (.[] | select(.paid)).total += 1 | .[1].paid //= "no" | del(.[0].who, .[2])
.[0] | to_entries, with_entries(select(.value | scalars)), keys, has("id"), pick(.tags[1]), map_values(empty)
[range(6)] | (.[1:3] = ["x"]), (.[] |= select(. % 2 == 0)), del(.[0, 2], .[-1:]), (limit(2; .[]) = 9), .[-2:], .[1.5:3.5]
{a: {b: 1}} | (.a.c, .a, .a.b) |= (if type == "object" then {b: ., d: .} else [.] end)
reduce .[] as $o ({}; .[$o.who] += [$o.id]), reduce .[] as $o ([]; . + [.]), reduce (1, 2) as $x (0; empty)
{} as $start | reduce ("a", "b") as $k ($start; .[$k] = .) | ., $start
[foreach .[] as {id: $n, tags: [$tag]} (0; . + $n; [., $tag])], [.[].tags as [$a] ?// $a | $a]
def fac: if . < 2 then 1 else . * (. - 1 | fac) end; def at(f; $n): [f][$n]; (20, 25 | fac), at(range(9); 1, 2)
def down: if . > 0 then . - 1 | down else "end" end; 20000 | down, until(. == 0; . - 1), ([while(. > 0; . - 1)] | length)
[label $out | 1, 2, break $out, 3], first(empty, 1), [limit(3; 1 | repeat(. * 2))], nth(2; range(9)), [range(1; 0; -0.5)]
[.[] | try error catch .id], (try error(null) catch .), [.[0].id | try .a catch ., try .[] catch ., try (. + "a") catch .]
.[] | [.id, .who, .total, .paid] | @csv, @tsv, @sh, @html, @uri, (@base64 | ., @base64d), join("/"), @json "v=\(.[1])"
"a1 B22" | [match("([a-z])(?<n>\\d+)(x)?"; "gi")], [scan("\\d")], capture("(?<up>\\p{Lu})"), split(" +"; null), [splits("")]
"añb ab" | gsub("(?<c>[[:alpha:]])b"; "<\(.c)>"), [sub("a"; "1", "2")], test("A(?i)B"), test("(?i)A\\z|\\Qb a\\E"), indices("b")
"a\nb" | test("a.b"), test("a.b"; "p"), test("^b"), test("a \\n b # note"; "x"), [match("a|a\nb"; "l").length], ltrimstr("a")
"2024-02-29T12:30:45Z" | fromdate | ., todate, gmtime, (gmtime | mktime), strftime("%A %e %b %j"), ("1 Mar 24" | strptime("%d %b %y"))
[2.5, -2.5, 0] | map(round), map(ceil), map(sqrt), map(log), map(fabs), map(frexp), [pow(2; 0.5, 10)], map(significand)
"[1, .5, nan, {\"a\": 1.10}]", "{a", "[1 2]", "1 2", "\"\\q\"", "tru", "[1,]" | try fromjson catch .
1., "\(1.50) \("x" | "y\(ltrimstr(")"))")", $__loc__, 0.100000000000000000001 > 0.10, ("a-b" | test("^[\\w-.]+$")) # note
def f($a): [$a, a]; f(1, 2), 9E999999999, 0.01E-999999990, 1E9999999999, ([0.1, 0.2, 0.3, 1] | add)
"e\u0301x y" | [scan("\\w+"), scan("\\X"), scan(".+?\\b"), scan("[^\\w-]")], (1 | try ascii_upcase catch .)
[range(30)], {"k": ("x" * 40)}, "é" * 20 | try -. catch .
[tostream], fromstream(tostream), walk(if type == "number" then . + 1 end), any(.paid), all(.id > 0), contains([{tags: ["a"]}])
"""


@pytest.fixture(scope="module", autouse=True)
def _reference_version(program):
    version = subprocess.run([program("jq"), "--version"], capture_output=True, text=True).stdout
    if not version.startswith("jq-1.8"):
        pytest.skip(f"the first jq on PATH is {version.strip()}, not 1.8")


@pytest.mark.parametrize("script", scripts(COMMAND_LINE))
def test_command_line_like_jq(like_gnu, script):
    like_gnu(script, FILES)


@pytest.mark.parametrize("program_text", scripts(FILTERS))
def test_filters_like_jq(like_gnu, program_text):
    like_gnu(f"jq -c '{program_text}' orders.json", FILES)


def random_value(rng, depth):
    scalars = [None, True, False, rng.randint(-(10**20), 10**20), rng.random(), 'é"\\\n\x7f\U0001f600', ""]
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(scalars)
    children = [random_value(rng, depth - 1) for _ in range(rng.randrange(5))]
    return children if rng.random() < 0.5 else {f"k{number}": child for number, child in enumerate(children)}


def test_values_survive_being_cut_between_blocks(box):
    rng = random.Random(1)
    values = [random_value(rng, 5) for _ in range(1500)]
    text = "\n".join(json.dumps(value, indent=rng.choice([None, 1]), ensure_ascii=False) for value in values)
    result = box.run("jq -c .", stdin=text.encode())
    assert [json.loads(line) for line in result.stdout.split("\n")[:-1]] == values


def test_depth_is_limited_as_in_jq(like_gnu):
    files = {"deep": "[" * 9000 + "]" * 9000, "deeper": "[" * 200_000 + "]" * 200_000}
    like_gnu("jq -c . deep | wc -c; jq '[..] | length' deep; jq length deeper", files)
    like_gnu("jq -n 'reduce range(10001) as $_ ([]; [.]) | tojson | length, (fromjson? // 0)'")


def test_brackets_in_strings_are_not_depth(like_gnu):
    like_gnu("jq length log", {"log": json.dumps(["\x1b[0m"] * 20_000)})


def test_endless_recursion_is_an_error(box):
    for program in ("def f: 1 + f; f", "def f: (1, 2) | f; f"):
        result = box.run(f"jq -n '{program}'", timeout=120)
        assert result.exit_code == 5
        assert "nests too deeply" in result.stderr
