"""WIT that uses every construct once."""

from witbox_registry.build.wit_encoder import encode_package
from witbox_registry.wit.library import Library, Source

SAMPLE = """\
package acme:shop@1.2.0-rc.1;
use other:money/amounts@1.0.0 as money;

/** Baskets. /* Comments nest. */ */
@since(version = 1.0.0)
interface baskets {
    use money.{amount as price, wallet,};
    /// One line.
    record line { /** How many. */ count: u32, each: price, %type: kind }
    enum kind { DNS-safe, plain }
    variant outcome { paid(tuple<price, list<u8>>), refused }
    flags wrap { gift, cold }
    type lines = list<line>;
    resource basket {
        constructor(first: option<option<line>>);
        add: func(more: lines, how: wrap) -> result<_, string>;
        merge: static func(a: basket, b: own<basket>) -> basket;
    }
    @unstable(feature = later)
    hidden: func();
    pay: func(what: borrow<basket>, %with: wallet) -> result<outcome>;
}
world base { import log: func(text: string); }
world shop {
    include base with { log as note }
    export baskets;
    export extra: interface { ping: func() -> result; }
}

package other:money@1.0.0 {
    interface amounts { record amount { cents: s64 } resource wallet; }
}
"""


def encoded(*texts):
    sources = [Source.parse({"x.wit": text}) for text in texts]
    return encode_package(sources[0].main, Library(sources))
