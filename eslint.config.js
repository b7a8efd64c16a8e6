import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "dist/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 100, ignorePattern: "^import " }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["crates/**/assets/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // Text from a trace must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    ignores: ["crates/**/assets/**"],
    // Tests pass functions to the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  { files: ["editors/vscode/**"], languageOptions: { sourceType: "commonjs" } },
];
