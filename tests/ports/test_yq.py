# ruff: noqa: E501, F401, F811
import json
import random

import pytest

from support.gnu import ENVIRONMENT, like_real, scripts
from witbox import Sandbox

FILES = {
    "c.yaml": """# deploy
name: web   # the name

replicas: 2
ports: [80,   443]
env:
- {name: MODE, value: prod}
# about debug
- name: DEBUG  # for now
  value: "no"
  # the end of debug

limits:  # on a key
    # first
    cpu: 0.50
    mask: 0x10
    none: ~
    empty:
    list: []
script: |
  make
  make test
note: 'it''s'
since: 2020-01-01

# the end
""",
    "anchors.yaml": "base: &b\n  x: 1\n  y: [a, b]\nother:\n  <<: *b\n  z: !Ref thing\nsame: *b\n",
    "many.yaml": "---\nkind: Service\nmeta: {name: a}\n---\n# second\nkind: Deployment\nmeta:\n  name: b\nspec:\n  replicas: 1\n",
    "people.yaml": "- name: Cy\n  age: 41\n  tags: [x, y]\n- name: Ada\n  age: 36\n  tags: [y]\n- name: Bo\n  age: 36\n  tags: []\n",
    "over.yaml": "replicas: 5\nports: [8080]\nlimits:\n  cpu: 2\n  memory: 1Gi\n",
    "saved.yaml": "\ufeffa: 1 # one\r\nb:\r\n  - x\r\n",
    "d.json": '{"a": {"b": [1, 2.5, "3", null, true]}, "s": "x: y", "t": "two\\nlines"}\n',
    "p.toml": '[project]\nname = "demo"\ndeps = ["a", "b"]\n',
    "t.csv": "name,age\nAda,36\nBo,7\n",
    "bad.yaml": "a: [1\nb: 2\n",
    "empty.yaml": "",
}

