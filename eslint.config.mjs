import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const timeline = ["focus.js", "why.js"].map((name) => `course/statelab/viewer/assets/${name}`);

export default [
  // The timeline's scripts other than these are covered by browser tests alone.
  { ignores: ["course/statelab/viewer/assets/*", ...timeline.map((file) => `!${file}`)] },
  { ignores: [".venv*/"] },
  { ignores: ["panel/lib/", "course/statelab/lab/labextensions/"] }, // built from panel/src
  js.configs.recommended,
  {
    files: ["autograder/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...globals.jquery } },
  },
  { files: timeline, languageOptions: { globals: globals.browser } },
  ...typescript.config({
    files: ["panel/src/**/*.{ts,tsx}"],
    extends: typescript.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
  }),
];
