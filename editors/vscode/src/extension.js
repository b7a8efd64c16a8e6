"use strict";

const { registerDebugger } = require("./debugging.js");
const { registerDiagnostics } = require("./diagnostics.js");
const { registerFigures } = require("./figures.js");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(...registerDebugger(), ...registerDiagnostics(), ...registerFigures());
};
