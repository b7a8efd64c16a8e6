// Compiles a kernel's file when it is opened or saved, and shows the drivers' errors.

"use strict";

const vscode = require("vscode");
const { runForJson, settingsFor, showError } = require("./ndscope.js");
const { problemsOf } = require("./results.js");

/** @typedef {import("./results.js").Problem} Problem */

/** @param {import("./results.js").Span} span */
function locationOf({ file, line, start, end }) {
  return new vscode.Location(vscode.Uri.file(file), new vscode.Range(line, start, line, end));
}

/** @param {Problem} problem */
function diagnosticOf(problem) {
  const { Error, Warning } = vscode.DiagnosticSeverity;
  const severity = problem.isError ? Error : Warning;
  const diagnostic = new vscode.Diagnostic(locationOf(problem).range, problem.message, severity);
  diagnostic.source = `ndscope: ${problem.devices.join(", ")}`;
  diagnostic.relatedInformation = problem.notes.map(
    (it) => new vscode.DiagnosticRelatedInformation(locationOf(it), it.message),
  );
  return diagnostic;
}

/** @returns {vscode.Disposable[]} */
exports.registerDiagnostics = () => {
  const collection = vscode.languages.createDiagnosticCollection("ndscope");
  /**
   * The latest build of each open file. Its problems may lie in headers.
   * @type {Map<vscode.TextDocument, { abort: AbortController, problems: Problem[] }>}
   */
  const builds = new Map();
  let lastFailure = "";

  function publish() {
    const all = [...builds.values()].flatMap((it) => it.problems);
    const distinct = new Map(all.map((it) => [JSON.stringify(it), it])).values();
    collection.clear();
    collection.set([...distinct].map((it) => [vscode.Uri.file(it.file), [diagnosticOf(it)]]));
  }

  /** @param {vscode.TextDocument} document */
  function forget(document) {
    builds.get(document)?.abort.abort();
    if (builds.delete(document)) publish();
  }

  /** @param {vscode.TextDocument} document */
  async function build(document) {
    const { uri, languageId } = document;
    const settings = vscode.workspace.getConfiguration("ndscope.build", uri);
    const isKernel = languageId === "opencl" && uri.scheme === "file";
    if (!isKernel || !vscode.workspace.isTrusted || !settings.get("enabled")) {
      return forget(document);
    }
    const earlier = builds.get(document);
    earlier?.abort.abort();
    const latest = { abort: new AbortController(), problems: earlier?.problems ?? [] };
    builds.set(document, latest);
    try {
      const options = settings.get("options", "");
      const words = ["build", ...(options ? [`--options=${options}`] : [])];
      const json = await runForJson(words, uri, latest.abort.signal);
      const result = /** @type {import("./results.js").Build} */ (json);
      latest.problems = problemsOf(result, uri.fsPath, settingsFor(uri).cwd);
    } catch (error) {
      if (latest.abort.signal.aborted) return;
      latest.problems = [];
      // Such as a missing ndscope, which would be said at every save.
      if (String(error) !== lastFailure) showError(error);
      lastFailure = String(error);
    }
    publish();
  }

  const buildAll = () => vscode.workspace.textDocuments.forEach(build);
  buildAll();
  return [
    collection,
    vscode.workspace.onDidOpenTextDocument(build),
    vscode.workspace.onDidSaveTextDocument(build),
    vscode.workspace.onDidCloseTextDocument(forget),
    vscode.workspace.onDidGrantWorkspaceTrust(buildAll),
    vscode.workspace.onDidChangeConfiguration((it) => {
      if (it.affectsConfiguration("ndscope")) buildAll();
    }),
    new vscode.Disposable(() => builds.forEach((it) => it.abort.abort())),
  ];
};