SCRIPTS = scripts(r"""
    yq . c.yaml; yq anchors.yaml; yq < many.yaml; yq people.yaml; yq .b saved.yaml; yq empty.yaml
    yq .name c.yaml; yq '.ports[1], .ports[-1], .env[0].name, .["note"], ."name", .no.such' c.yaml
    yq .env c.yaml; yq '.env[1]' c.yaml; yq .limits c.yaml; yq .script c.yaml; yq '.ports[]' c.yaml; yq '.lim*.cpu' c.yaml
    yq -o json c.yaml; yq -o=json -I=0 '.env[]' c.yaml; yq -oj .name c.yaml; yq -oj -r .name c.yaml; yq -r=false .note c.yaml
    yq -P c.yaml; yq -I4 people.yaml; yq -I4 c.yaml; yq -c people.yaml
    yq -i '.replicas = 3 | .name = "api"' c.yaml; cat c.yaml
    yq '.a.b[1].c = "1" | .ports += [22] | .env += {"name": "N"} | .replicas += 1 | .limits.list += "x"' c.yaml
    yq '(.env[] | select(.name == "DEBUG")).value = "yes" | .ports[] |= . + 1 | .note |= upcase' c.yaml
    yq 'del(.limits, .env[0], .ports[] | select(. == 80))' c.yaml; yq 'del(.[] | select(.age > 40))' people.yaml
    yq -n '.a = "" | .b = "true" | .c = "a: b" | .d = "x\ny" | .e = null | .f = "#" | .g = [] | .h = 1.5 | .i = "- x" | .j = "a#b"'
    yq 'keys, length' over.yaml; yq 'has("name")' c.yaml; yq '.[] | tag' c.yaml; yq '.no // "usual"' c.yaml; yq '.ports | .[0:1]' c.yaml
    yq 'sort_by(.age, .name) | map(.name) | join(",")' people.yaml; yq 'group_by(.age) | map(length)' people.yaml; yq 'unique_by(.age) | reverse' people.yaml
    yq '[.[].tags] | flatten | unique' people.yaml; yq 'map(.age) | (min, max)' people.yaml; yq '.[] as $p ireduce (0; . + $p.age)' people.yaml
    yq '.[] | select(.age >= 36 and .name != "Bo") | .name' people.yaml; yq '.[] | select(.tags | contains(["x"])) | .name' people.yaml; yq 'any_c(.age < 9)' people.yaml
    yq '.[] | {"who": .name, "n": (.tags | length)}' people.yaml; yq '.[] | "\(.name) is \(.age)"' people.yaml; yq '.[] | .name + ":" + .age' people.yaml
    yq '.[] | .name, .age' people.yaml; yq '.[] | (.name, .age)' people.yaml; yq '.[] | [.name, .age] | @tsv' people.yaml; yq 'map(pick(["name"]))' people.yaml
    yq -n '2 * 3 + 1, 1 + 2 * 3, 10 - 2 - 3, 7 / 2, 7 % 2, "ab" * 2, [1, 2] - [1]'
    yq '.limits | to_entries | .[0]' over.yaml; yq 'with_entries(.key |= "k_" + .)' over.yaml; yq '.limits | to_entries[] | .key' over.yaml; yq 'omit(["ports"])' over.yaml
    yq 'sort_keys(..)' c.yaml; yq 'with(.limits; .cpu = 1 | .x = 2)' over.yaml; yq '.limits | map_values("x")' over.yaml
    yq '.. | select(tag == "!!int") | path | join(".")' c.yaml; yq '.limits[] | key' over.yaml; yq '.limits.cpu | parent | keys' over.yaml; yq '.replicas | line' over.yaml
    yq '.name | sub("w(.)", "${1}W")' c.yaml; yq '.name | test("^w")' c.yaml; yq '.note | split("t")' c.yaml; yq '.name | capture("(?P<a>.)(?P<b>.+)")' c.yaml; yq '.name | match("e")' c.yaml
    yq '.name | @base64 | (., @base64d)' c.yaml; yq '.limits | @json' over.yaml; yq '.limits | to_yaml | from_yaml' over.yaml; yq -n '"12" | to_number + 1, (3 | to_string)'
    V=3 S=007 yq '.a = env(V) | .b = strenv(S) | .c = ("${V}x" | envsubst)' over.yaml
    yq '... comments=""' c.yaml; yq '.name | line_comment' c.yaml; yq '.replicas line_comment="why" | . head_comment="top" | .ports style="" | .limits.memory style="double"' over.yaml
    yq .other.x anchors.yaml 2> /dev/null; yq 'explode(.)' anchors.yaml 2> /dev/null; yq .same anchors.yaml; yq '.same.y[0]' anchors.yaml; yq '.other.z = "new" | .base.x = 2' anchors.yaml 2> /dev/null
    yq .kind many.yaml; yq -N .kind many.yaml; yq 'select(.kind == "Deployment")' many.yaml; yq 'select(di == 0) | .meta.name' many.yaml; yq -oj -I0 many.yaml
    yq -i '(select(.kind == "Deployment") | .spec.replicas) = 4' many.yaml; cat many.yaml; yq ea '[.kind]' many.yaml; yq '.[] | split_doc' people.yaml
    yq ea 'select(fi == 0) * select(fi == 1)' c.yaml over.yaml
    yq eval-all '. as $item ireduce ({}; . *+ $item)' over.yaml over.yaml; yq '. *= load("over.yaml")' saved.yaml; yq e -N 'filename' over.yaml c.yaml
    yq d.json; yq -oy d.json; yq -P -oy .a d.json; yq -p json -o yaml < d.json; yq -P < d.json; yq .s d.json
    yq .project.name p.toml; yq -oy p.toml; yq -oj t.csv; yq -o csv 'map(omit(["tags"]))' people.yaml; yq -o props over.yaml; yq -o shell over.yaml
    yq '.env[] | select(.name == "MODE") | .value' c.yaml; yq '.env | length' c.yaml; yq '.env[].name' c.yaml; yq '.env.[0].name' c.yaml; yq -r '.env | map(.name) | .[]' c.yaml; yq '.ports.0' c.yaml
    yq '.replicas |= . * 2 | .x.y += 1 | .z += ["a"] | .name += "-1"' c.yaml | grep -v '^ .*#'; yq '.limits |= . + {"k": "v"}' over.yaml;  yq '. + {"k": {"a": 1}}' over.yaml; yq '.a = .limits | del(.limits)' over.yaml
    yq '.[0] | keys | .[]' people.yaml; yq '[.[] | select(.age == 36) | .name]' people.yaml; yq '.[] | select(.name == "A*") | .age' people.yaml; yq '.[] |= . + {"ok": true}' people.yaml;  yq '.[].age = 1' people.yaml; yq 'sort_by(.name)' people.yaml
    yq '.replicas = "3"' over.yaml; yq '.note = 5 | .note' -r=false c.yaml; yq '.ports = [1,2]' over.yaml; yq '.ports = {"a": 1}' over.yaml; yq '.limits = "x"' over.yaml; yq '.env[1].value = true | .env[1]' c.yaml
    yq '.limits.cpu as $c | .replicas = $c' over.yaml; yq '.replicas > 3' over.yaml; yq '.replicas == 5' over.yaml; yq '.no == null' over.yaml; yq 'to_entries | map(.key)' over.yaml; yq '.ports | type' over.yaml; yq '{"a": .replicas}' over.yaml; yq '.limits | has("cpu") | not' over.yaml
    yq -i '.a.b += [4] | .n = "1"' d.json; cat d.json; yq -oj '.script, .since, .limits' c.yaml; yq -o=yaml -P '.a' d.json; yq '.limits | to_json' over.yaml; yq '.ports | @csv' c.yaml; yq '.ports | join(" ")' c.yaml
    yq '.spec.replicas' many.yaml; yq ea '[.] | length' many.yaml; yq '.meta.x = 1' many.yaml; yq 'select(.kind == "Service")' many.yaml; yq . over.yaml over.yaml; yq '[.kind]' many.yaml; yq '{"k": .kind}' many.yaml; yq '.kind + "x"' many.yaml; yq 'keys' many.yaml; yq 'length' many.yaml; yq '.kind == "Service"' many.yaml
    yq -e .name c.yaml; yq -e .no c.yaml
    yq . bad.yaml
    yq -i '.a = (' c.yaml; cat c.yaml
    yq . missing.yaml
    yq '.ports.x' c.yaml
    yq 'nothing(1)' c.yaml
    yq --no-such-flag . c.yaml
""")


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:yq"], env=ENVIRONMENT) as sandbox:
        yield sandbox


