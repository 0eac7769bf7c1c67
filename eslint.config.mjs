import js from "@eslint/js";
import globals from "globals";

export default [
  // The timeline's scripts and the desk are covered by browser tests alone.
  { ignores: [".venv*/", "course/statelab/viewer/assets/", "autograder/statelab_grader/hub/desk/"] },
  js.configs.recommended,
  {
    files: ["autograder/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...globals.jquery } },
  },
];
