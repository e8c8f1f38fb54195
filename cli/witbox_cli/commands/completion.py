import argparse

from argcomplete import shellcode


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])
    parser.epilog = 'Add this to your shell\'s start-up file: eval "$(witbox completion bash)"'


def main(args: argparse.Namespace) -> int:
    print(shellcode(["witbox"], shell=args.shell))
    return 0
