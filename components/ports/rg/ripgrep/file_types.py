"""The kinds of file that -t and -T name."""

from unixkit.errors import CommandError
from unixkit.options import Arguments

from ripgrep.globs import Globs

# A word that starts with a dot is an extension, and one that starts with = is a glob for the whole name.
_TABLE = """
asciidoc        .adoc .asc .asciidoc
asm             .S .asm .s
avro            .avdl .avpr .avsc
awk             .awk
bat,batch       .bat
bazel           .BUILD .bazel .bazelrc .bzl =BUILD =WORKSPACE
c               .[chH] .[chH].in .cats
clojure         .clj .cljc .cljs .cljx
cmake           .cmake =CMakeLists.txt
coffeescript    .coffee
config          .cfg .conf .config .ini
cpp             .[ChH] .[ChH].in .[ch]pp .[ch]pp.in .[ch]xx .[ch]xx.in .cc .cc.in .hh .hh.in .inl
cs,csharp       .cs
css             .css .scss
csv             .csv
cuda            .cu .cuh
cython          .pxd .pxi .pyx
d               .d
dart            .dart
diff            .diff .patch
docker          =*Dockerfile*
elisp           .el
elixir          .eex .ex .exs
elm             .elm
erb             .erb
erlang          .erl .hrl
fish            .fish
fortran         .F .F77 .F90 .F95 .f .f77 .f90 .f95 .pfo
fsharp          .fs .fsi .fsx
go              .go
gradle          .gradle
graphql         .graphql .graphqls
groovy          .gradle .groovy
gzip            .gz .tgz
h               .h .hh .hpp
haml            .haml
haskell         .c2hs .cpphs .hs .hsc .lhs
hbs             .hbs
html            .ejs .htm .html
java            .java .jsp .jspx .properties
jinja           .j2 .jinja .jinja2
js              .cjs .js .jsx .mjs .vue
json            .json =composer.lock
jsonl           .jsonl
julia,jl        .jl
jupyter         .ipynb .jpynb
kotlin          .kt .kts
less            .less
license         =COPYING =COPYING[.-]* =COPYRIGHT =LICEN[CS]E =LICEN[CS]E[.-]* =NOTICE =NOTICE[.-]*
lisp            .el .jl .lisp .lsp .sc .scm
lock            .lock =package-lock.json
log             .log
lua             .lua
m4              .ac .m4
make            .mak .mk =[Gg][Nn][Uu]makefile =[Mm]akefile =[Mm]akefile.am =[Mm]akefile.in
man             .[0-9][cEFMmpSx] .[0-9lnpx]
markdown,md     .markdown .md .mdown .mdx .mkd .mkdn
matlab          .m
meson           =meson.build =meson_options.txt
minified        .min.css .min.html .min.js
nim             .nim .nimble .nimf .nims
nix             .nix
objc            .h .m
objcpp          .h .mm
ocaml           .ml .mli .mll .mly
org             .org .org_archive
pascal          .dpr .inc .lpr .pas .pp
pdf             .pdf
perl            .PL .perl .pl .plh .plx .pm .t
php             .php .php3 .php4 .php5 .phtml
po              .po
protobuf        .proto
ps              .cdxml .ps1 .ps1xml .psd1 .psm1
py,python       .py .pyi
r               .R .Rmd .Rnw .r
racket          .rkt
readme          =*README =README*
rst             .rst
ruby            .gemspec .rb .rbw =.irbrc =Gemfile =Rakefile =config.ru
rust            .rs
sass            .sass .scss
scala           .sbt .scala
sh              .bash .bashrc .csh .ksh .sh .tcsh .zsh =.bash_profile =.profile =.zprofile =.zshenv =.zshrc
solidity        .sol
sql             .psql .sql
svelte          .svelte
svg             .svg
swift           .swift
systemd         .automount .conf .device .link .mount .path .scope .service .slice .socket .target .timer
tcl             .tcl
tex             .bib .cls .dtx .ins .ltx .sty .tex
tf              .tf .tfvars
thrift          .thrift
toml            .toml =Cargo.lock
ts,typescript   .cts .mts .ts .tsx
twig            .twig
txt             .txt
verilog         .sv .svh .v .vh
vhdl            .vhd .vhdl
vim             .vim
vue             .vue
xml             .dtd .rng .sch .xhtml .xjb .xml .xml.dist .xsd .xsl .xslt
yacc            .y
yaml            .yaml .yml
zig             .zig
zsh             .zsh =.zlogin =.zlogout =.zprofile =.zshenv =.zshrc
"""
_BUILT_IN = {
    name: [word[1:] if word[0] == "=" else f"*{word}" for word in words]
    for names, *words in map(str.split, _TABLE.strip().splitlines())
    for name in names.split(",")
}


def definitions(args: Arguments) -> dict[str, list[str]]:
    """The globs of each type, after --type-clear and --type-add."""
    types = {name: globs for name, globs in _BUILT_IN.items() if name not in args.all("--type-clear")}
    for addition in args.all("--type-add"):
        match addition.split(":"):
            case [name, "include", others] if name.isalnum():
                globs = [glob for other in others.split(",") for glob in _globs_of(other, types)]
            case [name, glob] if name.isalnum() and glob:
                globs = [glob]
            case _:
                raise CommandError("invalid definition (format is type:glob, e.g., html:*.html)")
        types[name] = types.get(name, []) + globs
    return types


def selection(args: Arguments) -> Globs:
    """What -t and -T say of a file's name."""
    types = definitions(args)
    lines = [
        (glob if option == "-t" else f"!{glob}", False)
        for option, name in args.given
        if option in ("-t", "-T")
        for glob in _globs_of(name, types)
    ]
    return Globs(lines, strict=True)


def _globs_of(name: str, types: dict[str, list[str]]) -> list[str]:
    if name == "all":
        return [glob for globs in types.values() for glob in globs]
    if name not in types:
        raise CommandError(f"unrecognized file type: {name}")
    return types[name]
