// Drives `perseverance mcp` with the official TypeScript client. Arguments: the program, and a plan.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

(async ([command, plan]) => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args: ["mcp", "--allow-commands"] }));
  const called = new Set();
  const text = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, JSON.stringify(result));
    called.add(name);
    return result.content[0].text;
  };
  const call = async (name, args) => JSON.parse(await text(name, args));

  const { tools } = await client.listTools();
  assert.match(await text("map_brief", {}), /The far shore/);
  const shown = (await call("inspection_plan", JSON.parse(plan))).results[1];
  assert.equal(shown.output.text, "the MARKER\n");
  const saved = await call("inspection_result_read", { handle: shown.handle });
  assert.equal(require("node:crypto").hash("sha256", saved.text), shown.sha256);

  const { handle } = await call("command_start", { argv: ["cat"], interactive: true });
  await call("command_stdin", { handle, text: "é世\n" });
  assert.equal((await call("command_wait", { handle, until: "output" })).text, "é世\n");
  assert.equal((await call("command_output", { handle, offset: 2 })).text, "世\n");
  assert.equal((await call("command_stop", { handle })).state, "exited");
  await client.close();
  console.log(`${tools.length} listed, ${called.size} called`);
})(process.argv.slice(1));
