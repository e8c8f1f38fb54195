"""The options of `set` and `shopt`. A class has the defaults, and an instance what was changed."""

from typing import Self

LETTERS = {
    "a": "allexport",
    "b": "notify",
    "e": "errexit",
    "f": "noglob",
    "h": "hashall",
    "k": "keyword",
    "m": "monitor",
    "n": "noexec",
    "p": "privileged",
    "t": "onecmd",
    "u": "nounset",
    "v": "verbose",
    "x": "xtrace",
    "B": "braceexpand",
    "C": "noclobber",
    "E": "errtrace",
    "H": "histexpand",
    "P": "physical",
    "T": "functrace",
}


class Switches:
    def copy(self) -> Self:
        other = type(self)()
        vars(other).update(vars(self))
        return other

    def listing(self) -> dict[str, bool]:
        """Every option by the name that users know, in order."""
        names = sorted(name for name, default in vars(type(self)).items() if isinstance(default, bool))
        return {self._spelling(name): getattr(self, name) for name in names}

    def switch(self, name: str, value: bool) -> bool:
        """Set an option, or return False if there is none of that name."""
        attribute = name.replace("-", "_")
        if not isinstance(vars(type(self)).get(attribute), bool) or self._spelling(attribute) != name:
            return False
        setattr(self, attribute, value)
        return True

    def _spelling(self, attribute: str) -> str:
        return attribute


class SetOptions(Switches):
    allexport = False
    braceexpand = True
    emacs = False
    errexit = False
    errtrace = False
    functrace = False
    hashall = True
    histexpand = False
    history = False
    ignoreeof = False
    interactive_comments = True
    keyword = False
    monitor = False
    noclobber = False
    noexec = False
    noglob = False
    nolog = False
    notify = False
    nounset = False
    onecmd = False
    physical = False
    pipefail = False
    posix = False
    privileged = False
    verbose = False
    vi = False
    xtrace = False

    def __init__(self) -> None:
        # Nearly every command reads these, and Python finds an instance's own attributes fastest.
        self.allexport = self.posix = self.xtrace = False

    def _spelling(self, attribute: str) -> str:
        return attribute.replace("_", "-")


class ShoptOptions(Switches):
    cdable_vars = False
    checkhash = False
    dotglob = False
    execfail = False
    expand_aliases = False
    extdebug = False
    extglob = False
    failglob = False
    globskipdots = True
    globstar = False
    inherit_errexit = False
    lastpipe = False
    localvar_inherit = False
    localvar_unset = False
    login_shell = False
    nocaseglob = False
    nocasematch = False
    nullglob = False
    patsub_replacement = True
    shift_verbose = False
    sourcepath = True
    varredir_close = False
    xpg_echo = False

    # These are remembered and have no effect. Most concern a terminal.
    assoc_expand_once = False
    autocd = False
    cdspell = False
    checkjobs = False
    checkwinsize = True
    cmdhist = True
    compat31 = False
    compat32 = False
    compat40 = False
    compat41 = False
    compat42 = False
    compat43 = False
    compat44 = False
    complete_fullquote = True
    direxpand = False
    dirspell = False
    extquote = True
    force_fignore = True
    globasciiranges = True
    gnu_errfmt = False
    histappend = False
    histreedit = False
    histverify = False
    hostcomplete = True
    huponexit = False
    interactive_comments = True
    lithist = False
    mailwarn = False
    no_empty_cmd_completion = False
    noexpand_translation = False
    progcomp = True
    progcomp_alias = False
    promptvars = True
    restricted_shell = False
