import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "target/", "fuzz/target/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { "eqeqeq": "error", "prefer-const": "error" } },
  {
    files: ["src/**"],
    // Names from files must stay text.
    rules: {
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property => ({ property }))],
    },
  },
  { files: ["c-tests/preview/**", "**/*.mjs"], languageOptions: { globals: globals.node } },
  // It is added to the page's own script.
  { files: ["c-tests/sdk/view/drive.js"], languageOptions: { globals: { $: "readonly", play: "readonly", rig: "readonly" } } },
];
