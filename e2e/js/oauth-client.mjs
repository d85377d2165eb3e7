// The official SDK as a remote client: node oauth-client.mjs URL STATE_FILE [APPROVAL_CODE]
//
// It keeps its registration and tokens in STATE_FILE. Without an approval code
// it spoils its access token, so that it has to refresh. It prints probe_echo's
// result.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, stateFile, approvalCode] = process.argv.slice(2);
const state = existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, "utf8")) : {};
const redirectUrl = "http://localhost:1/callback";

/** Does what a person would do on the approval page, and returns the code. */
async function approve(pageUrl) {
  assert.ok(approvalCode, "the server asked for a second approval");
  const page = await (await fetch(pageUrl)).text();
  const request = page.match(/name="request" value="(\w+)"/)[1];
  const body = new URLSearchParams({ request, decision: "allow", access: "full", approval_code: approvalCode });
  const reply = await fetch(new URL("/oauth/authorize", pageUrl), { method: "POST", body, redirect: "manual" });
  return new URL(reply.headers.get("location")).searchParams.get("code");
}

let code;
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "The TypeScript SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => state.client,
  saveClientInformation: (client) => (state.client = client),
  tokens: () => state.tokens,
  saveTokens: (tokens) => (state.tokens = tokens),
  codeVerifier: () => state.verifier,
  saveCodeVerifier: (verifier) => (state.verifier = verifier),
  redirectToAuthorization: async (pageUrl) => (code = await approve(pageUrl)),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new Client({ name: "e2e", version: "1" });

const lastRefreshToken = state.tokens?.refresh_token;
if (approvalCode) {
  const transport = newTransport();
  await assert.rejects(newClient().connect(transport), UnauthorizedError);
  await transport.finishAuth(code);
} else {
  state.tokens.access_token = "spoiled";
}
const client = newClient();
await client.connect(newTransport());
assert.notEqual(state.tokens.refresh_token, lastRefreshToken);
const result = await client.callTool({ name: "probe_echo", arguments: {} });
await client.close();
writeFileSync(stateFile, JSON.stringify(state));
console.log(JSON.stringify(result.structuredContent));
