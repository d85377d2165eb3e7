import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "bin/", "dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["plugins/uat/**", "plugins/console/**"], languageOptions: { globals: globals.browser } },
];
