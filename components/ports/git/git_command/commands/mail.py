"""Commits as e-mail: `git format-patch` and `am`."""

import os
import re
import textwrap
from email import header, message_from_bytes, utils

from unixkit.errors import UsageError
from unixkit.streams import decode, encode, read_file, stdout

from git_command.commands.declare import command
from git_command.commands.reset import abandon
from git_command.diffs.changes import compare_commits
from git_command.diffs.options import DIFF_OPTIONS, parse_diff_options
from git_command.diffs.patches import PatchReader
from git_command.diffs.printing import Differ
from git_command.errors import Failure, Fatal
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.pretty import slug
from git_command.history.walk import WALK_OPTIONS, Walk
from git_command.merges import committing
from git_command.merges.patching import How, Patcher
from git_command.options import Args
from git_command.storage import disk
from git_command.storage.objects import Commit
from git_command.storage.people import Person
from git_command.storage.repository import Repository
from git_command.text import add_trailer, say, split_message, tidy
from git_command.version import VERSION

_STAT_WIDTH, _LINE_WIDTH, _NAME_LENGTH = 72, 78, 57
_MIME = "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n"


@command(
    WALK_OPTIONS.replace("-n, --max-count", "--max-count"),
    DIFF_OPTIONS.replace("-p, -u,", "-u,").replace("-s, --no-patch", "--no-patch"),
)
def format_patch(repo: Repository, args: Args) -> None:
    """usage: git format-patch [OPTION]... [SINCE | RANGE] [--] [PATHSPEC]...
    Write each commit as an e-mail with a patch.

      --stdout
      -o, --output-directory=FOLDER
      --root                   all the commits up to the one named
      -n, --numbered
      -N, --no-numbered
      --start-number=N
      --subject-prefix=TEXT
      -p, --no-stat
      -s, --signoff
      --signature=TEXT
      --no-signature
      -q                       don't list the files written
    """
    tips, words = revisions.split(repo, args)
    head = revisions.Tip("HEAD", revisions.resolve(repo, "HEAD"))
    if len(tips) == 1 and not args.any("-NUM", "--max-count", "--root"):
        tips = [tips[0]._replace(excluded=True), head]
    if not tips and not args.any("-NUM", "--max-count", "--root"):
        return
    pathspec = Pathspec.parse(repo, words)
    walk = Walk(repo, tips or [head], pathspec, args)
    commits = list(walk.limited(commit for commit in walk if len(commit.parents) < 2))[::-1]
    options = parse_diff_options(
        args, repo.config, repo.prefix, *(() if "-p" in args else ("stat", "summary"))
    )
    options.formats.add("patch")
    options.binary, options.stat.width = True, _STAT_WIDTH
    differ, first = Differ(repo, options), args.number("--start-number", 1)
    last, is_numbered = first + len(commits) - 1, args.toggle("--numbered", len(commits) > 1)
    for number, commit in enumerate(commits, first):
        changes = differ.select(
            compare_commits(repo.objects, next(iter(commit.parents), None), commit.id, pathspec)
        )
        if not changes:
            continue
        tag = args.get("--subject-prefix", "PATCH") + f" {number:0{len(str(last))}}/{last}" * is_numbered
        text = _letter(commit, tag, repo.person("committer") if "-s" in args else None)
        text += "---\n" if "stat" in options.formats else "\n" * (not text.endswith("\n\n"))
        signature = "" if "--no-signature" in args else f"-- \n{args.get('--signature', VERSION)}\n\n"
        mail = encode(text) + b"".join(differ.render(changes)) + encode(signature)
        if "--stdout" in args:
            stdout.write(b"\n" * (number > first) + mail)
            continue
        path = os.path.join(
            args.get("-o", ""), f"{number:04}-{slug(commit.subject)}"[:_NAME_LENGTH] + ".patch"
        )
        disk.replace(path, mail)
        if "-q" not in args:
            say(path)


