# ruff: noqa: E501, F401, F811
import sqlite3
from contextlib import closing

import pytest

from support.gnu import like_gnu, scripts
from witbox import Sandbox

FILES = {
    "shop.sql": """
        CREATE TABLE item(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, price REAL, note);
        INSERT INTO item VALUES (1, 'tea', 2.5, NULL), (2, 'café, "fine"', 10, ''),
            (3, 'it''s; ok', 0.25, 'two' || char(10) || 'lines');  -- a comment; with a semicolon
        CREATE TABLE "order"(item, at);
        CREATE INDEX by_name ON item(name);
        CREATE VIEW cheap AS SELECT name, price * 2 FROM item WHERE price < 3;
        CREATE TRIGGER log AFTER INSERT ON item BEGIN
            INSERT INTO "order" VALUES (new.id, x'00ff');
        END;
    """,
    "people.csv": '\ufeffname,age,home town\r\nAda,36,"London, UK"\r\n"B ""o"" b",9,"a\nb"\r\n',
    "ragged.tsv": "a\tb\n1\n1\t2\t3\n",
}

SCRIPTS = r"""
for mode in list csv json line column table markdown box html quote tabs ascii; do sqlite3 -header -$mode db 'select * from item'; done
for mode in list csv column table box 'insert copy' tabs; do sqlite3 db ".mode $mode" 'select * from item' 'select 1 where 0'; done
sqlite3 -column db 'select id, name from item'; sqlite3 db '.mode column' '.width -4 3' 'select id, name, price from item'
sqlite3 db '.mode box' "select printf('%.70c', 'x') as long, 'a' || char(9) || 'b' as tab"
sqlite3 -separator ' ; ' -nullvalue NIL -newline '|' db 'select * from item limit 1'; sqlite3 db '.separator "\t"' '.head on' 'select 1 a, 2 b'
sqlite3 :memory: 'select 1.0, 1e100, 1 / 3.0, 1e-7, 123456789012345678, 1e999, 7 / 2, round(2.567, 2), x'"'41'"
sqlite3 db .tables '.tables it%' .indexes .schema '.schema item'
sqlite3 db "insert into item(name) values ('new')" .dump '.dump order'
sqlite3 db .dump | sqlite3 copy; sqlite3 copy 'select * from cheap'; sqlite3 db '.backup saved'; sqlite3 saved 'select count(*) from item'
sqlite3 db '.import --csv people.csv p' '.schema p' 'select *, typeof(age) from p'
sqlite3 -csv db 'create table p(n, a integer, h)' '.import --skip 1 people.csv p' 'select sum(a) from p'
sqlite3 db '.mode tabs' '.import ragged.tsv r' '.mode quote' 'select * from r'
cat people.csv | sqlite3 -cmd '.mode csv' -cmd '.import /dev/stdin p' :memory: 'select name from p'
printf '.output a\nselect 1;\n.output\n.once b\nselect 2;\nselect 3;\n.print done "x y"\n' | sqlite3; cat a b
printf 'select 1;\nselect nope;\n/* note */\n# note\nselect\n2\n;select 3' | sqlite3
printf 'select 1;\nselect nope;\nselect 2;\n' | sqlite3 -bail
sqlite3 db 'select 1' 'select * from missing' 'select 2'
sqlite3 db 'insert into item(id) values (1)'
sqlite3 -readonly db 'delete from item'
sqlite3 db 'begin; delete from item'; sqlite3 db 'select count(*) from item'
mkdir sub; cd sub; sqlite3 '../a b?.db' '.read ../shop.sql' "attach '../db' as other" 'select count(*) from other.item'; ls ..
sqlite3 db "select json_extract('{\"a\": [1, 2]}', '$.a[1]'), name regexp '^t.a$', sum(price) over (order by id), length(readfile('ragged.tsv')), sqrt(4) from item"
sqlite3 db 'explain query plan select * from item where name = 1 order by price'
sqlite3 db 'pragma journal_mode = wal' "update item set price = 1" >/dev/null; sqlite3 db 'select sum(price) from item'
sqlite3 new 'pragma page_size = 1024' 'pragma journal_mode = WAL'; sqlite3 new 'create table t(a)' 'pragma page_size' 'pragma journal_mode' 'pragma journal_mode = delete'; ls; xxd -s 16 -l 8 new
sqlite3 db 'create table big as select zeroblob(400000) a union all select 1' 'select hex(a) from big' | head -c 2; sqlite3 db 'drop table big' vacuum 'pragma integrity_check'
sqlite3 db 'pragma cache_size = 5' 'create temp table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000) select i, printf("%0500d", -i) s from n' 'select i from t order by s limit 1 offset 4000'
for i in 1 2 3; do sqlite3 :memory: 'select random()'; done | sort -u | wc -l
ln -s "$PWD/db" link; sqlite3 link "attach 'b' as b; create table b.t(a); begin; insert into b.t values (1); delete from item; commit"; sqlite3 b 'select * from t'; ls
sqlite3 new ''; ls
TZ=Europe/Paris sqlite3 :memory: "select datetime(0, 'unixepoch', 'localtime'), strftime('%H', '2024-01-01 12:00', 'utc'), date('2024-01-31', '+1 day')"
sqlite3 db .nothing
sqlite3 db '.import missing t'
sqlite3 no/such/db 'select 1'
sqlite3 people.csv .tables
sqlite3 -nothing db
sqlite3 db '.exit 4' 'select 1'
"""


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_sqlite3(like_gnu, script):
    like_gnu(f"sqlite3 db < shop.sql; {script}", FILES, needs=["sqlite3"])


def test_a_database_outlives_a_run_that_was_stopped(box):
    box.run("sqlite3 db 'create table t(a); insert into t values (1)'")
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
    assert box.run(f"sqlite3 db 'begin; delete from t; {endless}'", timeout=0.5).limit == "timeout"
    assert box.run("sqlite3 db 'select count(*) from t'; ls -d db.*").stdout == "1\n"


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_on_a_read_only_mount_can_be_queried(tmp_path, journal):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.executescript(
            f"pragma journal_mode = {journal}; create table t(a); insert into t values (7)"
        )
    with Sandbox(mounts={"/data": tmp_path}) as box:
        assert box.run("sqlite3 /data/db 'select a from t'").stdout == "7\n"
        query = "import sqlite3; print(*sqlite3.connect('/data/db').execute('select a from t'))"
        assert box.run(f'python -c "{query}"').stdout == "(7,)\n"
        assert "readonly" in box.run("sqlite3 /data/db 'delete from t'").stderr
