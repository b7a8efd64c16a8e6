// Finds and runs ndscope, never through a shell.

"use strict";

const { execFile } = require("node:child_process");
const path = require("node:path");
const vscode = require("vscode");

const MOST_OUTPUT_BYTES = 256 << 20;

/**
 * The program, its working folder and its device, for a file or a folder.
 * @param {vscode.Uri | undefined} uri
 */
function settingsFor(uri) {
  if (!vscode.workspace.isTrusted) throw new Error("ndscope runs only in a trusted workspace");
  const settings = vscode.workspace.getConfiguration("ndscope", uri);
  const folder = uri && vscode.workspace.getWorkspaceFolder(uri);
  const cwd = folder?.uri.fsPath ?? (uri ? path.dirname(uri.fsPath) : process.cwd());
  const named = settings.get("path", "") || "ndscope";
  const program = named.includes("/") ? path.resolve(cwd, named) : named;
  return { program, cwd, device: settings.get("device", "") };
}

/**
 * Runs a subcommand on a file, and gives the JSON that it printed, whatever its exit status.
 * @param {string[]} words The subcommand and its flags.
 * @param {vscode.Uri} uri
 * @param {AbortSignal} signal
 * @returns {Promise<unknown>}
 */
function runForJson(words, uri, signal) {
  return new Promise((resolve, reject) => {
    const { program, cwd, device } = settingsFor(uri);
    const all = [...words, "--json", ...(device ? [`--device=${device}`] : []), uri.fsPath];
    const options = { cwd, signal, maxBuffer: MOST_OUTPUT_BYTES };
    execFile(program, all, options, (error, stdout, stderr) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        const missing = `${program} was not found: install ndscope, or set ndscope.path`;
        const why = error?.code === "ENOENT" ? missing : stderr.trim() || error?.message;
        reject(new Error(why ?? `${program} printed no JSON`));
      }
    });
  });
}

/**
 * Asks for one of the workspace's capsules, or for another, and gives its manifest.
 * @returns {Promise<vscode.Uri | undefined>}
 */
async function pickCapsule() {
  const found = await vscode.workspace.findFiles("**/capsule.json", undefined, 500);
  const items = found.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri }));
  items.sort((a, b) => a.label.localeCompare(b.label));
  const chosen = await vscode.window.showQuickPick([...items, { label: "Browse…", uri: null }], {
    placeHolder: "Choose a capsule; `ndscope capture` saves one from a program",
  });
  if (chosen?.uri !== null) return chosen?.uri;
  return (await vscode.window.showOpenDialog({ filters: { Capsules: ["json"] } }))?.[0];
}

/** @param {unknown} error */
function showError(error) {
  const text = error instanceof Error ? error.message : String(error);
  // A notification makes a link, even to a command, of any `[text](target)` in a user's file.
  vscode.window.showErrorMessage(text.replaceAll("](", "] ("));
}

module.exports = { pickCapsule, runForJson, settingsFor, showError };
