// Loads the project's functions, and runs one if the request names it. The
// request is JSON on standard input. The reply is JSON on standard output,
// after a NUL; what the functions print goes to standard error.
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { modules, name, args, root } = JSON.parse(await text(process.stdin));
const send = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

const functions = [];
const errors = [];
const runners = new Map();
for (const { file, path } of modules) {
  try {
    const fn = (await import(pathToFileURL(path).href)).default;
    if (typeof fn?.name !== "string" || typeof fn.run !== "function") {
      throw new Error("the default export needs a name and a run function");
    }
    if (runners.has(fn.name)) {
      throw new Error(`an earlier file already defines ${fn.name}`);
    }
    runners.set(fn.name, fn);
    functions.push({ name: fn.name, description: String(fn.description ?? ""), inputSchema: fn.inputSchema, file });
  } catch (error) {
    errors.push({ file, error: String(error) });
  }
}

let reply = JSON.stringify({ functions, errors });
if (runners.has(name)) {
  try {
    const result = await runners.get(name).run(args ?? {}, { root });
    reply = JSON.stringify({ ran: true, result: result ?? null });
  } catch (error) {
    reply = JSON.stringify({ ran: true, thrown: String((error instanceof Error && error.stack) || error) || "an empty error" });
  }
}
// Exit once both streams have drained, even if a function left a timer running.
process.stderr.write("", () => send(`\0${reply}`, () => process.exit(0)));