def _letter(commit: Commit, tag: str, signer: Person | None) -> str:
    author = commit.person("author")
    message = add_trailer(commit.message, f"Signed-off-by: {signer.address}") if signer else commit.message
    subject, body = split_message(message)
    name = f'"{utils.quote(author.name)}"' if re.search(r'[][()<>:;@,."\\]', author.name) else author.name
    sender = f"From: {name}" if author.name.isascii() else _encoded("From: ", author.name, r"[^\w!*+/-]|_")
    start = f"Subject: [{tag}] "
    if subject.isascii():
        title = textwrap.fill(
            start + subject,
            _LINE_WIDTH,
            subsequent_indent=" ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    else:
        title = _encoded(start, subject, r"[^!-~]|[=?_]")
    lines = [
        f"From {commit.id} Mon Sep 17 00:00:00 2001",
        f"{sender} <{author.email}>",
        f"Date: {author.date('rfc')}",
        title,
    ]
    return "\n".join(lines) + "\n" + _MIME * (not message.isascii()) + "\n" + body


def _encoded(start: str, text: str, special: str) -> str:
    """A header in the form of RFC 2047, folded where git folds it."""
    lines = [f"{start}=?UTF-8?q?"]
    for char in text:
        piece = (
            "".join(f"={byte:02X}" for byte in encode(char)) if re.match(special, char, re.ASCII) else char
        )
        if len(lines[-1]) + len(piece) > _LINE_WIDTH - 4:
            lines.append(" =?UTF-8?q?")
        lines[-1] += piece
    return "?=\n".join(lines) + "?="


@command()
def am(repo: Repository, args: Args) -> None:
    """usage: git am [OPTION]... [MAILBOX]...
    Make a commit of each e-mail from format-patch. If one doesn't apply, none is kept.

      -3, --3way
      -s, --signoff
      -k, --keep               keep [PATCH] in the subjects
      -q, --quiet
    """
    mailbox = b"".join(map(read_file, args.words or ["-"]))
    mails = [mail for mail in re.split(rb"(?m)^From [0-9a-f]{40} .*\n", mailbox) if mail.strip()]
    if not mails:
        raise UsageError("no patch was given")
    start = revisions.resolve(repo, "HEAD")
    if repo.index.conflicts or repo.index.entries != repo.objects.files(start):
        raise Fatal("Dirty index: cannot apply patches")
    for number, mail in enumerate(mails, 1):
        author, message = _read_letter(repo, args, mail)
        if "-q" not in args:
            say(f"Applying: {split_message(message)[0]}")
        try:
            patcher = Patcher(Worktree(repo), How(three_way="-3" in args))
            patcher.check(patches := PatchReader(mail).read())
            if not (patches and patcher.write()):
                raise Failure("error: Failed to merge in the changes." if patches else "Patch is empty.")
        except Failure as error:
            abandon(repo, start)
            raise Failure(
                f"{error}\nPatch failed at {number:04}, so none of the patches was kept.", 128
            ) from None
        tree = repo.objects.write_tree(repo.index.staged())
        committing.record(repo, tree, [repo.refs.head or start], message, "am: {}", author)


def _read_letter(repo: Repository, args: Args, mail: bytes) -> tuple[Person, str]:
    fields = message_from_bytes(mail)
    if not (fields["From"] and fields["Subject"]):
        raise Fatal("Patch format detection failed.")
    sender, subject = (
        str(header.make_header(header.decode_header(re.sub(r"\s*\n\s*", " ", str(fields[key])))))
        for key in ("From", "Subject")
    )
    name, email = utils.parseaddr(sender)
    author = repo.person("committer")._replace(name=name or email, email=email)
    body = re.split(r"(?m)^(?:---$|diff --git )", decode(mail).partition("\n\n")[2])[0]
    subject = subject if "-k" in args else re.sub(r"^(?:\[[^]]*\] *)+", "", subject)
    message = tidy(f"{subject}\n\n{body}")
    if "-s" in args:
        message = add_trailer(message, f"Signed-off-by: {repo.person('committer').address}")
    return author.dated(str(fields["Date"])) if fields["Date"] else author, message
