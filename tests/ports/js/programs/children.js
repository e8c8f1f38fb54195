const { exec, execFileSync, execSync, spawn, spawnSync } = require("child_process");
console.log(execSync("echo a | tr a b").toString(), execFileSync("sort", { input: "2\n1\n", encoding: "utf8" }));
const { status, stdout, stderr } = spawnSync("sh", ["-c", "echo $V; echo e >&2; exit 3"], { env: { ...process.env, V: "v" }, encoding: "utf8" });
console.log(status, stdout, stderr, spawnSync("no-such-command").error.code, spawnSync("sleep", ["20"], { timeout: 50 }).signal);
execSync("pwd", { cwd: "/tmp", stdio: "inherit" });
try { execSync("exit 2"); } catch (error) { console.log(error.status, error.message); }

(async () => {
  console.log(await require("util").promisify(exec)("echo out; echo err >&2"));
  console.log(await new Promise((resolve) => exec("false", (error) => resolve(error.code))));
  const child = spawn("tr", ["a-z", "A-Z"]);
  child.stdin.end("shout");
  for await (const chunk of child.stdout) console.log(String(chunk));
  const sleeper = spawn("sleep", ["20"]);
  setTimeout(() => sleeper.kill(), 10);
  console.log(await require("events").once(sleeper, "close"));
  spawn("no-such-command").on("error", (error) => console.log(error.message));
})();
