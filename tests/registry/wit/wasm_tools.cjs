// Answers questions about WIT with wasm-tools, which jco carries. Arguments: jco's folder. Input and output: JSON.
const { json } = require("node:stream/consumers");

const attempt = async (work) => {
  try {
    return { value: await work() };
  } catch (error) {
    return { error: String(error.message ?? error) };
  }
};

import(`${process.argv[2]}/dist/api.js`).then(async (jco) => {
  const build = async (wit) => {
    const core = await jco.componentEmbed({ ...wit, dummy: true, world: "shop" });
    return Buffer.from(await jco.componentNew(core, [])).toString("hex");
  };
  const questions = {
    parses: async (witSource) => Boolean(await jco.componentEmbed({ witSource, dummy: true, world: "shop" })),
    builds: (witSource) => build({ witSource }),
    decodes: (witPath) => build({ witPath }),
    assembles: async (wat) => Buffer.from(await jco.parse(wat)).toString("hex"),
    declares: async (path) => Object.values(await jco.types(path, {})).map((file) => Buffer.from(file)).join("\n"),
  };
  const answers = [];
  for (const [question, input] of await json(process.stdin)) {
    answers.push(await attempt(() => questions[question](input)));
  }
  console.log(JSON.stringify(answers));
});