@pytest.mark.parametrize("script", SCRIPTS)
def test_like_yq(like_real, box, script):
    like_real(box, script, FILES, ["yq"])


def test_any_data_survives_a_trip_through_yaml(box):
    rng = random.Random(1)
    pieces = [*"ab1 \n\t:#-'\"[]{},&*!|>%@?\\é", ": ", " #", "null", "true", "1.5", "---", "\x01"]

    def text():
        return "".join(rng.choices(pieces, k=rng.randrange(5)))

    def value(depth):
        if depth and rng.random() < 0.6:
            items = [value(depth - 1) for _ in range(rng.randrange(4))]
            return items if rng.random() < 0.5 else {text(): item for item in items}
        return rng.choice([text(), text(), text(), rng.randrange(99), None, False])

    data = [value(3) for _ in range(200)]
    box.write("/tmp/data.json", json.dumps(data))
    for change in (".", '.. style="flow"', '(.. | select(tag == "!!str")) style="folded"'):
        result = box.run(f"yq -oy '{change}' /tmp/data.json | yq -oj", timeout=120)
        assert json.loads(result.stdout or "null") == data, result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[" * 300 + "]" * 300, "nested more than 200 deep"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "2,000,000 nodes",
        ),
        ("a: &a [*a]\n", "unknown anchor"),
    ],
    ids=["deep", "wide", "cyclic"],
)
def test_a_document_past_the_limits_is_refused(box, text, words):
    result = box.run("yq -oj", stdin=text)
    assert result.exit_code == 1
    assert words in result.stderr
