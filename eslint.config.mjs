import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const grammarWords =
  "alias choice field grammar optional prec repeat repeat1 seq token sym reserved".split(" ");

export default typescript.config(
  { ignores: ["target", ".tools", ".corpus", "editors/vscode/dist"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["grammar/grammar.js"],
    languageOptions: {
      globals: Object.fromEntries(grammarWords.map((word) => [word, "readonly"])),
    },
    rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] },
  },
  {
    files: ["**/*.ts"],
    extends: typescript.configs.strict,
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
);
