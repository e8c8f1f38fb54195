# Read before every script, under real git and in the sandbox alike.
export HOME=$PWD GIT_CONFIG_NOSYSTEM=1 GIT_EDITOR=true GIT_CEILING_DIRECTORIES=$PWD
export GIT_AUTHOR_NAME=Ada GIT_AUTHOR_EMAIL=ada@example.com GIT_COMMITTER_NAME=Ada GIT_COMMITTER_EMAIL=ada@example.com
printf '[init]\n\tdefaultBranch = main\n[advice]\n\tdetachedHead = false\n' > .gitconfig
now=1709287200

tick() { now=$((now + 3600)); export GIT_AUTHOR_DATE="$now +0130" GIT_COMMITTER_DATE="$now -0500"; }
# Show a command's output and status. `e` adds what it says on standard error.
t() { echo "\$ git $*"; git "$@" 2> /dev/null; echo "= $?"; }
e() { echo "\$ git $*"; git "$@" 2> "$HOME/errors"; echo "= $?"; cat "$HOME/errors"; }
save() { tick; git add -A; git commit -qm "$1"; }
put() { mkdir -p "$(dirname "$1")"; echo "${2-$1}" >> "$1"; save "${3-Add to $1}"; }

base() {
    mkdir -p src/deep; seq 1 30 > src/n.txt; echo '# demo' > README.md; echo '*.log' > .gitignore
    printf 'import os\n\n\ndef load(path):\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    return open(path)\n\n\ndef dump(x):\n    print(x)\n' > src/deep/io.py
    save First; sed -i 's/^5$/five/' src/n.txt; save 'Spell five'
}
# Two branches that have parted, and can be merged cleanly.
forked() {
    base; git checkout -qb side; put s.txt; sed -i 's/^25$/XXV/' src/n.txt; save 'Roman'
    git checkout -q main; put m.txt; sed -i 's/^15$/fifteen/' src/n.txt; save 'Spell fifteen'
}
# The same, but both have changed one line.
clashing() { forked; git checkout -q side; sed -i 's/^15$/XV/' src/n.txt; save Clash; put t.txt; git checkout -q main; }

tick; git init -q r; cd r
