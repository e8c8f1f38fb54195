"""The `curl` command, and `wget` beside it."""

from itertools import zip_longest

from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments

import witbox_guest
from curl_command.cookies import Jar
from curl_command.failures import Failed, complain
from curl_command.output import Destination, Outputs
from curl_command.request import Template
from curl_command.transfer import Transfer
from curl_command.wget import wget

_ALWAYS_SO = ("--http1.1", "--tlsv1.2")


@command(failure=2, modernize=lambda words: [word for word in words if word not in _ALWAYS_SO])
def curl(args: Arguments) -> int:
    """Usage: curl [OPTION]... URL...
    Send HTTP requests. The sandbox's grants say which hosts may be reached.

    The request:
      --url URL                    another way to give a URL
      -X, --request METHOD         use this method
      -I, --head                   ask for the headers alone
      -H, --header 'NAME: VALUE'   add a header, or those in @FILE; 'NAME:' removes one
      -A, --user-agent TEXT        the User-Agent header
      -e, --referer URL            the Referer header
      -r, --range RANGE            ask for these bytes, such as 0-99
      -u, --user USER:PASSWORD     Basic authentication
      --basic                      the only kind that -u has
      --oauth2-bearer TOKEN        Bearer authentication
      -b, --cookie DATA            send NAME=VALUE, or the cookies in a file
      -c, --cookie-jar FILE        save cookies to FILE
      --url-query DATA             add to the query, encoded as by --data-urlencode
      --compressed                 accept gzip and deflate, and undo them

    Its body:
      -d, --data DATA              post a form's fields, or @FILE without its line breaks
      --data-ascii DATA            the same
      --data-binary DATA           the same, and keep line breaks
      --data-raw DATA              the same, and @ is not special
      --data-urlencode DATA        encode TEXT, NAME=TEXT, @FILE or NAME@FILE
      --json DATA                  post JSON, or @FILE
      -G, --get                    put the data in the query instead
      -F, --form NAME=CONTENT      post a multipart field: TEXT, <FILE or @FILE[;type=T][;filename=F]
      --form-string NAME=TEXT      the same, and nothing in TEXT is special
      -T, --upload-file FILE       put FILE

    Redirects, time and failure:
      -L, --location               follow redirects
      --location-trusted           the same, and take credentials to other hosts
      --max-redirs NUM             follow at most NUM, and not 50
      -m, --max-time SECONDS       the limit for each attempt
      --connect-timeout SECONDS    the limit for connecting
      --max-filesize BYTES         fail on a longer body
      --retry NUM                  try again after a time-out, or a status such as 429 or 503
      --retry-delay SECONDS        wait this long, and not twice as long each time
      --retry-connrefused          also after a refused connection
      --retry-all-errors           after any failure but a denial
      -f, --fail                   exit with 22, and print no body, for a status of 400 or more
      --fail-with-body             the same, and print the body

    Output:
      -o, --output FILE            write the next URL's body to FILE
      -O, --remote-name            write it to a file named as in the URL
      --output-dir FOLDER          put those files in FOLDER
      --create-dirs                make the folders that they need
      -i, --include, --show-headers  print the headers before the body
      -D, --dump-header FILE       write the headers to FILE
      -w, --write-out FORMAT       then print this, with variables such as %{http_code}
      -s, --silent                 print no errors
      -S, --show-error             print errors despite -s
      -v, --verbose                show the request and the headers on standard error
      -h, --help                   print this
      -V, --version                print the version

    Accepted, and with nothing to change:
      -k, --insecure               the sandbox checks certificates regardless
      -g, --globoff                URLs are never patterns
      -N, --no-buffer              output is never held back
      -#, --progress-bar, --no-progress-meter  there is no meter
      -q, --disable                there is no .curlrc

    The exit status is curl's own, or 126 if the sandbox denies a request.
    """
    urls = [*args.all("--url"), *args.operands]
    if not urls:
        raise UsageError("no URL specified")
    status = 0
    try:
        template, jar = Template(args), Jar(args)
        destinations = [Destination(*given) for given in args.given if given[0] in ("-o", "-O")]
        with Outputs(args) as outputs:
            for url, destination in zip_longest(urls, destinations[: len(urls)]):
                status = Transfer(args, template, jar, outputs).run(url, destination)
        jar.save()
    except Failed as failure:
        return complain(args, failure)
    return status


@witbox_guest.command
def main(argv: list[str]) -> int:
    return wget(argv) if argv[0].rpartition("/")[2] == "wget" else curl(argv)
