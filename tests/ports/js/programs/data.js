const [crypto, path, qs, util, zlib] = ["crypto", "path", "querystring", "util", "zlib"].map(require);
const { StringDecoder } = require("string_decoder");
const text = "aé€😀";
for (const name of ["utf8", "utf16le", "latin1", "hex", "base64", "base64url"]) {
  console.log(name, Buffer.from(text).toString(name), Buffer.from(name === "hex" ? "61fz" : "YWI-_w", name));
}
const bytes = Buffer.alloc(12, "ab");
console.log(bytes.writeUInt32BE(258, 1), bytes.write("xy", 8), bytes.readInt16LE(3), bytes.indexOf("xy"), bytes.slice(2, 5), JSON.stringify(bytes));
console.log(Buffer.concat([bytes, bytes], 14).length, Buffer.compare(bytes, bytes.slice(0, 3)), Buffer.byteLength(text), Buffer.from("\ud800"));
const decoder = new StringDecoder();
console.log([...Buffer.from(text)].map((byte) => decoder.write(Buffer.of?.(byte) ?? Buffer.from([byte]))), new TextDecoder().decode(new TextEncoder().encode(text)));
for (const name of ["", ".", "..", "/", "a/b/../c.tar.gz", "/a//b/", ".rc", "../x/.", "a."]) {
  console.log([path.normalize(name), path.dirname(name), path.basename(name), path.extname(name), path.join("x", name), path.resolve("/r", name), path.relative("/r/s", `/r/${name}`)].join(" "));
}
console.log(path.parse("/a/b.txt"), path.format({ dir: "a", name: "b", ext: ".c" }));
const url = new URL("../c?x=1&y=a+b#top", "HTTP://Example.com:80/a/b/");
url.searchParams.set("x", "é &");
console.log(url.href, [...url.searchParams], url.origin, URL.canParse("nope"), qs.parse("a=1&a=2&b"), qs.stringify({ a: [1, 2], b: "x y" }));
console.log(crypto.createHash("sha256").update("a").update("b").digest("hex"), crypto.createHmac("md5", "k").update("a").digest("base64"));
console.log(/^[\da-f]{8}-[\da-f]{4}-4/.test(crypto.randomUUID()), zlib.gunzipSync(zlib.gzipSync(text)).toString(), zlib.deflateSync(""));
const options = { out: { type: "string", short: "o" }, all: { type: "boolean", short: "a" }, tag: { type: "string", multiple: true } };
console.log(util.parseArgs({ args: ["-aofile", "--tag=1", "x", "--tag", "2", "--", "-y"], options, allowPositionals: true }));
console.log(structuredClone({ a: new Map([[1, [new Date(0)]]]) }), util.types.isPromise(Promise.resolve()), /\p{L}/u.test("é"));
