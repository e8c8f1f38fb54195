const fs = require("fs");
const { Readable, Transform, Writable, pipeline, promises } = require("stream");
const attempt = (work) => { try { return work(); } catch ({ code, message }) { return `${code} | ${message}`; } };
fs.mkdirSync("a/b", { recursive: true });
fs.writeFileSync("a/b/f.txt", "one\ntwo\r\nthree");
fs.symlinkSync("b/f.txt", "a/link");
fs.cpSync("a/b", "c", { recursive: true });
fs.chmodSync("c/f.txt", 0o600);
fs.utimesSync("c/f.txt", 1e9, 1e9);
const { mode, mtime, size } = fs.statSync("c/f.txt");
console.log(mode.toString(8), mtime, size, fs.readdirSync("a", { recursive: true }), fs.readlinkSync("a/link"), fs.statSync("no", { throwIfNoEntry: false }));
console.log(fs.readdirSync("a", { withFileTypes: true }).map((entry) => [entry.name, entry.isDirectory(), entry.isSymbolicLink()]));
for (const work of [() => fs.readFileSync("no"), () => fs.mkdirSync("a"), () => fs.rmdirSync("a"), () => fs.renameSync("no", "x"), () => fs.writeFileSync("a/link", "", { flag: "wx" }), () => fs.readdirSync("a/link")]) {
  console.log(attempt(work));
}
const [fd, part] = [fs.openSync("c/f.txt", "r+"), Buffer.alloc(3)];
console.log(fs.writeSync(fd, "ON"), fs.readSync(fd, part, 0, 3, 4), part.toString(), fs.readFileSync(fd, "utf8"), fs.closeSync(fd));

(async () => {
  console.log(await new Promise((resolve) => fs.readFile("no", (error) => resolve(error.code))));
  for await (const line of require("readline").createInterface({ input: fs.createReadStream("a/link") })) console.log([line]);
  const upper = new Transform({ transform: (chunk, _, done) => done(null, chunk.toString().toUpperCase()), flush: (done) => done(null, "!") });
  await promises.pipeline(fs.createReadStream("a/link", { highWaterMark: 2 }), upper, require("zlib").createGzip(), fs.createWriteStream("out.gz"));
  console.log(require("zlib").gunzipSync(await fs.promises.readFile("out.gz")).toString());
  const seen = [];
  const slow = new Writable({ objectMode: true, highWaterMark: 1, write: (item, _, done) => setTimeout(() => (seen.push(item), done())) });
  await promises.pipeline(Readable.from([1, 2, 3]), async function* (source) { for await (const n of source) yield n * 2; }, slow);
  console.log(seen, await new Promise((resolve) => pipeline(fs.createReadStream("no"), fs.createWriteStream("x"), (error) => resolve(error.code))));
  class Counter extends Readable { n = 0; _read() { this.push(this.n < 3 ? String(this.n++) : null); } }
  new Counter().on("end", () => console.log(" end")).pipe(process.stdout);
})();
