import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // A page joins its files into one module, so a name may be declared in one file and used in another.
    // The type checker sees them together, and reports the names that nothing declares.
    languageOptions: { sourceType: "script", parserOptions: { ecmaFeatures: { impliedStrict: true } } },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-new-func": "error",
      // Users' text must enter a page as text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Use addHTML or addSVG." })),
      ],
    },
  },
];
