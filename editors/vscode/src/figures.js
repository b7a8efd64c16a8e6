// Profiles a capsule, and shows each line's figures beside it.

"use strict";

const { readFile } = require("node:fs/promises");
const vscode = require("vscode");
const { pickCapsule, runForJson, showError } = require("./ndscope.js");
const { figuresOf, nameIn } = require("./results.js");

/** @typedef {import("./results.js").Profile} Profile */

/**
 * The open files that the capsule was captured from. They take the place of its copies, so that
 * the figures follow an edit.
 * @param {vscode.Uri} manifest
 */
async function originals(manifest) {
  // What is wrong with a manifest is for ndscope to say.
  const json = await readFile(manifest.fsPath, "utf8").then(JSON.parse).catch(() => null);
  const origins = Object.values(json?.origins ?? {});
  const open = vscode.workspace.textDocuments.map((it) => it.uri.fsPath);
  return origins.filter((it) => open.includes(it));
}

/**
 * @param {vscode.Uri} manifest
 * @returns {Promise<Profile | undefined>} Nothing if the user cancels.
 */
async function profileOf(manifest) {
  const sources = (await originals(manifest)).map((it) => `--source=${it}`);
  const location = vscode.ProgressLocation.Notification;
  const options = { location, title: "ndscope is profiling the launch", cancellable: true };
  return vscode.window.withProgress(options, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    try {
      const json = await runForJson(["lines", "--no-roofline", ...sources], manifest, abort.signal);
      return /** @type {Profile} */ (json);
    } catch (error) {
      if (!abort.signal.aborted) throw error;
    }
  });
}

/**
 * None for a document that is not, or is no longer, one of the profile's.
 * @param {Profile} profile
 * @param {vscode.TextDocument} document
 * @returns {vscode.DecorationOptions[]}
 */
function decorationsOf(profile, document) {
  const name = nameIn(profile, document.uri.path, document.getText().split(/\r?\n/));
  const lines = profile.lines.filter((it) => it.file === name && it.line <= document.lineCount);
  return lines.map((line) => {
    const advice = profile.findings.filter((it) => it.file === name && it.line === line.line);
    const paragraphs = advice.flatMap((it) => [it.message, it.remedy]);
    const color = advice.length > 0 ? "editorWarning.foreground" : "editorCodeLens.foreground";
    const { end } = document.lineAt(line.line - 1).range;
    return {
      range: new vscode.Range(end, end),
      hoverMessage: paragraphs.map((it) => new vscode.MarkdownString().appendText(it)),
      renderOptions: {
        after: { contentText: figuresOf(line), color: new vscode.ThemeColor(color) },
      },
    };
  });
}

/** @returns {vscode.Disposable[]} */
exports.registerFigures = () => {
  const type = vscode.window.createTextEditorDecorationType({ after: { margin: "0 0 0 2em" } });
  /** @type {Profile | undefined} */
  let profile;

  /** Says whether any figure is in view. */
  function paint() {
    const counts = vscode.window.visibleTextEditors.map((editor) => {
      const decorations = profile ? decorationsOf(profile, editor.document) : [];
      editor.setDecorations(type, decorations);
      return decorations.length;
    });
    return counts.some(Boolean);
  }

  async function show() {
    const manifest = await pickCapsule();
    const latest = manifest && (await profileOf(manifest));
    if (!latest) return;
    profile = latest;
    if (!paint()) {
      const names = latest.files.map((it) => it.name).join(", ");
      showError(`The figures are for ${names}, and no editor shows that with the same text.`);
    }
    latest.omissions.forEach((it) => showError(`The figures leave something out: ${it.reason}`));
  }

  function hide() {
    profile = undefined;
    paint();
  }

  return [
    type,
    vscode.commands.registerCommand("ndscope.showFigures", () => show().catch(showError)),
    vscode.commands.registerCommand("ndscope.hideFigures", hide),
    vscode.window.onDidChangeVisibleTextEditors(paint),
    vscode.workspace.onDidChangeTextDocument(() => profile && paint()),
  ];
};
