// The official SDK as a client on stdio: node coding-loop.mjs PATH_OF_LDS
// It works on the repository in the working directory, and kills the git plugin midway.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const transport = new StdioClientTransport({ command: process.argv[2] });
const client = new Client({ name: "e2e", version: "1" });
await client.connect(transport);

async function call(name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
  assert.deepEqual(result.structuredContent, JSON.parse(result.content[0].text));
  return result.structuredContent;
}

const { tools } = await client.listTools();
assert.equal(tools.find((tool) => tool.name === "git_status").annotations.readOnlyHint, true);
assert.ok((await client.listResources()).resources.length > 0);
assert.equal((await call("git_status")).clean, true);
assert.equal((await call("git_log")).commits.length, 1);

const { path } = await call("git_worktree_add", { name: "note", branch: "note" });
writeFileSync(join(path, "note.txt"), "a note\n");
await call("git_commit", { working_dir: path, message: "Add a note" });

const plugin = execFileSync("pgrep", ["-P", String(transport.pid), "-f", "lds-plugin-git"], { encoding: "utf8" });
process.kill(Number(plugin), "SIGKILL");

await call("git_merge", { branch: "note", into_branch: "main" });
await call("git_worktree_remove", { name: "note" });
await call("git_branch_delete", { branch: "note" });
await assert.rejects(client.callTool({ name: "absent", arguments: {} }), { code: -32602 });
await client.close();
