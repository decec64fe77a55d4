// An editor built on @agentclientprotocol/sdk. It prints one line for each thing
// that it sees. Usage: node acp_client.mjs SDK_FOLDER GODSPEED
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const [folder, godspeed] = process.argv.slice(2);
const acp = await import(pathToFileURL(createRequire(`${folder}/`).resolve("@agentclientprotocol/sdk")));
const { agent, client } = acp.methods;
const where = { cwd: process.cwd(), mcpServers: [] };

/**
 * Starts the agent, does some work with it, and waits for it to exit.
 * @param {(editor: any, nextText: () => Promise<void>) => Promise<string | void>} work
 */
async function connect(work) {
  const child = spawn(godspeed, ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  let onText = () => {};
  const result = await acp
    .client({ name: "test" })
    .onNotification(client.session.update, ({ params: { update } }) => {
      console.log(update.sessionUpdate, update.kind ?? update.status ?? JSON.stringify(update.content?.text ?? ""));
      if (update.sessionUpdate === "agent_message_chunk") onText();
    })
    .onRequest(client.session.requestPermission, ({ params: { toolCall, options } }) => {
      const { oldText, newText } = toolCall.content[0];
      console.log("permission", JSON.stringify([oldText, newText]), options.map((o) => o.kind).join());
      return { outcome: { outcome: "selected", optionId: options[0].optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (editor) => {
      const hello = await editor.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      console.log("version", hello.protocolVersion);
      return work(editor, () => new Promise((resolve) => (onText = resolve)));
    });
  child.stdin.end();
  console.log("exit", await exited);
  return result;
}

const sessionId = await connect(async (editor, nextText) => {
  const { sessionId } = await editor.request(agent.session.new, where);
  const prompt = (/** @type {string} */ text) => editor.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
  console.log("stop", (await prompt("edit it")).stopReason);
  await editor.request(agent.session.setMode, { sessionId, modeId: "plan" });
  const [spoke, turn] = [nextText(), prompt("go on")];
  await spoke;
  await editor.notify(agent.session.cancel, { sessionId });
  console.log("stop", (await turn).stopReason);
  return sessionId;
});
await connect((editor) => editor.request(agent.session.load, { sessionId, ...where }));
