import pytest

from support.components import component_wat
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_lock
from witbox_registry.sandbox.plan import Link

QUERY = "acme:search/query@1.1.0"


def provider_of(plan, importer="acme:app", name=QUERY):
    return plan.listed[importer].links[name].provider


def problems(packages, **options):
    with pytest.raises(WitboxError) as refusal:
        plan_for(packages, **options)
    return str(refusal.value)


@pytest.fixture
def app(bench):
    bench.publish("acme:app", imports=[QUERY])
    bench.publish("acme:fast", exports=["acme:search/query@1.2.0"])
    bench.publish("acme:slow", exports=[QUERY])
    return bench


def test_a_consumer_installs_before_its_provider_and_loads_after(app):
    assert f"acme:app@1.0.0 imports {QUERY}, but no package" in app.ok("install", "acme:app")
    with pytest.raises(WitboxError, match="search --exports acme:search/query"):
        app.plan()
    assert f"└── {QUERY} -> (unmet)" in app.ok("tree")
    app.ok("install", "acme:fast")
    assert app.plan().listed["acme:app"].links == {QUERY: Link("acme:fast@1.0.0", "acme:search/query@1.2.0")}
    assert "acme:fast@1.0.0#acme:search/query@1.2.0" in app.lock.read_text()
    assert f"acme:app@1.0.0\n└── {QUERY} -> acme:fast@1.0.0\n" in app.ok("tree")


def test_a_link_that_was_edited_in_the_lock_is_checked(app):
    app.ok("install", "acme:app", "acme:fast")
    app.lock.write_text(app.lock.read_text().replace("acme:fast@1.0.0#", "std:curl@0.1.0#"))
    with pytest.raises(WitboxError, match="does not fit the packages"):
        app.plan()


def test_one_line_switches_the_provider_with_no_install(app):
    app.ok("install", "acme:app", "acme:fast", "acme:slow")
    with pytest.raises(WitboxError, match=r"several packages export it: acme:fast@1.0.0, acme:slow@1.0.0"):
        app.plan()
    app.append('[links]\n"acme:search/query@1" = "acme:fast"')
    app.ok("install")
    assert provider_of(app.plan()) == "acme:fast@1.0.0"
    app.toml.write_text(app.toml.read_text().replace('= "acme:fast"', '= "acme:slow"'))
    assert provider_of(app.plan()) == provider_of(plan_from_lock(app.plan().lock_text)) == "acme:slow@1.0.0"
    app.ok("remove", "acme:slow")
    assert provider_of(app.plan()) == "acme:fast@1.0.0"


def test_a_link_for_one_importer_beats_the_one_for_everyone(app):
    app.publish("acme:cache", imports=[QUERY], exports=[QUERY])
    links = {"acme:search/query": "acme:cache", "acme:cache": {QUERY: "acme:slow"}}
    plan = plan_for(["acme:app", "acme:cache", "acme:fast", "acme:slow"], links=links)
    assert (provider_of(plan), provider_of(plan, "acme:cache")) == ("acme:cache@1.0.0", "acme:slow@1.0.0")


def test_a_dependency_is_nearer_than_a_listed_package(app):
    app.publish("acme:own", imports=[QUERY], dependencies={"acme:slow": "1"})
    plan = plan_for(["acme:own", "acme:app", "acme:fast"])
    assert (provider_of(plan, "acme:own"), provider_of(plan)) == ("acme:slow@1.0.0", "acme:fast@1.0.0")


def test_the_embedder_can_provide_an_import(app):
    app.ok("install", "acme:app", "acme:fast")
    links = app.plan(provided={"acme:search/query@1"}).listed["acme:app"].links
    assert links == {QUERY: Link(None, "acme:search/query@1")}
    assert "Did you mean" in problems(["acme:app", "acme:fast"], provided={"acme:search/qery@1"})


def test_every_problem_is_reported_at_once(bench):
    wanted = ["x:old/i@1.2.0", "x:major/i@0.1.0", "x:types/i@1.0.0", "x:none/i@1.0.0", "x:loop/a@1.0.0"]
    bench.publish("acme:app", imports=wanted, exports=["x:loop/b@1.0.0"])
    bench.publish("acme:old", exports=["x:old/i@1.1.0", "x:major/i@0.2.0"])
    bench.publish("acme:signed", wat=component_wat(["x:types/i@1.0.0"], result="s32"))
    bench.publish("acme:loop", imports=["x:loop/b@1.0.0"], exports=["x:loop/a@1.0.0"])
    lines = problems(["acme:app", "acme:old", "acme:signed", "acme:loop"]).splitlines()
    assert len(lines) == 5
    assert "x:old/i@1.2.0, but acme:old@1.0.0 is too old" in lines[0]
    assert "incompatible x:major/i@0.2.0" in lines[1]
    assert "the types of acme:signed@1.0.0 don't match" in lines[2]
    assert "x:none/i@1.0.0, but no package" in lines[3]
    assert "cycle" in lines[4] and "acme:loop@1.0.0 imports x:loop/b@1.0.0 from acme:app@1.0.0" in lines[4]


def test_a_link_to_a_wrong_package_is_an_error(app):
    assert "not installed" in problems(["acme:app", "acme:fast"], links={QUERY: "acme:slow"})
    assert "does not export it" in problems(["acme:app", "acme:fast"], links={QUERY: "std:curl"})


def test_plain_functions_link_and_plain_types_need_no_provider(bench):
    bench.publish("acme:source")
    bench.publish(
        "acme:app",
        wat="""(component
            (import "acme:shapes/types@1.0.0" (instance
                (type $point (record (field "x" u32))) (export "point" (type (eq $point)))))
            (import "answer" (func $answer (result u32)))
            (export "again" (func $answer)))""",
    )
    plan = plan_for(["acme:app", "acme:source"])
    assert plan.listed["acme:app"].links == {"answer": Link("acme:source@1.0.0", "answer")}


def test_a_shared_resource_must_have_one_maker(bench):
    types, api = "x:db/types@1.0.0", "x:db/api@1.0.0"
    imports_types = f"""(import "{types}" (instance $types (export "row" (type (sub resource)))))
        (alias export $types "row" (type $row))"""
    maker = f"""(component (type $row (resource (rep i32)))
        (instance $types (export "row" (type $row))) (export "{types}" (instance $types)))"""
    bench.publish("acme:one", wat=maker)
    bench.publish("acme:two", wat=maker)
    bench.publish(
        "acme:api",
        dependencies={"acme:one": "1"},
        wat=f"""(component {imports_types}
            (core module $code (func (export "count") (result i32) (i32.const 0)))
            (core instance $core (instantiate $code))
            (func $count (result u32) (canon lift (core func $core "count")))
            (instance $api (export "row" (type $row)) (export "count" (func $count)))
            (export "{api}" (instance $api)))""",
    )
    bench.publish(
        "acme:app",
        dependencies={"acme:api": "1"},
        wat=f"""(component {imports_types}
            (import "{api}" (instance $api
                (export "row" (type (eq $row))) (export "count" (func (result u32)))))
            (export "count" (func $api "count")))""",
    )
    assert provider_of(plan_for(["acme:app", "acme:two"]), name=types) == "acme:one@1.0.0"
    assert "Link both to one" in problems(["acme:app", "acme:two"], links={"acme:app": {types: "acme:two"}})
