#!/usr/bin/env node
// A plugin for lds that is made from the .proto alone. To try it, run
// `npm install` here, and link this file into a plugin folder as lds-plugin-words.
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/**
 * @typedef {{ json: Buffer } | { error: { code: string, message: string } }} Result
 * @typedef {{ tool: string, argumentsJson?: Buffer }} CallRequest
 */

/** @param {unknown} value */
const toBytes = (value) => Buffer.from(JSON.stringify(value));

const manifest = {
  name: "words",
  version: "1.0.0",
  protocolVersion: 1,
  tools: [
    {
      name: "words_count",
      description: "Count the words in a text.",
      inputSchemaJson: toBytes({ type: "object", properties: { text: { type: "string" } }, required: ["text"] }),
      effect: "EFFECT_READ",
      rootless: true,
    },
  ],
};

/**
 * Arguments come as the client sent them, so checking them is the plugin's job.
 * @param {CallRequest} request
 * @returns {Result}
 */
function run({ tool, argumentsJson }) {
  if (tool !== "words_count") {
    return { error: { code: "not_found", message: "the only tool here is words_count" } };
  }
  const { text, ...unknown } = JSON.parse(argumentsJson?.toString() || "{}") ?? {};
  if (typeof text !== "string" || Object.keys(unknown).length > 0) {
    return { error: { code: "invalid_argument", message: "give text, a string, and nothing else" } };
  }
  return { json: toBytes({ words: text.match(/\S+/g)?.length ?? 0 }) };
}

const socketDir = process.env.PLUGIN_UNIX_SOCKET_DIR;
if (process.env.LDS_PLUGIN !== "lds" || !socketDir) {
  console.error("This is a plugin for lds, which starts it when needed.");
  process.exit(2);
}

const proto = loadSync(fileURLToPath(new URL("../../proto/lds/plugin/v1/plugin.proto", import.meta.url)));
const server = new grpc.Server({ "grpc.max_receive_message_length": 128 << 20 });
server.addService(/** @type {grpc.ServiceDefinition} */ (proto["lds.plugin.v1.PluginService"]), {
  /** @type {grpc.handleUnaryCall<object, object>} */
  Describe: (_call, reply) => reply(null, { manifest }),
  /** @type {grpc.handleServerStreamingCall<CallRequest, { result: Result }>} */
  Call: (call) => {
    call.write({ result: run(call.request) });
    call.end();
  },
});

const socket = join(socketDir, "plugin");
server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
  console.log(`1|1|unix|${socket}|grpc`);
});

// Standard input ends when the host does.
process.stdin.on("end", () => process.exit()).resume();
