// Starts `ndscope dap`, and goes to a work-item.

"use strict";

const vscode = require("vscode");
const { pickCapsule, settingsFor, showError } = require("./ndscope.js");

const TYPE = "ndscope";

/** @type {vscode.DebugAdapterDescriptorFactory} */
const adapters = {
  createDebugAdapterDescriptor(session) {
    const { program, cwd } = settingsFor(session.workspaceFolder?.uri);
    const { host } = session.configuration;
    const words = host ? ["dap", `--on=${host}`] : ["dap"];
    return new vscode.DebugAdapterExecutable(program, words, { cwd });
  },
};

/** @type {vscode.DebugConfigurationProvider} */
const configurations = {
  async resolveDebugConfiguration(folder, configuration) {
    const device = settingsFor(folder?.uri).device || undefined;
    if (configuration.request) return { device, ...configuration };
    // There is no launch.json.
    const capsule = (await pickCapsule())?.fsPath;
    if (!capsule) return undefined;
    const own = { type: TYPE, request: "launch", name: "Debug a capsule", stopOnEntry: true };
    return { ...configuration, ...own, capsule, device };
  },
};

async function pickWorkItem() {
  const session = vscode.debug.activeDebugSession;
  if (session?.type !== TYPE) return;
  const id = await vscode.window.showInputBox({
    prompt: "The work-item's global id",
    placeHolder: "X Y Z",
    validateInput: (text) => (/^ *\d+([ ,]+\d+){0,2} *$/.test(text) ? "" : "Give 1 to 3 numbers"),
  });
  if (!id) return;
  await session.customRequest("evaluate", { expression: `work-item ${id}`, context: "repl" });
}

/** @returns {vscode.Disposable[]} */
exports.registerDebugger = () => [
  vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, adapters),
  vscode.debug.registerDebugConfigurationProvider(TYPE, configurations),
  vscode.commands.registerCommand("ndscope.pickWorkItem", () => pickWorkItem().catch(showError)),
];
